package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
)

func tagPath(tag string) string { return "/v1/tags/" + url.PathEscape(tag) }

func (s *Server) RenameTag(t *testing.T, from, to string) {
	t.Helper()
	s.API(t, http.MethodPatch, tagPath(from), `{"name": `+encode(to)+`}`).Want(t, http.StatusOK)
}

func TestTagsAreListedRenamedMergedAndRemoved(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		s.CreateAll(t,
			NewLink{URL: page, Alias: "a", Tags: []string{"News", "news ", "q1/2027"}},
			NewLink{URL: page, Alias: "b", Tags: []string{"news", "sale"}},
			NewLink{URL: page, Alias: "c", Tags: []string{"sale", "Été", "<b>"}},
		)
		equal(t, "the tags", s.TagCounts(t, ""), "<b>:1 news:2 q1/2027:1 sale:2 été:1")
		cursor := fetch[struct{ NextCursor string }](t, s, "/v1/tags?limit=2").NextCursor
		equal(t, "the second page", s.TagCounts(t, "limit=2&cursor="+cursor), "q1/2027:1 sale:2")
		equal(t, "the links of NEWS", s.Listed(t, "tag=NEWS"), "b a")
		equal(t, "the links of a tag's word", s.Listed(t, "tag=q1"), "")

		s.RenameTag(t, "Q1/2027", "Winter")
		s.RenameTag(t, "sale", "SALE")
		merged := s.API(t, http.MethodPatch, tagPath("news"), `{"name": "sale"}`).Want(t, http.StatusOK)
		equal(t, "the merged tag", strings.TrimSpace(merged.Body), `{"name":"sale","links":3}`)
		equal(t, "the tags after renames", s.TagCounts(t, ""), "<b>:1 sale:3 winter:1 été:1")
		equal(t, "the tags of a link that had both", encode(s.Get(t, "b").Tags), `["sale"]`)
		equal(t, "searches for an old and a new name", [2]string{s.Search(t, "news"), s.Search(t, "winter")}, [2]string{"", "a"})

		s.API(t, http.MethodDelete, tagPath("sale"), "").Want(t, http.StatusNoContent)
		s.Delete(t, "c")
		equal(t, "the tags after a removal and a deletion", s.TagCounts(t, ""), "winter:1")
		equal(t, "the links", s.Listed(t, ""), "b a")
		s.API(t, http.MethodDelete, tagPath("sale"), "").WantProblem(t, http.StatusNotFound, "not-found")
		s.API(t, http.MethodPatch, tagPath("sale"), `{"name": "x"}`).WantProblem(t, http.StatusNotFound, "not-found")
		s.API(t, http.MethodPatch, tagPath("winter"), `{"name": " "}`).WantProblem(t, http.StatusBadRequest, "invalid")
	})
}

func TestRenameOfALargeTagLosesNoParallelEdit(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		if raceDetector() {
			t.Skip("with the race detector a full step of a rename can take longer than a write may")
		}
		const edits = 10
		links := s.CreateAll(t, slices.Repeat([]NewLink{{URL: page, Tags: []string{"old"}}}, 1100)...)
		for _, r := range together(t, edits+1, func(i int) (Response, error) {
			if i == edits {
				return s.Try(Request{Method: http.MethodPatch, Path: tagPath("old"), Key: s.Key, Body: `{"name": "new"}`})
			}
			return s.Try(s.EditRequest(links[len(links)-1-100*i].Code, Patch{Title: "Edited"}))
		}) {
			r.Want(t, http.StatusOK)
		}
		equal(t, "the tags", s.TagCounts(t, ""), "new:1100")
		equal(t, "the links of the old tag", s.Listed(t, "tag=old"), "")
		equal(t, "the edited links with the new tag", len(strings.Fields(s.Listed(t, "tag=new&q=edited"))), edits)
	})
}

func TestTagStatisticsCoverTheLinksThatHaveItNow(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		sale := []string{"sale"}
		s.AddDomain(t, NewDomain{Host: "a.example"})
		s.CreateAll(t,
			NewLink{URL: page, Alias: "Menu", Tags: sale}, NewLink{URL: page, Alias: "left", Tags: sale}, NewLink{URL: page, Alias: "joined"},
			NewLink{URL: page, Alias: "deleted", Tags: sale}, NewLink{URL: page, Alias: "far", Tags: sale, Domain: "a.example"},
		)
		s.VisitAt(t, "a.example", "far").WantRedirect(t, page)
		for name, n := range map[string]int{"menu": 2, "left": 4, "joined": 8, "deleted": 16} {
			s.Click(t, n, name)
		}
		s.Click(t, 3, "menu", "User-Agent: "+previewAgent)
		s.AwaitClicks(t, "", 34)
		summary := func(query string) string {
			stats := s.Stats(t, "", query)
			return fmt.Sprintf("%d and %d bots: %v", stats.Clicks, stats.Bots, stats.TopLinks)
		}
		equal(t, "the tag", summary("tag=sale"), "23 and 3 bots: deleted 16, left 4, Menu 2, far 1")

		s.Edit(t, "left", Patch{Tags: []string{}})
		s.Edit(t, "joined", Patch{Tags: sale, Disabled: new(true)})
		s.Delete(t, "deleted")
		s.RenameTag(t, "sale", "offer")
		s.Restart(t)
		equal(t, "the tag after changes", summary("tag=Offer"), "11 and 3 bots: joined 8, Menu 2, far 1")
		equal(t, "its browsers", s.Stats(t, "", "tag=offer").Browsers.String(), "Firefox 11")
		equal(t, "the tag on one domain", summary("tag=offer&domain=a.example"), "1 and 0 bots: far 1")
		equal(t, "the tag in an earlier period", summary("tag=offer&from=2020-01-01&to=2020-01-02"), "0 and 0 bots: ")
		equal(t, "its old name", summary("tag=sale"), "0 and 0 bots: ")
	})
}
