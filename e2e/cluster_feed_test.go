package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"hop/internal/testbed"
)

// withAndWithoutValkey runs a drill on three nodes in both set-ups.
func withAndWithoutValkey(t *testing.T, run func(*testing.T, *Cluster)) {
	t.Parallel()
	t.Run("PostgreSQL alone", func(t *testing.T) {
		drill(t)
		run(t, StartCluster(t, 3, testbed.Database(t)))
	})
	t.Run("with Valkey", func(t *testing.T) {
		drill(t)
		run(t, StartCluster(t, 3, testbed.Database(t), "--valkey", testbed.NewValkey(t).URL()))
	})
}

func TestG4TakedownReachesEveryNodeWithinASecond(t *testing.T) {
	withAndWithoutValkey(t, func(t *testing.T, c *Cluster) {
		codes := createMany(t, c.Nodes[0], 6)
		var slowest time.Duration
		for i, code := range codes {
			for _, s := range c.Nodes {
				s.Visit(t, code).WantRedirect(t, page)
			}
			taker := c.Nodes[i%3]
			if i%2 == 0 {
				taker.Edit(t, code, Patch{Disabled: new(true)})
			} else {
				taker.Delete(t, code)
			}
			equal(t, "the link on the node that took it down", taker.Visit(t, code).outcome(), gone)
			slowest = max(slowest, wantSpread(t, code, gone, c.Nodes...))
		}
		t.Logf("the slowest takedown took %v", slowest)
	})
}

func TestG4NewLinkWorksOnEveryNodeAtOnce(t *testing.T) {
	withAndWithoutValkey(t, func(t *testing.T, c *Cluster) {
		c.AwaitMetric(t, "hop_filter_ready", 1)
		for i := range 15 {
			alias := fmt.Sprint("new-", i)
			for _, s := range c.Nodes {
				s.Visit(t, alias).Want(t, http.StatusNotFound)
			}
			for _, l := range []NewLink{{URL: page, Alias: alias}, {URL: page}} {
				code := c.Nodes[i%3].Create(t, l).Code
				for _, r := range together(t, 3, func(n int) (Response, error) { return c.Nodes[n].Try(Request{Path: "/" + code}) }) {
					r.WantRedirect(t, page)
				}
			}
		}
	})
}

// A client whose first try got no answer repeats it on another node, where it changes nothing.
func TestG4RepeatedWriteShowsAtOnceOnTheNodeThatTookIt(t *testing.T) {
	withAndWithoutValkey(t, func(t *testing.T, c *Cluster) {
		for i, code := range createMany(t, c.Nodes[0], 10) {
			c.Nodes[1].Visit(t, code).WantRedirect(t, page)
			for _, s := range c.Nodes[:2] {
				if i%2 == 0 {
					s.Edit(t, code, Patch{Disabled: new(true)})
				} else {
					s.Delete(t, code)
				}
			}
			equal(t, "the link", c.Nodes[1].Visit(t, code).outcome(), gone)
		}
	})
}

func TestG5CutOffNodeServesItsCacheAndThenReplaysTheFeed(t *testing.T) {
	drill(t)
	p, database := ownDatabase(t)
	network := testbed.NewProxy(t, p.Address)
	c := StartCluster(t, 1, database)
	codes := createMany(t, c.Nodes[0], 10)
	writer, cutOff := c.Nodes[0], c.Add(t, "--database", testbed.Via(database, network.Address))
	time.Sleep(spread)
	visitAll(t, cutOff, codes)
	cutOff.Visit(t, "later").Want(t, http.StatusNotFound)

	network.Hang()
	writer.Edit(t, codes[0], Patch{URL: otherPage})
	writer.Delete(t, codes[1])
	writer.Create(t, NewLink{URL: page, Alias: "later"})
	cutOff.Visit(t, "later").Want(t, http.StatusServiceUnavailable)
	poll(t, "the node knows that it is behind", func() bool { return cutOff.Metric(t, "hop_feed_age_seconds") > 2 })
	visitAll(t, cutOff, codes)
	cutOff.Do(t, Request{Path: "/readyz"}).Want(t, http.StatusOK)

	network.Heal()
	poll(t, "the node has caught up", func() bool { return cutOff.Metric(t, "hop_feed_age_seconds") < 1 })
	cutOff.Visit(t, codes[0]).WantRedirect(t, otherPage)
	cutOff.Visit(t, codes[1]).Want(t, http.StatusGone)
	cutOff.Visit(t, "later").WantRedirect(t, page)
	before := cutOff.Metric(t, "hop_lookups_total")
	visitAll(t, cutOff, codes[2:])
	equal(t, "unchanged links that had to be read again", cutOff.Metric(t, "hop_lookups_total")-before, 0)
}

func TestG4LateCommitIsNotMissed(t *testing.T) {
	drill(t)
	c := StartCluster(t, 3, testbed.Database(t))
	codes := createMany(t, c.Nodes[0], 2)
	time.Sleep(spread)
	reader := c.Nodes[2]
	visitAll(t, reader, codes)

	reached, open := c.Gate(t, "changes")
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		// It may commit even if its answer is too late.
		_, _ = c.Nodes[0].Try(c.Nodes[0].EditRequest(codes[0], Patch{URL: otherPage}))
	}()
	reached()
	// This change is appended after the first, and is read before the first commits.
	c.Nodes[1].Edit(t, codes[1], Patch{URL: otherPage})
	wantSpread(t, codes[1], otherPage, reader)
	reader.Visit(t, codes[0]).WantRedirect(t, page)
	open()
	<-answered
	equal(t, "the late edit's target", c.Nodes[1].Get(t, codes[0]).URL, otherPage)
	wantSpread(t, codes[0], otherPage, reader)
}

func TestG4NodeThatIsTooFarBehindEmptiesItsCache(t *testing.T) {
	drill(t)
	p, database := ownDatabase(t)
	network := testbed.NewProxy(t, p.Address)
	c := StartCluster(t, 1, database)
	codes := createMany(t, c.Nodes[0], 5)
	writer, cutOff := c.Nodes[0], c.Add(t, "--database", testbed.Via(database, network.Address))
	awaitMetric(t, cutOff, "hop_filter_ready", 1)
	visitAll(t, cutOff, codes)

	network.Hang()
	writer.Delete(t, codes[0])
	writer.Create(t, NewLink{URL: page, Alias: "later"})
	// Those two writes are lost to the feed, among more than a node will replay.
	c.SQL(t, `DELETE FROM changes; INSERT INTO changes (at, edits, data) SELECT extract(epoch FROM now()) * 1000, FALSE, '' FROM generate_series(1, 60000)`)
	poll(t, "the node knows that it is behind", func() bool { return cutOff.Metric(t, "hop_feed_age_seconds") > 1 })
	network.Heal()
	poll(t, "the node has caught up", func() bool { return cutOff.Metric(t, "hop_feed_age_seconds") < 1 })
	cutOff.Visit(t, codes[0]).Want(t, http.StatusGone)
	awaitMetric(t, cutOff, "hop_filter_ready", 1)
	visitAll(t, cutOff, append(codes[1:], "later"))
}
