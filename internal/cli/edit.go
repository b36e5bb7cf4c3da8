package cli

import (
	"context"
	"errors"
	"net/http"
	"reflect"
	"slices"

	"hop/internal/manage"
)

var errNoChange = errors.New("give a flag that says what to change")

type editCommand struct {
	Link string  `arg:"" help:"A code or a whole short URL."`
	URL  *string `placeholder:"URL" help:"The new target."`
	linkOptions
	Untag []string `placeholder:"TAG" help:"Take a tag off; may be repeated."`
	Clear []string `enum:"title,tags,starts,expires,status,forward-query,forward-path,max-clicks,fallback,password,rules" placeholder:"FIELD" help:"Empty a field: ${enum}. May be repeated."`
	domainFlag
	sessionFlags
}

func (*editCommand) Help() string {
	return "--rule, --split and --rules replace all of the link's rules.\n\n" + examples(
		"hop edit menu --url https://example.com/menu-2.pdf",
		"hop edit menu --tag summer --untag spring",
		"hop edit menu --clear expires,password",
		"hop edit app --rules rules.json --no-forward-query",
		"hop edit menu --clear tags --tag archive")
}

func (c *editCommand) Validate() error {
	if c.URL == nil && c.Untag == nil && c.Clear == nil && reflect.ValueOf(c.linkOptions).IsZero() {
		return errNoChange
	}
	return nil
}

func (c *editCommand) Run(ctx context.Context, s *session) error {
	p, err := c.patch(ctx, c.Clear)
	if err != nil {
		return err
	}
	p.URL = field(c.URL, false)
	if p.RemoveTags = c.Untag; !slices.Contains(c.Clear, "tags") {
		p.Tags, p.AddTags = manage.Field[[]string]{}, c.Tag
	}
	l, err := s.edit(ctx, c.about(c.Link), p)
	if err != nil {
		return err
	}
	return s.printLink(l)
}

func (c *client) edit(ctx context.Context, r request, p manage.Patch) (*manage.Link, error) {
	r.method, r.body = http.MethodPatch, p
	return call[*manage.Link](ctx, c, r)
}

// severalLinks is the command line of a command that does one thing to each link.
type severalLinks struct {
	Links []string `arg:"" name:"link" help:"Codes or whole short URLs."`
	domainFlag
	sessionFlags
}

func (c *severalLinks) setDisabled(ctx context.Context, s *session, disabled bool) error {
	return each(ctx, c.Links, sideBySide, func(name string) (func() error, error) {
		l, err := s.edit(ctx, c.about(name), manage.Patch{Disabled: manage.Set(disabled)})
		return func() error { return s.result(l.ShortURL+" is "+string(l.State), l) }, err
	})
}

type disableCommand struct{ severalLinks }

func (*disableCommand) Help() string {
	return "A disabled link answers 410, and keeps its target and statistics.\n\n" + examples("hop disable menu https://go.example.com/offer")
}

func (c *disableCommand) Run(ctx context.Context, s *session) error {
	return c.setDisabled(ctx, s, true)
}

type enableCommand struct{ severalLinks }

func (*enableCommand) Help() string { return examples("hop enable menu") }

func (c *enableCommand) Run(ctx context.Context, s *session) error {
	return c.setDisabled(ctx, s, false)
}

type rmCommand struct{ severalLinks }

func (*rmCommand) Help() string {
	return "This cannot be undone: the name stays taken and answers 410. To switch a link off for a while, use hop disable.\n\n" +
		examples("hop rm menu https://go.example.com/offer")
}

func (c *rmCommand) Run(ctx context.Context, s *session) error {
	return s.removeEach(ctx, c.Links, sideBySide, "deleted", c.about)
}
