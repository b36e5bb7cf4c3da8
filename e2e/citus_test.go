package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"hop/internal/testbed"
)

func TestCitusKeepsALinkOnOneShard(t *testing.T) {
	citus := citusDrill(t, 2)
	c := StartCluster(t, 1, citus.Database)
	code := taggedLinks(t, c.Nodes[0], 30, "book")[0]
	c.Nodes[0].Edit(t, code, Patch{URL: otherPage})

	// This node has nothing cached.
	reader := c.Add(t, "--role", "redirect")
	awaitMetric(t, reader, "hop_filter_ready", 1)
	for _, worker := range citus.Workers {
		citus.SQL(t, worker, `ALTER SYSTEM SET log_statement = 'all'`, `SELECT pg_reload_conf()`)
	}
	reader.Visit(t, code).WantRedirect(t, otherPage)
	lookups := 0
	for _, worker := range citus.Workers {
		lookups += strings.Count(worker.Log(), "FROM public.links_")
	}
	equal(t, "the shards that the lookup asked", lookups, 1)

	reader.Click(t, 99, code)
	c.awaitRollups(t, 100)
	fold := "'" + strings.ToLower(code) + "'"
	home := citus.ShardsWith(t, "links", "fold = "+fold)
	equal(t, "the shards with the link", len(strings.Fields(home)), 1)
	for table, column := range map[string]string{
		"link_history": "fold", "link_tags": "link_fold", "click_totals": "name", "click_days": "name", "click_slices": "name", "click_log": "name",
	} {
		equal(t, "the link's shards of "+table, citus.ShardsWith(t, table, column+" = "+fold), home)
	}
}

// portrait is what the API shows of the links that fillForCitus has made.
func portrait(t *testing.T, s *Server, codes []string) string {
	t.Helper()
	var text strings.Builder
	for _, path := range []string{
		"/v1/links?limit=100", "/v1/links?tag=book&limit=100", "/v1/links?q=chapter+7", "/v1/links?sort=clicks", "/v1/tags",
		linkPath(codes[0]) + "/history", linkPath(codes[1]) + "/clicks",
	} {
		fmt.Fprintln(&text, s.API(t, http.MethodGet, path, "").Want(t, http.StatusOK).Body)
	}
	for _, stats := range []Stats{s.Stats(t, codes[1], ""), s.Stats(t, "", ""), s.Stats(t, "", "tag=book")} {
		fmt.Fprintln(&text, stats.Clicks, stats.Visitors, stats.Browsers, stats.TopLinks)
	}
	return text.String()
}

// filledClicks is how many clicks fillForCitus makes.
const filledClicks = 20 * 21 / 2

var repeatedLink = NewLink{URL: page, IdempotencyKey: "before"}

// fillForCitus gives each distributed table some rows. The last code is that of repeatedLink.
func fillForCitus(t *testing.T, s *Server) (codes []string) {
	t.Helper()
	codes = append(taggedLinks(t, s, 40, "book"), s.Create(t, repeatedLink).Code)
	s.Edit(t, codes[0], Patch{Disabled: new(true)})
	for i := 1; i <= 20; i++ {
		s.Click(t, i, codes[i])
	}
	s.AwaitClicks(t, "", filledClicks)
	return codes
}

// wantCarriedOver checks that a cluster has what fillForCitus made, on all workers, and adds to it.
func wantCarriedOver(t *testing.T, citus *Citus, c *Cluster, codes []string, before string) {
	t.Helper()
	for _, worker := range citus.Workers {
		equal(t, "a worker has links", len(citus.CodesOn(t, worker)) > 0, true)
	}
	for _, s := range c.Nodes {
		equal(t, "what the API shows", portrait(t, s, codes), before)
		equal(t, "the code for a repeat", s.Create(t, repeatedLink).Code, codes[len(codes)-1])
	}
	for _, s := range c.Nodes {
		visitAll(t, s, append(taggedLinks(t, s, 1, "new"), codes[1:]...))
	}
	c.awaitRollups(t, filledClicks+len(c.Nodes)*len(codes))
}

func TestCitusConvertsADatabase(t *testing.T) {
	citus := citusDrill(t, 0)
	c := StartCluster(t, 1, citus.Database)
	codes := fillForCitus(t, c.Nodes[0])
	c.awaitRollups(t, filledClicks)
	before := portrait(t, c.Nodes[0], codes)

	citus.AddWorker(t)
	citus.AddWorker(t)
	equal(t, "what the API shows before the tables are distributed", portrait(t, c.Nodes[0], codes), before)
	// The first node keeps running while this one converts.
	c.Add(t)
	wantCarriedOver(t, citus, c, codes, before)
}

