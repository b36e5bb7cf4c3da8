package manage

import (
	"context"
	"time"

	"hop/internal/click"
	"hop/internal/link"
)

// Link is a link as its owner sees it.
type Link struct {
	Code           string     `json:"code" doc:"The link's name: its alias, or a generated code. It never changes."`
	ShortURL       string     `json:"shortUrl"`
	URL            string     `json:"url" doc:"The target, as a browser would open it."`
	Alias          string     `json:"alias,omitempty" doc:"Present if the name was chosen."`
	Domain         string     `json:"domain"`
	Title          string     `json:"title"`
	Tags           []string   `json:"tags" nullable:"false"`
	StartsAt       *time.Time `json:"startsAt"`
	ExpiresAt      *time.Time `json:"expiresAt"`
	RedirectStatus int        `json:"redirectStatus"`
	Disabled       bool       `json:"disabled"`
	State          link.State `json:"state" enum:"active,scheduled,expired,disabled"`
	Clicks         int64      `json:"clicks" doc:"All clicks by people so far."`
	CreatedAt      time.Time  `json:"createdAt"`
	UpdatedAt      time.Time  `json:"updatedAt"`
}

func (s *Service) view(l *link.Link) *Link {
	v := &Link{
		Code: l.Name, ShortURL: s.Base.ShortURL(l.Name), URL: l.Target, Domain: s.Base.Host,
		Title: l.Title, Tags: append([]string{}, l.Tags...),
		StartsAt: optionalTime(l.StartsAt), ExpiresAt: optionalTime(l.ExpiresAt),
		RedirectStatus: l.Status, Disabled: l.Disabled, State: l.State(link.Now()),
		CreatedAt: l.CreatedAt.UTC(), UpdatedAt: l.UpdatedAt.UTC(),
	}
	if l.Alias {
		v.Alias = l.Name
	}
	return v
}

// viewWithClicks is view for a link that may have been visited.
func (s *Service) viewWithClicks(ctx context.Context, l *link.Link) (v *Link, err error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	v = s.view(l)
	if v.Clicks, err = s.Clicks.Total(ctx, click.RefOf(&l.Route)); err != nil {
		return nil, err
	}
	return v, nil
}

func optionalTime(t link.Time) *time.Time {
	if t == 0 {
		return nil
	}
	return new(t.UTC())
}
