package console

import "hop/internal/manage"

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
