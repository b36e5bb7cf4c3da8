package server

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"hop/internal/click"
	"hop/internal/datadir"
	"hop/internal/directory"
	"hop/internal/limit"
	"hop/internal/link"
	"hop/internal/manage"
	"hop/internal/mint"
	"hop/internal/pace"
	"hop/internal/redirect"
	"hop/internal/screen"
	"hop/internal/store"
	"hop/internal/valkey"
	"hop/internal/visitor"
)

// node is the assembled program, without its listener.
type node struct {
	settings Checked
	base     link.Base
	version  string
	metrics  *prometheus.Registry
	store    *store.Store
	valkey   *valkey.Client // may be nil
	domains  *directory.Directory
	screen   *screen.Screen
	// secret is the same on every node of an installation.
	secret [16]byte
	// epoch is the same on every node of a cluster, until a restore.
	epoch    [16]byte
	atlas    visitor.Atlas
	resolver *redirect.Resolver
	ledger   *click.Ledger
	recorder *click.Recorder
	service  *manage.Service
	// certificates is nil without HTTPS.
	certificates certificates

	// failed takes the reason why the node cannot go on.
	failed chan error
	// stopping is set once the node has been asked to stop.
	stopping atomic.Bool
	// stops undo the start, last first.
	stops []func()
}

func startNode(ctx context.Context, settings Checked, base link.Base, version string) (*node, error) {
	n := &node{settings: settings, base: base, version: version, metrics: prometheus.NewRegistry(), failed: make(chan error, 1)}
	n.metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	for _, start := range []func(context.Context) error{
		n.openStore, n.watchEpoch, n.openDomains, n.openScreen, n.openValkey, n.startReadLane, n.startScreening, n.startClicks,
		n.startWriteLane, n.startTitles, n.startSweeps, n.followRegions, n.startBackups,
	} {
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
	if n.settings.Database == "" {
		n.store, err = store.OpenSQLite(ctx, n.settings.Data)
	} else if n.store, err = store.OpenPostgres(ctx, n.settings.Database); err != nil {
		err = fmt.Errorf("--database: %w", err)
	}
	if err == nil {
		n.atStop(n.store.Close)
		if n.settings.FetchTitles {
			n.store.FetchTitles()
		}
		if err = n.store.Settle(ctx, n.settings.Region); err != nil {
			return fmt.Errorf("--database: %w", err)
		}
		n.secret, err = n.store.Secret(ctx, store.InstallationSecret)
	}
	return err
}

func (n *node) openDomains(ctx context.Context) (err error) {
	if n.domains, err = directory.Open(ctx, n.store, n.base); err == nil {
		n.follow(ctx, n.domains.Refresh)
	}
	return err
}

func (n *node) startReadLane(ctx context.Context) (err error) {
	if !n.settings.servesVisitors() {
		return nil
	}
	n.resolver = redirect.NewResolver(n.store, uint64(n.settings.CacheSize), redirect.NewMetrics(n.metrics))
	if n.settings.Database != "" {
		err = n.joinCluster(ctx)
	}
	n.atStop(n.resolver.Close)
	n.store.OnChange(n.resolver.Forget)
	n.gauge("hop_cache_bytes", "Memory that cached links take.", func() float64 { return float64(n.resolver.CachedBytes()) })
	return err
}

func (n *node) startClicks(ctx context.Context) (err error) {
	if n.settings.GeoIP != "" {
		if n.atlas, err = visitor.OpenAtlas(n.settings.GeoIP); err != nil {
			slog.Warn("--geoip cannot be used, so clicks get a country but no city", "error", err)
		}
	}
	n.ledger = &click.Ledger{
		Store: n.store, Region: n.settings.Region,
		LogRetention: time.Duration(n.settings.ClickRetention), LogBytes: int64(n.settings.ClickLogSize),
	}
	spool := datadir.Dir(n.settings.Data).Path("spool")
	if n.recorder, err = click.NewRecorder(spool, int64(n.settings.SpoolSize), n.atlas, click.NewMetrics(n.metrics)); err != nil {
		return err
	}
	pace.MakeRoom(n.recorder.Visited)
	worker := click.NewWorker(n.ledger, n.recorder)
	worker.Aloof = !n.settings.works()
	if n.valkey != nil {
		worker.Queue = n.valkey
	}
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
	n.gauge("hop_click_spool_bytes", "Disk space that clicks waiting for the database take.", func() float64 { return float64(n.recorder.SpoolBytes()) })
	n.gauge("hop_click_lag_seconds", "Age of the oldest click that waits in the spool.", func() float64 { return n.recorder.Lag().Seconds() })
	return nil
}

func (n *node) startWriteLane(ctx context.Context) error {
	config := manage.Config{
		Store: n.store, Clicks: n.ledger, Domains: n.domains, Schemes: n.settings.schemes, Screen: n.screen, Atlas: n.atlas,
		Rates: n.newRates(), KeyRate: n.settings.KeyRateLimit, AddressRate: n.settings.AddressRateLimit,
	}
	config.OpenRole, config.Components = manage.Role(n.settings.OIDCRole), n.components
	for _, domain := range n.settings.OIDCDomains {
		config.OpenDomains = append(config.OpenDomains, strings.ToLower(strings.Trim(domain, " @")))
	}
	if n.settings.Database != "" {
		config.Settle = 3 * followInterval / 2
	}
	if n.valkey != nil {
		config.Share = n.valkey.Put
	}
	if n.settings.servesAPI() {
		codeKey, err := n.store.Secret(ctx, store.CodeKey)
		if err != nil {
			return err
		}
		config.Minter = mint.New(n.store.Lease, codeKey, n.settings.Region, n.settings.CodeLength)
	}
	n.service = manage.New(config, n.settings.AdminKey)
	n.counter("hop_links_created_total", "Links that this node has made.", func() float64 { return float64(n.service.Created()) })
	n.gauge("hop_write_queue_length", "Writes waiting for their turn.", func() float64 { return float64(n.store.QueuedWrites()) })
	return nil
}

// newRates returns counts for one lane.
func (n *node) newRates() *limit.Rates {
	rates := limit.NewRates(nil)
	if n.valkey != nil {
		rates = limit.NewRates(n.valkey)
	}
	rates.Secret = n.secret
	return rates
}
