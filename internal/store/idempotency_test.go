package store

import (
	"slices"
	"strconv"
	"testing"

	"hop/internal/link"
)

// onceAt uses a key that lasts 100 milliseconds.
func onceAt(now link.Time, key, fingerprint string) *Once {
	return &Once{Key: []byte(key), Fingerprint: []byte(fingerprint), Now: now, ExpiresAt: now + 100}
}

// wantReceipt checks a key's receipt. An empty fingerprint means none.
func wantReceipt(t *testing.T, s *Store, now link.Time, key, fingerprint string, names ...string) {
	t.Helper()
	got, err := s.Receipt(t.Context(), onceAt(now, key, ""))
	must(t, err)
	if (got == nil) != (fingerprint == "") || got != nil && (string(got.Fingerprint) != fingerprint || !slices.Equal(got.Names, names)) {
		t.Errorf("at %d the receipt of %q is %+v, want %q %q", now, key, got, fingerprint, names)
	}
}

func TestKeyMakesOneLinkUntilItExpires(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		wantReceipt(t, s, 0, "k", "")
		mustCreate(t, s, onceAt(0, "k", "first"), newCode(1, "a"))
		if c := mustCreate(t, s, onceAt(99, "k", "second"), newCode(2, "b")); !c.Repeat || c.Results[0] != nil {
			t.Errorf("a repeat gave %+v", c)
		}
		wantLink(t, s, "b", 0)
		wantReceipt(t, s, 99, "k", "first", "a")

		wantReceipt(t, s, 100, "k", "")
		mustCreate(t, s, onceAt(100, "k", "third"), newCode(3, "c"))
		wantLink(t, s, "c", 3)
		wantReceipt(t, s, 199, "k", "third", "c")
	})
}

func TestKeyMakesOneLinkWithinAGroup(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		w := holdWrites(s)
		w.create(onceAt(0, "k", "f"), newCode(1, "b"))
		repeat := w.create(onceAt(0, "k", "f"), newCode(2, "a"))
		w.drain()
		must(t, <-repeat.done)
		if !repeat.creation.Repeat {
			t.Error("the second request is no repeat")
		}
		wantLink(t, s, "a", 0)
		wantReceipt(t, s, 0, "k", "f", "b")
	})
}

func TestReceiptHasTheFinalNames(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		mustCreate(t, s, nil, newAlias(1, "taken"))
		mustCreate(t, s, onceAt(0, "k", "f"), newCode(2, "taken"), newAlias(3, "taken"), newAlias(4, "Free"))
		wantReceipt(t, s, 0, "k", "f", "recoded", "", "Free")

		mustCreate(t, s, onceAt(0, "refused", "f"), newAlias(5, "taken"))
		wantReceipt(t, s, 0, "refused", "")
	})
}

func TestSweepDeletesExpiredKeysInBatches(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		w := holdWrites(s)
		for i := range sweepBatch + 3 {
			name := strconv.FormatInt(i, 10)
			w.create(onceAt(0, name, "f"), newCode(i+2, name))
		}
		w.create(onceAt(1, "live", "f"), newCode(1, "live"))
		w.drain()
		for _, want := range []struct {
			more bool
			left int
		}{{true, 4}, {false, 1}, {false, 1}} {
			more, err := s.SweepIdempotencyKeys(t.Context(), 100)
			must(t, err)
			var left int
			must(t, run(t.Context(), s.readers, loose, func(c session) error {
				_, err := queryRow(t.Context(), c, `SELECT count(*) FROM idempotency_keys`, nil, &left)
				return err
			}))
			if more != want.more || left != want.left {
				t.Errorf("more is %v with %d keys left, want %+v", more, left, want)
			}
		}
		wantReceipt(t, s, 100, "live", "f", "live")
		wantLink(t, s, "0", 2)
	})
}
