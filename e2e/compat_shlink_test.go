package e2e

import (
	"net/http"
	"strings"
	"testing"
)

// Shlink calls a route under /rest/v3, given as a method and a path.
func (s *Server) Shlink(t *testing.T, route, body string) Response {
	t.Helper()
	method, path, _ := strings.Cut(route, " ")
	return s.Do(t, Request{Method: method, Path: "/rest/v3" + path, Header: http.Header{"X-Api-Key": {s.Key}}, Body: body})
}

// WantShlinkError checks for one of Shlink's types of problem, and returns the inputs at fault.
func (r Response) WantShlinkError(t *testing.T, status int, kind string) string {
	t.Helper()
	p := decode[struct {
		Problem
		InvalidElements []string
	}](t, r.Want(t, status).Body)
	equal(t, "Content-Type", r.Header.Get("Content-Type"), "application/problem+json")
	equal(t, "the problem's type", p.Type, "https://shlink.io/api/error/"+kind)
	equal(t, "the problem's status", p.Status, status)
	return strings.Join(p.InvalidElements, " ")
}

func TestShlinkRoutesAndRefusals(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		for _, prefix := range []string{"/rest", "/rest/v1", "/rest/v2", "/rest/v3"} {
			health := s.Do(t, Request{Path: prefix + "/health"}).Want(t, http.StatusOK)
			equal(t, "Content-Type", health.Header.Get("Content-Type"), "application/health+json")
		}
		s.Do(t, Request{Path: "/rest/v4/health"}).WantShlinkError(t, http.StatusNotFound, "not-found")
		equal(t, "Allow", s.Shlink(t, "POST /tags", "").Want(t, http.StatusMethodNotAllowed).Header.Get("Allow"), "GET,PUT,DELETE")

		preflight := s.Do(t, Request{Method: http.MethodOptions, Path: "/rest/v3/short-urls", Header: http.Header{
			"Origin": {"https://app.example"}, "Access-Control-Request-Method": {"PATCH"}, "Access-Control-Request-Headers": {"content-type,x-api-key"},
		}}).Want(t, http.StatusNoContent)
		equal(t, "the allowed headers", preflight.Header.Get("Access-Control-Allow-Headers"), "content-type,x-api-key")
		contains(t, "the allowed methods", preflight.Header.Get("Access-Control-Allow-Methods"), "PATCH")
		keyless := s.Do(t, Request{Path: "/rest/v3/short-urls?apiKey=" + s.Key})
		keyless.WantShlinkError(t, http.StatusUnauthorized, "missing-authentication")
		equal(t, "an error's allowed origin", keyless.Header.Get("Access-Control-Allow-Origin"), "*")

		short := s.Do(t, Request{Path: "/rest/v1/short-urls/shorten?format=txt&longUrl=https://example.com/a;b&apiKey=" + s.Key}).Want(t, http.StatusOK).Body
		s.Visit(t, strings.TrimPrefix(short, "https://short.example/")+"?c=1").WantRedirect(t, "https://example.com/a;b?c=1")
		s.Shlink(t, "POST /short-urls", `{"longUrl": "`+page+`", "pathPrefix": "go-", "customSlug": "on", "maxVisits": "2", "crawlable": false, "validateUrl": true}`).Want(t, http.StatusOK)
		s.Click(t, 2, "go-on")
		s.Browse(t, "go-on").Want(t, http.StatusGone)

		s.Block(t, "bad.example")
		for fields, fault := range map[string]string{
			`"longUrl": "https://bad.example/"`: "longUrl", `"longUrl": "javascript:alert(1)"`: "longUrl", `"longUrl": 1`: "longUrl",
			`"customSlug": "admin"`: "customSlug", `"pathPrefix": "a"`: "pathPrefix", `"shortCodeLength": 12`: "shortCodeLength",
			`"maxVisits": 0`: "maxVisits", `"maxVisits": 1.5`: "maxVisits", `"validUntil": "2001-01-01"`: "validUntil", `"validSince": "soon"`: "",
			`"domain": "no.example"`: "domain", `"deviceLongUrls": {"ios": "https://example.com/"}`: "deviceLongUrls", `"title": "` + "\xff" + `"`: "",
		} {
			refusal := s.Shlink(t, "POST /short-urls", `{"longUrl": "`+page+`", `+fields+`}`)
			equal(t, "the fault in "+fields, refusal.WantShlinkError(t, http.StatusBadRequest, "invalid-data"), fault)
		}
		s.Shlink(t, "POST /short-urls", strings.Repeat(" ", 256<<10+1)).WantProblem(t, http.StatusRequestEntityTooLarge, "too-large")
		equal(t, "the number of links", len(strings.Fields(s.Listed(t, ""))), 2)

		for _, c := range []struct{ route, body, fault string }{
			{"PATCH /short-urls/go-on", `{"crawlable": false}`, "crawlable"},
			{"POST /short-urls/go-on/redirect-rules", `{"redirectRules": [{"longUrl": "https://bad.example/", "conditions": [{"type": "device", "matchValue": "ios"}]}]}`, "redirectRules"},
			{"PATCH /domains/redirects", `{"domain": "DEFAULT", "regular404Redirect": "` + page + `", "invalidShortUrlRedirect": "` + otherPage + `"}`, "regular404Redirect"},
			{"GET /short-urls?apiKeyName=a", "", "apiKeyName"},
			{"GET /short-urls?orderBy=size-ASC", "", "orderBy"},
			{"GET /short-urls?tagsMode=some", "", "tagsMode"},
			{"GET /short-urls?itemsPerPage=0", "", "itemsPerPage"},
			{"GET /short-urls?page=2000000000", "", "page"},
			{"GET /short-urls?page=1001&searchTerm=a", "", "page"},
			{"GET /short-urls?tags[]=%00", "", "tags"},
			{"GET /tags?searchTerm=%ff", "", "searchTerm"},
			{"GET /short-urls/go-on/visits?endDate=soon", "", "endDate"},
		} {
			equal(t, "the fault in "+c.route, s.Shlink(t, c.route, c.body).WantShlinkError(t, http.StatusBadRequest, "invalid-data"), c.fault)
		}

		// What Shlink has no words for is neither shown wrongly nor lost in an edit.
		s.Campaign(t, "split", page, `"password": "secret", "rules": [{"split": [{"url": "`+page+`"}, {"url": "`+otherPage+`"}]}]`)
		s.Shlink(t, "PATCH /short-urls/split", `{"title": "Both", "longUrl": null, "tags": null}`).Want(t, http.StatusOK)
		s.Shlink(t, "GET /short-urls/split/redirect-rules", "").WantProblem(t, http.StatusConflict, "conflict")
		contains(t, "the link", s.API(t, http.MethodGet, linkPath("split"), "").Body, `"hasPassword":true`)
	})
}

