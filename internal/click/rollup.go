package click

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"log/slog"
	"slices"
	"time"

	"hop/internal/link"
	"hop/internal/store"
)

const (
	// fewClicks is how many clicks a day's row holds as a plain sheet. Most
	// links have no more in a day, and then need no quarters and no minutes.
	fewClicks = 32
	// minuteHistory is how long statistics can start or end at any minute.
	minuteHistory = 48 * time.Hour
	// minutesKept is longer, so that a query never meets the sweep.
	minutesKept = minuteHistory + time.Hour
)

// run is clicks of one minute.
type run struct {
	minute int64
	clicks []click
}

func appendRuns(runs []run, clicks []click) []run {
	for len(clicks) > 0 {
		minute, n := minuteOf(clicks[0].at), 1
		for from, to := timeOf(minute), timeOf(minute+1); n < len(clicks) && from <= clicks[n].at && clicks[n].at < to; {
			n++
		}
		runs, clicks = append(runs, run{minute, clicks[:n]}), clicks[n:]
	}
	slices.SortStableFunc(runs, func(a, b run) int { return cmp.Compare(a.minute, b.minute) })
	return runs
}

func joinRuns(clicks []click, runs []run) []click {
	for _, r := range runs {
		clicks = append(clicks, r.clicks...)
	}
	return clicks
}

// pile is new clicks of one subject, in the order of their minutes.
type pile struct {
	store.Bucket
	runs []run
	// workspace is set for a link's pile until it is split.
	workspace link.ID
}

func pileOf(subject store.Subject, clicks []click) pile {
	return pile{Bucket: store.Bucket{Subject: subject}, runs: appendRuns(nil, clicks)}
}

// split divides piles into buckets of a span.
func split(piles []pile, span int64) (buckets []pile) {
	for _, p := range piles {
		for runs := p.runs; len(runs) > 0; {
			start, n := startOf(runs[0].minute, span), 1
			for n < len(runs) && runs[n].minute < start+span {
				n++
			}
			buckets, runs = append(buckets, pile{Bucket: store.Bucket{Subject: p.Subject, Start: start}, runs: runs[:n:n]}), runs[n:]
		}
	}
	return buckets
}

// groups yields the decoded clicks of each group from 0 to n-1 that has any, in their order.
func (s *sheets) groups(n int, groupOf func(*click) int) iter.Seq2[int, []click] {
	clicks, pacer := s.decoded, s.pacer
	ends := make([]int, n+1)
	for i := range clicks {
		ends[groupOf(&clicks[i])+1]++
		pacer.Tick(i)
	}
	single := slices.Contains(ends, len(clicks))
	for g := range n {
		ends[g+1] += ends[g]
	}
	sorted := clicks
	if single {
		ends = ends[1:]
	} else {
		s.sorted = slices.Grow(s.sorted[:0], len(clicks))
		sorted = s.sorted[:len(clicks)]
		for i := range clicks {
			g := groupOf(&clicks[i])
			sorted[ends[g]] = clicks[i]
			ends[g]++
			pacer.Tick(i)
		}
	}
	return func(yield func(int, []click) bool) {
		start := 0
		for g, end := range ends[:n] {
			if end > start && !yield(g, sorted[start:end:end]) {
				return
			}
			start = end
		}
	}
}

// roller adds clicks to roll-ups within a transaction.
type roller struct {
	*sheets
	tallier tallier
	tx      store.Clicks
	now     link.Time
}

func newRoller(s *sheets, tx store.Clicks, now link.Time) *roller {
	return &roller{sheets: s, tallier: tallier{counts: counts{values: s.values}, pacer: s.pacer}, tx: tx, now: now}
}

// roll adds piles, each of another subject, to their days, quarters and minutes.
func (r *roller) roll(ctx context.Context, piles []pile) error {
	var busy []pile
	err := r.rewrite(ctx, store.Day, split(piles, store.Day), func(day pile, stored []byte) (data []byte, err error) {
		if len(stored) == 0 || stored[0] != tallyFormat {
			if data, day.runs, err = r.addToFew(stored, day.runs); data != nil || err != nil {
				return data, err
			}
			stored = nil
		}
		if data, err = r.tallier.merge(store.Day, stored, day.runs); err == nil {
			busy = append(busy, day)
		}
		return data, err
	})
	oldest := minuteOf(r.now.Add(-minutesKept))
	for _, span := range []int64{store.Quarter, store.Minute} {
		if err != nil {
			break
		}
		buckets := slices.DeleteFunc(split(busy, span), func(p pile) bool { return span == store.Minute && p.Start < oldest })
		err = r.rewrite(ctx, span, buckets, func(p pile, stored []byte) ([]byte, error) { return r.tallier.merge(span, stored, p.runs) })
	}
	return err
}

// addToFew returns a day's sheet with the runs added or, if that would be too
// many clicks, all of the day's clicks as runs.
func (r *roller) addToFew(stored []byte, runs []run) (data []byte, all []run, err error) {
	var few []click
	if stored != nil {
		if few, err = r.decode(make([]click, 0, fewClicks), stored); err != nil {
			return nil, nil, err
		}
	}
	n := len(few)
	for _, added := range runs {
		n += len(added.clicks)
	}
	if n > fewClicks {
		return nil, appendRuns(slices.Clone(runs), few), nil
	}
	few = joinRuns(few, runs)
	for i := range few {
		// This row outlives the single clicks, and must not tell more than a roll-up.
		few[i].at = timeOf(minuteOf(few[i].at))
	}
	return r.encode(sheetWithVisitors, few), nil, nil
}

func (r *roller) rewrite(ctx context.Context, span int64, piles []pile, merge func(pile, []byte) ([]byte, error)) error {
	for piles := range slices.Chunk(piles, 512) {
		buckets := make([]store.Bucket, len(piles))
		for i, p := range piles {
			buckets[i] = p.Bucket
		}
		stored, err := r.tx.OwnRollups(ctx, span, buckets)
		if err != nil {
			return err
		}
		rollups := make([]store.Rollup, len(piles))
		for i, p := range piles {
			rollups[i].Bucket = p.Bucket
			if rollups[i].Data, err = merge(p, stored[i]); errors.Is(err, errDamaged) {
				// Waiting would not mend it, and would hold up every other link's clicks.
				slog.Error("a damaged roll-up starts afresh; check the database's disk", "of", p.Name, "at", timeOf(p.Start).UTC())
				rollups[i].Data, err = merge(p, nil)
			}
			if err != nil {
				return err
			}
			r.pacer.Step()
		}
		if err := r.tx.PutRollups(ctx, span, rollups); err != nil {
			return err
		}
	}
	return nil
}
