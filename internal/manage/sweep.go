package manage

import (
	"context"

	"hop/internal/link"
)

const sweepLinks = 100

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
			if err := s.eraseClicks(ctx, l); err != nil {
				return false, err
			}
			l.ExpiresAt = 0
		}
		bury(l)
		if _, err := s.Store.Update(ctx, revise(old, l, 0)); err != nil {
			return false, err
		}
	}
	return len(links) > 0, nil
}
