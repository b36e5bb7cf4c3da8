package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	"hop/internal/testbed"
)

const (
	rightPassword = "sésame & 開け"
	locked        = `"password": "` + rightPassword + `"`
)

func TestTargetShowsNowhereBeforeThePassword(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		l := s.Campaign(t, "vault", hiddenPage, locked+`, "redirectStatus": 307, "forwardQuery": true, `+forwardsPaths+`,
			"rules": [{"systems": ["iOS"], "url": "`+hiddenPage+`/ios"}]`)
		probe, put := browsing("vault"), pressing("vault", rightPassword)
		probe.Method, put.Method = http.MethodHead, http.MethodPut
		tryAll := func() {
			for _, accept := range []string{"Accept: text/html", "Accept: */*"} {
				for _, name := range []string{"vault", "vault+", "vault/a?b", "vault?password=" + url.QueryEscape(rightPassword)} {
					s.Browse(t, name, accept).WantHidden(t, http.StatusOK)
					s.Do(t, pressing(name, "", accept, "User-Agent: "+iPhoneAgent)).WantHidden(t, http.StatusOK)
				}
				s.Do(t, pressing("vault", "wrong", accept)).WantHidden(t, http.StatusForbidden)
				s.Browse(t, "vault?"+strings.Repeat("a", 4097), accept).WantHidden(t, http.StatusRequestURITooLong)
			}
			s.Do(t, probe).WantHidden(t, http.StatusOK)
			s.Do(t, put).WantHidden(t, http.StatusMethodNotAllowed)
			s.Do(t, pressing("vault", strings.Repeat("a", 5000))).WantHidden(t, http.StatusMethodNotAllowed)
			s.Browse(t, "v1/report?link="+url.QueryEscape(l.ShortURL)).WantHidden(t, http.StatusOK)
		}
		tryAll()
		contains(t, "the page", s.Browse(t, "vault").Body, `type="password"`)
		// A 307 would have the browser send the password on to the target.
		s.Do(t, pressing("vault/a?b", rightPassword)).WantOnward(t, hiddenPage+"/a?b")
		s.Do(t, pressing("vault", "se\u0301same & 開け", "User-Agent: "+iPhoneAgent)).WantOnward(t, hiddenPage+"/ios")

		s.API(t, http.MethodPost, "/v1/verdicts", `{"url": "`+l.ShortURL+`", "verdict": "warn"}`).Want(t, http.StatusCreated)
		contains(t, "the page", s.Browse(t, "vault").Body, "may be unsafe")
		tryAll()
		s.AwaitClicks(t, "vault", 2)
	})
}

func TestPasswordIsChangedAndClearedAndComesBeforeTheLimit(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	s.Campaign(t, "vault", hiddenPage, locked+`, "maxClicks": 2`)
	s.Do(t, pressing("vault", rightPassword)).WantOnward(t, hiddenPage)
	longest := strings.Repeat("🍕", 256)
	s.Amend(t, "vault", `"password": "`+longest+`"`)
	s.Do(t, pressing("vault", rightPassword)).WantHidden(t, http.StatusForbidden)
	s.Do(t, pressing("vault", longest)).WantOnward(t, hiddenPage)
	s.Do(t, pressing("vault", longest)).WantHidden(t, http.StatusGone)
	equal(t, "hasPassword", s.Amend(t, "vault", `"password": null, "maxClicks": null`).HasPassword, false)
	s.Browse(t, "vault").WantRedirect(t, hiddenPage)
}

func TestPasswordAttemptsAreLimitedOverAllNodes(t *testing.T) {
	drill(t)
	nodes := StartCluster(t, 2, testbed.Database(t), "--valkey", testbed.NewValkey(t).URL()).Nodes
	s := nodes[0]
	s.Campaign(t, "vault", hiddenPage, locked)
	// Right ones are not counted.
	for i := range 12 {
		nodes[i%2].Do(t, pressing("vault", rightPassword, fromLondon)).WantOnward(t, hiddenPage)
	}
	wrong := 0
	for ; wrong < 18; wrong++ {
		if r := nodes[wrong%2].Do(t, pressing("vault", "wrong", fromLondon)); r.Status != http.StatusForbidden {
			equal(t, "a Retry-After", r.WantHidden(t, http.StatusTooManyRequests).Header.Get("Retry-After") != "", true)
			break
		}
	}
	// One attempt comes back every six seconds.
	if wrong < 10 || wrong > 12 {
		t.Errorf("%d wrong passwords are tried, want 10", wrong)
	}
	s.Do(t, pressing("vault", rightPassword, fromLondon)).WantHidden(t, http.StatusTooManyRequests)
	s.Do(t, pressing("vault", rightPassword)).WantOnward(t, hiddenPage)
}

