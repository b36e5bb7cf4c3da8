package redirect

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"hop/internal/link"
)

const (
	// lookupTimeout bounds a lookup and, while the database fails, the wait for a turn.
	lookupTimeout = 900 * time.Millisecond
	// turnTimeout bounds that wait while it answers, as when thousands of visitors meet an empty cache.
	turnTimeout = 5 * time.Second
	lookupBatch = 128
	// maxFlights is how many names can wait at a stage.
	maxFlights = 1 << 15

	// A mirror that takes longer than this is no help, and is left alone for mirrorRest.
	mirrorTimeout = 150 * time.Millisecond
	mirrorRest    = time.Second
	mirrorLookups = 4
)

var errBusy = errors.New("too many lookups are waiting")

// stage asks one place for links, in batches and with bounded concurrency. Each
// has its own queue, so that one that hangs does not hold up those before it.
type stage struct{ queue chan *flight }

func (s *stage) add(f *flight, now link.Time) error {
	f.queued = now
	select {
	case s.queue <- f:
		return nil
	default:
		return errBusy
	}
}

func (r *Resolver) startStage(workers int, ask func([]*flight)) *stage {
	s := &stage{make(chan *flight, maxFlights)}
	for range workers {
		r.running.Go(func() {
			batch := make([]*flight, 0, lookupBatch)
			for batch = s.gather(r.ctx, batch); batch != nil; batch = s.gather(r.ctx, batch[:0]) {
				ask(batch)
			}
		})
	}
	return s
}

// gather waits for a flight and takes those behind it. It returns nil once ctx has ended.
func (s *stage) gather(ctx context.Context, batch []*flight) []*flight {
	select {
	case f := <-s.queue:
		batch = append(batch, f)
	case <-ctx.Done():
		return nil
	}
	// Requests that have been read but not yet run get to join this batch.
	runtime.Gosched()
	for len(batch) < lookupBatch {
		select {
		case f := <-s.queue:
			batch = append(batch, f)
		default:
			return batch
		}
	}
	return batch
}

func keysOf(batch []*flight) []link.Key {
	keys := make([]link.Key, len(batch))
	for i, f := range batch {
		keys[i] = f.key
	}
	return keys
}

func (r *Resolver) askDatabase(source Source, batch []*flight) {
	now, patience := link.Now(), turnTimeout
	if r.failing.Load() {
		patience = lookupTimeout
	}
	for len(batch) > 0 && batch[0].queued.Add(patience) < now {
		r.land(batch[0], entry{}, errBusy, now)
		batch = batch[1:]
	}
	if len(batch) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(r.ctx, lookupTimeout)
	defer cancel()
	r.metrics.databaseLookups.Add(float64(len(batch)))
	found, err := source.Routes(ctx, keysOf(batch))
	if r.failing.Store(err != nil); err != nil {
		r.metrics.lookupFailed(err)
	}
	failures, partial := errors.AsType[link.Failures](err)
	if err != nil && !partial {
		found, failures = make([][]link.Route, len(batch)), slices.Repeat([]error{err}, len(batch))
	}
	for i, f := range batch {
		if failures != nil {
			err = failures[i]
		}
		if r.land(f, entry{routes: found[i]}, err, now) && r.cluster != nil {
			r.cluster.share(link.Copy{Routes: found[i], AsOf: now})
		}
	}
}

// Mirror holds copies of links, which may be out of date or missing.
type Mirror interface {
	Copies(ctx context.Context, keys []link.Key) ([]link.Copy, error)
}

// mirrorStage answers the flights for which a mirror has a current copy, and
// passes the others on. It never says that a name is unknown.
type mirrorStage struct {
	*Resolver
	mirror Mirror
	next   *stage
	hits   prometheus.Counter
	// shares is set if what is found should go to the shared cache.
	shares bool
	// restUntil is a link.Time. From then, one batch at a time tries the mirror again.
	restUntil atomic.Int64
}

func (m *mirrorStage) ask(batch []*flight) {
	copies, now := m.copies(batch), link.Now()
	for i, f := range batch {
		if copies != nil && m.cluster.edits.current(copies[i], now) {
			m.hits.Inc()
			if m.land(f, entry{routes: copies[i].Routes, partial: true}, nil, now) && m.shares {
				m.cluster.share(copies[i])
			}
		} else if err := m.next.add(f, now); err != nil {
			m.land(f, entry{}, err, now)
		}
	}
}

func (m *mirrorStage) copies(batch []*flight) []link.Copy {
	now := link.Now()
	rest := int64(now.Add(mirrorRest))
	if until := m.restUntil.Load(); until != 0 && (int64(now) < until || !m.restUntil.CompareAndSwap(until, rest)) {
		return nil
	}
	ctx, cancel := context.WithTimeout(m.ctx, mirrorTimeout)
	defer cancel()
	copies, err := m.mirror.Copies(ctx, keysOf(batch))
	if err != nil {
		m.metrics.mirrorFailed(err)
		m.restUntil.Store(rest)
		return nil
	}
	m.restUntil.Store(0)
	return copies
}
