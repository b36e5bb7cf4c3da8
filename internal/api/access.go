package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"hop/internal/manage"
)

// IDRef names a workspace or a key in a request.
type IDRef struct {
	ID string `path:"id"`
}

type renameWorkspaceInput struct {
	IDRef
	Body manage.NewWorkspace
}

func (a *api) registerAccess() {
	group := []string{"Keys"}
	register(a, manage.Admin, huma.Operation{
		Tags: group, OperationID: "createKey", Method: http.MethodPost, Path: "/v1/keys", DefaultStatus: http.StatusCreated,
		Summary: "Create an API key", Description: "It cannot have a scope, a rate or a lifetime beyond the caller's.",
	}, func(ctx context.Context, actor manage.Actor, in *request[manage.NewKey]) (*reply[*manage.Key], error) {
		return replyWith(a.service.CreateKey(ctx, actor, in.Body))
	})
	register(a, manage.Admin, huma.Operation{
		Tags: group, OperationID: "listKeys", Method: http.MethodGet, Path: "/v1/keys", Summary: "List the workspace's keys",
	}, func(ctx context.Context, actor manage.Actor, in *manage.Page) (*reply[*manage.KeyPage], error) {
		return replyWith(a.service.Keys(ctx, actor, *in))
	})
	register(a, manage.Admin, huma.Operation{
		Tags: group, OperationID: "revokeKey", Method: http.MethodDelete, Path: "/v1/keys/{id}",
		Summary: "Revoke a key", Description: "It stops working on every node within a second. Its links, and the keys that it made, stay.",
	}, func(ctx context.Context, actor manage.Actor, in *IDRef) (*struct{}, error) {
		return nil, a.service.RevokeKey(ctx, actor, in.ID)
	})

	group = []string{"Workspaces"}
	register(a, manage.Installation, huma.Operation{
		Tags: group, OperationID: "resetPassword", Method: http.MethodPost, Path: "/v1/password-resets", DefaultStatus: http.StatusCreated,
		Summary: "Make a link with which somebody chooses a new password for the console",
	}, func(ctx context.Context, actor manage.Actor, in *request[manage.NewReset]) (*reply[*manage.Pass], error) {
		return replyWith(a.service.ResetPassword(ctx, actor, in.Body))
	})
	register(a, manage.Installation, huma.Operation{
		Tags: group, OperationID: "createWorkspace", Method: http.MethodPost, Path: "/v1/workspaces", DefaultStatus: http.StatusCreated,
		Summary: "Create a workspace",
	}, func(ctx context.Context, actor manage.Actor, in *request[manage.NewWorkspace]) (*reply[*manage.Workspace], error) {
		return replyWith(a.service.CreateWorkspace(ctx, actor, in.Body))
	})
	register(a, manage.Installation, huma.Operation{
		Tags: group, OperationID: "listWorkspaces", Method: http.MethodGet, Path: "/v1/workspaces", Summary: "List the workspaces",
	}, func(ctx context.Context, actor manage.Actor, in *manage.Page) (*reply[*manage.WorkspacePage], error) {
		return replyWith(a.service.Workspaces(ctx, actor, *in))
	})
	register(a, manage.Installation, huma.Operation{
		Tags: group, OperationID: "renameWorkspace", Method: http.MethodPatch, Path: "/v1/workspaces/{id}", Summary: "Rename a workspace",
	}, func(ctx context.Context, actor manage.Actor, in *renameWorkspaceInput) (*reply[*manage.Workspace], error) {
		return replyWith(a.service.RenameWorkspace(ctx, actor, in.ID, in.Body))
	})
}
