package manage

import (
	"cmp"
	"context"
	"slices"
	"time"

	"hop/internal/click"
	"hop/internal/link"
	"hop/internal/search"
	"hop/internal/store"
)

// longestStep is the most links that mostClicked holds from one read.
const longestStep = 20_000

// mostClicked has two ways, and takes turns at them with ever longer steps until
// one arrives. Going down the workspace's ranking soon fills a page if the
// filter finds many links. If it finds few, they are soon all read and sorted.
func (s *Service) mostClicked(ctx context.Context, filter search.Filter, after place, n int) ([]placed, error) {
	// Reading the links is put off until a step could take in a good part of them.
	fewest, err := s.fewestMatches(ctx, filter)
	var ranked, matches []placed
	rank, rankingDone, seq := after.Rank, after.Seq != 0, after.Seq
	// A match can cost one row or thousands, so the turn goes to the way that has had less time.
	var rankingLead time.Duration
	for step, batch := n, min(2*n, longestStep); err == nil; {
		start := time.Now()
		if rankingDone || (rankingLead > 0 && fewest <= 8*step) {
			var read int
			if matches, seq, read, err = s.appendNewest(ctx, matches, filter, after, seq, batch); err != nil {
				break
			}
			// With all clicked links known, the newest of the others complete the page.
			best := merge(ranked, matches)
			if matches = best[:min(n, len(best))]; read < batch || (rankingDone && len(best) >= n) {
				return matches, nil
			}
			batch, rankingLead = min(2*batch, longestStep), rankingLead-time.Since(start)
		} else {
			var ranking []click.Ranked
			if ranking, err = s.Clicks.Ranking(ctx, filter.Workspace, rank, step); err == nil {
				ranked, err = s.appendRanked(ctx, ranked, filter, ranking)
			}
			if len(ranked) >= n {
				return ranked[:n], err
			}
			if rankingDone = len(ranking) < step; !rankingDone {
				rank = ranking[step-1].Rank
			}
			step, rankingLead = min(2*step, longestStep), rankingLead+time.Since(start)
		}
	}
	return nil, err
}

// fewestMatches returns how many links a filter is known to find.
func (s *Service) fewestMatches(ctx context.Context, filter search.Filter) (int, error) {
	if filter.Tag == "" || filter.Domain != 0 || filter.State != "" || !filter.Query.Empty() {
		return 0, nil
	}
	tag, err := s.tag(ctx, Actor{Workspace: filter.Workspace}, filter.Tag)
	return int(tag.Links), err
}

// appendNewest reads up to n links before seq, and appends those that come after
// a place. It returns the last one's Seq, and how many it read.
func (s *Service) appendNewest(ctx context.Context, found []placed, filter search.Filter, after place, seq int64, n int) ([]placed, int64, int, error) {
	links, err := s.Store.Newest(ctx, filter, seq, n)
	if err != nil {
		return nil, 0, 0, err
	}
	totals, err := s.Clicks.Totals(ctx, refsOf(links)...)
	for i, total := range totals {
		l := links[i]
		p := place{Seq: l.Seq(), ByClicks: true}
		if seq = p.Seq; total > 0 {
			p = place{Rank: click.Rank{Clicks: total, ID: l.ID}, ByClicks: true}
		}
		if p.Seq != 0 || (after.Seq == 0 && after.Compare(p.Rank) < 0) {
			found = append(found, placed{l, p})
		}
	}
	return found, seq, len(links), err
}

// merge returns links in the order of the most clicked, each once.
func merge(a, b []placed) []placed {
	all, seen := slices.Concat(a, b), map[link.ID]bool{}
	slices.SortFunc(all, func(a, b placed) int {
		return cmp.Or(a.place.Compare(b.place.Rank), cmp.Compare(b.place.Seq, a.place.Seq))
	})
	return slices.DeleteFunc(all, func(p placed) bool {
		defer func() { seen[p.ID] = true }()
		return seen[p.ID]
	})
}

func (s *Service) appendRanked(ctx context.Context, found []placed, filter search.Filter, ranking []click.Ranked) ([]placed, error) {
	subjects := make([]store.Subject, len(ranking))
	for i, r := range ranking {
		subjects[i] = store.Subject{ID: r.ID, Name: r.Fold}
	}
	links, err := s.Store.LinksOf(ctx, subjects)
	for i, l := range links {
		if l != nil && filter.Matches(l) {
			found = append(found, placed{l, place{Rank: ranking[i].Rank, ByClicks: true}})
		}
	}
	return found, err
}
