package manage

import (
	"context"
	"time"

	"hop/internal/click"
	"hop/internal/link"
	"hop/internal/search"
)

const (
	leaders = 20
	// MaxTagStats is how many links a tag's statistics can cover.
	MaxTagStats = 1_000_000
)

// LinkStats returns a link's statistics.
func (s *Service) LinkStats(ctx context.Context, actor Actor, ref Ref, q click.Query) (*click.Stats, error) {
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	period, err := click.ParsePeriod(q, time.Now())
	if err != nil {
		return nil, err
	}
	l, err := s.read(ctx, actor, ref)
	if err != nil {
		return nil, err
	}
	return s.Clicks.LinkStats(ctx, click.RefOf(&l.Route), period)
}

// Trends returns the clicks on each of the last UTC days, for links that List has returned to the actor.
func (s *Service) Trends(ctx context.Context, actor Actor, links []*Link, days int) ([][]int64, error) {
	if err := actor.Need(Read); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	return s.Clicks.Trends(ctx, refsOfViews(links), days, link.Now())
}

// Overview is the statistics of many links.
type Overview struct {
	click.Stats
	TopLinks     []Leader `json:"topLinks" nullable:"false" doc:"The 20 most clicked links."`
	UnknownNames []Leader `json:"unknownNames" nullable:"false" doc:"The 20 names that people most asked for in vain, on the workspace's own domains. The admin key also sees the shared ones."`
}

// Leader is a name with many clicks.
type Leader struct {
	Code     string `json:"code"`
	Domain   string `json:"domain"`
	ShortURL string `json:"shortUrl"`
	Clicks   int64  `json:"clicks"`
}

// StatsQuery asks for the statistics of many links.
type StatsQuery struct {
	Tag    string `query:"tag" json:"tag,omitempty" doc:"Only the links that have this tag now, with all their clicks."`
	Domain string `query:"domain" json:"domain,omitempty" doc:"Only the links on this short domain."`
	click.Query
}

// Stats returns the statistics of the actor's workspace.
func (s *Service) Stats(ctx context.Context, actor Actor, q StatsQuery) (*Overview, error) {
	if err := actor.Need(Read); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	period, err := click.ParsePeriod(q.Query, time.Now())
	if err != nil {
		return nil, err
	}
	filter, err := s.filter(ctx, actor, ListQuery{Tag: q.Tag, Domain: q.Domain})
	if err != nil {
		return nil, err
	}
	var stats *click.Stats
	var top, unknown []click.Leader
	if filter.Tag != "" {
		stats, top, err = s.tagStats(ctx, actor, filter, period)
	} else {
		all, own := s.statsDomains(actor, filter.Domain)
		if stats, top, err = s.Clicks.WorkspaceStats(ctx, actor.Workspace, all, period, leaders); err == nil {
			unknown, err = s.Clicks.UnknownNames(ctx, own, period, leaders)
		}
	}
	if err != nil {
		return nil, err
	}
	// Each link has rules of its own.
	stats.Variants = nil
	return &Overview{*stats, s.viewLeaders(top), s.viewLeaders(unknown)}, nil
}

// statsDomains returns the domains to count, which is all unless one is given, and
// those whose unknown names the actor may see. On a shared domain they are
// often misspellings of other workspaces' links.
func (s *Service) statsDomains(actor Actor, only link.ID) (all, own []link.ID) {
	for _, d := range s.Domains.Latest().All {
		if only == 0 || only == d.ID {
			if all = append(all, d.ID); d.Workspace == actor.Workspace || (d.Workspace == 0 && actor.Can(Installation)) {
				own = append(own, d.ID)
			}
		}
	}
	return all, own
}

func (s *Service) tagStats(ctx context.Context, actor Actor, filter search.Filter, period click.Period) (*click.Stats, []click.Leader, error) {
	tag, err := s.tag(ctx, actor, filter.Tag)
	if err != nil {
		return nil, nil, err
	}
	if tag.Links > MaxTagStats {
		return nil, nil, link.Errorf(link.Invalid, "tag", "a tag's statistics cover up to %d links, and this one has %d; ask for the workspace's", MaxTagStats, tag.Links)
	}
	refs := make([]click.LinkRef, 0, tag.Links)
	err = s.Store.Tagged(ctx, actor.Workspace, []string{tag.Name}, func(_ int, id, domain link.ID, name string) {
		if filter.Domain == 0 || filter.Domain == domain {
			refs = append(refs, click.LinkRef{ID: id, Workspace: actor.Workspace, Domain: domain, Name: name})
		}
	})
	if err != nil {
		return nil, nil, err
	}
	return s.Clicks.GroupStats(ctx, refs, period, leaders)
}

func (s *Service) viewLeaders(leaders []click.Leader) []Leader {
	views, domains := []Leader{}, s.Domains.Latest()
	for _, l := range leaders {
		if d := domains.WithID(l.Domain); d != nil {
			views = append(views, Leader{l.Name, d.Host, d.ShortURL(l.Name), l.Clicks})
		}
	}
	return views
}
