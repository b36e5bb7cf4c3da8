package e2e

import (
	"net/http"
	"testing"
)

func TestBrowserSignsInByOpenIDConnect(t *testing.T) {
	inChromium(t)
	provider := StartOpenID(t)
	s := Start(t, provider.Config("--oidc-domains", "example.com"))
	s.Create(t, NewLink{URL: page, Alias: "menu"})
	invitation := s.InviteFrom(s.AdminTab(t), "editor@example.org", "editor")

	b := NewTab(t, s.URL, provider.URL)
	for _, refused := range []OpenIDAccount{{Email: "stranger@example.net"}, {Email: "viewer@example.com", Unverified: true}} {
		provider.SignsIn(refused)
		b.Open(s.At("links"))
		b.Loads(http.StatusForbidden, func() { b.Click("#provider") })
	}

	provider.SignsIn(OpenIDAccount{Email: "viewer@example.com", Name: "Viewer"})
	b.Open(s.At("link?code=menu"))
	b.Follow("#provider")
	equal(t, "the address after signing in", b.Address(), s.At("link?code=menu"))
	equal(t, "buttons to disable for somebody of an allowed domain", b.Count(doing("disable")), 0)
	b.Follow(doing("signout"))

	provider.SignsIn(OpenIDAccount{Email: "editor@example.org", Name: "Editor"})
	b.Open(invitation)
	b.Follow(`a[href*="/oidc"]`)
	equal(t, "forms to shorten for an invited editor", b.Count("#shorten"), 1)
}
