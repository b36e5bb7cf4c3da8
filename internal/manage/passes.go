package manage

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"net/netip"
	"slices"
	"strings"
	"time"

	"hop/internal/link"
	"hop/internal/store"
)

const (
	invitationLifetime = 7 * 24 * time.Hour
	resetLifetime      = 24 * time.Hour
	// maxInvitations is how many a workspace can have open.
	maxInvitations = 200
	// JoinPath takes a pass's token, in the console.
	JoinPath = "/admin/join?token="
)

// PassKind is what a secret link is for.
type PassKind string

// The kinds of pass.
const (
	Setup      PassKind = "setup"
	Invitation PassKind = "invitation"
	Reset      PassKind = "reset"
)

// Pass is a secret link that works once. Whoever makes it hands it over, so no mail server is needed.
type Pass struct {
	URL       string    `json:"url" doc:"Shown this once."`
	Email     string    `json:"email"`
	ExpiresAt time.Time `json:"expiresAt"`

	Kind PassKind `json:"-"`
	Role Role     `json:"-"`
	// Workspace is a name.
	Workspace   string `json:"-"`
	workspaceID string
	// Known is set if an invitation's address has an account.
	Known bool `json:"-"`
}

var errNoPass = link.Errorf(link.NotFound, "", "this link has been used, has expired or is not whole; ask for a new one")

// setupToken follows from the admin key, so it needs no write and only whoever runs the server can have it.
func (s *Service) setupToken() string {
	mac := hmac.New(sha256.New, s.adminKey[:])
	mac.Write(s.Rates.Secret[:])
	return base32.StdEncoding.EncodeToString(mac.Sum(nil)[:20])
}

func (s *Service) passURL(token string) string {
	return s.Domains.Latest().Default().URL + JoinPath + token
}

// SetupToken returns the token that makes the first administrator, or "" if there is one.
func (s *Service) SetupToken(ctx context.Context) (token string, err error) {
	err = s.readPeople(ctx, func(p *store.People) error {
		if len(p.Admins()) == 0 {
			token = s.setupToken()
		}
		return nil
	})
	return token, err
}

// pass returns what a token is good for.
func (s *Service) pass(p *store.People, token string) (store.Pass, PassKind, error) {
	if hmac.Equal([]byte(token), []byte(s.setupToken())) && len(p.Admins()) == 0 {
		return store.Pass{Workspace: link.DefaultWorkspace, Role: string(Owner), Vouched: true}, Setup, nil
	}
	switch pass := p.Pass(hashToken(token), link.Now()); {
	case pass.ID == 0:
		return pass, "", errNoPass
	case pass.Workspace == 0:
		return pass, Reset, nil
	default:
		return pass, Invitation, nil
	}
}

// OpenPass says what a token is good for, without using it up.
func (s *Service) OpenPass(ctx context.Context, token string) (*Pass, error) {
	var view Pass
	var workspace link.ID
	err := s.readPeople(ctx, func(p *store.People) error {
		pass, kind, err := s.pass(p, token)
		view = Pass{Email: pass.Email, Kind: kind, Role: Role(pass.Role), Known: kind == Invitation && p.WithEmail(pass.Email).ID != 0}
		workspace = pass.Workspace
		return err
	})
	if err == nil && workspace != 0 {
		var w store.Workspace
		w, err = s.findWorkspace(ctx, formatID(workspace), link.NotFound)
		view.Workspace, view.workspaceID = w.Name, formatID(workspace)
	}
	return &view, err
}

// Joining is what somebody enters with a pass. Email is only for the set-up.
type Joining struct{ Token, Email, Name, Password string }

// Join uses up a pass, and returns the token of a new session and the id of any
// workspace that the pass was for. Somebody who has an account accepts an
// invitation with its password, or from their own session.
func (s *Service) Join(ctx context.Context, session *Session, j Joining, from netip.Addr) (token, workspace string, err error) {
	opened, err := s.OpenPass(ctx, j.Token)
	if err != nil {
		return "", "", err
	}
	var proven store.Person
	want := store.Person{Email: opened.Email}
	if opened.Kind == Setup {
		want.Email, err = parseEmail(j.Email)
	}
	if err == nil && !opened.Known && opened.Kind != Reset {
		want.Name, err = link.ParseLabel("name", j.Name, MaxName)
	}
	switch {
	case err != nil:
	case !opened.Known:
		want.Password, err = s.newPassword(ctx, j.Password)
	case session == nil || session.Email != want.Email:
		proven, err = s.prove(ctx, want.Email, j.Password, from)
	}
	if err != nil {
		return "", "", err
	}
	token, err = s.enter(ctx, func(p *store.People, freshID link.ID) (store.Person, error) {
		pass, kind, err := s.pass(p, j.Token)
		person := p.WithEmail(want.Email)
		if err == nil && kind == Invitation && opened.Known != (person.ID != 0) {
			err = link.Errorf(link.Conflict, "", "this address has just got an account; open the link again")
		}
		if err == nil && proven.ID != 0 {
			_, err = current(p, proven)
		}
		if err != nil {
			return person, err
		}
		if !opened.Known {
			person.ID, person.Email, person.Name = cmp.Or(person.ID, freshID), want.Email, cmp.Or(want.Name, person.Name)
			person.Admin, person.Vouched = person.Admin || kind == Setup, pass.Vouched
			setPassword(p, person, want.Password)
		}
		accept(p, person, pass)
		if kind == Reset && len(p.Memberships(person.ID)) == 0 {
			// Somebody who is invited back needs a password to accept, and a workspace to get a password.
			for _, invitation := range p.PassesFor(person.Email, link.Now()) {
				accept(p, person, invitation)
			}
		}
		return person, nil
	})
	return token, opened.workspaceID, err
}

