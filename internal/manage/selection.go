package manage

import (
	"context"
	"slices"
	"time"

	"hop/internal/link"
	"hop/internal/search"
)

const (
	// maxAnyTags is low because each tag takes a search of its own.
	maxAnyTags = 10
	// maxPassed is how many links a Selection can read only to leave them out.
	maxPassed = 100_000
)

// Selection describes links in more ways than a ListQuery. Every field may be empty.
type Selection struct {
	Q, Domain string
	// With keeps the links that it matches, and Without leaves them out.
	With, Without              TagSet
	Created                    Dates
	HideExpired, HideExhausted bool
}

// TagSet matches the links that have any of its tags, or all of them.
type TagSet struct {
	Names []string
	All   bool
}

func (t TagSet) matches(l *link.Link) bool {
	has := func(tag string) bool { return slices.Contains(l.Tags, tag) }
	return slices.ContainsFunc(t.Names, has) && (!t.All || !slices.ContainsFunc(t.Names, func(tag string) bool { return !has(tag) }))
}

// selector is a checked Selection. Each of its links is found by one of the filters.
type selector struct {
	Selection
	filters []search.Filter
}

func (s *Service) selector(ctx context.Context, actor Actor, q Selection) (*selector, error) {
	filter, err := s.filter(ctx, actor, ListQuery{Q: q.Q, Domain: q.Domain})
	if err == nil {
		q.With.Names, err = link.ParseTags(q.With.Names)
	}
	if err == nil {
		q.Without.Names, err = link.ParseTags(q.Without.Names)
	}
	if err != nil {
		return nil, err
	}
	tags := q.With.Names
	switch {
	case len(tags) == 0:
		tags = []string{""}
	case q.With.All:
		tags = tags[:1]
	case len(tags) > maxAnyTags:
		return nil, link.Errorf(link.Invalid, "tags", "a list can ask for any of %d tags at most, and this one asks for %d", maxAnyTags, len(tags))
	}
	sel := &selector{Selection: q}
	for _, filter.Tag = range tags {
		sel.filters = append(sel.filters, filter)
	}
	return sel, nil
}

// simple reports whether the first filter finds exactly the selector's links.
func (q *selector) simple() bool {
	return len(q.With.Names) <= 1 && len(q.Without.Names) == 0 && q.Created == Dates{} && !q.HideExpired && !q.HideExhausted
}

// indexed reports whether one index has exactly the selector's links, in order.
func (q *selector) indexed() bool {
	return q.simple() && q.filters[0].Domain == 0 && q.filters[0].Query.Empty()
}

// keeps has the conditions that the filters lack.
func (q *selector) keeps(l *link.Link) bool {
	expired, exhausted := l.ExpiresAt != 0 && l.ExpiresAt <= q.filters[0].Now, l.MaxClicks != 0 && l.SpentClicks >= l.MaxClicks
	if (q.HideExpired && expired) || (q.HideExhausted && exhausted) {
		return false
	}
	return q.Created.has(l.CreatedAt.UTC()) && (len(q.With.Names) == 0 || q.With.matches(l)) && !q.Without.matches(l)
}

// seqs returns bounds on the Seq of the selector's links. before is zero for none.
func (q *selector) seqs() (from, before int64) {
	// A time far from now would overflow.
	latest := q.filters[0].Now.Add(24 * time.Hour)
	seq := func(t time.Time, id link.ID) int64 {
		return (&link.Link{Route: link.Route{ID: id}, CreatedAt: min(max(link.At(t), 0), latest)}).Seq()
	}
	if !q.Created.To.IsZero() {
		before = seq(q.Created.To, -1)
	}
	return seq(q.Created.From, 0), before
}

// gather returns the newest n of a selector's links.
func (s *Service) gather(ctx context.Context, q *selector, n int) (all []*link.Link, err error) {
	passed := 0
	for _, filter := range q.filters {
		from, before := q.seqs()
		for wanted := len(all) + n; len(all) < wanted; {
			step := min(max(wanted-len(all), MaxPage), maxSorted)
			links, err := s.Store.Newest(ctx, filter, before, step)
			if err != nil {
				return nil, err
			}
			for _, l := range links {
				if before = l.Seq(); q.keeps(l) {
					all = append(all, l)
				} else {
					passed++
				}
			}
			if len(links) < step || before < from {
				break
			}
			if passed > maxPassed {
				return nil, link.Errorf(link.Invalid, "", "this list leaves out more than %d links; narrow it by a tag, a word or dates", maxPassed)
			}
		}
		slices.SortFunc(all, func(a, b *link.Link) int { return link.CompareAge(b, a) })
		all = slices.CompactFunc(all, func(a, b *link.Link) bool { return a.ID == b.ID })
		all = all[:min(n, len(all))]
	}
	return all, nil
}
