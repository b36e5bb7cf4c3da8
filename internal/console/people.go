package console

import "hop/internal/manage"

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
