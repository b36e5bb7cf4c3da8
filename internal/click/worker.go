package click

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"hop/internal/link"
	"hop/internal/pace"
	"hop/internal/store"
)

const (
	// stepTimeout ends a transaction on a database that has stopped answering.
	stepTimeout = 20 * time.Second
	retryPause  = 500 * time.Millisecond
	// foldAge is the age at which a part must be folded, however small.
	foldAge = 5 * time.Minute
	// minFoldShare is the part of the time that folding takes while nothing is urgent.
	minFoldShare = 0.02
	// aloofUrgency is beyond what a part reaches while any other node is folding.
	aloofUrgency = 4
)

// Worker takes batches from a Recorder's spool into the Ledger, and folds the
// journal. One loop does both, so when folding falls behind, the backlog builds
// up in the bounded spool and not in the journal.
type Worker struct {
	// Queue, if set, takes the spool's batches to whichever node is free.
	Queue Queue
	// Aloof is set on a node that should spend its time on redirects. It takes
	// nothing from the queue, and folds only what nobody else has in time.
	Aloof bool

	ledger   *Ledger
	recorder *Recorder
	sheets   *sheets

	// backlogs is the journal as of surveyed, less what was folded since.
	backlogs []store.Backlog
	surveyed time.Time
	// lastFold is when the latest fold ended, and foldTook how long it ran.
	lastFold time.Time
	foldTook time.Duration
}

// NewWorker returns a Worker that has not started.
func NewWorker(ledger *Ledger, recorder *Recorder) *Worker {
	return &Worker{ledger: ledger, recorder: recorder, sheets: newSheets(pace.New(recorder.busy))}
}

// Run works until ctx ends.
func (w *Worker) Run(ctx context.Context) {
	ctx = pace.With(ctx, w.sheets.pacer)
	if w.Queue != nil {
		var forwarding sync.WaitGroup
		defer forwarding.Wait()
		forwarding.Go(func() { w.forward(ctx) })
	}
	for ctx.Err() == nil {
		pause, err := w.step(ctx)
		added := w.recorder.spool.added
		if err != nil && ctx.Err() == nil {
			w.recorder.metrics.delayed(err)
			pause, added = retryPause, nil
		}
		if pause > 0 {
			select {
			case <-time.After(pause):
			case <-added:
			case <-ctx.Done():
			}
		}
	}
}

// step applies a batch and folds a part, as far as either is due, and returns
// how long nothing more will be.
func (w *Worker) step(ctx context.Context) (pause time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	var shipped, consumed bool
	ours := w.Queue == nil
	if !ours {
		ours, err = w.settle(ctx)
	}
	if err == nil && ours {
		shipped, err = w.ship(ctx)
	}
	if err == nil && w.Queue != nil && !w.Aloof {
		consumed, err = w.consume(ctx)
	}
	if err != nil {
		return 0, err
	}
	if pause, err = w.fold(ctx); shipped || consumed {
		pause = 0
	} else if w.Queue != nil {
		pause = min(pause, queuePoll)
	}
	return pause, err
}

// Drain applies what the spool holds. What it cannot apply stays for the next
// start, and is in the queue too in case there is none.
func (w *Worker) Drain(ctx context.Context) (err error) {
	if w.Queue != nil {
		w.sendAll(ctx)
	}
	for more := true; more && err == nil; {
		more, err = w.ship(ctx)
	}
	return err
}

// ship applies the first batch of the spool, and reports whether there was one.
func (w *Worker) ship(ctx context.Context) (bool, error) {
	spool, metrics := w.recorder.spool, w.recorder.metrics
	first := spool.first(1)
	if len(first) == 0 {
		return false, nil
	}
	f := first[0]
	data, err := os.ReadFile(spool.path(f))
	if err == nil {
		err = w.apply(ctx, data, f.Sequence)
	}
	switch {
	case errors.Is(err, errDamaged), errors.Is(err, fs.ErrNotExist):
		metrics.dropped(damaged, f.clicks, err)
	case err != nil:
		return false, err
	}
	w.release(ctx, f)
	return true, nil
}

func (w *Worker) apply(ctx context.Context, batch []byte, floor int64) error {
	added, err := w.ledger.apply(ctx, w.sheets, batch, floor, link.Now())
	if err == nil {
		w.recorder.metrics.applied.Add(float64(added))
		w.surveyed = time.Time{}
	}
	return err
}

// fold folds the most urgent part, if its turn has come. The fuller or older
// that part is, the larger the share of the time that folding gets.
func (w *Worker) fold(ctx context.Context) (pause time.Duration, err error) {
	if time.Since(w.surveyed) >= batchInterval/2 {
		if err := w.survey(ctx); err != nil {
			return 0, err
		}
	}
	var total int64
	for _, b := range w.backlogs {
		total += b.Clicks
	}
	if w.recorder.metrics.journal.Set(float64(total)); total == 0 {
		return batchInterval, nil
	}
	now := link.Now()
	urgency := func(b store.Backlog) float64 {
		return float64(b.Clicks)/foldClicks + float64(now-b.Since)/float64(foldAge.Milliseconds())
	}
	next := slices.MaxFunc(w.backlogs, func(a, b store.Backlog) int { return cmp.Compare(urgency(a), urgency(b)) })
	if w.Aloof && urgency(next) < aloofUrgency {
		return batchInterval, nil
	}
	share := max(minFoldShare, urgency(next)*urgency(next))
	pause = time.Duration(float64(w.foldTook)*(1/share-1)) - time.Since(w.lastFold)
	if pause > 0 && !w.recorder.quietFor(batchInterval) {
		return min(pause, batchInterval), nil
	}
	start := time.Now()
	lost, err := w.ledger.fold(ctx, w.sheets, next, now)
	if err == nil && lost > 0 {
		w.recorder.metrics.dropped(damaged, lost, errDamaged)
	}
	w.lastFold, w.foldTook = time.Now(), time.Since(start)
	w.backlogs = slices.DeleteFunc(w.backlogs, func(b store.Backlog) bool { return b.Part == next.Part })
	return 0, err
}

func (w *Worker) survey(ctx context.Context) error {
	w.surveyed = time.Now()
	return w.ledger.Store.ReadClicks(ctx, func(tx store.Clicks) (err error) {
		w.backlogs, err = tx.Backlogs(ctx, w.ledger.Region, parts)
		return err
	})
}
