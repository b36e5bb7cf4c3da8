package console

import (
	"slices"

	"hop/internal/link"
	"hop/internal/manage"
)

func suspend(c *call) error {
	q := question{Title: "Suspend this?", Subject: c.Value("label"), Button: "Suspend", Text: "Every link that it has made stops working, until you lift the suspension."}
	return c.confirmed(q, func() error {
		_, err := c.service.Suspend(c.r.Context(), c.Actor, manage.NewSuspension{Key: c.Value("key"), Workspace: c.Value("workspace"), Reason: c.Value("label")})
		return c.done("suspended", err)
	})
}

func showSuspensions(c *call) error {
	return show[*manage.SuspensionPage](c, "suspensions")(c.service.Suspensions(c.r.Context(), c.Actor, c.paging()))
}

func liftSuspension(c *call) error {
	return c.done("removed", c.service.LiftSuspension(c.r.Context(), c.Actor, c.Value("id")))
}

func showBlocklist(c *call) error {
	return show[*manage.Blocklist](c, "blocklist")(c.service.BlockedHosts(c.r.Context(), c.Actor, c.paging()))
}

func blockHost(c *call) error {
	_, err := c.service.BlockHost(c.r.Context(), c.Actor, manage.NewBlockedHost{Host: c.Value("host"), Reason: c.Value("reason")})
	return c.done("added", err)
}

func unblockHost(c *call) error {
	return c.done("removed", c.service.UnblockHost(c.r.Context(), c.Actor, c.Value("row")))
}

func showReports(c *call) error {
	return show[*manage.ReportPage](c, "reports")(c.service.Reports(c.r.Context(), c.Actor, c.paging()))
}

func dismissReport(c *call) error {
	return c.done("removed", c.service.DismissReport(c.r.Context(), c.Actor, c.Value("id")))
}

func showVerdicts(c *call) error {
	return show[*manage.VerdictPage](c, "verdicts")(c.service.Verdicts(c.r.Context(), c.Actor, manage.VerdictQuery{Page: c.paging()}))
}

func setVerdict(c *call) error {
	_, err := c.service.SetVerdict(c.r.Context(), c.Actor, manage.NewVerdict{URL: c.Value("url"), Verdict: link.Verdict(c.Value("do")), Reason: c.Value("reason")})
	return c.done("decided", err)
}

func withdrawVerdict(c *call) error {
	return c.done("removed", c.service.WithdrawVerdict(c.r.Context(), c.Actor, c.Value("url")))
}

// OtherTargets returns the first few places, besides the reported one, that a link can lead to.
func (*call) OtherTargets(r *manage.Report) (targets []string) {
	route, room := link.Route{Target: r.Link.URL, Extras: &link.Extras{Rules: r.Link.Rules, FallbackURL: r.Link.FallbackURL}}, 2000
	for target := range route.Targets() {
		if target != "" && target != r.URL && len(target) < room && len(targets) < 5 && !slices.Contains(targets, target) {
			targets, room = append(targets, target), room-len(target)
		}
	}
	return targets
}
