package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

type shlinkPage[T any] struct {
	Data       []T
	Pagination struct{ CurrentPage, PagesCount, ItemsPerPage, TotalItems int }
}

// shlinkList returns the page that an answer has as its only member.
func shlinkList[T any](t *testing.T, s *Server, path string) (page shlinkPage[T]) {
	t.Helper()
	for _, only := range decode[map[string]shlinkPage[T]](t, s.Shlink(t, "GET "+path, "").Want(t, http.StatusOK).Body) {
		page = only
	}
	return page
}

type shlinkCode struct{ ShortCode string }

func (c shlinkCode) String() string { return c.ShortCode }

func TestShlinkListsFilterSortAndPage(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		s.AddDomain(t, NewDomain{Host: "other.example"})
		var last Link
		for _, l := range []NewLink{
			{Alias: "b", URL: page + "/3", Title: "Apple pie", Tags: []string{"x"}},
			{Alias: "gone", URL: page, Tags: []string{"x"}},
			{Alias: "a", URL: page + "/4", Title: "cherry pie", Tags: []string{"x", "y"}},
			{Alias: "D", URL: page + "/1", Title: "banana", Tags: []string{"y"}, Domain: "other.example"},
			{Alias: "c", URL: page + "/2", Title: "Date"},
		} {
			time.Sleep(2 * time.Millisecond)
			last = s.Create(t, l)
		}
		s.Delete(t, "gone")
		s.Amend(t, "b", `"maxClicks": 3`)
		s.Click(t, 3, "b")
		s.Click(t, 1, "c")
		s.Click(t, 4, "a", "User-Agent: "+previewAgent)
		s.AwaitClicks(t, "a", 4)
		s.Edit(t, "c", Patch{ExpiresAt: fromNow(-time.Hour)})
		for query, want := range map[string]string{
			"": "c D a b", "orderBy=dateCreated-ASC": "b a D c", "orderBy=shortCode-ASC": "a b c D", "orderBy=title-DESC": "c a D b", "orderBy=longUrl": "D c b a",
			"orderBy=visits-DESC": "b c D a", "orderBy=nonBotVisits-ASC": "D a c b", "orderBy=visits-DESC&tags[]=x": "b a",
			"tags[]=x": "a b", "tags[]=X&orderBy=dateCreated-ASC": "b a", "tags[0]=x&tags[1]=y": "D a b", "tags[]=x&tags[]=y&tagsMode=all": "a", "tags[]=none": "",
			"excludeTags[]=x&excludeTags[]=y": "c", "excludeTags[]=x&excludeTags[]=y&excludeTagsMode=all": "c D b",
			"searchTerm=pie": "a b", "searchTerm=pie&orderBy=dateCreated-ASC": "b a", "domain=DEFAULT": "c a b", "domain=other.example": "D",
			"excludeMaxVisitsReached=true": "c D a", "excludePastValidUntil=true": "D a b", "excludePastValidUntil=false": "c D a b",
			"startDate=2001-01-01T00:00:00+02:00&endDate=9999-01-01": "c D a b", "endDate=1901-01-01": "", "startDate=9999-01-01": "",
			"endDate=" + last.CreatedAt.Format(time.RFC3339): "c D a b", "startDate=" + last.CreatedAt.Add(time.Second).Format(time.RFC3339): "",
		} {
			var got []shlinkCode
			for n, pages := 1, 1; n <= pages; n++ {
				p := shlinkList[shlinkCode](t, s, fmt.Sprint("/short-urls?itemsPerPage=3&page=", n, "&", query))
				got, pages = append(got, p.Data...), p.Pagination.PagesCount
				equal(t, "the total of "+query, p.Pagination.TotalItems, len(strings.Fields(want)))
			}
			equal(t, "the list of "+query, joined(got, shlinkCode.String), want)
		}
		contains(t, "a page past the end", s.Shlink(t, "GET /short-urls?page=9", "").Body, `"data":[]`)

		for query, want := range map[string]string{"": "x y", "orderBy=tag-DESC": "y x", "searchTerm=Y": "y", "orderBy=visits-ASC": "y x", "itemsPerPage=1&page=2": "y"} {
			type info struct{ Tag string }
			equal(t, "the tags of "+query, joined(shlinkList[info](t, s, "/tags/stats?"+query).Data, func(i info) string { return i.Tag }), want)
		}

		type visit struct{ VisitedURL string }
		var visits []visit
		for n := 1; n <= 2; n++ {
			p := shlinkList[visit](t, s, fmt.Sprint("/visits/non-orphan?itemsPerPage=3&page=", n))
			visits = append(visits, p.Data...)
			equal(t, "the number of visits", p.Pagination.TotalItems, 4)
		}
		equal(t, "the visits to b", strings.Count(fmt.Sprint(visits), "https://short.example/b"), 3)
		equal(t, "the robots' visits", shlinkList[visit](t, s, "/short-urls/a/visits").Pagination.TotalItems, 4)
	})
}

