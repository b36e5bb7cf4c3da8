package e2e

import (
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"
)

// FeedStatus is how a feed stands.
type FeedStatus struct {
	Name, Error string
	Entries     int
	UpdatedAt   time.Time
}

func (s *Server) Feed(t *testing.T) FeedStatus {
	t.Helper()
	return fetch[struct{ Feeds []FeedStatus }](t, s, "/v1/feeds").Feeds[0]
}

func TestFeedFileBlocksHostsAndPages(t *testing.T) {
	t.Parallel()
	const kit, neighbour = "https://shared.example/u/kit", "https://shared.example/u/menu"
	path := writeFeed(t, "feed.txt", "evil.example\n")
	s := Start(t, Config{Flags: []string{"--feeds", path, "--feed-interval", "1s"}})
	s.Do(t, s.CreateRequest(NewLink{URL: "www.evil.example/x"})).WantProblem(t, http.StatusBadRequest, "blocked")
	s.CreateAll(t, NewLink{URL: kit + "?utm=1", Alias: "kit"}, NewLink{URL: neighbour, Alias: "menu"})
	s.API(t, http.MethodPost, "/v1/links", `{"url": "https://shared.example/u", "alias": "under", "forwardPath": true}`).Want(t, http.StatusCreated)

	must(t, os.Rename(writeFeed(t, "next.txt", kit+"\n"), path))
	awaitOutcome(t, s, "kit", gone)
	equal(t, "the link", s.Standing(t, "kit"), "blocked block feed")
	s.Visit(t, "menu").WantRedirect(t, neighbour)
	s.Create(t, NewLink{URL: "www.evil.example/x"})
	s.Visit(t, "under/menu").WantRedirect(t, neighbour)
	s.Visit(t, "under/kit").Want(t, http.StatusGone)
	contains(t, "a dry run", s.API(t, http.MethodPost, "/v1/links/under/dry-run", `{"path": "/kit"}`).Body, `"state":"blocked"`)

	s.Decide(t, kit+"?utm=1", "allow")
	s.Decide(t, "https://shared.example/u", "allow")
	s.Decide(t, neighbour, "block")
	s.Restart(t)
	s.Visit(t, "kit").WantRedirect(t, kit+"?utm=1")
	s.Visit(t, "under/kit").WantRedirect(t, kit)
	s.Visit(t, "under/menu").Want(t, http.StatusGone)
	s.Decide(t, kit+"?utm=1", "")
	s.Visit(t, "kit").Want(t, http.StatusGone)

	WantRefusal(t, Config{Flags: []string{"--feeds", writeFeed(t, "page.html", "<html>\n")}}, "neither hosts nor URLs")
	WantRefusal(t, Config{Flags: []string{"--feeds", path + ".missing"}}, "--feeds")
}

func TestBadRefreshKeepsTheLastGoodListAndTheFeedsSecret(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		reason  string
	}{
		"failed":  {answering(http.StatusInternalServerError, "other.example\n"), "status 500"},
		"dropped": {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, ""},
		"empty":   {answering(http.StatusOK, "# nothing\n"), "no entries"},
		"garbled": {answering(http.StatusOK, "Slow down, see https://feeds.example/limits?key=secret-query\n"), "neither hosts nor URLs"},
		"cut off": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "1000")
			_, _ = io.WriteString(w, "other.example\nexample.co")
		}, "unexpected EOF"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mirror := newMockService(t, func(w http.ResponseWriter, r *http.Request) {
				equal(t, "the Referer that a mirror gets", r.Referer(), "")
				_, _ = io.WriteString(w, "0.0.0.0 evil.example\n")
			})
			feed := newMockService(t, http.RedirectHandler(mirror.URL, http.StatusFound).ServeHTTP)
			address := strings.Replace(feed.URL, "//", "//secret-user:secret-password@", 1) + "/secret-path?key=secret-query"
			s := Start(t, Config{Env: Env{"HOP_FEEDS=" + address}, Flags: []string{"--feed-interval", "1s", "--log-level", "debug"}})
			eventually(t, "the feed is read", func() bool { return s.Feed(t).Entries == 1 })
			feed.set(c.handler)
			for range 2 {
				s.Do(t, s.CreateRequest(NewLink{URL: "evil.example"})).WantProblem(t, http.StatusBadRequest, "blocked")
				poll(t, "a refresh fails", func() bool { return s.Feed(t).Error != "" })
				contains(t, "the error", s.Feed(t).Error, c.reason)
				s.Do(t, s.CreateRequest(NewLink{URL: "evil.example"})).WantProblem(t, http.StatusBadRequest, "blocked")
				s.Create(t, NewLink{URL: "other.example"})
				shown := s.API(t, http.MethodGet, "/metrics", "").Body + s.API(t, http.MethodGet, "/v1/feeds", "").Body + s.Output() + s.Log()
				contains(t, "the metrics", shown, `hop_blocklist_feed_age_seconds{feed="1: 127.0.0.1:`)
				equal(t, "the number of secrets shown", strings.Count(shown, "secret-"), 0)
				s.Restart(t)
			}
			feed.set(answering(http.StatusOK, "a.example\nb.example\n"))
			poll(t, "the feed recovers", func() bool { return s.Feed(t).Entries == 2 && s.Feed(t).Error == "" })
		})
	}
}
