package e2e

import (
	"slices"
	"testing"
	"time"

	"hop/internal/testbed"
)

// valkeyDrill runs the load through a fault of Valkey's, which must not show.
func valkeyDrill(t *testing.T, url string, begin, end func()) {
	t.Helper()
	c := StartCluster(t, 3, testbed.Database(t), "--valkey", url)
	load := c.StartLoad(t)
	begin()
	load.Run(t, 2*time.Second)
	end()
	c.AwaitMetric(t, "hop_valkey_up", 1)
	load.Finish(t)

	// Each node may read each revision once. The one that wrote it may do so
	// again, when its own write comes back in the feed.
	revisions := 0
	for _, s := range load.stories {
		revisions += len(s.revisions)
	}
	lookups := c.Sum(t, "hop_database_lookups_total")
	t.Logf("the database was asked for %d names; there were %d revisions and %d requests", lookups, revisions, len(load.calls))
	if most := revisions * (len(c.Nodes) + 1); lookups > most {
		t.Errorf("the database was asked for %d names, want at most %d", lookups, most)
	}
	wantSharedCache(t, c)
}

// wantSharedCache waits until one node finds in Valkey what another has read.
func wantSharedCache(t *testing.T, c *Cluster) {
	t.Helper()
	reader := c.Nodes[len(c.Nodes)-1]
	before := reader.Metric(t, "hop_valkey_hits_total")
	poll(t, "Valkey answers lookups", func() bool {
		codes := createMany(t, c.Nodes[0], 5)
		visitAll(t, c.Nodes[0], codes)
		time.Sleep(spread / 4)
		visitAll(t, reader, codes)
		return reader.Metric(t, "hop_valkey_hits_total") > before
	})
}

func TestG6ValkeyKilledAndRestartedEmpty(t *testing.T) {
	drill(t)
	v := testbed.NewValkey(t)
	valkeyDrill(t, v.URL(), v.Kill, func() { must(t, v.Restart()) })
}

func TestG6ValkeyHung(t *testing.T) {
	drill(t)
	v := testbed.NewValkey(t)
	valkeyDrill(t, v.URL(), v.Pause, v.Resume)
}

func TestG6SentinelFailsOver(t *testing.T) {
	drill(t)
	s := testbed.NewSentinel(t)
	valkeyDrill(t, s.URL(), s.Primary.Kill, func() { must(t, s.AwaitFailover()) })
}

func TestG6ValkeyClusterLosesAShard(t *testing.T) {
	drill(t)
	v := testbed.NewValkeyCluster(t)
	valkeyDrill(t, v.URL(), v.Shards[1].Kill, func() {
		must(t, v.Shards[1].Restart())
		must(t, v.AwaitHealth())
	})
}

func TestG6HungValkeyCostsOneQueryANameAndNoTime(t *testing.T) {
	drill(t)
	v := testbed.NewValkey(t)
	c := StartCluster(t, 1, testbed.Database(t), "--valkey", v.URL())
	codes := createMany(t, c.Nodes[0], 90)
	cold := c.Add(t)
	awaitMetric(t, cold, "hop_valkey_up", 1)
	medianVisit := func(codes []string) time.Duration {
		var times []time.Duration
		for _, code := range codes {
			start := time.Now()
			cold.Visit(t, code).WantRedirect(t, page)
			times = append(times, time.Since(start))
		}
		slices.Sort(times)
		return times[len(times)/2]
	}
	healthy := medianVisit(codes[:30])

	v.Pause()
	before := cold.Metric(t, "hop_database_lookups_total")
	for _, code := range codes[30:60] {
		for _, r := range together(t, 20, func(int) (Response, error) { return cold.Try(Request{Path: "/" + code}) }) {
			r.WantRedirect(t, page)
		}
	}
	equal(t, "queries for 600 visits to 30 names", cold.Metric(t, "hop_database_lookups_total")-before, 30)
	hung := medianVisit(codes[60:])
	t.Logf("a cold visit takes %v with Valkey, and %v while it hangs", healthy, hung)
	if hung > healthy+20*time.Millisecond {
		t.Error("visitors wait for a hung Valkey")
	}
	awaitMetric(t, cold, "hop_valkey_up", 0)
}

