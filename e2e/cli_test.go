package e2e

import (
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestAddPrintsAShortURLThatRedirects(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	code, ok := strings.CutPrefix(s.CLI(t, "add", page).OK(t), s.URL+"/")
	equal(t, "starting with the server's URL", ok, true)
	s.Visit(t, code).WantRedirect(t, page)

	l := decode[Link](t, s.CLI(t, "add", "example.com/page", "--alias", "menu", "--title", "Menu", "--tag", "food",
		"--expires", "2999-01-01T00:00:00Z", "--status", "307", "--json").OK(t))
	equal(t, "the link", encode(l), encode(Link{
		Code: "menu", Alias: "menu", ShortURL: s.URL + "/menu", Domain: "127.0.0.1", URL: page, Title: "Menu",
		Tags: []string{"food"}, ExpiresAt: time.Date(2999, 1, 1, 0, 0, 0, 0, time.UTC), RedirectStatus: 307,
		State: "active", CreatedAt: l.CreatedAt, UpdatedAt: l.CreatedAt,
	}))
}

func TestAddReachesAServerByURLAndKey(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	equal(t, "the output", Run(t, Env{"HOP_URL=" + s.URL, "HOP_KEY=" + s.Key}, "add", page, "-a", "abc").OK(t), s.URL+"/abc")
	Run(t, Env{"HOP_URL=" + s.URL, "HOP_KEY=wrong"}, "add", page).WantFailure(t, 4, "key is not valid")
	// The local key is never sent to a server that was named by URL.
	Run(t, Env{"HOP_URL=" + s.URL, "HOP_DATA=" + s.Data}, "add", page).WantFailure(t, 4, "set HOP_KEY")
}

func TestAddExplainsFailures(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	s.Create(t, NewLink{URL: page, Alias: "abc"})
	s.CLI(t, "add", page, "--alias", "ABC").WantFailure(t, 5, "is taken")
	s.CLI(t, "add", "hello world").WantFailure(t, 1, "not a URL")
	s.CLI(t, "add", page, "--expires", "soon").WantFailure(t, 2, "not a time")
	s.CLI(t, "add").WantFailure(t, 2, "--help")
	s.CLI(t, "add", page, otherPage, "--alias", "both").WantFailure(t, 2, "names one link")
	s.CLI(t, "add", page, "--title", "caf\xe9").WantFailure(t, 2, "UTF-8")
	s.Kill(t)
	s.CLI(t, "add", page).WantFailure(t, 6, "hop serve")
}

func TestVersion(t *testing.T) {
	t.Parallel()
	if got := Run(t, nil, "version").OK(t); !regexp.MustCompile(`^hop (devel|v\d\S+)$`).MatchString(got) {
		t.Errorf("the version is %q", got)
	}
}
