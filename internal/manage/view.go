package manage

import (
	"context"
	"time"

	"hop/internal/click"
	"hop/internal/link"
)

// Link is a link as its owner sees it.
type Link struct {
	Code           string       `json:"code" doc:"The link's name: its alias, or a generated code. It never changes."`
	ShortURL       string       `json:"shortUrl"`
	URL            string       `json:"url" doc:"The target, as a browser would open it."`
	Alias          string       `json:"alias,omitempty" doc:"Present if the name was chosen."`
	Domain         string       `json:"domain"`
	Title          string       `json:"title"`
	Tags           []string     `json:"tags" nullable:"false"`
	StartsAt       *time.Time   `json:"startsAt"`
	ExpiresAt      *time.Time   `json:"expiresAt"`
	RedirectStatus int          `json:"redirectStatus"`
	ForwardQuery   bool         `json:"forwardQuery"`
	ForwardPath    bool         `json:"forwardPath"`
	Rules          []link.Rule  `json:"rules" nullable:"false"`
	MaxClicks      *int64       `json:"maxClicks"`
	ClicksLeft     *int64       `json:"clicksLeft,omitempty" doc:"Present with maxClicks."`
	HasPassword    bool         `json:"hasPassword"`
	FallbackURL    string       `json:"fallbackUrl,omitempty"`
	Disabled       bool         `json:"disabled"`
	State          link.State   `json:"state" enum:"active,scheduled,expired,exhausted,disabled,blocked"`
	Verdict        link.Verdict `json:"verdict,omitempty" enum:"warn,block" doc:"Present if screening keeps visitors from the target. Only an administrator can lift it."`
	VerdictSource  link.Source  `json:"verdictSource,omitempty" enum:"admin,safe-browsing,classifier,blocklist,feed,suspension"`
	Clicks         int64        `json:"clicks" doc:"All clicks by people so far."`
	CreatedAt      time.Time    `json:"createdAt"`
	UpdatedAt      time.Time    `json:"updatedAt"`
	// ref is for reading its clicks.
	ref    click.LinkRef
	Reused bool `json:"reused,omitempty" doc:"Present if a create with reuse returned a link that existed."`
}

// view leaves out the link's clicks.
func (s *Service) view(ctx context.Context, l *link.Link) (*Link, error) {
	domain, err := s.domainWithID(ctx, l.Domain)
	if err != nil {
		return nil, err
	}
	x, found := l.Has(), s.Screen.Link(&l.Route)
	v := &Link{
		Code: l.Name, ShortURL: domain.ShortURL(l.Name), URL: l.Target, Domain: domain.Host,
		Title: l.Title, Tags: tagsOf(l),
		StartsAt: optionalTime(l.StartsAt), ExpiresAt: optionalTime(l.ExpiresAt),
		RedirectStatus: l.Status, Disabled: l.Disabled, State: l.State(link.Now()).With(found),
		Verdict: found.Verdict, VerdictSource: found.Source,
		ForwardQuery: x.ForwardQuery, ForwardPath: x.ForwardPath, Rules: append([]link.Rule{}, x.Rules...),
		MaxClicks: optionalLimit(l), HasPassword: x.Password != "", FallbackURL: x.FallbackURL,
		CreatedAt: l.CreatedAt.UTC(), UpdatedAt: l.UpdatedAt.UTC(),
	}
	if found.Source == link.ByTakedown {
		v.Disabled, v.Verdict, v.VerdictSource = true, "", ""
	}
	if l.MaxClicks > 0 {
		v.ClicksLeft = new(max(l.MaxClicks-l.SpentClicks, 0))
	}
	if v.ref = click.RefOf(&l.Route); l.Alias {
		v.Alias = l.Name
	}
	return v, nil
}

func (s *Service) viewOne(ctx context.Context, l *link.Link) (*Link, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	views, err := s.viewAll(ctx, l)
	if err != nil {
		return nil, err
	}
	return views[0], nil
}

func (s *Service) viewAll(ctx context.Context, links ...*link.Link) (views []*Link, err error) {
	views = make([]*Link, len(links))
	for i, l := range links {
		if views[i], err = s.view(ctx, l); err != nil {
			return nil, err
		}
	}
	return views, s.addClicks(ctx, links, views)
}

// addClicks completes the view of each link.
func (s *Service) addClicks(ctx context.Context, links []*link.Link, views []*Link) error {
	if len(links) == 0 {
		return nil
	}
	totals, err := s.Clicks.Totals(ctx, refsOf(links)...)
	for i, total := range totals {
		views[i].Clicks = total
	}
	return err
}

func refsOf(links []*link.Link) []click.LinkRef {
	refs := make([]click.LinkRef, len(links))
	for i, l := range links {
		refs[i] = click.RefOf(&l.Route)
	}
	return refs
}

// tagsOf is never nil, which JSON would show as null.
func tagsOf(l *link.Link) []string { return append([]string{}, l.Tags...) }

func optionalLimit(l *link.Link) *int64 {
	if l.MaxClicks == 0 {
		return nil
	}
	return new(l.MaxClicks)
}

func optionalTime(t link.Time) *time.Time {
	if t == 0 {
		return nil
	}
	return new(t.UTC())
}
