package e2e

import (
	"net/http"
	"testing"
)

const notFound = "404 Not Found"

func domainsOf(t *testing.T, s *Server) string {
	t.Helper()
	type domain struct{ BaseURL string }
	return joined(fetch[struct{ Domains []domain }](t, s, "/v1/domains").Domains, func(d domain) string { return d.BaseURL })
}

func TestEachDomainHasItsOwnNames(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		for _, host := range []string{"A.Example", "b.example", "bücher.example"} {
			s.AddDomain(t, NewDomain{Host: host})
		}
		for typed, host := range map[string]string{"": "short.example", "a.example": "a.example", "B.example:8443": "b.example", "bücher.example": "xn--bcher-kva.example"} {
			l := s.Create(t, NewLink{URL: page + "/" + host, Alias: "x", Domain: typed})
			equal(t, "the domain and short URL", l.Domain+" "+l.ShortURL, host+" https://"+host+"/x")
			equal(t, "the link at its short URL", s.Get(t, l.ShortURL).URL, l.URL)
		}
		for asked, host := range map[string]string{
			"a.example": "a.example", "A.Example:8443": "a.example", "a.example.": "a.example", "b.example": "b.example",
			"xn--bcher-kva.example": "xn--bcher-kva.example", "unknown.example": "short.example", "sub.a.example": "short.example",
		} {
			equal(t, asked+"/x", s.VisitAt(t, asked, "x").outcome(), page+"/"+host)
		}
		created := s.Do(t, s.CreateRequest(NewLink{URL: page, Alias: "only-a", Domain: "a.example"}))
		equal(t, "the link at its Location", fetch[Link](t, s, created.Header.Get("Location")).ShortURL, "https://a.example/only-a")
		equal(t, "b.example/only-a", s.VisitAt(t, "b.example", "only-a").outcome(), notFound)
		equal(t, "the links of a.example", s.Listed(t, "domain=a.example"), "only-a x")
		s.AwaitClicks(t, "", 7)
		equal(t, "the clicks of a.example", s.Stats(t, "", "domain=a.example").Clicks, 3)

		s.API(t, http.MethodDelete, linkPath("x")+"?domain=a.example", "").Want(t, http.StatusNoContent)
		equal(t, "a.example/x", s.VisitAt(t, "a.example", "x").outcome(), gone)
		s.VisitAt(t, "short.example", "x").WantRedirect(t, page+"/short.example")

		s.Do(t, s.CreateRequest(NewLink{URL: page, Domain: "unknown.example"})).WantProblem(t, http.StatusBadRequest, "invalid")
		for _, host := range []string{"a.example", "http://A.example:81/go", "short.example"} {
			s.API(t, http.MethodPost, "/v1/domains", encode(NewDomain{Host: host})).WantProblem(t, http.StatusConflict, "conflict")
		}
		for _, host := range []string{"", "two words", "*.example", "ftp://c.example", "c.example/?q", "c.example/v1", "user@c.example"} {
			equal(t, "the field at fault in "+host, s.API(t, http.MethodPost, "/v1/domains", encode(NewDomain{Host: host})).WantProblem(t, http.StatusBadRequest, "invalid").Field, "host")
		}
	})
}

