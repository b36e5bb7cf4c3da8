package e2e

import (
	"net/http"
	"os"
	"runtime"
	"strings"
	"testing"
)

const chosenKey = "a-chosen-key-of-24-chars"

func TestOnlyTheKeyAuthenticates(t *testing.T) {
	t.Parallel()
	for name, env := range map[string]Env{
		"generated":      nil,
		"empty variable": {"HOP_ADMIN_KEY="},
		"chosen":         {"HOP_ADMIN_KEY=" + chosenKey},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := Start(t, Config{Env: env})
			s.Create(t, NewLink{URL: page, Alias: "abc"})
			for _, r := range []Request{
				s.CreateRequest(NewLink{URL: otherPage}),
				s.EditRequest("abc", Patch{URL: otherPage}),
				s.DeleteRequest("abc"),
				{Path: linkPath("abc")},
				{Path: "/metrics"},
				{Path: "/metrics/heap"},
				{Path: "/metrics/profile"},
			} {
				r.Key = ""
				for _, values := range [][]string{nil, {""}, {"Bearer "}, {"Bearer " + s.Key[:len(s.Key)-1]}, {"Bearer " + s.Key + "x"}, {"Basic " + s.Key}} {
					r.Header = http.Header{"Authorization": values}
					answer := s.Do(t, r)
					answer.WantProblem(t, http.StatusUnauthorized, "unauthorized")
					equal(t, "WWW-Authenticate", answer.Header.Get("WWW-Authenticate"), "Bearer")
				}
			}
			s.Visit(t, "abc").WantRedirect(t, page)
			equal(t, "lookups", s.Metric(t, "hop_lookups_total"), 1)
		})
	}
}

func TestShortAdminKeyIsRefused(t *testing.T) {
	t.Parallel()
	WantRefusal(t, Config{Env: Env{"HOP_ADMIN_KEY=" + chosenKey[1:]}}, "at least 24 characters")
}

func TestGeneratedKeyIsPrivateAndKept(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	s.Create(t, NewLink{URL: page, Alias: "abc"})
	if runtime.GOOS != "windows" {
		for name, want := range map[string]os.FileMode{".": 0o700, "admin.key": 0o600, "hop.db": 0o600, "hop.db-wal": 0o600} {
			info, err := os.Stat(s.Path(name))
			must(t, err)
			equal(t, "the mode of "+name, info.Mode().Perm(), want)
		}
	}
	generated := s.Key
	s.Restart(t)
	equal(t, "the key after a restart", s.Key, generated)

	s.Env = Env{"HOP_ADMIN_KEY=" + chosenKey}
	s.Restart(t)
	s.Get(t, "abc")
	s.Do(t, Request{Path: linkPath("abc"), Key: generated}).Want(t, http.StatusUnauthorized)
}

func TestLogIsStructuredAndHasNoSecrets(t *testing.T) {
	t.Parallel()
	const secret = "correct-horse-battery-staple"
	s := Start(t, Config{Flags: []string{"--log-level=debug", "--log-format=json"}})
	code := s.Create(t, NewLink{URL: page + "?token=" + secret, IdempotencyKey: secret}).Code
	s.Visit(t, code+"?token="+secret).Want(t, http.StatusFound)
	s.Do(t, s.CreateRequest(NewLink{URL: "https://user:" + secret + "@example.com/"})).Want(t, http.StatusBadRequest)
	s.Do(t, Request{Path: "/metrics", Key: secret}).Want(t, http.StatusUnauthorized)
	s.Raw(t, head(http.MethodPost, "/v1/links", s.authorization(), "Content-Length: "+secret)).Want(t, http.StatusBadRequest)
	s.Stop(t)

	for _, hidden := range []string{s.Key, secret} {
		equal(t, "printing "+hidden, strings.Contains(s.Output()+s.Log(), hidden), false)
	}
	contains(t, "the log", s.Log(), `"msg":"stopping"`)
	type record struct{ Time, Level, Msg string }
	for line := range strings.Lines(s.Log()) {
		if r := decode[record](t, line); r.Time == "" || r.Level == "" || r.Msg == "" {
			t.Errorf("an incomplete record: %s", line)
		}
	}
}
