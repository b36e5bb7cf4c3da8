package e2e

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"hop/internal/testbed"
)

const (
	phishingPage     = "https://phish.example/login?a=1&b=2"
	shadyPage        = "https://shady.example/offer"
	classifierJudged = `hop_screened_targets_total{service="classifier"}`
	classifierFailed = `hop_screening_failures_total{service="classifier"}`
)

func (s *Server) waitingTasks(t *testing.T) (n int) {
	t.Helper()
	db := s.SQLite(t)
	defer db.Close()
	must(t, db.QueryRowContext(t.Context(), `SELECT count(*) FROM tasks`).Scan(&n))
	return n
}

// held is byName for a classifier that answers only once release has been called.
func held(t *testing.T) (handler http.HandlerFunc, release func()) {
	released := make(chan struct{})
	return classifying(func(r *http.Request, url string) string {
		select {
		case <-released:
		case <-r.Context().Done():
		case <-t.Context().Done():
		}
		return byName(r, url)
	}), sync.OnceFunc(func() { close(released) })
}

func (m *mockService) awaitRequest(t *testing.T) {
	t.Helper()
	eventually(t, "the service is asked", func() bool { return m.requests.Load() > 0 })
}

func TestBacklogOutlastsAFaultyClassifierAndARestart(t *testing.T) {
	t.Parallel()
	slow, _ := held(t)
	for name, fault := range map[string]http.HandlerFunc{
		"slow": slow, "slow and killed": slow,
		"down":     func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"refusing": answering(http.StatusTooManyRequests, ""),
		"nonsense": answering(http.StatusOK, `{"results": [{"url": "`+page+`", "verdict": "block"}]}`),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			classifier := newMockService(t, fault)
			s := Start(t, Config{Flags: []string{"--classifier", classifier.URL + "/?key=secret-query"}, Env: Env{"HOP_CLASSIFIER_KEY=secret-key"}})
			s.Create(t, NewLink{URL: phishingPage, Alias: "first"})
			classifier.awaitRequest(t)
			links := []NewLink{{URL: page, Alias: "fine"}}
			for i := range 450 {
				links = append(links, NewLink{URL: fmt.Sprint(phishingPage, i)})
			}
			s.CreateAll(t, links...)
			s.Visit(t, "first").WantRedirect(t, phishingPage)
			s.Visit(t, "fine").WantRedirect(t, page)
			if name == "slow and killed" {
				s.Kill(t)
				// This stands for the 30 seconds for which a node has what it has taken.
				execute(t, s.SQLite(t), `UPDATE tasks SET due_at = due_at - 30000`)
			} else {
				s.Stop(t)
			}
			equal(t, "the number of secrets in the log", strings.Count(s.Log(), "secret-"), 0)

			classifier.set(classifying(func(r *http.Request, url string) string {
				equal(t, "Authorization", r.Header.Get("Authorization"), "Bearer secret-key")
				return byName(r, url)
			}))
			s.Restart(t)
			poll(t, "the queue is empty", func() bool { return s.waitingTasks(t) == 0 })
			equal(t, "the links that are left", s.Listed(t, "state=active"), "fine")
			s.Visit(t, "first").Want(t, http.StatusGone)
		})
	}
}

func TestTargetThatTheClassifierCannotTakeShieldsNoOther(t *testing.T) {
	var cured sync.Map
	classifier := newMockService(t, classifying(func(r *http.Request, url string) string {
		if _, ok := cured.Load(url); strings.Contains(url, "poison") && !ok {
			return ""
		}
		return byName(r, url)
	}))
	onEachDatabase(t, func(t *testing.T, s *Server) {
		poison := "https://phish.example/poison/" + t.Name()
		links := []NewLink{{URL: poison, Alias: "poison"}}
		for i := range 30 {
			links = append(links, NewLink{URL: fmt.Sprint(phishingPage, i)})
		}
		s.CreateAll(t, links...)
		poll(t, "the others are blocked", func() bool { return s.Listed(t, "state=active") == "poison" })
		contains(t, "the log", s.Log(), "failed on some targets")
		cured.Store(poison, true)
		awaitOutcome(t, s, "poison", gone)
	}, "--classifier", classifier.URL)
}

