package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
	"unicode/utf8"

	"github.com/xhit/go-str2duration/v2"

	"hop/internal/manage"
)

type addCommand struct {
	URL     string   `arg:"" help:"The URL to shorten."`
	Alias   *string  `short:"a" placeholder:"NAME" help:"A name of your choice instead of a generated code."`
	Title   string   `help:"A title to recognise the link by."`
	Tag     []string `short:"t" help:"A tag; may be repeated."`
	Starts  moment   `placeholder:"WHEN" help:"When the link starts to work: 2030-06-01, 2030-06-01T09:00:00Z, or a time from now such as 12h."`
	Expires moment   `placeholder:"WHEN" help:"When the link stops working: a date, a time, or a time from now such as 30d."`
	Status  int      `placeholder:"302" help:"The redirect's status: 302, 307, 301 or 308."`
	JSON    bool     `help:"Print the whole link as JSON."`
	connection
}

func (*addCommand) Help() string {
	return `Examples:

    hop add https://example.com/long
    hop add example.com/menu.pdf --alias menu --expires 30d`
}

func (c *addCommand) Run(ctx context.Context, out io.Writer) error {
	// JSON would replace the broken bytes, and the link would lead elsewhere.
	if !utf8.ValidString(c.URL) {
		return errors.New("the URL is not valid UTF-8; check your terminal's encoding")
	}
	server, err := c.connect()
	if err != nil {
		return err
	}
	body, err := json.Marshal(manage.NewLink{
		URL: c.URL, Alias: c.Alias, Title: c.Title, Tags: c.Tag,
		StartsAt: c.Starts.time, ExpiresAt: c.Expires.time, RedirectStatus: c.Status,
	})
	if err != nil {
		return err
	}
	created, err := call[manage.Link](ctx, server, http.MethodPost, "/v1/links", body)
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(out, created)
	}
	_, err = fmt.Fprintln(out, printable(created.ShortURL))
	return err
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
