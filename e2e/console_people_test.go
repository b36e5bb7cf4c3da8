package e2e

import (
	"net/http"
	"strings"
	"testing"
)

func TestInvitationsWorkOnce(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		const email = "editor@example.com"
		admin, editor := s.FirstAdmin(t), s.NewDesk()
		replaced, withdrawn := admin.Invite(t, "1", email, "owner"), admin.Invite(t, "1", "viewer@example.com", "viewer")
		pass := admin.Invite(t, "1", "Editor@Example.com", "editor")
		admin.Submit(t, firstMembers, "do", "withdraw", "label", "viewer@example.com")
		contains(t, "the invitation", editor.Read(t, pass), email)
		editor.Submit(t, pass, joining("chosen@example.com", usualPassphrase)...)
		contains(t, "the account", editor.Read(t, workspacePage("1", "account")), email)
		for _, spent := range []string{replaced, withdrawn, pass} {
			s.NewDesk().Send(t, spent, joining(email, usualPassphrase)...).Want(t, http.StatusNotFound)
		}

		// An invitation is no way into an account that exists.
		_, second := s.Tenant(t)
		pass = admin.Invite(t, second, email, "owner")
		s.NewDesk().Send(t, pass, joining(email, otherPassphrase)...).Want(t, http.StatusBadRequest)
		admin.Send(t, pass, "do", "join").Want(t, http.StatusBadRequest)
		equal(t, "where accepting leads", s.NewDesk().Submit(t, pass, joining(email, usualPassphrase)...), workspacePage(second, "links"))

		editor.Submit(t, admin.Invite(t, second, email, "viewer"), "do", "join")
		contains(t, "the members, for one who is still an owner", editor.Read(t, workspacePage(second, "members")), email)
		wantOneWinner(t, admin.Invite(t, "1", "viewer@example.com", "viewer"), s)
	})
}

func TestInvitationsAndResetsExpire(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	admin, db := s.FirstAdmin(t), s.SQLite(t)
	invitation, reset := admin.Invite(t, "1", "viewer@example.com", "viewer"), passIn(t, s.CLI(t, "reset-password", adminEmail).OK(t))
	const dayPasses = `UPDATE passes SET expires_at = expires_at - 86400000`
	execute(t, db, dayPasses)
	admin.Send(t, reset, joining(adminEmail, otherPassphrase)...).Want(t, http.StatusNotFound)
	execute(t, db, dayPasses+" * 5")
	admin.Read(t, invitation)
	execute(t, db, dayPasses)
	admin.Send(t, invitation, joining("", usualPassphrase)...).Want(t, http.StatusNotFound)
	equal(t, "listing the invitation", strings.Contains(admin.Read(t, firstMembers), "viewer@example.com"), false)
}

func TestResetPasswordLetsAnAdministratorBackIn(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		old, d, env := s.FirstAdmin(t), s.NewDesk(), Env{"HOP_URL=" + s.URL, "HOP_KEY=" + s.Key}
		Run(t, env, "reset-password", "unknown@example.com").WantFailure(t, 3, "nobody has the address")
		Run(t, Env{env[0], "HOP_KEY=" + s.Grant(t, NewKey{}).Key}, "reset-password", adminEmail).WantFailure(t, 4, "admin key")
		printed := Run(t, env, "reset-password", adminEmail).OK(t)
		pass := passIn(t, printed)
		equal(t, "the output", printed, "https://short.example"+pass)
		equal(t, "the session holding until the link is used", old.SignedIn(t), true)

		d.Submit(t, pass, "do", "join", "password", otherPassphrase)
		contains(t, "the list of people", d.Read(t, firstPeople), adminEmail)
		equal(t, "the old session holding", old.SignedIn(t), false)
		old.Send(t, pass, "do", "join", "password", usualPassphrase).Want(t, http.StatusNotFound)
		old.SignIn(t, adminEmail, usualPassphrase).Want(t, http.StatusBadRequest)
		old.SignIn(t, adminEmail, otherPassphrase).Want(t, http.StatusSeeOther)
	})
}

func TestRemovedPersonComesBackOnlyByInvitation(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		const email = "owner@example.com"
		admin, d := s.FirstAdmin(t), s.NewDesk()
		owner := admin.Admit(t, "1", email, "owner")
		owner.Submit(t, firstLinks, "do", "shorten", "url", page, "alias", "menu")
		spare := owner.Invite(t, "1", "spare@example.com", "owner")
		admin.Submit(t, firstMembers, "do", "remove", "id", admin.PersonID(t, firstMembers, email), "confirmed", "1")
		d.Send(t, spare).Want(t, http.StatusNotFound)

		type history struct {
			History []struct{ By struct{ Type, Name string } }
		}
		by := fetch[history](t, s, linkPath("menu")+"/history").History[0].By
		equal(t, "the link's maker", by.Type+" "+by.Name, "person owner")
		contains(t, "the link's page", admin.Read(t, workspacePage("1", "link?code=menu")), ">owner<")

		reset := passIn(t, admin.Send(t, firstPeople, "do", "reset", "label", email).Body)
		d.Send(t, reset, "do", "join", "password", otherPassphrase).Want(t, http.StatusForbidden)
		admin.Invite(t, "1", email, "viewer")
		d.Submit(t, reset, "do", "join", "password", otherPassphrase)
		d.Read(t, firstLinks)
		d.Send(t, firstMembers).Want(t, http.StatusForbidden)
		equal(t, "the session from before holding", owner.SignedIn(t), false)
	})
}

func TestLastOwnerAndLastAdministratorStay(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		admin := s.FirstAdmin(t)
		_, workspace := s.Tenant(t)
		owner, members := admin.Admit(t, workspace, "owner@example.com", "owner"), workspacePage(workspace, "members")
		ownerID, adminID := owner.PersonID(t, members, "owner@example.com"), admin.PersonID(t, firstPeople, adminEmail)
		owner.Send(t, members, "do", "role", "id", ownerID, "to", "editor").Want(t, http.StatusConflict)
		owner.Send(t, members, "do", "remove", "id", ownerID, "confirmed", "1").Want(t, http.StatusConflict)
		owner.Send(t, members, "do", "role", "id", adminID, "to", "owner").Want(t, http.StatusNotFound)
		for _, do := range []string{"demote", "remove"} {
			admin.Send(t, firstPeople, "do", do, "id", adminID, "confirmed", "1").Want(t, http.StatusConflict)
		}

		admin.Submit(t, firstPeople, "do", "promote", "id", ownerID, "confirmed", "1")
		desks, ids := []*Desk{admin, owner}, []string{adminID, ownerID}
		answers := together(t, 2, func(i int) (Response, error) {
			return desks[i].Try(firstPeople, "do", "demote", "id", ids[i], "confirmed", "1")
		})
		equal(t, "the sum of the statuses when both step down at once", answers[0].Status+answers[1].Status, http.StatusSeeOther+http.StatusConflict)
	})
}

func TestSessionsOfAFormerAdministratorDoNotComeBack(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	const email = "former@example.com"
	admin := s.FirstAdmin(t)
	former := admin.Admit(t, "1", email, "viewer")
	id := admin.PersonID(t, firstPeople, email)
	admin.Submit(t, firstPeople, "do", "promote", "id", id, "confirmed", "1")
	admin.Submit(t, firstMembers, "do", "remove", "id", id, "confirmed", "1")
	former.Read(t, firstLinks)
	admin.Submit(t, firstPeople, "do", "demote", "id", id, "confirmed", "1")
	admin.Admit(t, "1", email, "viewer")
	equal(t, "the old session holding", former.SignedIn(t), false)
}
