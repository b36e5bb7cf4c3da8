package cli

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"hop/internal/link"
	"hop/internal/manage"
)

type verdictCommands struct {
	Set verdictSetCommand `cmd:"" help:"Decide on a target, and close its reports."`
	Ls  verdictLsCommand  `cmd:"" help:"List the verdicts of administrators and services."`
	Rm  verdictRmCommand  `cmd:"" help:"Withdraw decisions. Feeds and services judge the targets again."`
	sessionFlags
}

type verdictSetCommand struct {
	URL     string       `arg:"" help:"A target, or a short URL that stands for its target."`
	Verdict link.Verdict `arg:"" enum:"allow,warn,block" help:"allow, warn or block."`
	reasonFlag
}

func (*verdictSetCommand) Help() string {
	return "The verdict covers every link to exactly that target. It overrules feeds and services, but not the blocklist.\n\n" +
		examples("hop verdict set https://go.example.com/offer block --reason phishing", "hop verdict set https://example.com/login allow")
}

func (c *verdictSetCommand) Run(ctx context.Context, s *session) error {
	v, err := call[manage.Verdict](ctx, s.client, request{
		method: http.MethodPost, path: "/v1/verdicts", body: manage.NewVerdict{URL: c.URL, Verdict: c.Verdict, Reason: c.Reason}, repeatable: true,
	})
	if err != nil {
		return err
	}
	return s.result(fmt.Sprintf("the verdict on %s is %s", v.URL, v.Verdict), v)
}

type verdictLsCommand struct {
	URL string `arg:"" optional:"" help:"Only those on this target, or on this short URL's."`
}

func (*verdictLsCommand) Help() string {
	return examples("hop verdict ls", "hop verdict ls https://go.example.com/offer")
}

func (c *verdictLsCommand) Run(ctx context.Context, s *session) error {
	return listing[manage.VerdictPage, *manage.Verdict]{
		"/v1/verdicts", params{"url": c.URL}, func(p manage.VerdictPage) ([]*manage.Verdict, manage.Next) { return p.Verdicts, p.Next },
	}.print(ctx, s, table[*manage.Verdict]{
		heads: []string{"VERDICT", "SOURCE", "SINCE", "TARGET", "REASON"}, fixed: 3,
		cells: func(v *manage.Verdict) []string {
			return []string{string(v.Verdict), string(v.Source), localTime(&v.CreatedAt, time.DateOnly), v.URL, v.Reason}
		},
	})
}

type verdictRmCommand struct {
	URLs []string `arg:"" name:"url" help:"Targets, or short URLs that stand for theirs."`
}

func (*verdictRmCommand) Help() string { return examples("hop verdict rm https://example.com/login") }

func (c *verdictRmCommand) Run(ctx context.Context, s *session) error {
	return s.removeEach(ctx, c.URLs, inTurn, "withdrew the verdict on", func(url string) request { return request{path: "/v1/verdicts", query: params{"url": url}} })
}
