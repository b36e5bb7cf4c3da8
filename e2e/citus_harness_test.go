package e2e

import (
	"fmt"
	"strings"
	"testing"

	"hop/internal/testbed"
)

// Citus is a database on a coordinator and workers of a drill's own.
type Citus struct {
	// Database is its URL.
	Database    string
	Coordinator *testbed.Postgres
	Workers     []*testbed.Postgres
}

// citusDrill begins a drill. With no workers the database is a plain one.
func citusDrill(t *testing.T, workers int) *Citus {
	t.Helper()
	drill(t)
	// Few shards keep a rebalance short.
	c := &Citus{Coordinator: testbed.NewCitus(t, "citus.shard_count = 6")}
	var err error
	c.Database, err = c.Coordinator.NewDatabase()
	must(t, err)
	for range workers {
		c.AddWorker(t)
	}
	return c
}

// AddWorker starts a worker, which has no shards yet.
func (c *Citus) AddWorker(t *testing.T) *testbed.Postgres {
	t.Helper()
	worker := testbed.NewCitus(t)
	must(t, testbed.AddWorker(c.Database, worker.Address))
	c.Workers = append(c.Workers, worker)
	return worker
}

// SQL runs statements in the database on one of the servers.
func (c *Citus) SQL(t *testing.T, server *testbed.Postgres, statements ...string) string {
	t.Helper()
	rows, err := testbed.SQL(testbed.Via(c.Database, server.Address), statements...)
	must(t, err)
	return rows
}

// CodesOn returns the generated codes that a worker holds.
func (c *Citus) CodesOn(t *testing.T, worker *testbed.Postgres) []string {
	t.Helper()
	return strings.Fields(c.SQL(t, c.Coordinator, `
		SELECT exact FROM (SELECT exact, fold FROM links OFFSET 0) l JOIN pg_dist_shard_placement ON shardid = get_shard_id_for_distribution_column('links', fold)
		WHERE nodename || ':' || nodeport = '`+worker.Address+`' ORDER BY 1`))
}

// ShardsWith returns the places, among a table's shards, of those that have a row with a condition.
func (c *Citus) ShardsWith(t *testing.T, table, condition string) string {
	t.Helper()
	return c.SQL(t, c.Coordinator, fmt.Sprintf(`
		SELECT nodeport, shardminvalue FROM run_command_on_shards('%s', $$SELECT count(*) FROM %%s WHERE %s$$)
		JOIN pg_dist_shard USING (shardid) JOIN pg_dist_shard_placement USING (shardid) WHERE result::int > 0`, table, condition))
}

// taggedLinks creates n links to page with a tag, and returns their codes.
func taggedLinks(t *testing.T, s *Server, n int, tag string) (codes []string) {
	t.Helper()
	links := make([]NewLink, n)
	for i := range links {
		links[i] = NewLink{URL: page, Title: fmt.Sprint("Chapter ", i), Tags: []string{tag}}
	}
	for _, l := range s.CreateAll(t, links...) {
		codes = append(codes, l.Code)
	}
	return codes
}

// awaitRollups waits until all clicks have left the spools and the journal for their shards.
func (c *Cluster) awaitRollups(t *testing.T, clicks int) {
	t.Helper()
	equal(t, "the clicks counted", c.AwaitClicks(t, clicks), clicks)
	poll(t, "the journal is empty", func() bool { return c.SQL(t, `SELECT count(*) FROM click_journal`) == "0" })
}
