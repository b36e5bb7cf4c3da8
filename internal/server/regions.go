package server

import (
	"context"
	"log/slog"
	"strconv"
	"sync/atomic"
	"time"

	"hop/internal/link"
)

// followRegions keeps the node in touch with the other regions, which may join at any time.
func (n *node) followRegions(ctx context.Context) error {
	if n.settings.Database == "" {
		return nil
	}
	n.follow(ctx, n.store.Survey)
	var pulses atomic.Pointer[map[int]link.Time]
	pulses.Store(&map[int]link.Time{})
	n.gauges("hop_replication_lag_seconds", "Age of the latest pulse from another region, which sends one each second.", "region", func(report func(string, float64)) {
		for region, at := range *pulses.Load() {
			report(strconv.Itoa(region), max(time.Since(at.UTC()).Seconds(), 0))
		}
	})
	n.every(ctx, time.Second, func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		if known, _ := n.store.Pulse(ctx); known != nil { // the change feed reports an outage
			pulses.Store(&known)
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
