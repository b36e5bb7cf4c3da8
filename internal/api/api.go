// Package api is the HTTP API under /v1: a thin layer over package manage,
// from which the OpenAPI document is generated.
package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"hop/internal/manage"
)

const (
	// MaxBody is the largest request, in bytes.
	MaxBody = 256 << 10
	// MaxBatchBody is the largest batch.
	MaxBatchBody = 16 << 20
	// WorkspaceHeader has the id of the workspace in which the admin key is to act.
	WorkspaceHeader = "Hop-Workspace"
)

type api struct {
	huma    huma.API
	service *manage.Service
}

// New returns the handler of every route under /v1.
func New(service *manage.Service, version string) http.Handler {
	return handler(service, newConfig(version, service.Domains.Latest().Default().URL))
}

func handler(service *manage.Service, config huma.Config) http.Handler {
	config.RejectUnknownQueryParameters = true
	format := huma.Format{Marshal: huma.DefaultJSONFormat.Marshal, Unmarshal: unmarshal}
	config.Formats = map[string]huma.Format{"application/json": format, "json": format}

	mux := http.NewServeMux()
	a := &api{huma: humago.New(mux, config), service: service}
	a.huma.UseMiddleware(a.authenticate)
	a.registerLinks()
	a.registerBatch()
	a.registerTransfer()
	a.registerCampaigns()
	a.registerStats()
	a.registerTags()
	a.registerAccess()
	a.registerDomains()
	a.registerAbuse()
	registerReference(mux)
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { noRoute(mux, w, r) })
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// curl labels a body as a form unless told otherwise. A browser never
		// sends a key by itself, so there is no harm in reading any body as JSON.
		r.Header.Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		mux.ServeHTTP(w, r)
	})
}

func unmarshal(data []byte, into any) error {
	data, err := asUTF8(data)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// asUTF8 takes off a byte order mark, which Windows editors write. It refuses
// other encodings, whose bytes the decoder would silently replace.
func asUTF8(data []byte) ([]byte, error) {
	if !utf8.Valid(data) {
		return nil, errors.New("this is not UTF-8; save or send it in that encoding")
	}
	return bytes.TrimPrefix(data, []byte("\ufeff")), nil
}

// noRoute answers what the mux would, 404 or 405, as a problem document.
func noRoute(mux *http.ServeMux, w http.ResponseWriter, r *http.Request) {
	methods := []string{http.MethodGet, http.MethodPost, http.MethodPatch, http.MethodDelete}
	allowed := strings.Join(slices.DeleteFunc(methods, func(method string) bool {
		_, pattern := mux.Handler(&http.Request{Method: method, URL: r.URL})
		return pattern == "/"
	}), ", ")
	if allowed == "" {
		WriteProblem(w, NewProblem(http.StatusNotFound, "there is no such route; see /v1/openapi.json, and send a / in a link's name as %2F"))
		return
	}
	w.Header().Set("Allow", allowed)
	WriteProblem(w, NewProblem(http.StatusMethodNotAllowed, "this route takes "+allowed))
}

// WriteProblem sends err as a problem document.
func WriteProblem(w http.ResponseWriter, err error) {
	p := ProblemOf(err)
	for name, values := range p.GetHeaders() {
		w.Header()[name] = values
	}
	w.Header().Set("Content-Type", problemType)
	w.WriteHeader(p.Status)
	_ = json.NewEncoder(w).Encode(p) // fails only if the client has left
}

// Credentials returns what a request says of its sender.
func Credentials(r *http.Request) manage.Credentials {
	client, _ := netip.ParseAddrPort(r.RemoteAddr) // all without one count as one client
	c := manage.Credentials{Address: client.Addr(), Workspace: r.Header.Get(WorkspaceHeader)}
	if scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		c.Key = strings.TrimSpace(key)
	}
	return c
}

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
