package api

import (
	"cmp"
	"context"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"hop/internal/manage"
)

type actorKey struct{}

// authenticate runs before a body is read.
func (a *api) authenticate(ctx huma.Context, next func(huma.Context)) {
	r, w := humago.Unwrap(ctx)
	actor, err := a.service.Authenticate(ctx.Context(), Credentials(r))
	if err != nil {
		WriteProblem(w, err)
		return
	}
	next(huma.WithValue(ctx, actorKey{}, actor))
}

// register adds an operation. The scope is for the document: package manage enforces it.
func register[In, Out any](a *api, scope manage.Scope, op huma.Operation, handle func(context.Context, manage.Actor, *In) (*Out, error)) {
	op.MaxBodyBytes, op.Security = cmp.Or(op.MaxBodyBytes, MaxBody), []map[string][]string{{"key": {string(scope)}}}
	op.Description = strings.TrimSpace(op.Description + " Needs the scope `" + string(scope) + "`.")
	huma.Register(a.huma, op, func(ctx context.Context, in *In) (*Out, error) {
		actor, _ := ctx.Value(actorKey{}).(manage.Actor)
		out, err := handle(ctx, actor, in)
		if err != nil {
			return nil, ProblemOf(err)
		}
		return out, nil
	})
}

// request is a request that has only a body.
type request[T any] struct{ Body T }

// reply is an answer that has only a body.
type reply[T any] struct{ Body T }

func replyWith[T any](body T, err error) (*reply[T], error) { return &reply[T]{body}, err }

// streamWith is the answer of an operation that writes its own. Write returns an error only if it has sent nothing.
func streamWith(write func(http.ResponseWriter) error) (*huma.StreamResponse, error) {
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		_, w := humago.Unwrap(ctx)
		if err := write(w); err != nil {
			WriteProblem(w, err)
		}
	}}, nil
}

// schemaOf adds T to the document, and refers to it.
func schemaOf[T any](a *api) *huma.Schema {
	return a.huma.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
}

// registerBulk adds a POST of many links that reads its own body, which the document shows as Body.
func registerBulk[Body, In, Out any](a *api, op huma.Operation, handle func(context.Context, manage.Actor, *In) (*Out, error)) {
	op.Tags, op.Method, op.MaxBodyBytes, op.SkipValidateBody = []string{"Links"}, http.MethodPost, MaxBatchBody, true
	register(a, manage.Write, op, handle)
	a.huma.OpenAPI().Paths[op.Path].Post.RequestBody.Content["application/json"].Schema = schemaOf[Body](a)
}
