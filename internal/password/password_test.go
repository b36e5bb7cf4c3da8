package password

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"hop/internal/link"
)

func hash(t *testing.T, password, seed string) string {
	t.Helper()
	stored, err := NewHasher().Hash(t.Context(), password, seed)
	if err != nil {
		t.Fatal(err)
	}
	return stored
}

func wantFit(t *testing.T, h *Hasher, stored, password string, want bool) {
	t.Helper()
	if got, err := h.Verify(t.Context(), stored, password); got != want || err != nil {
		t.Errorf("%q fitting is %v (%v), want %v", password, got, err, want)
	}
}

func TestOnlyThePasswordFitsBeforeAndAfterItIsProven(t *testing.T) {
	t.Parallel()
	h, stored := NewHasher(), hash(t, "café", "")
	if !strings.HasPrefix(stored, "argon2id 19456 2 ") {
		t.Errorf("the hash is %s", stored)
	}
	for range 2 {
		wantFit(t, h, stored, "Café", false)
		wantFit(t, h, stored, "cafe\u0301", true)
	}
	wantFit(t, h, hash(t, "tea", ""), "café", false)
	if fits, err := h.Verify(t.Context(), "argon2id", "café"); fits || err == nil {
		t.Errorf("a damaged hash gives %v, %v", fits, err)
	}
}

func TestHashesAreEqualOnlyWithTheSameSeed(t *testing.T) {
	t.Parallel()
	distinct := map[string]bool{}
	for _, seed := range []string{"", "", "a", "a", "b"} {
		distinct[hash(t, "x", seed)] = true
	}
	if len(distinct) != 4 {
		t.Errorf("there are %d different hashes, want 4", len(distinct))
	}
}

func TestSlotRestsThreeTimesAsLongAsItWorked(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		h, start := &Hasher{slots: make(chan struct{}, 1)}, time.Now()
		for range 3 {
			if err := h.acquire(t.Context()); err != nil {
				t.Fatal(err)
			}
			h.work(func() { time.Sleep(time.Second) })
		}
		if took := time.Since(start); took != 9*time.Second {
			t.Errorf("three jobs of a second end after %v, want 9s", took)
		}
	})
}

func TestWithoutASlotOnlyAProvenPasswordIsChecked(t *testing.T) {
	t.Parallel()
	h, proven, other := NewHasher(), hash(t, "x", ""), hash(t, "x", "")
	wantFit(t, h, proven, "x", true)
	for range cap(h.slots) {
		h.slots <- struct{}{}
	}
	wantFit(t, h, proven, "x", true)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if fits, err := h.Verify(ctx, other, "x"); fits || link.KindOf(err) != link.RateLimited {
		t.Errorf("a check gives %v, %v", fits, err)
	}
	if _, err := h.Hash(ctx, "x", ""); link.KindOf(err) != link.RateLimited {
		t.Errorf("a hash gives %v", err)
	}
}

func TestWaitForASlotEnds(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		err := (&Hasher{slots: make(chan struct{})}).acquire(t.Context())
		if took := time.Since(start); took != 8*time.Second || link.KindOf(err) != link.RateLimited {
			t.Errorf("after %v the error is %v", took, err)
		}
	})
}
