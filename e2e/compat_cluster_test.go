package e2e

import (
	"net/http"
	"testing"

	"hop/internal/testbed"
)

func TestCompatibleAPIsInACluster(t *testing.T) {
	drill(t)
	p, database := ownDatabase(t)
	network := testbed.NewProxy(t, p.Address)
	c := StartCluster(t, 1, testbed.Via(database, network.Address))
	s, edge := c.Nodes[0], c.Add(t, "--role", "redirect")
	s.Create(t, NewLink{URL: page, Alias: "one"})
	edge.Shlink(t, "GET /short-urls/one", "").Want(t, http.StatusNotFound)
	edge.YOURLS(t, "action=version").Want(t, http.StatusNotFound)

	// An outage never passes for a link that is not there.
	network.Close()
	contains(t, "the health", s.Do(t, Request{Path: "/rest/health"}).Want(t, http.StatusServiceUnavailable).Body, `"status":"fail"`)
	s.Shlink(t, "GET /short-urls/one", "").WantProblem(t, http.StatusServiceUnavailable, "unavailable")
	equal(t, "Retry-After", s.YOURLS(t, "action=expand&shorturl=one").Want(t, http.StatusServiceUnavailable).Header.Get("Retry-After"), "2")
	s.Kill(t)
	edge.Kill(t)
}
