package manage

import (
	"context"
	"time"

	"hop/internal/click"
	"hop/internal/link"
)

const (
	statsTimeout = 20 * time.Second
	leaders      = 20
	// MaxPage is the most items that a page can have.
	MaxPage = 1000
)

// LinkStats returns a link's statistics.
func (s *Service) LinkStats(ctx context.Context, actor Actor, ref Ref, q click.Query) (*click.Stats, error) {
	ctx, cancel := context.WithTimeout(ctx, statsTimeout)
	defer cancel()
	period, err := click.ParsePeriod(q, time.Now())
	if err != nil {
		return nil, err
	}
	l, err := s.find(ctx, actor, ref)
	if err != nil {
		return nil, err
	}
	return s.Clicks.LinkStats(ctx, click.RefOf(&l.Route), period)
}

// Overview is the statistics of many links.
type Overview struct {
	click.Stats
	TopLinks     []Leader `json:"topLinks" nullable:"false" doc:"The 20 most clicked links."`
	UnknownNames []Leader `json:"unknownNames" nullable:"false" doc:"The 20 names that people most asked for in vain."`
}

// Leader is a name with many clicks.
type Leader struct {
	Code     string `json:"code"`
	Domain   string `json:"domain"`
	ShortURL string `json:"shortUrl"`
	Clicks   int64  `json:"clicks"`
}

// Stats returns the statistics of the actor's workspace, on one domain or, if
// none is given, on all.
func (s *Service) Stats(ctx context.Context, actor Actor, domain string, q click.Query) (*Overview, error) {
	ctx, cancel := context.WithTimeout(ctx, statsTimeout)
	defer cancel()
	period, err := click.ParsePeriod(q, time.Now())
	if err != nil {
		return nil, err
	}
	id, err := s.domain(domain)
	if err != nil {
		return nil, err
	}
	stats, top, err := s.Clicks.WorkspaceStats(ctx, actor.Workspace, []link.ID{id}, period, leaders)
	if err != nil {
		return nil, err
	}
	unknown, err := s.Clicks.UnknownNames(ctx, []link.ID{id}, period, leaders)
	if err != nil {
		return nil, err
	}
	return &Overview{*stats, s.viewLeaders(top), s.viewLeaders(unknown)}, nil
}

func (s *Service) viewLeaders(leaders []click.Leader) []Leader {
	views := make([]Leader, len(leaders))
	for i, l := range leaders {
		views[i] = Leader{l.Name, s.Base.Host, s.Base.ShortURL(l.Name), l.Clicks}
	}
	return views
}

// ClickPage is a page of single clicks.
type ClickPage struct {
	Clicks     []click.Click `json:"clicks" nullable:"false"`
	NextCursor string        `json:"nextCursor,omitempty" doc:"Absent on the last page."`
}

// ClickLog returns a page of a link's single clicks, newest first.
func (s *Service) ClickLog(ctx context.Context, actor Actor, ref Ref, q click.LogQuery, limit int) (*ClickPage, error) {
	if limit < 1 || limit > MaxPage {
		return nil, link.Errorf(link.Invalid, "limit", "the limit must be from 1 to %d", MaxPage)
	}
	return s.clickPage(ctx, actor, ref, q, limit)
}

// ExportClicks calls write with all of a link's single clicks, a page at a
// time, and at least once unless it fails first. No transaction stays open
// while write waits for a slow reader.
func (s *Service) ExportClicks(ctx context.Context, actor Actor, ref Ref, q click.LogQuery, write func([]click.Click) error) error {
	for {
		page, err := s.clickPage(ctx, actor, ref, q, 50_000)
		if err != nil {
			return err
		}
		if err := write(page.Clicks); err != nil || page.NextCursor == "" {
			return err
		}
		q.Cursor = page.NextCursor
	}
}

func (s *Service) clickPage(ctx context.Context, actor Actor, ref Ref, q click.LogQuery, limit int) (*ClickPage, error) {
	ctx, cancel := context.WithTimeout(ctx, statsTimeout)
	defer cancel()
	l, err := s.find(ctx, actor, ref)
	if err != nil {
		return nil, err
	}
	var page ClickPage
	page.Clicks, page.NextCursor, err = s.Clicks.Log(ctx, click.RefOf(&l.Route), q, limit)
	return &page, err
}
