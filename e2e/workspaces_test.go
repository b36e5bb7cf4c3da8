package e2e

import (
	"net/http"
	"testing"
)

func TestWorkspacesAreIsolated(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		ours, _ := s.Tenant(t)
		theirs, _ := s.Tenant(t)
		request := NewLink{URL: page, Title: "Spring", Tags: []string{"sale"}, Reuse: true, IdempotencyKey: "same"}
		our, their := ours.Create(t, request), theirs.Create(t, request)
		if our.Code == their.Code || their.Reused {
			t.Fatalf("another workspace got %s through reuse or the idempotency key", our.Code)
		}
		equal(t, "our retry", ours.Create(t, request).Code, our.Code)
		request.IdempotencyKey = ""
		equal(t, "their reuse", theirs.Create(t, request).Code, their.Code)
		theirs.Create(t, NewLink{URL: otherPage, Alias: "secret", Tags: []string{"hidden"}})
		s.Do(t, ours.CreateRequest(NewLink{URL: otherPage, Alias: "secret", Reuse: true})).WantProblem(t, http.StatusConflict, "alias-taken")

		s.Click(t, 2, our.Code)
		s.Click(t, 5, their.Code)
		s.VisitAt(t, "short.example", "secrte").Want(t, http.StatusNotFound)
		theirs.AwaitClicks(t, "", 5)
		ours.AwaitClicks(t, "", 2)
		eventually(t, "the admin key sees the unknown name", func() bool { return s.Stats(t, "", "").UnknownNames.String() == "secrte 1" })
		for _, query := range []string{"", "tag=sale", "domain=short.example"} {
			stats := ours.Stats(t, "", query)
			equal(t, "clicks for "+query, stats.Clicks, 2)
			equal(t, "top links for "+query, stats.TopLinks.String(), our.Code+" 2")
			equal(t, "unknown names for "+query, stats.UnknownNames.String(), "")
			equal(t, "the first workspace's clicks for "+query, s.Stats(t, "", query).Clicks, 0)
		}
		for _, query := range []string{"", "q=spring", "tag=sale", "domain=short.example", "state=active", "sort=clicks", "sort=clicks&limit=1"} {
			equal(t, "our list for "+query, ours.Listed(t, query), our.Code)
			equal(t, "the first workspace's list for "+query, s.Listed(t, query), "")
		}
		equal(t, "a search for their short URL", ours.Search(t, their.ShortURL), "")
		ours.API(t, http.MethodGet, linkPath(their.ShortURL), "").WantProblem(t, http.StatusNotFound, "not-found")

		equal(t, "our tags", ours.TagCounts(t, ""), "sale:1")
		ours.API(t, http.MethodDelete, "/v1/tags/hidden", "").WantProblem(t, http.StatusNotFound, "not-found")
		ours.API(t, http.MethodPatch, "/v1/tags/sale", `{"name": "hidden"}`).Want(t, http.StatusOK)
		equal(t, "our tags after a rename", ours.TagCounts(t, ""), "hidden:1")
		ours.API(t, http.MethodDelete, "/v1/tags/hidden", "").Want(t, http.StatusNoContent)
		equal(t, "their tags", theirs.TagCounts(t, ""), "hidden:1 sale:1")

		// A tombstone tells no more than a link does.
		theirs.Delete(t, "secret")
		for _, r := range []Request{ours.DeleteRequest("secret"), {Path: linkPath("secret") + "/history", Key: ours.Key}} {
			s.Do(t, r).WantProblem(t, http.StatusNotFound, "not-found")
		}
	})
}

func TestOnlyTheAdminKeyActsInOtherWorkspaces(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		tenant, workspace := s.Tenant(t)
		in := func(id string, r Request) Response {
			r.Header = http.Header{"Hop-Workspace": {id}}
			return s.Do(t, r)
		}
		in(workspace, s.CreateRequest(NewLink{URL: page, Alias: "given"})).Want(t, http.StatusCreated)
		in(workspace, tenant.CreateRequest(NewLink{URL: page, Alias: "own"})).Want(t, http.StatusCreated)
		in("1", tenant.CreateRequest(NewLink{URL: page})).WantProblem(t, http.StatusForbidden, "forbidden")
		for _, id := range []string{"999", "0", "-1", "first"} {
			in(id, s.CreateRequest(NewLink{URL: page})).WantProblem(t, http.StatusBadRequest, "invalid")
		}
		equal(t, "the tenant's links", tenant.Listed(t, ""), "own given")
		equal(t, "the first workspace's links", s.Listed(t, ""), "")

		other := s.Grant(t, NewKey{})
		tenant.API(t, http.MethodDelete, "/v1/keys/"+other.ID, "").WantProblem(t, http.StatusNotFound, "not-found")
		keys := fetch[keyPage](t, tenant, "/v1/keys").Keys
		equal(t, "the workspaces of the tenant's keys", joined(keys, func(k APIKey) string { return k.Workspace }), workspace)
		s.API(t, http.MethodDelete, "/v1/keys/"+keys[0].ID, "").Want(t, http.StatusNoContent)
		tenant.API(t, http.MethodGet, "/v1/links", "").Want(t, http.StatusUnauthorized)
	})
}

func TestWorkspacesAreListedAndRenamed(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		_, id := s.Tenant(t)
		s.API(t, http.MethodPatch, "/v1/workspaces/"+id, `{"name": "Sales"}`).Want(t, http.StatusOK)
		s.API(t, http.MethodPatch, "/v1/workspaces/"+id, `{"name": " "}`).WantProblem(t, http.StatusBadRequest, "invalid")
		s.API(t, http.MethodPatch, "/v1/workspaces/2", `{"name": "New"}`).WantProblem(t, http.StatusNotFound, "not-found")
		type workspacePage struct {
			Workspaces []struct{ ID, Name string }
			NextCursor string
		}
		first := fetch[workspacePage](t, s, "/v1/workspaces?limit=1")
		equal(t, "the first page", encode(first.Workspaces), `[{"ID":"1","Name":"Default"}]`)
		equal(t, "the second page", encode(fetch[workspacePage](t, s, "/v1/workspaces?limit=1&cursor="+first.NextCursor)),
			`{"Workspaces":[{"ID":"`+id+`","Name":"Sales"}],"NextCursor":""}`)
	})
}
