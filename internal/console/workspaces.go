package console

import "hop/internal/manage"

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
