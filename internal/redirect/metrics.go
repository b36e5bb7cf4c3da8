package redirect

import (
	"log/slog"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"
)

// Metrics counts what the read lane does. No label takes a value from a visitor.
type Metrics struct {
	hits, misses, lookups, failures          prometheus.Counter
	databaseLookups, sharedHits, replicaHits prometheus.Counter
	// answers is indexed by status.
	answers                [600]prometheus.Counter
	duration               prometheus.Histogram
	logging, mirrorLogging rate.Sometimes
}

// NewMetrics registers the read lane's metrics.
func NewMetrics(registry prometheus.Registerer) *Metrics {
	auto := promauto.With(registry)
	cache := auto.NewCounterVec(prometheus.CounterOpts{
		Name: "hop_cache_requests_total", Help: "Names looked for in memory, by result.",
	}, []string{"result"})
	counter := func(name, help string) prometheus.Counter {
		return auto.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	m := &Metrics{
		hits: cache.WithLabelValues("hit"), misses: cache.WithLabelValues("miss"),
		lookups:         counter("hop_lookups_total", "Names looked up outside the node's memory."),
		sharedHits:      counter("hop_valkey_hits_total", "Names found in Valkey."),
		replicaHits:     counter("hop_replica_hits_total", "Names found on the standby."),
		databaseLookups: counter("hop_database_lookups_total", "Names asked of the database."),
		failures:        counter("hop_lookup_failures_total", "Batches of lookups that the database failed."),
		duration: auto.NewHistogram(prometheus.HistogramOpts{
			Name: "hop_redirect_duration_seconds", Help: "Time from a visitor's parsed request to its answer.",
			Buckets: []float64{1e-5, 1e-4, 2.5e-4, 5e-4, .001, .0025, .005, .01, .025, .05, .1, .25, 1, 2},
		}),
		logging: rate.Sometimes{Interval: 10 * time.Second}, mirrorLogging: rate.Sometimes{Interval: time.Minute},
	}
	answers := auto.NewCounterVec(prometheus.CounterOpts{
		Name: "hop_redirect_answers_total", Help: "Answers to visitors, by HTTP status.",
	}, []string{"status"})
	for _, status := range []int{200, 301, 302, 303, 307, 308, 403, 404, 405, 410, 414, 429, 503} {
		m.answers[status] = answers.WithLabelValues(strconv.Itoa(status))
	}
	return m
}

func (m *Metrics) lookupFailed(err error) {
	m.failures.Inc()
	m.logging.Do(func() { slog.Error("links that are not cached cannot be looked up", "error", err) })
}

func (m *Metrics) mirrorFailed(err error) {
	m.mirrorLogging.Do(func() { slog.Warn("Valkey or the standby failed a lookup, so the database is asked", "error", err) })
}

func (m *Metrics) cacheRequest(hit bool) {
	if hit {
		m.hits.Inc()
	} else {
		m.misses.Inc()
	}
}
