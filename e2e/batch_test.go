package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

func statusesOf(outcomes []Outcome) string {
	return joined(outcomes, func(o Outcome) string { return strconv.Itoa(o.Status) })
}

func numbered(n int) (links []NewLink) {
	for i := range n {
		links = append(links, NewLink{URL: fmt.Sprint(page, "/", i)})
	}
	return links
}

func TestBatchHasAResultForEachItem(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		s.Create(t, NewLink{URL: page, Alias: "taken"})
		items := []struct{ json, want string }{
			{`{"url": "example.com/z", "alias": "zebra"}`, "201 https://example.com/z"},
			{`{"url": "hello world"}`, "400 url"},
			{`{"url": "example.com", "alias": "TAKEN"}`, "409 alias"},
			{`{"url": "https://bücher.example/größe?q=茶"}`, "201 https://xn--bcher-kva.example/gr%C3%B6%C3%9Fe?q=%E8%8C%B6"},
			{`{"url": "example.com", "alias": "Zebra"}`, "409 alias"},
			{`{"url": "example.com", "alias": "admin"}`, "400 alias"},
			{`{"url": "example.com", "alias": ""}`, "400 alias"},
			{`{"url": "example.com", "colour": "red"}`, "400 colour"},
			{`{"url": 7}`, "400 url"},
			{`null`, "400 url"},
			{`"example.com"`, "400 "},
			{`{"url": "example.com", "domain": "unknown.example"}`, "400 domain"},
			{`{"url": "example.com", "expiresAt": "2001-01-01T00:00:00Z"}`, "400 expiresAt"},
			{`{"url": "example.com/first", "alias": "ant", "reuse": true}`, "201 https://example.com/first"},
			{`{"url": "example.com/second", "alias": "ant"}`, "409 alias"},
		}
		var texts []string
		for _, item := range items {
			texts = append(texts, item.json)
		}
		outcomes := s.API(t, http.MethodPost, "/v1/links:batch", `{"links": [`+strings.Join(texts, ",")+`]}`).WantOutcomes(t)
		equal(t, "the number of results", len(outcomes), len(items))
		for i, o := range outcomes {
			equal(t, items[i].json, fmt.Sprint(o.Status, " ", o.Link.URL, o.Error.Field), items[i].want)
			if o.Status == http.StatusCreated {
				s.Visit(t, o.Link.Code).WantRedirect(t, o.Link.URL)
			}
		}
		equal(t, "the links", s.Listed(t, ""), "ant "+outcomes[3].Link.Code+" zebra taken")

		equal(t, "an empty batch's answer", strings.TrimSpace(s.Do(t, s.BatchRequest("key")).Body), `{"results":[]}`)
		for _, body := range []string{``, `{}`, `[]`, `{"links": null}`, `{"links": {}}`, `{"links": [], "more": 1}`, `{"links": [`, `{"links": []} {}`} {
			s.API(t, http.MethodPost, "/v1/links:batch", body).WantProblem(t, http.StatusBadRequest, "invalid")
		}
	})
}

func TestBatchTakesAThousandLinksAndNoMore(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		if raceDetector() {
			t.Skip("with the race detector a full batch can take longer than a write may")
		}
		client, links := s.As(s.Grant(t, NewKey{}).Key), numbered(1001)
		contains(t, "detail", s.Do(t, client.BatchRequest("", links...)).WantProblem(t, http.StatusBadRequest, "invalid").Detail, "1000")
		equal(t, "the links after a refusal", s.Listed(t, ""), "")

		outcomes := client.Batch(t, links[:1000]...)
		listed := fetch[LinkPage](t, s, "/v1/links?limit=1000")
		if len(outcomes) != 1000 || len(listed.Links) != 1000 || listed.NextCursor != "" {
			t.Fatalf("%d results and %d links with the cursor %q, want 1000 of each", len(outcomes), len(listed.Links), listed.NextCursor)
		}
		for i, o := range outcomes {
			equal(t, "a result's target", o.Link.URL, links[i].URL)
			equal(t, "the code at its place in the list", listed.Links[999-i].Code, o.Link.Code)
		}
		s.Visit(t, outcomes[999].Link.Code).WantRedirect(t, links[999].URL)
	})
}

