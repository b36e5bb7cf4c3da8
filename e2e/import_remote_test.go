package e2e

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const sourceKey = "source+key/4f9a"

// ImportFrom runs an import from a mock whose links are on old.example. No output may show the key.
func (s *Server) ImportFrom(t *testing.T, product, address string) Result {
	t.Helper()
	r := Run(t, Env{"HOP_DATA=" + s.Data, "HOP_SOURCE_KEY=" + sourceKey}, "import", "--from", product, address, "--map-domain", "old.example=127.0.0.1")
	equal(t, "the key showing in "+r.Stderr, strings.Contains(r.Stdout+r.Stderr, "4f9a"), false)
	return r
}

func wantImported(t *testing.T, r Result, status int, summary string, messages ...string) {
	t.Helper()
	equal(t, "the exit status after "+r.Stderr, r.Status, status)
	contains(t, "the summary", r.Stdout, summary)
	for _, message := range messages {
		contains(t, "the messages", r.Stderr, message)
	}
}

func numberIn(r *http.Request, name string) int {
	n, _ := strconv.Atoi(r.FormValue(name))
	return n
}

func window(items []string, from, size int) []string {
	return items[min(from, len(items)):min(from+size, len(items))]
}

// shlinkItem has further fields, which replace the usual ones.
func shlinkItem(code, fields string) string {
	return fmt.Sprintf(`{"shortCode": %q, "shortUrl": "https://old.example/%[1]s", "longUrl": %q, "dateCreated": "2021-03-04T05:06:07+02:00",
		"domain": null, "title": null, "tags": [], "meta": {"validSince": null, "validUntil": null, "maxVisits": null}, %s}`, code, page, fields)
}

// asShlink has the rules of links by their domain parameter and code.
func asShlink(api string, items []string, rules map[string]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		code := strings.TrimSuffix(strings.TrimPrefix(r.URL.Path, api+"/short-urls/"), "/redirect-rules")
		list, hasRules := rules[r.FormValue("domain")+"/"+code]
		switch size := numberIn(r, "itemsPerPage"); {
		case r.URL.Path != api+"/short-urls" && !hasRules:
			w.WriteHeader(http.StatusNotFound)
		case r.Header.Get("X-Api-Key") != sourceKey:
			w.WriteHeader(http.StatusUnauthorized)
		case hasRules:
			fmt.Fprintf(w, `{"defaultLongUrl": %q, "redirectRules": [%s]}`, page, list)
		default:
			fmt.Fprintf(w, `{"shortUrls": {"data": [%s], "pagination": {"totalItems": %d}}}`, strings.Join(window(items, (numberIn(r, "page")-1)*size, size), ","), len(items))
		}
	}
}

func shlinkRuleOn(kind, value, target string) string {
	return fmt.Sprintf(`{"longUrl": %q, "priority": 1, "conditions": [{"type": %q, "matchKey": null, "matchValue": %q}]}`, target, kind, value)
}

