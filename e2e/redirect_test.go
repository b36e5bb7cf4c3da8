package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestRedirectStatusesAndCaching(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	for _, c := range []struct {
		asked, want  int
		cacheControl string
	}{
		{0, 302, "no-store"},
		{302, 302, "no-store"},
		{307, 307, "no-store"},
		{301, 301, "private, max-age=90"},
		{308, 308, "private, max-age=90"},
	} {
		l := s.Create(t, NewLink{URL: page, RedirectStatus: c.asked})
		equal(t, "redirectStatus", l.RedirectStatus, c.want)
		r := s.Visit(t, l.Code).Want(t, c.want)
		equal(t, "Location", r.Header.Get("Location"), page)
		equal(t, "Cache-Control", r.Header.Get("Cache-Control"), c.cacheControl)
		equal(t, "Set-Cookie", r.Header.Get("Set-Cookie"), "")
	}
}

func TestPermanentRedirectsCannotExpire(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	later := fromNow(time.Hour)
	for _, status := range []int{http.StatusMovedPermanently, http.StatusPermanentRedirect} {
		for _, r := range []Request{
			s.CreateRequest(NewLink{URL: page, RedirectStatus: status, ExpiresAt: later}),
			s.EditRequest(s.Create(t, NewLink{URL: page, RedirectStatus: status}).Code, Patch{ExpiresAt: later}),
			s.EditRequest(s.Create(t, NewLink{URL: page, ExpiresAt: later}).Code, Patch{RedirectStatus: status}),
		} {
			contains(t, "detail", s.Do(t, r).WantProblem(t, http.StatusBadRequest, "invalid").Detail, "expiresAt")
		}
	}
}

func TestWhatVisitorsGetInEachState(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	for _, alias := range []string{"active", "expired", "disabled", "deleted"} {
		s.Create(t, NewLink{URL: page, Alias: alias})
	}
	s.Create(t, NewLink{URL: page, Alias: "scheduled", StartsAt: fromNow(time.Hour)})
	s.Edit(t, "expired", Patch{ExpiresAt: fromNow(-time.Hour)})
	s.Edit(t, "disabled", Patch{Disabled: new(true)})
	s.Delete(t, "deleted")
	for _, state := range []string{"active", "scheduled", "expired", "disabled"} {
		l := s.Get(t, state)
		equal(t, "state", l.State, state)
		equal(t, "url", l.URL, page)
	}

	for _, c := range []struct {
		name   string
		status int
		says   string
	}{
		{"active", http.StatusFound, ""},
		{"unknown", http.StatusNotFound, "Link not found"},
		{"scheduled", http.StatusNotFound, "Link not found"},
		{"expired", http.StatusGone, "has expired"},
		{"disabled", http.StatusGone, "no longer available"},
		{"deleted", http.StatusGone, "no longer available"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			for _, mediaType := range []string{"text/html", "text/plain"} {
				request := Request{Path: "/" + c.name, Header: http.Header{"Accept": {mediaType}}}
				get := s.Do(t, request).Want(t, c.status)
				equal(t, "Cache-Control", get.Header.Get("Cache-Control"), "no-store")
				if c.says != "" {
					contains(t, "Content-Type", get.Header.Get("Content-Type"), mediaType)
					contains(t, "the page", get.Body, c.says)
					equal(t, "showing the target", strings.Contains(fmt.Sprint(get), page), false)
				}

				request.Method = http.MethodHead
				headers := s.Do(t, request).Want(t, c.status).Header
				headers.Del("Date")
				get.Header.Del("Date")
				equal(t, "the answer to HEAD", fmt.Sprint(headers), fmt.Sprint(get.Header))
			}
		})
	}
}

func TestLinksAnswerOnlyGetAndHead(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	r := s.Do(t, Request{Method: http.MethodPost, Path: "/" + s.Create(t, NewLink{URL: page}).Code})
	equal(t, "Allow", r.Want(t, http.StatusMethodNotAllowed).Header.Get("Allow"), "GET, HEAD")
}
