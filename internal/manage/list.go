package manage

import (
	"cmp"
	"context"
	"slices"

	"hop/internal/click"
	"hop/internal/link"
	"hop/internal/search"
	"hop/internal/store"
)

// ListQuery asks for links. Every field may be empty.
type ListQuery struct {
	Q      string `query:"q" json:"q,omitempty" doc:"Words that the name, target, title or tags must all have. The last may be the start of a word."`
	Tag    string `query:"tag" json:"tag,omitempty" doc:"Only links with this tag."`
	Domain string `query:"domain" json:"domain,omitempty" doc:"Only links on this short domain."`
	State  string `query:"state" json:"state,omitempty" doc:"active, scheduled, expired or disabled."`
	Sort   string `query:"sort" json:"sort,omitempty" doc:"newest (the default) or clicks."`
	Page
}

// LinkPage is a page of links.
type LinkPage struct {
	Links []*Link `json:"links" nullable:"false"`
	Next
}

// place is where a link stands in a list. Links without clicks go by Seq.
type place struct {
	click.Rank
	Seq      int64
	ByClicks bool
}

type placed struct {
	*link.Link
	place place
}

// List finds links.
func (s *Service) List(ctx context.Context, actor Actor, q ListQuery) (*LinkPage, error) {
	if err := actor.Need(Read); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	filter, err := s.filter(ctx, actor, q)
	if err != nil {
		return nil, err
	}
	after, find := place{}, s.newest
	switch q.Sort {
	case "", "newest":
	case "clicks":
		after, find = place{Rank: click.Top, ByClicks: true}, s.mostClicked
	default:
		return nil, link.Errorf(link.Invalid, "sort", "%.64q is not an order; use newest or clicks", q.Sort)
	}
	size, err := open(q.Page, &after)
	if err == nil && after.ByClicks != (q.Sort == "clicks") {
		err = errCursor
	}
	if err != nil {
		return nil, err
	}
	found, err := find(ctx, filter, after, size+1)
	if err != nil {
		return nil, err
	}
	page := &LinkPage{}
	if len(found) > size {
		found, page.Next = found[:size], nextAt(found[size-1].place)
	}
	links := make([]*link.Link, len(found))
	for i, f := range found {
		links[i] = f.Link
	}
	if page.Links, err = s.viewAll(ctx, links...); after.ByClicks {
		// Clicks may have come in since the order was read.
		slices.SortStableFunc(page.Links, func(a, b *Link) int { return cmp.Compare(b.Clicks, a.Clicks) })
	}
	return page, err
}

func (s *Service) filter(ctx context.Context, actor Actor, q ListQuery) (f search.Filter, err error) {
	f = search.Filter{Workspace: actor.Workspace, State: link.State(q.State), Now: link.Now()}
	if !slices.Contains([]link.State{"", link.Active, link.Scheduled, link.Expired, link.Disabled}, f.State) {
		return f, link.Errorf(link.Invalid, "state", "%.64q is not a state; use active, scheduled, expired or disabled", q.State)
	}
	if f.Query, err = search.ParseQuery(q.Q); err != nil {
		return f, err
	}
	if d, name, ok := s.shortURL(q.Q); ok {
		f.Query, err = search.ParseQuery(name + " ")
		f.Domain = d.ID
	}
	if err == nil && q.Tag != "" {
		f.Tag, err = link.ParseTag("tag", q.Tag)
	}
	if err == nil && q.Domain != "" {
		d, err := s.domain(ctx, q.Domain)
		if err != nil {
			return f, err
		}
		f.Domain = d.ID
	}
	return f, err
}

func (s *Service) newest(ctx context.Context, filter search.Filter, after place, n int) ([]placed, error) {
	links, err := s.Store.Newest(ctx, filter, after.Seq, n)
	found := make([]placed, len(links))
	for i, l := range links {
		found[i] = placed{l, place{Seq: l.Seq()}}
	}
	return found, err
}

// mostClicked has two ways, and takes turns at them with ever longer steps until
// one arrives. Going down the workspace's ranking soon fills a page if the
// filter finds many links. If it finds few, they are soon all read and sorted.
func (s *Service) mostClicked(ctx context.Context, filter search.Filter, after place, n int) ([]placed, error) {
	var ranked, matches []placed
	rank, rankingDone, seq := after.Rank, after.Seq != 0, after.Seq
	for step := n; ; step = min(4*step, 50_000) {
		if !rankingDone {
			ranking, err := s.Clicks.Ranking(ctx, filter.Workspace, rank, step)
			if err == nil {
				ranked, err = s.appendRanked(ctx, ranked, filter, ranking)
			}
			if err != nil || len(ranked) >= n {
				return ranked[:min(n, len(ranked))], err
			}
			if rankingDone = len(ranking) < step; !rankingDone {
				rank = ranking[step-1].Rank
			}
		}
		links, err := s.Store.Newest(ctx, filter, seq, step)
		if err != nil {
			return nil, err
		}
		totals, err := s.Clicks.Totals(ctx, refsOf(links)...)
		if err != nil {
			return nil, err
		}
		for i, l := range links {
			p := place{Seq: l.Seq(), ByClicks: true}
			if seq = p.Seq; totals[i] > 0 {
				p = place{Rank: click.Rank{Clicks: totals[i], ID: l.ID}, ByClicks: true}
			}
			if p.Seq != 0 || (after.Seq == 0 && after.Compare(p.Rank) < 0) {
				matches = append(matches, placed{l, p})
			}
		}
		// With all clicked links known, the newest of the others complete the page.
		best := merge(ranked, matches)
		if matches = best[:min(n, len(best))]; len(links) < step || (rankingDone && len(best) >= n) {
			return matches, nil
		}
	}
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
