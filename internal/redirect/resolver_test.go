package redirect

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"hop/internal/link"
)

var errSourceAway = errors.New("the database is away")

// fakeSource is a database whose answers can be held back after they are read.
type fakeSource struct {
	mu     sync.Mutex
	routes map[link.Key][]link.Route
	asked  int
	err    error
	gate   chan struct{}
	takes  time.Duration
}

func (*fakeSource) Lookups() int { return 2 }

func (s *fakeSource) Routes(ctx context.Context, keys []link.Key) ([][]link.Route, error) {
	s.mu.Lock()
	s.asked += len(keys)
	found := make([][]link.Route, len(keys))
	for i, key := range keys {
		found[i] = s.routes[key]
	}
	err, gate, takes := s.err, s.gate, s.takes
	s.mu.Unlock()
	time.Sleep(takes)
	if gate != nil {
		select {
		case <-gate:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return found, err
}

// rig is a Resolver on a fakeSource.
type rig struct {
	*Resolver
	t  *testing.T
	db *fakeSource
}

const rigCacheBytes = 1 << 20

func newRig(t *testing.T) rig {
	db := &fakeSource{routes: map[link.Key][]link.Route{}}
	r := NewResolver(db, rigCacheBytes, NewMetrics(prometheus.NewRegistry()))
	t.Cleanup(r.Close)
	return rig{r, t, db}
}

// withRig runs test on a fake clock.
func withRig(t *testing.T, test func(*testing.T, rig)) {
	synctest.Test(t, func(t *testing.T) { test(t, newRig(t)) })
}

func (r rig) locked(fn func()) {
	r.db.mu.Lock()
	defer r.db.mu.Unlock()
	fn()
}

// write stores an alias without telling the Resolver.
func (r rig) write(name, target string) []link.Change {
	route := link.Route{Domain: link.DefaultDomain, Name: name, Alias: true, Target: target}
	r.locked(func() { r.db.routes[route.Key()] = []link.Route{route} })
	return []link.Change{{Key: route.Key()}}
}

func (r rig) fail(err error)          { r.locked(func() { r.db.err = err }) }
func (r rig) hold(gate chan struct{}) { r.locked(func() { r.db.gate = gate }) }

// want checks where a name leads. An empty target means nowhere.
func (r rig) want(name, target string) {
	r.t.Helper()
	route, err := r.Resolve(link.DefaultDomain, []byte(name), link.Now())
	got := ""
	if route != nil {
		got = route.Target
	}
	if got != target || err != nil {
		r.t.Errorf("%q leads to %q, %v; want %q", name, got, err, target)
	}
}

func (r rig) wantLookups(n int) {
	r.t.Helper()
	synctest.Wait()
	if r.db.asked != n {
		r.t.Errorf("%d lookups, want %d", r.db.asked, n)
	}
}

func TestOneFlightPerName(t *testing.T) {
	withRig(t, func(_ *testing.T, r rig) {
		r.write("Menu", "menu")
		gate := make(chan struct{})
		r.hold(gate)
		var visitors sync.WaitGroup
		for range 300 {
			visitors.Go(func() { r.want("menu", "menu") })
			visitors.Go(func() { r.want("MENU", "menu") })
			visitors.Go(func() { r.want("unknown", "") })
		}
		r.wantLookups(2)
		close(gate)
		visitors.Wait()
		r.want("Menu", "menu")
		r.wantLookups(2)
	})
}

func TestSlowLookupNeverUndoesAWrite(t *testing.T) {
	for name, c := range map[string]struct {
		old     string
		refresh bool
	}{"create": {}, "edit": {old: "old"}, "edit during a refresh": {old: "old", refresh: true}} {
		// A second lookup may land before the slow one, be under way, or not exist.
		for _, second := range []string{"landed", "under way", "none"} {
			t.Run(name+"/"+second, func(t *testing.T) {
				withRig(t, func(_ *testing.T, r rig) {
					if c.old != "" {
						r.write("a", c.old)
					}
					if c.refresh {
						r.want("a", c.old)
						time.Sleep(2 * lifetime)
					}
					slow, later := make(chan struct{}), make(chan struct{})
					r.hold(slow)
					var visitors sync.WaitGroup
					visitors.Go(func() { r.want("a", c.old) })
					synctest.Wait()

					r.Forget(r.write("a", "new"))
					r.hold(later)
					if second != "none" {
						visitors.Go(func() { r.want("a", "new") })
						synctest.Wait()
					}
					first, last := slow, later
					if second == "landed" {
						first, last = later, slow
					}
					close(first)
					synctest.Wait()
					visitors.Go(func() { r.want("a", "new") })
					synctest.Wait()
					close(last)
					visitors.Wait()
					synctest.Wait()
					r.want("a", "new")
				})
			})
		}
	}
}

func TestUnknownNamesAreRememberedBriefly(t *testing.T) {
	withRig(t, func(_ *testing.T, r rig) {
		r.want("a", "")
		r.want("b", "")
		r.Forget(r.write("a", "announced"))
		r.write("b", "unannounced")
		r.want("a", "announced")
		r.want("b", "")
		r.want("\x00", "")
		r.wantLookups(3)
		time.Sleep(unknownLifetime)
		r.want("b", "unannounced")
	})
}

func TestDomainsAreCachedApart(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		r.write("a", "target")
		r.want("a", "target")
		if route, err := r.Resolve(link.DefaultDomain+16, []byte("a"), link.Now()); route != nil || err != nil {
			t.Errorf("another domain got %+v, %v", route, err)
		}
	})
}

