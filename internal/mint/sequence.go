package mint

import (
	"context"
	"time"

	"hop/internal/link"
)

// leaseTimeout keeps a create that has to wait for a lease within the two
// seconds in which a write must fail.
const leaseTimeout = 1500 * time.Millisecond

// Leaser adds n to a durable counter, which starts at zero, in one atomic
// step, and returns the counter's previous value.
type Leaser func(ctx context.Context, counter string, n int64) (int64, error)

// sequence hands out numbers from leased blocks. It asks for the next block as
// soon as it starts on one, so that it always holds at least a block in
// reserve. It is not safe for concurrent use.
type sequence struct {
	lease     Leaser
	counter   string
	block     int64
	next, end int64
	ahead     *reserve
}

// reserve is a lease that may still be under way. Its fields are set before
// done is closed.
type reserve struct {
	done  chan struct{}
	first int64
	err   error
}

func newSequence(lease Leaser, counter string, block int64) *sequence {
	s := &sequence{lease: lease, counter: counter, block: block}
	s.fetch()
	return s
}

func (s *sequence) fetch() {
	r := &reserve{done: make(chan struct{})}
	s.ahead = r
	go func() {
		defer close(r.done)
		ctx, cancel := context.WithTimeout(context.Background(), leaseTimeout)
		defer cancel()
		r.first, r.err = s.lease(ctx, s.counter, s.block)
	}()
}

// take returns the next number or, if there is none in hand, the lease to
// wait for.
func (s *sequence) take() (int64, *reserve) {
	if s.next == s.end {
		r := s.ahead
		select {
		case <-r.done:
		default:
			return 0, r
		}
		s.fetch()
		if r.err != nil {
			return 0, s.ahead
		}
		s.next, s.end = r.first, r.first+s.block
	}
	s.next++
	return s.next - 1, nil
}

func (r *reserve) wait(ctx context.Context) error {
	var cause error
	select {
	case <-r.done:
		cause = r.err
	case <-ctx.Done():
		cause = ctx.Err()
	}
	if cause == nil {
		return nil
	}
	return &link.Error{
		Kind: link.Unavailable, Cause: cause,
		Detail: "no new codes could be reserved in the database; try again shortly",
	}
}
