package redirect

import (
	"context"
	"encoding/binary"
	"log/slog"
	"sync"
	"time"

	"github.com/bits-and-blooms/bloom/v3"

	"hop/internal/link"
)

const (
	// With these a full filter lets 0.8% of unknown names through.
	bitsPerName  = 10
	filterHashes = 7
	minNames     = 1 << 18
	pageTimeout  = 30 * time.Second
)

// Names lists the keys of all links, tombstones included.
type Names interface {
	EstimateLinks(ctx context.Context) (int64, error)
	// Keys returns the next keys after the given one; none at the end.
	Keys(ctx context.Context, after link.Key) ([]link.Key, error)
}

// filter is a Bloom filter of every name, which keeps scans from the database.
// While it is loading, or if the names do not fit, it lets everything through.
type filter struct {
	maxNames int64
	// rebuild asks for a new filter.
	rebuild chan struct{}

	mu    sync.RWMutex // guards what follows
	bloom *bloom.BloomFilter
	// round counts the filters that have been discarded.
	round        int
	names, limit int64
	ready        bool
}

func newFilter(bytes uint64) *filter {
	f := &filter{maxNames: int64(bytes * 8 / bitsPerName), rebuild: make(chan struct{}, 1)}
	f.discard()
	return f
}

func (d digest) bytes() (b [8]byte) {
	binary.LittleEndian.PutUint64(b[:], uint64(d))
	return b
}

func (f *filter) mayHold(d digest) bool {
	key := d.bytes()
	f.mu.RLock()
	defer f.mu.RUnlock()
	return !f.ready || f.bloom.Test(key[:])
}

func (f *filter) isReady() bool {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.ready
}

func (f *filter) add(d digest) {
	key := d.bytes()
	f.mu.Lock()
	if f.bloom != nil && !f.bloom.TestAndAdd(key[:]) {
		f.names++
	}
	overfull := f.bloom != nil && f.names > f.limit
	f.mu.Unlock()
	if overfull {
		f.discard()
	}
}

// discard stops trusting the filter, and has a new one built.
func (f *filter) discard() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.bloom, f.ready = nil, false
	f.round++
	select {
	case f.rebuild <- struct{}{}:
	default:
	}
}

// maintain builds a filter whenever one is needed, until ctx ends or the names outgrow the cap.
func (f *filter) maintain(ctx context.Context, names Names, c *cache) {
	for {
		select {
		case <-f.rebuild:
		case <-ctx.Done():
			return
		}
		estimate, err := insist(ctx, names.EstimateLinks)
		if err != nil {
			return
		}
		round, fits := f.begin(estimate)
		if !fits {
			slog.Warn("there are too many links for --filter-size, so requests for unknown names reach the database")
			return
		}
		for after, loading := (link.Key{}), true; loading; {
			keys, err := insist(ctx, func(ctx context.Context) ([]link.Key, error) { return names.Keys(ctx, after) })
			if err != nil {
				return
			}
			for _, after = range keys {
				f.add(c.digest(after.Domain, []byte(after.Fold)))
			}
			f.mu.Lock()
			f.ready, loading = f.round == round && len(keys) == 0, f.round == round && len(keys) > 0
			f.mu.Unlock()
		}
	}
}

// begin installs an empty filter with room to grow. The feed adds to it from
// now on, so a name that the scan misses for being new is not lost.
func (f *filter) begin(estimate int64) (round int, fits bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	names := max(estimate, f.names)
	if names > f.maxNames {
		return 0, false
	}
	f.names, f.limit = 0, min(max(3*names, minNames), f.maxNames)
	f.bloom, f.ready = bloom.New(uint(f.limit*bitsPerName), filterHashes), false
	return f.round, true
}

// insist tries until it succeeds or ctx ends.
func insist[T any](ctx context.Context, try func(context.Context) (T, error)) (T, error) {
	for {
		tryCtx, cancel := context.WithTimeout(ctx, pageTimeout)
		result, err := try(tryCtx)
		if cancel(); err == nil {
			return result, nil
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return result, err
		}
	}
}
