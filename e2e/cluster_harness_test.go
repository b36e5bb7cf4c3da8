package e2e

import (
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"hop/internal/testbed"
)

// drillSlots keeps drills, which have deadlines to meet, from starving each other.
var drillSlots = make(chan struct{}, max(2, runtime.GOMAXPROCS(0)/2))

// drill begins a test that runs many processes.
func drill(t *testing.T) {
	t.Helper()
	t.Parallel()
	drillSlots <- struct{}{}
	t.Cleanup(func() { <-drillSlots })
}

// Cluster is nodes that share a database.
type Cluster struct {
	// Database is its URL.
	Database string
	// Flags are given to every node.
	Flags []string
	Nodes []*Server
}

// StartCluster starts n nodes at the same moment, and waits until they use Valkey, if they have it.
func StartCluster(t *testing.T, n int, database string, flags ...string) *Cluster {
	t.Helper()
	c := &Cluster{Database: database, Flags: flags}
	var processes []*process
	for range n {
		s := &Server{Config: c.config(t)}
		c.Nodes, processes = append(c.Nodes, s), append(processes, spawn(t, s.Env, s.args()...))
	}
	for i, s := range c.Nodes {
		s.attach(t, processes[i])
	}
	if slices.Contains(flags, "--valkey") {
		c.AwaitMetric(t, "hop_valkey_up", 1)
	}
	return c
}

// config is for a new node, which keeps its address when it restarts.
func (c *Cluster) config(t *testing.T, flags ...string) Config {
	t.Helper()
	return Config{
		Data: t.TempDir(), Listen: freeAddress(t), Env: Env{"HOP_ADMIN_KEY=" + chosenKey, "HOP_DATABASE=" + c.Database},
		Flags: slices.Concat([]string{"--base-url", "https://short.example"}, c.Flags, flags),
	}
}

// Add starts another node. Its flags override the cluster's.
func (c *Cluster) Add(t *testing.T, flags ...string) *Server {
	t.Helper()
	s := Start(t, c.config(t, flags...))
	c.Nodes = append(c.Nodes, s)
	return s
}

// Sum adds up a metric over the nodes.
func (c *Cluster) Sum(t *testing.T, series string) (sum int) {
	t.Helper()
	for _, s := range c.Nodes {
		sum += int(s.Metric(t, series))
	}
	return sum
}

// AwaitMetric waits until a metric has a value on every node.
func (c *Cluster) AwaitMetric(t *testing.T, series string, want float64) {
	t.Helper()
	for _, s := range c.Nodes {
		awaitMetric(t, s, series, want)
	}
}

// SQL runs statements in the cluster's database.
func (c *Cluster) SQL(t *testing.T, statements ...string) string {
	t.Helper()
	rows, err := testbed.SQL(c.Database, statements...)
	must(t, err)
	return rows
}

// Gate holds the next transaction that inserts into a table open, just after
// that insert. reached waits until one is held, and open lets it go on.
func (c *Cluster) Gate(t *testing.T, table string) (reached, open func()) {
	t.Helper()
	c.SQL(t, `CREATE SEQUENCE gate_arrivals; CREATE TABLE gate AS SELECT 1;
		CREATE FUNCTION wait_at_gate() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			IF nextval('gate_arrivals') = 1 THEN
				WHILE EXISTS (SELECT FROM gate) LOOP PERFORM pg_sleep(0.01); END LOOP;
			END IF;
			RETURN NULL;
		END $$;
		CREATE TRIGGER gate AFTER INSERT ON `+table+` FOR EACH ROW EXECUTE FUNCTION wait_at_gate()`)
	reached = func() {
		t.Helper()
		poll(t, "a transaction is at the gate", func() bool { return c.SQL(t, `SELECT is_called FROM gate_arrivals`) == "t" })
	}
	return reached, func() { c.SQL(t, `DELETE FROM gate`) }
}

