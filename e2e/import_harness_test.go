package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// Exported is the part of an exported link that tests look at.
type Exported struct {
	ShortURL, Code, URL, Title, PasswordHash string
	Tags                                     []string
	Deleted                                  bool
	Clicks                                   int
	CreatedAt                                time.Time
}

func savedFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "links.csv")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// clientEnv makes a command use s's key.
func (s *Server) clientEnv() Env { return Env{"HOP_URL=" + s.URL, "HOP_KEY=" + s.Key} }

// ImportFile runs `hop import` on a file with this text.
func (s *Server) ImportFile(t *testing.T, text string, flags ...string) Result {
	t.Helper()
	return Run(t, s.clientEnv(), append([]string{"import", savedFile(t, text)}, flags...)...)
}

// WantImported checks an import's summary, its exit status, and that it has reported each of some things.
func (r Result) WantImported(t *testing.T, added, existing, refused int, reported ...string) {
	t.Helper()
	equal(t, "the summary", r.Stdout, fmt.Sprintf("%d added, %d already there, %d refused.\n", added, existing, refused))
	equal(t, "the exit status", r.Status, min(refused, 1))
	for _, text := range reported {
		contains(t, "the report", r.Stderr, text)
	}
}

// ExportText returns the output of `hop export`.
func (s *Server) ExportText(t *testing.T, flags ...string) string {
	t.Helper()
	return Run(t, s.clientEnv(), append([]string{"export"}, flags...)...).OK(t)
}

// ExportedLinks returns the workspace's links in the order of their codes.
func (s *Server) ExportedLinks(t *testing.T) (links []Exported) {
	t.Helper()
	for line := range strings.Lines(s.API(t, http.MethodGet, "/v1/links:export", "").Want(t, http.StatusOK).Body) {
		links = append(links, decode[Exported](t, line))
	}
	slices.SortFunc(links, func(a, b Exported) int { return strings.Compare(a.Code, b.Code) })
	return links
}

// numberedRows repeats a format, which has one %d or several %[1]d, with the numbers below n.
func numberedRows(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format+"\n", i)
	}
	return text.String()
}
