package limit

import (
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"hop/internal/link"
)

// write is a call of Do that runs until it is given its outcome.
type write struct {
	started       atomic.Bool
	outcome, done chan error
}

// begin returns once the write runs or waits.
func begin(turns *Turns, client link.ID, n int) *write {
	w := &write{outcome: make(chan error, 1), done: make(chan error, 1)}
	go func() {
		w.done <- turns.Do(client, n, func() error {
			w.started.Store(true)
			return <-w.outcome
		})
	}()
	synctest.Wait()
	return w
}

// end returns what Do did, once the writes behind it have moved up.
func (w *write) end(outcome error) error {
	w.outcome <- outcome
	defer synctest.Wait()
	return <-w.done
}

// wantStarted takes a + for each write that has started, and a - for each other.
func wantStarted(t *testing.T, want string, writes ...*write) {
	t.Helper()
	got := ""
	for _, w := range writes {
		got += map[bool]string{true: "+", false: "-"}[w.started.Load()]
	}
	if got != want {
		t.Errorf("started: %s, want %s", got, want)
	}
}

func finish(t *testing.T, writes ...*write) {
	t.Helper()
	for _, w := range writes {
		if err := w.end(nil); err != nil {
			t.Errorf("a write failed: %v", err)
		}
	}
}

func TestClientWaitsInOrderBehindItsOwnWritesOnly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var turns Turns
		first, large, small, other := begin(&turns, 1, share/2), begin(&turns, 1, 10*share), begin(&turns, 1, 1), begin(&turns, 2, share)
		wantStarted(t, "+--+", first, large, small, other)
		finish(t, first)
		wantStarted(t, "+-", large, small)
		finish(t, large, small, other)
		if len(turns.lines) != 0 {
			t.Errorf("%d lines are kept without a write", len(turns.lines))
		}
	})
}

func TestSingleWritesWeighMoreThanOneLink(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var turns Turns
		writes := []*write{begin(&turns, 1, share-minWeight), begin(&turns, 1, 1), begin(&turns, 1, 1)}
		wantStarted(t, "++-", writes...)
		finish(t, writes...)
	})
}

func TestWriteThatWaitsTooLongIsRefusedUnmade(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var turns Turns
		start := time.Now()
		slow, waiting := begin(&turns, 1, share), begin(&turns, 1, 1)
		err := <-waiting.done
		if e, ok := errors.AsType[*link.Error](err); !ok || e.Kind != link.RateLimited || e.RetryAfter < time.Second || time.Since(start) != patience {
			t.Errorf("after %v the error is %#v, want a time to retry after %v", time.Since(start), err, patience)
		}
		next := begin(&turns, 1, share)
		finish(t, slow, next)
		wantStarted(t, "-+", waiting, next)
	})
}

func TestOnlyAnOutageFailsThoseWhoWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var turns Turns
		outage, refusal := link.Errorf(link.Unavailable, "", "away"), link.Errorf(link.Taken, "", "taken")
		running, refused := begin(&turns, 1, share/2), begin(&turns, 1, share/2)
		failing, waiting := begin(&turns, 1, share/2), begin(&turns, 1, 1)
		other, otherWaiting := begin(&turns, 2, share), begin(&turns, 2, 1)
		if err := refused.end(refusal); !errors.Is(err, refusal) {
			t.Errorf("the refused write returns %v", err)
		}
		wantStarted(t, "+-", failing, waiting)
		for _, err := range []error{failing.end(outage), <-waiting.done} {
			if !errors.Is(err, outage) {
				t.Errorf("a write returns %v, want the outage", err)
			}
		}
		wantStarted(t, "-", waiting)

		// A later write tries again, also if it has to wait.
		finish(t, running, begin(&turns, 1, share), other, otherWaiting)
	})
}
