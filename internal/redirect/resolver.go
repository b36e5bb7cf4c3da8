// Package redirect is the read lane: it finds a link by name, usually in
// memory, and answers the visitor. It waits for no write.
package redirect

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"time"

	"hop/internal/link"
)

const (
	// lookupTimeout bounds the wait for a turn, and then the lookup itself.
	lookupTimeout = 900 * time.Millisecond
	lookupBatch   = 128
	// maxFlights is how many names can wait to be looked up.
	maxFlights = 1 << 15
)

var errBusy = errors.New("too many lookups are waiting")

// Source is where links are looked up when they are not in memory.
type Source interface {
	// Routes returns the links that have each key.
	Routes(ctx context.Context, keys []link.Key) ([][]link.Route, error)
	// Lookups is how many calls of Routes may run at once.
	Lookups() int
}

// Resolver finds links by name. It is safe for concurrent use.
type Resolver struct {
	source  Source
	cache   *cache
	metrics *Metrics
	queue   chan *flight
	stop    chan struct{}
	loaders sync.WaitGroup

	// mu guards flights, and is held for every write to the cache. A flight
	// may fill the cache only while it is in flights, and Forget takes it out:
	// so a lookup that read a link before an edit cannot cache it after.
	mu      sync.Mutex
	flights map[digest]*flight
}

// flight is one lookup, shared by all who ask for its key meanwhile. Its
// results are set before done is closed.
type flight struct {
	key     link.Key
	digest  digest
	started link.Time
	done    chan struct{}
	routes  []link.Route
	err     error
}

// NewResolver returns a Resolver that keeps up to cacheBytes of links in memory.
func NewResolver(source Source, cacheBytes uint64, metrics *Metrics) *Resolver {
	r := &Resolver{
		source: source, cache: newCache(cacheBytes), metrics: metrics,
		queue: make(chan *flight, maxFlights), stop: make(chan struct{}), flights: map[digest]*flight{},
	}
	for range source.Lookups() {
		r.loaders.Go(r.load)
	}
	return r
}

// Close stops the lookups. Call it after the last Resolve has returned.
func (r *Resolver) Close() {
	close(r.stop)
	r.loaders.Wait()
}

// CachedBytes is the memory that cached links take.
func (r *Resolver) CachedBytes() uint64 { return r.cache.links.WeightedSize() }

// Resolve returns the link that a name leads to, in whatever state, or nil.
// An error means that it is not known whether there is one.
func (r *Resolver) Resolve(domain link.ID, name []byte, now link.Time) (*link.Route, error) {
	if !link.Possible(name) {
		return nil, nil
	}
	var buffer [link.MaxName]byte
	fold := link.AppendFold(buffer[:0], name)
	d := r.cache.digest(domain, fold)
	e, ok := r.cache.get(d, now)
	if ok {
		r.metrics.hits.Inc()
		if now >= e.staleAt {
			// The visitor does not wait for this, and if it fails the entry stays.
			r.join(d, domain, fold, now)
		}
	} else {
		r.metrics.misses.Inc()
		f := r.join(d, domain, fold, now)
		if <-f.done; f.err != nil {
			return nil, f.err
		}
		e.routes = f.routes
	}
	if i := link.Match(e.routes, name); i >= 0 {
		return &e.routes[i], nil
	}
	return nil, nil
}

// join returns the flight for a key, starting one if need be.
func (r *Resolver) join(d digest, domain link.ID, fold []byte, now link.Time) *flight {
	r.mu.Lock()
	defer r.mu.Unlock()
	if f, ok := r.flights[d]; ok {
		return f
	}
	f := &flight{key: link.Key{Domain: domain, Fold: string(fold)}, digest: d, started: now, done: make(chan struct{})}
	// A flight may have landed since the caller looked in the cache.
	if e, ok := r.cache.get(d, now); ok && now < e.staleAt {
		f.routes = e.routes
		close(f.done)
		return f
	}
	select {
	case r.queue <- f:
		r.flights[d] = f
	default:
		f.err = errBusy
		close(f.done)
	}
	return f
}

// Forget drops what is known of the changed links. Every Resolve that starts
// afterwards sees the changes.
func (r *Resolver) Forget(changes []link.Change) {
	for _, c := range changes {
		d := r.cache.digest(c.Key.Domain, []byte(c.Key.Fold))
		r.mu.Lock()
		delete(r.flights, d)
		r.cache.remove(d)
		r.mu.Unlock()
	}
}

// load looks up whatever is waiting in one call, until the Resolver is closed.
func (r *Resolver) load() {
	batch := make([]*flight, 0, lookupBatch)
	for {
		select {
		case f := <-r.queue:
			batch = append(batch[:0], f)
		case <-r.stop:
			return
		}
		// Requests that have been read but not yet run get to join this batch.
		runtime.Gosched()
		for waiting := true; waiting && len(batch) < lookupBatch; {
			select {
			case f := <-r.queue:
				batch = append(batch, f)
			default:
				waiting = false
			}
		}
		r.lookUp(batch)
	}
}

func (r *Resolver) lookUp(batch []*flight) {
	now := link.Now()
	for len(batch) > 0 && batch[0].started.Add(lookupTimeout) < now {
		r.land(batch[0], nil, errBusy, now)
		batch = batch[1:]
	}
	if len(batch) == 0 {
		return
	}
	keys := make([]link.Key, len(batch))
	for i, f := range batch {
		keys[i] = f.key
	}
	ctx, cancel := context.WithTimeout(context.Background(), lookupTimeout)
	defer cancel()
	r.metrics.lookups.Add(float64(len(keys)))
	found, err := r.source.Routes(ctx, keys)
	if err != nil {
		r.metrics.lookupFailed(err)
		found = make([][]link.Route, len(batch))
	}
	for i, f := range batch {
		r.land(f, found[i], err, now)
	}
}

func (r *Resolver) land(f *flight, routes []link.Route, err error, now link.Time) {
	f.routes, f.err = routes, err
	r.mu.Lock()
	if r.flights[f.digest] == f {
		delete(r.flights, f.digest)
		if err == nil {
			r.cache.put(f.digest, routes, now)
		}
	}
	r.mu.Unlock()
	close(f.done)
}
