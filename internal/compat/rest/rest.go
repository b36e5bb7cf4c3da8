// Package rest is Shlink's REST API under /rest.
package rest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"hop/internal/api"
	"hop/internal/compat"
	"hop/internal/manage"
)

// version is the release of Shlink whose API this is. Clients choose features by it.
const version = "5.1.0"

const methods = "GET,POST,PUT,PATCH,DELETE"

type server struct {
	service *manage.Service
	// codeLength is the least that a generated code has.
	codeLength int
	mux        *http.ServeMux
}

// New returns the handler of every route under /rest.
func New(service *manage.Service, codeLength int) http.Handler {
	s := &server{service, codeLength, http.NewServeMux()}
	s.mux.HandleFunc("GET /health", s.health)
	s.route("GET /short-urls", "", s.listLinks)
	s.route("POST /short-urls", "", s.createLink)
	s.route(shortenRoute, "", s.shorten)
	s.route("GET /short-urls/{code}", noLink, s.getLink)
	s.route("PATCH /short-urls/{code}", noLink, s.editLink)
	s.route("DELETE /short-urls/{code}", noLink, s.deleteLink)
	s.route("GET /short-urls/{code}/redirect-rules", noLink, s.getRules)
	s.route("POST /short-urls/{code}/redirect-rules", noLink, s.setRules)
	s.route("PATCH /short-urls/{code}/redirect-rules", noLink, s.setRules)
	s.route("GET /short-urls/{code}/visits", noLink, s.linkVisits)
	s.route("GET /tags", "", s.listTags)
	s.route("GET /tags/stats", "", s.tagStats)
	s.route("PUT /tags", noTag, s.renameTag)
	s.route("DELETE /tags", noTag, s.deleteTags)
	s.route("GET /tags/{tag}/visits", noTag, s.groupVisits)
	s.route("GET /domains", "", s.listDomains)
	s.route("PATCH /domains/redirects", noDomain, s.editDomain)
	s.route("GET /domains/{domain}/visits", noDomain, s.groupVisits)
	s.route("GET /visits", "", s.overview)
	s.route("GET /visits/non-orphan", "", s.groupVisits)
	s.route("GET /visits/orphan", "", unsupported(notImplemented, "hop counts requests for unknown names, and keeps no single ones; see /v1/stats"))
	s.route("DELETE /visits/orphan", "", unsupported(notImplemented, "hop does not delete visits"))
	s.route("DELETE /short-urls/{code}/visits", "", unsupported(notImplemented, "hop does not delete visits"))
	s.route("GET /mercure-info", "", unsupported(errorTypes+"mercure-not-configured", "hop has no Mercure hub; ask again for what may have changed"))
	s.mux.HandleFunc("/", s.noRoute)
	return s
}

var (
	prefix = regexp.MustCompile(`^/rest(/v[123])?/`)
	// Clients do not escape the slashes in a name.
	named = regexp.MustCompile(`^(/short-urls/|/tags/)(.+?)(/visits|/redirect-rules)?$`)
)

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// Any site may call: a browser never sends a key by itself, and no cookie counts here.
	w.Header().Set("Access-Control-Allow-Origin", "*")
	w.Header().Set("Access-Control-Expose-Headers", "Retry-After")
	if r.Method == http.MethodOptions {
		w.Header().Set("Access-Control-Allow-Methods", methods)
		w.Header().Set("Access-Control-Allow-Headers", cmp.Or(r.Header.Get("Access-Control-Request-Headers"), keyHeader))
		w.Header().Set("Access-Control-Max-Age", "3600")
		w.WriteHeader(http.StatusNoContent)
		return
	}
	path := prefix.ReplaceAllString(r.URL.EscapedPath(), "/")
	if parts := named.FindStringSubmatch(path); parts != nil {
		path = parts[1] + strings.ReplaceAll(parts[2], "/", "%2F") + parts[3]
	}
	local := *r
	local.URL = &url.URL{RawPath: path, RawQuery: r.URL.RawQuery}
	local.URL.Path, _ = url.PathUnescape(path) // it was escaped just now
	s.mux.ServeHTTP(w, &local)
}

// route adds an operation that needs a key. missing is its error for what is not found.
func (s *server) route(pattern string, missing errorType, handle func(*call) error) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		c := &call{Request: r, w: w}
		err := c.open(s.service)
		if err == nil {
			err = handle(c)
		}
		if err != nil {
			c.fail(err, missing)
		}
	})
}

func (s *server) noRoute(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for method := range strings.SplitSeq(methods, ",") {
		if _, pattern := s.mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	p := api.NewProblem(http.StatusNotFound, "there is no such route in Shlink's API")
	if len(allowed) > 0 {
		w.Header().Set("Allow", strings.Join(allowed, ","))
		p = api.NewProblem(http.StatusMethodNotAllowed, "this route takes "+strings.Join(allowed, ", "))
	}
	(&call{Request: r, w: w}).fail(p, errorTypes+"not-found")
}

func (s *server) health(w http.ResponseWriter, r *http.Request) {
	status, health := http.StatusOK, struct {
		Status  string `json:"status"`
		Version string `json:"version"`
	}{"pass", version}
	if s.service.Ping(r.Context()) != nil {
		status, health.Status = http.StatusServiceUnavailable, "fail"
	}
	body, _ := json.Marshal(health) // text cannot fail
	compat.Send(w, status, "application/health+json", body)
}
