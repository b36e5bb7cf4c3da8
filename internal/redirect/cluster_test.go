package redirect

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"hop/internal/link"
)

// fakeCluster is the other nodes of a rig: they write to its source, and it
// hears of that only by reading the feed. Its fields are under the source's lock.
type fakeCluster struct {
	rig
	unread []link.Change
	behind bool
	reads  int
	copies map[link.Key]link.Copy
}

func withCluster(t *testing.T, filterBytes uint64, test func(*testing.T, *fakeCluster)) {
	withRig(t, func(t *testing.T, r rig) {
		c := &fakeCluster{rig: r, copies: map[link.Key]link.Copy{}}
		if err := r.Join(t.Context(), Cluster{Feed: c, Names: c, FilterBytes: filterBytes, Replica: c}); err != nil {
			t.Fatal(err)
		}
		synctest.Wait()
		test(t, c)
	})
}

func (*fakeCluster) Start(context.Context, time.Duration, func([]link.Change)) (bool, error) {
	return true, nil
}

func (c *fakeCluster) Read(_ context.Context, visit func([]link.Change)) (err error) {
	var changes []link.Change
	c.locked(func() {
		if c.reads, err = c.reads+1, c.db.err; err == nil {
			changes, c.unread = c.unread, nil
		}
		if c.behind {
			changes, err, c.behind = nil, link.ErrBehind, false
		}
	})
	visit(changes)
	return err
}

func (*fakeCluster) EstimateLinks(context.Context) (int64, error) { return 0, nil }

func (c *fakeCluster) Keys(_ context.Context, visit func(link.Key) error) (err error) {
	var keys []link.Key
	c.locked(func() { keys = slices.Collect(maps.Keys(c.db.routes)) })
	for i := 0; err == nil && i < len(keys); i++ {
		err = visit(keys[i])
	}
	return err
}

func (c *fakeCluster) Copies(_ context.Context, keys []link.Key) (copies []link.Copy, _ error) {
	c.locked(func() {
		for _, k := range keys {
			copies = append(copies, c.copies[k])
		}
	})
	return copies, nil
}

// commit writes a version of a code on another node.
func (c *fakeCluster) commit(id link.ID, version int64, name, target string) {
	route := link.Route{ID: id, Version: version, Domain: link.DefaultDomain, Name: name, Target: target}
	c.locked(func() {
		others := slices.DeleteFunc(slices.Clone(c.db.routes[route.Key()]), func(r link.Route) bool { return r.ID == id })
		c.db.routes[route.Key()] = append(others, route)
		c.unread = append(c.unread, link.Change{Key: route.Key(), ID: id, Version: version})
	})
}

// mirror copies a name's present state to the mirror.
func (c *fakeCluster) mirror(name string) {
	key := link.KeyOf(link.DefaultDomain, name)
	c.locked(func() { c.copies[key] = link.Copy{Routes: c.db.routes[key], AsOf: link.Now()} })
}

func (*fakeCluster) poll() {
	time.Sleep(2 * feedInterval)
	synctest.Wait()
}

func TestUnknownNamesShareFeedReadsAndSkipTheDatabase(t *testing.T) {
	withCluster(t, 1<<20, func(t *testing.T, c *fakeCluster) {
		for i := range 1000 {
			go c.want(fmt.Sprint("unknown", i), "")
		}
		time.Sleep(feedInterval / 2)
		c.wantLookups(0)
		if c.reads > 2 {
			t.Errorf("%d reads of the feed", c.reads)
		}
		c.commit(1, 1, "unknown1", "new")
		c.want("unknown1", "new")
	})
}

func TestNoNameIsUnknownWhileTheFeedFails(t *testing.T) {
	withCluster(t, 1<<20, func(t *testing.T, c *fakeCluster) {
		c.commit(1, 1, "cached", "old")
		c.want("cached", "old")
		c.fail(errSourceAway)
		c.commit(1, 2, "cached", "new")
		if route, err := c.Resolve(link.DefaultDomain, []byte("unknown"), link.Now()); err == nil {
			t.Errorf("got %v and no error", route)
		}
		c.want("cached", "old")
		c.fail(nil)
		c.poll()
		c.want("cached", "new")
	})
}

func TestMirrorIsUsedOnlyWhileItIsCurrent(t *testing.T) {
	withCluster(t, 1<<20, func(_ *testing.T, c *fakeCluster) {
		for id, name := range []string{"edited", "same", "old"} {
			c.commit(link.ID(id), 1, name, "first")
			c.mirror(name)
		}
		c.commit(0, 2, "edited", "second")
		c.commit(9, 1, "SAME", "sibling")
		c.poll()
		c.want("same", "first")
		c.wantLookups(0)
		c.want("SAME", "sibling")
		c.want("edited", "second")
		c.wantLookups(2)
		// By now the edit has been forgotten, and the copy is too old to be believed.
		c.commit(2, 2, "old", "second")
		time.Sleep(link.CopyLifetime + 5*link.ClockSlack)
		c.want("old", "second")
	})
}

func TestNodeThatIsTooFarBehindStartsAfresh(t *testing.T) {
	withCluster(t, 1<<20, func(_ *testing.T, c *fakeCluster) {
		c.commit(1, 1, "a", "old")
		c.want("a", "old")
		c.commit(1, 2, "a", "new")
		c.commit(2, 1, "b", "missed")
		c.locked(func() { c.behind = true })
		c.poll()
		c.want("a", "new")
		c.want("b", "missed")
	})
}

func TestFilterOverItsCapIsBypassed(t *testing.T) {
	withCluster(t, 125, func(t *testing.T, c *fakeCluster) {
		if !c.FilterReady() {
			t.Error("the empty filter is not ready")
		}
		for i := range 300 {
			c.commit(link.ID(i), 1, fmt.Sprint(i), "target")
		}
		if c.poll(); c.FilterReady() {
			t.Error("a filter for 100 names is in use with 300")
		}
		for i := range 300 {
			c.want(fmt.Sprint(i), "target")
		}
	})
}
