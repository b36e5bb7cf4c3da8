package server

import (
	"context"
	"log/slog"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"hop/internal/link"
)

// regionLag reports, for each other region, how old its newest write here is.
type regionLag struct {
	known atomic.Pointer[map[int]link.Time]
}

var regionLagDesc = prometheus.NewDesc("hop_replication_lag_seconds",
	"Age of the latest pulse from another region, which sends one each second.", []string{"region"}, nil)

func (*regionLag) Describe(descs chan<- *prometheus.Desc) { descs <- regionLagDesc }

func (l *regionLag) Collect(metrics chan<- prometheus.Metric) {
	for region, at := range *l.known.Load() {
		metrics <- prometheus.MustNewConstMetric(regionLagDesc, prometheus.GaugeValue, max(time.Since(at.UTC()).Seconds(), 0), strconv.Itoa(region))
	}
}

// followRegions keeps the node in touch with the other regions, which may join at any time.
func (n *node) followRegions(ctx context.Context) error {
	if n.settings.Database == "" {
		return nil
	}
	n.follow(ctx, n.store.Survey)
	lag := &regionLag{}
	lag.known.Store(&map[int]link.Time{})
	n.metrics.MustRegister(lag)
	n.every(ctx, time.Second, func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		if known, _ := n.store.Pulse(ctx); known != nil { // the change feed reports an outage
			lag.known.Store(&known)
		}
	})
	if !n.settings.works() {
		return nil
	}
	n.every(ctx, followInterval, func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, sweepInterval)
		defer cancel()
		if err := n.service.ApplyTakedowns(ctx); err != nil {
			slog.Debug("takedowns will be applied later", "error", err)
		}
	})
	n.sweep(ctx, "retired regions' clicks", func(ctx context.Context, now link.Time) (more bool, err error) {
		for region, keeper := range n.store.Keepers() {
			if keeper == n.settings.Region && region != keeper && !more && err == nil {
				more, err = n.ledger.In(n.store, region).Tend(ctx, now)
			}
		}
		return more, err
	})
	return nil
}
