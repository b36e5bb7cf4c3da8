package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"strings"
	"time"

	"hop/internal/link"
	"hop/internal/manage"
)

const (
	firstBatch = 500
	// batchTime is what a batch should take. Larger ones are quicker, but other writes wait for them.
	batchTime = 350 * time.Millisecond
	// batchBytes leaves room for one more row, and for JSON to write each byte as six.
	batchBytes = 2 << 20
)

// With these Send asks for smaller batches: for good, or for now.
var (
	ErrTooMany = errors.New("the batch is too large")
	ErrTooSlow = errors.New("the batch took too long")
)

// Job is one import.
type Job struct {
	// Send imports a batch. It may return ErrTooMany or ErrTooSlow, wrapped with the cause.
	Send   func(context.Context, manage.Import) ([]manage.Imported, error)
	DryRun bool
	// Domain is for the rows that name none.
	Domain string
	// Moves has the new host for each old one.
	Moves map[string]string
	// Done gets every row, in order, with its results.
	Done func(Row) error

	Summary
	size, limit int
	rehearsal   rehearsal
}

// Summary counts what has become of a source's links. A row that cannot be read counts as one.
type Summary struct {
	Added    int `json:"added"`
	Existing int `json:"existing"`
	Refused  int `json:"refused"`
}

// Run imports rows, one batch at a time, so that of two rows with one name the first wins.
func (j *Job) Run(ctx context.Context, source Source) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	j.size, j.limit = firstBatch, manage.MaxImport
	j.rehearsal = rehearsal{maphash.MakeSeed(), map[uint64]uint64{}}
	rows := make(chan Row, manage.MaxImport)
	var sourceErr error
	go func() {
		defer close(rows)
		sourceErr = j.prepare(ctx, source, rows)
	}()
	var batch []Row
	var records, bytes int
	for row := range rows {
		batch, records, bytes = append(batch, row), records+max(len(row.Records), 1), bytes+row.size()
		if records < j.size && bytes < batchBytes {
			continue
		}
		if err := j.send(ctx, batch); err != nil {
			return err
		}
		batch, records, bytes = batch[:0], 0, 0
	}
	return cmp.Or(j.send(ctx, batch), sourceErr)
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

func (j *Job) send(ctx context.Context, rows []Row) (err error) {
	request := manage.Import{DryRun: j.DryRun, Links: make([]manage.Record, 0, len(rows))}
	for i := range rows {
		request.Links = append(request.Links, rows[i].Records...)
	}
	var results []manage.Imported
	for rest := request.Links; len(rest) > 0; {
		request.Links = rest[:min(len(rest), j.size+j.size/2, j.limit)]
		start, n := time.Now(), len(request.Links)
		some, err := j.Send(ctx, request)
		switch {
		case errors.Is(err, ErrTooMany) && n > 1:
			j.limit, j.size = n/2, n/2
			continue
		case errors.Is(err, ErrTooSlow) && n > 3:
			j.size = n / 4
			continue
		case err != nil:
			return err
		}
		results, rest = append(results, some...), rest[n:]
		fits := int(float64(n) * batchTime.Seconds() / time.Since(start).Seconds())
		j.size = min(max(fits, j.size/2, 1), 2*j.size, j.limit)
	}
	for _, row := range rows {
		row.Results, results = results[:len(row.Records)], results[len(row.Records):]
		if j.count(row); err == nil {
			err = j.Done(row)
		}
	}
	return err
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
