package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"testing"
)

func TestBlocklistRefusesEverySpellingEverywhere(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		hosts := joined([]string{"Evil.Example.", "bücher.example", "203.0.113.9", "2001:DB8:0::1"}, func(host string) string { return s.Block(t, host) })
		equal(t, "the hosts", hosts, "evil.example xn--bcher-kva.example 203.0.113.9 [2001:db8::1]")
		code := s.Create(t, NewLink{URL: page}).Code
		s.AddDomain(t, NewDomain{Host: "go.example"})
		for _, target := range []string{
			"evil.example", "HTTP://EVIL.example.:8080/x", "https://a.b.evil.example/", "https://%65vil。example/", `https:\\evil.example\@example.com/`,
			"https://BÜCHER.example/", "https://xn--bcher-kva.example/",
			"http://203.0.113.9./", "http://3405803785/", "http://0xcb.0.0161.9/", "http://[::ffff:203.0.113.9]/", "http://[64:ff9b::cb00:7109]/",
			"http://[2001:0db8:0:0:0:0:0:1]:81/",
			"mailto:x@EVIL.example", "mailto:a@example.com,x%40mail.bücher.example", "mailto:a@example.com?subject=Hi&bcc=x@[203.0.113.9]",
		} {
			for _, r := range []struct{ method, path, body string }{
				{http.MethodPost, "/v1/links", `{"url": %s}`},
				{http.MethodPost, "/v1/links", `{"url": "` + page + `", "maxClicks": 5, "fallbackUrl": %s}`},
				{http.MethodPatch, linkPath(code), `{"url": %s}`},
				{http.MethodPatch, linkPath(code), `{"rules": [{"countries": ["DE"], "url": %s}]}`},
				{http.MethodPost, "/v1/domains", `{"host": "new.example", "rootUrl": %s}`},
				{http.MethodPatch, "/v1/domains/go.example", `{"notFoundUrl": %s}`},
			} {
				s.API(t, r.method, r.path, fmt.Sprintf(r.body, encode(target))).WantProblem(t, http.StatusBadRequest, "blocked")
			}
			results := s.Batch(t, NewLink{URL: target}, NewLink{URL: page})
			equal(t, "a batch with "+target, fmt.Sprint(results[0].Error.Type, " ", results[1].Status), "urn:hop:blocked 201")
		}
		for _, lookalike := range []string{
			"notevil.example", "evil.example.com", "bucher.example", "example.com/evil.example", "example.com/?to=https://evil.example/",
			"example.com#@evil.example", "http://203.0.113.90/", "http://[2001:db8::10]/",
			"mailto:evil.example@example.com?body=x@evil.example",
		} {
			s.Create(t, NewLink{URL: lookalike})
		}
		s.API(t, http.MethodPost, "/v1/blocklist", `{"host": "shared.example/page"}`).WantProblem(t, http.StatusBadRequest, "invalid")
		s.API(t, http.MethodDelete, "/v1/blocklist/"+url.PathEscape("2001:db8::1"), "").Want(t, http.StatusNoContent)
		s.API(t, http.MethodDelete, "/v1/blocklist/a.evil.example", "").WantProblem(t, http.StatusNotFound, "not-found")

		type entry struct{ Host string }
		type list struct {
			Hosts      []entry
			NextCursor string
		}
		first := fetch[list](t, s, "/v1/blocklist?limit=2")
		all := slices.Concat(first.Hosts, fetch[list](t, s, "/v1/blocklist?limit=2&cursor="+first.NextCursor).Hosts)
		equal(t, "the blocklist", joined(all, func(e entry) string { return e.Host }), "203.0.113.9 xn--bcher-kva.example evil.example")
	})
}

