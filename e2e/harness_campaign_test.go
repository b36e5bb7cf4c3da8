package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

const (
	androidAgent = "Mozilla/5.0 (Linux; Android 14; Pixel 8) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.0.0 Mobile Safari/537.36"
	iPadAgent    = "Mozilla/5.0 (iPad; CPU OS 17_6 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.6 Mobile/15E148 Safari/604.1"
	// hiddenPage is a target of which no part may show.
	hiddenPage   = "https://unseen.example/unseen"
	fallbackPage = "https://example.com/fallback"
)

// CampaignLink is a Link with what a plain one does not use.
type CampaignLink struct {
	Link
	Rules []struct {
		Name, URL                     string
		Systems, Countries, Languages []string
	}
	ClicksLeft  int
	HasPassword bool
}

// campaignJSON is the body of a create. fields is JSON without its braces.
func campaignJSON(alias, target, fields string) string {
	return fmt.Sprintf(`{"alias": %q, "url": %q, %s}`, alias, target, fields)
}

// CampaignRequest is what Campaign sends.
func (s *Server) CampaignRequest(alias, target, fields string) Request {
	return Request{Method: http.MethodPost, Path: "/v1/links", Key: s.Key, Body: campaignJSON(alias, target, fields)}
}

// Campaign creates a link with further fields.
func (s *Server) Campaign(t *testing.T, alias, target, fields string) CampaignLink {
	t.Helper()
	return decode[CampaignLink](t, s.Do(t, s.CampaignRequest(alias, target, fields)).Want(t, http.StatusCreated).Body)
}

// Amend patches fields of a link.
func (s *Server) Amend(t *testing.T, code, fields string) CampaignLink {
	t.Helper()
	return decode[CampaignLink](t, s.API(t, http.MethodPatch, linkPath(code), "{"+fields+"}").Want(t, http.StatusOK).Body)
}

// WantRefusedEverywhere checks that a create, a batch and a patch of an existing link blame the same field.
func (s *Server) WantRefusedEverywhere(t *testing.T, existing, fields, kind, field string) (detail string) {
	t.Helper()
	p := s.Do(t, s.CampaignRequest("refused", page, fields)).WantProblem(t, http.StatusBadRequest, kind)
	patched := s.API(t, http.MethodPatch, linkPath(existing), "{"+fields+"}").WantProblem(t, http.StatusBadRequest, kind)
	batch := s.API(t, http.MethodPost, "/v1/links:batch", `{"links": [`+campaignJSON("refused", page, fields)+`]}`).WantOutcomes(t)[0].Error
	equal(t, fmt.Sprintf("the field at fault in %.200s", fields), [3]string{p.Field, patched.Field, batch.Field}, [3]string{field, field, field})
	return p.Detail
}

// browsing is a person's request for /name with Firefox. Headers are "Name: value", and replace the defaults.
func browsing(name string, headers ...string) Request {
	r := Request{Path: "/" + name, Header: http.Header{"User-Agent": {firefoxAgent}, "Accept": {"text/html"}}}
	for _, header := range headers {
		key, value, _ := strings.Cut(header, ": ")
		r.Header.Set(key, value)
	}
	return r
}

// pressing is browsing for the button on a link's page, with a password if that is not empty.
func pressing(name, password string, headers ...string) Request {
	r, form := browsing(name, headers...), url.Values{"go": {"1"}}
	if password != "" {
		form.Set("password", password)
	}
	r.Method, r.Body = http.MethodPost, form.Encode()
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return r
}

// Browse sends browsing.
func (s *Server) Browse(t *testing.T, name string, headers ...string) Response {
	t.Helper()
	return s.Do(t, browsing(name, headers...))
}

// WantOnward checks that a form's answer leads to a target, and that no cache may keep it.
func (r Response) WantOnward(t *testing.T, target string) {
	t.Helper()
	equal(t, "Location", r.Want(t, http.StatusSeeOther).Header.Get("Location"), target)
	equal(t, "Cache-Control", r.Header.Get("Cache-Control"), "no-store")
}

// WantHidden checks an answer's status, that it tells nothing of hiddenPage, and that no cache may keep it.
func (r Response) WantHidden(t *testing.T, status int) Response {
	t.Helper()
	if whole := fmt.Sprint(r.Want(t, status)); strings.Contains(whole, "unseen") || r.Header.Get("Location") != "" {
		t.Errorf("the answer gives the target away: %s", whole)
	}
	equal(t, "Cache-Control", r.Header.Get("Cache-Control"), "no-store")
	return r
}

// Landing is the result of a dry run.
type Landing struct {
	URL, State, Rule, Variant string
	Reasons                   []string
}

// DryRun describes a visitor by the API's field names.
func (s *Server) DryRun(t *testing.T, code string, visitor map[string]string) Landing {
	t.Helper()
	return decode[Landing](t, s.API(t, http.MethodPost, linkPath(code)+"/dry-run", encode(visitor)).Want(t, http.StatusOK).Body)
}

// ByVariant returns a link's clicks by "rule/variant".
func (s *Server) ByVariant(t *testing.T, code string) map[string]int {
	t.Helper()
	type stats struct {
		Variants []struct {
			Rule, Variant string
			Clicks        int
		}
	}
	clicks := map[string]int{}
	for _, v := range fetch[stats](t, s, linkPath(code)+"/stats").Variants {
		clicks[v.Rule+"/"+v.Variant] = v.Clicks
	}
	return clicks
}

// countOutcomes prints how many of some answers have each outcome.
func countOutcomes(answers []Response) string {
	counts := map[string]int{}
	for _, r := range answers {
		counts[r.outcome()]++
	}
	return fmt.Sprint(counts)
}
