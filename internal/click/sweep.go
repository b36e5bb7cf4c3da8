package click

import (
	"cmp"
	"context"
	"math"

	"hop/internal/link"
	"hop/internal/store"
)

// Sweep deletes one batch each of old minutes and of old single clicks, and
// reports whether there may be more. Statistics stay whole.
func (l *Ledger) Sweep(ctx context.Context, now link.Time) (more bool, err error) {
	err = l.Store.WriteClicks(ctx, l.Region, func(tx store.Clicks) error {
		minutes, err := tx.SweepMinutes(ctx, minuteOf(now.Add(-minutesKept)))
		if err != nil {
			return err
		}
		more, err = tx.PruneLog(ctx, now.Add(-l.LogRetention), l.LogBytes)
		more = more || minutes
		return err
	})
	return more && err == nil, err
}

// Tend does a step of the work that a retired region's nodes have left, and reports whether there may be more.
func (l *Ledger) Tend(ctx context.Context, now link.Time) (more bool, err error) {
	var backlogs []store.Backlog
	err = l.Store.ReadClicks(ctx, func(tx store.Clicks) (err error) {
		backlogs, err = tx.Backlogs(ctx, l.Region, parts)
		return err
	})
	if err != nil || len(backlogs) == 0 {
		more, sweepErr := l.Sweep(ctx, now)
		return more, cmp.Or(err, sweepErr)
	}
	_, err = l.fold(ctx, newSheets(nil), backlogs[0], now)
	return err == nil, err
}

// Erase deletes the region's part of a link's statistics and single clicks, a day to a transaction.
// Its workspace's statistics keep counting them.
func (l *Ledger) Erase(ctx context.Context, ref LinkRef) error {
	if err := l.foldWaiting(ctx, ref); err != nil {
		return err
	}
	return l.erase(ctx, ref.subject())
}

// EraseUnknown is Erase for the names that a domain was asked for in vain.
func (l *Ledger) EraseUnknown(ctx context.Context, domain link.ID) error {
	return l.erase(ctx, unknownSubject(domain))
}

func (l *Ledger) erase(ctx context.Context, subject store.Subject) error {
	days := map[store.Bucket][]store.Bucket{}
	err := l.Store.ReadClicks(ctx, func(tx store.Clicks) error {
		return tx.Days(ctx, []store.Subject{subject}, 0, math.MaxInt64, func(day store.Rollup) error {
			quarters := days[day.Bucket]
			// A day of few clicks is no tally, and has no quarters.
			tally, _ := parseTally(day.Data)
			err := tally.eachSlot(func(i int64, _ slot) {
				quarters = append(quarters, store.Bucket{Subject: subject, Start: day.Start + i*store.Quarter})
			})
			days[day.Bucket] = quarters
			return err
		})
	})
	if err != nil {
		return err
	}
	for day, quarters := range days {
		if err := l.Store.WriteClicks(ctx, l.Region, func(tx store.Clicks) error { return tx.EraseDay(ctx, day, quarters) }); err != nil {
			return err
		}
	}
	return l.Store.WriteClicks(ctx, l.Region, func(tx store.Clicks) error { return tx.EraseTotal(ctx, subject) })
}

// foldWaiting folds a link's part if the journal has clicks on the link, which a
// later fold would otherwise bring back after Erase. They are among the
// part's oldest, since the link has expired, so one fold takes them.
func (l *Ledger) foldWaiting(ctx context.Context, ref LinkRef) error {
	s, waiting := newSheets(nil), 0
	err := l.Store.ReadClicks(ctx, func(tx store.Clicks) error {
		return journaled(ctx, tx, s, []LinkRef{ref}, func(_ int, clicks []click) { waiting += len(clicks) })
	})
	if err != nil || waiting == 0 {
		return err
	}
	_, err = l.fold(ctx, s, store.Backlog{Part: ref.part()}, link.Now())
	return err
}
