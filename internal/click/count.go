package click

import (
	"cmp"
	"context"
	"math"
	"slices"

	"hop/internal/link"
	"hop/internal/store"
)

// Count is the redirects of people and of robots. It costs far less than Stats.
type Count struct{ People, Bots int64 }

// Add adds other to c.
func (c *Count) Add(other Count) { c.People, c.Bots = c.People+other.People, c.Bots+other.Bots }

func countOf(clicks []click) Count {
	n := people(clicks)
	return Count{n, int64(len(clicks)) - n}
}

// countDay reads a day's roll-up, in either of its forms.
func (s *sheets) countDay(data []byte) (c Count, err error) {
	if tally, notTally := parseTally(data); notTally == nil {
		err = tally.eachSlot(func(_ int64, s slot) { c.Add(Count{s.people, s.bots}) })
		return c, err
	}
	s.decoded, err = s.decode(s.decoded[:0], data)
	return countOf(s.decoded), err
}

// Counts returns all redirects so far, for each of some distinct links.
func (l *Ledger) Counts(ctx context.Context, refs []LinkRef) ([]Count, error) {
	counts := make([]Count, len(refs))
	return counts, l.countLinks(ctx, refs, 0, math.MaxInt64, func(i int, _ int64, c Count) { counts[i].Add(c) })
}

// Trends returns, for each of some distinct links, people's clicks on each of the last UTC days.
func (l *Ledger) Trends(ctx context.Context, refs []LinkRef, days int, now link.Time) ([][]int64, error) {
	trends := make([][]int64, len(refs))
	for i := range trends {
		trends[i] = make([]int64, days)
	}
	to := startOf(minuteOf(now), store.Day) + store.Day
	from := to - int64(days)*store.Day
	return trends, l.countLinks(ctx, refs, from, to, func(i int, minute int64, c Count) { trends[i][(minute-from)/store.Day] += c.People })
}

// countLinks calls add with the clicks of the UTC days in [from, to), a few at a
// time, and with their link's index and a minute of their day.
func (l *Ledger) countLinks(ctx context.Context, refs []LinkRef, from, to int64, add func(i int, minute int64, c Count)) error {
	s, subjects, index := newSheets(nil), subjectsOf(refs), make(map[int64]int, len(refs))
	for i, subject := range subjects {
		index[subject.ID] = i
	}
	// In this order their rows are neighbours.
	slices.SortFunc(subjects, func(a, b store.Subject) int { return cmp.Compare(a.ID, b.ID) })
	return l.Store.ReadClicks(ctx, func(tx store.Clicks) error {
		err := tx.Days(ctx, subjects, from, to, func(day store.Rollup) error {
			c, err := s.countDay(day.Data)
			add(index[day.ID], day.Start, c)
			return err
		})
		if err != nil {
			return err
		}
		return journaled(ctx, tx, s, refs, func(i int, clicks []click) {
			for n := range clicks {
				if minute := minuteOf(clicks[n].at); from <= minute && minute < to {
					add(i, minute, countOf(clicks[n:n+1]))
				}
			}
		})
	})
}

// WorkspaceCount returns all of a workspace's redirects so far on the given domains.
func (l *Ledger) WorkspaceCount(ctx context.Context, workspace link.ID, domains []link.ID) (Count, error) {
	return l.countAll(ctx, workspaceSubjects(workspace, domains))
}

// UnknownCount returns how often the domains have been asked for a name in vain. Only people count.
func (l *Ledger) UnknownCount(ctx context.Context, domains []link.ID) (Count, error) {
	return l.countAll(ctx, unknownSubjects(domains))
}

func (l *Ledger) countAll(ctx context.Context, subjects []store.Subject) (sum Count, err error) {
	s := newSheets(nil)
	err = l.Store.ReadClicks(ctx, func(tx store.Clicks) error {
		return tx.Days(ctx, subjects, 0, math.MaxInt64, func(day store.Rollup) error {
			c, err := s.countDay(day.Data)
			sum.Add(c)
			return err
		})
	})
	return sum, err
}
