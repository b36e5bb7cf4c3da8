package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
)

const tabPassword = "a password for the browser"

var printedSetUp = regexp.MustCompile(`http://\S+/admin/join\?token=\w+`)

func (s *Server) setUpLink(t *testing.T) (address string) {
	t.Helper()
	eventually(t, "the set-up link is printed", func() bool {
		address = printedSetUp.FindString(s.Output())
		return address != ""
	})
	return address
}

// AdminTab sets the console up, and returns the administrator's tab at the list of links.
func (s *Server) AdminTab(t *testing.T) *Tab {
	t.Helper()
	b := NewTab(t, s.URL)
	b.Open(s.setUpLink(t))
	b.Fill("name", "Administrator", "email", "admin@example.com", "password", tabPassword)
	b.Enter(http.StatusOK)
	return b
}

// At returns the address of a page, with any query, of the first workspace.
func (s *Server) At(page string) string { return s.URL + "/admin/w/1/" + page }

// InviteFrom returns the link of an invitation that an owner makes.
func (s *Server) InviteFrom(owner *Tab, email, role string) string {
	owner.t.Helper()
	owner.Open(s.At("members"))
	owner.Fill("email", email, "role", role)
	owner.Follow(doing("invite"))
	return owner.Text("#secret")
}

// SignInAt signs the administrator in at an origin of the server.
func (b *Tab) SignInAt(origin string) {
	b.t.Helper()
	b.Allow(origin)
	b.Open(origin + "/admin/")
	b.Fill("email", "admin@example.com", "password", tabPassword)
	b.Enter(http.StatusOK)
}

func underPlainHost(address string) string {
	return strings.Replace(address, "127.0.0.1", plainHost, 1)
}

func TestBrowserSetsUpByThePrintedLinkAndSignsInByPassword(t *testing.T) {
	inChromium(t)
	s := Start(t, Config{})
	stranger := NewTab(t, s.URL)
	stranger.Open(s.URL + "/")
	stranger.Follow(`a[href*="/admin"]`)
	contains(t, "where the root leads", stranger.Address(), "/admin/signin")
	equal(t, "set-up links on that page", stranger.Count(`[href*="token="]`), 0)

	b := s.AdminTab(t)
	equal(t, "the address after set-up", b.Address(), s.At("links"))
	equal(t, "scripts see the session", strings.Contains(evaluate[string](b, `document.cookie`), "hop_session"), false)
	stranger.OpenWith(http.StatusNotFound, s.setUpLink(t))
	equal(t, "fields behind the used link", stranger.Count(named("password")), 0)

	b.Follow(doing("signout"))
	b.Open(s.At("overview?range=7d"))
	contains(t, "the address after signing out", b.Address(), "/admin/signin")
	b.Fill("email", "admin@example.com", "password", "not the password")
	b.Enter(http.StatusBadRequest)
	equal(t, "alerts", b.Count("[role=alert]"), 1)
	equal(t, "the email and password that are kept", [2]string{b.Value("email"), b.Value("password")}, [2]string{"admin@example.com", ""})
	b.Fill("password", tabPassword)
	b.Enter(http.StatusOK)
	equal(t, "the address after signing in", b.Address(), s.At("overview?range=7d"))
}

func TestBrowserViewerSeesLinksAndCannotChangeThem(t *testing.T) {
	inChromium(t)
	s := startWithMenu(t)
	before, owner, b := s.Get(t, "menu"), s.AdminTab(t), NewTab(t, s.URL)
	b.Open(s.InviteFrom(owner, "viewer@example.com", "viewer"))
	b.Fill("name", "Viewer", "password", tabPassword)
	b.Enter(http.StatusOK)
	equal(t, "the list", b.Listed(), "menu")

	const controls = `#shorten, [name=link], a[href*="/edit"], a[href$="/keys"], a[href$="/members"], [name=do]:not([value=signout])`
	for _, address := range []string{"links", "link?code=menu", "overview", "tags", "domains"} {
		b.Open(s.At(address))
		equal(t, "controls offered on "+address, b.Count(controls), 0)
	}
	for _, address := range []string{"edit?code=menu", "keys", "members", "workspaces", "people", "blocklist", "reports", "verdicts", "suspensions", "health"} {
		b.OpenWith(http.StatusForbidden, s.At(address))
	}

	// A form that was opened as an editor is refused once its sender is a viewer.
	const row = `form:has([value="viewer@example.com"]) `
	for address, button := range map[string]string{"link?code=menu": doing("disable"), "edit?code=menu": `form:has([name=was]) button:not([type])`} {
		assign := func(role string) {
			owner.Open(s.At("members"))
			owner.FillAt(row+named("to"), role)
			owner.Follow(row + doing("role"))
		}
		assign("editor")
		b.Open(s.At(address))
		if b.Count(named("url")) > 0 {
			b.Fill("url", otherPage)
		}
		assign("viewer")
		b.Loads(http.StatusForbidden, func() { b.Click(button) })
	}
	equal(t, "the link", encode(s.Get(t, "menu")), encode(before))
}

func TestBrowserFormOnAnotherSiteIsRefused(t *testing.T) {
	inChromium(t)
	s := startWithMenu(t)
	b := s.AdminTab(t)
	b.SignInAt(underPlainHost(s.URL))
	// Another port is another origin to which cookies still go. Under plainHost the browser sends no Sec-Fetch-Site.
	for _, rename := range []func(string) string{strings.Clone, underPlainHost} {
		target := rename(s.At("link?code=menu"))
		site := rename(newMockService(t, answering(http.StatusOK, fmt.Sprintf(
			`<!doctype html><form method="post" action="%s"><button name="do" value="disable">Go</button></form>`, target))).URL)
		b.Allow(site)
		b.Open(site)
		b.Loads(http.StatusForbidden, func() { b.Click(doing("disable")) })
		s.Visit(t, "menu").WantRedirect(t, page)

		b.Open(target)
		b.Follow(doing("disable"))
		equal(t, "the state after the console's own form", s.Get(t, "menu").State, "disabled")
		b.Follow(doing("enable"))
	}
}
