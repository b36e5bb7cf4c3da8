package console

import (
	"hop/internal/click"
	"hop/internal/manage"
)

type overviewPage struct {
	Report  report
	Tags    []manage.Tag
	Domains []option
}

func showOverview(c *call) error {
	tags, err := c.service.Tags(c.r.Context(), c.Actor, manage.Page{Limit: tagChoices})
	if err != nil {
		return err
	}
	page := overviewPage{Tags: tags.Tags}
	if page.Domains, err = c.domainOptions(); err != nil {
		return err
	}
	page.Report, err = c.report(func(q click.Query) (*manage.Overview, error) {
		return c.service.Stats(c.r.Context(), c.Actor, manage.StatsQuery{Tag: c.Query.Get("tag"), Domain: c.Query.Get("domain"), Query: q})
	})
	return show[overviewPage](c, "overview")(page, err)
}
