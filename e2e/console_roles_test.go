package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"
)

// consoleRow is a page of the victim's workspace, or with fields a valid action on it.
type consoleRow struct {
	// least is the lowest role that may.
	least, page string
	fields      []string
}

func (row consoleRow) send(t *testing.T, d *Desk, path string) Response {
	t.Helper()
	if slices.Contains(row.fields, "file") {
		return d.Upload(t, path, row.fields...)
	}
	return d.Send(t, path, row.fields...)
}

// consoleRows is in an order in which all can succeed.
func consoleRows(v *victim, member string) []consoleRow {
	const named, short = "?code=" + victimCode, "https://short.example/" + victimCode
	row := func(least, page string, fields ...string) consoleRow {
		if len(fields) > 0 {
			fields = append([]string{"confirmed", "1", "do"}, fields...)
		}
		return consoleRow{least, page, fields}
	}
	var rows []consoleRow
	for least, pages := range map[string][]string{
		"viewer": {"links", "link" + named, "qr" + named, "csv" + named, "overview", "account", "tags", "domains", "import", "export?format=csv", "export?format=jsonl"},
		"editor": {"edit" + named},
		"owner":  {"keys", "members"},
		"admin":  {"workspaces", "people", "blocklist", "reports", "verdicts", "suspensions", "health"},
	} {
		for _, page := range pages {
			rows = append(rows, row(least, page))
		}
	}
	return append(rows,
		row("viewer", "account", "rename", "name", "Renamed"),
		row("editor", "links", "shorten", "url", otherPage),
		row("editor", "import", "check", "file", otherPage),
		row("editor", "import", "import", "file", otherPage),
		row("editor", "links", "tag", "link", short, "bulkTags", "new"),
		row("editor", "links", "untag", "link", short, "bulkTags", "new"),
		row("editor", "links", "disable", "link", short),
		row("editor", "links", "enable", "link", short),
		row("editor", "link"+named, "disable"),
		row("editor", "link"+named, "enable"),
		row("editor", "tags", "rename", "tag", "secret-tag", "to", "renamed"),
		row("editor", "tags", "remove", "tag", "both"),
		row("owner", "keys", "add", "name", "New", "scopes", "read"),
		row("owner", "keys", "revoke", "id", v.keyID),
		row("owner", "members", "invite", "email", "new@example.com", "role", "owner"),
		row("owner", "members", "withdraw", "label", "new@example.com"),
		row("owner", "members", "role", "id", member, "to", "editor"),
		row("admin", "people", "promote", "id", member),
		row("admin", "people", "demote", "id", member),
		row("admin", "people", "reset", "label", "member@example.com"),
		row("owner", "members", "remove", "id", member),
		row("admin", "people", "remove", "id", member),
		row("admin", "blocklist", "add", "host", "evil.example"),
		row("admin", "blocklist", "remove", "row", "evil.example"),
		row("admin", "reports", "dismiss", "id", v.reportID),
		row("admin", "reports", "block", "url", otherPage),
		row("admin", "reports", "warn", "url", otherPage),
		row("admin", "reports", "allow", "url", otherPage),
		row("admin", "verdicts", "block", "url", otherPage),
		row("admin", "verdicts", "warn", "url", otherPage),
		row("admin", "verdicts", "allow", "url", otherPage),
		row("admin", "verdicts", "withdraw", "url", otherPage),
		row("admin", "suspensions", "lift", "id", v.suspensionID),
		row("admin", "reports", "suspend", "key", v.idleKeyID),
		row("editor", "edit"+named, "save", "url", otherPage, "redirectStatus", "302"),
		row("editor", "link"+named, "delete"),
		row("admin", "domains", "add", "host", "new.example"),
		row("admin", "domains", "save", "row", victimHost),
		row("admin", "domains", "remove", "row", victimHost),
		row("admin", "workspaces", "add", "name", "New"),
		row("admin", "workspaces", "rename", "workspace", v.workspace, "to", "Renamed"),
		row("admin", "workspaces", "suspend", "workspace", v.workspace),
	)
}

func TestEveryPageAndActionChecksTheRole(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		v, admin, nobody := newVictim(t, s), s.NewDesk(), s.NewDesk()
		admin.SignIn(t, adminEmail, usualPassphrase).Want(t, http.StatusSeeOther)
		roles, desks := []string{"viewer", "editor", "owner", "admin"}, map[string]*Desk{"admin": admin}
		for _, role := range roles[:3] {
			desks[role] = admin.Admit(t, v.workspace, role+"@example.com", role)
		}
		stranger := admin.Admit(t, "1", "stranger@example.com", "owner")
		admin.Admit(t, v.workspace, "member@example.com", "viewer")
		members := workspacePage(v.workspace, "members")
		state := func() string { return v.state(t) + admin.Read(t, members) + admin.Read(t, firstPeople) }

		for _, row := range consoleRows(v, admin.PersonID(t, members, "member@example.com")) {
			path, before := workspacePage(v.workspace, row.page), state()
			what := row.page + " " + encode(row.fields)
			contains(t, "the way from "+what, row.send(t, nobody, path).Want(t, http.StatusSeeOther).Header.Get("Location"), "/admin/signin?")
			refused := row.send(t, stranger, path)
			equal(t, "a stranger's status for "+what, refused.Status, http.StatusNotFound)
			equal(t, "a stranger seeing something in "+what, strings.Contains(refused.Body, "secret-"), false)
			if strings.Contains(row.page, victimCode) {
				equal(t, "the status in their own workspace for "+what, stranger.Send(t, workspacePage("1", row.page), row.fields...).Status, http.StatusNotFound)
			}
			for _, role := range roles[:slices.Index(roles, row.least)] {
				equal(t, "the status of "+role+" for "+what, row.send(t, desks[role], path).Status, http.StatusForbidden)
			}
			equal(t, "nothing having changed by "+what, state() == before, true)

			answer := row.send(t, desks[row.least], path)
			if answer.Status != http.StatusOK && (row.fields == nil || answer.Status != http.StatusSeeOther) {
				t.Errorf("the status of %s for %s is %d", row.least, what, answer.Status)
			}
			equal(t, "being sent to sign in by "+what, strings.Contains(answer.Header.Get("Location"), "signin"), false)
		}
		contains(t, "a suspended workspace", desks["owner"].Send(t, members).Want(t, http.StatusForbidden).Body, "suspended")
	})
}

func TestOnlyAdministratorsExceedTheDefaultRate(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{Flags: []string{"--key-rate-limit", "2"}})
	admin, keys := s.FirstAdmin(t), workspacePage("1", "keys")
	admin.Send(t, keys, "do", "add", "name", "Fast", "scopes", "write", "rateLimit", "3").Want(t, http.StatusOK)
	owner := admin.Admit(t, "1", "owner@example.com", "owner")
	equal(t, "the status for a higher rate", owner.Send(t, keys, "do", "add", "name", "Fast", "scopes", "write", "rateLimit", "3").Status, http.StatusBadRequest)
	owner.Send(t, keys, "do", "add", "name", "Usual", "scopes", "write").Want(t, http.StatusOK)
	for i, want := range []int{http.StatusSeeOther, http.StatusSeeOther, http.StatusTooManyRequests} {
		equal(t, "the status of a create", owner.Send(t, firstLinks, "do", "shorten", "url", page+encode(i)).Status, want)
	}
}
