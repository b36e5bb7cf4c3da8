package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"hop/internal/testbed"
)

func TestClickLimitIsExactUnderParallelVisits(t *testing.T) {
	t.Parallel()
	rush := func(t *testing.T, nodes ...*Server) {
		visit := func() string {
			return countOutcomes(together(t, 200, func(i int) (Response, error) { return nodes[i%len(nodes)].Try(browsing("ten")) }))
		}
		s := nodes[0]
		s.Campaign(t, "ten", page, `"maxClicks": 10`)
		equal(t, "the outcomes", visit(), fmt.Sprint(map[string]int{page: 10, gone: 190}))
		s.AwaitClicks(t, "ten", 10)

		equal(t, "the clicks left after a raise", s.Amend(t, "ten", `"maxClicks": 15, "fallbackUrl": "`+fallbackPage+`"`).ClicksLeft, 5)
		// A robot sees the change without spending a click.
		wantSpread(t, "ten", "200 OK", nodes...)
		equal(t, "the outcomes after a raise", visit(), fmt.Sprint(map[string]int{page: 5, fallbackPage: 195}))
		wantSpread(t, "ten", fallbackPage, nodes...)
	}
	t.Run("SQLite", func(t *testing.T) {
		t.Parallel()
		rush(t, Start(t, Config{}))
	})
	t.Run("three nodes", func(t *testing.T) {
		drill(t)
		rush(t, StartCluster(t, 3, testbed.Database(t), "--valkey", testbed.NewValkey(t).URL()).Nodes...)
	})
}

func TestOneTimeLinkIsSpentByAButton(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		s.Campaign(t, "once", hiddenPage, `"maxClicks": 1, "redirectStatus": 307`)
		s.Browse(t, "once", "User-Agent: "+previewAgent).WantHidden(t, http.StatusOK)
		s.Do(t, pressing("once", "", "User-Agent: "+previewAgent)).WantHidden(t, http.StatusOK)
		s.Browse(t, "once+").WantHidden(t, http.StatusOK)
		// A mail scanner sends what a person's browser does.
		for range 2 {
			contains(t, "the page", s.Browse(t, "once").WantHidden(t, http.StatusOK).Body, `<button name="go"`)
		}
		s.Do(t, pressing("once", "")).WantOnward(t, hiddenPage)
		s.Do(t, pressing("once", "")).WantHidden(t, http.StatusGone)
		s.Browse(t, "once").WantHidden(t, http.StatusGone)
	})
}

func TestOnlyPeopleSpendClicks(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		s.Create(t, NewLink{URL: page, Alias: "plain"})
		s.Campaign(t, "few", hiddenPage, `"maxClicks": 2`)
		probe := browsing("few")
		probe.Method = http.MethodHead
		s.Do(t, probe).WantHidden(t, http.StatusOK)
		s.Browse(t, "few", "Sec-Purpose: prefetch;prerender").WantHidden(t, http.StatusForbidden)
		s.Browse(t, "few", "User-Agent: "+previewAgent).WantHidden(t, http.StatusOK)
		s.Browse(t, "few+").WantHidden(t, http.StatusOK)
		states := func() string { return s.Listed(t, "state=active") + ", " + s.Listed(t, "state=exhausted") }
		for left := 2; left > 0; left-- {
			equal(t, "the clicks left", fetch[CampaignLink](t, s, linkPath("few")).ClicksLeft, left)
			equal(t, "the active and the exhausted links", states(), "few plain, ")
			r := s.Browse(t, "few")
			r.WantRedirect(t, hiddenPage)
			equal(t, "Cache-Control", r.Header.Get("Cache-Control"), "no-store")
		}
		s.Browse(t, "few").WantHidden(t, http.StatusGone)
		equal(t, "the active and the exhausted links", states(), "plain, few")
		equal(t, "the state after another edit", s.Amend(t, "few", `"title": "Gone"`).State, "exhausted")

		s.Kill(t)
		s.Restart(t)
		s.Browse(t, "few").WantHidden(t, http.StatusGone)
		equal(t, "the state without a limit", s.Amend(t, "few", `"maxClicks": null`).State, "active")
		s.Visit(t, "few").WantRedirect(t, hiddenPage)
	})
}

