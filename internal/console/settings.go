package console

import (
	"cmp"

	"hop/internal/manage"
)

func showTags(c *call) error {
	return show[*manage.TagPage](c, "tags")(c.service.Tags(c.r.Context(), c.Actor, c.paging()))
}

func renameTag(c *call) error {
	q := question{Title: "Rename this tag?", Subject: c.Value("tag") + " → " + c.Value("to"), Button: "Rename", Text: "If the new name is in use, the two tags are merged for good."}
	return c.confirmed(q, func() error {
		_, err := c.service.RenameTag(c.r.Context(), c.Actor, c.Value("tag"), manage.TagName{Name: c.Value("to")})
		return c.done("saved", err)
	})
}

func removeTag(c *call) error {
	q := question{Title: "Remove this tag?", Subject: c.Value("tag"), Button: "Remove the tag", Text: "It is taken off every link. The links stay."}
	return c.confirmed(q, func() error { return c.done("removed", c.service.RemoveTag(c.r.Context(), c.Actor, c.Value("tag"))) })
}

func showKeys(c *call) error {
	if c.Fault == nil {
		c.form = map[string][]string{"scopes": {string(manage.Read), string(manage.Write)}}
	}
	return show[*manage.KeyPage](c, "keys")(c.service.Keys(c.r.Context(), c.Actor, c.paging()))
}

func addKey(c *call) error {
	r := &reader{call: c}
	request := manage.NewKey{Name: c.Value("name"), ExpiresAt: r.time("expiresAt", c.Value("expiresAt")), RateLimit: *cmp.Or(r.number("rateLimit"), new(int64))}
	for _, scope := range c.form["scopes"] {
		request.Scopes = append(request.Scopes, manage.Scope(scope))
	}
	if r.err != nil {
		return r.err
	}
	key, err := c.service.CreateKey(c.r.Context(), c.Actor, request)
	if err != nil {
		return err
	}
	c.Secret = &secret{"Your new key", key.Key, "Copy it now. It is not shown again."}
	return errShow
}

func revokeKey(c *call) error {
	q := question{Title: "Revoke this key?", Subject: c.Value("label"), Button: "Revoke for good", Text: "Whatever uses it stops working at once. Its links stay."}
	return c.confirmed(q, func() error { return c.done("revoked", c.service.RevokeKey(c.r.Context(), c.Actor, c.Value("id"))) })
}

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
