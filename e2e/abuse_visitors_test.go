package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"hop/internal/testbed"
)

// browse asks for /name as a person with a browser.
func browse(t *testing.T, s *Server, name string) Response {
	t.Helper()
	return s.Do(t, Request{Path: "/" + name, Header: http.Header{"Accept": {"text/html"}, "User-Agent": {firefoxAgent}}})
}

func goOnAnyway(t *testing.T, s *Server, name string) Response {
	t.Helper()
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "User-Agent": {firefoxAgent}}
	return s.Do(t, Request{Method: http.MethodPost, Path: "/" + name, Header: header, Body: "go=1"})
}

func TestWarningAndPreviewNameTheTargetAndAreNoClicks(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	l := s.Create(t, NewLink{URL: "https://bücher.example/?a=1&lt;b", Alias: "메뉴/x", RedirectStatus: http.StatusTemporaryRedirect})
	const name, shown = "%EB%A9%94%EB%89%B4/x", "<b>xn--bcher-kva.example</b>https://xn--bcher-kva.example/?a=1&amp;lt;b"
	for _, suffix := range []string{"+", "%2B", "+)."} {
		preview := browse(t, s, name+suffix).Want(t, http.StatusOK)
		contains(t, "the preview", preview.Body, shown)
		contains(t, "the preview", preview.Body, `href="/`+name+`"`)
		contains(t, "the preview", preview.Body, `href="/v1/report?link=`)
	}
	contains(t, "the preview as text", s.Visit(t, name+"+").Body, "\n"+l.URL+"\n")
	s.Visit(t, "typo+").Want(t, http.StatusNotFound)

	s.Decide(t, l.ShortURL, "warn")
	for _, suffix := range []string{"", "+", "?go=1"} {
		warning := browse(t, s, name+suffix).Want(t, http.StatusOK)
		contains(t, "the warning", warning.Body, shown)
		contains(t, "the warning", warning.Body, `<button name="go" value="1">Go on anyway`)
		contains(t, "the warning's policy", warning.Header.Get("Content-Security-Policy"), "frame-ancestors 'none'")
		equal(t, "Cache-Control, Location and Set-Cookie", warning.Header.Get("Cache-Control")+warning.Header.Get("Location")+warning.Header.Get("Set-Cookie"), "no-store")
	}
	equal(t, "where the button leads", goOnAnyway(t, s, name).Want(t, http.StatusSeeOther).Header.Get("Location"), l.URL)
	s.Decide(t, l.URL, "block")
	goOnAnyway(t, s, name).Want(t, http.StatusGone)
	// A clean stop applies every click.
	s.Restart(t)
	equal(t, "the clicks by people", s.AwaitClicks(t, l.Code, 1).Clicks, 1)
}

func TestNoPageShowsATargetThatIsHeldBack(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	const target = "https://hidden.example/"
	options := map[string]string{"later": `"startsAt": ` + encode(fromNow(time.Hour)), "locked": `"password": "open sesame"`, "few": `"maxClicks": 3`}
	for name, option := range options {
		s.API(t, http.MethodPost, "/v1/links", fmt.Sprintf(`{"url": %q, "alias": %q, %s}`, target, name, option)).Want(t, http.StatusCreated)
	}
	for verdict, suffix := range map[string]string{"allow": "+", "warn": ""} {
		s.Decide(t, target, verdict)
		for name, status := range map[string]int{"later": http.StatusNotFound, "locked": http.StatusOK, "few": http.StatusOK} {
			for _, answer := range []Response{browse(t, s, name+suffix), s.Visit(t, name+suffix)} {
				equal(t, "/"+name+suffix+" shows the target", strings.Contains(fmt.Sprint(answer.Want(t, status)), "hidden.example"), false)
			}
		}
		goOnAnyway(t, s, "later").Want(t, http.StatusNotFound)
		contains(t, "the page after the button", goOnAnyway(t, s, "locked").Want(t, http.StatusOK).Body, "needs a password")
	}
}

