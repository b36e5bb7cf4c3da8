package manage

import (
	"cmp"
	"context"
	"slices"

	"hop/internal/link"
	"hop/internal/store"
)

// Member is a person in a workspace.
type Member struct {
	ID, Email, Name string
	Role            Role
}

// MemberPage is a page of the addresses that are in a workspace or invited to it.
type MemberPage struct {
	Members     []Member
	Invitations []Pass
	Next
}

// PersonPage is a page of people.
type PersonPage struct {
	People []Person
	Next
}

func checkRole(role Role) error {
	if roleScopes[role] == nil {
		return link.Errorf(link.Invalid, "role", "choose owner, editor or viewer")
	}
	return nil
}

// openByEmail is open for a list in the order of email addresses.
func openByEmail(p Page) (from string, size int, err error) {
	size, err = open(p, &from)
	if _, bad := parseEmail(from); err == nil && from != "" && bad != nil {
		err = errCursor
	}
	return from, size, err
}

// Members lists the actor's workspace's.
func (s *Service) Members(ctx context.Context, actor Actor, p Page) (*MemberPage, error) {
	from, size, err := openByEmail(p)
	if err = cmp.Or(actor.Need(Admin), err); err != nil {
		return nil, err
	}
	var page MemberPage
	return &page, s.readPeople(ctx, func(p *store.People) error {
		page = MemberPage{}
		members, passes := p.Members(actor.Workspace, from, size+1), p.PassesTo(actor.Workspace, link.Now())
		var emails []string
		for _, m := range members {
			emails = append(emails, m.Email)
		}
		for _, pass := range passes {
			if pass.Email >= from {
				emails = append(emails, pass.Email)
			}
		}
		slices.Sort(emails)
		itself := func(email string) string { return email }
		emails, page.Next = pageOf(slices.Compact(emails), size, itself, itself)
		for _, m := range members {
			if slices.Contains(emails, m.Email) {
				page.Members = append(page.Members, Member{formatID(m.Person), m.Email, m.Name, Role(m.Role)})
			}
		}
		for _, pass := range passes {
			if slices.Contains(emails, pass.Email) {
				page.Invitations = append(page.Invitations, Pass{Email: pass.Email, Role: Role(pass.Role), ExpiresAt: pass.ExpiresAt.UTC()})
			}
		}
		return nil
	})
}

// SetRole changes a member's role.
func (s *Service) SetRole(ctx context.Context, actor Actor, person string, role Role) error {
	if err := checkRole(role); err != nil {
		return err
	}
	return s.setRole(ctx, actor, parseID(person), role)
}

// RemoveMember takes a person out of the workspace. Their links and keys stay.
func (s *Service) RemoveMember(ctx context.Context, actor Actor, person string) error {
	return s.setRole(ctx, actor, parseID(person), "")
}

func (s *Service) setRole(ctx context.Context, actor Actor, id link.ID, role Role) error {
	if err := actor.Need(Admin); err != nil {
		return err
	}
	return s.writePeople(ctx, func(p *store.People, _ link.ID) error {
		memberships, owners := p.Memberships(id), p.WithRole(actor.Workspace, string(Owner), 2)
		switch {
		case !slices.ContainsFunc(memberships, func(m store.Member) bool { return m.Workspace == actor.Workspace }):
			return link.Errorf(link.NotFound, "", "this person is not a member of the workspace")
		case role != Owner && len(owners) == 1 && owners[0].Person == id && !actor.Can(Installation):
			return link.Errorf(link.Conflict, "", "a workspace needs an owner; make somebody else one first")
		}
		person := p.WithID(id)
		p.SetRole(actor.Workspace, id, string(role))
		p.DeletePass(actor.Workspace, person.Email)
		if role != Owner {
			// Nobody keeps a way back in by having invited another address of theirs.
			for _, pass := range p.PassesTo(actor.Workspace, link.Now()) {
				if pass.CreatedBy == id {
					p.DeletePass(actor.Workspace, pass.Email)
				}
			}
		}
		if role == "" && len(memberships) == 1 && !person.Admin {
			p.EndSessions(id)
		}
		return nil
	})
}

// People lists everybody who has an account.
func (s *Service) People(ctx context.Context, actor Actor, p Page) (*PersonPage, error) {
	from, size, err := openByEmail(p)
	if err = cmp.Or(actor.Need(Installation), err); err != nil {
		return nil, err
	}
	var page PersonPage
	return &page, s.readPeople(ctx, func(p *store.People) error {
		page.People, page.Next = pageOf(p.From(from, size+1), size, viewPerson, func(p store.Person) string { return p.Email })
		return nil
	})
}

// SetAdmin makes a person an administrator of the installation, or ends that.
func (s *Service) SetAdmin(ctx context.Context, actor Actor, id string, admin bool) error {
	return s.changePerson(ctx, actor, id, admin, func(p *store.People, person store.Person) {
		// Left in place, their sessions would work again after an invitation.
		if !admin && len(p.Memberships(person.ID)) == 0 {
			p.EndSessions(person.ID)
		}
	})
}

// RemovePerson takes a person out of every workspace, and ends their sessions.
// Only an invitation brings them back.
func (s *Service) RemovePerson(ctx context.Context, actor Actor, id string) error {
	return s.changePerson(ctx, actor, id, false, func(p *store.People, person store.Person) {
		for _, m := range p.Memberships(person.ID) {
			p.SetRole(m.Workspace, person.ID, "")
		}
		for _, pass := range p.PassesFor(person.Email, link.Now()) {
			p.DeletePass(pass.Workspace, pass.Email)
		}
		p.EndSessions(person.ID)
	})
}

func (s *Service) changePerson(ctx context.Context, actor Actor, id string, admin bool, more func(*store.People, store.Person)) error {
	if err := actor.Need(Installation); err != nil {
		return err
	}
	return s.writePeople(ctx, func(p *store.People, _ link.ID) error {
		person := p.WithID(parseID(id))
		switch {
		case person.ID == 0:
			return link.Errorf(link.NotFound, "", "there is no such person")
		// Without one, the link that set up the first would work again.
		case person.Admin && !admin && len(p.Admins()) == 1:
			return link.Errorf(link.Conflict, "", "the installation needs an administrator; make somebody else one first")
		case !admin:
			p.DeletePassesBy(person.ID)
		}
		person.Admin = admin
		p.Put(person)
		more(p, person)
		return nil
	})
}
