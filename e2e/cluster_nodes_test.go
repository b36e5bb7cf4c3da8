package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"hop/internal/testbed"
)

func TestG2NodesStartAtOnceOnAnEmptyDatabase(t *testing.T) {
	drill(t)
	c := StartCluster(t, 5, testbed.Database(t))
	codes := map[string]bool{}
	for i, s := range c.Nodes {
		made := createMany(t, s, 40)
		visitAll(t, c.Nodes[(i+1)%len(c.Nodes)], made)
		for _, code := range made {
			codes[code] = true
		}
	}
	equal(t, "distinct codes", len(codes), 200)
	equal(t, "migrations that ran twice", c.SQL(t, `SELECT count(*) - count(DISTINCT version_id) FROM links_schema`), "0")
}

func TestG1OneNodeKilled(t *testing.T) {
	drill(t)
	load := StartCluster(t, 3, testbed.Database(t), "--valkey", testbed.NewValkey(t).URL()).StartLoad(t)
	load.Run(t, 2*time.Second) // so that the node has clicks that it may not lose
	load.WithoutNode(t, 1)
	load.Finish(t)
}

func TestRollingRestartBehindNginxFailsNoRequest(t *testing.T) {
	drill(t)
	c := StartCluster(t, 3, testbed.Database(t), "--valkey", testbed.NewValkey(t).URL(), "--stop-delay", "1s")
	load := c.StartLoad(t, testbed.NewNginx(t, c.Nodes[0].Address(), c.Nodes[1].Address(), c.Nodes[2].Address()).URL())
	for _, s := range c.Nodes {
		s.Terminate(t)
		eventually(t, "the node says that it is leaving", func() bool {
			return s.Do(t, Request{Path: "/readyz"}).Status == http.StatusServiceUnavailable
		})
		s.Wait(t)
		s.Restart(t)
		load.Run(t, 200*time.Millisecond)
	}
	load.Finish(t)
}

func TestG3RetriesOnOtherNodesGiveOneLink(t *testing.T) {
	drill(t)
	c := StartCluster(t, 3, testbed.Database(t))
	var last NewLink
	var code string
	for round := range 10 {
		if last = (NewLink{URL: page, IdempotencyKey: fmt.Sprint("key-", round)}); round%2 == 0 {
			last.Alias = fmt.Sprint("alias-", round)
		}
		answers := together(t, 12, func(i int) (Response, error) { return c.Nodes[i%3].Try(c.Nodes[0].CreateRequest(last)) })
		code = answers[0].WantLink(t, http.StatusCreated).Code
		for _, r := range answers {
			equal(t, "code", r.WantLink(t, http.StatusCreated).Code, code)
		}
	}
	for _, s := range c.Nodes {
		s.Kill(t)
	}
	s := c.Add(t)
	equal(t, "the code after a crash", s.Create(t, last).Code, code)
	last.URL = otherPage
	s.Do(t, s.CreateRequest(last)).WantProblem(t, http.StatusUnprocessableEntity, "idempotency-key-reused")
	equal(t, "the number of stored links", c.SQL(t, `SELECT count(*) FROM links`), "10")
}

func TestG2OneNodeGetsAContestedAlias(t *testing.T) {
	drill(t)
	c := StartCluster(t, 3, testbed.Database(t))
	for round := range 10 {
		spellings := []string{fmt.Sprint("prize", round), fmt.Sprint("PRIZE", round)}
		var winners []Link
		for _, r := range together(t, 12, func(i int) (Response, error) {
			return c.Nodes[i%3].Try(c.Nodes[0].CreateRequest(NewLink{URL: fmt.Sprint(page, i), Alias: spellings[i%2]}))
		}) {
			if r.Status != http.StatusConflict {
				winners = append(winners, r.WantLink(t, http.StatusCreated))
			}
		}
		if len(winners) != 1 {
			t.Fatalf("the alias went to %+v", winners)
		}
		for _, s := range c.Nodes {
			s.Visit(t, spellings[0]).WantRedirect(t, winners[0].URL)
		}
	}
}

func TestScanOfUnknownCodesSparesTheDatabase(t *testing.T) {
	drill(t)
	c := StartCluster(t, 1, testbed.Database(t))
	codes := createMany(t, c.Nodes[0], 300)
	s := c.Add(t)
	awaitMetric(t, s, "hop_filter_ready", 1)
	const scanners, each = 60, 40
	random, names := seeded(t, 0), make([]string, scanners*each)
	for i := range names {
		names[i] = unknownCode(random)
	}
	together(t, scanners, func(i int) (struct{}, error) {
		for _, name := range names[i*each:][:each] {
			if r, err := s.Try(Request{Path: "/" + name}); err != nil || r.Status != http.StatusNotFound {
				return struct{}{}, fmt.Errorf("/%s gives %d: %w", name, r.Status, err)
			}
		}
		return struct{}{}, nil
	})
	asked := int(s.Metric(t, "hop_database_lookups_total"))
	t.Logf("%d of %d unknown codes reached the database", asked, len(names))
	if asked*50 >= len(names) {
		t.Error("that is not under 2%")
	}
	visitAll(t, s, codes)
}

func TestG8FilterOverItsCapIsBypassed(t *testing.T) {
	drill(t)
	c := StartCluster(t, 1, testbed.Database(t))
	codes := createMany(t, c.Nodes[0], 5)
	// The nodes size their filters by the planner's estimate.
	testbed.SkipOnCitus(t, c.Database, "the estimate is that of the shards, which this test does not fake")
	c.SQL(t, `UPDATE pg_class SET reltuples = 1e7 WHERE oid = 'links'::regclass`)
	s := c.Add(t, "--filter-size", "1MB")
	eventually(t, "the node names the setting", func() bool { return strings.Contains(s.Log(), "--filter-size") })
	equal(t, "hop_filter_ready", s.Metric(t, "hop_filter_ready"), 0)
	visitAll(t, s, codes)
	s.Visit(t, "later").Want(t, http.StatusNotFound)
	c.Nodes[0].Create(t, NewLink{URL: page, Alias: "later"})
	s.Visit(t, "later").WantRedirect(t, page)
}
