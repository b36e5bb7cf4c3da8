package click

import (
	"context"

	"hop/internal/link"
	"hop/internal/store"
)

// Trends returns, for each of some distinct links, people's clicks on each of the last UTC days.
func (l *Ledger) Trends(ctx context.Context, refs []LinkRef, days int, now link.Time) ([][]int64, error) {
	trends, index := make([][]int64, len(refs)), map[int64]int{}
	for i, ref := range refs {
		trends[i], index[subjectID(ref.ID)] = make([]int64, days), i
	}
	to := startOf(minuteOf(now), store.Day) + store.Day
	from, s := to-int64(days)*store.Day, newSheets(nil)
	add := func(i int, minute, people int64) {
		if from <= minute && minute < to {
			trends[i][(minute-from)/store.Day] += people
		}
	}
	return trends, l.Store.ReadClicks(ctx, func(tx store.Clicks) error {
		err := tx.Days(ctx, subjectsOf(refs), from, to, func(day store.Rollup) (err error) {
			if tally, notTally := parseTally(day.Data); notTally == nil {
				return tally.eachSlot(func(_ int64, s slot) { add(index[day.ID], day.Start, s.people) })
			}
			s.decoded, err = s.decode(s.decoded[:0], day.Data)
			add(index[day.ID], day.Start, people(s.decoded))
			return err
		})
		if err != nil {
			return err
		}
		return journaled(ctx, tx, s, refs, func(i int, clicks []click) {
			for n := range clicks {
				add(i, minuteOf(clicks[n].at), people(clicks[n:n+1]))
			}
		})
	})
}
