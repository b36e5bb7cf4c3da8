package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// Listed returns the codes in the list of links, separated by spaces.
func (b *Tab) Listed() string {
	b.t.Helper()
	return evaluate[string](b, `[...document.querySelectorAll('#results a[href*="/link?"]')].map((a) => new URL(a.href).searchParams.get("code")).join(" ")`)
}

// Save sends the form that edits a link.
func (b *Tab) Save() {
	b.t.Helper()
	b.Click(named("title"))
	b.Enter(http.StatusOK)
	equal(b.t, "edit forms after saving", b.Count(named("was")), 0)
}

func TestBrowserSearchesAsYouTypeAndKeepsTheFilterInTheAddress(t *testing.T) {
	inChromium(t)
	s := Start(t, Config{})
	s.CreateAll(t, NewLink{URL: page, Alias: "one", Title: "Spring menu"}, NewLink{URL: page, Alias: "two", Title: "Spring poster"}, NewLink{URL: page, Alias: "three", Title: "Winter menu"})
	s.Edit(t, "two", Patch{Disabled: new(true)})
	b := s.AdminTab(t)
	equal(t, "the list", b.Listed(), "three two one")

	evaluate[chromedp.Void](b, `document.activeElement.blur()`)
	// Type would send the character even if the page has taken the key for itself.
	command(b, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "/", Text: "/"})
	b.Type("spring")
	b.Await(`location.search === "?q=spring"`)
	equal(t, "the list for a word", b.Listed(), "two one")
	b.Type(" zebra")
	b.Await(`location.search === "?q=spring+zebra"`)
	equal(t, "the list for two words", b.Listed(), "")

	b.Fill("q", "spring", "state", "active")
	b.Await(`location.search === "?q=spring&state=active"`)
	equal(t, "the list for a word and a state", b.Listed(), "one")
	b.Open(b.Address())
	equal(t, "the list and its filter at that address", [3]string{b.Listed(), b.Value("q"), b.Value("state")}, [3]string{"one", "spring", "active"})
}

func TestBrowserTagsAndDisablesManyLinks(t *testing.T) {
	inChromium(t)
	s := Start(t, Config{})
	links := s.CreateAll(t, NewLink{URL: page, Alias: "one", Tags: []string{"old"}}, NewLink{URL: page, Alias: "two"}, NewLink{URL: page, Alias: "three"})
	b := s.AdminTab(t)
	for _, l := range []Link{links[0], links[2]} {
		b.Click(`[name=link][value="` + l.ShortURL + `"]`)
	}
	contains(t, "the count of ticks", b.Text("[data-chosen]"), "2")
	b.Loads(http.StatusBadRequest, func() { b.Click(doing("tag")) })
	equal(t, "ticks kept when the tag is missing", b.Count("[name=link]:checked"), 2)
	b.Fill("bulkTags", "sale")
	b.Enter(http.StatusOK)
	equal(t, "the tags", s.TagCounts(t, ""), "old:1 sale:2")

	b.Fill("tag", "sale")
	b.Await(`location.search === "?tag=sale"`)
	b.Click("[data-all]")
	b.Follow(doing("disable"))
	equal(t, "the disabled links", s.Listed(t, "state=disabled"), "three one")
	equal(t, "the address afterwards", b.Address(), s.At("links?tag=sale"))
}

func TestBrowserEditsDisablesAndDeletesALink(t *testing.T) {
	inChromium(t)
	s := startWithMenu(t)
	b := s.AdminTab(t)
	b.Follow(`#results a[href*="/link?"]`)
	b.Follow(`a[href*="/edit?"]`)
	s.Edit(t, "menu", Patch{Title: "Changed meanwhile"})
	b.Fill("url", "hello world")
	b.Enter(http.StatusBadRequest)
	b.WantFault(named("url"), "not a url")
	b.Fill("url", otherPage)
	b.Save()
	s.Visit(t, "menu").WantRedirect(t, otherPage)
	equal(t, "the title that the form did not touch", s.Get(t, "menu").Title, "Changed meanwhile")
	contains(t, "the history", b.Text("#history"), "example.com/other")

	b.Follow(`a[href*="/edit?"]`)
	b.Fill("utm_source", "poster")
	b.Save()
	s.Visit(t, "menu").WantRedirect(t, otherPage+"?utm_source=poster")

	b.Follow(doing("disable"))
	equal(t, "the state", s.Get(t, "menu").State, "disabled")
	b.Follow(doing("enable"))
	b.Follow(doing("delete"))
	b.Enter(http.StatusOK) // the focus is on the way back
	equal(t, "the state after a cancelled deletion", s.Get(t, "menu").State, "active")
	b.Follow(doing("delete"))
	b.Follow(named("confirmed"))
	s.Visit(t, "menu").Want(t, http.StatusGone)
	equal(t, "the address and the list", [2]string{b.Address(), b.Listed()}, [2]string{s.At("links"), ""})
}

// exactRules have what a form cannot show: seconds, and the second 02:30 of the night on which Berlin's clocks go back.
const exactRules = `"rules": [
	{"name": "early", "query": ["a=1,2", "b"], "from": "2030-10-27T01:30:15.5Z", "until": "2090-01-01T00:00:59Z", "url": "https://example.com/c%2B%2B?x=a+b"},
	{"name": "apps", "systems": ["iOS", "Android"], "languages": ["pt-BR"], "split": [
		{"name": "old page", "url": "https://example.com/a?x=1,2", "weight": 0}, {"url": "mailto:team@example.com?subject=Hi", "weight": 3}]}]`

