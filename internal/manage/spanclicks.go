package manage

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"hop/internal/click"
	"hop/internal/link"
)

const (
	// maxVisits is how many of the newest single clicks a list by position holds.
	maxVisits = 50_000
	// maxVisited is how many links such a list can merge. Each has a log of its own.
	maxVisited = 1000
)

// LoggedClick is a single click and its link.
type LoggedClick struct {
	*click.Click
	ShortURL string
}

// VisitQuery asks for single clicks by position, newest first.
type VisitQuery struct {
	Dates
	HideBots bool
	Span
}

// LinkVisits returns single clicks on a link.
func (s *Service) LinkVisits(ctx context.Context, actor Actor, ref Ref, q VisitQuery) (page Counted[LoggedClick], err error) {
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	l, err := s.read(ctx, actor, ref)
	if err = cmp.Or(err, q.check(MaxSpan)); err != nil {
		return page, err
	}
	return s.visits(ctx, []click.LinkRef{click.RefOf(&l.Route)}, q)
}

// GroupVisits returns single clicks on the workspace's links, or on those of a tag
// or a domain. It leaves out the links that only robots asked for in those dates.
func (s *Service) GroupVisits(ctx context.Context, actor Actor, tag, domain string, q VisitQuery) (page Counted[LoggedClick], err error) {
	if err := cmp.Or(actor.Need(Read), q.check(MaxSpan)); err != nil {
		return page, err
	}
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	selection := Selection{Domain: domain}
	if tag != "" {
		selection.With.Names = []string{tag}
	}
	group, err := s.selector(ctx, actor, selection)
	if err != nil {
		return page, err
	}
	if name := group.filters[0].Tag; name != "" {
		if found, err := s.tag(ctx, actor, name); err != nil || found.Links == 0 {
			return page, cmp.Or(err, link.Errorf(link.NotFound, "", "no link has the tag %q", name))
		}
	}
	refs, err := s.visited(ctx, actor, group, q.Dates)
	if err != nil {
		return page, err
	}
	return s.visits(ctx, refs, q)
}

// logged returns the part of some dates for which single clicks can exist, in RFC 3339.
func (s *Service) logged(d Dates) (from, to string, some bool) {
	now := time.Now()
	// The hour allows for a node whose clock is ahead.
	if end := now.Add(time.Hour); d.To.IsZero() || d.To.After(end) {
		d.To = end
	}
	d.From = later(d.From, now.Add(-min(s.Clicks.LogRetention, (click.MaxBuckets-2)*24*time.Hour))).Truncate(time.Millisecond)
	return d.From.UTC().Format(time.RFC3339Nano), d.To.UTC().Format(time.RFC3339Nano), d.From.Before(d.To)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// visited returns those of a group's links that people have clicked.
func (s *Service) visited(ctx context.Context, actor Actor, group *selector, dates Dates) (refs []click.LinkRef, err error) {
	from, to, some := s.logged(dates)
	if !some {
		return nil, nil
	}
	period, err := click.ParsePeriod(click.Query{From: from, To: to}, time.Now())
	if err != nil {
		return nil, err
	}
	var stats *click.Stats
	var top []click.Leader
	if filter := group.filters[0]; filter.Tag == "" {
		domains, _ := s.statsDomains(actor, filter.Domain)
		stats, top, err = s.Clicks.WorkspaceStats(ctx, actor.Workspace, domains, period, maxVisited)
	} else {
		var links []*link.Link
		if links, err = s.gatherAll(ctx, group); err == nil {
			stats, top, err = s.Clicks.GroupStats(ctx, refsOf(links), period, maxVisited)
		}
	}
	if err != nil {
		return nil, err
	}
	var covered int64
	for _, leader := range top {
		refs, covered = append(refs, leader.LinkRef), covered+leader.Clicks
	}
	if covered < stats.Clicks {
		return nil, link.Errorf(link.Invalid, "", "these visits are spread over too many links to list; choose shorter dates, a tag or one link")
	}
	return refs, nil
}

// visits merges the logs of some links.
func (s *Service) visits(ctx context.Context, refs []click.LinkRef, q VisitQuery) (page Counted[LoggedClick], err error) {
	var all []LoggedClick
	// Every page must agree on the order within a millisecond, as one link's log does.
	trim := func() {
		slices.SortStableFunc(all, func(a, b LoggedClick) int {
			return cmp.Or(b.Time.Compare(a.Time), strings.Compare(a.ShortURL, b.ShortURL))
		})
		if len(all) >= maxVisits {
			all, q.From = all[:maxVisits], all[maxVisits-1].Time
		}
	}
	for _, ref := range refs {
		from, to, some := s.logged(q.Dates)
		if !some {
			break
		}
		domain, err := s.domainWithID(ctx, ref.Domain)
		if err != nil {
			return page, err
		}
		clicks, _, err := s.Clicks.Log(ctx, ref, click.LogQuery{From: from, To: to}, maxVisits)
		if err != nil {
			return page, err
		}
		shortURL := domain.ShortURL(ref.Name)
		for _, c := range clicks {
			all = append(all, LoggedClick{&c, shortURL})
		}
		if len(all) > maxVisits {
			trim()
		}
	}
	trim()
	return cut(slices.DeleteFunc(all, func(v LoggedClick) bool { return q.HideBots && v.Bot }), q.Span), nil
}
