package console

import (
	"hop/internal/link"
	"hop/internal/manage"
)

// unplaced keeps the fault of a row's form away from the page's own field of that name.
func unplaced(err error) error { return link.InField("", err) }

func showWorkspaces(c *call) error {
	return show[*manage.WorkspacePage](c, "workspaces")(c.service.Workspaces(c.r.Context(), c.Actor, c.paging()))
}

func addWorkspace(c *call) error {
	_, err := c.service.CreateWorkspace(c.r.Context(), c.Actor, manage.NewWorkspace{Name: c.Value("name")})
	return c.done("added", err)
}

func renameWorkspace(c *call) error {
	_, err := c.service.RenameWorkspace(c.r.Context(), c.Actor, c.Value("workspace"), manage.NewWorkspace{Name: c.Value("to")})
	return c.done("saved", unplaced(err))
}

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

func showPeople(c *call) error {
	return show[*manage.PersonPage](c, "people")(c.service.People(c.r.Context(), c.Actor, c.paging()))
}

func setAdmin(c *call) error {
	q := question{Title: "Make them an administrator?", Subject: c.Value("label"), Button: "Make administrator", Text: "They can then do everything, in every workspace."}
	promote := c.Value("do") == "promote"
	if !promote {
		q.Title, q.Button, q.Text = "End their administration?", "End it", "They keep their roles in workspaces."
	}
	return c.confirmed(q, func() error {
		return c.doneTo("saved", c.service.SetAdmin(c.r.Context(), c.Actor, c.Value("id"), promote))
	})
}

func resetPassword(c *call) error {
	return c.showPass("New password for ")(c.service.ResetPassword(c.r.Context(), c.Actor, manage.NewReset{Email: c.Value("label")}))
}

func removePerson(c *call) error {
	q := question{Title: "Remove this person?", Subject: c.Value("label"), Button: "Remove", Text: "They are signed out and leave every workspace. The links and keys that they made stay."}
	return c.confirmed(q, func() error { return c.done("removed", c.service.RemovePerson(c.r.Context(), c.Actor, c.Value("id"))) })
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

func showHealth(c *call) error {
	return show[[]manage.Component](c, "health")(c.service.Health(c.r.Context(), c.Actor))
}
