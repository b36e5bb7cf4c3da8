package mint

import (
	"testing"

	"pgregory.net/rapid"
)

var testKey = Key{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}

func TestShortCodesAreEachMadeOnce(t *testing.T) {
	for length, size := range map[int]uint64{1: 62, 2: 62 * 62, 3: 62 * 62 * 62} {
		p := newPermutation(testKey, length)
		if p.size() != size {
			t.Fatalf("length %d has %d codes, want %d", length, p.size(), size)
		}
		seen := make(map[string]bool, size)
		for n := range size {
			seen[string(p.appendCode(nil, n))] = true
		}
		if uint64(len(seen)) != size {
			t.Errorf("length %d: %d numbers gave %d codes", length, size, len(seen))
		}
	}
}

// A mapping of a finite set into itself that can be undone is a bijection.
func TestLongCodesCanBeUndone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := newPermutation(rapid.Make[Key]().Draw(t, "key"), rapid.IntRange(MinLength, MaxLength).Draw(t, "length"))
		n := rapid.Uint64Range(0, p.size()-1).Draw(t, "n")
		shuffled := p.apply(n)
		if shuffled >= p.size() {
			t.Fatalf("%d is out of range", shuffled)
		}
		added := func(round, other, size uint64) uint64 {
			var halves [lanes]uint64
			p.mix(round, &[lanes]uint64{other}, &halves, size)
			return halves[0]
		}
		high, low := shuffled/p.low, shuffled%p.low
		for round := uint64(rounds); round > 0; round -= 2 {
			low = (low + p.low - added(round-1, high, p.low)) % p.low
			high = (high + p.high - added(round-2, low, p.high)) % p.high
		}
		if got := high*p.low + low; got != n {
			t.Fatalf("%d went to %d and came back as %d", n, shuffled, got)
		}
	})
}

// If these change, stored counters lead to codes that were issued before.
func TestPermutationNeverChanges(t *testing.T) {
	for _, c := range []struct {
		length int
		n      uint64
		want   string
	}{
		{5, 0, "x2mLu"},
		{6, 0, "1p68pT"},
		{7, 0, "YsoSOKT"},
		{7, 1, "slmvLSV"},
		{7, 3521614606207, "yn0hXPs"},
		{8, 0, "2tg8p8yR"},
		{9, 0, "wBM6jHVhV"},
		{10, 0, "2t3HmMdQQL"},
		{10, 839299365868340223, "ZOULYdqtlA"},
	} {
		if got := string(newPermutation(testKey, c.length).appendCode(nil, c.n)); got != c.want {
			t.Errorf("number %d at length %d is %q, want %q", c.n, c.length, got, c.want)
		}
	}
}
