package e2e

import (
	"encoding/csv"
	"fmt"
	"html"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// longest returns a text of n characters that starts with a number.
func longest(number, n int, filler string) string {
	return fmt.Sprintf("%03d", number) + strings.Repeat(filler, n-3)
}

var (
	assetPattern    = regexp.MustCompile(`/admin/assets/[^"]+`)
	nextPagePattern = regexp.MustCompile(`href="([^"]*cursor=[^"]*)">Next page`)
)

func TestPagesStayLightWithTheLongestTexts(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	admin := s.FirstAdmin(t)
	const filler, rows = "茶", 52
	target := func(i, n int) string { return page + "/" + longest(i, n-len(page)-1, "x") }
	var tags, rules, emails, hosts []string
	for i := range 100 {
		tags = append(tags, longest(i, 100, filler))
	}
	for i := range 30 {
		rules = append(rules, fmt.Sprintf(`{"countries": ["DE"], "url": %q}`, target(i, 2000)))
	}
	for i := range rows {
		l := s.Create(t, NewLink{URL: target(i, 8192), Alias: longest(i, 128, "a"), Title: longest(i, 1024, filler), Tags: tags[i%2*50:][:50]})
		s.Report(t, fmt.Sprint("203.0.113.", i+1), l.ShortURL, "spam", longest(i, 2000, filler)).Want(t, http.StatusOK)
		s.Grant(t, NewKey{Name: longest(i, 200, filler)})
		s.API(t, http.MethodPost, "/v1/workspaces", fmt.Sprintf(`{"name": %q}`, longest(i, 200, filler))).Want(t, http.StatusCreated)
		reason := longest(i, 1000, filler)
		s.API(t, http.MethodPost, "/v1/blocklist", fmt.Sprintf(`{"host": "%s.example", "reason": %q}`, longest(i, 63, "h"), reason)).Want(t, http.StatusCreated)
		s.API(t, http.MethodPost, "/v1/verdicts", fmt.Sprintf(`{"url": %q, "verdict": "warn", "reason": %q}`, target(100+i, 8192), reason)).Want(t, http.StatusCreated)
		s.API(t, http.MethodPost, "/v1/suspensions", fmt.Sprintf(`{"key": %q, "reason": %q}`, s.Grant(t, NewKey{}).ID, reason)).Want(t, http.StatusCreated)
		s.Do(t, Request{Path: "/" + l.Code, Header: http.Header{"User-Agent": {firefoxAgent}, "Referer": {"https://" + longest(i, 63, "r") + ".example/"}}})
		hosts = append(hosts, longest(i, 63, "d")+".example")
		s.AddDomain(t, NewDomain{Host: hosts[i], RootURL: target(i, 8192), NotFoundURL: target(i, 8192)})
		emails = append(emails, longest(i, 242, "+")+"@example.com")
		admin.Invite(t, "1", emails[i], "viewer")
	}
	code := longest(rows-1, 128, "a")
	s.AwaitClicks(t, code, 1)
	for i := range 10 {
		s.Amend(t, code, fmt.Sprintf(`"url": %q, "title": %q, "tags": %s, "rules": [%s]`,
			target(200+i, 8192), longest(i, 1024, filler), encode(tags[i:][:50]), strings.Join(rules[:21+i], ",")))
	}

	assets := 0
	for _, path := range slices.Compact(slices.Sorted(slices.Values(assetPattern.FindAllString(admin.Read(t, firstPeople), -1)))) {
		assets += len(admin.Read(t, path))
	}
	for _, name := range []string{
		"links", "link?code=" + code, "edit?code=" + code, "overview", "account", "tags", "keys", "domains", "members",
		"workspaces", "people", "blocklist", "reports", "verdicts", "suspensions", "health",
	} {
		if weight := assets + len(admin.Read(t, workspacePage("1", name))); weight >= 150_000 {
			t.Errorf("%.20s weighs %d bytes", name, weight)
		}
	}

	// Shorter pages leave nothing out.
	for name, want := range map[string][]string{"members": emails, "domains": hosts} {
		var listed []string
		for next := []string{"", workspacePage("1", name)}; next != nil; {
			body := html.UnescapeString(admin.Read(t, next[1]))
			for _, item := range want {
				if strings.Contains(body, ">"+item) {
					listed = append(listed, item)
				}
			}
			next = nextPagePattern.FindStringSubmatch(body)
		}
		equal(t, "listing each of the "+name+" once", slices.Equal(listed, want), true)
	}
}

func TestConsoleShowsMarkupAndFormulasAsText(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	const markup = `<b>x</b>"'`
	admin := s.FirstAdmin(t)
	admin.Submit(t, workspacePage("1", "account"), "do", "rename", "name", markup)
	s.Create(t, NewLink{URL: page, Alias: "menu", Title: markup, Tags: []string{markup}})
	s.Amend(t, "menu", `"rules": [{"name": "=1+1", "devices": ["desktop"], "url": "`+otherPage+`"}]`)
	s.Click(t, 1, "menu", "Referer: https://-1-1.example/")
	s.AwaitClicks(t, "menu", 1)
	for _, name := range []string{"links", "link?code=menu", "edit?code=menu", "overview", "tags", "members", "people", "account"} {
		body := admin.Read(t, workspacePage("1", name))
		contains(t, name, body, "&lt;b&gt;x&lt;/b&gt;")
		equal(t, "markup in "+name, strings.Contains(body, "<b>x"), false)
	}
	records, err := csv.NewReader(strings.NewReader(admin.Read(t, workspacePage("1", "csv?code=menu")))).ReadAll()
	must(t, err)
	equal(t, "the referrer's cell", records[1][slices.Index(records[0], "referrer")], "'-1-1.example")
	equal(t, "the rule's cell", records[1][slices.Index(records[0], "rule")], "'=1+1")
}
