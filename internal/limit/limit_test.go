package limit

import (
	"context"
	"errors"
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// withRates runs a test on a fake clock. The Rates are made outside of it,
// because their cache has a goroutine that outlives the test.
func withRates(t *testing.T, shared Shared, test func(*testing.T, *Rates)) {
	r := NewRates(shared)
	synctest.Test(t, func(t *testing.T) { test(t, r) })
}

func wantWait(t *testing.T, r *Rates, bucket string, n, rate int64, want time.Duration) {
	t.Helper()
	if got := r.Take(t.Context(), bucket, n, rate); got != want {
		t.Errorf("taking %d from %s at a rate of %d waits %v, want %v", n, bucket, rate, got, want)
	}
}

func TestAllowanceIsUsedAtOnceAndComesBackEvenly(t *testing.T) {
	withRates(t, nil, func(t *testing.T, r *Rates) {
		wantWait(t, r, "a", 60, 60, 0)
		wantWait(t, r, "a", 1, 60, time.Second)
		wantWait(t, r, "a", 10, 60, 10*time.Second)
		wantWait(t, r, "b", 60, 60, 0)
		wantWait(t, r, "a", 1e6, 0, 0)

		time.Sleep(10*time.Second - time.Millisecond)
		wantWait(t, r, "a", 10, 60, time.Millisecond)
		time.Sleep(time.Millisecond)
		wantWait(t, r, "a", 10, 60, 0)

		// No more than one window's allowance is saved up.
		time.Sleep(time.Hour)
		wantWait(t, r, "a", 60, 60, 0)
		wantWait(t, r, "a", 1, 60, time.Second)
	})
}

func TestEventsCanBeGivenBackButNotBanked(t *testing.T) {
	withRates(t, nil, func(t *testing.T, r *Rates) {
		wantWait(t, r, "a", 60, 60, 0)
		wantWait(t, r, "a", -5, 60, 0)
		wantWait(t, r, "a", 6, 60, time.Second)
		wantWait(t, r, "a", -1000, 60, 0)
		wantWait(t, r, "a", 60, 60, 0)
		wantWait(t, r, "a", 1, 60, time.Second)
	})
}

func TestParallelTakersGetExactlyTheRate(t *testing.T) {
	withRates(t, nil, func(t *testing.T, r *Rates) {
		const rate = 7 // which does not divide the window
		var admitted atomic.Int64
		var takers sync.WaitGroup
		for range 50 {
			takers.Go(func() {
				if r.Take(t.Context(), "a", 1, rate) == 0 {
					admitted.Add(1)
				}
			})
		}
		takers.Wait()
		if admitted.Load() != rate {
			t.Errorf("%d are admitted, want %d", admitted.Load(), rate)
		}
	})
}

// fullBuckets makes every taker wait for its cost, unless it has an error.
type fullBuckets struct{ err error }

func (f *fullBuckets) Take(_ context.Context, _ string, cost, _ time.Duration) (time.Duration, error) {
	return cost, f.err
}

func TestNodeCountsOnlyWhileSharedCountsAreAway(t *testing.T) {
	shared := &fullBuckets{}
	withRates(t, shared, func(t *testing.T, r *Rates) {
		wantWait(t, r, "a", 3, 6, 30*time.Second)
		shared.err = errors.New("away")
		wantWait(t, r, "a", 6, 6, 0)
		wantWait(t, r, "a", 1, 6, 10*time.Second)
		shared.err = nil
		wantWait(t, r, "b", 2, 6, 20*time.Second)
	})
}

func TestNetwork(t *testing.T) {
	for address, want := range map[string]string{"192.0.2.7": "192.0.2.7/32", "2001:db8:1:2:3:4:5:6": "2001:db8:1:2::/64", "fe80::1%eth0": "fe80::/64"} {
		if got := Network(netip.MustParseAddr(address)).String(); got != want {
			t.Errorf("the network of %s is %s, want %s", address, got, want)
		}
	}
}
