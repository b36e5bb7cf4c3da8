package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"hop/internal/testbed"
)

func TestG5PostgresKilled(t *testing.T) {
	drill(t)
	p, database := ownDatabase(t)
	load := StartCluster(t, 3, database).StartLoad(t)
	load.WithoutDatabase(t, p.Kill, func() { must(t, p.Restart()) })
	load.Finish(t)
}

func TestG5PostgresHung(t *testing.T) {
	drill(t)
	p, database := ownDatabase(t)
	network := testbed.NewProxy(t, p.Address)
	load := StartCluster(t, 3, testbed.Via(database, network.Address), "--valkey", testbed.NewValkey(t).URL()).StartLoad(t)
	load.WithoutDatabase(t, network.Hang, network.Heal)
	load.Finish(t)
}

func TestG5PostgresFailsOver(t *testing.T) {
	t.Parallel()
	for _, fate := range []string{"killed", "silent"} {
		t.Run("the primary is "+fate, func(t *testing.T) {
			drill(t)
			primary, database := ownDatabase(t)
			standby := testbed.NewStandby(t, primary, true)
			c := StartCluster(t, 3, testbed.Via(database, primary.Address, standby.Address), "--valkey", testbed.NewValkey(t).URL())
			load := c.StartLoad(t)
			// A silent primary never comes back and never refuses, like a machine that lost power.
			takeAway := map[string]func(){"killed": primary.Kill, "silent": primary.Pause}[fate]
			load.WithoutDatabase(t, takeAway, func() { must(t, standby.Promote()) })
			c.Database = testbed.Via(database, standby.Address)
			load.Finish(t)
		})
	}
}

func TestClusterBehindPgBouncer(t *testing.T) {
	drill(t)
	p, database := ownDatabase(t)
	c := StartCluster(t, 3, testbed.NewPgBouncer(t, p).URL(database))
	c.Database = database
	c.StartLoad(t).Finish(t)
	equal(t, "locks left on pooled sessions", c.SQL(t, `SELECT count(*) FROM pg_locks JOIN pg_stat_activity USING (pid)
		WHERE locktype = 'advisory' AND state = 'idle'`), "0")
}

func TestG4LaggingReplicaHidesNoWrite(t *testing.T) {
	drill(t)
	primary, database := ownDatabase(t)
	replica := testbed.NewStandby(t, primary, false)
	c := StartCluster(t, 2, database, "--replica", testbed.Via(database, replica.Address))
	old := createMany(t, c.Nodes[0], 20)
	must(t, replica.CatchUp(primary))
	time.Sleep(spread)
	visitAll(t, c.Nodes[1], old[:10])

	must(t, replica.PauseReplay())
	fresh := createMany(t, c.Nodes[0], 5)
	visitAll(t, c.Nodes[1], fresh)
	// One is in the other node's memory, and one is not.
	disabled := []string{old[0], old[19]}
	for _, code := range disabled {
		c.Nodes[0].Edit(t, code, Patch{Disabled: new(true)})
		equal(t, "a disabled link", c.Nodes[0].Visit(t, code).outcome(), gone)
		wantSpread(t, code, gone, c.Nodes[1])
	}
	// This node has seen none of the writes in its feed.
	c.Add(t)
	for _, s := range c.Nodes {
		visitAll(t, s, fresh)
		for _, code := range disabled {
			equal(t, "a disabled link", s.Visit(t, code).outcome(), gone)
		}
	}

	replica.Kill()
	visitAll(t, c.Nodes[2], old[1:19])
}

func TestReplicaTakesTheLookups(t *testing.T) {
	drill(t)
	primary, database := ownDatabase(t)
	replica := testbed.NewStandby(t, primary, false)
	c := StartCluster(t, 1, database)
	codes := createMany(t, c.Nodes[0], 40)
	must(t, replica.CatchUp(primary))
	s := c.Add(t, "--replica", testbed.Via(database, replica.Address))
	awaitMetric(t, s, "hop_filter_ready", 1)
	time.Sleep(spread)
	visitAll(t, s, codes)
	// A session reports its statistics when it ends, at the latest.
	s.Stop(t)
	poll(t, "the replica has counted the lookups", func() bool {
		scans, err := replica.SQL(`SELECT seq_scan + idx_scan FROM pg_stat_user_tables WHERE relname = 'links'`)
		must(t, err)
		return decode[int](t, scans) >= len(codes)
	})
}

