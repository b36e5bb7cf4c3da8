package manage

import (
	"context"

	"hop/internal/click"
	"hop/internal/link"
)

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
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	l, err := s.read(ctx, actor, ref)
	if err != nil {
		return nil, err
	}
	var page ClickPage
	page.Clicks, page.NextCursor, err = s.Clicks.Log(ctx, click.RefOf(&l.Route), q, limit)
	return &page, err
}