func TestBlockingAHostTakesItsLinksDownUntilItIsUnblocked(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		const evil = "https://www.evil.example/login"
		s.CreateAll(t, NewLink{URL: evil, Alias: "cached"}, NewLink{URL: evil, Alias: "cold"}, NewLink{URL: evil, Alias: "off"}, NewLink{URL: page, Alias: "fine"})
		s.API(t, http.MethodPost, "/v1/links", `{"alias": "ruled", "url": "`+page+`", "rules": [{"countries": ["DE"], "url": "`+evil+`"}]}`).Want(t, http.StatusCreated)
		s.Edit(t, "off", Patch{Disabled: new(true)})
		s.AddDomain(t, NewDomain{Host: "go.example", RootURL: evil, NotFoundURL: evil})
		s.Visit(t, "cached").WantRedirect(t, evil)

		s.Block(t, "evil.example")
		for _, name := range []string{"cached", "cold", "cold+", "ruled"} {
			contains(t, "/"+name, s.Visit(t, name).Want(t, http.StatusGone).Body, "blocked")
		}
		s.VisitAt(t, "go.example", "").Want(t, http.StatusOK)
		s.VisitAt(t, "go.example", "typo").Want(t, http.StatusNotFound)
		equal(t, "the link", s.Standing(t, "cold"), "blocked block blocklist")
		for query, want := range map[string]string{
			"state=blocked": "ruled off cold cached", "state=blocked&sort=clicks&q=cold": "cold", "state=active": "fine", "state=disabled": "",
		} {
			equal(t, query, s.Listed(t, query), want)
		}
		equal(t, "the state after an edit that keeps the target", s.Edit(t, "cold", Patch{URL: evil, Title: "Still mine"}).State, "blocked")
		s.Restart(t)
		s.Visit(t, "cached").Want(t, http.StatusGone)

		s.API(t, http.MethodDelete, "/v1/blocklist/EVIL.example.", "").Want(t, http.StatusNoContent)
		s.Visit(t, "cached").WantRedirect(t, evil)
		s.Visit(t, "cold").WantRedirect(t, evil)
		s.VisitAt(t, "go.example", "").WantRedirect(t, evil)
		equal(t, "the link that was off", s.Standing(t, "off"), "disabled")
		equal(t, "the blocked links", s.Listed(t, "state=blocked"), "")
	})
}

func TestBlockingAHostCoversItsMailAddresses(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		const evil, good = "mailto:x@evil.example", "mailto:team@example.com"
		s.Create(t, NewLink{URL: evil, Alias: "old"})
		s.API(t, http.MethodPost, "/v1/links", `{"alias": "open", "url": "`+good+`", "forwardQuery": true}`).Want(t, http.StatusCreated)
		s.Visit(t, "old").WantRedirect(t, evil)

		s.Block(t, "evil.example")
		s.Visit(t, "old").Want(t, http.StatusGone)
		equal(t, "the blocked links", s.Listed(t, "state=blocked"), "old")
		s.Visit(t, "open?cc=x@evil.example").Want(t, http.StatusGone)
		s.Visit(t, "open?subject=Hi").WantRedirect(t, good+"?subject=Hi")
		s.ImportFile(t, "code,url\na,"+evil+"\nb,"+good+"\n").WantImported(t, 1, 0, 1, "evil.example")

		s.API(t, http.MethodDelete, "/v1/blocklist/evil.example", "").Want(t, http.StatusNoContent)
		s.Visit(t, "old").WantRedirect(t, evil)
	})
}

func TestG4BlocklistReachesEveryNodeWithinASecond(t *testing.T) {
	a, b := twoNodes(t)
	cached, cold := a.Create(t, NewLink{URL: page}).Code, a.Create(t, NewLink{URL: otherPage}).Code
	b.Visit(t, cached).WantRedirect(t, page)
	a.Block(t, "example.com")
	wantSpread(t, cached, gone, b)
	b.Visit(t, cold).Want(t, http.StatusGone)
	b.Do(t, b.CreateRequest(NewLink{URL: page})).WantProblem(t, http.StatusBadRequest, "blocked")
	b.API(t, http.MethodDelete, "/v1/blocklist/example.com", "").Want(t, http.StatusNoContent)
	wantSpread(t, cached, page, b, a)
}

