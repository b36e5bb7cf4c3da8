package redirect

import (
	"context"
	"encoding/binary"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/bits-and-blooms/bloom/v3"

	"hop/internal/link"
	"hop/internal/pace"
)

const (
	// With these a full filter lets 0.8% of unknown names through.
	bitsPerName  = 10
	filterHashes = 7
	minNames     = 1 << 18
	loadTimeout  = 15 * time.Minute
)

// Names lists the keys of all links, tombstones included.
type Names interface {
	EstimateLinks(ctx context.Context) (int64, error)
	Keys(ctx context.Context, visit func(link.Key) error) error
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

// add returns the filter's round.
func (f *filter) add(d digest) (round int) {
	key := d.bytes()
	f.mu.Lock()
	if f.bloom != nil && !f.bloom.TestAndAdd(key[:]) {
		f.names++
	}
	overfull, round := f.bloom != nil && f.names > f.limit, f.round
	f.mu.Unlock()
	if overfull {
		f.discard()
	}
	return round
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
		_, err = insist(ctx, func(ctx context.Context) (struct{}, error) {
			defer pace.Aside()()
			err := names.Keys(ctx, func(key link.Key) error {
				if f.add(c.digest(key.Domain, []byte(key.Fold))) != round {
					return errDiscarded
				}
				return nil
			})
			if errors.Is(err, errDiscarded) {
				err = nil
			}
			return struct{}{}, err
		})
		if err != nil {
			return
		}
		f.mu.Lock()
		f.ready = f.round == round
		f.mu.Unlock()
	}
}

var errDiscarded = errors.New("the filter has been discarded")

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
		tryCtx, cancel := context.WithTimeout(ctx, loadTimeout)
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
