package manage

import (
	"cmp"
	"context"
	"math"
	"slices"

	"hop/internal/click"
	"hop/internal/link"
	"hop/internal/search"
)

// pageReads is how many links a page of the newest is picked from, at most.
const pageReads = 250_000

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
	Links []*Link `json:"links" nullable:"false" doc:"A page with a nextCursor can be short, or empty."`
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
	var after place
	switch q.Sort {
	case "", "newest":
	case "clicks":
		after = place{Rank: click.Top, ByClicks: true}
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
	var found []placed
	page := &LinkPage{}
	if _, _, short := s.shortURL(q.Q); short {
		found, err = s.named(ctx, actor, filter, q.Q)
	} else if after.ByClicks {
		rows := math.MaxInt
		if filter.State == link.Blocked {
			// Neither way has an index for it.
			rows = pageReads
		}
		found, page.Next, err = s.mostClicked(ctx, filter, after, size+1, rows)
	} else {
		found, page.Next, err = s.newest(ctx, filter, after, size+1)
	}
	if err != nil {
		return nil, err
	}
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
	if q.Tag != "" {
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
func (s *Service) named(ctx context.Context, actor Actor, filter search.Filter, shortURL string) ([]placed, error) {
	l, err := s.find(ctx, actor, Ref{Code: shortURL})
	if kind := link.KindOf(err); kind == link.NotFound || kind == link.Gone {
		return nil, nil
	}
	if filter.Query = (search.Query{}); err != nil || !filter.Matches(l) {
		return nil, err
	}
	return []placed{{Link: l}}, nil
}

// newest sets next only if it has given up before it found n links.
func (s *Service) newest(ctx context.Context, filter search.Filter, after place, n int) (found []placed, next Next, err error) {
	links, rest, err := s.Store.Sift(ctx, filter, after.Seq, n, pageReads)
	for _, l := range links {
		found = append(found, placed{l, place{Seq: l.Seq()}})
	}
	if rest != 0 {
		next = nextAt(place{Seq: rest})
	}
	return found, next, err
}