func TestShlinkPagesOfLongLists(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		links := make([]NewLink, 1300)
		for i := range links {
			links[i].URL = page
		}
		made := s.CreateAll(t, links...)
		all := shlinkList[shlinkCode](t, s, "/short-urls?itemsPerPage=-1").Pagination
		equal(t, "the pages of all links", [3]int{all.ItemsPerPage, all.PagesCount, all.TotalItems}, [3]int{1000, 2, 1300})
		const filtered = "/short-urls?excludeTags[]=x&itemsPerPage=200&page="
		equal(t, "the first page's count", shlinkList[shlinkCode](t, s, filtered+"1").Pagination.TotalItems, 1200)
		last := shlinkList[shlinkCode](t, s, filtered+"7")
		equal(t, "the last page's count", last.Pagination.TotalItems, 1300)
		equal(t, "the last page", fmt.Sprint(last.Data), fmt.Sprint(shlinkList[shlinkCode](t, s, "/short-urls?itemsPerPage=100&page=13").Data))

		// Visits of too many links are refused rather than listed in part.
		s.Pipeline(t, 1001, func(i int) string { return head(http.MethodGet, "/"+made[i].Code, "User-Agent: "+firefoxAgent) })
		eventually(t, "the clicks show", func() bool { return fetch[Stats](t, s, "/v1/stats").Clicks == 1001 })
		s.Shlink(t, "GET /visits/non-orphan", "").WantShlinkError(t, http.StatusBadRequest, "invalid-data")
	})
}

func TestShlinkCountsRobotsForEachLinkAndTag(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		links := make([]NewLink, 100)
		for i := range links {
			links[i] = NewLink{URL: page, Alias: fmt.Sprint("n", i), Tags: []string{fmt.Sprint("t", i%2)}}
		}
		s.CreateAll(t, links...)
		s.Click(t, 5, "n0")
		for name, n := range map[string]int{"n0": 1, "n40": 2, "n41": 3, "n99": 4} {
			s.Click(t, n, name, "User-Agent: "+previewAgent)
		}
		type counted struct {
			ShortCode, Tag string
			VisitsSummary  struct{ NonBots, Bots int }
		}
		visited := func(path string) (found []string) {
			for _, c := range shlinkList[counted](t, s, path).Data {
				if v := c.VisitsSummary; v.NonBots+v.Bots > 0 {
					found = append(found, fmt.Sprint(c.ShortCode, c.Tag, v))
				}
			}
			return found
		}
		eventually(t, "the tags have every click", func() bool { return fmt.Sprint(visited("/tags/stats")) == "[t0{5 3} t1{0 7}]" })
		equal(t, "the links' visits", fmt.Sprint(visited("/short-urls?itemsPerPage=100&orderBy=shortCode-ASC")), "[n0{5 1} n40{0 2} n41{0 3} n99{0 4}]")
	})
}

func TestShlinkCountsThousandsOfTagsThatShareLinks(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		// With these and "all" there are more tags than a page holds.
		links := make([]NewLink, 250)
		for i := range links {
			links[i] = NewLink{URL: page, Alias: fmt.Sprint("n", i), Tags: []string{"all"}}
			for n := range 40 {
				links[i].Tags = append(links[i].Tags, fmt.Sprintf("t%d-%02d", i, n))
			}
		}
		s.CreateAll(t, links...)
		s.Click(t, 3, "n7")
		s.Click(t, 2, "n8")
		s.Click(t, 4, "n8", "User-Agent: "+previewAgent)
		s.AwaitClicks(t, "n7", 3)
		s.AwaitClicks(t, "n8", 6)
		type counted struct {
			Tag           string
			VisitsSummary struct{ NonBots, Bots int }
		}
		for order, want := range map[string]string{
			"tag-ASC": "[{all {5 4}} {t0-00 {0 0}}]", "visits-DESC": "[{all {5 4}} {t8-00 {2 4}}]", "nonBotVisits-DESC": "[{all {5 4}} {t7-00 {3 0}}]",
		} {
			equal(t, "the first tags by "+order, fmt.Sprint(shlinkList[counted](t, s, "/tags/stats?orderBy="+order).Data[:2]), want)
		}
	})
}

func TestShlinkFindsATagInAnyCaseAndNormalForm(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	s.Create(t, NewLink{URL: page, Tags: []string{"cafés", "cafes"}})
	equal(t, "the tags", fmt.Sprint(shlinkList[string](t, s, "/tags?searchTerm=CAFE%CC%81").Data), "[cafés]")
}
