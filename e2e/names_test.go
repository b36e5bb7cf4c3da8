package e2e

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
)

func TestPastedLinksReachTheirName(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	for _, alias := range []string{"abc", ""} {
		code := s.Create(t, NewLink{URL: page, Alias: alias}).Code
		for _, suffix := range []string{"?fbclid=XYZ", "/", ".", "),", "%20"} {
			s.Visit(t, code+suffix).WantRedirect(t, page)
		}
		s.Visit(t, code+"/more").Want(t, http.StatusNotFound)
	}
}

func TestAliasesMatchInAnyCase(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	for _, c := range []struct{ alias, visit, again string }{
		{"Menu", "MENU", "menu"},
		{"Café", "CAFÉ", "cafe\u0301"},
	} {
		s.Create(t, NewLink{URL: page, Alias: c.alias})
		s.Do(t, s.CreateRequest(NewLink{URL: otherPage, Alias: c.again})).WantProblem(t, http.StatusConflict, "alias-taken")
		s.Visit(t, url.PathEscape(c.visit)).WantRedirect(t, page)
		equal(t, "code", s.Get(t, c.visit).Code, c.alias)
	}
}

func TestGeneratedCodesMatchExactly(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	shape := regexp.MustCompile(`^[0-9A-Za-z]{7}$`)
	// Without reuse, each create of one target is a link of its own.
	codes := map[string]bool{}
	for _, r := range together(t, 20, func(int) (Response, error) { return s.Try(s.CreateRequest(NewLink{URL: page})) }) {
		code := r.WantLink(t, http.StatusCreated).Code
		codes[code] = true
		equal(t, code+" being seven base-62 characters", shape.MatchString(code), true)
		s.Visit(t, code).WantRedirect(t, page)
		if upper := strings.ToUpper(code); upper != code {
			s.Visit(t, upper).Want(t, http.StatusNotFound)
		}
	}
	equal(t, "the number of different codes", len(codes), 20)
}

func TestAliasesWorkEverywhere(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	for _, alias := range []string{"메뉴", "🍕", "setup.sh", "team/docs", "administrator", strings.Repeat("字", 128)} {
		l := s.Create(t, NewLink{URL: page, Alias: alias})
		equal(t, "code", l.Code, alias)
		equal(t, "alias", s.Get(t, alias).Alias, alias)
		path := strings.TrimPrefix(l.ShortURL, s.URL+"/")
		s.Visit(t, path).WantRedirect(t, page)
		s.Raw(t, head(http.MethodGet, "/"+alias)).WantRedirect(t, page)
		s.Edit(t, alias, Patch{URL: otherPage})
		s.Visit(t, path).WantRedirect(t, otherPage)
		s.Delete(t, alias)
		s.Visit(t, path).Want(t, http.StatusGone)
	}
}

func TestBadAliasesAreRefusedAndNeverRewritten(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	for kind, aliases := range map[string][]string{
		"invalid":  {"a?b", "a#b", "..", "50%", "end.", "", " ", "a b", "/a", "a/", "a//b", "a/../b", strings.Repeat("a", 129)},
		"reserved": {"admin", "api", "login", "static", "V1", "robots.txt", "admin/x", "healthz", "oh-shit"},
	} {
		for _, alias := range aliases {
			r := s.API(t, http.MethodPost, "/v1/links", `{"url":"`+page+`","alias":`+encode(alias)+`}`)
			equal(t, "the field at fault in "+alias, r.WantProblem(t, http.StatusBadRequest, kind).Field, "alias")
		}
	}
	equal(t, "the number of stored links", s.storedLinks(t), 0)
}

func TestOneOfFiftyCreatesGetsTheAlias(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	answers := together(t, 50, func(i int) (Response, error) {
		return s.Try(s.CreateRequest(NewLink{URL: targetOfLength(100 + i), Alias: "prize"}))
	})
	winners := 0
	for i, r := range answers {
		if r.Status == http.StatusCreated {
			winners++
			s.Visit(t, "prize").WantRedirect(t, targetOfLength(100+i))
		} else {
			r.WantProblem(t, http.StatusConflict, "alias-taken")
		}
	}
	equal(t, "the number of winners", winners, 1)
}
