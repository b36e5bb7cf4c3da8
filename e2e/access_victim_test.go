package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
)

const victimCode, victimHost = "secret-name", "secret-host.example"

const victimURL = "http://" + victimHost + "/" + victimCode

var everyKeyScope = []string{"read", "write", "delete", "admin"}

// victim is a workspace with something of every kind, each with "secret-" in its name.
type victim struct {
	server           *Server
	workspace, keyID string
	// revokedKey was the victim's and strangerKey is another workspace's. Both have every scope.
	revokedKey, strangerKey string
	// idleKeyID is of a key that makes nothing, and suspensionID is on that key.
	idleKeyID, suspensionID, reportID string
	// keys has the victim's keys by their scopes.
	keys map[string]string
}

func newVictim(t *testing.T, s *Server) *victim {
	t.Helper()
	type created struct{ ID, Key string }
	post := func(key, path, body string) created {
		return decode[created](t, s.Do(t, Request{Method: http.MethodPost, Path: path, Key: key, Body: body}).Want(t, http.StatusCreated).Body)
	}
	newKey := func(name, workspace string, scopes []string) created {
		return post(s.Key, "/v1/keys", fmt.Sprintf(`{"name": %q, "workspace": %q, "scopes": %s}`, name, workspace, encode(scopes)))
	}
	v := &victim{server: s, workspace: post(s.Key, "/v1/workspaces", `{"name": "secret-workspace"}`).ID, keys: map[string]string{"installation": s.Key}}
	owner, revoked := newKey("secret-owner", v.workspace, everyKeyScope), newKey("Revoked", v.workspace, everyKeyScope)
	v.keyID, v.revokedKey, v.keys[strings.Join(everyKeyScope, " ")] = owner.ID, revoked.Key, owner.Key
	for i, scope := range everyKeyScope {
		others := slices.Delete(slices.Clone(everyKeyScope), i, i+1)
		v.keys[scope] = newKey("secret-key", v.workspace, []string{scope}).Key
		v.keys[strings.Join(others, " ")] = newKey("secret-key", v.workspace, others).Key
	}
	post(s.Key, "/v1/domains", fmt.Sprintf(`{"host": %q, "workspace": %q}`, victimHost, v.workspace))
	for _, domain := range []string{"", victimHost} {
		post(owner.Key, "/v1/links", fmt.Sprintf(`{"url": %q, "alias": %q, "domain": %q, "title": "secret-title",
			"tags": ["secret-tag", "secret-label", "common", "both"]}`, page, victimCode, domain))
		visitor := http.Header{"Host": {domain}, "User-Agent": {firefoxAgent}, "Referer": {"https://secret-referrer.example/"}}
		s.Do(t, Request{Path: "/secret-typo", Header: visitor}).Want(t, http.StatusNotFound)
		s.Do(t, Request{Path: "/" + victimCode, Header: visitor}).WantRedirect(t, page)
	}
	// One link is off, so that enabling it would show.
	s.Do(t, Request{Method: http.MethodPatch, Path: linkPath(victimCode) + "?domain=" + victimHost, Key: owner.Key, Body: `{"disabled": true}`}).Want(t, http.StatusOK)

	s.Do(t, Request{Path: "/v1/links", Key: revoked.Key}).Want(t, http.StatusOK)
	s.API(t, http.MethodDelete, "/v1/keys/"+revoked.ID, "").Want(t, http.StatusNoContent)

	v.idleKeyID = newKey("secret-idle", v.workspace, everyKeyScope).ID
	v.suspensionID = post(s.Key, "/v1/suspensions", `{"key": "`+v.idleKeyID+`", "reason": "secret-reason"}`).ID
	post(s.Key, "/v1/blocklist", `{"host": "secret-blocked.example"}`)
	post(s.Key, "/v1/verdicts", `{"url": "`+victimURL+`", "verdict": "allow", "reason": "secret-reason"}`)
	s.Report(t, "203.0.113.9", victimURL, "spam", "secret-details").Want(t, http.StatusOK)
	v.reportID = s.Reports(t)[0].ID

	s.FirstAdmin(t)
	v.strangerKey = newKey("Stranger", post(s.Key, "/v1/workspaces", `{"name": "Stranger"}`).ID, everyKeyScope).Key
	post(v.strangerKey, "/v1/links", encode(NewLink{URL: otherPage, Tags: []string{"common", "both"}}))
	poll(t, "the victim's clicks show", func() bool { return strings.Count(v.read(t, "/v1/links"), `"clicks":1`) == 2 })
	return v
}

// keyWith returns a key with just these scopes.
func (v *victim) keyWith(t *testing.T, scopes ...string) string {
	t.Helper()
	key, ok := v.keys[strings.Join(scopes, " ")]
	if !ok {
		t.Fatalf("the victim has no key with the scopes %q", scopes)
	}
	return key
}

func (v *victim) read(t *testing.T, path string) string {
	t.Helper()
	return v.server.Do(t, Request{Path: path, Key: v.server.Key, Header: http.Header{"Hop-Workspace": {v.workspace}}}).Want(t, http.StatusOK).Body
}

// state returns all that the victim has, and the installation's domains, workspaces, rulings and reports.
func (v *victim) state(t *testing.T) (all string) {
	t.Helper()
	for _, path := range []string{
		"/v1/links", linkPath(victimCode) + "/history", "/v1/tags", "/v1/keys", "/v1/domains", "/v1/workspaces",
		"/v1/blocklist", "/v1/verdicts", "/v1/suspensions", "/v1/reports",
	} {
		all += v.read(t, path)
	}
	return all
}