func TestCitusTakesAMoveFromSQLite(t *testing.T) {
	citus := citusDrill(t, 2)
	s := Start(t, Config{Env: Env{"HOP_ADMIN_KEY=" + chosenKey}, Flags: []string{"--base-url", "https://short.example"}})
	codes := fillForCitus(t, s)
	before := portrait(t, s, codes)
	s.Stop(t)
	moved := s.CLI(t, "move", "--database", citus.Database) // which warns that the server has fsync off
	equal(t, "the exit status", moved.Status, 0)
	wantCarriedOver(t, citus, StartCluster(t, 1, citus.Database), codes, before)
}

func TestCitusRebalancesUnderLoad(t *testing.T) {
	citus := citusDrill(t, 2)
	c := StartCluster(t, 2, citus.Database)
	load := c.StartLoad(t)
	added := citus.AddWorker(t)
	c.SQL(t, `SELECT citus_rebalance_start(rebalance_strategy => 'by_shard_count')`, `SELECT citus_rebalance_wait()`)
	load.Finish(t)
	equal(t, "the new worker has links", len(citus.CodesOn(t, added)) > 0, true)
}

func TestCitusWithoutAWorker(t *testing.T) {
	t.Parallel()
	for _, fate := range []string{"killed", "hung"} {
		t.Run("it is "+fate, func(t *testing.T) {
			citus := citusDrill(t, 2)
			c := StartCluster(t, 1, citus.Database)
			taggedLinks(t, c.Nodes[0], 200, "book")
			victim := citus.Workers[1]
			well, lost := citus.CodesOn(t, citus.Workers[0]), citus.CodesOn(t, victim)
			s := c.Add(t)
			awaitMetric(t, s, "hop_filter_ready", 1)
			cached, lost := lost[:10], lost[10:]
			visitAll(t, s, cached)

			takeAway, bringBack := victim.Kill, func() { must(t, victim.Restart()) }
			if fate == "hung" {
				takeAway, bringBack = victim.Pause, victim.Resume
			}
			takeAway()
			// Names of both workers arrive together, and so share lookups.
			for round := range 3 {
				codes := [2][]string{well[10*round:], lost[10*round:]}
				for i, r := range together(t, 20, func(i int) (Response, error) { return s.Try(Request{Path: "/" + codes[i%2][i/2]}) }) {
					if i%2 == 0 {
						r.WantRedirect(t, page)
					} else {
						equal(t, "a 503 has Retry-After", r.Want(t, http.StatusServiceUnavailable).Header.Get("Retry-After") != "", true)
					}
				}
				visitAll(t, s, cached)
				time.Sleep(spread)
			}
			s.Do(t, s.EditRequest(lost[0], Patch{URL: otherPage})).Want(t, http.StatusServiceUnavailable)
			s.API(t, http.MethodGet, "/v1/links", "").Want(t, http.StatusServiceUnavailable)
			s.Do(t, Request{Path: "/readyz"}).Want(t, http.StatusOK)
			late := c.Add(t)
			late.Visit(t, well[0]).WantRedirect(t, page)

			bringBack()
			poll(t, "the worker's links are back", func() bool { return s.Visit(t, lost[0]).Status == http.StatusFound })
			visitAll(t, s, lost)
			taggedLinks(t, s, 20, "new")
			c.awaitRollups(t, 4*len(cached)+30+1+1+len(lost))
		})
	}
}

func TestCitusStandbysAnswerLookups(t *testing.T) {
	citus := citusDrill(t, 2)
	c := StartCluster(t, 1, citus.Database)
	codes := taggedLinks(t, c.Nodes[0], 30, "book")
	for _, worker := range citus.Workers {
		standby := testbed.NewStandby(t, worker, false)
		c.SQL(t, fmt.Sprintf(`SELECT citus_add_secondary_node('%s, '%s, 'east')`,
			strings.Replace(standby.Address, ":", "', ", 1), strings.Replace(worker.Address, ":", "', ", 1)))
	}
	standby := testbed.NewStandby(t, citus.Coordinator, false)
	citus.SQL(t, standby, `ALTER SYSTEM SET citus.use_secondary_nodes = 'always'`, `ALTER SYSTEM SET citus.cluster_name = 'east'`)
	must(t, standby.Restart())
	far := c.Add(t, "--role", "redirect", "--replica", testbed.Via(citus.Database, standby.Address))

	c.Nodes[0].Edit(t, codes[0], Patch{Disabled: new(true)})
	wantSpread(t, codes[0], gone, far)
	far.Visit(t, c.Nodes[0].Create(t, NewLink{URL: page}).Code).WantRedirect(t, page)
	must(t, standby.CatchUp(citus.Coordinator))

	citus.Coordinator.Kill()
	for _, worker := range citus.Workers {
		worker.Kill()
	}
	for _, code := range codes[1:] {
		// A standby that is slow to connect to its workers is left alone for a second.
		poll(t, "the standbys answer", func() bool { return far.Visit(t, code).outcome() == page })
	}
	far.Visit(t, "unknown").Want(t, http.StatusServiceUnavailable)
}