func TestFailureIsNeitherCachedNorUnknown(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		r.write("a", "target")
		wantError := func(want error) {
			if route, err := r.Resolve(link.DefaultDomain, []byte("a"), link.Now()); route != nil || !errors.Is(err, want) {
				t.Errorf("got %+v, %v; want %v", route, err, want)
			}
		}
		r.fail(errSourceAway)
		wantError(errSourceAway)
		r.fail(nil)
		r.hold(make(chan struct{}))
		wantError(context.DeadlineExceeded)
		r.hold(nil)
		r.want("a", "target")
		r.wantLookups(3)
	})
}

func TestCrowdWaitsItsTurnOnlyWhileTheSourceAnswers(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		const crowd = 6 * lookupBatch
		r.locked(func() { r.db.takes = lookupTimeout * 2 / 3 })
		var visitors sync.WaitGroup
		for i := range crowd {
			visitors.Go(func() { r.want("slow"+strconv.Itoa(i), "") })
		}
		visitors.Wait()

		r.locked(func() { r.db.takes, r.db.gate = 0, make(chan struct{}) })
		start := time.Now()
		for i := range crowd {
			visitors.Go(func() {
				time.Sleep(time.Duration(i) * time.Microsecond)
				if _, err := r.Resolve(link.DefaultDomain, []byte("hung"+strconv.Itoa(i)), link.Now()); err == nil {
					t.Error("a source that hangs gave an answer")
				}
			})
		}
		if visitors.Wait(); time.Since(start) > 2*time.Second {
			t.Errorf("visitors waited %v for a source that hangs", time.Since(start))
		}
	})
}

func TestStaleLinkIsServedWhileTheSourceFails(t *testing.T) {
	withRig(t, func(_ *testing.T, r rig) {
		r.write("a", "old")
		r.want("a", "old")
		r.write("a", "new")
		r.fail(errSourceAway)
		for day := 1; day <= 3; day++ {
			time.Sleep(24 * time.Hour)
			r.want("a", "old")
			r.wantLookups(1 + day)
		}
		r.fail(nil)
		time.Sleep(2 * retryAfter)
		r.want("a", "old")
		synctest.Wait()
		r.want("a", "new")
		r.wantLookups(5)
	})
}

func TestLifetimesAreStaggered(t *testing.T) {
	c := newCache(rigCacheBytes)
	moments := map[link.Time]bool{}
	for d := range digest(100) {
		c.put(d, entry{routes: []link.Route{{}}}, 0)
		e, _ := c.get(d, 0)
		if life := time.Duration(e.staleAt) * time.Millisecond; life < lifetime/2 || life >= lifetime*3/2 {
			t.Errorf("an entry lives for %v", life)
		}
		moments[e.staleAt] = true
	}
	if len(moments) < 90 {
		t.Errorf("100 entries go stale at only %d moments", len(moments))
	}
}

func TestLinkCacheIsBoundedInBytes(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		target := strings.Repeat("x", 4000)
		for i := range 4 * rigCacheBytes / len(target) {
			r.write(strconv.Itoa(i), target)
			r.want(strconv.Itoa(i), target)
		}
		r.cache.links.CleanUp()
		held := r.cache.links.EstimatedSize() * len(target)
		if r.CachedBytes() > rigCacheBytes || held > rigCacheBytes || held < rigCacheBytes/2 {
			t.Errorf("a cache of %d bytes reports %d and holds %d of targets", rigCacheBytes, r.CachedBytes(), held)
		}
	})
}

func TestScanIsBoundedAndEvictsNoLink(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		const links, scanned = 100, 2 * unknownNames
		for i := range links {
			r.write(strconv.Itoa(i), "target")
			r.want(strconv.Itoa(i), "target")
		}
		for i := range scanned {
			r.want("scan"+strconv.Itoa(i), "")
		}
		r.cache.unknown.CleanUp()
		if n := r.cache.unknown.EstimatedSize(); n > unknownNames || len(r.flights) > 0 {
			t.Errorf("the scan left %d names and %d flights", n, len(r.flights))
		}
		for i := range links {
			r.want(strconv.Itoa(i), "target")
		}
		r.wantLookups(links + scanned)
	})
}

func TestCachedLinkResolvesWithoutAllocating(t *testing.T) {
	r := newRig(t)
	r.write("Menu", "target")
	r.want("Menu", "target")
	name, now := []byte("MENU"), link.Now()
	allocations := testing.AllocsPerRun(2000, func() {
		if route, _ := r.Resolve(link.DefaultDomain, name, now); route == nil {
			t.Fatal("not found")
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations for each hit", allocations)
	}
}
