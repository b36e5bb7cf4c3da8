package server

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"hop/internal/link"
	"hop/internal/pace"
	"hop/internal/title"
)

// startSweeps starts the work that any number of nodes may do at once.
func (n *node) startSweeps(ctx context.Context) error {
	if !n.settings.works() {
		return nil
	}
	n.sweep(ctx, "idempotency keys", n.store.SweepIdempotencyKeys)
	n.sweep(ctx, "old clicks", n.ledger.Sweep)
	if n.settings.Database != "" {
		n.sweep(ctx, "old changes", n.store.SweepChanges)
	} else {
		n.sweep(ctx, "the search index", n.store.MergeTerms)
	}
	if retention := time.Duration(n.settings.ExpiredRetention); retention > 0 {
		n.sweep(ctx, "expired links", func(ctx context.Context, now link.Time) (bool, error) {
			return n.service.SweepExpired(ctx, now.Add(-retention))
		})
	}
	return nil
}

func (n *node) startTitles(ctx context.Context) error {
	if n.settings.FetchTitles && n.settings.works() {
		fetcher := title.NewFetcher(n.settings.TitleNetworks)
		n.every(ctx, 500*time.Millisecond, func(ctx context.Context) {
			for more := true; more && ctx.Err() == nil; {
				var err error
				if more, err = n.service.FillTitles(ctx, fetcher.Fetch); err != nil {
					slog.Debug("titles will be fetched later", "error", err)
					return
				}
			}
		})
	}
	return nil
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

// every runs work in the background, each time after a pause.
func (n *node) every(ctx context.Context, pause time.Duration, work func(context.Context)) {
	n.background(ctx, func(ctx context.Context) {
		for pace.Sleep(ctx, pause) {
			work(ctx)
		}
	})
}

// followInterval is how often a node of a cluster looks for the others' changes
// to what it keeps whole in memory.
const followInterval = 200 * time.Millisecond

// follow keeps such a copy fresh. While the database is away it stays as it is.
func (n *node) follow(ctx context.Context, refresh func(context.Context) error) {
	if n.settings.Database != "" {
		n.every(ctx, followInterval, func(ctx context.Context) {
			ctx, cancel := context.WithTimeout(ctx, time.Second)
			defer cancel()
			_ = refresh(ctx) // the change feed reports an outage
		})
	}
}

// sweepInterval is how often a sweep looks for work.
const sweepInterval = 10 * time.Second

// sweep runs a bounded pass in the background, again and again for as long as
// it reports more to do.
func (n *node) sweep(ctx context.Context, what string, pass func(context.Context, link.Time) (more bool, err error)) {
	n.background(ctx, func(ctx context.Context) {
		once := func(backlog bool) (more bool) {
			if backlog {
				defer pace.Aside()()
			}
			passCtx, cancel := context.WithTimeout(ctx, sweepInterval)
			defer cancel()
			more, err := pass(passCtx, link.Now())
			if err != nil && ctx.Err() == nil {
				slog.Warn("sweep failed, and will be tried again", "of", what, "error", err)
			}
			return more
		}
		for more := once(false); ; more = once(more) {
			pause := sweepInterval
			if more {
				pause = 10 * time.Millisecond
			}
			if !pace.Sleep(ctx, pause) {
				return
			}
		}
	})
}
