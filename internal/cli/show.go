package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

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
	if err != nil && (!c.History || !answered(err, http.StatusGone)) {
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
	row := func(when bool, label, text string) {
		if when && text != "" {
			err = cmp.Or(err, p.done(fmt.Sprintf("%-10s %s", label, text)))
		}
	}
	row(true, "Short URL", l.ShortURL)
	row(true, "Target", l.URL)
	for _, r := range l.Rules {
		label := "Rule"
		for _, line := range (*shortRule)(&r).lines() {
			row(true, label, line)
			label = ""
		}
	}
	row(true, "Fallback", l.FallbackURL)
	row(l.ForwardPath, "Path", "forwarded")
	row(l.ForwardQuery, "Query", "forwarded")
	row(l.HasPassword, "Password", "set")
	row(true, "Title", l.Title)
	row(true, "Tags", strings.Join(l.Tags, ", "))
	row(true, "State", string(l.State))
	row(l.Verdict != "", "Verdict", fmt.Sprintf("%s (%s)", l.Verdict, l.VerdictSource))
	row(true, "Starts", localTime(l.StartsAt, exactTime))
	row(true, "Expires", localTime(l.ExpiresAt, exactTime))
	row(true, "Status", strconv.Itoa(l.RedirectStatus))
	row(true, "Clicks", humanize.Comma(l.Clicks))
	if l.MaxClicks != nil && l.ClicksLeft != nil {
		row(true, "Limit", humanize.Comma(*l.ClicksLeft)+" of "+humanize.Comma(*l.MaxClicks)+" clicks left")
	}
	row(true, "Created", localTime(&l.CreatedAt, exactTime))
	row(true, "Updated", localTime(&l.UpdatedAt, exactTime))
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