func TestImportFromShlinkKeepsLimitsAndRules(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	s.AddDomain(t, NewDomain{Host: "second.example"})
	const plain, ruled = `"hasRedirectRules": false`, `"hasRedirectRules": true`
	items := []string{
		shlinkItem("aB3", plain+`, "title": "<b>Menu</b>", "tags": ["food", "`+strings.Repeat("x", 101)+`"], "forwardQuery": true, "visitsSummary": {"total": 12, "nonBots": 9, "bots": 3}`),
		shlinkItem("Ab3", plain+`, "forwardQuery": false, "title": "`+strings.Repeat("茶", 1100)+`"`),
		shlinkItem("limited", plain+`, "meta": {"maxVisits": 10}, "visitsSummary": {"total": 7, "nonBots": 4, "bots": 3}`),
		shlinkItem("spent", plain+`, "meta": {"maxVisits": 2}, "visitsSummary": {"total": 3, "nonBots": 1, "bots": 2}`),
		shlinkItem("none", plain+`, "meta": {"maxVisits": 0}`),
		shlinkItem("over", plain+`, "meta": {"validUntil": "2022-01-01T00:00:00+00:00"}`),
		shlinkItem("epoch", plain+`, "meta": {"validUntil": "1970-01-01T00:00:00+00:00"}`),
		shlinkItem("never", plain+`, "meta": {"validSince": "2999-01-01T00:00:00+00:00", "validUntil": "2998-01-01T00:00:00+00:00"}`),
		shlinkItem("later", plain+`, "meta": {"validSince": "2999-01-01T00:00:00+00:00"}`),
		shlinkItem("team/app", ruled+`, "domain": "second.example"`),
		shlinkItem("office", ruled), shlinkItem("unflagged", `"crawlable": false`),
		shlinkItem("script", ruled), shlinkItem("vanished", ruled), shlinkItem("garbled", plain+`, "meta": {"validUntil": "soon"}`),
	}
	for i := range 500 {
		items = append(items, shlinkItem(fmt.Sprint("n", i), plain))
	}
	old := newMockService(t, asShlink("/rest/v3", items, map[string]string{
		"second.example/team/app": shlinkRuleOn("browser", "chrome", page) + "," + shlinkRuleOn("language", "de", otherPage),
		"/office":                 shlinkRuleOn("ip-address", "192.0.2.0/24", otherPage),
		"/unflagged":              shlinkRuleOn("device", "ios", otherPage),
		"/script":                 shlinkRuleOn("device", "ios", "javascript:alert(1)"),
	}))
	wantImported(t, s.ImportFrom(t, "shlink", old.URL), 1, "512 added, 0 already there, 3 refused",
		"old.example/aB3: the tag", "Ab3: its title is cut short", "a limit of 0 visits", "team/app: rule 1", "a rule that may keep visitors out",
		"rules[0].url", "vanished: Shlink does not give its redirect rules", "garbled")
	equal(t, "requests, for two pages and five links' rules", old.requests.Load(), 7)

	l := s.Get(t, "aB3")
	equal(t, "what is kept", fmt.Sprint(l.Title, l.Tags, l.Clicks, l.CreatedAt.Format(time.RFC3339)), fmt.Sprint("<b>Menu</b>", []string{"food"}, 9, "2021-03-04T03:06:07Z"))
	s.Visit(t, "aB3?a=1").WantRedirect(t, page+"?a=1")
	s.Visit(t, "Ab3?a=1").WantRedirect(t, page)
	s.Visit(t, "n499").WantRedirect(t, page)
	equal(t, "the clicks left", fetch[CampaignLink](t, s, linkPath("limited")).ClicksLeft, 3)
	for _, code := range []string{"spent", "none", "over", "epoch", "never", "office"} {
		equal(t, "the status of "+code, s.Browse(t, code).Status, http.StatusGone)
	}
	equal(t, "the state before the start", s.Get(t, "later").State, "scheduled")
	s.Do(t, Request{Path: "/team/app", Header: http.Header{"Host": {"second.example"}, "Accept-Language": {"de"}}}).WantRedirect(t, otherPage)
	equal(t, "the rules of a link from before the flag", len(fetch[CampaignLink](t, s, linkPath("unflagged")).Rules), 1)
}

func TestImportFromAnOldShlink(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	old := newMockService(t, asShlink("/s/rest/v2", []string{
		shlinkItem("counted", `"visitsCount": 41`),
		shlinkItem("app", `"visitsCount": 0, "deviceLongUrls": {"android": null, "ios": "`+otherPage+`", "desktop": null}`),
	}, nil))
	wantImported(t, s.ImportFrom(t, "shlink", old.URL+"/s/"), 0, "2 added")
	equal(t, "the clicks", s.Get(t, "counted").Clicks, 41)
	s.Visit(t, "counted?a=1").WantRedirect(t, page+"?a=1")
	rules := fetch[CampaignLink](t, s, linkPath("app")).Rules
	equal(t, "the rules", encode(rules), `[{"Name":"1","URL":"`+otherPage+`","Systems":["iOS"],"Countries":null,"Languages":null}]`)
	wantImported(t, s.ImportFrom(t, "shlink", old.URL+"/s/rest/v2"), 0, "0 added, 2 already there")
}

// asYOURLS has links k0, k1 and so on in /go, and claims some more. A page in
// order of time starts with a repeat in place of its first link, and a large one fails.
func asYOURLS(links, claimed int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		start, limit := numberIn(r, "start"), numberIn(r, "limit")
		if r.URL.Path != "/go/yourls-api.php" || r.FormValue("action") != "stats" || r.FormValue("format") != "json" || limit > 10_000 {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		if r.FormValue("signature") != sourceKey {
			_, _ = io.WriteString(w, `{"message": "Please log in", "errorCode": 403}`)
			return
		}
		var items []string
		for i := start; i < min(start+limit, links); i++ {
			n := i
			if i == start && i > 0 && r.FormValue("filter") == "last" {
				n--
			}
			items = append(items, fmt.Sprintf(`"link_%d": {"shorturl": "https://old.example/go/k%d", "url": %q, "title": null, "timestamp": "2019-05-06 07:08:09", "ip": "192.0.2.1", "clicks": "%[2]d"}`, len(items)+1, n, page))
		}
		list := ""
		if items != nil {
			list = `"links": {` + strings.Join(items, ",") + `},`
		}
		fmt.Fprintf(w, `{%s "stats": {"total_links": "%d", "total_clicks": "0"}, "statusCode": 200}`, list, links+claimed)
	}
}

