package server

import (
	"context"
	"log/slog"
	"math"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"hop/internal/datadir"
	"hop/internal/link"
	"hop/internal/screen"
)

// rescreened is how many popular targets, and how many of each service's latest
// verdicts, are screened again each time.
const rescreened = 2000

func (n *node) openScreen(ctx context.Context) error {
	feeds, err := screen.OpenFeeds(ctx, n.settings.Feeds, datadir.Dir(n.settings.Data).Path("feeds"))
	if err != nil {
		return err
	}
	if n.screen, err = screen.Open(ctx, n.store, n.settings.allowedHosts, feeds); err != nil {
		return err
	}
	n.follow(ctx, n.screen.Refresh)
	for _, feed := range feeds {
		n.background(ctx, func(ctx context.Context) { feed.Follow(ctx, time.Duration(n.settings.FeedInterval)) })
		n.metrics.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "hop_blocklist_feed_age_seconds", Help: "Time since a feed was last read without fault.",
			ConstLabels: prometheus.Labels{"feed": feed.Status().Name},
		}, func() float64 {
			if at := feed.Status().UpdatedAt; at != nil {
				return time.Since(*at).Seconds()
			}
			return math.Inf(1)
		}))
	}
	return nil
}

func (n *node) startScreening(ctx context.Context) error {
	var judges []screen.Judge
	if n.settings.SafeBrowsingKey != "" {
		judges = append(judges, screen.NewSafeBrowsing(n.settings.SafeBrowsingURL, n.settings.SafeBrowsingKey))
	}
	if n.settings.Classifier != "" {
		judges = append(judges, screen.Classifier{URL: n.settings.Classifier, Key: n.settings.ClassifierKey})
	}
	var services []link.Source
	for _, judge := range judges {
		services = append(services, judge.Source())
	}
	n.store.ScreenWith(services)
	for _, judge := range judges {
		if n.settings.works() {
			n.background(ctx, screen.NewWorker(n.store, n.screen, judge, n.metrics).Run)
		}
	}
	if len(judges) > 0 && n.settings.RescreenInterval > 0 {
		n.every(ctx, time.Duration(n.settings.RescreenInterval), func(ctx context.Context) {
			if err := n.rescreen(ctx, services); err != nil && ctx.Err() == nil {
				slog.Warn("popular links could not be queued for screening", "error", err)
			}
		})
	}
	return nil
}

// rescreen queues the targets that may have turned bad, and those that may have been cleaned up.
func (n *node) rescreen(ctx context.Context, services []link.Source) error {
	ctx, cancel := context.WithTimeout(ctx, sweepInterval)
	defer cancel()
	var targets []string
	if n.resolver != nil {
		targets = n.resolver.PopularTargets(rescreened)
	}
	for _, service := range services {
		rulings, err := n.store.RulingsBy(ctx, service, math.MaxInt64, rescreened)
		if err != nil {
			return err
		}
		for _, r := range rulings {
			targets = append(targets, r.Subject)
		}
	}
	slices.Sort(targets)
	return n.store.Screen(ctx, slices.Compact(targets))
}