func TestDomainsAreOwnedOrShared(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		owner, workspace := s.Tenant(t)
		other, _ := s.Tenant(t)
		s.AddDomain(t, NewDomain{Host: "owned.example", Workspace: workspace})
		s.AddDomain(t, NewDomain{Host: "shared.example"})
		s.API(t, http.MethodPost, "/v1/domains", encode(NewDomain{Host: "c.example", Workspace: "999"})).WantProblem(t, http.StatusBadRequest, "invalid")
		equal(t, "the owner's domains", domainsOf(t, owner), "https://short.example https://owned.example https://shared.example")
		equal(t, "the admin key's domains", domainsOf(t, s), domainsOf(t, owner))
		equal(t, "another's domains", domainsOf(t, other), "https://short.example https://shared.example")

		both := []NewLink{{URL: page, Domain: "owned.example"}, {URL: page, Domain: "shared.example"}}
		equal(t, "the owner's creates", statusesOf(owner.Batch(t, both...)), "201 201")
		outcomes := other.Batch(t, both...)
		equal(t, "another's creates", statusesOf(outcomes), "403 201")

		s.VisitAt(t, "shared.example", "anyones").Want(t, http.StatusNotFound)
		s.VisitAt(t, "owned.example", "typo").Want(t, http.StatusNotFound)
		eventually(t, "the owner sees its unknown name", func() bool { return owner.Stats(t, "", "").UnknownNames.String() == "typo 1" })
		equal(t, "another's unknown names", other.Stats(t, "", "domain=owned.example").UnknownNames.String(), "")

		s.API(t, http.MethodPost, "/v1/domains", encode(NewDomain{Host: "shared.example", Workspace: workspace})).Want(t, http.StatusConflict)
		equal(t, "the unknown names after a refusal", s.Stats(t, "", "domain=shared.example").UnknownNames.String(), "anyones 1")

		s.API(t, http.MethodPatch, "/v1/domains/owned.example", `{"workspace": null}`).Want(t, http.StatusOK)
		s.API(t, http.MethodPatch, "/v1/domains/shared.example", `{"workspace": "`+workspace+`"}`).Want(t, http.StatusOK)
		equal(t, "another's creates after a swap", statusesOf(other.Batch(t, both...)), "201 403")
		equal(t, "the new owner's unknown names", owner.Stats(t, "", "").UnknownNames.String(), "")
		earlier := outcomes[1].Link.ShortURL
		other.Edit(t, earlier, Patch{URL: otherPage})
		owner.API(t, http.MethodGet, linkPath(earlier), "").Want(t, http.StatusNotFound)
	})
}

func TestDomainRedirectsItsRootAndUnknownNames(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		s.AddDomain(t, NewDomain{Host: "a.example", RootURL: "example.com/page", NotFoundURL: otherPage})
		s.Delete(t, s.Create(t, NewLink{URL: page, Alias: "deleted", Domain: "a.example"}).ShortURL)
		for name, want := range map[string]string{"": page, "?x=1": page, "missing": otherPage, "a/b": otherPage, "deleted": gone} {
			r := s.VisitAt(t, "a.example", name)
			equal(t, "a.example/"+name, r.outcome(), want)
			equal(t, "Cache-Control", r.Header.Get("Cache-Control"), "no-store")
		}
		equal(t, "an unknown name elsewhere", s.Visit(t, "missing").outcome(), notFound)

		s.API(t, http.MethodPatch, "/v1/domains/a.example", `{"notFoundUrl": null}`).Want(t, http.StatusOK)
		s.API(t, http.MethodPatch, "/v1/domains/short.example", `{"notFoundUrl": "`+page+`"}`).Want(t, http.StatusOK)
		s.Restart(t)
		s.VisitAt(t, "a.example", "").WantRedirect(t, page)
		equal(t, "an unknown name after clearing", s.VisitAt(t, "a.example", "missing").outcome(), notFound)
		s.Visit(t, "missing").WantRedirect(t, page)
		s.Visit(t, "").Want(t, http.StatusOK)

		for _, target := range []string{"javascript:alert(1)", "https://a.example/missing", "https://A.example", "https://short.example/x"} {
			refusal := s.API(t, http.MethodPatch, "/v1/domains/a.example", `{"rootUrl": "`+target+`"}`).WantProblem(t, http.StatusBadRequest, "invalid")
			equal(t, "the field at fault in "+target, refusal.Field, "rootUrl")
		}
	})
}

