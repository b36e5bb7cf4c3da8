package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// behind returns the environment for reaching s through a proxy. The proxy passes
// every request on, and sends the answer unless meddle has dealt with the client.
func behind(t *testing.T, s *Server, meddle func(w http.ResponseWriter, attempt int32) bool) Env {
	var attempts atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		answer, err := s.Try(Request{Method: r.Method, Path: r.URL.RequestURI(), Header: r.Header, Body: string(body)})
		if err != nil {
			t.Error(err)
		} else if !meddle(w, attempts.Add(1)) {
			w.WriteHeader(answer.Status)
			_, _ = io.WriteString(w, answer.Body)
		}
	}))
	t.Cleanup(proxy.Close)
	return Env{"HOP_URL=" + proxy.URL, "HOP_KEY=" + s.Key}
}

func TestCLIDoesNothingTwiceAfterALostAnswer(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	loseFirst := func(_ http.ResponseWriter, attempt int32) bool {
		if attempt == 1 {
			panic(http.ErrAbortHandler)
		}
		return false
	}
	Run(t, behind(t, s, loseFirst), "add", page).OK(t)
	Run(t, behind(t, s, loseFirst), "add", page, otherPage).OK(t)
	equal(t, "links", len(strings.Fields(s.CLI(t, "ls", "-q").OK(t))), 3)

	Run(t, behind(t, s, loseFirst), "key", "add", "once").WantFailure(t, 6, "may have been made")
	equal(t, "keys", strings.Count(s.CLI(t, "key", "ls").OK(t), "once"), 1)
}

func TestCLIGivesUpSoonerThanABulkJob(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	refuse := func(status int, retryAfter string) Env {
		return behind(t, s, func(w http.ResponseWriter, attempt int32) bool {
			if attempt <= 3 {
				w.Header().Set("Retry-After", retryAfter)
				w.WriteHeader(status)
			}
			return attempt <= 3
		})
	}
	Run(t, refuse(http.StatusTooManyRequests, "3600"), "add", page).WantFailure(t, 6, "429")
	Run(t, refuse(http.StatusServiceUnavailable, "0"), "ls").WantFailure(t, 6, "503")
	Run(t, refuse(http.StatusServiceUnavailable, "0"), "add", page, otherPage).OK(t)
	Run(t, refuse(http.StatusNotFound, ""), "show", "menu").WantFailure(t, 1, "hop's address")
}

func TestCLIDeletesLinksSideBySide(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	links, second := strings.Fields(s.CLI(t, "add", page, otherPage).OK(t)), make(chan struct{})
	Run(t, behind(t, s, func(_ http.ResponseWriter, attempt int32) bool {
		if attempt == 2 {
			close(second)
		}
		select {
		case <-second:
		case <-time.After(10 * time.Second):
			t.Error("the second request waited for the answer to the first")
		}
		return false
	}), "rm", links[0], links[1]).OK(t)
}
