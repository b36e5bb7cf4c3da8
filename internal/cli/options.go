package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/xhit/go-str2duration/v2"

	"hop/internal/link"
	"hop/internal/manage"
)

// linkOptions holds the flags that add and edit share. Nil means not given.
type linkOptions struct {
	Title   *string  `placeholder:"TEXT" help:"A title to recognise the link by."`
	Tag     []string `short:"t" placeholder:"TAG" help:"Add a tag; may be repeated."`
	Starts  moment   `placeholder:"WHEN" help:"When the link starts to work: 2030-06-01, 2030-06-01T09:00:00Z, or a time from now such as 12h."`
	Expires moment   `placeholder:"WHEN" help:"When the link stops working: a date, a time, or a time from now such as 30d."`
	Status  *int     `placeholder:"302" suggest:"302,307,301,308" help:"The redirect's status: 302, 307, 301 or 308."`

	ForwardQuery *bool   `negatable:"" help:"Add the visitor's query to the target."`
	ForwardPath  *bool   `negatable:"" help:"Also take paths below the link's name, and add them to the target's."`
	MaxClicks    *int64  `placeholder:"N" help:"How many people get through."`
	Fallback     *string `placeholder:"URL" help:"Where visitors go once the link has expired or run out of clicks."`
	Password     bool    `help:"Make visitors give a password. It is read from HOP_LINK_PASSWORD, or else asked for."`
	ruleFlags
}

// patch sets the options that were given, and empties the others that are named in cleared.
// It may read a file and ask for a password.
func (o linkOptions) patch(ctx context.Context, cleared []string) (manage.Patch, error) {
	var password string
	rules, err := o.rules()
	if err == nil && o.Password {
		password, err = askPassword(ctx)
	}
	has := func(name string) bool { return slices.Contains(cleared, name) }
	return manage.Patch{
		Title:          field(o.Title, has("title")),
		Tags:           manage.Field[[]string]{Set: o.Tag != nil || has("tags"), Value: o.Tag},
		StartsAt:       o.Starts.field(has("starts")),
		ExpiresAt:      o.Expires.field(has("expires")),
		RedirectStatus: field(o.Status, has("status")),
		ForwardQuery:   field(o.ForwardQuery, has("forward-query")),
		ForwardPath:    field(o.ForwardPath, has("forward-path")),
		MaxClicks:      manage.Field[*int64]{Set: o.MaxClicks != nil || has("max-clicks"), Value: o.MaxClicks},
		FallbackURL:    field(o.Fallback, has("fallback")),
		Password:       manage.Field[string]{Set: o.Password || has("password"), Value: password},
		Rules:          manage.Field[[]link.Rule]{Set: rules != nil || has("rules"), Value: rules},
	}, err
}

func (o linkOptions) newLink(ctx context.Context) (manage.NewLink, error) {
	p, err := o.patch(ctx, nil)
	return manage.NewLink{
		Title: p.Title.Value, Tags: p.Tags.Value,
		StartsAt: p.StartsAt.Value, ExpiresAt: p.ExpiresAt.Value, RedirectStatus: p.RedirectStatus.Value,
		ForwardQuery: p.ForwardQuery.Value, ForwardPath: p.ForwardPath.Value, Rules: p.Rules.Value,
		MaxClicks: p.MaxClicks.Value, FallbackURL: p.FallbackURL.Value, Password: p.Password.Value,
	}, err
}

func field[T any](given *T, cleared bool) manage.Field[T] {
	if given != nil {
		return manage.Set(*given)
	}
	return manage.Field[T]{Set: cleared}
}

// moment is a time as people type it. Without a zone it is local time.
type moment struct{ time *time.Time }

func (m *moment) UnmarshalText(raw []byte) (err error) {
	m.time, err = parseMoment(string(raw))
	return err
}

func parseMoment(text string) (*time.Time, error) {
	if d, err := str2duration.ParseDuration(text); err == nil {
		return new(time.Now().Add(d)), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04"} {
		if t, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return &t, nil
		}
	}
	return nil, fmt.Errorf("%q is not a time; write 2030-06-01, 2030-06-01T09:00:00Z, 12h or 30d", text)
}

func (m *moment) field(cleared bool) manage.Field[*time.Time] {
	return manage.Field[*time.Time]{Set: m.time != nil || cleared, Value: m.time}
}
