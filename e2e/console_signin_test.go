package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"hop/internal/testbed"
)

const (
	adminEmail      = "admin@example.com"
	otherPassphrase = "another long password"
	firstLinks      = "/admin/w/1/links"
	firstMembers    = "/admin/w/1/members"
	firstPeople     = "/admin/w/1/people"
)

// wantOneWinner sends a pass to each node in turn, all at once.
func wantOneWinner(t *testing.T, pass string, nodes ...*Server) {
	t.Helper()
	statuses := map[int]int{}
	for _, answer := range together(t, 4, func(i int) (Response, error) {
		return nodes[i%len(nodes)].NewDesk().Try(pass, joining(fmt.Sprintf("admin%d@example.com", i), usualPassphrase)...)
	}) {
		statuses[answer.Status]++
	}
	equal(t, "the answers", fmt.Sprint(statuses), "map[303:1 404:3]")
}

func TestOnlyTheSetUpLinkMakesTheFirstAdministrator(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		pass, stranger := passIn(t, s.Output()), s.NewDesk()
		stranger.Header.Set("Accept", "text/html")
		_, token, _ := strings.Cut(pass, "=")
		for _, path := range []string{"/", "/admin/signin"} {
			equal(t, "showing the token at "+path, strings.Contains(stranger.Read(t, path), token), false)
		}
		contains(t, "the root", s.Browse(t, "").Body, `href="/admin/"`)
		for _, wrong := range []string{"", token[:len(token)-1], s.Key, strings.Repeat("A", len(token))} {
			stranger.Send(t, "/admin/join?token="+wrong, joining(adminEmail, usualPassphrase)...).Want(t, http.StatusNotFound)
		}
		stranger.Send(t, pass, joining(adminEmail, "short")...).Want(t, http.StatusBadRequest)
		stranger.Send(t, pass, joining("no address", usualPassphrase)...).Want(t, http.StatusBadRequest)

		s.Restart(t)
		equal(t, "the link after a restart", passIn(t, s.Output()), pass)
		wantOneWinner(t, pass, s)
		s.Restart(t)
		equal(t, "the link that is printed after the set-up", passPattern.FindString(s.Output()), "")
		s.NewDesk().Send(t, pass).Want(t, http.StatusNotFound)
	})
}

func TestSetUpLinkWorksOnceAcrossNodes(t *testing.T) {
	a, b := twoNodes(t)
	equal(t, "the other node's link", passIn(t, b.Output()), passIn(t, a.Output()))
	wantOneWinner(t, passIn(t, a.Output()), a, b)
}

func TestWrongPasswordsAreLimited(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	s.FirstAdmin(t)
	d := s.NewDesk()
	d.Header.Set("X-Forwarded-For", "203.0.113.1")
	for _, email := range []string{adminEmail, "unknown@example.com"} {
		body := d.SignIn(t, email, otherPassphrase).Want(t, http.StatusBadRequest).Body
		contains(t, "the form", body, "address or the password is wrong")
		equal(t, "sending the password back", strings.Contains(body, otherPassphrase), false)
	}
	wrong, answer := 1, Response{Status: http.StatusBadRequest}
	for ; answer.Status == http.StatusBadRequest && wrong < 30; wrong++ {
		answer = d.SignIn(t, adminEmail, otherPassphrase)
	}
	answer.Want(t, http.StatusTooManyRequests)
	equal(t, "allowing ten attempts", wrong >= 10, true)
	equal(t, "having Retry-After", answer.Header.Get("Retry-After") != "", true)

	d.Header.Set("X-Forwarded-For", "203.0.113.2")
	d.SignIn(t, " Admin@Example.com", usualPassphrase).Want(t, http.StatusSeeOther)
}

func TestSessionsHoldAndEndOnEveryNode(t *testing.T) {
	a, b := twoNodes(t)
	admin := a.FirstAdmin(t)
	editor := admin.Admit(t, "1", "editor@example.com", "editor")
	equal(t, "being signed in on the other node", editor.At(b).SignedIn(t), true)

	second := b.NewDesk()
	second.SignIn(t, "editor@example.com", usualPassphrase).Want(t, http.StatusSeeOther)
	kept := second.Copy().At(a)
	equal(t, "a copied cookie working", kept.SignedIn(t), true)
	second.Submit(t, "/admin/signin", "do", "signout")
	equal(t, "the cookie working after a sign-out", kept.SignedIn(t), false)
	equal(t, "their other session holding", editor.SignedIn(t), true)

	kept = editor.Copy().At(b)
	account := workspacePage("1", "account")
	editor.Send(t, account, "do", "password", "current", "not the password", "password", otherPassphrase).Want(t, http.StatusBadRequest)
	editor.Submit(t, account, "do", "password", "current", usualPassphrase, "password", otherPassphrase)
	equal(t, "the old session holding after a change of password", kept.SignedIn(t), false)
	equal(t, "the new session holding", editor.At(b).SignedIn(t), true)
	second.SignIn(t, "editor@example.com", usualPassphrase).Want(t, http.StatusBadRequest)

	id := admin.PersonID(t, firstMembers, "editor@example.com")
	admin.Submit(t, firstMembers, "do", "role", "id", id, "to", "viewer")
	editor.At(b).Send(t, firstLinks, "do", "shorten", "url", page).Want(t, http.StatusForbidden)
	admin.Submit(t, firstPeople, "do", "remove", "id", id, "confirmed", "1")
	equal(t, "being signed in after a removal", editor.At(b).SignedIn(t), false)
	second.SignIn(t, "editor@example.com", otherPassphrase).Want(t, http.StatusForbidden)
}

