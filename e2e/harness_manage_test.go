package e2e

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"
)

// NewKey is the body that creates an API key.
type NewKey struct {
	Name      string    `json:"name"`
	Scopes    []string  `json:"scopes"`
	Workspace string    `json:"workspace,omitzero"`
	RateLimit int       `json:"rateLimit,omitzero"`
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
}

// APIKey is a key as the API shows it.
type APIKey struct {
	NewKey
	ID, Key, Hint string
}

var everyScope = []string{"read", "write", "delete", "admin"}

// As returns the running server as the holder of another key sees it.
func (s *Server) As(key string) *Server {
	other := *s
	other.Key = key
	return &other
}

// KeyRequest is what Grant sends. By default the key is named "test" and has every scope.
func (s *Server) KeyRequest(k NewKey) Request {
	if k.Name == "" {
		k.Name = "test"
	}
	if k.Scopes == nil {
		k.Scopes = everyScope
	}
	return Request{Method: http.MethodPost, Path: "/v1/keys", Key: s.Key, Body: encode(k)}
}

// Grant creates a key.
func (s *Server) Grant(t *testing.T, k NewKey) APIKey {
	t.Helper()
	return decode[APIKey](t, s.Do(t, s.KeyRequest(k)).Want(t, http.StatusCreated).Body)
}

// Tenant creates a workspace, and returns the server as a key with every scope in it sees it.
func (s *Server) Tenant(t *testing.T) (tenant *Server, workspace string) {
	t.Helper()
	created := s.API(t, http.MethodPost, "/v1/workspaces", `{"name": "Tenant"}`).Want(t, http.StatusCreated)
	workspace = decode[struct{ ID string }](t, created.Body).ID
	return s.As(s.Grant(t, NewKey{Workspace: workspace}).Key), workspace
}

// NewDomain is the body that adds a domain.
type NewDomain struct {
	Host        string `json:"host"`
	Workspace   string `json:"workspace,omitzero"`
	RootURL     string `json:"rootUrl,omitzero"`
	NotFoundURL string `json:"notFoundUrl,omitzero"`
}

func (s *Server) AddDomain(t *testing.T, d NewDomain) {
	t.Helper()
	s.API(t, http.MethodPost, "/v1/domains", encode(d)).Want(t, http.StatusCreated)
}

// VisitAt asks this server for host/name as a person.
func (s *Server) VisitAt(t *testing.T, host, name string) Response {
	t.Helper()
	return s.Do(t, Request{Path: "/" + name, Header: http.Header{"Host": {host}, "User-Agent": {firefoxAgent}}})
}

// Outcome is one result of a batch.
type Outcome struct {
	Status int
	Link   Link
	Error  Problem
}

// BatchRequest is what Batch sends. The idempotency key may be empty.
func (s *Server) BatchRequest(idempotencyKey string, links ...NewLink) Request {
	r := s.CreateRequest(NewLink{IdempotencyKey: idempotencyKey})
	r.Path, r.Body = "/v1/links:batch", `{"links": `+encode(append([]NewLink{}, links...))+`}`
	return r
}

// Batch sends links of which any may be refused.
func (s *Server) Batch(t *testing.T, links ...NewLink) []Outcome {
	t.Helper()
	return s.Do(t, s.BatchRequest("", links...)).WantOutcomes(t)
}

// WantOutcomes returns the results of a batch that must have been accepted.
func (r Response) WantOutcomes(t *testing.T) []Outcome {
	t.Helper()
	return decode[struct{ Results []Outcome }](t, r.Want(t, http.StatusOK).Body).Results
}

// CreateAll creates links in order, in batches that a slow machine commits in time.
func (s *Server) CreateAll(t *testing.T, links ...NewLink) (created []Link) {
	t.Helper()
	for len(created) < len(links) {
		for _, o := range s.Batch(t, links[len(created):min(len(created)+100, len(links))]...) {
			if o.Status != http.StatusCreated {
				t.Fatalf("%+v is refused: %+v", links[len(created)], o.Error)
			}
			created = append(created, o.Link)
		}
	}
	return created
}

// LinkPage is a page of a list.
type LinkPage struct {
	Links      []Link
	NextCursor string
}

// fetch returns what the API answers to a GET that must succeed.
func fetch[T any](t *testing.T, s *Server, path string) T {
	t.Helper()
	return decode[T](t, s.API(t, http.MethodGet, path, "").Want(t, http.StatusOK).Body)
}

// Listed returns the codes on a list's first page, separated by spaces.
func (s *Server) Listed(t *testing.T, query string) string {
	t.Helper()
	return joined(fetch[LinkPage](t, s, "/v1/links?"+query).Links, func(l Link) string { return l.Code })
}

// Search is Listed for a search text.
func (s *Server) Search(t *testing.T, text string) string {
	t.Helper()
	return s.Listed(t, "q="+url.QueryEscape(text))
}

// TagCounts returns the first page of tags, as "news:2 sale:1".
func (s *Server) TagCounts(t *testing.T, query string) string {
	t.Helper()
	type tag struct {
		Name  string
		Links int
	}
	return joined(fetch[struct{ Tags []tag }](t, s, "/v1/tags?"+query).Tags, func(g tag) string { return g.Name + ":" + encode(g.Links) })
}

// joined describes each item, with spaces between them.
func joined[T any](items []T, describe func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = describe(item)
	}
	return strings.Join(parts, " ")
}

// wantSoon checks that another node follows a write that has just been
// acknowledged within the time that G4 gives it.
func wantSoon[T comparable](t *testing.T, what string, want T, get func() T) {
	t.Helper()
	acknowledged := time.Now()
	eventually(t, what+" follows", func() bool {
		asked, got := time.Since(acknowledged), get()
		if got != want && asked > spread {
			t.Fatalf("%v after the write, %s is %v, want %v", asked, what, got, want)
		}
		return got == want
	})
}