func TestVerdictAppliesOnlyToTheTargetThatItJudged(t *testing.T) {
	t.Parallel()
	handler, release := held(t)
	classifier := newMockService(t, handler)
	s := Start(t, Config{Flags: []string{"--classifier", classifier.URL}})
	s.CreateAll(t, NewLink{URL: phishingPage, Alias: "mended"}, NewLink{URL: page, Alias: "turned"}, NewLink{URL: page, Alias: "ruled"})
	classifier.awaitRequest(t)
	s.Edit(t, "mended", Patch{URL: otherPage})
	s.Edit(t, "turned", Patch{URL: shadyPage})
	s.API(t, http.MethodPatch, linkPath("ruled"), `{"rules": [{"countries": ["DE"], "url": "https://phish.example/de"}]}`).Want(t, http.StatusOK)
	release()
	poll(t, "the queue is empty", func() bool { return s.waitingTasks(t) == 0 })
	equal(t, "the old target's verdicts", s.Verdicts(t, phishingPage), "classifier:block")
	s.Visit(t, "mended").WantRedirect(t, otherPage)
	equal(t, "the link that turned", s.Standing(t, "turned"), "active warn classifier")
	s.Visit(t, "ruled").Want(t, http.StatusGone)
	s.Do(t, s.EditRequest("mended", Patch{URL: phishingPage})).WantProblem(t, http.StatusBadRequest, "blocked")
}

func TestPopularAndConvictedTargetsAreScreenedAgain(t *testing.T) {
	t.Parallel()
	classifier := newMockService(t, classifying(byName))
	s := Start(t, Config{Flags: []string{"--classifier", classifier.URL, "--rescreen-interval", "1s"}})
	s.CreateAll(t, NewLink{URL: page, Alias: "popular"}, NewLink{URL: otherPage, Alias: "cleared"}, NewLink{URL: phishingPage, Alias: "cleaned"})
	s.Decide(t, otherPage, "allow")
	s.Visit(t, "popular").WantRedirect(t, page)
	s.Visit(t, "cleared").WantRedirect(t, otherPage)
	poll(t, "the first verdict is in", func() bool { return s.Verdicts(t, phishingPage) != "" })

	classifier.set(classifying(func(_ *http.Request, url string) string {
		return map[bool]string{true: "allow", false: "block"}[url == phishingPage]
	}))
	awaitOutcome(t, s, "popular", gone)
	poll(t, "the verdict is lifted", func() bool { return s.Verdicts(t, phishingPage) == "" })
	awaitOutcome(t, s, "cleaned", phishingPage)
	poll(t, "the later verdict is in", func() bool { return s.Verdicts(t, otherPage) == "classifier:block admin:allow" })
	s.Visit(t, "cleared").WantRedirect(t, otherPage)
}

func TestG4VerdictReachesEveryNodeWithinASecond(t *testing.T) {
	drill(t)
	handler, release := held(t)
	c := StartCluster(t, 1, testbed.Database(t), "--classifier", newMockService(t, handler).URL)
	admin, edge := c.Nodes[0], c.Add(t, "--role", "redirect")
	owner, _ := admin.Tenant(t)
	links := owner.CreateAll(t, NewLink{URL: phishingPage}, NewLink{URL: shadyPage})
	code := links[0].Code
	wantSpread(t, code, phishingPage, admin, edge)
	release()
	eventually(t, "the verdict is stored", func() bool { return admin.Verdicts(t, phishingPage) != "" })
	wantSpread(t, code, gone, edge, admin)
	wantSpread(t, links[1].Code, warned, edge, admin)

	owner.API(t, http.MethodPost, "/v1/verdicts", `{"url": "`+links[0].ShortURL+`", "verdict": "allow"}`).Want(t, http.StatusForbidden)
	owner.API(t, http.MethodPatch, linkPath(code), `{"verdict": null}`).Want(t, http.StatusBadRequest)
	owner.Edit(t, code, Patch{Disabled: new(true)})
	owner.Edit(t, code, Patch{Disabled: new(false), URL: phishingPage})
	equal(t, "the link after its owner's tries", owner.Standing(t, code), "blocked block classifier")
	owner.Do(t, owner.CreateRequest(NewLink{URL: phishingPage})).WantProblem(t, http.StatusBadRequest, "blocked")

	admin.Decide(t, links[0].ShortURL, "allow")
	wantSpread(t, code, phishingPage, edge, admin)
	admin.Decide(t, phishingPage, "")
	wantSpread(t, code, gone, edge, admin)
}

