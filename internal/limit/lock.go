package limit

import (
	"context"

	"hop/internal/link"
)

// Lock is a mutex that is held across reads of the database, so a wait for it can end.
type Lock chan struct{}

// NewLock returns a Lock that is free.
func NewLock() Lock { return make(Lock, 1) }

// Acquire fails if ctx ends first.
func (l Lock) Acquire(ctx context.Context) error {
	select {
	case l <- struct{}{}:
		return nil
	case <-ctx.Done():
		return link.Errorf(link.Unavailable, "", "the database did not answer in time; try again shortly")
	}
}

// Release follows a successful Acquire.
func (l Lock) Release() { <-l }