func TestGuessesFromManyAddressesAreLimited(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	s.Campaign(t, "vault", hiddenPage, locked)
	s.Do(t, pressing("vault", rightPassword)).WantOnward(t, hiddenPage)
	for i := range 1000 {
		r := s.Do(t, pressing("vault", "wrong", fmt.Sprintf("X-Forwarded-For: 2001:db8:%x::1", i)))
		if i >= 300 && r.Status == http.StatusTooManyRequests {
			return
		}
		r.Want(t, http.StatusForbidden)
	}
	t.Error("a thousand guesses are tried")
}

func TestRedirectsGoOnWhileGuessesWait(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{Env: Env{"GOMAXPROCS=1"}})
	s.Create(t, NewLink{URL: page, Alias: "menu"})
	s.Campaign(t, "vault", hiddenPage, locked)
	const guesses = 10
	answers := make(chan Response, guesses)
	var guessing sync.WaitGroup
	defer guessing.Wait()
	for range guesses {
		guessing.Go(func() {
			r, _ := s.Try(pressing("vault", "wrong")) // a failure has no status
			answers <- r
		})
	}
	redirects := 0
	for ; len(answers) < guesses; redirects++ {
		s.Visit(t, "menu").WantRedirect(t, page)
	}
	// Were redirects to queue with the hashes, each would wait for one.
	if redirects < 3*guesses {
		t.Errorf("%d redirects get through during %d guesses", redirects, guesses)
	}
	for range guesses {
		if r := <-answers; r.Status != http.StatusForbidden && r.Status != http.StatusServiceUnavailable {
			t.Errorf("a guess gets %s", r.outcome())
		}
	}
}

func TestPasswordIsNeitherStoredNorShown(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{Flags: []string{"--log-level", "debug"}})
	create := s.CampaignRequest("vault", page, `"password": "hunter-one"`)
	create.Header = http.Header{"Idempotency-Key": {"1"}}
	shown := s.Do(t, create).Want(t, http.StatusCreated).Body
	contains(t, "the link", shown, `"hasPassword":true`)
	s.Do(t, pressing("vault", "hunter-one")).WantOnward(t, page)
	shown += s.Do(t, pressing("vault", "hunter-wrong")).Want(t, http.StatusForbidden).Body
	shown += s.API(t, http.MethodPatch, linkPath("vault"), `{"password": "hunter-two"}`).Want(t, http.StatusOK).Body
	for _, refused := range []string{`"password": "hunter-two", "typo": 1`, `"password": ["hunter-two"]`, `"password": "` + strings.Repeat("hunter-", 40) + `"`} {
		shown += s.Do(t, s.CampaignRequest("other", page, refused)).Want(t, http.StatusBadRequest).Body
	}
	for _, path := range []string{"/v1/links", linkPath("vault") + "/history"} {
		shown += s.API(t, http.MethodGet, path, "").Want(t, http.StatusOK).Body
	}
	contains(t, "the history", shown, `{"field":"password","from":"set","to":"changed"}`)
	s.Stop(t)
	if shown += s.Log(); strings.Contains(shown, "hunter") || strings.Contains(shown, "argon2") {
		t.Errorf("a password or its hash shows in %s", shown)
	}
	stored, err := os.ReadFile(s.Path("hop.db"))
	must(t, err)
	equal(t, "the database having a slow hash and a password",
		[2]bool{strings.Contains(string(stored), "argon2id"), strings.Contains(string(stored), "hunter")}, [2]bool{true, false})
}

func TestG3RetryWithAPasswordGivesTheSameLink(t *testing.T) {
	a, b := twoNodes(t)
	create := func(s *Server, password string) Response {
		return s.Do(t, Request{
			Method: http.MethodPost, Path: "/v1/links", Key: s.Key, Header: http.Header{"Idempotency-Key": {"1"}},
			Body: encode(map[string]string{"url": page, "password": password}),
		})
	}
	code := create(a, rightPassword).WantLink(t, http.StatusCreated).Code
	equal(t, "the retry's code", create(b, rightPassword).WantLink(t, http.StatusCreated).Code, code)
	create(b, "another").WantProblem(t, http.StatusUnprocessableEntity, "idempotency-key-reused")
	b.Do(t, pressing(code, rightPassword)).WantOnward(t, page)
}

func TestBatchHasFewDifferentPasswords(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	batch := func(password func(i int) string) Response {
		links := make([]string, 21)
		for i := range links {
			links[i] = campaignJSON(fmt.Sprint("link", i), page, `"password": "`+password(i)+`"`)
		}
		return s.API(t, http.MethodPost, "/v1/links:batch", `{"links": [`+strings.Join(links, ", ")+`]}`)
	}
	contains(t, "the detail", batch(encode[int]).WantProblem(t, http.StatusBadRequest, "invalid").Detail, "at most 20")
	batch(func(i int) string { return []string{"", "one", "two"}[i%3] }).WantOutcomes(t)
	s.Browse(t, "link18").WantRedirect(t, page)
	s.Do(t, pressing("link19", "one")).WantOnward(t, page)
	s.Do(t, pressing("link20", "one")).Want(t, http.StatusForbidden)
}
