package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// writeFeed returns the path of a new file.
func writeFeed(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// Report sends the public form through a proxy on loopback, for a visitor at an address.
func (s *Server) Report(t *testing.T, from, shortURL, category, details string) Response {
	t.Helper()
	return s.Do(t, Request{
		Method: http.MethodPost, Path: "/v1/report",
		Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Accept": {"text/html"}, "X-Forwarded-For": {from}},
		Body:   url.Values{"link": {shortURL}, "category": {category}, "details": {details}}.Encode(),
	})
}

// AbuseReport is an entry of the review queue.
type AbuseReport struct {
	ID, URL, Category, Details, Workspace string
	Link                                  Link
	CreatedBy                             struct{ ID, Name string }
}

// Reports returns the first page of the review queue.
func (s *Server) Reports(t *testing.T) []AbuseReport {
	t.Helper()
	return fetch[struct{ Reports []AbuseReport }](t, s, "/v1/reports").Reports
}

// Block puts a host on the blocklist, and returns it as the server reads it.
func (s *Server) Block(t *testing.T, host string) string {
	t.Helper()
	return decode[struct{ Host string }](t, s.API(t, http.MethodPost, "/v1/blocklist", `{"host": `+encode(host)+`}`).Want(t, http.StatusCreated).Body).Host
}

// Decide sets an administrator's verdict or, if that is empty, withdraws it.
func (s *Server) Decide(t *testing.T, target, verdict string) {
	t.Helper()
	if verdict == "" {
		s.API(t, http.MethodDelete, "/v1/verdicts?url="+url.QueryEscape(target), "").Want(t, http.StatusNoContent)
	} else {
		s.API(t, http.MethodPost, "/v1/verdicts", fmt.Sprintf(`{"url": %s, "verdict": %q}`, encode(target), verdict)).Want(t, http.StatusCreated)
	}
}

// Verdicts returns those on a target, as "admin:allow classifier:block".
func (s *Server) Verdicts(t *testing.T, target string) string {
	t.Helper()
	type verdict struct{ Source, Verdict string }
	all := fetch[struct{ Verdicts []verdict }](t, s, "/v1/verdicts?url="+url.QueryEscape(target)).Verdicts
	return joined(all, func(v verdict) string { return v.Source + ":" + v.Verdict })
}

// Standing returns a link's state, verdict and its source, as "blocked block feed".
func (s *Server) Standing(t *testing.T, code string) string {
	t.Helper()
	l := fetch[struct{ State, Verdict, VerdictSource string }](t, s, linkPath(code))
	return strings.TrimSpace(l.State + " " + l.Verdict + " " + l.VerdictSource)
}

// warned stands for a warning page where a target is expected.
const warned = "200 OK"

func awaitOutcome(t *testing.T, s *Server, code, want string) {
	t.Helper()
	eventually(t, "/"+code+" gives "+want, func() bool { return s.Visit(t, code).outcome() == want })
}

// mockService is a server on loopback whose behaviour can be changed.
type mockService struct {
	URL      string
	requests atomic.Int64
	handler  atomic.Pointer[http.HandlerFunc]
}

func newMockService(t *testing.T, handler http.HandlerFunc) *mockService {
	t.Helper()
	m := &mockService{}
	m.set(handler)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.requests.Add(1)
		(*m.handler.Load())(w, r)
	}))
	t.Cleanup(server.Close)
	m.URL = server.URL
	return m
}

func (m *mockService) set(handler http.HandlerFunc) { m.handler.Store(&handler) }

func answering(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// classifying follows the contract in docs/abuse.md. It fails a whole request
// if judge has no verdict on one of its URLs.
func classifying(judge func(r *http.Request, url string) string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var question map[string][]string
		body, _ := io.ReadAll(r.Body)
		if json.Unmarshal(body, &question) != nil || len(question["urls"]) == 0 || len(question["urls"]) > 100 ||
			r.Method != http.MethodPost || r.Header.Get("Content-Type") != "application/json" {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		var results []map[string]string
		for _, url := range question["urls"] {
			verdict := judge(r, url)
			if verdict == "" {
				w.WriteHeader(http.StatusInternalServerError)
				return
			}
			results = append(results, map[string]string{"url": url, "verdict": verdict, "reason": "by its name"})
		}
		_, _ = io.WriteString(w, `{"results": `+encode(results)+`}`)
	}
}

// byName blocks a URL with "phish" in it, and warns of one with "shady".
func byName(_ *http.Request, url string) string {
	switch {
	case strings.Contains(url, "phish"):
		return "block"
	case strings.Contains(url, "shady"):
		return "warn"
	}
	return "allow"
}
