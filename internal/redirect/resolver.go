// Package redirect is the read lane: it finds a link by name, usually in
// memory, and answers the visitor. It waits for no write.
package redirect

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"hop/internal/link"
)

// Source is the database, where a link that is not in memory can always be found.
type Source interface {
	// Routes returns the links that have each key. It may fail for only some, with link.Failures.
	Routes(ctx context.Context, keys []link.Key) ([][]link.Route, error)
	// Lookups is how many calls of Routes may run at once.
	Lookups() int
}

// Resolver finds links by name. It is safe for concurrent use.
type Resolver struct {
	cache   *cache
	metrics *Metrics
	// A lookup starts at first and, unless it is answered, ends at database.
	first, database *stage
	// failing is set if the database has failed its latest batch.
	failing atomic.Bool
	// cluster is nil if this process makes all writes.
	cluster *follower

	ctx     context.Context // ends when the Resolver is closed
	stop    context.CancelFunc
	running sync.WaitGroup

	// mu guards flights, and is held for every write to the cache. A flight
	// may fill the cache only while it is in flights, and Forget takes it out:
	// so a lookup that read a link before an edit cannot cache it after.
	mu      sync.Mutex
	flights map[flightKey]*flight
}

// flightKey keeps apart the lookups that only the database may answer.
type flightKey struct {
	digest digest
	strict bool
}

// flight is one lookup, shared by all who ask for its key meanwhile. Its
// results are set before done is closed.
type flight struct {
	flightKey
	key link.Key
	// queued is when it joined its current stage.
	queued link.Time
	done   chan struct{}
	entry  entry
	err    error
}

// NewResolver returns a Resolver that keeps up to cacheBytes of links in memory.
func NewResolver(source Source, cacheBytes uint64, metrics *Metrics) *Resolver {
	r := &Resolver{cache: newCache(cacheBytes), metrics: metrics, flights: map[flightKey]*flight{}}
	r.ctx, r.stop = context.WithCancel(context.Background())
	r.database = r.startStage(source.Lookups(), func(batch []*flight) { r.askDatabase(source, batch) })
	r.first = r.database
	return r
}

// Close stops the lookups. Call it after the last Resolve has returned.
func (r *Resolver) Close() {
	r.stop()
	r.running.Wait()
}

// CachedBytes is the memory that cached links take.
func (r *Resolver) CachedBytes() uint64 { return r.cache.links.WeightedSize() }

// Cached reports whether Resolve would find a link in memory.
func (r *Resolver) Cached(domain link.ID, name []byte) bool {
	var buffer [link.MaxName]byte
	e, _ := r.cache.links.GetIfPresent(r.cache.digest(domain, link.AppendFold(buffer[:0], name)))
	return e.match(name) != nil
}

// PopularTargets returns the targets of about n of the links that are asked for most.
func (r *Resolver) PopularTargets(n int) (targets []string) {
	for hot := range r.cache.links.Hottest() {
		for i := range hot.Value.routes {
			targets = slices.AppendSeq(targets, hot.Value.routes[i].Targets())
		}
		if len(targets) >= n {
			break
		}
	}
	return targets
}

// Resolve returns the link that a name leads to, in whatever state, or nil.
// An error means that it is not known whether there is one.
func (r *Resolver) Resolve(domain link.ID, name []byte, now link.Time) (*link.Route, error) {
	var read catchingUp
	route, err := r.resolve(domain, name, now, &read)
	return route, cmp.Or(err, read.err)
}

// catchingUp is the one read of the feed that serves all lookups of a request.
type catchingUp struct {
	tried bool
	err   error
}

// resolve is Resolve, except that a failed read of the feed is left in read. No
// link then means none that this node has heard of.
func (r *Resolver) resolve(domain link.ID, name []byte, now link.Time, read *catchingUp) (*link.Route, error) {
	if !link.Possible(name) {
		return nil, nil
	}
	var buffer [link.MaxName]byte
	fold := link.AppendFold(buffer[:0], name)
	k := flightKey{digest: r.cache.digest(domain, fold)}
	e, err := r.find(k, domain, fold, now)
	route := e.match(name)
	if route != nil || err != nil || r.cluster == nil {
		return route, err
	}
	// Another node may have just made the link. What this one knows is good
	// enough for a 404 only after a read of the feed that starts after the request.
	if !read.tried {
		read.tried, read.err = true, r.cluster.catchUp()
	}
	if read.err != nil {
		return nil, nil //nolint:nilerr // the caller has the error
	}
	k.strict = true
	e, err = r.find(k, domain, fold, now)
	return e.match(name), err
}

func (r *Resolver) find(k flightKey, domain link.ID, fold []byte, now link.Time) (entry, error) {
	e, ok := r.cached(k, now)
	if !k.strict {
		r.metrics.cacheRequest(ok)
	}
	switch {
	case ok && now >= e.staleAt:
		// The visitor does not wait for this, and if it fails the entry stays.
		r.join(k, domain, fold, now)
	case !ok && (r.cluster == nil || r.cluster.filter.mayHold(k.digest)):
		f := r.join(k, domain, fold, now)
		<-f.done
		return f.entry, f.err
	}
	return e, nil
}

func (r *Resolver) cached(k flightKey, now link.Time) (entry, bool) {
	if e, ok := r.cache.get(k.digest, now); ok && (!k.strict || !e.partial) {
		return e, true
	}
	return entry{}, false
}

// join returns the flight for a key, starting one if need be.
func (r *Resolver) join(k flightKey, domain link.ID, fold []byte, now link.Time) *flight {
	r.mu.Lock()
	defer r.mu.Unlock()
	if f, ok := r.flights[k]; ok {
		return f
	}
	f := &flight{flightKey: k, key: link.Key{Domain: domain, Fold: string(fold)}, done: make(chan struct{})}
	first := r.first
	if k.strict {
		first = r.database
	}
	// A flight may have landed since the caller looked in the cache.
	if e, ok := r.cached(k, now); ok && now < e.staleAt {
		f.entry = e
	} else if err := first.add(f, now); err != nil {
		f.err = err
	} else {
		// The stage may be setting the flight's results already.
		r.metrics.lookups.Inc()
		r.flights[k] = f
		return f
	}
	close(f.done)
	return f
}

// land ends a flight, and reports whether no change has overtaken it.
func (r *Resolver) land(f *flight, e entry, err error, now link.Time) (current bool) {
	f.entry, f.err = e, err
	r.mu.Lock()
	if current = r.flights[f.flightKey] == f; current {
		delete(r.flights, f.flightKey)
		if err == nil {
			r.cache.put(f.digest, e, now)
		} else {
			r.cache.postpone(f.digest, now)
		}
	}
	r.mu.Unlock()
	close(f.done)
	return current
}

// Forget drops what is known of the changed links. Every Resolve that starts
// afterwards sees the changes.
func (r *Resolver) Forget(changes []link.Change) {
	for _, c := range changes {
		d := r.cache.digest(c.Key.Domain, []byte(c.Key.Fold))
		if r.cluster != nil {
			// This comes first, so that the next lookup is judged by it.
			r.cluster.note(d, c)
		}
		r.mu.Lock()
		delete(r.flights, flightKey{d, false})
		delete(r.flights, flightKey{d, true})
		r.cache.remove(d)
		r.mu.Unlock()
	}
}

func (r *Resolver) forgetAll() {
	r.mu.Lock()
	defer r.mu.Unlock()
	clear(r.flights)
	r.cache.links.InvalidateAll()
	r.cache.unknown.InvalidateAll()
}
