package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"
)

// writeOutage checks a server that cannot write from the call of begin until
// the call of what that returns.
func writeOutage(t *testing.T, s *Server, cause string, begin func() (end func())) {
	t.Helper()
	acknowledged := map[string]string{}
	for _, alias := range []string{"cached", "cold"} {
		acknowledged[s.Create(t, NewLink{URL: page, Alias: alias}).Code] = page
	}
	s.Visit(t, "cached").WantRedirect(t, page)
	checkLinks := func() {
		for code, target := range acknowledged {
			s.Visit(t, code).WantRedirect(t, target)
		}
	}

	end := begin()
	// A disk may have room for a few more.
	var refused NewLink
	for i := 0; refused.URL == ""; i++ {
		if i == 200 {
			t.Fatal("writes keep succeeding")
		}
		l := NewLink{URL: fmt.Sprintf("%s/%d", page, i), IdempotencyKey: fmt.Sprint("key-", i)}
		if r := s.Do(t, s.CreateRequest(l)); r.Status == http.StatusServiceUnavailable {
			refused = l
		} else {
			acknowledged[r.WantLink(t, http.StatusCreated).Code] = l.URL
		}
	}
	// The edit is large, so that it cannot fit where the create did not.
	for _, request := range []Request{s.CreateRequest(refused), s.EditRequest("cached", Patch{URL: targetOfLength(8192)})} {
		start := time.Now()
		r := s.Do(t, request)
		if took := time.Since(start); took > 2*time.Second {
			t.Errorf("the refusal took %v, and two seconds are promised", took)
		}
		contains(t, "detail", r.WantProblem(t, http.StatusServiceUnavailable, "unavailable").Detail, cause)
		equal(t, "Retry-After", r.Header.Get("Retry-After"), "2")
	}
	checkLinks()
	s.Visit(t, "unknown").Want(t, http.StatusNotFound)

	end()
	acknowledged[s.Create(t, refused).Code] = refused.URL
	acknowledged["cached"] = s.Edit(t, "cached", Patch{URL: otherPage}).URL
	checkLinks()
	s.Kill(t)
	s.Restart(t)
	checkLinks()
	equal(t, "the number of stored links", s.storedLinks(t), len(acknowledged))
}

func TestLockedDatabaseStopsOnlyWrites(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	writeOutage(t, s, "locked", func() func() {
		db := s.SQLite(t)
		execute(t, db, `BEGIN IMMEDIATE`)
		return func() {
			execute(t, db, `ROLLBACK`)
			must(t, db.Close())
		}
	})
}
