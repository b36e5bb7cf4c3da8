package manage

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"hop/internal/limit"
	"hop/internal/link"
)

// admit counts n new links against the actor's key and address.
func (s *Service) admit(ctx context.Context, actor Actor, n int64) error {
	if actor.Can(Installation) || n == 0 {
		return nil
	}
	key, keyRate := actor.keyBucket(), s.rateOf(actor)
	if err := s.take(ctx, key, "key", n, keyRate); err != nil {
		return err
	}
	err := s.take(ctx, s.Rates.Bucket("creates", actor.address), "address", n, s.AddressRate)
	if err != nil {
		s.Rates.Take(ctx, key, -n, keyRate)
	}
	return err
}

// refund undoes admit for a retry, whose links were counted when they were made.
func (s *Service) refund(ctx context.Context, actor Actor, n int64) {
	if !actor.Can(Installation) {
		s.Rates.Take(ctx, actor.keyBucket(), -n, s.rateOf(actor))
		s.Rates.Take(ctx, s.Rates.Bucket("creates", actor.address), -n, s.AddressRate)
	}
}

func (a Actor) keyBucket() string { return "key:" + strconv.FormatInt(a.Key, 10) }

// rateOf returns an actor's creates a minute, or zero for no limit.
func (s *Service) rateOf(actor Actor) int64 {
	if actor.rateLimit == 0 && !actor.Can(Installation) {
		return s.KeyRate
	}
	return actor.rateLimit
}

func (s *Service) take(ctx context.Context, bucket, whose string, n, rate int64) error {
	if rate != 0 && n > rate {
		return &link.Error{
			Kind: link.RateLimited, Field: "links", RetryAfter: limit.Window,
			Detail: fmt.Sprintf("this %s may create %d links a minute, and the batch has %d; send smaller batches", whose, rate, n),
		}
	}
	if wait := s.Rates.Take(ctx, bucket, n, rate); wait > 0 {
		return tooFast(wait, fmt.Sprintf("this %s may create %d links a minute", whose, rate))
	}
	return nil
}

func tooFast(wait time.Duration, cause string) error {
	wait = (wait + time.Second - 1).Truncate(time.Second)
	return &link.Error{Kind: link.RateLimited, RetryAfter: wait, Detail: fmt.Sprintf("%s; try again in %v", cause, wait)}
}
