package cli

import (
	"context"
	"strings"

	"hop/internal/manage"
)

type reportCommands struct {
	Ls      reportLsCommand      `cmd:"" help:"List the reports that wait for review, oldest first."`
	Dismiss reportDismissCommand `cmd:"" help:"Close reports without a verdict."`
	sessionFlags
}

type reportLsCommand struct{}

func (*reportLsCommand) Help() string {
	return "KEY is the id of the key that made the link. To act on a report, use hop verdict, hop blocklist or hop suspension.\n\n" + examples("hop report ls")
}

func (*reportLsCommand) Run(ctx context.Context, s *session) error {
	return listing[manage.ReportPage, *manage.Report]{
		path: "/v1/reports", items: func(p manage.ReportPage) ([]*manage.Report, manage.Next) { return p.Reports, p.Next },
	}.print(ctx, s, table[*manage.Report]{
		heads: []string{"ID", "CATEGORY", "SHORT URL", "KEY", "TARGET", "DETAILS"}, fixed: 4,
		cells: func(r *manage.Report) []string {
			return []string{r.ID, r.Category, r.Link.ShortURL, r.CreatedBy.ID, r.URL, strings.Join(strings.Fields(r.Details), " ")}
		},
	})
}

type reportDismissCommand struct {
	IDs []string `arg:"" name:"id" help:"The reports' ids, as hop report ls shows them."`
}

func (*reportDismissCommand) Help() string { return examples("hop report dismiss 5577006791947779410") }

func (c *reportDismissCommand) Run(ctx context.Context, s *session) error {
	return s.removeEach(ctx, c.IDs, sideBySide, "dismissed", func(id string) request { return request{path: pathOf("reports", id)} })
}
