package e2e

import (
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// axeSource returns axe-core, or skips the test as for a missing server.
func axeSource(t *testing.T) string {
	t.Helper()
	path := os.Getenv("HOP_TEST_AXE")
	if path == "" && os.Getenv("HOP_TEST_REQUIRE_SERVERS") != "1" {
		t.Skip("HOP_TEST_AXE is not set to the path of axe-core's axe.min.js")
	}
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatalf("HOP_TEST_AXE must be the path of axe-core's axe.min.js: %v", err)
	}
	return string(source)
}

// findings waits for colours to settle. Without preload axe makes no request, which the policy would refuse.
const findings = `(async () => {
	await new Promise(requestAnimationFrame);
	await Promise.allSettled(document.getAnimations().map((a) => a.finished));
	const {violations} = await axe.run({preload: false, resultTypes: ["violations"]});
	return violations.filter((v) => ["serious", "critical"].includes(v.impact))
		.flatMap((v) => v.nodes.map((n) => v.id + " at " + n.target + ": " + n.failureSummary));
})()`

// Audit checks the page with its folds open: that axe-core finds nothing serious
// in either theme, and that it fits a phone, also with each menu open.
func (b *Tab) Audit(axe, name string) {
	b.t.Helper()
	evaluate[chromedp.Void](b, axe+`;document.querySelectorAll("details:not(.menu)").forEach((d) => d.open = true)`)
	for _, theme := range []string{"dark", "light"} {
		command(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}}})
		for _, finding := range evaluate[[]string](b, findings) {
			b.t.Errorf("%s, %s: %s", name, theme, finding)
		}
	}
	b.Resize(phoneWidth)
	b.Await(`innerWidth === ` + encode(phoneWidth))
	for _, overflow := range evaluate[[]string](b, `[null, ...document.querySelectorAll("details:not([open])")].flatMap((menu) => {
		menu?.toggleAttribute("open");
		const root = document.documentElement, beyond = Math.max(root.scrollWidth - root.clientWidth, -(menu?.lastElementChild.getBoundingClientRect().left ?? 0));
		menu?.toggleAttribute("open");
		return beyond > 0 ? [beyond + " px" + (menu ? " with the menu " + menu.firstElementChild.textContent : "")] : [];
	})`) {
		b.t.Errorf("%s is too wide for a phone by %s", name, overflow)
	}
	b.Resize(desktopWidth)
}

func TestBrowserFindsEveryConsolePageAccessible(t *testing.T) {
	axe := axeSource(t)
	inChromium(t)
	s, long := Start(t, Config{}), strings.Repeat("w", 50)
	b := s.AdminTab(t)
	b.Audit(axe, "the empty list")

	s.AddDomain(t, NewDomain{Host: long + ".example", RootURL: targetOfLength(300)})
	s.Campaign(t, "menu", targetOfLength(300), `"title": "`+long+long+`", "tags": ["print", "`+long+`"], "maxClicks": 100, `+exactRules)
	s.Edit(t, "menu", Patch{URL: targetOfLength(400)})
	s.CreateAll(t, NewLink{URL: page, Alias: long + long},
		NewLink{URL: page, StartsAt: fromNow(time.Hour)}, NewLink{URL: otherPage}, NewLink{URL: "https://blocked.example/"})
	s.Edit(t, s.Create(t, NewLink{URL: page}).Code, Patch{Disabled: new(true)})
	s.Edit(t, s.Create(t, NewLink{URL: page}).Code, Patch{ExpiresAt: fromNow(-time.Hour)})
	s.Decide(t, otherPage, "warn")
	s.Block(t, "blocked.example")
	s.Grant(t, NewKey{Name: long})
	s.Tenant(t)
	s.Report(t, "192.0.2.1", s.URL+"/menu", "spam", long+long)
	s.Browse(t, "unknown"+long)
	s.Click(t, 3, "menu", fromLondon, "Referer: https://"+long+".example/")
	s.AwaitClicks(t, "menu", 3)

	s.InviteFrom(b, long+"@example.com", "viewer")
	b.Audit(axe, "members, with a new invitation")
	for _, address := range []string{
		"links?made=" + long + long, "link?code=menu", "edit?code=menu", "overview", "account", "tags", "keys", "domains?edit=" + long + ".example",
		"workspaces", "people", "blocklist", "reports", "verdicts", "suspensions", "health",
	} {
		b.Open(s.At(address))
		b.Audit(axe, address)
	}
	b.Open(s.At("import"))
	b.Audit(axe, "import")
	b.Choose(long+".csv", "url,password,"+long+long+"\n"+page+",x\n"+long+" "+long+"\n")
	b.KeepDownloads()
	b.Click(named("output"))
	b.SendFile("import")
	b.Audit(axe, "an import's report")
	b.Open(s.At("links"))
	b.Fill("url", "hello world")
	b.Enter(http.StatusBadRequest)
	b.Click("[data-all]")
	b.Audit(axe, "the list, with a fault and ticks")
	b.Open(s.At("link?code=" + long + long))
	b.Audit(axe, "a link without clicks")
	b.Follow(doing("delete"))
	b.Audit(axe, "the confirmation")
	b.OpenWith(http.StatusNotFound, s.At("link?code=unknown"))
	b.Audit(axe, "an error")
}

func TestBrowserFindsEveryPublicPageAccessible(t *testing.T) {
	axe := axeSource(t)
	inChromium(t)
	s := Start(t, Config{})
	site := newMockService(t, answering(http.StatusOK, "<!doctype html><title>Target</title>"))
	s.CreateAll(t, NewLink{URL: targetOfLength(2000), Alias: "menu"}, NewLink{URL: page, Alias: "ended"}, NewLink{URL: site.URL + "/shady", Alias: "shady"})
	s.Edit(t, "ended", Patch{ExpiresAt: fromNow(-time.Hour)})
	s.Campaign(t, "locked", site.URL+"/locked", `"password": "open sesame"`)
	s.Decide(t, site.URL+"/shady", "warn")

	b := NewTab(t, s.URL, site.URL)
	audit := func(status int, address string) {
		t.Helper()
		b.OpenWith(status, address)
		b.Audit(axe, address)
	}
	audit(http.StatusOK, s.setUpLink(t))
	audit(http.StatusOK, s.URL+"/admin/signin")
	audit(http.StatusOK, s.InviteFrom(s.AdminTab(t), "viewer@example.com", "viewer"))
	audit(http.StatusOK, s.URL+"/")
	audit(http.StatusNotFound, s.URL+"/unknown")
	audit(http.StatusGone, s.URL+"/ended")
	audit(http.StatusOK, s.URL+"/menu+")

	audit(http.StatusOK, s.URL+"/v1/report")
	b.Fill("details", "It sells pills.", "link", s.URL+"/menu")
	b.Enter(http.StatusOK)
	equal(t, "reports", len(s.Reports(t)), 1)

	audit(http.StatusOK, s.URL+"/shady")
	b.Follow(`[name=go], a[href$="/shady"]:not([href*=report])`)
	equal(t, "the address past the warning", b.Address(), site.URL+"/shady")

	audit(http.StatusOK, s.URL+"/locked")
	b.Fill("password", "wrong")
	b.Enter(http.StatusForbidden)
	b.Audit(axe, "a wrong password")
	b.Fill("password", "open sesame")
	b.Enter(http.StatusOK)
	equal(t, "the address past the password", b.Address(), site.URL+"/locked")
}