func TestSafeBrowsingSeesOnlyPrefixesAndIsCredited(t *testing.T) {
	t.Parallel()
	var down atomic.Bool
	down.Store(true)
	google := newMockService(t, func(w http.ResponseWriter, r *http.Request) {
		equal(t, "a host is in the request", strings.Contains(r.RequestURI, "example"), false)
		if down.Load() || r.URL.Path != "/v5/hashes:search" || r.URL.Query().Get("key") != "secret-key" {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Content-Type", "application/x-protobuf")
		for expression, threatType := range map[string]byte{"phish.example/": 2, "shady.example/offer": 3} {
			if hash := sha256.Sum256([]byte(expression)); slices.Contains(r.URL.Query()["hashPrefixes"], base64.StdEncoding.EncodeToString(hash[:4])) {
				// full_hashes { full_hash, full_hash_details { threat_type } }
				_, _ = w.Write(slices.Concat([]byte{0x0a, 38, 0x0a, 32}, hash[:], []byte{0x12, 2, 0x08, threatType}))
			}
		}
		_, _ = w.Write([]byte{0x12, 2, 0x08, 60}) // cache_duration { seconds }
	})
	classifier := newMockService(t, answering(http.StatusServiceUnavailable, ""))
	s := Start(t, Config{Flags: []string{"--safe-browsing-url", google.URL, "--classifier", classifier.URL}, Env: Env{"HOP_SAFE_BROWSING_KEY=secret-key"}})
	s.CreateAll(t, NewLink{URL: phishingPage, Alias: "phish"}, NewLink{URL: shadyPage, Alias: "shady"}, NewLink{URL: page, Alias: "fine"})
	eventually(t, "the outage is logged", func() bool { return strings.Contains(s.Log(), "service=safe-browsing") })
	down.Store(false)
	awaitOutcome(t, s, "phish", gone)
	contains(t, "the warning", browse(t, s, "shady").Want(t, http.StatusOK).Body, "Advisory provided by")
	s.Visit(t, "fine").WantRedirect(t, page)
	equal(t, "the targets that Safe Browsing has judged", s.Metric(t, `hop_screened_targets_total{service="safe-browsing"}`), 3)
	equal(t, "the targets that the classifier has judged", s.Metric(t, classifierJudged), 0)
	poll(t, "the classifier's failures show", func() bool { return s.Metric(t, classifierFailed) > 0 })
	equal(t, "the number of secrets in the log", strings.Count(s.Log(), "secret-"), 0)
}

func TestG9NothingIsScreenedUnlessConfigured(t *testing.T) {
	t.Parallel()
	outside := newMockService(t, answering(http.StatusBadGateway, ""))
	s := Start(t, Config{
		Flags: []string{"--safe-browsing-url", outside.URL, "--rescreen-interval", "1s"},
		Env:   Env{"HTTP_PROXY=" + outside.URL, "HTTPS_PROXY=" + outside.URL, "NO_PROXY=", "no_proxy="},
	})
	l := s.Create(t, NewLink{URL: phishingPage})
	s.Edit(t, l.Code, Patch{URL: shadyPage})
	s.Report(t, "203.0.113.9", l.ShortURL, "phishing", "").Want(t, http.StatusOK)
	s.Click(t, 1, l.Code)
	s.AwaitClicks(t, l.Code, 1)
	s.Stop(t)
	equal(t, "the tasks that wait", s.waitingTasks(t), 0)
	equal(t, "the requests that went out", outside.requests.Load(), 0)
}
