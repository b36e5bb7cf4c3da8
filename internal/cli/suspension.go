package cli

import (
	"context"
	"errors"
	"net/http"
	"time"

	"hop/internal/manage"
)

type suspensionCommands struct {
	Add suspensionAddCommand `cmd:"" help:"Suspend a key or a workspace, and print the suspension's id."`
	Ls  suspensionLsCommand  `cmd:"" help:"List the suspensions."`
	Rm  suspensionRmCommand  `cmd:"" help:"Lift suspensions."`
	sessionFlags
}

// The workspace is an argument, so that HOP_WORKSPACE never chooses what is taken down.
type suspensionAddCommand struct {
	Which string `arg:"" optional:"" name:"workspace" help:"A workspace's id or name."`
	Key   string `placeholder:"ID" help:"A key's id, as hop key ls and hop report ls show it."`
	reasonFlag
}

func (*suspensionAddCommand) Help() string {
	return "Every link that it has made answers 410, and its keys stop working.\n\n" +
		examples("hop suspension add --key 4112 --reason leaked", "hop suspension add Marketing")
}

func (c *suspensionAddCommand) Validate() error {
	if (c.Which == "") == (c.Key == "") {
		return errors.New("give either a workspace as the argument, or --key")
	}
	return nil
}

func (c *suspensionAddCommand) Run(ctx context.Context, s *session) error {
	id, err := s.workspaceID(ctx, c.Which)
	if err != nil {
		return err
	}
	made, err := call[manage.Suspension](ctx, s.client, request{
		method: http.MethodPost, path: "/v1/suspensions", body: manage.NewSuspension{Key: c.Key, Workspace: id, Reason: c.Reason}, repeatable: true,
	})
	if err != nil {
		return err
	}
	return s.result(made.ID, made)
}

type suspensionLsCommand struct{}

func (*suspensionLsCommand) Help() string { return examples("hop suspension ls") }

func (*suspensionLsCommand) Run(ctx context.Context, s *session) error {
	return listing[manage.SuspensionPage, *manage.Suspension]{
		path: "/v1/suspensions", items: func(p manage.SuspensionPage) ([]*manage.Suspension, manage.Next) { return p.Suspensions, p.Next },
	}.print(ctx, s, table[*manage.Suspension]{
		heads: []string{"ID", "SINCE", "REASON"}, fixed: 2,
		cells: func(u *manage.Suspension) []string {
			return []string{u.ID, localTime(&u.CreatedAt, time.DateOnly), u.Reason}
		},
	})
}

type suspensionRmCommand struct {
	IDs []string `arg:"" name:"id" help:"The suspensions' ids, as hop suspension ls shows them."`
}

func (*suspensionRmCommand) Help() string { return examples("hop suspension rm key-4112") }

func (c *suspensionRmCommand) Run(ctx context.Context, s *session) error {
	return s.removeEach(ctx, c.IDs, inTurn, "lifted", func(id string) request { return request{path: pathOf("suspensions", id)} })
}
