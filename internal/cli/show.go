package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"hop/internal/api"
	"hop/internal/manage"
)

// domainFlag says where a command's codes are.
type domainFlag struct {
	Domain string `short:"d" placeholder:"HOST" help:"The short domain of a code, if not the default one."`
}

// about starts a request about a code or a short URL. The server takes the
// latter apart, because only it knows its domains.
func (f domainFlag) about(link string) request {
	return request{path: pathOf("links", strings.TrimSpace(link)), query: params{"domain": f.Domain}}
}

type showCommand struct {
	Link    string `arg:"" help:"A code or a whole short URL."`
	History bool   `help:"Also list who changed what, newest first. A deleted link still has this."`
	domainFlag
	sessionFlags
}

func (*showCommand) Help() string {
	return examples("hop show menu", "hop show https://go.example.com/menu --history")
}

func (c *showCommand) Run(ctx context.Context, s *session) error {
	r := c.about(c.Link)
	l, err := call[*manage.Link](ctx, s.client, r)
	if err == nil && !c.History {
		return s.printLink(l)
	}
	if p, ok := errors.AsType[*api.Problem](err); err != nil && (!c.History || !ok || p.Status != http.StatusGone) {
		return err
	}
	gone := err
	events, err := listing[manage.History, manage.Event]{
		r.path + "/history", r.query, func(p manage.History) ([]manage.Event, manage.Next) { return p.Events, p.Next },
	}.all(ctx, s.client)
	switch {
	case err != nil:
		return err
	case s.json:
		return cmp.Or(s.printJSON(struct {
			*manage.Link
			History []manage.Event `json:"history"`
		}{l, events}), gone)
	case l != nil:
		err = cmp.Or(s.printLink(l), s.done(""))
	}
	return cmp.Or(err, s.printHistory(events), gone)
}

func (p printer) printLink(l *manage.Link) (err error) {
	if p.json {
		return p.printJSON(l)
	}
	for _, row := range [][2]string{
		{"Short URL", l.ShortURL}, {"Target", l.URL}, {"Title", l.Title}, {"Tags", strings.Join(l.Tags, ", ")},
		{"State", string(l.State)}, {"Starts", localTime(l.StartsAt, exactTime)}, {"Expires", localTime(l.ExpiresAt, exactTime)},
		{"Status", strconv.Itoa(l.RedirectStatus)}, {"Clicks", humanize.Comma(l.Clicks)},
		{"Created", localTime(&l.CreatedAt, exactTime)}, {"Updated", localTime(&l.UpdatedAt, exactTime)},
	} {
		if row[1] != "" {
			err = cmp.Or(err, p.done(fmt.Sprintf("%-10s %s", row[0], row[1])))
		}
	}
	return err
}

// printHistory is no table, because a change that is cut short tells nothing.
func (p printer) printHistory(events []manage.Event) (err error) {
	for _, e := range events {
		err = cmp.Or(err, p.done(fmt.Sprintf("%s  %s by %s", localTime(&e.At, exactTime), e.Action, e.By.Name)))
		for _, c := range e.Changes {
			err = cmp.Or(err, p.done(fmt.Sprintf("    %s: %s → %s", c.Field, c.From, c.To)))
		}
	}
	return err
}
