package cli

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"hop/internal/manage"
)

type workspaceCommands struct {
	Add    workspaceAddCommand    `cmd:"" help:"Make a workspace and print its id."`
	Ls     workspaceLsCommand     `cmd:"" help:"List the workspaces."`
	Rename workspaceRenameCommand `cmd:"" help:"Rename a workspace."`
	sessionFlags
}

var workspaces = listing[manage.WorkspacePage, *manage.Workspace]{
	path: "/v1/workspaces", items: func(p manage.WorkspacePage) ([]*manage.Workspace, manage.Next) { return p.Workspaces, p.Next },
}

// workspaceID looks a name up. Digits are an id already, and nothing stays nothing.
func (c *client) workspaceID(ctx context.Context, name string) (string, error) {
	if name = strings.TrimSpace(name); strings.Trim(name, "0123456789") == "" {
		return name, nil
	}
	all, err := workspaces.all(ctx, c)
	if err != nil {
		return "", fmt.Errorf("cannot look up the workspace %q: %w", name, err)
	}
	var ids []string
	for _, w := range all {
		if strings.EqualFold(w.Name, name) {
			ids = append(ids, w.ID)
		}
	}
	switch len(ids) {
	case 0:
		return "", failf(exitNotFound, "there is no workspace %q; see hop workspace ls", name)
	case 1:
		return ids[0], nil
	}
	return "", failf(exitUsage, "several workspaces are called %q; give one of the ids %s", name, strings.Join(ids, ", "))
}

type workspaceAddCommand struct {
	Name string `arg:"" help:"Its name."`
}

func (*workspaceAddCommand) Help() string { return examples("hop workspace add Marketing") }

func (c *workspaceAddCommand) Run(ctx context.Context, s *session) error {
	w, err := call[manage.Workspace](ctx, s.client, request{method: http.MethodPost, path: workspaces.path, body: manage.NewWorkspace{Name: c.Name}})
	if err != nil {
		return err
	}
	return s.result(w.ID, w)
}

type workspaceLsCommand struct{}

func (*workspaceLsCommand) Help() string { return examples("hop workspace ls") }

func (*workspaceLsCommand) Run(ctx context.Context, s *session) error {
	return workspaces.print(ctx, s, table[*manage.Workspace]{
		heads: []string{"ID", "CREATED", "NAME"}, fixed: 2,
		cells: func(w *manage.Workspace) []string {
			return []string{w.ID, localTime(w.CreatedAt, time.DateOnly), w.Name}
		},
	})
}

type workspaceRenameCommand struct {
	Which string `arg:"" name:"workspace" help:"Its id or its name."`
	Name  string `arg:"" help:"Its new name."`
}

func (*workspaceRenameCommand) Help() string { return examples("hop workspace rename Marketing Sales") }

func (c *workspaceRenameCommand) Run(ctx context.Context, s *session) error {
	id, err := s.workspaceID(ctx, c.Which)
	if err != nil {
		return err
	}
	w, err := call[manage.Workspace](ctx, s.client, request{method: http.MethodPatch, path: pathOf("workspaces", id), body: manage.NewWorkspace{Name: c.Name}})
	if err != nil {
		return err
	}
	return s.result(fmt.Sprintf("renamed %s to %s", c.Which, w.Name), w)
}
