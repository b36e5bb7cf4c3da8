package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

// wantHistory reads a link's history in pages of several sizes, and compares a line for each event.
func wantHistory(t *testing.T, s *Server, code string, since time.Time, want ...string) {
	t.Helper()
	type historyPage struct {
		History []struct {
			At      time.Time
			Action  string
			By      struct{ Type, Name string }
			Changes []struct {
				Field    string
				From, To json.RawMessage
			}
		}
		NextCursor string
	}
	for _, size := range []int{1, 2, len(want), 50} {
		var lines []string
		for cursor, until := "", time.Now(); len(lines) <= len(want); {
			p := fetch[historyPage](t, s, fmt.Sprint(linkPath(code), "/history?limit=", size, "&cursor=", cursor))
			for _, e := range p.History {
				line := e.Action + " by " + e.By.Type + " " + e.By.Name
				for _, c := range e.Changes {
					line += fmt.Sprintf(", %s %s to %s", c.Field, c.From, c.To)
				}
				if e.At.Before(since) || e.At.After(until) {
					t.Errorf("%s at %v, want from %v to %v", line, e.At, since, until)
				}
				lines, until = append(lines, line), e.At
			}
			if cursor = p.NextCursor; cursor == "" {
				break
			}
		}
		equal(t, fmt.Sprint("the history in pages of ", size), strings.Join(lines, "\n"), strings.Join(want, "\n"))
	}
}

func TestHistorySaysWhoChangedWhatAndWhen(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		start, key := fromNow(0), s.Grant(t, NewKey{Name: "Script"})
		script := s.As(key.Key)
		code := script.Create(t, NewLink{URL: page, Alias: "team/Docs", Tags: []string{"old"}}).Code
		wantHistory(t, s, code, start, "created by key Script")

		s.Edit(t, code, Patch{URL: otherPage + "?a&b", Title: "<b>"})
		s.Edit(t, code, Patch{Title: "<b>"})
		s.Do(t, s.EditRequest(code, Patch{Title: "Refused", RedirectStatus: 200})).Want(t, http.StatusBadRequest)
		script.API(t, http.MethodPatch, linkPath(code), `{"disabled": true, "redirectStatus": 307, "expiresAt": "2999-01-01T01:00:00+01:00"}`).Want(t, http.StatusOK)
		script.API(t, http.MethodPatch, "/v1/tags/old", `{"name": "new"}`).Want(t, http.StatusOK)
		s.API(t, http.MethodDelete, "/v1/keys/"+key.ID, "").Want(t, http.StatusNoContent)
		wantHistory(t, s, "TEAM/docs", start,
			`edited by key Script, tags ["old"] to ["new"]`,
			`edited by key Script, expiresAt null to "2999-01-01T00:00:00Z", redirectStatus 302 to 307, disabled false to true`,
			`edited by admin Admin key, url "`+page+`" to "`+otherPage+`?a&b", title "" to "<b>"`,
			"created by key Script")

		// A deletion keeps who and when, and nothing that described the link.
		s.Delete(t, code)
		s.Delete(t, code)
		wantHistory(t, s, code, start, "deleted by admin Admin key", "edited by key Script", "edited by key Script", "edited by admin Admin key", "created by key Script")
		s.API(t, http.MethodGet, linkPath("missing")+"/history", "").WantProblem(t, http.StatusNotFound, "not-found")
		s.API(t, http.MethodGet, linkPath(code)+"/history?cursor=x", "").WantProblem(t, http.StatusBadRequest, "invalid")
	})
}

func TestHistoryOfParallelEditsHasNoGap(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		const edits = 8
		code := s.Create(t, NewLink{URL: page}).Code
		for _, r := range together(t, edits, func(i int) (Response, error) {
			return s.Try(s.EditRequest(code, Patch{Title: fmt.Sprint("Title ", i)}))
		}) {
			r.Want(t, http.StatusOK)
		}
		events := fetch[struct {
			History []struct{ Changes []struct{ From, To string } }
		}](t, s, linkPath(code)+"/history").History
		if len(events) != edits+1 {
			t.Fatalf("the history has %d events, want %d", len(events), edits+1)
		}
		title := s.Get(t, code).Title
		for _, e := range events[:edits] {
			equal(t, "the title that an edit left", e.Changes[0].To, title)
			title = e.Changes[0].From
		}
		equal(t, "the first title", title, "")
	})
}
