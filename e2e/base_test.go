package e2e

import (
	"net/http"
	"testing"
)

func TestBaseURLWithAPath(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{Flags: []string{"--base-url", "https://short.example/go/"}})
	r := s.API(t, http.MethodPost, "/go/v1/links", encode(NewLink{URL: page, Alias: "abc"}))
	equal(t, "shortUrl", r.WantLink(t, http.StatusCreated).ShortURL, "https://short.example/go/abc")
	equal(t, "Location", r.Header.Get("Location"), "/go/v1/links/abc")
	s.Visit(t, "go/abc").WantRedirect(t, page)
	s.Visit(t, "abc").WantRedirect(t, page) // from a proxy that strips the path
	s.Visit(t, "goabc").Want(t, http.StatusNotFound)
	s.Do(t, s.EditRequest("abc", Patch{URL: "https://short.example/go/abc"})).Want(t, http.StatusBadRequest)
}

func TestChangingTheBaseURLKeepsLinks(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{Env: Env{"HOP_BASE_URL=https://old.example"}})
	l := s.Create(t, NewLink{URL: page})
	equal(t, "shortUrl", l.ShortURL, "https://old.example/"+l.Code)
	s.Env = Env{"HOP_BASE_URL=https://new.example"}
	s.Restart(t)
	equal(t, "shortUrl", s.Get(t, l.Code).ShortURL, "https://new.example/"+l.Code)
	for _, host := range []string{"New.Example:8443", "old.example", "unknown.example"} {
		s.Do(t, Request{Path: "/" + l.Code, Header: http.Header{"Host": {host}}}).WantRedirect(t, page)
	}
}

func TestShortURLsNeverComeFromTheRequest(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	r := s.CreateRequest(NewLink{URL: page, Alias: "abc"})
	r.Header = http.Header{"Host": {"other.example"}, "X-Forwarded-Host": {"other.example"}}
	equal(t, "shortUrl", s.Do(t, r).WantLink(t, http.StatusCreated).ShortURL, s.URL+"/abc")
}
