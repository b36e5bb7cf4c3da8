package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestG2NamesAreNeverReused(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	deleted := []string{s.Create(t, NewLink{URL: page}).Code, s.Create(t, NewLink{URL: page, Alias: "deleted"}).Code}
	for _, code := range deleted {
		s.Delete(t, code)
	}
	expired := s.Create(t, NewLink{URL: page, Alias: "expired"}).Code
	s.Edit(t, expired, Patch{ExpiresAt: fromNow(-time.Hour)})

	check := func() {
		for _, code := range append([]string{expired}, deleted...) {
			for _, alias := range []string{code, strings.ToUpper(code)} {
				s.Do(t, s.CreateRequest(NewLink{URL: otherPage, Alias: alias})).WantProblem(t, http.StatusConflict, "alias-taken")
			}
			s.Visit(t, code).Want(t, http.StatusGone)
		}
		for _, code := range deleted {
			s.API(t, http.MethodGet, linkPath(code), "").WantProblem(t, http.StatusGone, "gone")
			s.Do(t, s.EditRequest(code, Patch{URL: otherPage, Disabled: new(false)})).WantProblem(t, http.StatusGone, "gone")
			s.Delete(t, code)
		}
	}
	check()
	s.Kill(t)
	s.Restart(t)
	check()
}

// The rows are removed so that the insert's own guard cannot hide a lease that
// was handed out twice.
func TestG2MintingNeverGoesBackAfterKill(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	issued := map[string]bool{}
	for range 3 {
		for range 20 {
			issued[s.Create(t, NewLink{URL: page}).Code] = true
		}
		s.Kill(t)
		s.Restart(t)
		db := s.SQLite(t)
		execute(t, db, `DELETE FROM links`)
		must(t, db.Close())
	}
	equal(t, "the number of different codes", len(issued), 60)
}