func TestReportsWaitForReviewAndTakeNothingDown(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		owner, workspace := s.Tenant(t)
		s.AddDomain(t, NewDomain{Host: "go.example"})
		links := owner.CreateAll(t, NewLink{URL: page}, NewLink{URL: otherPage}, NewLink{URL: shadyPage, Domain: "go.example"})
		s.Report(t, "198.51.100.1", " short.example/"+links[1].Code+"+ ", "malware", "<b>one</b>\r\ntwo").Want(t, http.StatusOK)
		first := s.Reports(t)[0]
		equal(t, "the report", [...]string{first.URL, first.Link.Code, first.Category, first.Details, first.Workspace, first.CreatedBy.Name},
			[...]string{otherPage, links[1].Code, "malware", "<b>one</b>\ntwo", workspace, "test"})
		s.Report(t, "198.51.100.1", links[2].ShortURL, "other", "").Want(t, http.StatusOK)
		for i := range 25 {
			s.Report(t, fmt.Sprint("203.0.113.", i), links[0].ShortURL, "phishing", "").Want(t, http.StatusOK)
		}
		s.Visit(t, links[0].Code).WantRedirect(t, page)
		equal(t, "the number of reports, of which a target keeps 20", len(s.Reports(t)), 22)

		owner.Delete(t, links[1].Code)
		s.API(t, http.MethodDelete, "/v1/domains/go.example", "").Want(t, http.StatusNoContent)
		s.Decide(t, links[0].ShortURL, "allow")
		left := s.Reports(t)
		equal(t, "the reports that are left", len(left), 2)
		for _, r := range left {
			s.API(t, http.MethodDelete, "/v1/reports/"+r.ID, "").Want(t, http.StatusNoContent)
		}
		equal(t, "the reports after dismissing", len(s.Reports(t)), 0)
	})
}

func TestReportFormIsLimitedAndKeepsNoAddress(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{Flags: []string{"--log-level", "debug"}})
	l := s.Create(t, NewLink{URL: page})
	const markup = `"></textarea><script>alert(1)</script>`
	for _, answer := range []Response{
		browse(t, s, "v1/report?link=%22%3E%3Cscript%3E").Want(t, http.StatusOK),
		s.Report(t, "198.51.100.1", markup, "spam", markup).Want(t, http.StatusNotFound),
		s.Report(t, "198.51.100.1", l.ShortURL, markup, markup).Want(t, http.StatusBadRequest),
	} {
		contains(t, "the form", answer.Body, "&lt;script&gt;")
		equal(t, "the form has a script", strings.Contains(answer.Body, "<script"), false)
	}
	s.Report(t, "198.51.100.1", page, "spam", "").Want(t, http.StatusNotFound)
	s.Report(t, "198.51.100.1", l.ShortURL, "spam", strings.Repeat("x", 2001)).Want(t, http.StatusBadRequest)
	s.Report(t, "198.51.100.1", l.ShortURL, "spam", "a\x00\xff").Want(t, http.StatusBadRequest)

	for i := range 5 {
		s.Report(t, fmt.Sprint("2001:db8:feed:1::", i+1), l.ShortURL, "spam", "").Want(t, http.StatusOK)
	}
	for _, shortURL := range []string{l.ShortURL, l.ShortURL + "typo"} {
		refused := s.Report(t, "2001:db8:feed:1::99", shortURL, "spam", "my words").Want(t, http.StatusTooManyRequests)
		contains(t, "the form", refused.Body, "my words")
		equal(t, "Retry-After is set", refused.Header.Get("Retry-After") != "", true)
	}
	s.Report(t, "2001:db8:feed:2::1", l.ShortURL, "spam", "").Want(t, http.StatusOK)
	equal(t, "the number of reports", len(s.Reports(t)), 6)
	s.Stop(t)
	database, err := os.ReadFile(s.Path("hop.db"))
	must(t, err)
	for _, address := range []string{"db8:feed", "\x20\x01\x0d\xb8\xfe\xed", "198.51.100.1"} {
		equal(t, "an address is kept", strings.Contains(string(database)+s.Log(), address), false)
	}
}

