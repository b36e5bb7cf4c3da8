package console

import "hop/internal/manage"

// domainsPage is a part of the list, which manage gives whole. Its cursor is a host.
type domainsPage struct {
	manage.DomainList
	manage.Next
}

func showDomains(c *call) error {
	list, err := c.service.ListDomains(c.r.Context(), c.Actor)
	if err != nil {
		return err
	}
	page, want := domainsPage{DomainList: *list}, c.paging()
	for i, d := range list.Domains {
		if d.Host == want.Cursor {
			page.Domains = list.Domains[i:]
		}
	}
	if len(page.Domains) > want.Limit {
		page.Domains, page.NextCursor = page.Domains[:want.Limit], page.Domains[want.Limit].Host
	}
	return c.render("domains", page)
}

func addDomain(c *call) error {
	_, err := c.service.AddDomain(c.r.Context(), c.Actor, manage.NewDomain{
		Host: c.Value("host"), Workspace: c.Value("workspace"), RootURL: c.Value("rootUrl"), NotFoundURL: c.Value("notFoundUrl"),
	})
	return c.done("added", err)
}

// Typed returns what a row's own form had in a field when it was refused, and else a value.
func (c *call) Typed(row, name, value string) string {
	if c.Value("row") == row {
		return c.Value(name)
	}
	return value
}

func saveDomain(c *call) error {
	_, err := c.service.EditDomain(c.r.Context(), c.Actor, c.Value("row"), manage.DomainPatch{
		Workspace: manage.Set(c.Value("owner")), RootURL: manage.Set(c.Value("root")), NotFoundURL: manage.Set(c.Value("notFound")),
	})
	return c.done("saved", unplaced(err))
}

func removeDomain(c *call) error {
	q := question{Title: "Remove this domain?", Subject: c.Value("row"), Button: "Remove the domain", Text: "All its links stop working until it is added again."}
	return c.confirmed(q, func() error { return c.done("removed", c.service.RemoveDomain(c.r.Context(), c.Actor, c.Value("row"))) })
}

// domainOptions has the domains that the workspace can make links on.
func (c *call) domainOptions() (options []option, err error) {
	list, err := c.service.ListDomains(c.r.Context(), c.Actor)
	if err != nil {
		return nil, err
	}
	for _, d := range list.Domains {
		if d.Workspace == "" || d.Workspace == c.Workspace.ID {
			options = append(options, option{d.Host, bare(d.BaseURL)})
		}
	}
	return options, nil
}