func TestG6NodeStartsWhileValkeyIsDown(t *testing.T) {
	drill(t)
	v := testbed.NewValkey(t)
	v.Kill()
	c := StartCluster(t, 0, testbed.Database(t), "--valkey", v.URL())
	codes := createMany(t, c.Add(t), 10)
	visitAll(t, c.Add(t), codes)
	equal(t, "nodes that use Valkey", c.Sum(t, "hop_valkey_up"), 0)
	equal(t, "clicks", c.AwaitClicks(t, 10), 10)

	must(t, v.Restart())
	c.AwaitMetric(t, "hop_valkey_up", 1)
	wantSharedCache(t, c)
}

// cachedInValkey returns links that a node has been seen to find in Valkey.
func cachedInValkey(t *testing.T, c *Cluster) (codes []string) {
	t.Helper()
	poll(t, "Valkey has the links", func() bool {
		codes = createMany(t, c.Nodes[0], 2)
		time.Sleep(spread / 2)
		visitAll(t, c.Nodes[0], codes)
		time.Sleep(spread / 4)
		before := c.Nodes[1].Metric(t, "hop_valkey_hits_total")
		visitAll(t, c.Nodes[1], codes)
		return c.Nodes[1].Metric(t, "hop_valkey_hits_total") == before+2
	})
	return codes
}

// editBoth changes the first link and disables the second, and returns a check of a node.
func editBoth(t *testing.T, c *Cluster, codes []string) (check func(*Server)) {
	t.Helper()
	c.Nodes[0].Edit(t, codes[0], Patch{URL: otherPage})
	wantSpread(t, codes[0], otherPage, c.Nodes...)
	c.Nodes[0].Edit(t, codes[1], Patch{Disabled: new(true)})
	wantSpread(t, codes[1], gone, c.Nodes...)
	return func(s *Server) {
		t.Helper()
		awaitMetric(t, s, "hop_valkey_up", 1)
		equal(t, "the edited link", s.Visit(t, codes[0]).outcome(), otherPage)
		equal(t, "the disabled link", s.Visit(t, codes[1]).outcome(), gone)
	}
}

func TestG4EditThatValkeyMissedDoesNotComeBack(t *testing.T) {
	drill(t)
	v := testbed.NewValkey(t)
	network := testbed.NewProxy(t, v.Address)
	c := StartCluster(t, 2, testbed.Database(t), "--valkey", "redis://"+network.Address)
	codes := cachedInValkey(t, c)
	network.Hang()
	check := editBoth(t, c, codes)
	// Nobody is left who knows that a purge is owed.
	for _, s := range c.Nodes {
		s.Kill(t)
	}
	check(c.Add(t, "--valkey", v.URL()))
	// Whatever the dead nodes had sent now arrives.
	network.Heal()
	c.Nodes[0].Restart(t)
	check(c.Nodes[0])
}

func TestG4EditThatAPromotedValkeyMissedDoesNotComeBack(t *testing.T) {
	drill(t)
	s := testbed.NewSentinel(t)
	c := StartCluster(t, 2, testbed.Database(t), "--valkey", s.URL())
	codes := cachedInValkey(t, c)
	// The replica keeps the old entries, and hears of no purge.
	for _, command := range [][]string{{"ACL", "SETUSER", "default", "-psync", "-sync"}, {"CLIENT", "KILL", "TYPE", "replica"}} {
		_, err := s.Primary.Do(command...)
		must(t, err)
	}
	check := editBoth(t, c, codes)
	s.Primary.Kill()
	must(t, s.AwaitFailover())
	check(c.Add(t))
	check(c.Nodes[1])
}
