package e2e

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"hop/internal/testbed"
)

// accessRow is a valid request about the victim's things. Its method, path and
// scope are those that the server publishes for the operation.
type accessRow struct {
	// operation is an operationId, "mcp" and a tool's name, or a path under /metrics.
	operation string
	// id fills the path's parameter.
	id, query, body string
	// stranger is the status for another workspace's key.
	stranger int
}

// accessRows is in an order in which all can succeed.
func accessRows(v *victim) []accessRow {
	const (
		code, onOwnDomain = victimCode, "?domain=" + victimHost
		named             = `{"code": "` + code + `"}`
		reused            = `{"url": "` + page + `", "reuse": true}`
		ownDomain         = `{"url": "` + page + `", "domain": "` + victimHost + `"}`
	)
	return []accessRow{
		{operation: "listLinks", stranger: 200},
		{operation: "listLinks", query: "?q=secret", stranger: 200},
		{operation: "listLinks", query: "?sort=clicks&tag=common", stranger: 200},
		{operation: "listLinks", query: onOwnDomain, stranger: 200},
		{operation: "exportLinks", stranger: 200},
		{operation: "exportLinks", query: "?format=csv&tag=common", stranger: 200},
		{operation: "exportLinks", query: onOwnDomain, stranger: 200},
		{operation: "getLink", id: code, stranger: 404},
		{operation: "getLink", id: code, query: onOwnDomain, stranger: 404},
		{operation: "getLink", id: "https:%2F%2F" + victimHost + "%2F" + code, stranger: 404},
		{operation: "getHistory", id: code, stranger: 404},
		{operation: "dryRun", id: code, body: `{}`, stranger: 404},
		{operation: "getQRCode", id: code, stranger: 404},
		{operation: "getLinkStats", id: code, stranger: 404},
		{operation: "listClicks", id: code, stranger: 404},
		{operation: "listClicks", id: code, query: "?format=csv", stranger: 404},
		{operation: "getStats", stranger: 200},
		{operation: "getStats", query: "?tag=common", stranger: 200},
		{operation: "getStats", query: onOwnDomain, stranger: 200},
		{operation: "listTags", stranger: 200},
		{operation: "listKeys", stranger: 200},
		{operation: "listDomains", stranger: 200},
		{operation: "listWorkspaces", stranger: 403},
		{operation: "/metrics", stranger: 403},
		{operation: "/metrics/heap", stranger: 403},
		{operation: "/metrics/profile", query: "?seconds=1", stranger: 403},

		{operation: "mcp find", body: `{}`, stranger: 200},
		{operation: "mcp find", body: `{"q": "secret", "sort": "clicks"}`, stranger: 200},
		{operation: "mcp get", body: named, stranger: 404},
		{operation: "mcp dry_run", body: named, stranger: 404},
		{operation: "mcp qr_code", body: named, stranger: 404},
		{operation: "mcp statistics", body: named, stranger: 404},
		{operation: "mcp statistics", body: `{}`, stranger: 200},
		{operation: "mcp statistics", body: `{"tag": "common"}`, stranger: 200},
		{operation: "mcp statistics", body: `{"domain": "` + victimHost + `"}`, stranger: 200},
		{operation: "mcp shorten", body: reused, stranger: 200},
		{operation: "mcp shorten", body: ownDomain, stranger: 403},
		{operation: "mcp edit", body: `{"code": "` + code + `", "title": "Changed"}`, stranger: 404},
		{operation: "mcp disable", body: named, stranger: 404},
		{operation: "mcp enable", body: `{"code": "` + code + `", "domain": "` + victimHost + `"}`, stranger: 404},

		{operation: "listFeeds", stranger: 403},
		{operation: "listBlockedHosts", stranger: 403},
		{operation: "blockHost", body: `{"host": "evil.example"}`, stranger: 403},
		{operation: "unblockHost", id: "secret-blocked.example", stranger: 403},
		{operation: "listReports", stranger: 403},
		{operation: "dismissReport", id: v.reportID, stranger: 403},
		{operation: "listVerdicts", stranger: 403},
		{operation: "listVerdicts", query: "?url=" + victimURL, stranger: 403},
		{operation: "withdrawVerdict", query: "?url=" + victimURL, stranger: 403},
		{operation: "setVerdict", body: `{"url": "` + victimURL + `", "verdict": "warn"}`, stranger: 403},
		{operation: "listSuspensions", stranger: 403},
		{operation: "liftSuspension", id: v.suspensionID, stranger: 403},
		{operation: "suspend", body: `{"key": "` + v.idleKeyID + `"}`, stranger: 403},

		{operation: "createLink", body: reused, stranger: 201},
		{operation: "createLink", body: ownDomain, stranger: 403},
		{operation: "createLinks", body: `{"links": [` + reused + `, ` + ownDomain + `]}`, stranger: 200},
		{operation: "importLinks", body: `{"links": [` + ownDomain + `, {"url": "` + otherPage + `", "code": "` + code + `", "clicks": 5}]}`, stranger: 200},
		{operation: "editLink", id: code, body: `{"url": "` + otherPage + `"}`, stranger: 404},
		{operation: "renameTag", id: "secret-tag", body: `{"name": "renamed"}`, stranger: 404},
		{operation: "renameTag", id: "common", body: `{"name": "usual"}`, stranger: 200},
		{operation: "removeTag", id: "secret-label", stranger: 404},
		{operation: "removeTag", id: "both", stranger: 204},
		{operation: "deleteLink", id: code, stranger: 404},
		{operation: "createKey", body: `{"name": "New", "scopes": ["admin"], "workspace": "` + v.workspace + `"}`, stranger: 403},
		{operation: "revokeKey", id: v.keyID, stranger: 404},
		{operation: "createWorkspace", body: `{"name": "New"}`, stranger: 403},
		{operation: "renameWorkspace", id: v.workspace, body: `{"name": "Renamed"}`, stranger: 403},
		{operation: "resetPassword", body: `{"email": "admin@example.com"}`, stranger: 403},
		{operation: "addDomain", body: `{"host": "new.example"}`, stranger: 403},
		{operation: "editDomain", id: victimHost, body: `{"workspace": null}`, stranger: 403},
		{operation: "removeDomain", id: victimHost, stranger: 403},
	}
}