// accept never takes away from a role that the person has.
func accept(p *store.People, person store.Person, pass store.Pass) {
	p.DeletePass(pass.Workspace, pass.Email)
	if pass.Workspace != 0 && !slices.ContainsFunc(p.Memberships(person.ID), func(m store.Member) bool {
		return m.Workspace == pass.Workspace && len(roleScopes[Role(m.Role)]) >= len(roleScopes[Role(pass.Role)])
	}) {
		p.SetRole(pass.Workspace, person.ID, pass.Role)
	}
}

// Identity is what an OpenID provider has said of somebody.
type Identity struct {
	Issuer, Subject, Email, Name string
	EmailVerified                bool
}

// SignInAs returns the token of a new session for somebody who is known, has
// been invited, or has an address in one of the open domains.
func (s *Service) SignInAs(ctx context.Context, id Identity) (string, error) {
	if id.Subject == "" {
		return "", link.Errorf(link.Forbidden, "", "your provider has not said who you are")
	}
	email, err := parseEmail(id.Email)
	verified := err == nil && id.EmailVerified
	name, err := link.ParseLabel("", id.Name, MaxName)
	if err != nil {
		name = email
	}
	return s.enter(ctx, func(p *store.People, freshID link.ID) (store.Person, error) {
		identity := id.Issuer + " " + id.Subject
		person := p.WithIdentity(identity)
		if person.ID == 0 && !verified {
			return person, link.Errorf(link.Forbidden, "", "your provider has not verified your email address")
		}
		var passes []store.Pass
		if verified {
			passes = slices.DeleteFunc(p.PassesFor(email, link.Now()), func(pass store.Pass) bool { return pass.Workspace == 0 })
		}
		if person.ID == 0 {
			switch person = p.WithEmail(email); {
			case person.Identity != "" && strings.HasPrefix(person.Identity, id.Issuer+" "):
				return person, link.Errorf(link.Forbidden, "", "%s belongs to another account at your provider; ask the administrator", email)
			case person.ID == 0 && len(passes) == 0 && !slices.Contains(s.OpenDomains, email[strings.LastIndexByte(email, '@')+1:]):
				return person, link.Errorf(link.Forbidden, "", "%s has not been invited; ask an owner for an invitation", email)
			case person.ID == 0:
				if person = (store.Person{ID: freshID, Email: email, Name: name}); len(passes) == 0 {
					passes = []store.Pass{{Workspace: link.DefaultWorkspace, Role: string(s.OpenRole)}}
				}
			case !person.Vouched:
				// Any owner can invite any address, and then take the invitation themselves.
				person.Password = ""
				setPassword(p, person, "")
			}
			person.Identity, person.Vouched = identity, true
			p.Put(person)
		}
		for _, pass := range passes {
			accept(p, person, pass)
		}
		return person, nil
	})
}

// Invite makes a link with which somebody joins the actor's workspace.
func (s *Service) Invite(ctx context.Context, actor Actor, email string, role Role) (*Pass, error) {
	if err := cmp.Or(actor.Need(Admin), checkRole(role)); err != nil {
		return nil, err
	}
	pass := store.Pass{Workspace: actor.Workspace, Role: string(role)}
	return s.addPass(ctx, actor, email, pass, invitationLifetime, func(p *store.People, _ string) error {
		if len(p.PassesTo(actor.Workspace, link.Now())) >= maxInvitations {
			return link.Errorf(link.Invalid, "email", "a workspace has at most %d open invitations; withdraw some", maxInvitations)
		}
		return nil
	})
}

// NewReset names somebody who has lost their password.
type NewReset struct {
	Email string `json:"email" example:"name@example.com"`
}

// ResetPassword makes a link with which somebody chooses a new password. An owner
// cannot, because the account may open other workspaces too.
func (s *Service) ResetPassword(ctx context.Context, actor Actor, request NewReset) (*Pass, error) {
	if err := actor.Need(Installation); err != nil {
		return nil, err
	}
	return s.addPass(ctx, actor, request.Email, store.Pass{}, resetLifetime, func(p *store.People, email string) error {
		if p.WithEmail(email).ID == 0 {
			return link.Errorf(link.NotFound, "email", "nobody has the address %s here", email)
		}
		return nil
	})
}

func (s *Service) addPass(ctx context.Context, actor Actor, email string, pass store.Pass, lifetime time.Duration, check func(*store.People, string) error) (_ *Pass, err error) {
	if pass.Email, err = parseEmail(email); err != nil {
		return nil, err
	}
	token := rand.Text()
	pass.Vouched, pass.CreatedBy, pass.ExpiresAt = actor.Can(Installation), actor.Key, link.Now().Add(lifetime)
	view := &Pass{URL: s.passURL(token), Email: pass.Email, ExpiresAt: pass.ExpiresAt.UTC()}
	return view, s.writePeople(ctx, func(p *store.People, freshID link.ID) error {
		err := check(p, pass.Email)
		if pass.ID = freshID; err == nil {
			p.AddPass(pass, hashToken(token))
		}
		return err
	})
}

// WithdrawInvitation makes an invitation's link useless.
func (s *Service) WithdrawInvitation(ctx context.Context, actor Actor, email string) error {
	email, err := parseEmail(email)
	if err = cmp.Or(actor.Need(Admin), err); err != nil {
		return err
	}
	return s.writePeople(ctx, func(p *store.People, _ link.ID) error {
		p.DeletePass(actor.Workspace, email)
		return nil
	})
}
