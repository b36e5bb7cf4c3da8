package api

import (
	"context"
	"net/http"
	"net/url"

	"github.com/danielgtaylor/huma/v2"

	"hop/internal/manage"
)

// LinkRef names a link in a request. It is exported because huma reads only
// exported fields.
type LinkRef struct {
	Code   string `path:"code" doc:"The link's name or its whole short URL, with each / sent as %2F."`
	Domain string `query:"domain" doc:"The short domain's host, if it is not the default one."`
}

func (r LinkRef) ref() manage.Ref { return manage.Ref{Domain: r.Domain, Code: r.Code} }

type createInput struct {
	IdempotencyKey string `header:"Idempotency-Key" doc:"Up to 255 bytes. For 24 hours, the same key and body return the same link."`
	Body           manage.NewLink
}

type createOutput struct {
	Location string `header:"Location" doc:"The link's address in this API."`
	Body     *manage.Link
}

type patchInput struct {
	LinkRef
	Body manage.Patch
}

type historyInput struct {
	LinkRef
	manage.Page
}

const oneLink = "/v1/links/{code}"

func (a *api) registerLinks() {
	register(a, manage.Write, huma.Operation{
		Tags: []string{"Links"}, OperationID: "createLink", Method: http.MethodPost, Path: "/v1/links", DefaultStatus: http.StatusCreated,
		Summary: "Create a link", Description: "The link is on disk, and works, when the answer arrives.",
	}, func(ctx context.Context, actor manage.Actor, in *createInput) (*createOutput, error) {
		l, err := a.service.Create(ctx, actor, in.Body, in.IdempotencyKey)
		if err != nil {
			return nil, err
		}
		home := a.service.Domains.Latest().Default()
		location := home.Path + "/v1/links/" + url.PathEscape(l.Code)
		if l.Domain != home.Host {
			location += "?domain=" + url.QueryEscape(l.Domain)
		}
		return &createOutput{location, l}, nil
	})
	register(a, manage.Read, huma.Operation{
		Tags: []string{"Links"}, OperationID: "listLinks", Method: http.MethodGet, Path: "/v1/links", Summary: "Find links",
	}, func(ctx context.Context, actor manage.Actor, in *manage.ListQuery) (*reply[*manage.LinkPage], error) {
		return replyWith(a.service.List(ctx, actor, *in))
	})
	register(a, manage.Read, huma.Operation{
		Tags: []string{"Links"}, OperationID: "getLink", Method: http.MethodGet, Path: oneLink, Summary: "Read a link",
	}, func(ctx context.Context, actor manage.Actor, in *LinkRef) (*reply[*manage.Link], error) {
		return replyWith(a.service.Get(ctx, actor, in.ref()))
	})
	register(a, manage.Write, huma.Operation{
		Tags: []string{"Links"}, OperationID: "editLink", Method: http.MethodPatch, Path: oneLink,
		Summary: "Edit a link", Description: "An absent field stays as it is, and null clears it.",
	}, func(ctx context.Context, actor manage.Actor, in *patchInput) (*reply[*manage.Link], error) {
		return replyWith(a.service.Edit(ctx, actor, in.ref(), in.Body))
	})
	register(a, manage.Delete, huma.Operation{
		Tags: []string{"Links"}, OperationID: "deleteLink", Method: http.MethodDelete, Path: oneLink,
		Summary: "Delete a link", Description: "The name stays taken and answers 410 for good.",
	}, func(ctx context.Context, actor manage.Actor, in *LinkRef) (*struct{}, error) {
		return nil, a.service.Delete(ctx, actor, in.ref())
	})
	register(a, manage.Read, huma.Operation{
		Tags: []string{"Links"}, OperationID: "getHistory", Method: http.MethodGet, Path: oneLink + "/history",
		Summary: "List who changed what on a link, newest first",
	}, func(ctx context.Context, actor manage.Actor, in *historyInput) (*reply[*manage.History], error) {
		return replyWith(a.service.History(ctx, actor, in.ref(), in.Page))
	})
}
