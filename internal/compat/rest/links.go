package rest

import (
	"net/http"
	"strings"
	"time"

	"hop/internal/compat"
	"hop/internal/link"
	"hop/internal/manage"
	"hop/internal/shlink"
)

// edition is the body of an edit. Null leaves a pointer's value, and clears a Field's.
type edition struct {
	LongURL      *string                    `json:"longUrl"`
	Title        manage.Field[string]       `json:"title"`
	Tags         []string                   `json:"tags"`
	ValidSince   manage.Field[*shlink.Time] `json:"validSince"`
	ValidUntil   manage.Field[*shlink.Time] `json:"validUntil"`
	MaxVisits    manage.Field[*number]      `json:"maxVisits"`
	ForwardQuery *bool                      `json:"forwardQuery"`
	Crawlable    *bool                      `json:"crawlable"`
	// DeviceLongURLs is how clients of Shlink 3 ask for rules.
	DeviceLongURLs struct{ Android, IOS, Desktop string } `json:"deviceLongUrls"`
}

// creation is the body of a create.
type creation struct {
	edition
	CustomSlug      string `json:"customSlug"`
	PathPrefix      string `json:"pathPrefix"`
	Domain          string `json:"domain"`
	FindIfExists    bool   `json:"findIfExists"`
	ShortCodeLength number `json:"shortCodeLength"`
}

func (e *edition) patch() (manage.Patch, error) {
	if d := e.DeviceLongURLs; d.Android+d.IOS+d.Desktop != "" {
		return manage.Patch{}, link.Errorf(link.Invalid, "deviceLongUrls", "this is not supported; set redirect rules instead")
	}
	return manage.Patch{
		URL: unlessNull(e.LongURL), Title: e.Title, ForwardQuery: unlessNull(e.ForwardQuery),
		Tags:      manage.Field[[]string]{Set: e.Tags != nil, Value: e.Tags},
		StartsAt:  manage.Field[*time.Time]{Set: e.ValidSince.Set, Value: (*time.Time)(e.ValidSince.Value)},
		ExpiresAt: manage.Field[*time.Time]{Set: e.ValidUntil.Set, Value: (*time.Time)(e.ValidUntil.Value)},
		MaxClicks: manage.Field[*int64]{Set: e.MaxVisits.Set, Value: (*int64)(e.MaxVisits.Value)},
	}, nil
}

func unlessNull[T any](value *T) manage.Field[T] {
	if value == nil {
		return manage.Field[T]{}
	}
	return manage.Set(*value)
}

func (s *server) createLink(c *call) error {
	body, err := decode[creation](c)
	if err != nil {
		return err
	}
	return s.create(c, &body)
}

// shorten is a create in one GET.
func (s *server) shorten(c *call) error {
	return s.create(c, &creation{edition: edition{LongURL: new(c.params.Get("longUrl"))}})
}

func (s *server) create(c *call, body *creation) error {
	p, err := body.patch()
	switch {
	case err != nil:
		return err
	case body.CustomSlug == "" && body.PathPrefix != "":
		return link.Errorf(link.Invalid, "pathPrefix", "a generated code cannot have a prefix; add a customSlug")
	case body.CustomSlug == "" && int64(body.ShortCodeLength) > int64(s.codeLength):
		return link.Errorf(link.Invalid, "shortCodeLength", "this server generates codes of %d characters; for a longer name give a customSlug", s.codeLength)
	}
	c.subject = subject{CustomSlug: body.PathPrefix + body.CustomSlug, Domain: body.Domain}
	l, err := s.service.Create(c.Context(), c.actor, manage.NewLink{
		URL: p.URL.Value, Alias: orNull(c.subject.CustomSlug), Domain: s.host(body.Domain), Title: p.Title.Value, Tags: p.Tags.Value,
		StartsAt: p.StartsAt.Value, ExpiresAt: p.ExpiresAt.Value, MaxClicks: p.MaxClicks.Value,
		ForwardQuery: p.ForwardQuery.Value || !p.ForwardQuery.Set, Reuse: body.FindIfExists,
	}, c.Header.Get("Idempotency-Key"))
	if err != nil {
		return err
	}
	format := c.params.Get("format")
	preferred, _, _ := strings.Cut(strings.ToLower(c.Header.Get("Accept")), ",")
	switch {
	case strings.EqualFold(format, "txt") || (format == "" && strings.Contains(preferred, "text/plain")):
		compat.Send(c.w, http.StatusOK, "text/plain; charset=utf-8", []byte(l.ShortURL))
		return nil
	case l.Reused:
		return s.replyLink(c, l)
	}
	return reply(c, s.view(l, manage.Tally{People: l.Clicks}))
}

// ref returns the link in a request's path.
func (s *server) ref(c *call) manage.Ref {
	return manage.Ref{Domain: s.host(c.params.Get("domain")), Code: c.PathValue("code")}
}

func (s *server) getLink(c *call) error {
	l, err := s.service.Get(c.Context(), c.actor, s.ref(c))
	if err != nil {
		return err
	}
	return s.replyLink(c, l)
}

func (s *server) editLink(c *call) error {
	body, err := decode[edition](c)
	if err != nil {
		return err
	}
	// In a create, false is what Shlink assumes, and clients send it unasked. Here it is a change.
	if body.Crawlable != nil && !*body.Crawlable {
		return link.Errorf(link.Invalid, "crawlable", "hop's robots.txt lets robots follow every link; to keep them out, give the link a password")
	}
	p, err := body.patch()
	if err != nil {
		return err
	}
	l, err := s.service.Edit(c.Context(), c.actor, s.ref(c), p)
	if err != nil {
		return err
	}
	return s.replyLink(c, l)
}

func (s *server) deleteLink(c *call) error {
	return c.done(s.service.Delete(c.Context(), c.actor, s.ref(c)))
}

func (s *server) replyLink(c *call, l *manage.Link) error {
	tallies, err := s.service.Tallies(c.Context(), l)
	if err != nil {
		return err
	}
	return reply(c, s.view(l, tallies[0]))
}

func (s *server) view(l *manage.Link, tally manage.Tally) shlink.ShortURL {
	v := shlink.ShortURL{
		ShortCode: l.Code, ShortURL: l.ShortURL, LongURL: l.URL, DateCreated: shlink.Time(l.CreatedAt), Title: orNull(l.Title), Tags: l.Tags,
		Meta:          shlink.Meta{ValidSince: (*shlink.Time)(l.StartsAt), ValidUntil: (*shlink.Time)(l.ExpiresAt), MaxVisits: l.MaxClicks},
		VisitsSummary: summaryOf(tally), Crawlable: true, ForwardQuery: l.ForwardQuery, HasRedirectRules: len(l.Rules) > 0,
	}
	if l.Domain != s.host(defaultDomain) {
		v.Domain = new(authorityOf(l.ShortURL))
	}
	return v
}
