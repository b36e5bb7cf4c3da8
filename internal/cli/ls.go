package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/dustin/go-humanize"

	"hop/internal/manage"
)

const defaultLimit = 50

type lsCommand struct {
	Words  []string `arg:"" optional:"" name:"word" help:"Words that the name, target, title or tags must all have. The last may be the start of a word."`
	Tag    string   `short:"t" placeholder:"TAG" help:"Only links with this tag."`
	Domain string   `short:"d" placeholder:"HOST" help:"Only links on this short domain."`
	State  string   `placeholder:"STATE" suggest:"active,scheduled,expired,exhausted,disabled,blocked" help:"Only links that are active, scheduled, expired, exhausted, disabled or blocked."`
	Sort   string   `placeholder:"ORDER" suggest:"newest,clicks" help:"newest (the default) or clicks."`
	Limit  *int     `short:"n" xor:"limit" placeholder:"50" help:"The most links to print."`
	All    bool     `xor:"limit" help:"Print every link that is found."`
	Quiet  bool     `short:"q" help:"Print only short URLs."`
	sessionFlags
}

func (*lsCommand) Help() string {
	return examples(
		"hop ls spring menu",
		"hop ls --tag print --sort clicks --limit 10",
		"hop ls --all --json > links.jsonl",
		"hop ls --state expired --all --quiet | xargs hop rm")
}

func (c *lsCommand) Validate() error {
	if c.Limit != nil && *c.Limit < 1 {
		return errors.New("--limit must be at least 1; for no limit use --all")
	}
	return nil
}

var linkTable = table[*manage.Link]{
	heads: []string{"SHORT URL", "CLICKS", "STATE", "TARGET", "TITLE", "TAGS"}, fixed: 3,
	cells: func(l *manage.Link) []string {
		return []string{l.ShortURL, humanize.Comma(l.Clicks), string(l.State), l.URL, l.Title, strings.Join(l.Tags, ", ")}
	},
}

func (c *lsCommand) Run(ctx context.Context, s *session) error {
	limit, show := defaultLimit, linkTable.on(s.printer)
	if c.All {
		limit = everything
	} else if c.Limit != nil {
		limit = *c.Limit
	}
	if c.Quiet && !s.json {
		show = func(links []*manage.Link) (err error) {
			for _, l := range links {
				err = cmp.Or(err, s.result(l.ShortURL, nil))
			}
			return err
		}
	}
	more, err := listing[manage.LinkPage, *manage.Link]{
		"/v1/links", params{"q": strings.Join(c.Words, " "), "tag": c.Tag, "domain": c.Domain, "state": c.State, "sort": c.Sort},
		func(p manage.LinkPage) ([]*manage.Link, manage.Next) { return p.Links, p.Next },
	}.read(ctx, s.client, limit, show)
	if more && c.Limit == nil {
		warn("these are the first %d links; for more use --limit or --all", limit)
	}
	return err
}
