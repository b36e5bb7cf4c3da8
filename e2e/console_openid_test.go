package e2e

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"hop/internal/testbed"
)

// callbackFor starts a sign-in, and returns the path to which the provider sends the desk back.
func callbackFor(t *testing.T, d *Desk, p *OpenIDProvider, account OpenIDAccount, next string) string {
	t.Helper()
	p.SignsIn(account)
	authorize, ok := strings.CutPrefix(d.Submit(t, "/admin/oidc?next="+url.QueryEscape(next)), p.URL)
	if !ok {
		t.Fatalf("the sign-in leads to %s", authorize)
	}
	provider := &Server{URL: p.URL, client: d.server.client}
	back, err := url.Parse(provider.Do(t, Request{Path: authorize}).Want(t, http.StatusFound).Header.Get("Location"))
	must(t, err)
	return back.RequestURI()
}

// wantOpenID signs in at a new desk, which must get a session only with a redirect.
func wantOpenID(t *testing.T, s *Server, p *OpenIDProvider, account OpenIDAccount, status int) *Desk {
	t.Helper()
	d := s.NewDesk()
	equal(t, "the status for "+encode(account), d.Send(t, callbackFor(t, d, p, account, "")).Status, status)
	equal(t, "being signed in as "+encode(account), d.SignedIn(t), status == http.StatusSeeOther)
	return d
}

func TestOpenIDAdmitsOnlyTheInvitedAndVerifiedDomains(t *testing.T) {
	t.Parallel()
	p := StartOpenID(t)
	s := Start(t, p.Config("--oidc-domains", "Staff.example"))
	early := wantOpenID(t, s, p, OpenIDAccount{Email: "early@staff.example"}, http.StatusSeeOther)
	early.Send(t, firstPeople).Want(t, http.StatusForbidden)
	early.Send(t, firstLinks, "do", "shorten", "url", page).Want(t, http.StatusForbidden)
	admin := s.FirstAdmin(t)
	admin.Invite(t, "1", "keeper@example.com", "owner")
	for _, account := range []OpenIDAccount{
		{Email: "stranger@example.com"}, {Email: "stranger@sub.staff.example"}, {Email: "staff.example@example.com"},
		{Email: "new@staff.example", Unverified: true}, {Email: "new@staff.example", Unverified: true, OnRequest: true},
		{Email: "keeper@example.com", Unverified: true}, {Email: adminEmail, Unverified: true},
		{Email: "\u212Aeeper@example.com"}, {Email: "early@staff.example", Subject: "a namesake"},
	} {
		wantOpenID(t, s, p, account, http.StatusForbidden)
	}
	keeper := wantOpenID(t, s, p, OpenIDAccount{Email: "Keeper@example.com", Name: "Keeper of keys", OnRequest: true}, http.StatusSeeOther)
	contains(t, "the members", keeper.Read(t, firstMembers), "Keeper of keys")
	s.NewDesk().SignIn(t, "keeper@example.com", "").Want(t, http.StatusBadRequest)

	admin.Submit(t, firstPeople, "do", "remove", "id", admin.PersonID(t, firstPeople, "early@staff.example"), "confirmed", "1")
	wantOpenID(t, s, p, OpenIDAccount{Email: "early@staff.example"}, http.StatusForbidden)
	admin.Invite(t, "1", "early@staff.example", "viewer")
	wantOpenID(t, s, p, OpenIDAccount{Email: "early@staff.example"}, http.StatusSeeOther)
}

func TestOpenIDShutsOutWhoeverTookAnAddressFirst(t *testing.T) {
	t.Parallel()
	p := StartOpenID(t)
	s := Start(t, p.Config())
	taken := s.FirstAdmin(t).Admit(t, "1", "owner@example.com", "owner").Admit(t, "1", "editor@example.com", "editor")
	wantOpenID(t, s, p, OpenIDAccount{Email: "editor@example.com"}, http.StatusSeeOther)
	equal(t, "the earlier session holding", taken.SignedIn(t), false)
	taken.SignIn(t, "editor@example.com", usualPassphrase).Want(t, http.StatusBadRequest)

	// An administrator has stood for this address, so its password stays.
	wantOpenID(t, s, p, OpenIDAccount{Email: "owner@example.com"}, http.StatusSeeOther)
	taken.SignIn(t, "owner@example.com", usualPassphrase).Want(t, http.StatusSeeOther)
}

func TestOpenIDChecksTheProvidersAnswerOnAnyNode(t *testing.T) {
	drill(t)
	p, c := StartOpenID(t), &Cluster{Database: testbed.Database(t)}
	start := func() *Server {
		config := c.config(t, p.Config("--oidc-domains", "example.com").Flags...)
		config.Env = append(config.Env, p.Config().Env...)
		return Start(t, config)
	}
	s, other, account := start(), start(), OpenIDAccount{Email: "viewer@example.com"}
	for name, value := range map[string]any{"nonce": "another", "aud": "another", "iss": p.URL + "/another", "exp": 1, "sub": ""} {
		wantOpenID(t, s, p, OpenIDAccount{Email: account.Email, Claims: map[string]any{name: value}}, http.StatusForbidden)
	}
	d := s.NewDesk()
	s.NewDesk().Send(t, callbackFor(t, d, p, account, "")).Want(t, http.StatusBadRequest)
	d.Send(t, callbackFor(t, d, p, account, "")+"X").Want(t, http.StatusBadRequest)
	equal(t, "being signed in with a wrong state", d.SignedIn(t), false)

	for next, want := range map[string]string{firstLinks + "?q=menu": firstLinks + "?q=menu", "//other.example/": "/admin/"} {
		callback := callbackFor(t, d, p, account, next)
		equal(t, "the page after signing in", d.At(other).Submit(t, callback), want)
		d.Send(t, callback).Want(t, http.StatusBadRequest)
	}
}

func TestPasswordsWorkWhileTheProviderIsAway(t *testing.T) {
	t.Parallel()
	p := StartOpenID(t)
	p.Away.Store(true)
	s := Start(t, p.Config())
	s.FirstAdmin(t)
	d, account := s.NewDesk(), OpenIDAccount{Email: adminEmail}
	d.Send(t, "/admin/oidc").Want(t, http.StatusServiceUnavailable)
	s.NewDesk().SignIn(t, adminEmail, usualPassphrase).Want(t, http.StatusSeeOther)

	p.Away.Store(false)
	callback := callbackFor(t, d, p, account, "")
	p.Away.Store(true)
	d.Send(t, callback).Want(t, http.StatusServiceUnavailable)
	p.Away.Store(false)
	wantOpenID(t, s, p, account, http.StatusSeeOther)
}