func TestEveryOperationChecksKeyScopeAndWorkspace(t *testing.T) {
	t.Parallel()
	flags := []string{"--feeds", writeFeed(t, "secret-feed", "listed.example\n")}
	t.Run("SQLite", func(t *testing.T) {
		t.Parallel()
		walkAccess(t, Start(t, Config{Flags: flags}))
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		drill(t)
		walkAccess(t, StartCluster(t, 1, testbed.Database(t), flags...).Nodes[0])
	})
}

func walkAccess(t *testing.T, s *Server) {
	v := newVictim(t, s)
	rows, operations := accessRows(v), publishedOperations(t, s)
	for name := range operations {
		if !slices.ContainsFunc(rows, func(row accessRow) bool { return row.operation == name }) {
			t.Errorf("%s has no row in accessRows; add one", name)
		}
	}
	before := v.state(t)
	for _, row := range rows {
		t.Run("refused/"+row.operation, func(t *testing.T) {
			op, published := operations[row.operation]
			if !published {
				t.Fatal("the server has no such operation")
			}
			others := slices.DeleteFunc(slices.Clone(everyKeyScope), func(scope string) bool { return scope == op.scope })
			for _, caller := range []struct {
				name, key, workspace string
				want                 int
			}{
				{"no key", "", v.workspace, http.StatusUnauthorized},
				{"a revoked key", v.revokedKey, "", http.StatusUnauthorized},
				{"every other scope", v.keyWith(t, others...), "", http.StatusForbidden},
				{"a stranger", v.strangerKey, "", row.stranger},
				{"a stranger who names the workspace", v.strangerKey, v.workspace, http.StatusForbidden},
			} {
				answer := op.send(t, s, row, caller.key, caller.workspace)
				equal(t, "the status for "+caller.name, answer.Status, caller.want)
				if leaks := disclosed(row, answer); len(leaks) > 0 {
					t.Errorf("%s sees %q in %.1000s", caller.name, leaks, answer.Body)
				}
			}
			equal(t, "the victim's state", v.state(t), before)
		})
	}
	// The control: each row works with just its scope, and what it does would have been noticed.
	for _, row := range rows {
		t.Run("allowed/"+row.operation, func(t *testing.T) {
			op := operations[row.operation]
			answer := op.send(t, s, row, v.keyWith(t, op.scope), v.workspace)
			if answer.Status/100 != 2 {
				t.Fatalf("status is %d: %.500s", answer.Status, answer.Body)
			}
			after := v.state(t)
			if after == before && len(disclosed(row, answer)) == 0 && !strings.HasPrefix(row.operation, "/metrics") {
				t.Errorf("this row neither shows nor changes anything of the victim's: %.500s", answer.Body)
			}
			before = after
		})
	}
}

