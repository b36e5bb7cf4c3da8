package click

import (
	"context"
	"errors"
	"os"
	"time"

	"hop/internal/link"
	"hop/internal/store"
)

const (
	// queuePoll is how often an idle worker looks at the queue.
	queuePoll = 250 * time.Millisecond
	// queuePatience is how long a node leaves a batch to the workers. After
	// that it applies the batch itself: the queue may have lost it.
	queuePatience = 10 * time.Second
	settleBatch   = 256
)

// Queue carries batches from the nodes that redirect to those that apply them.
// It may lose or repeat any of them.
type Queue interface {
	Up() bool
	Send(ctx context.Context, m Message) (id string, err error)
	// Receive returns nil if nothing is waiting.
	Receive(ctx context.Context) (*Message, error)
	Done(ctx context.Context, id string)
}

// Message is a batch in a Queue.
type Message struct {
	ID string
	// Floor is the lowest sequence number that the sender's spool still held.
	Floor int64
	Batch []byte
}

// forward copies the spool to the queue until ctx ends. It runs apart from the
// loop that uses the database, so that it goes on while that hangs.
func (w *Worker) forward(ctx context.Context) {
	ticker := time.NewTicker(queuePoll)
	defer ticker.Stop()
	for ctx.Err() == nil {
		w.sendAll(ctx)
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}

func (w *Worker) sendAll(ctx context.Context) {
	spool := w.recorder.spool
	for w.Queue.Up() {
		f, floor, ok := spool.firstUnsent()
		if !ok {
			return
		}
		// What is wrong with a file is reported when the node comes to apply it.
		id := "0"
		if data, err := os.ReadFile(spool.path(f)); err == nil {
			if id, err = w.Queue.Send(ctx, Message{Floor: floor, Batch: data}); err != nil {
				return
			}
		}
		if !spool.markSent(f, id) {
			w.Queue.Done(ctx, id)
		}
	}
}

// settle removes from the spool the batches that others have applied, and
// reports whether the first of the rest is for this node to apply.
func (w *Worker) settle(ctx context.Context) (ours bool, err error) {
	spool := w.recorder.spool
	files := spool.first(settleBatch)
	if len(files) == 0 {
		return false, nil
	}
	ids := make([]store.BatchID, len(files))
	for i, f := range files {
		ids[i] = f.BatchID
	}
	var applied []bool
	if err := w.ledger.Store.WriteClicks(ctx, w.ledger.Region, func(tx store.Clicks) (err error) {
		applied, err = tx.Applied(ctx, ids)
		return err
	}); err != nil {
		return false, err
	}
	for i, f := range files {
		if applied[i] {
			w.release(ctx, f)
		}
	}
	first := spool.first(1)
	return len(first) > 0 && (!w.Queue.Up() || first[0].since.Add(queuePatience) < link.Now()), nil
}

// release removes a batch from the spool and, if it was sent there, from the queue.
func (w *Worker) release(ctx context.Context, f spooled) {
	if id := w.recorder.spool.remove(f); id != "" {
		w.Queue.Done(ctx, id)
	}
}

// consume applies a batch from the queue, and reports whether there was one.
func (w *Worker) consume(ctx context.Context) (bool, error) {
	// The queue reports its own outages, and the senders make up for them.
	m, _ := w.Queue.Receive(ctx)
	if m == nil {
		return false, nil
	}
	// A damaged batch is still in its sender's spool.
	if err := w.apply(ctx, m.Batch, m.Floor); err != nil && !errors.Is(err, errDamaged) {
		return false, err
	}
	w.Queue.Done(ctx, m.ID)
	return true, nil
}
