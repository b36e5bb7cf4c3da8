package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// WantFault checks that one field is blamed, with the reason beside it, and has the focus.
func (b *Tab) WantFault(selector, reason string) {
	b.t.Helper()
	equal(b.t, "fields at fault", b.Count("[aria-invalid]"), 1)
	equal(b.t, selector+" is at fault, in view and focused", ofElement[bool](b, selector,
		`e.ariaInvalid === "true" && e.checkVisibility() && e === document.activeElement`), true)
	contains(b.t, "the text beside "+selector, ofElement[string](b, selector,
		`(document.getElementById(e.getAttribute("aria-describedby")) ?? e.closest("label")).innerText.toLowerCase()`), reason)
}

// ruleField selects a field of the last rule.
func ruleField(name string) string { return "#rules > :last-child " + named("rule."+name) }

func TestBrowserShortensOnEnterWithACopyButtonAndAQRCode(t *testing.T) {
	inChromium(t)
	s := Start(t, Config{})
	b := s.AdminTab(t)
	shorten := func(target string) (shortURL string) {
		b.Type(target) // the field has the focus without a click
		b.Enter(http.StatusOK)
		shortURL = ofElement[string](b, "#made", `e.href`)
		s.Visit(t, strings.TrimPrefix(shortURL, s.URL+"/")).WantRedirect(t, target)
		b.Type(kb.Enter) // and now the copy button has it
		b.Await(`document.getElementById("said").textContent`)
		equal(t, "the clipboard", b.Paste("url"), shortURL)
		return shortURL
	}
	shorten(page)
	// Over plain HTTP a page has no clipboard API.
	b.SignInAt(underPlainHost(s.URL))
	equal(t, "the page counts as secure", evaluate[bool](b, `isSecureContext`), false)
	shortURL := shorten(otherPage)

	picture := perform(b, "a picture of the QR code", chromedp.Screenshot(chromedp.CSS(`img[src*="/qr?"]`)))
	equal(t, "the QR code as it is drawn", scanImage(t, Response{Status: http.StatusOK, Body: string(picture)}), shortURL+"?qr")
}

func TestBrowserShowsAnErrorBesideItsFieldAndKeepsWhatWasTyped(t *testing.T) {
	inChromium(t)
	s := startWithMenu(t)
	b := s.AdminTab(t)
	b.Click("[data-rule=add]")
	b.Fill("rule.countries", "Atlantis", "rule.url", otherPage, "title", `"Spring" <sale>`, "tags", "a, b", "expiresAt", "2090-01-02T03:04",
		"password", "open sesame", "utm_source", "poster", "redirectStatus", "307", "alias", "menu")
	b.Click(named("forwardQuery"))
	refused := func(status int, selector, value, reason string) {
		t.Helper()
		const form = `JSON.stringify([...new FormData(e)])`
		b.FillAt(selector, value)
		typed := ofElement[string](b, "#shorten", form)
		b.Enter(status)
		equal(t, "the form", ofElement[string](b, "#shorten", form), typed)
		b.WantFault(selector, reason)
	}
	b.Fill("rule.countries", "DE")
	for target, reason := range map[string]string{"hello world": "not a url", "JavaScript:alert(1)": "javascript", "https://bank.example@evil.example/": "user name", targetOfLength(9000): "8192"} {
		refused(http.StatusBadRequest, named("url"), target, reason)
	}
	b.Fill("url", page)
	refused(http.StatusConflict, named("alias"), "menu", "menu")
	b.Fill("alias", "spring")
	refused(http.StatusBadRequest, named("maxClicks"), "many", "number")
	b.Fill("maxClicks", "5")
	refused(http.StatusBadRequest, ruleField("countries"), "Atlantis", "atlantis")
	equal(t, "the links so far", s.Listed(t, ""), "menu")

	b.Fill("rule.countries", "DE")
	b.Enter(http.StatusOK)
	l := fetch[CampaignLink](t, s, linkPath("spring"))
	equal(t, "the link", encode([]any{l.Title, l.HasPassword, l.ClicksLeft, l.RedirectStatus}), encode([]any{`"Spring" <sale>`, true, 5, 307}))
}

