package e2e

import (
	"testing"

	"hop/internal/testbed"
)

// onEachDatabase runs a scenario on a new server with SQLite and on one with
// PostgreSQL, in parallel with other tests. Both serve https://short.example.
func onEachDatabase(t *testing.T, scenario func(*testing.T, *Server), flags ...string) {
	t.Helper()
	t.Parallel()
	t.Run("SQLite", func(t *testing.T) {
		t.Parallel()
		scenario(t, Start(t, Config{Flags: append([]string{"--base-url", "https://short.example"}, flags...)}))
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		drill(t)
		scenario(t, StartCluster(t, 1, testbed.Database(t), flags...).Nodes[0])
	})
}

// twoNodes begins a drill with two nodes on one database.
func twoNodes(t *testing.T, flags ...string) (a, b *Server) {
	t.Helper()
	drill(t)
	c := StartCluster(t, 2, testbed.Database(t), flags...)
	return c.Nodes[0], c.Nodes[1]
}
