package manage

import (
	"context"
	"time"

	"hop/internal/click"
	"hop/internal/link"
)

const (
	sweepLinks = 100
	lateClicks = 10 * time.Minute
)

// SweepExpired deletes one batch of the links that expired before the given
// time, with their statistics, and reports whether there may be more.
//
// A link becomes a tombstone before its statistics go, so that one that is
// revived meanwhile loses nothing. It keeps its expiry until they are gone, so
// that a sweep that was interrupted finds it again.
func (s *Service) SweepExpired(ctx context.Context, before link.Time) (more bool, err error) {
	links, err := s.Store.ExpiredLinks(ctx, before, sweepLinks)
	if err != nil {
		return false, err
	}
	for _, old := range links {
		l := new(*old)
		if l.Deleted {
			if err := s.inEachLedger(func(clicks *click.Ledger) error { return clicks.Erase(ctx, click.RefOf(&l.Route)) }); err != nil {
				return false, err
			}
			l.ExpiresAt = 0
		} else if l.Has().FallbackURL != "" {
			// It has taken clicks until now, and a later sweep finds it again when the last have arrived.
			l.ExpiresAt = before.Add(lateClicks)
		}
		bury(l)
		if _, err := s.Store.Update(ctx, revise(old, l, 0)); err != nil {
			return false, err
		}
	}
	return len(links) > 0, nil
}