func TestDomainCannotTakeInWhereADomainRedirects(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		s.AddDomain(t, NewDomain{Host: "https://a.example/go", NotFoundURL: "https://a.example/sorry", RootURL: "https://b.example/home"})
		for _, r := range []Request{
			{Method: http.MethodPatch, Path: "/v1/domains/a.example", Key: s.Key, Body: `{"baseUrl": "https://a.example"}`},
			{Method: http.MethodPost, Path: "/v1/domains", Key: s.Key, Body: `{"host": "b.example"}`},
		} {
			contains(t, "detail", s.Do(t, r).WantProblem(t, http.StatusBadRequest, "invalid").Detail, "loop")
		}
		s.API(t, http.MethodPatch, "/v1/domains/a.example", `{"baseUrl": "https://a.example", "notFoundUrl": null}`).Want(t, http.StatusOK)
		s.AddDomain(t, NewDomain{Host: "b.example/go"})
		equal(t, "the domains", domainsOf(t, s), "https://short.example https://a.example https://b.example/go")
	})
}

func TestRemovedDomainIsGoneUntilItIsAddedAgain(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		s.AddDomain(t, NewDomain{Host: "a.example", RootURL: page, NotFoundURL: page})
		s.CreateAll(t, NewLink{URL: page, Alias: "x", Domain: "a.example"}, NewLink{URL: otherPage, Alias: "x"}, NewLink{URL: otherPage, Alias: "y"})
		s.VisitAt(t, "a.example", "x").WantRedirect(t, page)
		for range 2 {
			s.API(t, http.MethodDelete, "/v1/domains/a.example", "").Want(t, http.StatusNoContent)
			for _, name := range []string{"", "x", "y", "missing"} {
				equal(t, "a.example/"+name, s.VisitAt(t, "A.example:443", name).outcome(), gone)
			}
			s.Restart(t)
		}
		equal(t, "a.example/x after a restart", s.VisitAt(t, "a.example", "x").outcome(), gone)
		equal(t, "the domains", domainsOf(t, s), "https://short.example")
		equal(t, "its link's target", s.Get(t, "https://a.example/x").URL, page)
		s.Do(t, s.CreateRequest(NewLink{URL: page, Domain: "a.example"})).WantProblem(t, http.StatusBadRequest, "invalid")
		s.API(t, http.MethodPatch, "/v1/domains/a.example", `{}`).WantProblem(t, http.StatusNotFound, "not-found")
		s.API(t, http.MethodDelete, "/v1/domains/b.example", "").WantProblem(t, http.StatusNotFound, "not-found")
		s.API(t, http.MethodDelete, "/v1/domains/short.example", "").WantProblem(t, http.StatusBadRequest, "invalid")

		s.AddDomain(t, NewDomain{Host: "a.example"})
		s.VisitAt(t, "a.example", "x").WantRedirect(t, page)
		equal(t, "a.example/y", s.VisitAt(t, "a.example", "y").outcome(), notFound)
		s.Do(t, s.CreateRequest(NewLink{URL: page, Alias: "x", Domain: "a.example"})).WantProblem(t, http.StatusConflict, "alias-taken")

		s.Stop(t)
		s.Flags = append(s.Flags, "--base-url", "https://a.example")
		WantRefusal(t, s.Config, "a.example is a further short domain")
	})
}