// ownDatabase is for a drill that breaks the server.
func ownDatabase(t *testing.T) (*testbed.Postgres, string) {
	t.Helper()
	p := testbed.NewPostgres(t)
	return p, p.URL("postgres")
}

// poll is eventually for a question that is costly to ask.
func poll(t *testing.T, what string, done func() bool) {
	t.Helper()
	eventually(t, what, func() bool {
		if done() {
			return true
		}
		time.Sleep(40 * time.Millisecond)
		return false
	})
}

func awaitMetric(t *testing.T, s *Server, series string, want float64) {
	t.Helper()
	poll(t, fmt.Sprintf("%s is %v on %s", series, want, s.Address()), func() bool { return s.Metric(t, series) == want })
}

// gone stands for a 410 where a target is expected.
const gone = "410 Gone"

// outcome is the target that an answer leads to, or else its status.
func (r Response) outcome() string {
	if r.Status == http.StatusFound {
		return r.Header.Get("Location")
	}
	return fmt.Sprint(r.Status, " ", http.StatusText(r.Status))
}

// spread is how long G4 gives a write to reach the other nodes.
const spread = time.Second

// wantSpread checks that a write that has just been acknowledged reaches the
// nodes in time, and returns how long it took.
func wantSpread(t *testing.T, code, want string, nodes ...*Server) (took time.Duration) {
	t.Helper()
	acknowledged := time.Now()
	for _, s := range nodes {
		eventually(t, "the write shows", func() bool {
			asked := time.Since(acknowledged)
			got := s.Visit(t, code).outcome()
			if got != want && asked > spread {
				t.Fatalf("%v after the write, /%s on %s gives %s, want %s", asked, code, s.Address(), got, want)
			}
			return got == want
		})
	}
	return time.Since(acknowledged)
}

// createMany makes n links to page, and returns their codes.
func createMany(t *testing.T, s *Server, n int) (codes []string) {
	t.Helper()
	for len(codes) < n {
		for _, r := range together(t, min(20, n-len(codes)), func(int) (Response, error) { return s.Try(s.CreateRequest(NewLink{URL: page})) }) {
			codes = append(codes, r.WantLink(t, http.StatusCreated).Code)
		}
	}
	return codes
}

func visitAll(t *testing.T, s *Server, codes []string) {
	t.Helper()
	for _, code := range codes {
		s.Visit(t, code).WantRedirect(t, page)
	}
}

// clusterClicks is every click that the statistics have, a robot's or not.
func clusterClicks(t *testing.T, s *Server) int {
	t.Helper()
	total := decode[struct{ Clicks, Bots int }](t, s.API(t, http.MethodGet, "/v1/stats", "").Want(t, http.StatusOK).Body)
	return total.Clicks + total.Bots
}

// AwaitClicks returns the click total once it has reached least and no node
// holds a batch that could add to it.
func (c *Cluster) AwaitClicks(t *testing.T, least int) (total int) {
	t.Helper()
	defer func() {
		if total < least {
			t.Logf("%d clicks are counted, want %d", total, least)
		}
	}()
	poll(t, "the clicks are counted", func() bool {
		total = clusterClicks(t, c.Nodes[0])
		return total >= least
	})
	c.AwaitMetric(t, "hop_click_spool_bytes", 0)
	for _, reason := range []string{"buffer", "spool", "damaged"} {
		equal(t, "clicks dropped for "+reason, c.Sum(t, `hop_clicks_dropped_total{reason="`+reason+`"}`), 0)
	}
	return clusterClicks(t, c.Nodes[0])
}

// queuedBatches is the length of the click stream.
func queuedBatches(t *testing.T, v *testbed.Valkey) (n int) {
	t.Helper()
	found, err := v.Do("SCAN", "0", "COUNT", "100000", "TYPE", "stream")
	must(t, err)
	for _, stream := range strings.Fields(found)[1:] {
		text, err := v.Do("XLEN", stream)
		must(t, err)
		n += decode[int](t, text)
	}
	return n
}
