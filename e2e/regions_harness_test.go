package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"testing"
	"time"

	"hop/internal/link"
	"hop/internal/testbed"
)

// Region is one node with a database of its own.
type Region struct {
	*Server
	Number   int
	cluster  *Cluster
	postgres *testbed.Postgres
	// network is how the other regions reach the database.
	network *testbed.Proxy
	// standbys are the further hosts of its URL.
	standbys []string
}

// newRegion starts a region's database, and no node.
func newRegion(t *testing.T, number int) *Region {
	t.Helper()
	p := testbed.NewPostgres(t, "wal_level = logical", "wal_retrieve_retry_interval = 200ms")
	return &Region{Number: number, postgres: p, network: testbed.NewProxy(t, p.Address), cluster: &Cluster{Database: p.URL("postgres")}}
}

// address is the URL that the other regions use.
func (r *Region) address() string {
	return testbed.Via(r.cluster.Database, append([]string{r.network.Address}, r.standbys...)...)
}

func (r *Region) start(t *testing.T, flags ...string) *Region {
	t.Helper()
	r.cluster = StartCluster(t, 1, r.cluster.Database, append([]string{"--region", strconv.Itoa(r.Number)}, flags...)...)
	r.Server = r.cluster.Nodes[0]
	return r
}

// Command runs `hop region` on the region's database.
func (r *Region) Command(t *testing.T, verb string, args ...string) Result {
	t.Helper()
	result := Run(t, nil, slices.Concat([]string{"region", verb, "--database", r.address()}, args)...)
	if result.Status == 0 {
		result.Stderr = "" // its progress
	}
	return result
}

func (r *Region) tryJoin(t *testing.T, peer *Region) Result {
	t.Helper()
	return r.Command(t, "join", "--region", strconv.Itoa(r.Number), "--peer", peer.address())
}

// Extend joins a further region to r's installation, and returns when r's node knows of it.
func (r *Region) Extend(t *testing.T, number int, flags ...string) *Region {
	t.Helper()
	joiner := newRegion(t, number)
	joiner.tryJoin(t, r).OK(t)
	r.AwaitWriting(t, number)
	return joiner.start(t, flags...)
}

// AwaitWriting waits until the node takes writes to the names of a slice.
func (r *Region) AwaitWriting(t *testing.T, slice int) {
	t.Helper()
	probe := NewLink{URL: page, Alias: aliasIn(slice, fmt.Sprint("probe-", time.Now().UnixNano()))}
	poll(t, "the slice can be written", func() bool { return r.Do(t, r.CreateRequest(probe)).Status != http.StatusServiceUnavailable })
}

// twoRegions begins a drill with the regions 0, which is the first, and 1.
func twoRegions(t *testing.T) (first, second *Region) {
	t.Helper()
	drill(t)
	first = newRegion(t, 0).start(t)
	return first, first.Extend(t, 1)
}

// cut parts regions from each other, until heal is called.
func cut(regions ...*Region) (heal func()) {
	for _, r := range regions {
		r.network.Hang()
	}
	return func() {
		for _, r := range regions {
			r.network.Heal()
		}
	}
}

// Destroy kills the region's node and its database.
func (r *Region) Destroy(t *testing.T) {
	t.Helper()
	r.Kill(t)
	r.postgres.Kill()
}

// Revive undoes Destroy.
func (r *Region) Revive(t *testing.T) {
	t.Helper()
	must(t, r.postgres.Restart())
	r.Restart(t)
}

func sliceOf(name string) int { return link.Slice([]byte(link.Fold(name))) }

// aliasIn returns an alias that starts with stem and falls into a slice.
func aliasIn(slice int, stem string) string {
	for i := 0; ; i++ {
		if alias := fmt.Sprint(stem, "-", i); sliceOf(alias) == slice {
			return alias
		}
	}
}

// awaitAlike waits until the regions hold the same links, and checks that replication is well.
func awaitAlike(t *testing.T, regions ...*Region) {
	t.Helper()
	const digest = `SELECT (SELECT md5(string_agg(l::text, '' ORDER BY fold, exact)) FROM links l),
		(SELECT md5(string_agg(h::text, '' ORDER BY link_id, version)) FROM link_history h),
		(SELECT md5(string_agg(g::text, '' ORDER BY tag, link_seq, link_fold)) FROM link_tags g)`
	for _, r := range regions {
		poll(t, "the regions hold the same links", func() bool { return r.cluster.SQL(t, digest) == regions[0].cluster.SQL(t, digest) })
		poll(t, "replication is running", func() bool { return r.Command(t, "status").Status == 0 })
		equal(t, "conflicts", r.cluster.SQL(t, `SELECT coalesce(sum(confl_insert_exists + confl_update_exists + confl_update_missing), 0) FROM pg_stat_subscription_stats`), "0")
	}
}

// awaitTotal waits until each region's statistics show exactly so many clicks, on a link or for "" in the workspace.
func awaitTotal(t *testing.T, code string, want int, regions ...*Region) {
	t.Helper()
	for _, r := range regions {
		r.AwaitClicks(t, code, want)
	}
}