func TestBrowserShortensWithOptions(t *testing.T) {
	inChromium(t)
	s := Start(t, Config{})
	b := s.AdminTab(t)
	// The zone's cookie is out of date when the page is asked for.
	b.LiveIn("Asia/Kathmandu")
	b.Open(s.At("links"))
	for _, system := range []string{"Android", "Windows", "iOS"} {
		b.Click("[data-rule=add]")
		b.Type(system)
		b.FillAt(ruleField("url"), "https://example.com/"+system)
	}
	b.Click("#rules > :last-child [data-rule=up]")
	b.Click("#rules > :last-child [data-rule=remove]")
	b.Click("#rules > :last-child [data-rule=up]")
	b.Fill("alias", "spring", "tags", `print, "one, two"`, "expiresAt", "2090-06-01T12:00",
		"utm_source", "news letter", "utm_campaign", "a&b", "url", "https://example.com/?print&utm_source=old#top")
	b.Enter(http.StatusOK)

	l := fetch[CampaignLink](t, s, linkPath("spring"))
	equal(t, "the target", l.URL, "https://example.com/?print&utm_source=news+letter&utm_campaign=a%26b#top")
	equal(t, "the tags", encode(l.Tags), `["one, two","print"]`)
	equal(t, "the expiry", l.ExpiresAt.UTC().Format(time.RFC3339), "2090-06-01T06:15:00Z")
	if len(l.Rules) != 2 {
		t.Fatalf("the rules are %+v, want two", l.Rules)
	}
	equal(t, "the rules' order", encode([]any{l.Rules[0].Systems, l.Rules[1].Systems}), `[["iOS"],["Android"]]`)
	s.Browse(t, "spring", "User-Agent: "+iPhoneAgent).WantRedirect(t, "https://example.com/iOS")
	b.Open(s.At("edit?code=spring"))
	equal(t, "the expiry in the form", b.Value("expiresAt"), "2090-06-01T12:00")
}

func TestBrowserFollowsALinkAndSeesTheClick(t *testing.T) {
	inChromium(t)
	s := Start(t, Config{})
	site := newMockService(t, answering(http.StatusOK, "<!doctype html><title>Target</title>"))
	b := s.AdminTab(t)
	b.Allow(site.URL)
	b.Fill("alias", "menu", "url", site.URL+"/menu?a=1#top")
	b.Enter(http.StatusOK)
	b.Follow("#made")
	equal(t, "where the link leads", b.Address(), site.URL+"/menu?a=1#top")
	s.AwaitClicks(t, "menu", 1)

	for _, address := range []string{"link?code=menu", "overview"} {
		b.Open(s.At(address))
		equal(t, "the clicks on "+address, b.Text("#clicks"), "1")
		contains(t, "the browsers on "+address, b.Text("main"), "Chrome")
		// The click is in the last point, or in the one before if a new one has just begun.
		points := strings.Split(ofElement[string](b, "[data-points]", `e.dataset.points`), ";")
		at := len(points) - 1
		if !strings.HasSuffix(points[at], "|1") {
			at--
		}
		label, _, _ := strings.Cut(points[at], "|")
		b.Hover("[data-points]", float64(at)/float64(len(points)-1)-0.002)
		b.Await(`document.querySelector("[data-points]").dataset.at == ` + encode(at))
		contains(t, "the chart on hover", b.Text("[data-points]"), label+"\n1 click")

		ofElement[chromedp.Void](b, "[data-points]", `e.focus()`)
		b.Type(kb.Home)
		contains(t, "what is read out for the first point", ofElement[string](b, "#said", `e.textContent`), "0 clicks")
	}
}
