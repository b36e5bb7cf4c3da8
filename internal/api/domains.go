package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"hop/internal/manage"
)

// DomainRef names a domain in a request.
type DomainRef struct {
	Host string `path:"host"`
}

type editDomainInput struct {
	DomainRef
	Body manage.DomainPatch
}

func (a *api) registerDomains() {
	const oneDomain = "/v1/domains/{host}"
	group := []string{"Domains"}
	register(a, manage.Installation, huma.Operation{
		Tags: group, OperationID: "addDomain", Method: http.MethodPost, Path: "/v1/domains", DefaultStatus: http.StatusCreated,
		Summary: "Add a short domain", Description: "Adding a removed domain brings its links back.",
	}, func(ctx context.Context, actor manage.Actor, in *request[manage.NewDomain]) (*reply[*manage.Domain], error) {
		return replyWith(a.service.AddDomain(ctx, actor, in.Body))
	})
	register(a, manage.Read, huma.Operation{
		Tags: group, OperationID: "listDomains", Method: http.MethodGet, Path: "/v1/domains",
		Summary: "List the domains that the workspace can use", Description: "The admin key gets all.",
	}, func(ctx context.Context, actor manage.Actor, _ *struct{}) (*reply[*manage.DomainList], error) {
		return replyWith(a.service.ListDomains(ctx, actor))
	})
	register(a, manage.Installation, huma.Operation{
		Tags: group, OperationID: "editDomain", Method: http.MethodPatch, Path: oneDomain,
		Summary: "Edit a domain", Description: "An absent field stays as it is, and null clears it.",
	}, func(ctx context.Context, actor manage.Actor, in *editDomainInput) (*reply[*manage.Domain], error) {
		return replyWith(a.service.EditDomain(ctx, actor, in.Host, in.Body))
	})
	register(a, manage.Installation, huma.Operation{
		Tags: group, OperationID: "removeDomain", Method: http.MethodDelete, Path: oneDomain,
		Summary: "Remove a domain", Description: "It answers 410 to every visitor. Its links are kept.",
	}, func(ctx context.Context, actor manage.Actor, in *DomainRef) (*struct{}, error) {
		return nil, a.service.RemoveDomain(ctx, actor, in.Host)
	})
}
