package yourls

import (
	"cmp"
	"context"
	"time"

	"hop/internal/link"
	"hop/internal/manage"
)

// The release of YOURLS whose API this is, and that of its database.
const (
	version         = "1.10.0"
	databaseVersion = "507"
)

const (
	success = "success"
	// notSimple is the simple form of statistics.
	notSimple = "statistics need format=json or format=xml"
)

// shorten without a keyword gives a target the link that it has already, as YOURLS does.
func (c *call) shorten(ctx context.Context) (*answer, error) {
	request := manage.NewLink{URL: c.params.Get("url"), Title: c.params.Get("title"), Reuse: true}
	if keyword := c.params.Get("keyword"); keyword != "" {
		request.Alias, request.Reuse = &keyword, false
	}
	l, err := c.service.Create(ctx, c.actor, request, "")
	if err != nil {
		return nil, err
	}
	return &answer{
		Status: success, Message: success, ShortURL: l.ShortURL, Title: &l.Title, simple: l.ShortURL,
		URL: &created{Keyword: l.Code, URL: l.URL, Title: l.Title, Date: l.CreatedAt.Format(time.DateTime)},
	}, nil
}

func (c *call) link(ctx context.Context) (*manage.Link, error) {
	return c.service.Get(ctx, c.actor, manage.Ref{Code: c.params.Get("shorturl")})
}

func (c *call) expand(ctx context.Context) (*answer, error) {
	l, err := c.link(ctx)
	if err != nil {
		return nil, err
	}
	return &answer{Message: success, Keyword: l.Code, ShortURL: l.ShortURL, LongURL: l.URL, Title: &l.Title, simple: l.URL}, nil
}

func (c *call) linkStats(ctx context.Context) (*answer, error) {
	l, err := c.link(ctx)
	if err != nil {
		return nil, err
	}
	return &answer{Message: success, Link: new(entryOf(l)), simple: notSimple}, nil
}

func entryOf(l *manage.Link) entry {
	return entry{ShortURL: l.ShortURL, URL: l.URL, Title: l.Title, Timestamp: l.CreatedAt.Format(time.DateTime), Clicks: l.Clicks}
}

var filters = map[string]manage.Order[manage.LinkKey]{
	"top": {By: manage.ByClicks}, "bottom": {By: manage.ByClicks, Ascending: true}, "last": {By: manage.ByCreation},
}

// stats lists links only if it is given a limit.
func (c *call) stats(ctx context.Context) (a *answer, err error) {
	start, startErr := c.params.Int("start", 0)
	limit, err := c.params.Int("limit", 0)
	if err = cmp.Or(startErr, err); err != nil {
		return nil, err
	}
	a = &answer{Message: success, simple: notSimple}
	if limit > 0 {
		order, known := filters[cmp.Or(c.params.Get("filter"), "top")]
		if !known {
			return nil, link.Errorf(link.Invalid, "filter", "use top, bottom or last")
		}
		found, err := c.service.LinkSpan(ctx, c.actor, manage.Selection{}, order, manage.Span{Offset: start, Limit: limit})
		if err != nil {
			return nil, err
		}
		for _, l := range found.Items {
			a.Links = append(a.Links, entryOf(l))
		}
	}
	a.Stats, err = c.totals(ctx)
	return a, err
}

func (c *call) databaseStats(ctx context.Context) (*answer, error) {
	totals, err := c.totals(ctx)
	return &answer{Message: success, DatabaseStats: totals, simple: notSimple}, err
}

func (c *call) totals(ctx context.Context) (*totals, error) {
	links, err := c.service.CountLinks(ctx, c.actor)
	if err != nil {
		return nil, err
	}
	tally, err := c.service.WorkspaceTally(ctx, c.actor)
	return &totals{links, tally.People}, err
}

func (c *call) version(context.Context) (*answer, error) {
	a := &answer{Version: version, simple: version}
	if c.params.Get("db") == "1" {
		a.DatabaseVersion = databaseVersion
	}
	return a, nil
}
