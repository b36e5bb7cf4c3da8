package e2e

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"
)

// In each of these lists the first is common and the last is rare.
var (
	modelWords   = []string{"sale", "salmon", "news", "newsletter", "salt", "map", "maple", "go", "zebra"}
	modelTags    = []string{"print", "web", "news", "spring sale", "tv"}
	modelDomains = []string{"short.example", "a.example", "b.example"}
	modelStates  = []string{"active", "disabled", "scheduled", "expired"}
)

// catalogue is a model of one workspace, which answers a list by reading every link.
type catalogue struct {
	*rand.Rand
	server *Server
	// links are in the order of their creation.
	links  []*Link
	clicks int
}

func (c *catalogue) pick(from []string) string {
	i := 0
	for i < len(from)-1 && c.IntN(2) == 0 {
		i++
	}
	return from[i]
}

func (c *catalogue) describe(l *Link) {
	l.URL = "https://" + c.pick(modelWords) + ".test/" + c.pick(modelWords)
	l.Title, l.Tags = c.pick(modelWords)+" "+c.pick(modelWords), []string{}
	for range c.IntN(3) {
		l.Tags = append(l.Tags, c.pick(modelTags))
	}
	slices.Sort(l.Tags)
	l.Tags = slices.Compact(l.Tags)
}

func (c *catalogue) create(t *testing.T, n int) {
	t.Helper()
	var requests []NewLink
	for range n {
		l := &Link{Domain: c.pick(modelDomains), State: "active"}
		c.describe(l)
		// Generated codes would put words into the links that the seed does not decide.
		l.Code = fmt.Sprintf("%s-%d-%x", c.pick(modelWords), len(c.links), c.Uint32())
		if l.ShortURL = "https://" + l.Domain + "/" + l.Code; c.IntN(20) == 0 {
			l.StartsAt, l.State = fromNow(time.Hour), "scheduled"
		}
		c.links = append(c.links, l)
		requests = append(requests, NewLink{URL: l.URL, Alias: l.Code, Domain: l.Domain, Title: l.Title, Tags: l.Tags, StartsAt: l.StartsAt})
	}
	c.server.CreateAll(t, requests...)
}

// change edits, deletes or visits one link.
func (c *catalogue) change(t *testing.T) {
	t.Helper()
	i := c.IntN(len(c.links))
	if c.IntN(4) == 0 { // so that some links meet many changes
		i %= 20
	}
	l, s := c.links[i], c.server
	switch n := c.IntN(10); {
	case n < 5 && l.State == "active":
		clicks := 1 + c.IntN(4)
		for range clicks {
			s.VisitAt(t, l.Domain, l.Code).WantRedirect(t, l.URL)
		}
		l.Clicks, c.clicks = l.Clicks+clicks, c.clicks+clicks
	case n < 7:
		c.describe(l)
		s.Edit(t, l.ShortURL, Patch{URL: l.URL, Title: l.Title, Tags: l.Tags})
	case n < 9:
		l.State = modelStates[c.IntN(len(modelStates))]
		s.API(t, http.MethodPatch, linkPath(l.ShortURL), map[string]string{
			"active":    `{"disabled": false, "startsAt": "2001-01-01T00:00:00Z", "expiresAt": "2999-01-01T00:00:00Z"}`,
			"disabled":  `{"disabled": true}`,
			"scheduled": `{"disabled": false, "startsAt": "2998-01-01T00:00:00Z", "expiresAt": null}`,
			"expired":   `{"disabled": false, "startsAt": null, "expiresAt": "2002-01-01T00:00:00Z"}`,
		}[l.State]).Want(t, http.StatusOK)
	default:
		s.Delete(t, l.ShortURL)
		c.links = slices.Delete(c.links, i, i+1)
	}
}

// renameTag merges one of the rarer tags into another.
func (c *catalogue) renameTag(t *testing.T) {
	t.Helper()
	from, to, used := modelTags[3+c.IntN(2)], modelTags[c.IntN(3)], false
	for _, l := range c.links {
		if i := slices.Index(l.Tags, from); i >= 0 {
			l.Tags[i], used = to, true
			l.Tags = slices.Compact(slices.Sorted(slices.Values(l.Tags)))
		}
	}
	if used {
		c.server.RenameTag(t, from, to)
	}
}

func (c *catalogue) tagCounts() (counts []string) {
	for _, tag := range slices.Sorted(slices.Values(modelTags)) {
		if n := len(c.list(url.Values{"tag": {tag}})); n > 0 {
			counts = append(counts, fmt.Sprint(tag, ":", n))
		}
	}
	return counts
}

func (c *catalogue) searchText() string {
	word, other := modelWords[c.IntN(len(modelWords))], c.pick(modelWords)
	return []string{word, word + " ", word[:min(3, len(word))], word + ".test", word + "-" + other, word + " " + other, word + " " + other[:2]}[c.IntN(7)]
}

