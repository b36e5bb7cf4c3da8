package e2e

import (
	"net/http"
	"testing"
	"time"

	"hop/internal/testbed"
)

// behindCache returns a server as visitors see it through nginx's cache.
func behindCache(t *testing.T, s *Server) *Server {
	t.Helper()
	cache := testbed.NewCache(t, s.Address())
	edge := &Server{URL: cache.URL(), client: newClient()}
	t.Cleanup(edge.client.CloseIdleConnections)
	return edge
}

func TestSharedCacheTakesAViralLink(t *testing.T) {
	drill(t)
	const ttl = 2 * time.Second
	s := Start(t, Config{Flags: []string{"--cdn-ttl", ttl.String()}})
	edge, code := behindCache(t, s), s.Create(t, NewLink{URL: page}).Code

	visits, start := 0, time.Now()
	for ; time.Since(start) < 3*ttl; visits++ {
		edge.Browse(t, code).WantRedirect(t, page)
		time.Sleep(2 * time.Millisecond)
	}
	reached := int(s.Metric(t, `hop_redirect_answers_total{status="302"}`))
	if most := int(time.Since(start)/ttl) + 1; reached < 2 || reached > most {
		t.Errorf("%d of %d visits reached hop, want from 2 to %d", reached, visits, most)
	}
	t.Logf("%d of %d visits reached hop", reached, visits)
	s.AwaitClicks(t, code, reached)

	s.Edit(t, code, Patch{Disabled: new(true)})
	disabled := time.Now()
	eventually(t, "the takedown shows", func() bool {
		asked, got := time.Since(disabled), edge.Browse(t, code).outcome()
		// nginx counts in whole seconds.
		if got != gone && asked > ttl+time.Second {
			t.Fatalf("%v after the takedown, the cache gives %s", asked, got)
		}
		return got == gone
	})

	expiry := fromNow(ttl + 700*time.Millisecond)
	code = s.Create(t, NewLink{URL: page, ExpiresAt: expiry}).Code
	eventually(t, "the link expires", func() bool {
		asked, got := time.Now(), edge.Browse(t, code).outcome()
		if got != gone && asked.After(expiry) {
			t.Fatalf("%v after its expiry, the cache gives %s", asked.Sub(expiry), got)
		}
		return got == gone
	})
}

func TestOnlyPlainRedirectsMayBeShared(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{Flags: []string{"--cdn-ttl", "10s"}})
	for alias, c := range map[string]struct{ fields, want string }{
		"plain":   {`"title": "Plain"`, "public, max-age=0, s-maxage=10"},
		"limited": {`"maxClicks": 5`, "no-store"},
		"ruled":   {`"rules": [{"countries": ["GB"], "url": "` + otherPage + `"}]`, "no-store"},
		"locked":  {`"password": "open sesame"`, "no-store"},
		"ending":  {`"expiresAt": ` + encode(fromNow(1900*time.Millisecond)), "no-store"},
	} {
		s.Campaign(t, alias, page, c.fields)
		equal(t, "Cache-Control of /"+alias, s.Browse(t, alias).Header.Get("Cache-Control"), c.want)
	}
	equal(t, "Cache-Control of an unknown name", s.Visit(t, "unknown").Want(t, http.StatusNotFound).Header.Get("Cache-Control"), "no-store")
	WantRefusal(t, Config{Flags: []string{"--cdn-ttl", "1h"}}, "up to 5m")
}
