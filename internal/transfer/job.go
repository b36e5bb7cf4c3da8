package transfer

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"strings"
	"time"

	"hop/internal/link"
	"hop/internal/manage"
)

// Job is one import.
type Job struct {
	// Send imports a batch. It may return ErrTooMany or ErrTooSlow, wrapped with the cause.
	Send func(context.Context, manage.Import) ([]manage.Imported, error)
	// Overlap lets Send get a batch while it is at work on the one before, which hides the waits for the disk.
	Overlap bool
	DryRun  bool
	// Domain is for the rows that name none.
	Domain string
	// Moves has the new host for each old one.
	Moves map[string]string
	// Done gets every row, in order, with its results.
	Done func(Row) error

	// These count what has become of the source's links. A row that cannot be read counts as one.
	Added, Existing, Refused int

	sizer     sizer
	rehearsal rehearsal
}

// Run imports rows in batches. Of two rows with one name the first wins.
func (j *Job) Run(ctx context.Context, source Source) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	j.sizer.size, j.sizer.limit = firstBatch, manage.MaxImport
	j.rehearsal = rehearsal{maphash.MakeSeed(), map[uint64]uint64{}}
	rows := make(chan Row, manage.MaxImport)
	var sourceErr error
	go func() {
		defer close(rows)
		sourceErr = j.prepare(ctx, source, rows)
	}()
	var sent *batch
	for more := true; more; {
		size, _ := j.sizer.sizes()
		next, overlap := &batch{rows: make([]Row, 0, size), names: map[uint64]bool{}, done: make(chan struct{})}, j.Overlap && sent != nil
		for more && next.records < size && next.bytes < batchBytes {
			var row Row
			if row, more = <-rows; more && next.add(row, sent) {
				overlap = false
			}
		}
		if overlap {
			select {
			case <-sent.done:
				overlap = false
			case <-time.After(headStart - time.Since(sent.started)):
			}
		}
		if !overlap {
			if err := j.finish(sent); err != nil {
				return err
			}
			sent = nil
		}
		next.started = time.Now()
		go j.send(ctx, next)
		if err := j.finish(sent); err != nil {
			// What the next batch has added by now must be counted too.
			stop()
			_ = j.finish(next)
			return err
		}
		sent = next
	}
	return cmp.Or(j.finish(sent), sourceErr)
}

// prepare gives records their domains and keys. It runs ahead of the batch that is being sent.
func (j *Job) prepare(ctx context.Context, source Source, rows chan<- Row) error {
	moves, keys := map[string]string{}, rowKeys{repeats: map[uint64]uint32{}}
	moved := map[string]string{}
	for old, host := range j.Moves {
		moves[hostOf(old)], moved[host] = host, max(moved[host], old)
	}
	var lastTyped, lastMove string
	for row, err := range source {
		if err != nil {
			return err
		}
		for i := range row.Records {
			r := &row.Records[i]
			if r.Domain == "" {
				r.Domain, _ = link.SplitShortURL(r.ShortURL)
			}
			if r.Domain != lastTyped {
				lastTyped, lastMove = r.Domain, moves[hostOf(r.Domain)]
			}
			if r.Domain = cmp.Or(lastMove, r.Domain, j.Domain); r.Code != "" {
				r.ShortURL = ""
			} else if r.ShortURL == "" && r.Key == "" {
				r.Key = keys.of(r, row.others)
			}
		}
		row.moved = moved
		select {
		case rows <- row:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func hostOf(typed string) string {
	if base, err := manage.ParseBase("", typed); err == nil {
		return base.Host
	}
	return strings.ToLower(typed)
}

func (j *Job) count(row Row) {
	if row.Fault != "" {
		j.Refused++
	}
	for i := range row.Results {
		if j.DryRun {
			j.rehearsal.check(&row.Records[i], &row.Results[i])
		}
		switch row.Results[i].Outcome {
		case manage.Added:
			j.Added++
		case manage.Existing:
			j.Existing++
		default:
			j.Refused++
		}
	}
}

// Sentence sums up a job.
func (j *Job) Sentence() string {
	if j.DryRun {
		return fmt.Sprintf("Dry run: %d would be added, %d already there, %d refused.", j.Added, j.Existing, j.Refused)
	}
	return fmt.Sprintf("%d added, %d already there, %d refused.", j.Added, j.Existing, j.Refused)
}