func TestCompatibleAPIsKeepToScopesWorkspacesAndRates(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		s.Create(t, NewLink{URL: page, Alias: "ours", Tags: []string{"secret"}})
		s.Click(t, 1, "ours")
		s.AwaitClicks(t, "ours", 1)
		tenant, _ := s.Tenant(t)
		without := map[string]*Server{}
		for _, scope := range everyScope {
			scopes := strings.Fields(strings.Replace(strings.Join(everyScope, " "), scope, "", 1))
			without[scope] = s.As(s.Grant(t, NewKey{Scopes: scopes}).Key)
		}
		const body = `{"longUrl": "` + otherPage + `", "oldName": "secret", "newName": "open", "domain": "DEFAULT", "redirectRules": []}`
		for _, c := range []struct {
			route, scope string
			// stranger is the status for another workspace.
			stranger int
		}{
			{"GET /short-urls", "read", 200}, {"GET /short-urls?orderBy=visits-DESC", "read", 200}, {"GET /short-urls?tags[]=secret", "read", 200},
			{"GET /short-urls/ours", "read", 404}, {"PATCH /short-urls/ours", "write", 404}, {"DELETE /short-urls/ours", "delete", 404},
			{"GET /short-urls/ours/redirect-rules", "read", 404}, {"POST /short-urls/ours/redirect-rules", "write", 404},
			{"GET /short-urls/ours/visits", "read", 404}, {"GET /tags/secret/visits", "read", 404}, {"GET /domains/DEFAULT/visits", "read", 200},
			{"GET /visits", "read", 200}, {"GET /visits/non-orphan", "read", 200}, {"GET /tags", "read", 200}, {"GET /tags/stats", "read", 200},
			{"PUT /tags", "write", 404}, {"DELETE /tags?tags[]=secret", "delete", 204}, {"GET /domains", "read", 200},
			{"PATCH /domains/redirects", "admin", 403}, {"POST /short-urls", "write", 200},
		} {
			equal(t, c.route+" without "+c.scope, without[c.scope].Shlink(t, c.route, body).Status, http.StatusForbidden)
			answer := tenant.Shlink(t, c.route, body)
			equal(t, c.route+" from another workspace", answer.Status, c.stranger)
			for _, leak := range []string{"ours", "secret", `"total":1`, `"totalItems":1`} {
				if answer.Status == http.StatusOK && strings.Contains(answer.Body, leak) {
					t.Errorf("%s shows another workspace %s", c.route, answer.Body)
				}
			}
		}
		for action, scope := range map[string]string{"shorturl": "write", "expand": "read", "url-stats": "read", "stats": "read", "db-stats": "read"} {
			equal(t, action+" without "+scope, without[scope].YOURLS(t, "shorturl=ours&url="+page+"&action="+action).Status, http.StatusForbidden)
		}
		tenant.YOURLS(t, "action=expand&shorturl=https://short.example/ours").Want(t, http.StatusNotFound)
		tenant.YOURLS(t, "action=url-stats&shorturl=ours").Want(t, http.StatusNotFound)
		contains(t, "another workspace's totals", tenant.YOURLS(t, "action=db-stats&format=json").Body, `{"total_links":1,"total_clicks":0}`)
		equal(t, "the tags", s.TagCounts(t, ""), "secret:1")
		s.Visit(t, "ours").WantRedirect(t, page)

		slow := s.As(s.Grant(t, NewKey{RateLimit: 1}).Key)
		slow.Shlink(t, "POST /short-urls", body).Want(t, http.StatusOK)
		for _, refusal := range []Response{slow.Shlink(t, "POST /short-urls", body), slow.YOURLS(t, "action=shorturl&url="+page)} {
			if refusal.Want(t, http.StatusTooManyRequests).Header.Get("Retry-After") == "" {
				t.Errorf("there is no Retry-After with %s", refusal.Body)
			}
		}
	})
}
