package cli

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"iter"
	"net/http"
	"time"

	"hop/internal/api"
	"hop/internal/manage"
)

const (
	batchesInFlight = 3
	// batchBytes leaves room for one more line, and for JSON to write each byte as six.
	batchBytes = api.MaxBatchBody / 8
	// linger is how long a line waits for others to share its batch.
	linger = 50 * time.Millisecond
)

// bulk makes a link for each of any number of lines.
type bulk struct {
	*session
	template manage.NewLink
	// unit is what messages call a line.
	unit string
}

// run prints a result for each line, in order. After an interruption or an
// error that ends the job, it still prints those of the batches under way.
func (b bulk) run(ctx context.Context, input iter.Seq[line]) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	// The batch that is being waited for has left the channel.
	pending := make(chan chan []line, batchesInFlight-1)
	go func() {
		defer close(pending)
		for batch := range b.batches(ctx, input) {
			done := make(chan []line, len(batch))
			pending <- done
			go func() {
				defer close(done)
				b.split(ctx, batch, done)
			}()
		}
	}()
	r := bulkReport{printer: b.printer, unit: b.unit}
	for done := range pending {
		for part := range done {
			if r.print(part); r.halt != nil {
				stop()
			}
		}
	}
	if ctx.Err() != nil && r.halt == nil {
		r.stopAt(line{Number: r.last + 1, halt: errInterrupted})
	}
	return r.outcome()
}

// batches groups lines, without holding any back for long when they come slowly.
func (b bulk) batches(ctx context.Context, input iter.Seq[line]) iter.Seq[[]line] {
	// A read cannot be interrupted, so nothing waits for this goroutine.
	lines := make(chan line, manage.MaxBatch)
	go func() {
		defer close(lines)
		for l := range input {
			select {
			case lines <- l:
			case <-ctx.Done():
				return
			}
		}
	}()
	options, _ := json.Marshal(b.template) // create reports what cannot be sent
	return func(yield func([]line) bool) {
		for open := true; open; {
			var batch []line
			var due <-chan time.Time
			for size, late := 0, false; open && !late && size < batchBytes && len(batch) < manage.MaxBatch; {
				var l line
				select {
				case l, open = <-lines:
					if open {
						batch, size = append(batch, l), size+len(options)+len(l.Input)
					}
					if due == nil {
						due = time.After(linger)
					}
				case <-due:
					late = true
				case <-ctx.Done():
					return
				}
			}
			if len(batch) > 0 && !yield(batch) {
				return
			}
		}
	}
}

// split makes a batch's links, in as many parts as the key's allowance takes.
// Each line that it sends to done has a result or a halt.
func (b bulk) split(ctx context.Context, lines []line, done chan<- []line) {
	err := b.create(ctx, lines)
	if overAllowance(err) && len(lines) > 1 {
		b.split(ctx, lines[:len(lines)/2], done)
		b.split(ctx, lines[len(lines)/2:], done)
		return
	}
	for i, l := range lines {
		if l.waiting() {
			lines[i].halt = err
		} else if l.Error != nil && l.Error.Field != "" && l.Error.Field != "url" {
			// What is wrong with an option is wrong for every line.
			lines[i].halt = withField(l.Error)
		}
	}
	done <- lines
}

// create gets a result for each line that waits for one, or for none.
func (b bulk) create(ctx context.Context, lines []line) error {
	var batch api.Batch
	var sent []*line
	for i, l := range lines {
		if l.waiting() {
			b.template.URL = l.Input
			batch.Links, sent = append(batch.Links, b.template), append(sent, &lines[i])
		}
	}
	if len(sent) == 0 {
		return nil
	}
	answer, err := call[api.BatchResults](ctx, b.client, request{
		method: http.MethodPost, path: "/v1/links:batch", body: batch, idempotencyKey: rand.Text(), bulk: true,
	})
	if err != nil {
		return err
	}
	if len(answer.Results) != len(sent) {
		return b.notHop()
	}
	for i, l := range sent {
		l.BatchResult = answer.Results[i]
	}
	return nil
}