func TestSessionCookieIsGuardedAndExpires(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{Flags: []string{"--base-url", "https://short.example"}})
	admin := s.FirstAdmin(t)
	for origin, secure := range map[string]bool{"": true, "https://short.example": true, s.URL: false} {
		d := s.NewDesk()
		d.Header.Set("Origin", origin)
		c := d.SignIn(t, adminEmail, usualPassphrase).Want(t, http.StatusSeeOther).Cookies()[0]
		equal(t, "the cookie for "+origin, fmt.Sprint([]any{c.Path, c.Domain, c.HttpOnly, c.SameSite, c.Secure, c.MaxAge}),
			fmt.Sprint([]any{"/admin", "", true, http.SameSiteLaxMode, secure, 30 * 24 * 3600}))
	}
	execute(t, s.SQLite(t), `UPDATE sessions SET expires_at = 1`)
	equal(t, "an expired session holding", admin.SignedIn(t), false)
}

func TestSignInLeadsOnlyIntoTheConsole(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	s.FirstAdmin(t)
	d := s.NewDesk()
	signIn := func(path string) string {
		return d.Submit(t, path, "do", "signin", "email", adminEmail, "password", usualPassphrase)
	}
	wanted := firstLinks + "?url=" + url.QueryEscape(page+"/../x")
	equal(t, "the page after signing in", signIn(d.Submit(t, wanted)), wanted)
	for _, next := range []string{
		"https://other.example/admin/", "//other.example/admin/", "/admin2", "/admin/../menu", "/admin/%2e%2E/menu", `/admin/\other.example`, "/admin/.\t./menu",
	} {
		equal(t, "where "+next+" leads", signIn("/admin/signin?next="+url.QueryEscape(next)), "/admin/")
	}
}

func TestConsoleRefusesFormsFromOtherSites(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	admin := s.FirstAdmin(t)
	// Over plain HTTP a browser sends only Origin.
	for _, header := range []http.Header{
		{"Origin": {"http://other.example"}}, {"Origin": {"null"}}, {"Origin": {"http://127.0.0.1:1"}},
		{"Sec-Fetch-Site": {"cross-site"}}, {"Sec-Fetch-Site": {"same-site"}},
	} {
		admin.Header = header
		contains(t, "the refusal", admin.Send(t, firstLinks, "do", "shorten", "url", page).Want(t, http.StatusForbidden).Body, "another site")
		admin.SignIn(t, adminEmail, usualPassphrase).Want(t, http.StatusForbidden)
		admin.Send(t, "/admin/signin", "do", "signout").Want(t, http.StatusForbidden)
		admin.Read(t, firstLinks+"?do=shorten&url="+page)
	}
	equal(t, "the links", s.Listed(t, ""), "")
	admin.Header = http.Header{"Origin": {s.URL}}
	admin.Submit(t, firstLinks, "do", "shorten", "url", page, "alias", "menu")
	equal(t, "the links", s.Listed(t, ""), "menu")
}

func TestConsoleMovesUnderTheBasePath(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{Flags: []string{"--base-url", "https://short.example/go"}})
	admin := s.FirstAdmin(t)
	const links = "/go" + firstLinks
	equal(t, "the start", admin.Submit(t, "/go/admin"), links)
	equal(t, "the way to sign in", s.NewDesk().Submit(t, links), "/go/admin/signin?next="+url.QueryEscape(links))
	body := admin.Read(t, admin.Submit(t, links, "do", "shorten", "url", page, "alias", "menu"))
	contains(t, "the page", body, "https://short.example/go/menu")
	equal(t, "the page's addresses outside the base path", strings.Count(body, `="/admin`)+strings.Count(body, `="/v1`), 0)
	contains(t, "the root", s.Browse(t, "go/").Body, `href="/go/admin/"`)
	contains(t, "an invitation", admin.Send(t, "/go"+firstMembers, "do", "invite", "email", "viewer@example.com", "role", "viewer").Body, "https://short.example/go/admin/join?")
}

func TestConsoleIsAbsentOnOtherDomainsAndRedirectNodes(t *testing.T) {
	drill(t)
	c := StartCluster(t, 1, testbed.Database(t))
	s, edge := c.Nodes[0], c.Add(t, "--role", "redirect")
	s.AddDomain(t, NewDomain{Host: "go.example"})
	equal(t, "the link that a redirect node prints", passPattern.FindString(edge.Output()), "")
	for _, path := range []string{"admin/signin", passIn(t, s.Output())[1:]} {
		s.VisitAt(t, "short.example", path).Want(t, http.StatusOK)
		s.VisitAt(t, "go.example", path).Want(t, http.StatusNotFound)
		edge.Visit(t, path).Want(t, http.StatusNotFound)
	}
	for _, root := range []Response{s.Browse(t, "", "Host: go.example"), edge.Browse(t, "")} {
		equal(t, "the root leading to the console", strings.Contains(root.Want(t, http.StatusOK).Body, "/admin"), false)
	}
}