// wantOneBatch retries a batch, in parallel on the given nodes and then once more.
func wantOneBatch(t *testing.T, nodes ...*Server) {
	t.Helper()
	s := nodes[0]
	s.Create(t, NewLink{URL: otherPage, Alias: "taken"})
	links := append(numbered(2),
		NewLink{URL: "hello world"}, NewLink{URL: page, Alias: "taken"}, NewLink{URL: otherPage, Reuse: true},
		NewLink{URL: "https://short.example/b", Alias: "a"}, NewLink{URL: "https://short.example/a", Alias: "b"}, NewLink{URL: page, Alias: "A"})
	answers := together(t, 12, func(i int) (Response, error) { return nodes[i%len(nodes)].Try(s.BatchRequest("once", links...)) })
	first := answers[0].WantOutcomes(t)
	equal(t, "the statuses", statusesOf(first), "201 201 400 409 201 201 400 409")
	for _, r := range answers {
		equal(t, "a parallel answer", r.Body, answers[0].Body)
	}
	equal(t, "the links", s.Listed(t, ""), "a "+first[1].Link.Code+" "+first[0].Link.Code+" taken")

	last := nodes[len(nodes)-1]
	last.Do(t, s.BatchRequest("once", links[:2]...)).WantProblem(t, http.StatusUnprocessableEntity, "idempotency-key-reused")
	s.Delete(t, first[0].Link.Code)
	s.Edit(t, "a", Patch{URL: page})
	later := last.Do(t, s.BatchRequest("once", links...)).WantOutcomes(t)
	equal(t, "the statuses after a deletion and an edit", statusesOf(later), "410 201 400 409 201 201 400 409")
	equal(t, "the links after that", s.Listed(t, ""), "a "+first[1].Link.Code+" taken")
}

func TestG3RetriedBatchGivesTheSameResults(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) { wantOneBatch(t, s) })
}

func TestG3RetriedBatchGivesTheSameResultsOnAnotherNode(t *testing.T) {
	a, b := twoNodes(t)
	wantOneBatch(t, a, b)
}

func TestWhollyRefusedBatchLeavesItsKeyFree(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		s.Create(t, NewLink{URL: page, Alias: "taken"})
		refused := s.BatchRequest("key", NewLink{URL: "hello world"}, NewLink{URL: page, Alias: "taken"})
		for _, r := range together(t, 8, func(int) (Response, error) { return s.Try(refused) }) {
			equal(t, "the statuses", statusesOf(r.WantOutcomes(t)), "400 409")
		}
		equal(t, "the corrected batch", statusesOf(s.Do(t, s.BatchRequest("key", numbered(2)...)).WantOutcomes(t)), "201 201")
	})
}

func TestLoopsWithinABatchAreRefused(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		hop := func(from, to string) NewLink { return NewLink{Alias: from, URL: "https://short.example/" + to} }
		s.Create(t, hop("stored", "f"))
		reusing := hop("h", "nowhere")
		reusing.Reuse = true
		for want, links := range map[string][]NewLink{
			"400":             {hop("self", "SELF")},
			"201 201 400":     {hop("a", "b"), hop("b", "c"), hop("c", "A")},
			"201 201 201":     {hop("d", "e"), hop("e", "end"), {URL: page, Alias: "end"}},
			"201 400":         {hop("f", "g"), hop("g", "stored")},
			"201 409 201 400": {reusing, hop("h", "i"), hop("i", "h"), hop("nowhere", "i")},
		} {
			equal(t, "the statuses of "+encode(links), statusesOf(s.Batch(t, links...)), want)
		}
	})
}

