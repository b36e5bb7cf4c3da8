package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"os"
	"slices"

	"hop/internal/manage"
)

type addCommand struct {
	URLs   []string `arg:"" optional:"" name:"url" help:"The URLs to shorten. With none, or -, they are read from standard input, one a line."`
	Alias  *string  `short:"a" placeholder:"NAME" help:"A name of your choice instead of a generated code."`
	Domain string   `short:"d" placeholder:"HOST" help:"The short domain, if not the default one."`
	Reuse  bool     `help:"Print the existing link to that target, if one has these options, instead of making another."`
	linkOptions
	sessionFlags
}

func (*addCommand) Help() string {
	return "With many URLs, each line that is not blank gets one line of output, in order. That of a refused URL is empty.\n\n" + examples(
		"hop add https://example.com/long",
		"hop add example.com/menu.pdf --alias menu --expires 30d",
		"hop add example.com/app --rule 'system=ios,country=DE,AT https://example.com/ios'",
		"hop add example.com/a --split 70=example.com/a --split 30=example.com/b",
		"hop add example.com/offer --max-clicks 100 --fallback example.com/sold-out --password",
		"hop add --tag spring --reuse < urls.txt > short.txt")
}

func (c *addCommand) Validate() error {
	if len(c.URLs) == 0 {
		if input, err := os.Stdin.Stat(); err != nil || input.Mode()&os.ModeCharDevice != 0 {
			return errors.New("give a URL, or send URLs to standard input")
		}
		c.URLs = []string{"-"}
	}
	switch several, piped := len(c.URLs) > 1, slices.Contains(c.URLs, "-"); {
	case several && piped:
		return errors.New("give URLs as arguments or on standard input, not both")
	case piped && c.Rules != nil && *c.Rules == "-":
		return errors.New("standard input cannot hold both the URLs and the rules; give the URLs as arguments, or --rules a file")
	case (several || piped) && c.Alias != nil:
		return errors.New("--alias names one link; give its URL as the only argument")
	}
	return nil
}

func (c *addCommand) Run(ctx context.Context, s *session) error {
	l, err := c.newLink(ctx)
	if err != nil {
		return err
	}
	l.Alias, l.Domain, l.Reuse = c.Alias, c.Domain, c.Reuse
	switch {
	case c.URLs[0] == "-":
		return bulk{s, l, "line"}.run(ctx, readLines(os.Stdin))
	case len(c.URLs) > 1:
		return bulk{s, l, "URL"}.run(ctx, asLines(c.URLs))
	}
	l.URL = c.URLs[0]
	created, err := call[manage.Link](ctx, s.client, request{method: http.MethodPost, path: "/v1/links", body: l, idempotencyKey: rand.Text()})
	if err != nil {
		return err
	}
	return s.result(created.ShortURL, created)
}
