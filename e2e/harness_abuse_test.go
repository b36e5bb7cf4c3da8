package e2e

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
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