func TestImportFromYOURLSFindsTheLinksThatPagesSkip(t *testing.T) {
	t.Parallel()
	s, old := Start(t, Config{}), newMockService(t, asYOURLS(1010, 0))
	wantImported(t, s.ImportFrom(t, "yourls", old.URL+"/go/yourls-api.php"), 0, "1010 added, 0 already there, 0 refused")
	l := s.Get(t, "k1000")
	equal(t, "the skipped link", fmt.Sprint(l.URL, " ", l.Clicks, " ", l.CreatedAt.Format(time.RFC3339)), page+" 1000 2019-05-06T07:08:09Z")

	old.set(asYOURLS(3, 2))
	wantImported(t, s.ImportFrom(t, "yourls", old.URL+"/go"), 1, "0 added, 3 already there", "says that it has 5 links, and has listed only 3")
	old.set(asYOURLS(0, 0))
	wantImported(t, s.ImportFrom(t, "yourls", old.URL+"/go"), 0, "0 added, 0 already there, 0 refused")
}

func TestImportFromKuttShutsProtectedLinksAndOutlastsFaults(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	item := func(code, fields string) string {
		return fmt.Sprintf(`{"address": %q, "link": "https://old.example/%[1]s", "target": %q, "domain": null, "password": false, "banned": false,
			"expire_in": null, "created_at": "2023-01-02T03:04:05.000Z", %s}`, code, page, fields)
	}
	items := []string{
		item("expiring", `"visit_count": 0`), item("locked", `"password": true`), item("banned", `"banned": 1`), item("vague", `"expire_in": "in a while"`),
		item("sqlite", `"expire_in": "2999-01-02 03:04:05", "description": "Menu", "visit_count": 8`),
	}
	for i := range 55 {
		items = append(items, item(fmt.Sprint("n", i), `"description": null, "banned": null`))
	}
	var requests atomic.Int64
	old := newMockService(t, func(w http.ResponseWriter, r *http.Request) {
		n, now := requests.Add(1), items
		if status := map[int64]int{1: http.StatusTooManyRequests, 3: http.StatusBadGateway}[n]; status != 0 || r.Header.Get("X-API-Key") != sourceKey {
			w.WriteHeader(cmp.Or(status, http.StatusUnauthorized))
			return
		}
		// Kutt deletes the first link after the first page, which moves another up to there.
		if n > 2 {
			now = items[1:]
		}
		fmt.Fprintf(w, `{"total": %d, "data": [%s]}`, len(now), strings.Join(window(now, numberIn(r, "skip"), min(numberIn(r, "limit"), 50)), ","))
	})
	wantImported(t, s.ImportFrom(t, "kutt", old.URL), 0, "60 added, 0 already there", "it had a password", "it had a ban", `the expiry "in a while"`)
	for _, code := range []string{"locked", "banned", "vague"} {
		equal(t, "the state of "+code, s.Get(t, code).State, "disabled")
	}
	s.Visit(t, "n45").WantRedirect(t, page)
	l := s.Get(t, "sqlite")
	equal(t, "what is kept", fmt.Sprint(l.Title, " ", l.Clicks, " ", l.ExpiresAt.Format(time.RFC3339)), "Menu 8 2999-01-02T03:04:05Z")
}

func TestImportFromAShortenerExplainsFailures(t *testing.T) {
	t.Parallel()
	s, elsewhere := Start(t, Config{}), newMockService(t, answering(http.StatusOK, "{}"))
	old := newMockService(t, answering(http.StatusOK, ""))
	for _, c := range []struct {
		product, reason string
		answer          http.HandlerFunc
	}{
		{"shlink", "has refused the key", answering(http.StatusUnauthorized, sourceKey)},
		{"yourls", "has refused the key", answering(http.StatusOK, `{"errorCode": "403"}`)},
		{"shlink", "does not answer as Shlink does (status 404)", asYOURLS(1, 0)},
		{"kutt", "does not answer as Kutt does (not the JSON", answering(http.StatusOK, "<p>"+sourceKey)},
		{"kutt", "no list of links", answering(http.StatusOK, "{}")},
		{"kutt", "more than 32 MiB", answering(http.StatusOK, strings.Repeat(" ", 33<<20))},
		{"bitly", "use shlink, yourls or kutt", answering(http.StatusOK, "")},
		{"yourls", "cannot reach YOURLS", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }},
		{"yourls", "keeps answering 503", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusServiceUnavailable)
		}},
		{"shlink", "where the key is not sent", http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP},
		{"yourls", "where the key is not sent", func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, elsewhere.URL+r.RequestURI, http.StatusMovedPermanently)
		}},
	} {
		old.set(c.answer)
		s.ImportFrom(t, c.product, old.URL).WantFailure(t, 1, c.reason)
	}
	equal(t, "requests to the other host", elsewhere.requests.Load(), 0)
	s.ImportFrom(t, "kutt", "ftp:old").WantFailure(t, 1, "give the URL at which Kutt is installed")
}
