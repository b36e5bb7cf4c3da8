package server

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"hop/internal/link"
	"hop/internal/manage"
	"hop/internal/mint"
	"hop/internal/redirect"
	"hop/internal/store"
)

// node is the assembled program, without its listener.
type node struct {
	settings Settings
	base     link.Base
	version  string
	metrics  *prometheus.Registry
	store    *store.Store
	resolver *redirect.Resolver
	service  *manage.Service

	stopWork context.CancelFunc
	work     sync.WaitGroup
}

func startNode(ctx context.Context, settings Settings, base link.Base, schemes link.Schemes, version string) (*node, error) {
	db, err := store.OpenSQLite(ctx, settings.Data)
	if err != nil {
		return nil, err
	}
	codeKey, err := db.Secret(ctx, store.CodeKey)
	if err != nil {
		db.Close()
		return nil, err
	}
	n := &node{settings: settings, base: base, version: version, metrics: prometheus.NewRegistry(), store: db}
	n.resolver = redirect.NewResolver(db, uint64(settings.CacheSize), redirect.NewMetrics(n.metrics))
	db.OnChange(n.resolver.Forget)
	n.service = manage.New(manage.Config{
		Store: db, Base: base, Schemes: schemes,
		Minter: mint.New(db.Lease, codeKey, settings.Region, settings.CodeLength),
	}, settings.AdminKey)

	n.metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	n.gauge("hop_cache_bytes", "Memory that cached links take.", func() float64 { return float64(n.resolver.CachedBytes()) })
	n.gauge("hop_write_queue_length", "Writes waiting for their turn.", func() float64 { return float64(db.QueuedWrites()) })

	// Background work outlasts ctx: it stops after the last request.
	ctx, n.stopWork = context.WithCancel(context.WithoutCancel(ctx))
	n.sweep(ctx, "idempotency keys", db.SweepIdempotencyKeys)
	return n, nil
}

func (n *node) stop() {
	n.stopWork()
	n.work.Wait()
	n.resolver.Close()
	n.store.Close()
}

func (n *node) gauge(name, help string, read func() float64) {
	n.metrics.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, read))
}

// sweep runs a bounded pass in the background: every minute, and for as long
// as it reports more to do.
func (n *node) sweep(ctx context.Context, what string, pass func(context.Context, link.Time) (more bool, err error)) {
	n.work.Go(func() {
		for {
			more, err := pass(ctx, link.Now())
			if err != nil && ctx.Err() == nil {
				slog.Warn("sweep failed, and will be tried again", "of", what, "error", err)
			}
			pause := time.Minute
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
