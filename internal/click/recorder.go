package click

import (
	"context"
	"sync"
	"time"

	"hop/internal/link"
	"hop/internal/pace"
	"hop/internal/store"
	"hop/internal/visitor"
)

const (
	// batchInterval is how often clicks reach the disk, and so about what a
	// killed process loses.
	batchInterval = time.Second
	// maxBatch bounds a batch's memory on a machine with many cores.
	maxBatch = 1 << 18
)

// Recorder takes clicks from its Buffer to the spool.
type Recorder struct {
	*Buffer
	spool   *spool
	salts   salts
	stop    chan struct{}
	running sync.WaitGroup
}

// cutBatch is a batch on its way to the disk.
type cutBatch struct {
	entries []store.JournalEntry
	clicks  int64
	since   link.Time
}

// NewRecorder starts a Recorder whose spool is in dir and takes up to spoolBytes.
func NewRecorder(dir string, spoolBytes int64, atlas visitor.Atlas, metrics *Metrics) (*Recorder, error) {
	spool, err := openSpool(dir, spoolBytes)
	if err != nil {
		return nil, err
	}
	r := &Recorder{Buffer: newBuffer(metrics), spool: spool, stop: make(chan struct{})}
	// A slow disk does not stop the buffer from being emptied, for a while.
	batches := make(chan cutBatch, 8)
	r.running.Go(func() {
		defer close(batches)
		r.collect(atlas, batches)
	})
	r.running.Go(func() {
		for b := range batches {
			if err := spool.add(b.entries, b.clicks, b.since); err != nil {
				metrics.dropped(spoolFull, b.clicks, err)
			}
		}
	})
	return r, nil
}

func (r *Recorder) collect(atlas visitor.Atlas, batches chan<- cutBatch) {
	e := newEnricher(atlas, &r.salts, pace.New(r.busy))
	ticker := time.NewTicker(batchInterval)
	defer ticker.Stop()
	var taken captures
	for stopping := false; !stopping; {
		due := true
		select {
		case <-r.wake:
			due = false
		case <-ticker.C:
		case <-r.stop:
			stopping = true
		}
		for i := range r.lanes {
			taken = r.lanes[i].swap(taken)
			e.enrich(taken)
		}
		if e.since != 0 && (due || e.clicks >= maxBatch) {
			b := cutBatch{clicks: e.clicks, since: e.since}
			b.entries = e.cut()
			e.startDraft()
			batches <- b
		}
	}
}

// Close writes what the buffer holds to the spool. Call it after the last click.
func (r *Recorder) Close() {
	close(r.stop)
	r.running.Wait()
}

// RotateSalts keeps the salts for visitors' hashes current. Until it has
// succeeded the node uses its own, and so counts its visitors apart.
func (r *Recorder) RotateSalts(ctx context.Context, db *store.Store, now link.Time) error {
	return r.salts.rotate(ctx, db, now)
}

// SpoolBytes is the disk space that batches take.
func (r *Recorder) SpoolBytes() int64 { return r.spool.size() }

// Lag is the age of the oldest click in the spool.
func (r *Recorder) Lag() time.Duration {
	if oldest := r.spool.oldest(); oldest != 0 {
		return time.Since(oldest.UTC())
	}
	return 0
}
