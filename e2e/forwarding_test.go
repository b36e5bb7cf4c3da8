package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

const forwardsPaths = `"forwardPath": true`

func TestQueryAndPathAreForwardedOnlyIfAskedFor(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		const poster = "https://example.com/p?src=poster#buy"
		s.Create(t, NewLink{URL: poster, Alias: "plain"})
		s.Campaign(t, "abc", poster, `"forwardQuery": true`)
		s.Campaign(t, "docs", "https://example.com/manual/?v=2", forwardsPaths)
		s.Campaign(t, "docs/메뉴", otherPage, forwardsPaths+`, "forwardQuery": true`)
		s.Create(t, NewLink{URL: page, Alias: "docs/own"})
		for visit, want := range map[string]string{
			"plain?src=mail&t=1":   poster,
			"plain/a":              "404 Not Found",
			"abc?src=mail&t=1&t=2": "https://example.com/p?src=poster&t=1&t=2#buy",
			"abc/a":                "404 Not Found",
			"docs/":                "https://example.com/manual/?v=2",
			"DOCS/a/B%2Fc//d.?t=1": "https://example.com/manual/a/B%2Fc//d.?v=2",
			"docs/1/2/3/4/5/6":     "https://example.com/manual/1/2/3/4/5/6?v=2",
			"docs/own":             page,
			"docs/own/a":           "https://example.com/manual/own/a?v=2",
			"docs/메뉴/a?t=1":        otherPage + "/a?t=1",
			"docs/a/%2e%2E/../b":   "404 Not Found",

			"abc?" + strings.Repeat("a", 4097):  "414 Request URI Too Long",
			"docs/" + strings.Repeat("a", 4096): "414 Request URI Too Long",
			"docs?" + strings.Repeat("a", 4097): "https://example.com/manual/?v=2",
		} {
			equal(t, fmt.Sprintf("where /%.50s leads", visit), s.Browse(t, visit).outcome(), want)
		}
		for alias, target := range map[string]string{"a/b/c/d/e": page, "phone": "tel:+15550100"} {
			p := s.Do(t, s.CampaignRequest(alias, target, forwardsPaths)).WantProblem(t, http.StatusBadRequest, "invalid")
			equal(t, "the field at fault", p.Field, "forwardPath")
		}
	})
}

func TestForwardingDoesNotReachAListedPage(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{Flags: []string{"--feeds", writeFeed(t, "feed", "https://example.com/sites/phish\n")}})
	s.Campaign(t, "sites", "https://example.com/sites", forwardsPaths)
	s.Create(t, NewLink{URL: "https://example.com/sites/odd", Alias: "odd"})
	s.API(t, http.MethodPost, "/v1/verdicts", `{"url": "`+s.URL+`/odd", "verdict": "warn"}`).Want(t, http.StatusCreated)
	s.Browse(t, "sites/fine").WantRedirect(t, "https://example.com/sites/fine")
	s.Browse(t, "sites/phish").Want(t, http.StatusGone)
	equal(t, "the dry run's landing", s.DryRun(t, "sites", map[string]string{"path": "/phish"}).URL, "")
	contains(t, "the page", s.Browse(t, "sites/odd").Want(t, http.StatusOK).Body, "may be unsafe")
}

func TestForwardedPathCannotCloseALoop(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{Flags: []string{"--base-url", "https://short.example"}})
	s.Campaign(t, "old", "https://short.example/new", forwardsPaths)
	s.Create(t, NewLink{URL: "https://short.example/old/b", Alias: "new/a"})
	for _, r := range []Request{
		s.CampaignRequest("self", "https://short.example/self/a", forwardsPaths),
		s.CreateRequest(NewLink{URL: "https://short.example/old/c", Alias: "new/c"}),
		s.CreateRequest(NewLink{URL: "https://short.example/old/a", Alias: "new/b"}),
	} {
		contains(t, "the detail", s.Do(t, r).WantProblem(t, http.StatusBadRequest, "invalid").Detail, "loop")
	}
}