func TestG5LimitedLinkFailsWhileOthersGoOn(t *testing.T) {
	drill(t)
	p, database := ownDatabase(t)
	s := StartCluster(t, 1, database).Nodes[0]
	awaitMetric(t, s, "hop_filter_ready", 1)
	s.Create(t, NewLink{URL: page, Alias: "plain"})
	s.Campaign(t, "docs", page, forwardsPaths+`, "password": "open"`)
	s.Campaign(t, "few", hiddenPage, `"maxClicks": 2, "fallbackUrl": "`+fallbackPage+`"`)
	// A 404 waits for the feed, after which no change is left to empty the cache.
	s.Browse(t, "unknown").Want(t, http.StatusNotFound)
	others := func() {
		s.Browse(t, "plain").WantRedirect(t, page)
		s.Do(t, pressing("docs/a/b", "open")).WantOnward(t, page+"/a/b")
	}
	others()
	s.Browse(t, "few").WantRedirect(t, hiddenPage)

	p.Kill()
	equal(t, "Retry-After", s.Browse(t, "few").WantHidden(t, http.StatusServiceUnavailable).Header.Get("Retry-After"), "2")
	others()
	s.Browse(t, "plain/a").Want(t, http.StatusServiceUnavailable)

	must(t, p.Restart())
	poll(t, "the last click is spent", func() bool { return s.Browse(t, "few").outcome() == hiddenPage })
	poll(t, "the fallback takes over", func() bool { return s.Browse(t, "few").outcome() == fallbackPage })
}

func TestFallbackIsOnlyForLinksThatHaveExpiredOrRunOut(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		const fields = `"forwardQuery": true, "fallbackUrl": "` + fallbackPage + `"`
		s.Campaign(t, "early", hiddenPage, fields+`, "startsAt": `+encode(fromNow(time.Hour)))
		s.Browse(t, "early").WantHidden(t, http.StatusNotFound)
		s.Campaign(t, "spent", hiddenPage, fields+`, "maxClicks": 1`)
		s.Do(t, pressing("spent", "")).WantOnward(t, hiddenPage)
		s.Campaign(t, "late", hiddenPage, fields)
		s.Amend(t, "late", `"expiresAt": `+encode(fromNow(-time.Hour)))
		codes := []string{"spent", "late"}
		for _, code := range codes {
			s.Browse(t, code+"?a=1").WantRedirect(t, fallbackPage)
			s.Amend(t, code, `"disabled": true`)
			s.Browse(t, code).WantHidden(t, http.StatusGone)
			s.Amend(t, code, `"disabled": false`)
		}
		s.API(t, http.MethodPost, "/v1/blocklist", `{"host": "unseen.example"}`).Want(t, http.StatusCreated)
		for _, code := range codes {
			s.Browse(t, code).WantHidden(t, http.StatusGone)
		}
		s.AwaitClicks(t, "late", 1)
		equal(t, "the clicks by rule", fmt.Sprint(s.ByVariant(t, "late")), "map[fallback/:1]")
	})
}

func TestReuseTellsCampaignLinksApart(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		reuse := func(fields string) Link {
			return s.API(t, http.MethodPost, "/v1/links", `{"url": "`+page+`", "reuse": true, `+fields+`}`).WantLink(t, http.StatusCreated)
		}
		for _, fields := range []string{
			`"password": "x"`, `"maxClicks": 1`, `"maxClicks": 2`, `"forwardQuery": true`, forwardsPaths,
			`"fallbackUrl": "example.com"`, `"rules": [` + validRule + `]`, `"title": ""`,
		} {
			equal(t, "reuse at the first and second create with "+fields, [2]bool{reuse(fields).Reused, reuse(fields).Reused}, [2]bool{false, fields != `"password": "x"`})
		}
		s.Do(t, pressing(reuse(`"maxClicks": 1`).Code, "")).WantOnward(t, page)
		equal(t, "reuse of a link that has run out", reuse(`"maxClicks": 1`).Reused, false)
	})
}