var toSpaces = strings.NewReplacer("://", " ", ".", " ", "/", " ", "-", " ")

func searchFinds(text string, l *Link) bool {
	fields := " " + toSpaces.Replace(strings.Join(append([]string{l.Code, l.URL, l.Title}, l.Tags...), " , ")) + " "
	parts := strings.Fields(text)
	for i, part := range parts {
		phrase := " " + toSpaces.Replace(part)
		if open := i == len(parts)-1 && !strings.HasSuffix(text, " ") && len(phrase)-strings.LastIndex(phrase, " ") > 3; !open {
			phrase += " "
		}
		if !strings.Contains(fields, phrase) {
			return false
		}
	}
	return true
}

func (c *catalogue) list(q url.Values) (found []Link) {
	for _, l := range slices.Backward(c.links) {
		if cmp.Or(q.Get("domain"), l.Domain) == l.Domain && cmp.Or(q.Get("state"), l.State) == l.State &&
			(!q.Has("tag") || slices.Contains(l.Tags, q.Get("tag"))) && searchFinds(q.Get("q"), l) {
			found = append(found, *l)
		}
	}
	if q.Get("sort") == "clicks" {
		slices.SortStableFunc(found, func(a, b Link) int { return b.Clicks - a.Clicks })
	}
	return found
}

// wantList reads a whole list, in pages that start small and grow.
func (c *catalogue) wantList(t *testing.T, q url.Values) {
	t.Helper()
	want := c.list(q)
	var got []Link
	for size, cursor := 1+c.IntN(12), ""; ; size = min(size*(2+c.IntN(10)), 1000) {
		p := fetch[LinkPage](t, c.server, fmt.Sprint("/v1/links?", q.Encode(), "&limit=", size, "&cursor=", cursor))
		left := len(want) - len(got)
		if got, cursor = append(got, p.Links...), p.NextCursor; len(p.Links) != min(size, left) || (cursor != "") != (size < left) {
			t.Fatalf("%s: a page of %d has %d links and the cursor %q, with %d left to list", q.Encode(), size, len(p.Links), cursor, left)
		} else if cursor == "" {
			break
		}
	}
	// Links with the same number of clicks may come in any order, unless it is zero.
	unseen := map[string]bool{}
	summary := func(l Link) string {
		return fmt.Sprint(l.ShortURL, " ", l.URL, " ", l.Title, l.Tags, l.State, l.Clicks)
	}
	for _, l := range want {
		unseen[summary(l)] = true
	}
	for i, l := range got {
		tie := q.Get("sort") == "clicks" && l.Clicks > 0 && l.Clicks == want[i].Clicks
		if !unseen[summary(l)] || (l.Code != want[i].Code && !tie) {
			t.Fatalf("%s: link %d is %s, want %s", q.Encode(), i, summary(l), summary(want[i]))
		}
		delete(unseen, summary(l))
	}
}

// wantEveryCombination tries each set of filters with both sorts.
func (c *catalogue) wantEveryCombination(t *testing.T) {
	t.Helper()
	for set := range 1 << 4 {
		for _, sort := range []string{"newest", "clicks"} {
			q := url.Values{"sort": {sort}}
			for i, filter := range [][2]string{
				{"q", c.searchText()}, {"tag", c.pick(modelTags)}, {"domain", c.pick(modelDomains)}, {"state", c.pick(modelStates)},
			} {
				if set&(1<<i) != 0 {
					q.Set(filter[0], filter[1])
				}
			}
			c.wantList(t, q)
		}
	}
}

func TestListsAgreeWithAModel(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		for _, host := range modelDomains[1:] {
			s.AddDomain(t, NewDomain{Host: host})
		}
		tenant, _ := s.Tenant(t)
		c, other := &catalogue{Rand: seeded(t, 0), server: s}, &catalogue{Rand: seeded(t, 1), server: tenant}
		// The last round has more links than a search reads in any one step.
		rounds := []int{60, 600, 2400}
		if raceDetector() {
			rounds = rounds[:2]
		}
		for _, links := range rounds {
			for range 4 {
				c.create(t, links/4)
				other.create(t, 10)
				for range min(links/4, 40) {
					c.change(t)
				}
				other.change(t)
			}
			c.renameTag(t)
			s.AwaitClicks(t, "", c.clicks)
			equal(t, "the tags", s.TagCounts(t, ""), strings.Join(c.tagCounts(), " "))
			c.wantEveryCombination(t)
			// These end with a common prefix, and few of the links that have their other words match.
			for _, text := range []string{"test-test-sal", "test.zebra sal", "test zebra-sal"} {
				c.wantList(t, url.Values{"q": {text}})
			}
		}
	})
}