func TestNoOtherWorkspaceHasANameBelowAForwardingOne(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		other, _ := s.Tenant(t)
		wantTaken := func(r Request) {
			t.Helper()
			s.Do(t, r).WantProblem(t, http.StatusConflict, "alias-taken")
		}
		below := func(alias string) Request { return other.CreateRequest(NewLink{URL: page, Alias: alias}) }

		s.Campaign(t, "Docs", page, forwardsPaths)
		wantTaken(below("docs/a"))
		wantTaken(below("DOCS/a/b/c/d/e"))
		wantTaken(other.CreateRequest(NewLink{URL: page, Alias: "docs/a", Reuse: true}))
		outcomes := other.Batch(t, NewLink{URL: page, Alias: "docs-a/b"}, NewLink{URL: page, Alias: "docs/a"}, NewLink{URL: page, Alias: "docs0/a"})
		equal(t, "a batch's statuses", joined(outcomes, func(o Outcome) string { return encode(o.Status) }), "201 409 201")
		own := `{"links": [` + campaignJSON("both/a", page, `"title": ""`) + `, ` + campaignJSON("both", page, forwardsPaths) + `, ` + campaignJSON("both/b", page, forwardsPaths) + `]}`
		outcomes = s.API(t, http.MethodPost, "/v1/links:batch", own).WantOutcomes(t)
		equal(t, "the statuses within one workspace", joined(outcomes, func(o Outcome) string { return encode(o.Status) }), "201 201 201")

		// Paths that were handed out stay dead, like a name.
		s.Delete(t, "docs")
		wantTaken(below("docs/a"))
		s.Browse(t, "docs/a").Want(t, http.StatusGone)

		other.Create(t, NewLink{URL: page, Alias: "Team/x/y"})
		wantTaken(s.CampaignRequest("team", page, forwardsPaths))
		s.Create(t, NewLink{URL: otherPage, Alias: "team"})
		p := s.API(t, http.MethodPatch, linkPath("team"), "{"+forwardsPaths+"}").WantProblem(t, http.StatusConflict, "conflict")
		equal(t, "the field at fault", p.Field, "forwardPath")
		other.Delete(t, "team/x/y")
		s.Amend(t, "team", forwardsPaths)
		s.Browse(t, "team/x").WantRedirect(t, otherPage+"/x")
		s.Browse(t, "team/x/y").Want(t, http.StatusGone)

		raceForNestedNames(t, s, other)
	})
}

func TestNodesCannotRaceANameBelowAForwardingOne(t *testing.T) {
	a, b := twoNodes(t)
	other, _ := b.Tenant(t)
	raceForNestedNames(t, a, other)
}

// raceForNestedNames has one workspace start to forward, by a create or an edit, while another asks for a name below.
func raceForNestedNames(t *testing.T, above, below *Server) {
	t.Helper()
	const pairs = 16
	var requests []Request
	for i := range pairs {
		name := fmt.Sprint("race", i)
		forward := above.CampaignRequest(name, page, forwardsPaths)
		if i%2 == 0 {
			above.Create(t, NewLink{URL: page, Alias: name})
			forward = Request{Method: http.MethodPatch, Path: linkPath(name), Key: above.Key, Body: "{" + forwardsPaths + "}"}
		}
		requests = append(requests, forward, below.CreateRequest(NewLink{URL: page, Alias: name + "/a"}))
	}
	answers := together(t, len(requests), func(i int) (Response, error) { return []*Server{above, below}[i%2].Try(requests[i]) })
	for i := range pairs {
		if a, b := answers[2*i].Status, answers[2*i+1].Status; min(a, b)/100 != 2 || max(a, b) != http.StatusConflict {
			t.Errorf("race%d gets %d and the name below it %d; want one success and one 409", i, a, b)
		}
	}
}
