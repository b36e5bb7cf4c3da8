package click

import (
	"math"
	"math/rand/v2"
	"net/netip"
	"testing"
	"time"

	"hop/internal/link"
	"hop/internal/visitor"
)

func TestVisitorSetIsExactWhileSmallAndThenClose(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{0, 1, exactVisitors, exactVisitors + 1, 1000, 10_000, 30_000, 1_000_000} {
		// The two parts overlap, and one is much the smaller.
		var whole, few, most, merged visitorSet
		for i := range n {
			hash := random.Uint32()
			whole.add(hash)
			whole.add(hash)
			if i < 100 {
				few.add(hash)
			}
			if i >= 50 {
				most.add(hash)
			}
		}
		merged.merge(few.appendTo(nil))
		merged.merge(most.appendTo(nil))
		equal(t, "the count of the merged parts", merged.count(), whole.count())
		tolerance := 0.05 * float64(n) // three standard errors
		if n <= exactVisitors {
			tolerance = 0
		}
		if math.Abs(whole.count()-float64(n)) > tolerance || len(whole.appendTo(nil)) > registers {
			t.Errorf("%d visitors count as %.0f, in %d bytes", n, whole.count(), len(whole.appendTo(nil)))
		}
	}
}

func TestSaltsAreSharedByNodesAndDeletedAfterTheirDay(t *testing.T) {
	t.Parallel()
	db, _ := openStore(t)
	today := link.At(instant("2024-06-01T12:00:00Z"))
	tomorrow := today.Add(24 * time.Hour)
	hash := func(s *salts, at link.Time, address string, agent uint64) uint32 {
		return newEnricher(visitor.Atlas{}, s, nil).visitor(&capture{at: at, address: netip.MustParseAddr(address).As16()}, agent)
	}
	of := func(s *salts, at link.Time) uint32 { return hash(s, at, "203.0.113.9", 1) }
	var a, b, alone, later salts
	must(t, a.rotate(t.Context(), db, today))
	must(t, b.rotate(t.Context(), db, today))
	first := of(&a, today)
	equal(t, "the hash on another node, later that day", of(&b, today.Add(11*time.Hour)), first)
	equal(t, "the hash after midnight, before a rotation", of(&b, tomorrow), of(&a, tomorrow))
	equal(t, "the hash of a node without a database", of(&alone, today), of(&alone, today.Add(time.Hour)))

	must(t, a.rotate(t.Context(), db, tomorrow))
	equal(t, "the hash on a node that has rotated", of(&a, tomorrow), of(&b, tomorrow))
	must(t, later.rotate(t.Context(), db, today))
	for what, other := range map[string]uint32{
		"another address": hash(&b, today, "203.0.113.10", 1), "another agent": hash(&b, today, "203.0.113.9", 2),
		"another day": of(&b, tomorrow), "a node without a database": of(&alone, today),
		"a past day, from memory": of(&a, today), "a past day, from the database": of(&later, today),
	} {
		if other == first {
			t.Errorf("%s gives the same hash", what)
		}
	}
}
