package click

import (
	"cmp"
	"slices"

	"hop/internal/pace"
	"hop/internal/store"
)

// limits is how many names of each dimension a roll-up keeps.
var limits = [dimensions]int{country: 300, city: 200, device: 10, browser: 50, system: 50, referrer: 100, target: 200, variant: 400, scan: 1}

// slot counts the clicks in one part of a roll-up's span.
type slot struct{ people, bots int64 }

// slotSpan returns the span of a roll-up's slots.
func slotSpan(span int64) int64 {
	if span == store.Day {
		return store.Quarter
	}
	return store.Minute
}

// storedTally is a roll-up as it is stored: the format byte, and three byte
// strings. slots holds index, people and robots for each slot with clicks.
// names holds key, people and credit for each name. visitors is a visitorSet,
// and is empty except for days.
type storedTally struct{ slots, names, visitors []byte }

func parseTally(data []byte) (storedTally, error) {
	r := reader{data: data}
	if r.number() != int64(tallyFormat) {
		r.fail()
	}
	t := storedTally{r.bytes(), r.bytes(), r.bytes()}
	return t, r.err()
}

func (t storedTally) eachSlot(visit func(index int64, s slot)) error {
	r := reader{data: t.slots}
	for r.more() {
		index, s := r.number(), slot{r.count(), r.count()}
		if index >= store.Day/store.Quarter {
			return errDamaged
		}
		visit(index, s)
	}
	return r.err()
}

// counts holds a number of people's clicks for each value.
type counts struct {
	*values
	entries []entry // by value
	used    [dimensions][]value
}

// entry counts one value. A name that joins a full list may have been pushed
// off it before; credit is the most that it can have lost that way. Ranking by
// people plus credit (the Space-Saving method) lets a name that becomes popular
// late overtake those that came first.
type entry struct{ people, credit int64 }

func (c *counts) reset() {
	for d, used := range c.used {
		for _, id := range used {
			c.entries[id] = entry{}
		}
		c.used[d] = used[:0]
	}
}

func (c *counts) add(id value, people, credit int64) {
	if int(id) >= len(c.entries) {
		c.entries = append(c.entries, make([]entry, len(c.keys)-len(c.entries))...)
	}
	e := &c.entries[id]
	if e.people == 0 {
		d := c.dimension(id)
		c.used[d], e.credit = append(c.used[d], id), credit
	}
	e.people += people
}

func (c *counts) addClick(k *click, credits *[dimensions]int64) {
	for d, id := range &k.values {
		if int(id) < len(c.entries) && c.entries[id].people != 0 {
			c.entries[id].people++
		} else if id != 0 {
			c.add(id, 1, credits[d])
		}
	}
}

func (c *counts) addStored(t storedTally) error {
	r := reader{data: t.names}
	for r.more() {
		if id, people, credit := r.value(c.values), r.count(), r.count(); id != 0 {
			c.add(id, people, credit)
		}
	}
	return r.err()
}

func (c *counts) rank(id value) int64 { return c.entries[id].people + c.entries[id].credit }

// leaders returns the n values of a dimension with the highest rank, in no order.
func (c *counts) leaders(d dimension, n int, pacer *pace.Pacer) []value {
	if len(c.used[d]) <= n {
		return c.used[d]
	}
	kept := make([]value, 0, 2*n)
	var floor int64
	cut := func() {
		slices.SortFunc(kept, func(a, b value) int { return cmp.Or(cmp.Compare(c.rank(b), c.rank(a)), cmp.Compare(a, b)) })
		kept, floor = kept[:n], c.rank(kept[n-1])
	}
	for i, id := range c.used[d] {
		if c.rank(id) > floor {
			if kept = append(kept, id); len(kept) == cap(kept) {
				cut()
			}
		}
		pacer.Tick(i)
	}
	cut()
	return kept
}

// tallier adds clicks to stored roll-ups.
type tallier struct {
	counts
	pacer    *pace.Pacer
	visitors visitorSet
	scratch  []byte
}

// merge returns stored, which may be nil, with the runs added. They all fall
// into one bucket of the given span.
func (t *tallier) merge(span int64, stored []byte, runs []run) ([]byte, error) {
	var slots [store.Day / store.Quarter]slot
	t.reset()
	t.visitors = visitorSet{hashes: t.visitors.hashes[:0]}
	if stored != nil {
		old, err := parseTally(stored)
		if err = cmp.Or(err, old.eachSlot(func(i int64, s slot) { slots[i] = s }), t.addStored(old)); err != nil {
			return nil, err
		}
		t.visitors.merge(old.visitors)
	}
	var credits [dimensions]int64
	for d, used := range t.used {
		if len(used) >= limits[d] {
			credits[d] = t.rank(slices.MinFunc(used, func(a, b value) int { return cmp.Compare(t.rank(a), t.rank(b)) }))
		}
	}
	for _, r := range runs {
		s := &slots[r.minute%span/slotSpan(span)]
		for i := range r.clicks {
			t.pacer.Tick(i)
			k := &r.clicks[i]
			if k.bot {
				s.bots++
				continue
			}
			s.people++
			t.addClick(k, &credits)
			if span == store.Day {
				t.visitors.add(k.visitor)
			}
		}
		t.pacer.Step()
	}
	return t.encode(slots[:], len(stored)), nil
}

func (t *tallier) encode(slots []slot, sizeHint int) []byte {
	part := t.scratch[:0]
	for i, s := range slots {
		if s != (slot{}) {
			part = appendNumber(appendNumber(appendNumber(part, int64(i)), s.people), s.bots)
		}
	}
	data := appendBytes(append(make([]byte, 0, sizeHint+128), tallyFormat), part)
	part = part[:0]
	for d := range dimensions {
		for _, id := range t.leaders(d, limits[d], t.pacer) {
			part = appendNumber(appendNumber(appendBytes(part, t.keys[id]), t.entries[id].people), t.entries[id].credit)
		}
	}
	data = appendBytes(data, part)
	t.scratch = t.visitors.appendTo(part[:0])
	return appendBytes(data, t.scratch)
}
