package mint

import (
	"context"
	"errors"
	"maps"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"hop/internal/link"
)

var errAway = errors.New("the database is away")

// counters stands in for the database.
type counters struct {
	mu    sync.Mutex
	next  map[string]int64
	fault func(context.Context) error
}

func newCounters() *counters { return &counters{next: map[string]int64{}} }

func (c *counters) lease(ctx context.Context, name string, n int64) (int64, error) {
	c.mu.Lock()
	fault := c.fault
	c.mu.Unlock()
	if fault != nil {
		return 0, fault(ctx)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.next[name] += n
	return c.next[name] - n, nil
}

// failWith lets the leases under way finish, and makes later ones call fault.
func (c *counters) failWith(fault func(context.Context) error) {
	synctest.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fault = fault
}

func mustCode(t *testing.T, m *Minter) string {
	t.Helper()
	code, err := m.Code(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return code
}

func TestRegionsAndNodesNeverOverlap(t *testing.T) {
	db := newCounters()
	var seen sync.Map
	var nodes sync.WaitGroup
	for region := range link.Slices {
		a, b := New(db.lease, testKey, region, 5), New(db.lease, testKey, region, 5)
		for _, m := range []*Minter{a, a, b} {
			nodes.Go(func() {
				for range 200 {
					code, codeErr := m.Code(t.Context())
					id, idErr := m.ID(t.Context())
					if err := errors.Join(codeErr, idErr); err != nil {
						t.Error(err)
						return
					}
					if fold := link.Fold(code); len(code) != 5 || link.Slice([]byte(fold)) != region || !link.FitCode(fold) {
						t.Errorf("region %d minted the code %q", region, code)
					}
					if id%link.Slices != int64(region) || id <= link.DefaultWorkspace {
						t.Errorf("region %d minted the id %d", region, id)
					}
					for _, minted := range []any{code, id} {
						if _, twice := seen.LoadOrStore(minted, true); twice {
							t.Errorf("%v was minted twice", minted)
						}
					}
				}
			})
		}
	}
	nodes.Wait()
}

func TestMovesOnWhenALengthIsUsedUp(t *testing.T) {
	db := newCounters()
	const left = 320
	p := newPermutation(testKey, 5)
	db.next["code/0/5"] = int64(p.size() - left)
	m := New(db.lease, testKey, 0, 5)
	for n := p.size() - left; n < p.size(); n++ {
		want := string(p.appendCode(nil, n))
		if fold := link.Fold(want); link.Slice([]byte(fold)) == 0 && link.FitCode(fold) {
			if got := mustCode(t, m); got != want {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
	}
	for _, m := range []*Minter{m, New(db.lease, testKey, 0, 5)} {
		if code := mustCode(t, m); len(code) != 6 {
			t.Errorf("got %q after the last code of five characters", code)
		}
	}
}

func TestRefusesAfterTheLastLength(t *testing.T) {
	db := newCounters()
	db.next["code/0/10"] = int64(newPermutation(testKey, MaxLength).size())
	if code, err := New(db.lease, testKey, 0, MaxLength).Code(t.Context()); link.KindOf(err) != link.Unavailable {
		t.Errorf("got %q, %v", code, err)
	}
}

func TestFetchesOneBlockAhead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := newCounters()
		m := New(db.lease, testKey, 3, 7)
		synctest.Wait()
		if want := (map[string]int64{"id/3": idBlock, "code/3/7": codeBlock}); !maps.Equal(db.next, want) {
			t.Errorf("leased %v at the start, want %v", db.next, want)
		}
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := m.Code(ended); err != nil {
			t.Errorf("a code in hand needs no waiting, but: %v", err)
		}
		synctest.Wait()
		if got := db.next["code/3/7"]; got != 2*codeBlock {
			t.Errorf("leased %d numbers after one code, want %d", got, 2*codeBlock)
		}
	})
}

func TestMintsWhatItHoldsThenFailsThenRecovers(t *testing.T) {
	for name, c := range map[string]struct {
		fault func(context.Context) error
		// wait is on the fake clock.
		wait time.Duration
	}{
		"leases fail": {func(context.Context) error { return errAway }, 0},
		"leases hang": {func(ctx context.Context) error { <-ctx.Done(); return errAway }, leaseTimeout},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				db := newCounters()
				m := New(db.lease, testKey, 0, 7)
				seen := map[string]bool{mustCode(t, m): true}
				if id, err := m.ID(t.Context()); id != 16 || err != nil {
					t.Fatalf("the first id is %d, %v", id, err)
				}
				db.failWith(c.fault)
				exhaust := func(what string, mint func() error) (minted int) {
					start := time.Now()
					err := mint()
					for ; err == nil && minted < 1e6; err = mint() {
						minted++
					}
					if link.KindOf(err) != link.Unavailable || !errors.Is(err, errAway) || time.Since(start) != c.wait {
						t.Errorf("%s ended after %v with %v", what, time.Since(start), err)
					}
					return minted
				}
				if n := exhaust("ids", func() error { _, err := m.ID(t.Context()); return err }); n != 2*idBlock-1 {
					t.Errorf("minted %d ids in the outage, want the rest of two blocks", n)
				}
				n := exhaust("codes", func() error {
					code, err := m.Code(t.Context())
					seen[code] = true
					return err
				})
				if n != 8115 {
					t.Errorf("minted %d codes in the outage, want 8115, the region's fit share of two blocks", n)
				}

				db.failWith(nil)
				if code := mustCode(t, m); seen[code] {
					t.Errorf("%q was minted again", code)
				}
				if id, err := m.ID(t.Context()); id != (2*idBlock+1)*link.Slices || err != nil {
					t.Errorf("after the outage the id is %d, %v", id, err)
				}
			})
		})
	}
}
