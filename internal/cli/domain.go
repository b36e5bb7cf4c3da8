package cli

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"hop/internal/manage"
)

type domainCommands struct {
	Add  domainAddCommand  `cmd:"" help:"Add a short domain, or bring a removed one back."`
	Ls   domainLsCommand   `cmd:"" help:"List the short domains."`
	Edit domainEditCommand `cmd:"" help:"Change a short domain."`
	Rm   domainRmCommand   `cmd:"" help:"Remove short domains. They answer 410, and their links are kept."`
	sessionFlags
}

var domainTable = table[*manage.Domain]{
	heads: []string{"HOST", "BASE URL", "WORKSPACE", "ROOT URL", "NOT-FOUND URL"}, fixed: 3,
	cells: func(d *manage.Domain) []string {
		host := d.Host
		if d.Default {
			host += " (default)"
		}
		return []string{host, d.BaseURL, cmp.Or(d.Workspace, "shared"), d.RootURL, d.NotFoundURL}
	},
}

// domainOptions holds the flags that add and edit share. Nil means not given.
type domainOptions struct {
	Owner       *string `placeholder:"ID|NAME" help:"The only workspace that can make links on it."`
	RootURL     *string `placeholder:"URL" help:"Where the bare domain leads."`
	NotFoundURL *string `placeholder:"URL" help:"Where unknown names lead."`
}

func (o domainOptions) patch(ctx context.Context, c *client, cleared []string) (p manage.DomainPatch, err error) {
	p.Workspace = field(o.Owner, slices.Contains(cleared, "owner"))
	p.RootURL = field(o.RootURL, slices.Contains(cleared, "root-url"))
	p.NotFoundURL = field(o.NotFoundURL, slices.Contains(cleared, "not-found-url"))
	p.Workspace.Value, err = c.workspaceID(ctx, p.Workspace.Value)
	return p, err
}

func (s *session) putDomain(ctx context.Context, r request) error {
	d, err := call[*manage.Domain](ctx, s.client, r)
	if err != nil {
		return err
	}
	return domainTable.on(s.printer)([]*manage.Domain{d})
}

type domainAddCommand struct {
	Host string `arg:"" help:"A host, which gets https://, or a whole base URL."`
	domainOptions
}

func (*domainAddCommand) Help() string {
	return "The domain belongs to --owner, or else to --workspace. With neither, all workspaces share it.\n\n" + examples(
		"hop domain add go.example.com --root-url https://example.com/",
		"hop domain add https://example.org/go/ --owner Marketing")
}

func (c *domainAddCommand) Run(ctx context.Context, s *session) error {
	p, err := c.patch(ctx, s.client, nil)
	if err != nil {
		return err
	}
	return s.putDomain(ctx, request{method: http.MethodPost, path: "/v1/domains", body: manage.NewDomain{
		Host: c.Host, Workspace: cmp.Or(p.Workspace.Value, s.workspace), RootURL: p.RootURL.Value, NotFoundURL: p.NotFoundURL.Value,
	}})
}

type domainLsCommand struct{}

func (*domainLsCommand) Help() string { return examples("hop domain ls") }

func (*domainLsCommand) Run(ctx context.Context, s *session) error {
	list, err := call[manage.DomainList](ctx, s.client, request{path: "/v1/domains"})
	if err != nil {
		return err
	}
	return domainTable.on(s.printer)(list.Domains)
}

type domainEditCommand struct {
	Host    string  `arg:"" help:"The domain's host."`
	BaseURL *string `placeholder:"URL" help:"Another scheme, port or path for the same host."`
	domainOptions
	Clear []string `enum:"owner,root-url,not-found-url" placeholder:"FIELD" help:"Empty a field: ${enum}. A domain without an owner is shared."`
}

func (*domainEditCommand) Help() string {
	return examples("hop domain edit go.example.com --not-found-url https://example.com/search", "hop domain edit go.example.com --clear owner")
}

func (c *domainEditCommand) Validate() error {
	if c.BaseURL == nil && c.Clear == nil && c.domainOptions == (domainOptions{}) {
		return errNoChange
	}
	return nil
}

func (c *domainEditCommand) Run(ctx context.Context, s *session) error {
	p, err := c.patch(ctx, s.client, c.Clear)
	if err != nil {
		return err
	}
	p.BaseURL = field(c.BaseURL, false)
	return s.putDomain(ctx, request{method: http.MethodPatch, path: pathOf("domains", c.Host), body: p})
}

type domainRmCommand struct {
	Hosts []string `arg:"" name:"host" help:"The domains' hosts."`
}

func (*domainRmCommand) Help() string { return examples("hop domain rm go.example.com") }

func (c *domainRmCommand) Run(ctx context.Context, s *session) error {
	return s.removeEach(ctx, c.Hosts, inTurn, "removed", func(host string) request { return request{path: pathOf("domains", host)} })
}
