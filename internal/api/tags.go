package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"hop/internal/manage"
)

// TagRef names a tag in a request.
type TagRef struct {
	Tag string `path:"tag" doc:"With each / sent as %2F."`
}

type renameTagInput struct {
	TagRef
	Body manage.TagName
}

func (a *api) registerTags() {
	const oneTag, resumable = "/v1/tags/{tag}", "The answer comes when every link has been changed. After a failure, ask again to finish."
	group := []string{"Tags"}
	register(a, manage.Read, huma.Operation{
		Tags: group, OperationID: "listTags", Method: http.MethodGet, Path: "/v1/tags", Summary: "List the tags in use",
	}, func(ctx context.Context, actor manage.Actor, in *manage.Page) (*reply[*manage.TagPage], error) {
		return replyWith(a.service.Tags(ctx, actor, *in))
	})
	register(a, manage.Write, huma.Operation{
		Tags: group, OperationID: "renameTag", Method: http.MethodPatch, Path: oneTag, Summary: "Rename a tag", Description: resumable,
	}, func(ctx context.Context, actor manage.Actor, in *renameTagInput) (*reply[*manage.Tag], error) {
		return replyWith(a.service.RenameTag(ctx, actor, in.Tag, in.Body))
	})
	register(a, manage.Delete, huma.Operation{
		Tags: group, OperationID: "removeTag", Method: http.MethodDelete, Path: oneTag, Summary: "Take a tag off every link", Description: resumable,
	}, func(ctx context.Context, actor manage.Actor, in *TagRef) (*struct{}, error) {
		return nil, a.service.RemoveTag(ctx, actor, in.Tag)
	})
}
