// Package api is the HTTP API under /v1: a thin layer over package manage,
// from which the OpenAPI document is generated.
package api

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"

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

// Credentials returns what a request says of its sender.
func Credentials(r *http.Request) manage.Credentials {
	client, _ := netip.ParseAddrPort(r.RemoteAddr) // all without one count as one client
	c := manage.Credentials{Address: client.Addr(), Workspace: r.Header.Get(WorkspaceHeader)}
	if scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		c.Key = strings.TrimSpace(key)
	}
	return c
}
