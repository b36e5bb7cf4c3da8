package click

import (
	"cmp"
	"context"
	"slices"

	"hop/internal/store"
)

// report adds up a period from the largest roll-ups that lie within it: days,
// then quarters at its ends, then minutes at theirs. Every time zone's days
// and hours start on a quarter, so the same roll-ups serve them all.
type report struct {
	Period
	*sheets
	counts counts
	total  slot
	series []int64
	days   map[int64]*reportDay
	// bySubject shares out the first credited of the people's clicks.
	bySubject map[int64]int64
	credited  int64
	// bucket is the latest index into the series, which the next is likely to share.
	bucket int
	few    []click
}

// reportDay has the visitors behind a number of people's clicks on one UTC
// day, and how many of those clicks lie in the period.
type reportDay struct {
	visitors        visitorSet
	people, counted int64
}

func newReport(p Period) *report {
	s := newSheets(nil)
	return &report{
		Period: p, sheets: s, counts: counts{values: s.values}, series: make([]int64, len(p.starts)),
		days: map[int64]*reportDay{}, bySubject: map[int64]int64{},
	}
}

// credit gives a subject the clicks that have been added since the last call.
func (r *report) credit(subject int64) {
	r.bySubject[subject] += r.total.people - r.credited
	r.credited = r.total.people
}

func (r *report) day(minute int64) *reportDay {
	day := r.days[minute/store.Day]
	if day == nil {
		day = &reportDay{}
		r.days[minute/store.Day] = day
	}
	return day
}

func (r *report) read(ctx context.Context, tx store.Clicks, subjects []store.Subject) error {
	// finer collects the buckets of the next span. Regions may name the same one.
	var finer []store.Bucket
	wanted := map[store.Bucket]bool{}
	want := func(b store.Bucket) {
		if !wanted[b] {
			finer, wanted[b] = append(finer, b), true
		}
	}
	err := tx.Days(ctx, subjects, startOf(r.from, store.Day), r.to, func(day store.Rollup) (err error) {
		defer r.credit(day.ID)
		if len(day.Data) > 0 && day.Data[0] == tallyFormat {
			return r.addTally(store.Day, day, want)
		}
		r.few, err = r.decode(r.few[:0], day.Data)
		r.addClicks(r.few)
		return err
	})
	for _, span := range []int64{store.Quarter, store.Minute} {
		if buckets := finer; err == nil && len(buckets) > 0 {
			finer = nil
			clear(wanted)
			err = tx.Rollups(ctx, span, buckets, func(rollup store.Rollup) error {
				defer r.credit(rollup.ID)
				return r.addTally(span, rollup, want)
			})
		}
	}
	return err
}

// addTally adds a roll-up if it can be used whole, and else asks for those of
// its slots that matter.
func (r *report) addTally(span int64, rollup store.Rollup, want func(store.Bucket)) error {
	tally, err := parseTally(rollup.Data)
	if err != nil {
		return err
	}
	whole := r.from <= rollup.Start && rollup.Start+span <= r.to && (span != store.Day || r.interval != "minute")
	day := r.day(rollup.Start)
	day.visitors.merge(tally.visitors)
	err = tally.eachSlot(func(i int64, s slot) {
		start := rollup.Start + i*slotSpan(span)
		if span == store.Day {
			day.people += s.people
		}
		if whole {
			r.addSlot(day, start, s)
		} else if start < r.to && r.from < start+slotSpan(span) {
			want(store.Bucket{Subject: rollup.Subject, Start: start})
		}
	})
	if whole {
		return cmp.Or(err, r.counts.addStored(tally))
	}
	return err
}

func (r *report) addSlot(day *reportDay, minute int64, s slot) {
	if minute < r.starts[r.bucket] || (r.bucket+1 < len(r.starts) && minute >= r.starts[r.bucket+1]) {
		next, _ := slices.BinarySearch(r.starts, minute+1)
		r.bucket = next - 1
	}
	r.series[r.bucket] += s.people
	r.total.people += s.people
	r.total.bots += s.bots
	day.counted += s.people
}

func (r *report) addClicks(clicks []click) {
	var noCredits [dimensions]int64
	for i := range clicks {
		k := &clicks[i]
		minute := minuteOf(k.at)
		if minute < r.from || minute >= r.to {
			continue
		}
		day := r.day(minute)
		if k.bot {
			r.addSlot(day, minute, slot{bots: 1})
			continue
		}
		r.addSlot(day, minute, slot{people: 1})
		r.counts.addClick(k, &noCredits)
		day.visitors.add(k.visitor)
		day.people++
	}
}