func TestRedirectNodeTakesReportsAndHasThemScreened(t *testing.T) {
	drill(t)
	classifier := newMockService(t, classifying(byName))
	c := StartCluster(t, 1, testbed.Database(t), "--classifier", classifier.URL)
	admin, edge := c.Nodes[0], c.Add(t, "--role", "redirect")
	l := admin.Create(t, NewLink{URL: page})
	awaitMetric(t, admin, classifierJudged, 1)
	classifier.set(classifying(func(*http.Request, string) string { return "warn" }))
	browse(t, edge, "v1/report").Want(t, http.StatusOK)
	edge.Report(t, "203.0.113.9", l.ShortURL, "phishing", "").Want(t, http.StatusOK)
	edge.API(t, http.MethodGet, "/v1/reports", "").Want(t, http.StatusNotFound)
	equal(t, "the reported link", admin.Reports(t)[0].Link.Code, l.Code)
	awaitOutcome(t, edge, l.Code, warned)
}

func TestScannerIsLimitedAndItsNeighboursAreNot(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{Flags: []string{"--scanner-threshold", "50"}})
	codes := createMany(t, s, 60)
	s.Restart(t)
	s.Visit(t, codes[0]).WantRedirect(t, page)
	from := func(address, agent, name string) Response {
		return s.Do(t, Request{Path: "/" + name, Header: http.Header{"X-Forwarded-For": {address}, "User-Agent": {agent}}})
	}
	// scan returns how many of 200 guesses were refused.
	scan := func(address func(i int) string) (refused int) {
		for i := range 200 {
			if answer := from(address(i), "scanner", fmt.Sprint("guess", i)); answer.Status != http.StatusNotFound {
				equal(t, "Retry-After", answer.Want(t, http.StatusTooManyRequests).Header.Get("Retry-After"), "6")
				refused++
			}
		}
		return refused
	}
	equal(t, "an IPv4 address is limited", scan(func(int) string { return "203.0.113.9" }) > 100, true)
	from("203.0.113.9", "scanner", codes[0]).WantRedirect(t, page)
	from("203.0.113.10", "scanner", "typo").Want(t, http.StatusNotFound)
	// One user agent in sixteen shares the scanner's budget.
	var served int
	for i, code := range codes[1:9] {
		if from("203.0.113.9", fmt.Sprint("browser ", i), code).Status == http.StatusFound {
			served++
		}
	}
	equal(t, "people at the scanner's address get links that are not cached", served > 0, true)

	equal(t, "an IPv6 /64 is limited", scan(func(i int) string { return fmt.Sprint("2001:db8:0:1::", i) }) > 100, true)
	from("2001:db8:0:2::1", "scanner", "typo").Want(t, http.StatusNotFound)
	for _, exempt := range []string{"127.0.0.1", "10.0.0.7"} {
		equal(t, "the guesses refused to "+exempt, scan(func(int) string { return exempt }), 0)
	}
	for i, code := range codes {
		from("198.51.100.1", firefoxAgent, code).WantRedirect(t, page)
		for _, name := range []string{code + "x", code + "yy", fmt.Sprint("dead", i%10)} {
			from("198.51.100.1", firefoxAgent, name).Want(t, http.StatusNotFound)
		}
	}
}

func TestAForwardedPathCanBeReported(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	docs := s.Campaign(t, "docs", page, `"forwardPath": true`)
	s.Report(t, "203.0.113.9", s.Create(t, NewLink{URL: page}).ShortURL+"/login", "phishing", "").Want(t, http.StatusNotFound)
	s.Report(t, "203.0.113.9", docs.ShortURL+"/login", "phishing", "")
	equal(t, "the reported links", joined(s.Reports(t), func(r AbuseReport) string { return r.Link.Code }), "docs")
}