func TestClusterRefusesANewerSchema(t *testing.T) {
	drill(t)
	c := StartCluster(t, 1, testbed.Database(t))
	code := c.Nodes[0].Create(t, NewLink{URL: page}).Code
	c.SQL(t, `INSERT INTO links_schema (version_id, is_applied) VALUES (9999, TRUE)`)
	WantRefusal(t, c.config(t), "a newer hop wrote this database (schema 9999")
	// A node that is already running carries on, as it must during an upgrade.
	c.Nodes[0].Visit(t, code).WantRedirect(t, page)
	c.Nodes[0].Do(t, Request{Path: "/readyz"}).Want(t, http.StatusOK)
}

// A commit that gives up waiting for the standby is visible on the primary all
// the same. A repeat finds it there, and must not take that for an acknowledgement.
func TestG1RepeatIsNotAcknowledgedBeforeTheStandbyHasIt(t *testing.T) {
	drill(t)
	primary, database := ownDatabase(t)
	standby := testbed.NewStandby(t, primary, true)
	c := StartCluster(t, 1, database)
	s := c.Nodes[0]
	codes := createMany(t, s, 2)
	writes := []Request{
		s.CreateRequest(NewLink{URL: page, IdempotencyKey: "key"}), s.EditRequest(codes[0], Patch{URL: otherPage}), s.DeleteRequest(codes[1]),
	}
	send := func() []Response {
		return together(t, len(writes), func(i int) (Response, error) { return s.Try(writes[i]) })
	}
	wantRefusals := func() {
		t.Helper()
		for i, r := range send() {
			equal(t, "the status of a "+writes[i].Method, r.Status, http.StatusServiceUnavailable)
		}
	}

	standby.Pause()
	wantRefusals()
	poll(t, "the writes are visible", func() bool { return c.SQL(t, `SELECT sum(version) FROM links`) == "5" })
	wantRefusals()
	standby.Resume()
	for i, r := range send() {
		r.Want(t, []int{http.StatusCreated, http.StatusOK, http.StatusNoContent}[i])
	}
}

func TestNodeStartsWhileTheFirstHostIsSilent(t *testing.T) {
	drill(t)
	p, database := ownDatabase(t)
	silent := testbed.NewProxy(t, p.Address)
	silent.Hang()
	s := StartCluster(t, 1, testbed.Via(database, silent.Address, p.Address)).Nodes[0]
	visitAll(t, s, createMany(t, s, 20))
}

func TestPagesSkipNoLinkThatSharesItsPlace(t *testing.T) {
	drill(t)
	c := StartCluster(t, 1, testbed.Database(t))
	s := c.Nodes[0]
	s.ImportFile(t, "code,url,created\n"+numberedRows(4, "old%[1]d,https://example.com/,2020-01-01T00:00:0%[1]dZ")).WantImported(t, 4, 0, 0)
	// This is how an import leaves links whose dates fall as their ids rise.
	other := strings.Split(c.SQL(t, `SELECT seq, created_at, id FROM links WHERE fold = 'old2'`), "|")
	c.SQL(t, fmt.Sprintf(`UPDATE links SET seq = %s, created_at = %s - 1, id = %s + (1 << 21) WHERE fold = 'old1'`, other[0], other[1], other[2]))
	for limit := 1; limit <= 3; limit++ {
		var links []Link
		for page := (LinkPage{}); links == nil || page.NextCursor != ""; links = append(links, page.Links...) {
			page = fetch[LinkPage](t, s, fmt.Sprint("/v1/links?limit=", limit, "&cursor=", page.NextCursor))
		}
		equal(t, fmt.Sprint("the links in pages of ", limit), len(links), 4)
	}
}
