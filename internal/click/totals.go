package click

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"hop/internal/link"
	"hop/internal/store"
)

// rankedJournal is the most clicks that a ranking reads from the journal. On a
// server that is busier than that, the order follows as they are folded.
const rankedJournal = 20_000

// journaled calls visit with those of the links' clicks that have not been
// folded yet, and with the index of their link.
func journaled(ctx context.Context, tx store.Clicks, s *sheets, refs []LinkRef, visit func(int, []click)) error {
	members := map[int64][]int{}
	for i, ref := range refs {
		members[ref.part()] = append(members[ref.part()], i)
	}
	indexes, keys := map[value]int{}, map[int64][][]byte{}
	var clicks []click
	return tx.Journal(ctx, slices.Collect(maps.Keys(members)), func(part int64, data []byte) (err error) {
		if keys[part] == nil {
			for _, i := range members[part] {
				key := refs[i].appendKey(nil)
				keys[part], indexes[s.byKey(key)] = append(keys[part], key), i
			}
		}
		// Looking for a few keys costs less than decoding.
		if len(keys[part]) <= 8 && !slices.ContainsFunc(keys[part], func(key []byte) bool { return bytes.Contains(data, key) }) {
			return nil
		}
		clicks, err = s.decode(clicks[:0], data)
		for rest := clicks; len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[n].values[target] == rest[0].values[target] {
				n++
			}
			if i, ok := indexes[rest[0].values[target]]; ok {
				visit(i, rest[:n])
			}
			rest = rest[n:]
		}
		return err
	})
}

func subjectsOf(refs []LinkRef) []store.Subject {
	subjects := make([]store.Subject, len(refs))
	for i, ref := range refs {
		subjects[i] = ref.subject()
	}
	return subjects
}

// Totals returns the number of people's clicks that each link has ever had.
func (l *Ledger) Totals(ctx context.Context, refs ...LinkRef) (totals []int64, err error) {
	err = l.Store.ReadClicks(ctx, func(tx store.Clicks) error {
		if totals, err = tx.Totals(ctx, subjectsOf(refs)); err != nil {
			return err
		}
		waiting := map[link.ID]int64{}
		err := journaled(ctx, tx, newSheets(nil), refs, func(i int, clicks []click) { waiting[refs[i].ID] += people(clicks) })
		for i, ref := range refs {
			totals[i] += waiting[ref.ID]
		}
		return err
	})
	return totals, err
}

// Carry adds to the links' totals the clicks that they were imported with, unless that has been done.
// Only of links that are old can it have been, perhaps by another region.
func (l *Ledger) Carry(ctx context.Context, links []*link.Link, old bool) error {
	if len(links) == 0 {
		return nil
	}
	totals := make([]store.Total, len(links))
	for i, carrier := range links {
		totals[i] = store.Total{Subject: RefOf(&carrier.Route).subject(), Workspace: carrier.Workspace, Clicks: carrier.CarriedClicks}
	}
	// A fold takes its rows in this order too.
	slices.SortFunc(totals, func(a, b store.Total) int { return cmp.Compare(a.ID, b.ID) })
	totals = slices.Compact(totals)
	return l.Store.WriteClicks(ctx, l.Region, func(tx store.Clicks) (err error) {
		if old {
			totals, err = tx.Uncarried(ctx, totals)
		}
		return cmp.Or(err, tx.CarryTotals(ctx, totals))
	})
}

// Rank is a place in the order of the most clicked links.
type Rank struct {
	Clicks int64
	ID     link.ID
}

// Top comes before every link.
var Top = Rank{Clicks: math.MaxInt64}

// Compare is negative if r comes before other.
func (r Rank) Compare(other Rank) int {
	return cmp.Or(cmp.Compare(other.Clicks, r.Clicks), cmp.Compare(subjectID(other.ID), subjectID(r.ID)))
}

// Ranked is a link that has clicks.
type Ranked struct {
	Rank
	Fold string
}

// Ranking returns the next n of a workspace's clicked links after a rank, deleted ones included.
func (l *Ledger) Ranking(ctx context.Context, workspace link.ID, after Rank, n int) (ranking []Ranked, err error) {
	err = l.Store.ReadClicks(ctx, func(tx store.Clicks) error {
		recent, err := recentTotals(ctx, tx, workspace)
		if err != nil {
			return err
		}
		stored, err := tx.Ranking(ctx, store.Total{Subject: store.Subject{ID: subjectID(after.ID)}, Workspace: workspace, Clicks: after.Clicks}, n+len(recent))
		for _, t := range stored {
			if _, outdated := recent[t.Subject]; !outdated {
				recent[t.Subject] = t.Clicks
			}
		}
		for subject, clicks := range recent {
			if rank := (Rank{clicks, subject.ID & idMask}); after.Compare(rank) < 0 {
				ranking = append(ranking, Ranked{rank, subject.Name})
			}
		}
		return err
	})
	slices.SortFunc(ranking, func(a, b Ranked) int { return a.Compare(b.Rank) })
	return ranking[:min(n, len(ranking))], err
}

// recentTotals returns the whole totals of a workspace's links that have clicks in the journal.
func recentTotals(ctx context.Context, tx store.Clicks, workspace link.ID) (map[store.Subject]int64, error) {
	totals := map[store.Subject]int64{}
	if size, err := tx.JournalSize(ctx); size == 0 || size > rankedJournal {
		return totals, err
	}
	s, all, counts := newSheets(nil), make([]int64, parts), map[value]int64{}
	for part := range all {
		all[part] = int64(part)
	}
	err := tx.Journal(ctx, all, func(_ int64, data []byte) (err error) {
		s.decoded, err = s.decode(s.decoded, data)
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, c := range s.decoded {
		if !c.bot {
			counts[c.values[target]]++
		}
	}
	for id, clicks := range counts {
		if ref := parseRef(s.name(id)); ref.Workspace == workspace {
			totals[ref.subject()] = clicks
		}
	}
	subjects := slices.Collect(maps.Keys(totals))
	stored, err := tx.Totals(ctx, subjects)
	for i, subject := range subjects {
		totals[subject] += stored[i]
	}
	return totals, err
}
