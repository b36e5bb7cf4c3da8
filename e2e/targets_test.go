package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
)

func targetOfLength(n int) string { return page + strings.Repeat("x", n-len(page)) }

func TestTargetsReachTheVisitorAsABrowserWouldOpenThem(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	// An empty want means byte for byte.
	for _, c := range []struct{ name, target, want string }{
		{"escaped plus", "https://example.com/c%2B%2B.pdf?sig=ab%2Bcd%3D", ""},
		{"plus", "https://example.com/find?q=red+shoes", ""},
		{"nested escapes", "https://example.com/a?ref=src%3Dmail%2525", ""},
		{"query order", "https://example.com/?print&z=1&a=2&a=3#top", ""},
		{"empty query", "https://example.com/play?#code/Zm9v", ""},
		{"double slashes", "https://example.com/archive/https://example.org//a", ""},
		{"international", "https://bücher.example/größe?q=茶", "https://xn--bcher-kva.example/gr%C3%B6%C3%9Fe?q=%E8%8C%B6"},
		{"no scheme", "example.com/page", "https://example.com/page"},
		{"scheme-relative", "//example.com/page", "https://example.com/page"},
		{"spaces", " https://example.com/?area=North Side ", "https://example.com/?area=North%20Side"},
		{"long", targetOfLength(6000), ""},
		{"longest", targetOfLength(8192), ""},
		{"mail", "mailto:team@example.com?subject=Hi", ""},
		{"telephone", "tel:+15550100", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			want := cmp.Or(c.want, c.target)
			created := s.Create(t, NewLink{URL: c.target})
			edited := s.Edit(t, s.Create(t, NewLink{URL: otherPage}).Code, Patch{URL: c.target})
			for _, l := range []Link{created, edited} {
				equal(t, "url", l.URL, want)
				s.Visit(t, l.Code).WantRedirect(t, want)
				equal(t, "the link after it is saved unchanged", encode(s.Edit(t, l.Code, Patch{URL: l.URL})), encode(l))
			}
		})
	}
}

func TestBadTargetsAreRefusedWithTheReason(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	for _, c := range []struct{ name, target, reason string }{
		{"too long", targetOfLength(9000), "8192"},
		{"one byte too long", targetOfLength(8193), "8192"},
		{"too long once encoded", page + strings.Repeat("é", 2000), "8192"},
		{"script", "JavaScript:alert(1)", "javascript"},
		{"data", "data:text/html,hello", "data:"},
		{"unknown scheme", "ftp://example.com/", "--schemes"},
		{"disguised host", "https://bank.example@evil.example/", "user name"},
		{"words", "hello world", "not a URL"},
		{"relative", "/page", "not a URL"},
		{"blank", " ", "empty"},
		{"two lines", page + "\r\nSet-Cookie: a=b", "line break"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			code := s.Create(t, NewLink{URL: page}).Code
			for _, r := range []Request{s.CreateRequest(NewLink{URL: c.target}), s.EditRequest(code, Patch{URL: c.target})} {
				p := s.Do(t, r).WantProblem(t, http.StatusBadRequest, "invalid")
				equal(t, "field", p.Field, "url")
				contains(t, "detail", p.Detail, c.reason)
			}
			s.Visit(t, code).WantRedirect(t, page)
		})
	}
}

func TestChainsWorkAndLoopsAreRefused(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	b := s.Create(t, NewLink{URL: page, Alias: "b"})
	a := s.Create(t, NewLink{URL: b.ShortURL, Alias: "a"})
	for _, r := range []Request{
		s.EditRequest("b", Patch{URL: a.ShortURL}),
		s.EditRequest("b", Patch{URL: s.URL + "/A/?from=b"}),
		s.EditRequest("b", Patch{URL: b.ShortURL}),
		s.CreateRequest(NewLink{URL: s.URL + "/self", Alias: "self"}),
	} {
		contains(t, "detail", s.Do(t, r).WantProblem(t, http.StatusBadRequest, "invalid").Detail, "loop")
	}
	s.Visit(t, "a").WantRedirect(t, b.ShortURL)
	s.Visit(t, "b").WantRedirect(t, page)

	for range 10 {
		pair := []Link{s.Create(t, NewLink{URL: page}), s.Create(t, NewLink{URL: page})}
		got := together(t, 2, func(i int) (int, error) {
			r, err := s.Try(s.EditRequest(pair[i].Code, Patch{URL: pair[1-i].ShortURL}))
			return r.Status, err
		})
		equal(t, "the answers to two halves of a loop", fmt.Sprint(min(got[0], got[1]), max(got[0], got[1])), "200 400")
	}
}

func TestWebPlatformURLsAreRefusedOrRedirectToTheirHref(t *testing.T) {
	t.Parallel()
	type urlCase struct {
		Input    string  `json:"input"`
		Base     *string `json:"base"`
		Href     string  `json:"href"`
		Protocol string  `json:"protocol"`
		Failure  bool    `json:"failure"`
	}
	entries := decode[[]json.RawMessage](t, string(corpus(t, "wpt/urltestdata.json")))
	web := regexp.MustCompile(`(?i)^\s*https?:`)
	s := Start(t, Config{})
	var accepted, refused int
	for _, entry := range entries {
		if entry[0] == '"' { // a comment
			continue
		}
		c := decode[urlCase](t, string(entry))
		if c.Base != nil || !web.MatchString(cmp.Or(c.Protocol, c.Input)) {
			continue
		}
		r := s.Do(t, s.CreateRequest(NewLink{URL: c.Input}))
		if r.Status == http.StatusBadRequest {
			refused++
			continue
		}
		accepted++
		// Written out, because an HTTP client refuses a Location that it cannot parse.
		visit := s.Raw(t, head(http.MethodGet, "/"+r.WantLink(t, http.StatusCreated).Code)).Want(t, http.StatusFound)
		if got := visit.Header.Get("Location"); c.Failure || got != c.Href {
			t.Errorf("%q redirects to %q, want %q", c.Input, got, cmp.Or(c.Href, "a refusal"))
		}
	}
	t.Logf("%d accepted, %d refused", accepted, refused)
	// Refusing everything would pass the checks above.
	if floor := 100; accepted < floor {
		t.Errorf("%d URLs were accepted, want at least %d", accepted, floor)
	}
}
