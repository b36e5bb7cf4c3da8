package server

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"hop/internal/click"
	"hop/internal/datadir"
	"hop/internal/link"
	"hop/internal/manage"
	"hop/internal/mint"
	"hop/internal/redirect"
	"hop/internal/store"
	"hop/internal/visitor"
)

// node is the assembled program, without its listener.
type node struct {
	settings Settings
	base     link.Base
	version  string
	metrics  *prometheus.Registry
	store    *store.Store
	visitors *visitor.Reader
	resolver *redirect.Resolver
	ledger   *click.Ledger
	recorder *click.Recorder
	service  *manage.Service

	// stops undo the start, last first.
	stops []func()
}

func startNode(ctx context.Context, settings Settings, base link.Base, version string) (*node, error) {
	n := &node{settings: settings, base: base, version: version, metrics: prometheus.NewRegistry()}
	n.metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	for _, start := range []func(context.Context) error{n.openStore, n.startReadLane, n.startClicks, n.startWriteLane} {
		if err := start(ctx); err != nil {
			n.stop()
			return nil, err
		}
	}
	return n, nil
}

func (n *node) stop() {
	for _, stop := range slices.Backward(n.stops) {
		stop()
	}
}

func (n *node) atStop(stop func()) { n.stops = append(n.stops, stop) }

func (n *node) openStore(ctx context.Context) (err error) {
	if n.store, err = store.OpenSQLite(ctx, n.settings.Data); err != nil {
		return err
	}
	n.atStop(n.store.Close)
	return nil
}

func (n *node) startReadLane(context.Context) (err error) {
	if n.visitors, err = visitor.NewReader(n.settings.TrustedProxies, n.settings.CountryHeader); err != nil {
		return fmt.Errorf("--trusted-proxies: %w", err)
	}
	n.resolver = redirect.NewResolver(n.store, uint64(n.settings.CacheSize), redirect.NewMetrics(n.metrics))
	n.atStop(n.resolver.Close)
	n.store.OnChange(n.resolver.Forget)
	n.gauge("hop_cache_bytes", "Memory that cached links take.", func() float64 { return float64(n.resolver.CachedBytes()) })
	return nil
}

func (n *node) startClicks(ctx context.Context) (err error) {
	var atlas visitor.Atlas
	if n.settings.GeoIP != "" {
		if atlas, err = visitor.OpenAtlas(n.settings.GeoIP); err != nil {
			slog.Warn("--geoip cannot be used, so clicks get a country but no city", "error", err)
		}
	}
	n.ledger = &click.Ledger{
		Store: n.store, Region: n.settings.Region,
		LogRetention: time.Duration(n.settings.ClickRetention), LogBytes: int64(n.settings.ClickLogSize),
	}
	spool := datadir.Dir(n.settings.Data).Path("spool")
	if n.recorder, err = click.NewRecorder(spool, int64(n.settings.SpoolSize), atlas, click.NewMetrics(n.metrics)); err != nil {
		return err
	}
	worker := click.NewWorker(n.ledger, n.recorder)
	n.atStop(func() {
		n.recorder.Close()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
		defer cancel()
		if err := worker.Drain(ctx); err != nil {
			slog.Warn("some clicks stay in the spool until the next start", "folder", spool, "error", err)
		}
	})
	n.background(ctx, worker.Run)
	rotate := func(ctx context.Context, now link.Time) (bool, error) {
		return false, n.recorder.RotateSalts(ctx, n.store, now)
	}
	_, _ = rotate(ctx, link.Now()) // before the first click; the sweep reports a failure
	n.sweep(ctx, "visitors' salts", rotate)
	n.sweep(ctx, "old clicks", n.ledger.Sweep)
	n.gauge("hop_click_spool_bytes", "Disk space that clicks waiting for the database take.", func() float64 { return float64(n.recorder.SpoolBytes()) })
	n.gauge("hop_click_lag_seconds", "Age of the oldest click that waits in the spool.", func() float64 { return n.recorder.Lag().Seconds() })
	return nil
}

func (n *node) startWriteLane(ctx context.Context) error {
	schemes, err := link.NewSchemes(n.settings.Schemes)
	if err != nil {
		return fmt.Errorf("--schemes: %w", err)
	}
	codeKey, err := n.store.Secret(ctx, store.CodeKey)
	if err != nil {
		return err
	}
	n.service = manage.New(manage.Config{
		Store: n.store, Clicks: n.ledger, Base: n.base, Schemes: schemes,
		Minter: mint.New(n.store.Lease, codeKey, n.settings.Region, n.settings.CodeLength),
	}, n.settings.AdminKey)
	n.gauge("hop_write_queue_length", "Writes waiting for their turn.", func() float64 { return float64(n.store.QueuedWrites()) })
	n.sweep(ctx, "idempotency keys", n.store.SweepIdempotencyKeys)
	if retention := time.Duration(n.settings.ExpiredRetention); retention > 0 {
		n.sweep(ctx, "expired links", func(ctx context.Context, now link.Time) (bool, error) {
			return n.service.SweepExpired(ctx, now.Add(-retention))
		})
	}
	return nil
}

func (n *node) gauge(name, help string, read func() float64) {
	n.metrics.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, read))
}

// background runs work until the node stops, which is after ctx has ended and
// the last request has been answered.
func (n *node) background(ctx context.Context, work func(context.Context)) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	n.atStop(func() {
		cancel()
		running.Wait()
	})
}

// sweepInterval is how often a sweep looks for work.
const sweepInterval = 10 * time.Second

// sweep runs a bounded pass in the background, again and again for as long as
// it reports more to do.
func (n *node) sweep(ctx context.Context, what string, pass func(context.Context, link.Time) (more bool, err error)) {
	n.background(ctx, func(ctx context.Context) {
		for {
			passCtx, cancel := context.WithTimeout(ctx, sweepInterval)
			more, err := pass(passCtx, link.Now())
			cancel()
			if err != nil && ctx.Err() == nil {
				slog.Warn("sweep failed, and will be tried again", "of", what, "error", err)
			}
			pause := sweepInterval
			if more {
				pause = 10 * time.Millisecond
			}
			select {
			case <-time.After(pause):
			case <-ctx.Done():
				return
			}
		}
	})
}
