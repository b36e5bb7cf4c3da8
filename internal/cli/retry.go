package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"hop/internal/api"
	"hop/internal/pace"
)

const (
	attempts = 3
	// bulkAttempts, with pauses that double from firstPause, outlast a restart of
	// the server. An attempt that is told when to come back does not count.
	bulkAttempts = 8
	firstPause   = 300 * time.Millisecond
	// longestWait is the longest Retry-After that a request which is not bulk sits out.
	longestWait = time.Minute
)

// send returns the body of the answer to a request. It tries again while the
// server is busy or away, unless that could do a thing twice.
func (c *client) send(ctx context.Context, r request) (data []byte, err error) {
	var body []byte
	if r.body != nil {
		if body, err = json.Marshal(r.body); err != nil {
			return nil, err
		}
	}
	allowed, inDoubt := attempts, false
	if r.bulk {
		allowed = bulkAttempts
	}
	for failures := 0; ctx.Err() == nil; {
		var header http.Header
		if data, header, err = c.try(ctx, r, body); err == nil {
			return data, nil
		}
		if exitStatus(err) != exitUnavailable || overAllowance(err) || (r.divisible && answered(err, http.StatusServiceUnavailable)) {
			return nil, withDoubt(err, inDoubt)
		}
		inDoubt = inDoubt || (r.method != "" && !r.repeatable && !refused(err))
		wait, told := retryAfter(header)
		if !told {
			wait = firstPause << failures
		}
		if !told || !r.bulk {
			failures++
		}
		unsafe := inDoubt && r.method == http.MethodPost && r.idempotencyKey == ""
		if unsafe || failures == allowed || (wait > longestWait && !r.bulk) {
			return nil, withDoubt(err, inDoubt)
		}
		if wait >= time.Second {
			c.notices.Do(func() { warn("waiting %v: %v", wait, err) })
		}
		pace.Sleep(ctx, wait)
	}
	return nil, withDoubt(errInterrupted, inDoubt)
}

var errInterrupted = errors.New("interrupted")

func withDoubt(err error, inDoubt bool) error {
	if inDoubt {
		return fmt.Errorf("%w (the change may have been made all the same; check before you repeat it)", err)
	}
	return err
}

// refused reports whether a request that failed is known to have had no effect.
func refused(err error) bool {
	if p, ok := errors.AsType[*api.Problem](err); ok {
		return p.Status < http.StatusInternalServerError
	}
	e, ok := errors.AsType[*net.OpError](err)
	return ok && e.Op == "dial"
}

// overAllowance reports whether a batch is larger than all that its key may
// create in a minute, so that no wait would help.
func overAllowance(err error) bool {
	p, ok := errors.AsType[*api.Problem](err)
	return ok && p.Status == http.StatusTooManyRequests && p.Field == "links"
}

// answered reports whether an error is the server's answer with a status.
func answered(err error, status int) bool {
	p, ok := errors.AsType[*api.Problem](err)
	return ok && p.Status == status
}

// retryAfter reads seconds, or the date that a proxy may send instead.
func retryAfter(header http.Header) (wait time.Duration, told bool) {
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 31); err == nil {
		return max(time.Duration(seconds)*time.Second, firstPause), true
	}
	date, err := http.ParseTime(text)
	return max(time.Until(date).Round(time.Second), time.Second), err == nil
}
