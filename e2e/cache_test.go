package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestG4WritesShowAtOnce(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	s.Visit(t, "news").Want(t, http.StatusNotFound)
	s.Create(t, NewLink{URL: page, Alias: "News"})
	s.Visit(t, "news").WantRedirect(t, page)
	s.Edit(t, "NEWS", Patch{URL: otherPage})
	s.Visit(t, "news").WantRedirect(t, otherPage)
	s.Edit(t, "news", Patch{Disabled: new(true)})
	s.Visit(t, "news").Want(t, http.StatusGone)
	s.Edit(t, "news", Patch{Disabled: new(false)})
	s.Visit(t, "news").WantRedirect(t, otherPage)
	s.Delete(t, "news")
	s.Visit(t, "news").Want(t, http.StatusGone)
}

func TestG4VisitorsCannotPutAnOldTargetBack(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	code := s.Create(t, NewLink{URL: page}).Code
	done := make(chan struct{})
	var visitors sync.WaitGroup
	defer visitors.Wait()
	defer close(done)
	for range 3 {
		visitors.Go(func() {
			for {
				select {
				case <-done:
					return
				default:
				}
				if r, err := s.Try(Request{Path: "/" + code}); err != nil || r.Status != http.StatusFound {
					t.Errorf("a visit during an edit: status %d, error %v", r.Status, err)
					return
				}
			}
		})
	}
	for i := range 100 {
		target := fmt.Sprintf("%s/%d", page, i)
		s.Edit(t, code, Patch{URL: target})
		s.Visit(t, code).WantRedirect(t, target)
	}
}

// Each answer is judged by the clock before and after it, so a slow machine
// makes the test see less but cannot fail it.
func TestG4StartAndExpiryAreExactWhenCached(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	code := s.Create(t, NewLink{URL: page, StartsAt: fromNow(time.Hour)}).Code
	starts, expires := fromNow(400*time.Millisecond), fromNow(800*time.Millisecond)
	s.API(t, http.MethodPatch, linkPath(code), encode(NewLink{URL: page, StartsAt: starts, ExpiresAt: expires})).Want(t, http.StatusOK)
	eventually(t, "the link expires", func() bool {
		sent := time.Now()
		status := s.Visit(t, code).Status
		answered := time.Now()
		right := status == http.StatusNotFound && sent.Before(starts) ||
			status == http.StatusFound && !answered.Before(starts) && sent.Before(expires) ||
			status == http.StatusGone && !answered.Before(expires)
		if !right {
			t.Fatalf("got %d between %v and %v from a link that works from %v to %v", status, sent, answered, starts, expires)
		}
		return status == http.StatusGone
	})
	equal(t, "lookups", s.Metric(t, "hop_lookups_total"), 1)
}

func TestTenThousandRequestsForAColdNameMakeOneQuery(t *testing.T) {
	t.Parallel()
	const connections, each = 200, 50
	s := Start(t, Config{})
	code := s.Create(t, NewLink{URL: page}).Code
	s.Restart(t)
	conns := make([]*Conn, connections)
	for i := range conns {
		conns[i] = s.Dial(t)
	}
	requests := strings.Repeat(head(http.MethodGet, "/"+code), each)
	redirected := together(t, connections, func(i int) (n int, err error) {
		err = conns[i].Send(requests)
		for sent := 0; sent < each && err == nil; sent++ {
			var r Response
			if r, err = conns[i].Receive(); r.Status == http.StatusFound && r.Header.Get("Location") == page {
				n++
			}
		}
		return n, err
	})
	for _, n := range redirected {
		equal(t, "redirects on a connection", n, each)
	}
	equal(t, "redirects", s.Metric(t, `hop_redirect_answers_total{status="302"}`), connections*each)
	equal(t, "lookups", s.Metric(t, "hop_lookups_total"), 1)
}
