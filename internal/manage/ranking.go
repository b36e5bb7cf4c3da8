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
//
// It sets next only if it has given up before it found n links: after so many
// rows of the ranking or, past its end, of one step through the links.
func (s *Service) mostClicked(ctx context.Context, filter search.Filter, after place, n, rows int) (_ []placed, next Next, err error) {
	// Reading the links is put off until the ranking has been read for a good part of their number.
	fewest, err := s.fewestMatches(ctx, filter)
	var ranked, matches []placed
	rank, rankingDone, seq := after.Rank, after.Seq != 0, after.Seq
	// A match can cost one row or thousands, so the turn goes to the way that has had less time.
	var rankingLead time.Duration
	for step, batch, passed := n, min(2*n, longestStep), 0; err == nil; {
		start := time.Now()
		if rankingDone || (rankingLead > 0 && fewest <= 8*min(n+passed, longestStep)) {
			links, rest, err := s.Store.Sift(ctx, filter, seq, batch, rows)
			if err == nil {
				matches, err = s.appendAfter(ctx, matches, after, links)
			}
			// With all clicked links known, the newest of the others complete the page.
			best := merge(ranked, matches)
			switch matches = firstPlaces(best, n); {
			case err != nil, rest == 0 && len(links) < batch, rankingDone && len(best) >= n:
				return matches, next, err
			case rest == 0:
				seq = links[len(links)-1].Seq()
			case rankingDone:
				return matches, nextAt(place{Seq: rest, ByClicks: true}), nil
			default:
				seq = rest
			}
			batch, rankingLead = min(2*batch, longestStep), rankingLead-time.Since(start)
		} else {
			var ranking []click.Ranked
			if ranking, err = s.Clicks.Ranking(ctx, filter.Workspace, rank, step); err == nil {
				ranked, err = s.appendRanked(ctx, ranked, filter, ranking)
			}
			if len(ranked) >= n {
				return ranked[:n], next, err
			}
			if rankingDone = len(ranking) < step; !rankingDone {
				if rank, passed = ranking[step-1].Rank, passed+step; passed >= rows {
					return ranked, nextAt(place{Rank: rank, ByClicks: true}), err
				}
			}
			step, rankingLead = min(2*step, longestStep), rankingLead+time.Since(start)
			if len(ranked) > 0 {
				// At the rate so far, this many more fill the page. The matches may have run out, so it keeps some pace.
				step = min(step, n+max(passed*(n-len(ranked))/len(ranked), passed/4))
			}
		}
	}
	return nil, next, err
}

// fewestMatches returns how many links a filter is known to find.
func (s *Service) fewestMatches(ctx context.Context, filter search.Filter) (int, error) {
	if filter.Tag == "" || filter.Domain != 0 || filter.State != "" || !filter.Query.Empty() {
		return 0, nil
	}
	tag, err := s.tag(ctx, Actor{Workspace: filter.Workspace}, filter.Tag)
	return int(tag.Links), err
}

// appendAfter appends those of the links that have no clicks, or rank after a place.
func (s *Service) appendAfter(ctx context.Context, found []placed, after place, links []*link.Link) ([]placed, error) {
	totals, err := s.Clicks.Totals(ctx, refsOf(links)...)
	for i, total := range totals {
		l := links[i]
		if rank := (click.Rank{Clicks: total, ID: l.ID}); total == 0 {
			found = append(found, placed{l, place{Seq: l.Seq(), ByClicks: true}})
		} else if after.Seq == 0 && after.Compare(rank) < 0 {
			found = append(found, placed{l, place{Rank: rank, ByClicks: true}})
		}
	}
	return found, err
}

// merge returns links in the order of the most clicked, each once.
func merge(a, b []placed) []placed {
	all, seen := slices.Concat(a, b), map[link.ID]bool{}
	slices.SortFunc(all, func(a, b placed) int {
		return cmp.Or(a.place.Compare(b.place.Rank), link.CompareAge(b.Link, a.Link))
	})
	return slices.DeleteFunc(all, func(p placed) bool {
		defer func() { seen[p.ID] = true }()
		return seen[p.ID]
	})
}

// firstPlaces returns the first n links, and any that share the last one's place.
func firstPlaces(links []placed, n int) []placed {
	for n < len(links) && links[n].place == links[n-1].place {
		n++
	}
	return links[:min(n, len(links))]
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
