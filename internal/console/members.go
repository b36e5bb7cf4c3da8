package console

import "hop/internal/manage"

func showMembers(c *call) error {
	c.fill("role", string(manage.Editor))
	return show[*manage.MemberPage](c, "members")(c.service.Members(c.r.Context(), c.Actor, c.paging()))
}

func invite(c *call) error {
	return c.showPass("Invitation for ")(c.service.Invite(c.r.Context(), c.Actor, c.Value("email"), manage.Role(c.Value("role"))))
}

func (c *call) showPass(title string) func(*manage.Pass, error) error {
	return func(pass *manage.Pass, err error) error {
		if err != nil {
			return err
		}
		c.Secret = &secret{title + pass.Email, pass.URL, "Send them this link yourself. It works once, until " + c.Time(pass.ExpiresAt) + ", and is not shown again."}
		clear(c.form)
		return errShow
	}
}

func withdrawInvitation(c *call) error {
	return c.done("removed", c.service.WithdrawInvitation(c.r.Context(), c.Actor, c.Value("label")))
}

func setRole(c *call) error {
	return c.doneTo("saved", unplaced(c.service.SetRole(c.r.Context(), c.Actor, c.Value("id"), manage.Role(c.Value("to")))))
}

// doneTo is done for an action on a person. Who has done it to themselves may no longer see this page.
func (c *call) doneTo(notice string, err error) error {
	if err == nil && c.Value("id") == c.Session.ID {
		return c.redirect(c.Root + "/?done=" + notice)
	}
	return c.done(notice, err)
}

func removeMember(c *call) error {
	q := question{Title: "Remove this member?", Subject: c.Value("label"), Button: "Remove", Text: "They lose access to the workspace at once. The links and keys that they made stay."}
	return c.confirmed(q, func() error {
		return c.doneTo("removed", c.service.RemoveMember(c.r.Context(), c.Actor, c.Value("id")))
	})
}