func TestDomainWithAPath(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		s.AddDomain(t, NewDomain{Host: "https://a.example/go/", RootURL: "https://a.example/"})
		l := s.Create(t, NewLink{URL: page, Alias: "team/docs", Domain: "a.example"})
		equal(t, "shortUrl", l.ShortURL, "https://a.example/go/team/docs")
		for path, want := range map[string]string{"go/team/docs": page, "team/docs": page, "go": "https://a.example/", "go/": "https://a.example/", "goteam/docs": notFound} {
			equal(t, "a.example/"+path, s.VisitAt(t, "a.example", path).outcome(), want)
		}
		equal(t, "a search for the short URL", s.Search(t, l.ShortURL), l.Code)
		s.Do(t, Request{Path: "/go" + linkPath(l.ShortURL), Key: s.Key, Header: http.Header{"Host": {"a.example"}}}).Want(t, http.StatusOK)
		s.Do(t, s.EditRequest(l.ShortURL, Patch{URL: l.ShortURL})).WantProblem(t, http.StatusBadRequest, "invalid")

		s.API(t, http.MethodPatch, "/v1/domains/a.example", `{"baseUrl": "http://a.example:8080/to"}`).Want(t, http.StatusOK)
		equal(t, "the moved short URL", fetch[Link](t, s, linkPath(l.Code)+"?domain=a.example").ShortURL, "http://a.example:8080/to/team/docs")
		s.VisitAt(t, "a.example:8080", "to/team/docs").WantRedirect(t, page)
		for _, host := range []string{"a.example", "short.example"} {
			s.API(t, http.MethodPatch, "/v1/domains/"+host, `{"baseUrl": "https://short.example/to"}`).WantProblem(t, http.StatusBadRequest, "invalid")
		}
	})
}

func TestLoopsAcrossDomainsAreRefused(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		s.AddDomain(t, NewDomain{Host: "a.example"})
		s.Create(t, NewLink{URL: "https://a.example/x", Alias: "x"})
		s.Create(t, NewLink{URL: "https://b.example/go/x", Alias: "x", Domain: "a.example"})
		s.AddDomain(t, NewDomain{Host: "b.example/go"})
		closing := NewLink{URL: "http://SHORT.example./X?from=b", Alias: "x", Domain: "b.example"}
		contains(t, "detail", s.Do(t, s.CreateRequest(closing)).WantProblem(t, http.StatusBadRequest, "invalid").Detail, "loop")
		last := s.Create(t, NewLink{URL: page, Alias: "x", Domain: "b.example"})
		contains(t, "detail", s.Do(t, s.EditRequest(last.ShortURL, Patch{URL: closing.URL})).WantProblem(t, http.StatusBadRequest, "invalid").Detail, "loop")
		s.VisitAt(t, "b.example", "go/x").WantRedirect(t, page)
	})
}

func TestAnotherNodeFollowsDomainsWithinASecond(t *testing.T) {
	a, b := twoNodes(t)
	follows := func(name, want string) {
		t.Helper()
		wantSoon(t, "a.example/"+name, want, func() string { return b.VisitAt(t, "a.example", name).outcome() })
	}
	a.AddDomain(t, NewDomain{Host: "a.example", RootURL: page})
	follows("", page)
	a.API(t, http.MethodPatch, "/v1/domains/a.example", `{"notFoundUrl": "`+otherPage+`"}`).Want(t, http.StatusOK)
	follows("missing", otherPage)
	a.API(t, http.MethodDelete, "/v1/domains/a.example", "").Want(t, http.StatusNoContent)
	follows("missing", gone)

	// The write lane does not wait for its turn to look.
	a.AddDomain(t, NewDomain{Host: "a.example"})
	b.Create(t, NewLink{URL: page, Domain: "a.example"})
	a.AddDomain(t, NewDomain{Host: "b.example"})
	b.Create(t, NewLink{URL: page, Domain: "b.example"})
	a.AddDomain(t, NewDomain{Host: "c.example"})
	b.API(t, http.MethodPatch, "/v1/domains/c.example", `{"notFoundUrl": "https://c.example/x"}`).WantProblem(t, http.StatusBadRequest, "invalid")
}

func TestBaseURLCannotHoldADomainsFallback(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{Flags: []string{"--base-url", "https://old.example"}})
	s.API(t, http.MethodPatch, "/v1/domains/old.example", `{"notFoundUrl": "https://new.example/404"}`).Want(t, http.StatusOK)
	s.Stop(t)
	WantRefusal(t, Config{Data: s.Data, Flags: []string{"--base-url", "https://new.example"}}, "https://new.example/404")
}
