package redirect

import (
	"hash/maphash"
	"math/rand/v2"
	"time"

	"github.com/maypok86/otter/v2"

	"hop/internal/link"
)

const (
	// lifetime is how long a cached link goes unchecked, on average. Edits do
	// not wait for it: they remove the entry.
	lifetime   = 10 * time.Minute
	retryAfter = 10 * time.Second
	// entryBytes is what a cached link takes besides its name and target.
	entryBytes = 300

	unknownLifetime = 10 * time.Second
	unknownNames    = 1 << 14
)

// digest stands for a link.Key in the caches. Its seed is random, so visitors
// cannot choose names that collide.
type digest uint64

// entry holds every link that has one key.
type entry struct {
	routes []link.Route
	// staleAt is when the entry should be read again.
	staleAt link.Time
	// partial is set for a mirror's copy, which cannot show that a spelling is unknown.
	partial bool
}

func (e entry) match(name []byte) *link.Route {
	if i := link.Match(e.routes, name); i >= 0 {
		return &e.routes[i]
	}
	return nil
}

// cache remembers lookups. Unknown names are kept apart, so that a scan cannot
// push links out.
type cache struct {
	seed    maphash.Seed
	links   *otter.Cache[digest, entry]
	unknown *otter.Cache[digest, link.Time]
}

func newCache(bytes uint64) *cache {
	return &cache{
		seed: maphash.MakeSeed(),
		links: otter.Must(&otter.Options[digest, entry]{
			MaximumWeight: bytes,
			Weigher: func(_ digest, e entry) (weight uint32) {
				for i := range e.routes {
					weight += uint32(entryBytes + len(e.routes[i].Name) + len(e.routes[i].Target) + e.routes[i].Extras.Size())
				}
				return weight
			},
			// Upkeep runs in the caller: starting a goroutine for it would allocate.
			Executor: func(upkeep func()) { upkeep() },
		}),
		unknown: otter.Must(&otter.Options[digest, link.Time]{
			MaximumSize: unknownNames,
			Executor:    func(upkeep func()) { upkeep() },
		}),
	}
}

func (c *cache) digest(domain link.ID, fold []byte) digest {
	return digest(maphash.Bytes(c.seed, fold) + uint64(domain))
}

func (c *cache) get(d digest, now link.Time) (entry, bool) {
	if e, ok := c.links.GetIfPresent(d); ok {
		return e, true
	}
	until, ok := c.unknown.GetIfPresent(d)
	return entry{staleAt: until}, ok && now < until
}

// put staggers lifetimes, so that links that were read together are not all
// read again together.
func (c *cache) put(d digest, e entry, now link.Time) {
	if len(e.routes) == 0 {
		c.links.Invalidate(d)
		c.unknown.Set(d, now.Add(unknownLifetime))
		return
	}
	e.staleAt = now.Add(lifetime/2 + rand.N(lifetime))
	c.links.Set(d, e)
}

// postpone keeps a stale entry that could not be read again in use for a while.
func (c *cache) postpone(d digest, now link.Time) {
	if e, ok := c.links.GetIfPresent(d); ok && e.staleAt <= now {
		e.staleAt = now.Add(retryAfter/2 + rand.N(retryAfter))
		c.links.Set(d, e)
	}
}

func (c *cache) remove(d digest) {
	c.links.Invalidate(d)
	c.unknown.Invalidate(d)
}