// victimTraces matches the victim's names and texts, its clicks, a tag's count that includes its links,
// a QR code, a dry run and a link that resets a password.
var victimTraces = regexp.MustCompile(`secret-[a-z]+|"(clicks|visitors)":[1-9]|"links":[2-9]|(<|u003c)svg |"reasons"|/admin/join`)

// disclosed returns what an answer tells of the victim, beyond what the request said.
func disclosed(row accessRow, answer Response) []string {
	return slices.DeleteFunc(victimTraces.FindAllString(answer.Body, -1), func(trace string) bool {
		return strings.Contains(row.id+row.query+row.body, trace)
	})
}

// publishedOperation is a route, or a tool.
type publishedOperation struct{ method, path, tool, scope string }

// publishedOperations returns all that takes a key.
func publishedOperations(t *testing.T, s *Server) map[string]publishedOperation {
	t.Helper()
	operations := map[string]publishedOperation{}
	for _, path := range []string{"/metrics", "/metrics/heap", "/metrics/profile"} {
		operations[path] = publishedOperation{path: path, scope: "installation"}
	}
	type document struct {
		Paths map[string]map[string]struct {
			OperationID string
			Security    []struct{ Key []string }
		}
	}
	for path, methods := range decode[document](t, s.Visit(t, "v1/openapi.json").Want(t, http.StatusOK).Body).Paths {
		for method, op := range methods {
			if len(op.Security) != 1 || len(op.Security[0].Key) != 1 {
				t.Fatalf("%s %s does not name one scope", method, path)
			}
			operations[op.OperationID] = publishedOperation{method: strings.ToUpper(method), path: path, scope: op.Security[0].Key[0]}
		}
	}
	for tool, err := range connectAgent(t, s, "/mcp", s.Key, nil).Tools(t.Context(), nil) {
		must(t, err)
		scope := regexp.MustCompile(`Needs the (\w+) scope`).FindStringSubmatch(tool.Description)
		if scope == nil {
			t.Fatalf("the tool %s does not name its scope", tool.Name)
		}
		operations["mcp "+tool.Name] = publishedOperation{tool: tool.Name, scope: scope[1]}
	}
	return operations
}

var pathParameter = regexp.MustCompile(`\{\w+\}`)

// send gives a tool's error the status of its problem document.
func (op publishedOperation) send(t *testing.T, s *Server, row accessRow, key, workspace string) Response {
	t.Helper()
	r := Request{Method: op.method, Path: pathParameter.ReplaceAllLiteralString(op.path, row.id) + row.query, Key: key, Header: http.Header{}, Body: row.body}
	if op.tool != "" {
		r = rpcRequest(key, `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "`+op.tool+`", "arguments": `+row.body+`}}`)
	}
	if workspace != "" {
		r.Header.Set("Hop-Workspace", workspace)
	}
	answer := s.Do(t, r)
	if op.tool == "" || answer.Status != http.StatusOK {
		return answer
	}
	type message struct {
		Result struct {
			IsError bool
			Content []struct{ Text string }
		}
	}
	switch result := decode[message](t, answer.Body).Result; {
	case len(result.Content) != 1:
		t.Fatalf("this is not a tool's result: %.500s", answer.Body)
	case result.IsError:
		answer.Status = decode[Problem](t, result.Content[0].Text).Status
	}
	return answer
}
