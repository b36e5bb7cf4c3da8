package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

// A server with these flags is given no target but a site of its test.
var titleFlags = []string{"--fetch-titles", "--title-networks", "127.0.0.2/32", "--log-level", "debug"}

// site is a web server on loopback.
type site struct {
	*httptest.Server
	connections atomic.Int64
}

// titled answers with a page whose title is its path.
func titled(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintf(w, "<!doctype html><title>%s</title>", r.URL.Path)
}

func startSite(t *testing.T, host string, handler http.HandlerFunc) *site {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", host+":0")
	if err != nil {
		t.Skip("this machine has no such loopback address:", err)
	}
	s := new(site)
	s.Server = &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler, ConnState: func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.connections.Add(1)
		}
	}}}
	s.Start()
	t.Cleanup(func() {
		s.CloseClientConnections()
		s.Close()
	})
	return s
}

// byName returns the URL of a site on 127.0.0.1 with localhost as its host. The
// site then also has its port on ::1, to which that name can resolve too.
func (s *site) byName(t *testing.T) string {
	t.Helper()
	_, port, err := net.SplitHostPort(s.Listener.Addr().String())
	must(t, err)
	if listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "[::1]:"+port); err == nil {
		t.Cleanup(func() { _ = listener.Close() })
		go func() { _ = s.Config.Serve(listener) }()
	}
	return "http://localhost:" + port
}

func (s *Server) awaitTitle(t *testing.T, code, want string) {
	t.Helper()
	poll(t, code+" has a title", func() bool { return s.Get(t, code).Title != "" })
	equal(t, "the title of "+code, s.Get(t, code).Title, want)
}

func TestG9TitlesAreNotFetchedByDefault(t *testing.T) {
	t.Parallel()
	web := startSite(t, "127.0.0.2", titled)
	s := Start(t, Config{Flags: []string{"--title-networks", "127.0.0.2/32"}})
	s.Create(t, NewLink{URL: web.URL + "/before", Alias: "before"})
	s.Flags = titleFlags
	s.Restart(t)
	s.Create(t, NewLink{URL: web.URL + "/after", Alias: "after"})
	s.awaitTitle(t, "after", "/after")
	equal(t, "the earlier link's title", s.Get(t, "before").Title, "")
	equal(t, "the site's connections", web.connections.Load(), 1)
}

func TestTitleIsFetchedOnlyForLinksThatWantOne(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		web := startSite(t, "127.0.0.2", titled)
		s.Create(t, NewLink{URL: web.URL + "/named", Title: "Mine"})
		s.Campaign(t, "once", web.URL+"/once", `"maxClicks": 1`)
		s.Campaign(t, "vault", web.URL+"/vault", locked)
		s.CreateAll(t, NewLink{URL: web.URL + "/lunch", Alias: "메뉴/a"})
		s.awaitTitle(t, "메뉴/a", "/lunch")
		equal(t, "the site's connections", web.connections.Load(), 1)
		contains(t, "the history", s.API(t, http.MethodGet, linkPath("메뉴/a")+"/history", "").Body,
			`"by":{"type":"system","name":"hop"},"changes":[{"field":"title","from":"","to":"/lunch"}]`)
	}, titleFlags...)
}

func TestPrivateAddressIsNotFetchedOnAnyHop(t *testing.T) {
	t.Parallel()
	private := startSite(t, "127.0.0.1", titled)
	allowed := startSite(t, "127.0.0.2", func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
		} else {
			titled(w, r)
		}
	})
	s, named := Start(t, Config{Flags: titleFlags}), private.byName(t)
	mapped := strings.Replace(private.URL, "127.0.0.1", "[::ffff:127.0.0.1]", 1)
	refused := []string{private.URL, named, mapped, allowed.URL + "?to=" + private.URL, allowed.URL + "?to=/?to=" + named}
	for _, target := range refused {
		s.Create(t, NewLink{URL: target})
	}
	s.Create(t, NewLink{URL: allowed.URL + "?to=/moved", Alias: "moved"})
	s.awaitTitle(t, "moved", "/moved")
	eventually(t, "every other fetch is refused", func() bool { return strings.Count(s.Log(), "prohibited IP address") == len(refused) })
	equal(t, "the private site's connections", private.connections.Load(), 0)
}

func TestOwnersEditWinsOverAFetchedTitle(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		release := make(chan struct{})
		web := startSite(t, "127.0.0.2", func(w http.ResponseWriter, r *http.Request) {
			select {
			case <-release:
				titled(w, r)
			case <-r.Context().Done():
			}
		})
		var links []NewLink
		for _, alias := range []string{"named", "moved", "deleted", "tagged"} {
			links = append(links, NewLink{URL: web.URL + "/" + alias, Alias: alias})
		}
		s.CreateAll(t, links...)
		eventually(t, "the pages are being fetched", func() bool { return web.connections.Load() == 4 })
		s.Edit(t, "named", Patch{Title: "Mine"})
		s.Edit(t, "moved", Patch{URL: web.URL + "/elsewhere"})
		s.Delete(t, "deleted")
		s.Edit(t, "tagged", Patch{Tags: []string{"kept"}})
		close(release)
		// The next link's page is fetched only when those are done.
		s.Create(t, NewLink{URL: web.URL + "/next", Alias: "next"})
		s.awaitTitle(t, "next", "/next")
		equal(t, "the links", joined(fetch[LinkPage](t, s, "/v1/links").Links, func(l Link) string { return fmt.Sprint(l.Code, ":", l.Title, l.Tags) }),
			"next:/next[] tagged:/tagged[kept] moved:[] named:Mine[]")
	}, titleFlags...)
}

func TestTitleThatARestartInterruptsIsFetchedAgain(t *testing.T) {
	t.Parallel()
	var requests atomic.Int64
	web := startSite(t, "127.0.0.2", func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 1 {
			<-r.Context().Done()
		}
		titled(w, r)
	})
	s := Start(t, Config{Flags: titleFlags})
	s.Create(t, NewLink{URL: web.URL + "/slow", Alias: "slow"})
	eventually(t, "the page is being fetched", func() bool { return requests.Load() == 1 })
	s.Restart(t)
	s.awaitTitle(t, "slow", "/slow")
}
