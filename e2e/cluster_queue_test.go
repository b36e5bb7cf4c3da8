package e2e

import (
	"net/http"
	"testing"
	"time"

	"hop/internal/testbed"
)

// redirectOnly returns a cluster of one redirect node, and links for it.
func redirectOnly(t *testing.T, v *testbed.Valkey) (*Cluster, []string) {
	t.Helper()
	c := StartCluster(t, 1, testbed.Database(t), "--valkey", v.URL())
	codes := createMany(t, c.Nodes[0], 40)
	c.Nodes[0].Stop(t)
	c.Nodes = nil
	awaitMetric(t, c.Add(t, "--role", "redirect"), "hop_valkey_up", 1)
	return c, codes
}

// wantClusterClicks checks the total through a node that is started for it.
func wantClusterClicks(t *testing.T, c *Cluster, want int) {
	t.Helper()
	c.Nodes = append([]*Server{Start(t, c.config(t))}, c.Nodes...)
	equal(t, "clicks", c.AwaitClicks(t, want), want)
}

func TestRolesShareOutTheWork(t *testing.T) {
	drill(t)
	c, codes := redirectOnly(t, testbed.NewValkey(t))
	redirect, worker := c.Nodes[0], c.Add(t, "--role", "worker")
	for _, s := range c.Nodes {
		for _, path := range []string{"/healthz", "/readyz", "/metrics"} {
			s.API(t, http.MethodGet, path, "").Want(t, http.StatusOK)
		}
		s.API(t, http.MethodGet, linkPath(codes[0]), "").Want(t, http.StatusNotFound)
		s.Do(t, s.CreateRequest(NewLink{URL: page})).Want(t, http.StatusNotFound)
	}
	worker.Visit(t, codes[0]).Want(t, http.StatusNotFound)
	visitAll(t, redirect, codes)
	awaitMetric(t, worker, "hop_clicks_applied_total", 40)
	awaitMetric(t, redirect, "hop_click_spool_bytes", 0)
	equal(t, "clicks that the redirect node applied", redirect.Metric(t, "hop_clicks_applied_total"), 0)
	wantClusterClicks(t, c, 40)
}

func TestG7DeadWorkersBatchIsClaimed(t *testing.T) {
	drill(t)
	c, codes := redirectOnly(t, testbed.NewValkey(t))
	redirect, doomed := c.Nodes[0], c.Add(t, "--role", "worker")
	reached, open := c.Gate(t, "click_journal")
	redirect.Visit(t, codes[0]).WantRedirect(t, page)
	reached()
	doomed.Kill(t)
	open()
	// Now the stream is the only way for the batch to be counted.
	redirect.Kill(t)
	c.Nodes = nil
	heir := c.Add(t, "--role", "worker")
	awaitMetric(t, heir, "hop_clicks_applied_total", 1)
	redirect.Restart(t)
	c.Nodes = append(c.Nodes, redirect)
	wantClusterClicks(t, c, 1)
}

func TestG7ValkeyLosingItsDataLosesNoClick(t *testing.T) {
	drill(t)
	v := testbed.NewValkey(t)
	c, codes := redirectOnly(t, v)
	visitAll(t, c.Nodes[0], codes)
	poll(t, "a batch is in the stream", func() bool { return queuedBatches(t, v) > 0 })
	must(t, v.Restart())
	wantClusterClicks(t, c, 40)
}

func TestG7QueuedClicksOutliveTheirNodesDisk(t *testing.T) {
	drill(t)
	v := testbed.NewValkey(t)
	c, codes := redirectOnly(t, v)
	visitAll(t, c.Nodes[0], codes)
	time.Sleep(2 * time.Second) // what G7 lets a killed node lose
	poll(t, "a batch is in the stream", func() bool { return queuedBatches(t, v) > 0 })
	redirect := c.Nodes[0]
	redirect.Kill(t)
	c.Nodes = nil
	wantClusterClicks(t, c, 40)

	// If the disk turns up after all, its copies are not counted again.
	redirect.Restart(t)
	c.Nodes = append(c.Nodes, redirect)
	equal(t, "clicks", c.AwaitClicks(t, 40), 40)
}
