package manage

import (
	"cmp"
	"context"
	"slices"

	"hop/internal/click"
	"hop/internal/link"
	"hop/internal/search"
)

// ListQuery asks for links. Every field may be empty.
type ListQuery struct {
	Q      string `query:"q" json:"q,omitempty" doc:"Words that the name, target, title or tags must all have. The last may be the start of a word."`
	Tag    string `query:"tag" json:"tag,omitempty" doc:"Only links with this tag."`
	Domain string `query:"domain" json:"domain,omitempty" doc:"Only links on this short domain."`
	State  string `query:"state" json:"state,omitempty" doc:"active, scheduled, expired, exhausted, disabled or blocked."`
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
	if _, _, short := s.shortURL(q.Q); short {
		find = s.named(actor, q.Q)
	}
	found, err := find(ctx, filter, after, size+1)
	if err != nil {
		return nil, err
	}
	page := &LinkPage{}
	if len(found) > size {
		// The next page starts past this one's last place, which two imported links can share.
		if size = slices.IndexFunc(found, func(f placed) bool { return f.place == found[size].place }); size == 0 {
			size = len(found)
		}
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
	f = search.Filter{Workspace: actor.Workspace, State: link.State(q.State), Now: link.Now(), Screen: s.Screen.Link}
	if !slices.Contains([]link.State{"", link.Active, link.Scheduled, link.Expired, link.Exhausted, link.Disabled, link.Blocked}, f.State) {
		return f, link.Errorf(link.Invalid, "state", "%.64q is not a state; use active, scheduled, expired, exhausted, disabled or blocked", q.State)
	}
	if f.Query, err = search.ParseQuery(q.Q); err != nil {
		return f, err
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

// named finds the link with a short URL.
func (s *Service) named(actor Actor, shortURL string) func(context.Context, search.Filter, place, int) ([]placed, error) {
	return func(ctx context.Context, filter search.Filter, _ place, _ int) ([]placed, error) {
		l, err := s.find(ctx, actor, Ref{Code: shortURL})
		if kind := link.KindOf(err); kind == link.NotFound || kind == link.Gone {
			return nil, nil
		}
		if filter.Query = (search.Query{}); err != nil || !filter.Matches(l) {
			return nil, err
		}
		return []placed{{Link: l}}, nil
	}
}

func (s *Service) newest(ctx context.Context, filter search.Filter, after place, n int) ([]placed, error) {
	links, err := s.Store.Newest(ctx, filter, after.Seq, n)
	found := make([]placed, len(links))
	for i, l := range links {
		found[i] = placed{l, place{Seq: l.Seq()}}
	}
	return found, err
}
