package e2e

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
)

// Request is an HTTP request. Only Path, which is escaped, is required.
type Request struct {
	Method, Path string
	// Key is sent as a bearer token.
	Key    string
	Header http.Header
	Body   string
}

// Response is an answer, read whole.
type Response struct {
	Status int
	Header http.Header
	Body   string
}

// newClient never follows a redirect or uses a proxy, so that no request leaves loopback.
func newClient() *http.Client {
	return &http.Client{
		Transport:     &http.Transport{MaxIdleConnsPerHost: 64},
		Timeout:       patience,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// Try sends a request. Unlike the methods that take a test, it may be called
// from any goroutine.
func (s *Server) Try(r Request) (Response, error) {
	request, err := http.NewRequestWithContext(context.Background(), cmp.Or(r.Method, http.MethodGet), s.URL+r.Path, strings.NewReader(r.Body))
	if err != nil {
		return Response{}, err
	}
	if r.Header != nil {
		request.Header, request.Host = r.Header.Clone(), r.Header.Get("Host")
	}
	if r.Key != "" {
		request.Header.Set("Authorization", "Bearer "+r.Key)
	}
	response, err := s.client.Do(request)
	if err != nil {
		return Response{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return Response{response.StatusCode, response.Header, string(body)}, err
}

// Do sends a request that must be answered.
func (s *Server) Do(t *testing.T, r Request) Response {
	t.Helper()
	response, err := s.Try(r)
	must(t, err)
	return response
}

// API calls the API as the administrator.
func (s *Server) API(t *testing.T, method, path, body string) Response {
	t.Helper()
	return s.Do(t, Request{Method: method, Path: path, Key: s.Key, Body: body})
}

// Visit asks for /name as a visitor. The name may have escapes and a query.
func (s *Server) Visit(t *testing.T, name string) Response {
	t.Helper()
	return s.Do(t, Request{Path: "/" + name})
}

// Metric returns one series, named as /metrics prints it, labels included.
func (s *Server) Metric(t *testing.T, series string) float64 {
	t.Helper()
	for line := range strings.Lines(s.API(t, http.MethodGet, "/metrics", "").Want(t, http.StatusOK).Body) {
		if text, ok := strings.CutPrefix(line, series+" "); ok {
			value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
			must(t, err)
			return value
		}
	}
	t.Fatalf("there is no metric %s", series)
	return 0
}

// Want ends the test unless the answer has the given status.
func (r Response) Want(t *testing.T, status int) Response {
	t.Helper()
	if r.Status != status {
		t.Fatalf("status is %d, want %d: %.500s", r.Status, status, r.Body)
	}
	return r
}

// WantRedirect checks for a 302 to exactly this target.
func (r Response) WantRedirect(t *testing.T, target string) {
	t.Helper()
	equal(t, "Location", r.Want(t, http.StatusFound).Header.Get("Location"), target)
}

// Problem is an RFC 9457 problem document.
type Problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
	Field  string `json:"field"`
}

// WantProblem checks for a complete problem document of type urn:hop:kind.
func (r Response) WantProblem(t *testing.T, status int, kind string) Problem {
	t.Helper()
	p := decode[Problem](t, r.Want(t, status).Body)
	equal(t, "Content-Type", r.Header.Get("Content-Type"), "application/problem+json")
	equal(t, "the problem's type", p.Type, "urn:hop:"+kind)
	equal(t, "the problem's status", p.Status, status)
	equal(t, "the problem's title", p.Title, http.StatusText(status))
	if p.Detail == "" {
		t.Errorf("the problem has no detail: %s", r.Body)
	}
	return p
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %.500s", err, text)
	}
	return value
}

func encode[T any](value T) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err) // only for a type that is not JSON
	}
	return string(text)
}
