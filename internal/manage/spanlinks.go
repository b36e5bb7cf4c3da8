package manage

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"hop/internal/click"
	"hop/internal/link"
	"hop/internal/search"
)

const (
	// maxSorted is how many links a list can have if no index has its order, and
	// how far a Span can reach if no index has its positions.
	maxSorted = 10_000
	// How far beyond a Span a list is counted: in an index, and by reading links.
	countAhead = 100_000
	readAhead  = 1000
)

// LinkKey is what links are sorted by.
type LinkKey int

// The keys.
const (
	ByCreation LinkKey = iota
	ByClicks
	ByCode
	ByTarget
	ByTitle
)

// Order is the order of a list.
type Order[Key ~int] struct {
	By        Key
	Ascending bool
}

// LinkSpan finds links by position. In a long list Total is a lower bound, which
// lies beyond the Span.
func (s *Service) LinkSpan(ctx context.Context, actor Actor, selection Selection, order Order[LinkKey], span Span) (page Counted[*Link], err error) {
	if err := cmp.Or(actor.Need(Read), span.check(MaxPage)); err != nil {
		return page, err
	}
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	q, err := s.selector(ctx, actor, selection)
	if err != nil {
		return page, err
	}
	var found Counted[*link.Link]
	switch {
	case order.By == ByCreation && q.indexed():
		found, err = s.indexedSpan(ctx, q, order.Ascending, span)
	case span.end() > maxSorted:
		err = link.Errorf(link.Invalid, "page", "with this filter or order, pages reach the first %d links; narrow the list by date", maxSorted)
	case order == Order[LinkKey]{By: ByCreation}:
		var links []*link.Link
		links, err = s.gather(ctx, q, span.end()+readAhead)
		found = cut(links, span)
	case order == Order[LinkKey]{By: ByClicks} && q.simple():
		found, err = s.rankedSpan(ctx, q, span)
	default:
		found, err = s.sortedSpan(ctx, q, order, span)
	}
	if err != nil {
		return page, err
	}
	views, err := s.viewAll(ctx, found.Items...)
	return Counted[*Link]{views, found.Total}, err
}

// count returns the length of a list, or a lower bound that lies beyond the span.
func (s *Service) count(ctx context.Context, q *selector, span Span) (int, error) {
	switch filter := q.filters[0]; {
	case !q.indexed():
		links, err := s.gather(ctx, q, span.end()+readAhead)
		return len(links), err
	case filter.Tag != "":
		return s.fewestMatches(ctx, filter)
	default:
		return s.Store.CountLinks(ctx, filter.Workspace, span.Offset+countAhead)
	}
}

func (s *Service) indexedSpan(ctx context.Context, q *selector, oldestFirst bool, span Span) (found Counted[*link.Link], err error) {
	filter := q.filters[0]
	seqs, err := s.Store.Seqs(ctx, filter.Workspace, filter.Tag, oldestFirst, span.Offset, span.Limit)
	if err == nil && len(seqs) > 0 {
		found.Items, err = s.withSeqs(ctx, filter, seqs)
	}
	slices.SortFunc(found.Items, directed(oldestFirst, link.CompareAge))
	if surplus := len(found.Items) - len(seqs); surplus > 0 && err == nil {
		// The index does not tell links with one Seq apart. Some of the first may belong to the page before.
		var earlier []int64
		back := min(surplus, span.Offset)
		earlier, err = s.Store.Seqs(ctx, filter.Workspace, filter.Tag, oldestFirst, span.Offset-back, back)
		shown := slices.DeleteFunc(earlier, func(seq int64) bool { return seq != seqs[0] })
		found.Items = found.Items[len(shown):][:len(seqs)]
	}
	if err == nil {
		found.Total, err = s.count(ctx, q, span)
	}
	return found, err
}

// withSeqs returns all of a filter's links from the highest of some Seqs to the lowest.
func (s *Service) withSeqs(ctx context.Context, filter search.Filter, seqs []int64) (all []*link.Link, err error) {
	lowest := slices.Min(seqs)
	for before := slices.Max(seqs) + 1; before > lowest; before = all[len(all)-1].Seq() {
		links, err := s.Store.Newest(ctx, filter, before, len(seqs))
		if err != nil {
			return nil, err
		}
		if all = append(all, links...); len(links) == 0 {
			break
		}
	}
	return slices.DeleteFunc(all, func(l *link.Link) bool { return l.Seq() < lowest }), nil
}

func (s *Service) rankedSpan(ctx context.Context, q *selector, span Span) (found Counted[*link.Link], err error) {
	ranked, _, err := s.mostClicked(ctx, q.filters[0], place{Rank: click.Top, ByClicks: true}, span.end(), math.MaxInt)
	for _, p := range cut(ranked, span).Items {
		found.Items = append(found.Items, p.Link)
	}
	if err == nil {
		found.Total, err = s.count(ctx, q, span)
	}
	return found, err
}

// gatherAll returns all of a selector's links, newest first.
func (s *Service) gatherAll(ctx context.Context, q *selector) ([]*link.Link, error) {
	links, err := s.gather(ctx, q, maxSorted+1)
	if len(links) > maxSorted {
		return nil, link.Errorf(link.Invalid, "", "this takes up to %d links, and there are more; narrow the list, or sort it by the newest", maxSorted)
	}
	return links, err
}

// sortedSpan sorts in memory. Among equals the newest link comes first.
func (s *Service) sortedSpan(ctx context.Context, q *selector, order Order[LinkKey], span Span) (found Counted[*link.Link], err error) {
	links, err := s.gatherAll(ctx, q)
	if err != nil {
		return found, err
	}
	// A key has a number or a text, by the order.
	type key struct {
		number int64
		text   string
	}
	keys, clicks := make(map[*link.Link]key, len(links)), make([]int64, len(links))
	if order.By == ByClicks {
		if clicks, err = s.Clicks.Totals(ctx, refsOf(links)...); err != nil {
			return found, err
		}
	}
	for i, l := range links {
		k := [...]key{ByCreation: {number: l.Seq()}, ByClicks: {number: clicks[i]}, ByCode: {text: l.Name}, ByTarget: {text: l.Target}, ByTitle: {text: l.Title}}[order.By]
		keys[l] = key{k.number, strings.ToLower(k.text)}
	}
	slices.SortStableFunc(links, directed(order.Ascending, func(a, b *link.Link) int {
		return cmp.Or(cmp.Compare(keys[a].number, keys[b].number), strings.Compare(keys[a].text, keys[b].text))
	}))
	return cut(links, span), nil
}

// CountLinks counts all of the workspace's links, in a time that grows with them.
func (s *Service) CountLinks(ctx context.Context, actor Actor) (int, error) {
	if err := actor.Need(Read); err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	return s.Store.CountLinks(ctx, actor.Workspace, math.MaxInt)
}