func TestAllowlist(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{Flags: []string{"--base-url", "https://short.example"}})
	old := s.Create(t, NewLink{URL: page})
	s.Flags = append(s.Flags, "--allow-hosts", "Corp.Example,bücher.example")
	s.Restart(t)
	s.Visit(t, old.Code).WantRedirect(t, page)
	s.Block(t, "old.corp.example")
	for _, target := range []string{"corp.example", "wiki.corp.example./a", "xn--bcher-kva.example", "mailto:team@corp.example", "tel:+15550100", old.ShortURL} {
		s.Create(t, NewLink{URL: target})
	}
	for _, target := range []string{
		otherPage, "notcorp.example", "corp.example.com", "example.com/corp.example", "old.corp.example", "https://./",
		"mailto:team@corp.example?cc=x@example.com",
	} {
		s.Do(t, s.CreateRequest(NewLink{URL: target})).WantProblem(t, http.StatusBadRequest, "blocked")
		s.Do(t, s.EditRequest(old.Code, Patch{URL: target})).WantProblem(t, http.StatusBadRequest, "blocked")
	}
	WantRefusal(t, Config{Flags: []string{"--allow-hosts", "corp.example/wiki"}}, "--allow-hosts")
}

func TestSuspensionTakesDownAllThatAKeyOrAWorkspaceMade(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		colleague, workspace := s.Tenant(t)
		key := s.Grant(t, NewKey{Workspace: workspace})
		rogue := s.As(key.Key)
		codes := []string{rogue.Create(t, NewLink{URL: page}).Code, colleague.Create(t, NewLink{URL: otherPage}).Code, s.Create(t, NewLink{URL: page}).Code}
		// want takes the statuses of the three links, and of the keys that made them.
		want := func(visits, calls string) {
			t.Helper()
			equal(t, "the visits", joined(codes, func(code string) string { return encode(s.Visit(t, code).Status) }), visits)
			equal(t, "the calls", joined([]*Server{rogue, colleague, s}, func(as *Server) string { return encode(as.API(t, http.MethodGet, "/v1/links", "").Status) }), calls)
		}
		suspend := func(body string) (lift func()) {
			id := decode[struct{ ID string }](t, s.API(t, http.MethodPost, "/v1/suspensions", body).Want(t, http.StatusCreated).Body).ID
			return func() { s.API(t, http.MethodDelete, "/v1/suspensions/"+id, "").Want(t, http.StatusNoContent) }
		}
		want("302 302 302", "200 200 200")
		liftKey := suspend(`{"key": "` + key.ID + `"}`)
		want("410 302 302", "403 200 200")
		colleague.Edit(t, codes[0], Patch{URL: page + "/new", Disabled: new(false)})
		equal(t, "the link after an edit", colleague.Standing(t, codes[0]), "blocked block suspension")
		equal(t, "a blocked link is reused", colleague.Create(t, NewLink{URL: page + "/new", Reuse: true}).Reused, false)

		liftWorkspace := suspend(`{"workspace": "` + workspace + `"}`)
		liftKey()
		want("410 410 302", "403 403 200")
		liftWorkspace()
		want("302 302 302", "200 200 200")

		s.API(t, http.MethodDelete, "/v1/keys/"+key.ID, "").Want(t, http.StatusNoContent)
		suspend(`{"key": "` + key.ID + `"}`)
		want("410 302 302", "401 200 200")
		for body, status := range map[string]int{`{}`: 400, `{"key": "1", "workspace": "1"}`: 400, `{"key": "1"}`: 404, `{"workspace": "nope"}`: 404} {
			s.API(t, http.MethodPost, "/v1/suspensions", body).Want(t, status)
		}
	})
}