func TestBrowserSavingAFormUnchangedChangesNothing(t *testing.T) {
	inChromium(t)
	s := Start(t, Config{})
	b := s.AdminTab(t)
	b.LiveIn("Europe/Berlin")
	b.Open(s.At("links"))
	var codes []string
	for _, target := range []string{
		"https://example.com/c%2B%2B.pdf?sig=ab%2Bcd%3D", "https://example.com/find?q=red+shoes", "https://example.com/a?ref=src%3Dmail%2525",
		"https://example.com/?print&z=1&a=2&a=3#top", "https://example.com/play?#code/Zm9v", "https://example.com/archive/https://example.org//a",
		" https://example.com/?area=North Side ", targetOfLength(6000), "mailto:team@example.com?subject=Hi", "tel:+15550100",
	} {
		codes = append(codes, s.Create(t, NewLink{URL: target}).Code)
	}
	codes = append(codes,
		s.Campaign(t, "full", page, `"title": " two  \"spaces\" &amp; ", "tags": ["a, b", "say \"hi\""], "maxClicks": 9, "password": "open sesame",
			"startsAt": "2020-10-25T01:30:45.678Z", "expiresAt": "2090-01-02T03:04:05Z", "fallbackUrl": "https://example.com/?a+b", "redirectStatus": 307, "forwardQuery": true`).Code,
		s.Campaign(t, "ruled", page, exactRules).Code,
		s.Create(t, NewLink{URL: "https://bücher.example/größe?q=茶", Alias: "메뉴/a"}).Code)
	stored := func(code string) string {
		return s.API(t, http.MethodGet, linkPath(code), "").Want(t, http.StatusOK).Body + s.API(t, http.MethodGet, linkPath(code)+"/history", "").Want(t, http.StatusOK).Body
	}
	for _, code := range codes {
		before := stored(code)
		b.Open(s.At("edit?code=" + url.QueryEscape(code)))
		b.Save()
		equal(t, "the link and its history", stored(code), before)
	}
	// The host may stay in its ASCII form, which cannot pass for another.
	contains(t, "the page of an international target", b.Text("main"), "/größe?q=茶")
}

func TestBrowserEditingOneRuleLeavesTheOthersExact(t *testing.T) {
	inChromium(t)
	s := Start(t, Config{})
	s.Campaign(t, "ruled", page, exactRules)
	rules := func() string { return encode(fetch[struct{ Rules any }](t, s, linkPath("ruled")).Rules) }
	want := strings.Replace(rules(), "pt-BR", "de", 1)
	b := s.AdminTab(t)
	b.LiveIn("Europe/Berlin")
	b.Open(s.At("links"))
	b.Open(s.At("edit?code=ruled"))
	b.FillAt(ruleField("languages"), "de")
	b.Save()
	equal(t, "the rules", rules(), want)

	b.Open(s.At("edit?code=ruled"))
	b.Fill("rule.until", "2090-01-01T02:00")
	b.Save()
	equal(t, "the rules with a new time", rules(), strings.Replace(want, "2090-01-01T00:00:59Z", "2090-01-01T01:00:00Z", 1))
}

func TestBrowserShowsMarkupAsText(t *testing.T) {
	inChromium(t)
	s := Start(t, Config{})
	const title, tag, unknown = `"'><b id=x>x</b><script>throw 1</script>`, `"><b id=x>x</b>`, `<b id=x>x`
	s.Create(t, NewLink{URL: page, Alias: "menu", Title: title, Tags: []string{tag}})
	s.Click(t, 1, "menu", "Referer: https://news.example/"+title)
	s.Click(t, 1, "menu", "Referer: https://"+unknown+"/")
	s.AwaitClicks(t, "menu", 2)
	referrers := s.Stats(t, "menu", "").Referrers
	s.Report(t, "192.0.2.1", s.URL+"/menu", "spam", title)

	b := s.AdminTab(t)
	shows := func(address string, texts ...string) {
		t.Helper()
		b.Open(s.At(address))
		equal(t, "elements made of text on "+address, b.Count("#x, main script"), 0)
		for _, text := range texts {
			contains(t, address, b.Text("main"), text)
		}
	}
	shows("links", title, tag)
	shows("tags", tag)
	shows("reports", title)
	for _, r := range referrers {
		shows("link?code=menu", title, tag, r.Name)
	}
	shows("overview?tag="+url.QueryEscape(tag), "news.example")
	shows("edit?code=menu")
	equal(t, "the title in the form", b.Value("title"), title)
	shows(fmt.Sprintf("links?url=%s&title=%[1]s&q=%[1]s", url.QueryEscape(title)))
	equal(t, "what the address puts in the fields", [3]string{b.Value("url"), b.Value("title"), b.Value("q")}, [3]string{title, title, title})

	// The script puts these results in place.
	b.Fill("q", "", "tag", tag)
	b.Await(`new URLSearchParams(location.search).get("tag") === ` + encode(tag))
	contains(t, "the filtered list", b.Text("#results"), title)
	equal(t, "elements made of text in it", b.Count("#x"), 0)
}
