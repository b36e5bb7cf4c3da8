package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestCreateReturnsTheLink(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	request := NewLink{
		URL: page, Alias: "team/docs", Title: `<b>"Docs"</b>`, Tags: []string{"Work", "docs", "work"},
		StartsAt: fromNow(-time.Hour), ExpiresAt: fromNow(time.Hour), RedirectStatus: 307,
	}
	before := fromNow(0)
	r := s.Do(t, s.CreateRequest(request))
	got := r.WantLink(t, http.StatusCreated)
	if got.CreatedAt.Before(before) || got.CreatedAt.After(time.Now()) {
		t.Errorf("createdAt is %v, and the request was sent at %v", got.CreatedAt, before)
	}
	want := encode(Link{
		Code: "team/docs", Alias: "team/docs", ShortURL: s.URL + "/team/docs", Domain: "127.0.0.1", URL: page,
		Title: request.Title, Tags: []string{"docs", "work"}, StartsAt: request.StartsAt, ExpiresAt: request.ExpiresAt,
		RedirectStatus: 307, State: "active", CreatedAt: got.CreatedAt, UpdatedAt: got.CreatedAt,
	})
	equal(t, "the created link", encode(got), want)
	equal(t, "the link at Location", encode(s.API(t, http.MethodGet, r.Header.Get("Location"), "").WantLink(t, http.StatusOK)), want)
}

func TestPatchKeepsWhatIsAbsentAndClearsWhatIsNull(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	want := s.Create(t, NewLink{
		URL: page, Title: "Title", Tags: []string{"tag"},
		StartsAt: fromNow(-time.Hour), ExpiresAt: fromNow(time.Hour), RedirectStatus: 307,
	})
	past := fromNow(-time.Minute)
	for _, step := range []struct {
		patch  string
		change func()
	}{
		{`{}`, func() {}},
		{encode(Patch{URL: otherPage}), func() { want.URL = otherPage }},
		{`{"title":null}`, func() { want.Title = "" }},
		{`{"tags":["b","a"]}`, func() { want.Tags = []string{"a", "b"} }},
		{`{"tags":null}`, func() { want.Tags = []string{} }},
		{`{"startsAt":null}`, func() { want.StartsAt = time.Time{} }},
		{encode(Patch{ExpiresAt: past}), func() { want.ExpiresAt, want.State = past, "expired" }},
		{`{"expiresAt":null}`, func() { want.ExpiresAt, want.State = time.Time{}, "active" }},
		{`{"redirectStatus":null}`, func() { want.RedirectStatus = 302 }},
		{`{"disabled":true}`, func() { want.Disabled, want.State = true, "disabled" }},
		{`{"disabled":null}`, func() { want.Disabled, want.State = false, "active" }},
	} {
		got := s.API(t, http.MethodPatch, linkPath(want.Code), step.patch).WantLink(t, http.StatusOK)
		step.change()
		want.UpdatedAt = got.UpdatedAt
		equal(t, "the answer to "+step.patch, encode(got), encode(want))
		equal(t, "the link after "+step.patch, encode(s.Get(t, want.Code)), encode(want))
	}
	s.Visit(t, want.Code).WantRedirect(t, otherPage)
}

func TestErrorsAreProblemDocuments(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	s.Create(t, NewLink{URL: page, Alias: "abc"})
	with := func(fields string) string { return `{"url":"` + page + `",` + fields + `}` }
	for _, c := range []struct {
		name, route, body string
		status            int
		kind, mentions    string
	}{
		{"unknown field", "POST /v1/links", with(`"shade":1`), 400, "invalid", "shade"},
		{"unknown field in a patch", "PATCH /v1/links/abc", `{"shade":1}`, 400, "invalid", "shade"},
		{"unknown parameter", "GET /v1/links/abc?shade=1", "", 400, "invalid", "shade"},
		{"rename", "PATCH /v1/links/abc", `{"alias":"new"}`, 400, "invalid", "alias"},
		{"cleared target", "PATCH /v1/links/abc", `{"url":null}`, 400, "invalid", "empty"},
		{"no target", "POST /v1/links", `{}`, 400, "invalid", "url"},
		{"no body", "POST /v1/links", "", 400, "invalid", "body"},
		{"broken JSON", "POST /v1/links", `{"url":`, 400, "invalid", "JSON"},
		{"wrong type", "POST /v1/links", `{"url":1}`, 400, "invalid", "string"},
		{"bad time", "POST /v1/links", with(`"expiresAt":"soon"`), 400, "invalid", "expiresAt"},
		{"past expiry", "POST /v1/links", with(`"expiresAt":"2001-01-01T00:00:00Z"`), 400, "invalid", "has passed"},
		{"bad status", "POST /v1/links", with(`"redirectStatus":303`), 400, "invalid", "307"},
		{"read unknown", "GET /v1/links/nope", "", 404, "not-found", "nope"},
		{"edit unknown", "PATCH /v1/links/nope", `{}`, 404, "not-found", "nope"},
		{"delete unknown", "DELETE /v1/links/nope", "", 404, "not-found", "nope"},
		{"unknown route", "GET /v1/nope", "", 404, "not-found", "openapi.json"},
		{"wrong method", "PUT /v1/links/abc", `{}`, 405, "method-not-allowed", "PATCH"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			method, path, _ := strings.Cut(c.route, " ")
			contains(t, "detail", s.API(t, method, path, c.body).WantProblem(t, c.status, c.kind).Detail, c.mentions)
		})
	}
}

func TestOpenRoutes(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	for _, name := range []string{"healthz", "readyz", "robots.txt", ""} {
		s.Visit(t, name).Want(t, http.StatusOK)
	}

	type operation struct {
		ID string `json:"operationId"`
	}
	type document struct {
		OpenAPI string `json:"openapi"`
		Paths   map[string]struct{ Get, Post, Patch, Delete operation }
	}
	d := decode[document](t, s.Visit(t, "v1/openapi.json").Want(t, http.StatusOK).Body)
	contains(t, "the OpenAPI version", d.OpenAPI, "3.1")
	one := d.Paths["/v1/links/{code}"]
	equal(t, "the operations", [...]string{d.Paths["/v1/links"].Post.ID, one.Get.ID, one.Patch.ID, one.Delete.ID},
		[...]string{"createLink", "getLink", "editLink", "deleteLink"})
}
