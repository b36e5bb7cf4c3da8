package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"hop/internal/api"
	"hop/internal/link"
	"hop/internal/manage"
	"hop/internal/transfer"
)

const (
	// maxRemarks is how many of each kind the page lists.
	maxRemarks = 100
	// importPatience is how long an import waits for rate limits in all. Proxies often give an answer a minute.
	importPatience = 40 * time.Second
)

// importReport is what the page says of an import.
type importReport struct {
	*transfer.Job
	// Name is the file's, and Ignored has the headings of columns that were not read.
	Name, Ignored    string
	Problems, Losses remarks
	// Stop says why the import ended early. Left counts the links that it did not try, from the line StopLine on.
	Stop           string
	Left, StopLine int
	HasTable       bool
}

type remarks struct {
	Shown []remark
	More  int64
}

type remark struct {
	Line int
	Text string
}

func (r *remarks) add(line int, texts []string) {
	for _, text := range texts {
		if len(r.Shown) < maxRemarks {
			r.Shown = append(r.Shown, remark{line, text})
		} else {
			r.More++
		}
	}
}

// importRun feeds a file to manage, and fills in the report.
type importRun struct {
	*importReport
	service *manage.Service
	actor   manage.Actor
	waited  time.Duration
}

// untried is the result of each record after a stop. The job goes on with
// those, so that what went in is counted and the table comes back whole.
var untried = manage.Imported{Outcome: manage.Refused, Detail: "not tried"}

// finish runs the import, and reports whether the output, which may be nil, has every row.
func (r *importRun) finish(ctx context.Context, file *transfer.File, output *transfer.Output) (whole bool) {
	r.Send, r.Done = r.send, func(row transfer.Row) error {
		r.record(row)
		if output == nil {
			return nil
		}
		return output.Write(row)
	}
	err := r.Run(ctx, file.Rows)
	if err == nil && output != nil {
		err = output.Flush()
	}
	if r.Refused -= r.Left; err != nil {
		r.Stop = cmp.Or(r.Stop, api.ProblemOf(err).Detail)
	}
	return err == nil
}

func (r *importRun) record(row transfer.Row) {
	if i := slices.Index(row.Results, untried); i >= 0 {
		r.Left, r.StopLine = r.Left+len(row.Results)-i, cmp.Or(r.StopLine, row.Line)
		row.Results = row.Results[:i]
	}
	r.Problems.add(row.Line, row.Problems())
	r.Losses.add(row.Line, row.Losses())
}

func (r *importRun) send(ctx context.Context, batch manage.Import) ([]manage.Imported, error) {
	for r.Stop == "" {
		results, err := r.service.Import(ctx, r.actor, batch)
		if err == nil {
			return results, nil
		}
		e, _ := errors.AsType[*link.Error](err)
		switch kind := link.KindOf(err); {
		case kind == link.RateLimited && e.Field == "links" && len(batch.Links) > 1:
			return nil, fmt.Errorf("%w: %w", transfer.ErrTooMany, err)
		case kind == link.Unavailable && len(batch.Links) > transfer.SmallBatch:
			return nil, fmt.Errorf("%w: %w", transfer.ErrTooSlow, err)
		case kind == link.RateLimited && r.waited+e.RetryAfter <= importPatience:
			pause := max(e.RetryAfter, 100*time.Millisecond)
			r.waited += pause
			time.Sleep(pause)
		default:
			r.Stop = api.ProblemOf(err).Detail
		}
	}
	return slices.Repeat([]manage.Imported{untried}, len(batch.Links)), nil
}
