package cli

import (
	"fmt"
	"slices"
	"time"

	"github.com/xhit/go-str2duration/v2"

	"hop/internal/manage"
)

// linkOptions holds the flags that add and edit share. Nil means not given.
type linkOptions struct {
	Title   *string  `placeholder:"TEXT" help:"A title to recognise the link by."`
	Tag     []string `short:"t" placeholder:"TAG" help:"Add a tag; may be repeated."`
	Starts  moment   `placeholder:"WHEN" help:"When the link starts to work: 2030-06-01, 2030-06-01T09:00:00Z, or a time from now such as 12h."`
	Expires moment   `placeholder:"WHEN" help:"When the link stops working: a date, a time, or a time from now such as 30d."`
	Status  *int     `placeholder:"302" suggest:"302,307,301,308" help:"The redirect's status: 302, 307, 301 or 308."`
}

// patch sets the options that were given, and empties the others that are named in cleared.
func (o linkOptions) patch(cleared []string) manage.Patch {
	has := func(name string) bool { return slices.Contains(cleared, name) }
	return manage.Patch{
		Title:          field(o.Title, has("title")),
		Tags:           manage.Field[[]string]{Set: o.Tag != nil || has("tags"), Value: o.Tag},
		StartsAt:       o.Starts.field(has("starts")),
		ExpiresAt:      o.Expires.field(has("expires")),
		RedirectStatus: field(o.Status, has("status")),
	}
}

func (o linkOptions) newLink() manage.NewLink {
	p := o.patch(nil)
	return manage.NewLink{
		Title: p.Title.Value, Tags: p.Tags.Value,
		StartsAt: p.StartsAt.Value, ExpiresAt: p.ExpiresAt.Value, RedirectStatus: p.RedirectStatus.Value,
	}
}

func field[T any](given *T, cleared bool) manage.Field[T] {
	if given != nil {
		return manage.Set(*given)
	}
	return manage.Field[T]{Set: cleared}
}

// moment is a time as people type it. Without a zone it is local time.
type moment struct{ time *time.Time }

func (m *moment) UnmarshalText(raw []byte) error {
	text := string(raw)
	if d, err := str2duration.ParseDuration(text); err == nil {
		m.time = new(time.Now().Add(d))
		return nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04"} {
		if t, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			m.time = &t
			return nil
		}
	}
	return fmt.Errorf("%q is not a time; write 2030-06-01, 2030-06-01T09:00:00Z, 12h or 30d", text)
}

func (m *moment) field(cleared bool) manage.Field[*time.Time] {
	return manage.Field[*time.Time]{Set: m.time != nil || cleared, Value: m.time}
}