// wantOneTwin sends twenty creates of one target at once, with and without reuse.
func wantOneTwin(t *testing.T, nodes ...*Server) {
	t.Helper()
	for _, c := range []struct {
		request NewLink
		links   int
		tags    string
	}{
		{NewLink{URL: page, Tags: []string{"new"}, Reuse: true}, 1, "new:1"},
		{NewLink{URL: page, Tags: []string{"new"}}, 20, "new:21"},
	} {
		codes, made := map[string]bool{}, 0
		for _, r := range together(t, 20, func(i int) (Response, error) { return nodes[i%len(nodes)].Try(nodes[0].CreateRequest(c.request)) }) {
			l := r.WantLink(t, http.StatusCreated)
			if codes[l.Code] = true; !l.Reused {
				made++
			}
		}
		equal(t, "different codes, and answers that made one", [2]int{len(codes), made}, [2]int{c.links, c.links})
		equal(t, "the tags", nodes[0].TagCounts(t, ""), c.tags)
	}
}

func TestParallelCreatesWithReuseGiveOneLink(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) { wantOneTwin(t, s) })
}

func TestParallelCreatesWithReuseGiveOneLinkAcrossNodes(t *testing.T) {
	a, b := twoNodes(t)
	wantOneTwin(t, a, b)
}

func TestOnlyAnActiveLinkWithTheSameOptionsIsReused(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		s.AddDomain(t, NewDomain{Host: "a.example"})
		s.Create(t, NewLink{URL: page, Alias: "Menu", Title: "Lunch menu", Tags: []string{"food", "print"}})
		reuse := func(l NewLink) Link {
			l.Reuse = true
			return s.Create(t, l)
		}
		for _, l := range []NewLink{{URL: "EXAMPLE.com/page"}, {URL: page, Alias: "menu"}, {URL: page, Title: "Lunch menu"}, {URL: page, Tags: []string{"Food"}}} {
			equal(t, "the link for "+encode(l), reuse(l).Code, "Menu")
		}
		for _, l := range []NewLink{
			{URL: page + "/"}, {URL: page + "#top"}, {URL: page, Domain: "a.example"}, {URL: page, RedirectStatus: 301},
			{URL: page, ExpiresAt: fromNow(time.Hour)}, {URL: page, StartsAt: fromNow(-time.Hour)},
			{URL: page, Alias: "lunch"}, {URL: page, Title: "Lunch"}, {URL: page, Tags: []string{"food", "web"}},
		} {
			made, again := reuse(l), reuse(l)
			equal(t, "reusing for "+encode(l), [3]bool{made.Reused, again.Reused, made.Code == again.Code}, [3]bool{false, true, true})
		}
		scheduled := NewLink{URL: page, StartsAt: fromNow(time.Hour)}
		s.Create(t, scheduled)
		equal(t, "reusing a scheduled link", reuse(scheduled).Reused, false)

		l := reuse(NewLink{URL: otherPage})
		for what, change := range map[string]func(code string){
			"disabled":   func(code string) { s.Edit(t, code, Patch{Disabled: new(true)}) },
			"expired":    func(code string) { s.Edit(t, code, Patch{ExpiresAt: fromNow(-time.Hour)}) },
			"retargeted": func(code string) { s.Edit(t, code, Patch{URL: page + "/moved"}) },
			"deleted":    func(code string) { s.Delete(t, code) },
		} {
			change(l.Code)
			l = reuse(NewLink{URL: otherPage})
			equal(t, "reusing a link that is "+what, l.Reused, false)
		}
		equal(t, "reusing a link by its new target", reuse(NewLink{URL: page + "/moved"}).Reused, true)
	})
}

func TestReuseWithinABatchAndAmongLookalikes(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		// These aliases have the same words.
		dash, dot := NewLink{URL: otherPage, Alias: "a-b", Reuse: true}, NewLink{URL: otherPage, Alias: "a.b", Reuse: true}
		equal(t, "the results", joined(s.Batch(t, dash, dot, dot, dash), func(o Outcome) string { return fmt.Sprint(o.Link.Code, "/", o.Link.Reused) }),
			"a-b/false a.b/false a.b/true a-b/true")

		s.CreateAll(t, slices.Repeat([]NewLink{{URL: page, Title: "Spring sale"}}, 150)...)
		request := NewLink{URL: page, Title: "Spring", Reuse: true}
		first := s.Create(t, request)
		equal(t, "the link behind many that have its title's words", s.Create(t, request).Code, first.Code)
	})
}
