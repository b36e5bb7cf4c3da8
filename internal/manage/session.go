package manage

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"net/mail"
	"net/netip"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"hop/internal/limit"
	"hop/internal/link"
	"hop/internal/password"
	"hop/internal/store"
)

const (
	// SessionLifetime is how long a sign-in lasts.
	SessionLifetime = 30 * 24 * time.Hour
	// MinPassword is the shortest password of a person, in characters.
	MinPassword = 10
	// Wrong passwords a minute, from one client and for one account.
	clientAttempts  = 10
	accountAttempts = 60
	maxEmail        = 254
)

// Role is what a person may do in a workspace.
type Role string

// The roles.
const (
	Viewer Role = "viewer"
	Editor Role = "editor"
	Owner  Role = "owner"
)

var roleScopes = map[Role][]Scope{Viewer: {Read}, Editor: {Read, Write, Delete}, Owner: keyScopes}

// Person is somebody who can sign in.
type Person struct {
	ID, Email, Name string
	// Admin is set for an administrator of the installation, who may act in every workspace.
	Admin, HasPassword bool
}

func viewPerson(p store.Person) Person {
	return Person{formatID(p.ID), p.Email, p.Name, p.Admin, p.Password != ""}
}

// Session is a person who has signed in.
type Session struct {
	Person
	// Workspaces are those in which they have a role.
	Workspaces []Workspace

	memberships []store.Member
	address     netip.Addr
}

var errSignedOut = link.Errorf(link.Unauthorized, "", "you are not signed in, or no longer are")

func hashToken(token string) []byte {
	hash := sha256.Sum256([]byte(token))
	return hash[:]
}

func (s *Service) readPeople(ctx context.Context, read func(*store.People) error) error {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	return s.Store.ReadPeople(ctx, read)
}

// writePeople gives write an id that nothing has yet.
func (s *Service) writePeople(ctx context.Context, write func(p *store.People, freshID link.ID) error) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout+s.Store.Allowance())
	defer cancel()
	id, err := s.Minter.ID(ctx)
	if err != nil {
		return err
	}
	return s.Store.WritePeople(ctx, func(p *store.People) error { return write(p, id) })
}

// Resume returns the session with a token. It is read each time, so a change of a role holds at once on every node.
func (s *Service) Resume(ctx context.Context, token string, from netip.Addr) (*Session, error) {
	session := &Session{address: from}
	if token == "" {
		return nil, errSignedOut
	}
	err := s.readPeople(ctx, func(p *store.People) error {
		person := p.WithSession(hashToken(token), link.Now())
		if session.Person, session.memberships = viewPerson(person), p.Memberships(person.ID); !person.Admin && len(session.memberships) == 0 {
			return errSignedOut
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, m := range session.memberships {
		session.Workspaces = append(session.Workspaces, Workspace{ID: formatID(m.Workspace), Name: m.WorkspaceName})
	}
	return session, nil
}

// ActIn returns a person as an actor in a workspace, and that workspace. An empty id means their first.
func (s *Service) ActIn(ctx context.Context, session *Session, id string) (Actor, *Workspace, error) {
	if id == "" {
		id = append(session.Workspaces, Workspace{ID: formatID(link.DefaultWorkspace)})[0].ID
	}
	actor := Actor{Workspace: parseID(id), Key: parseID(session.ID), Scopes: adminScopes, address: session.address}
	i := slices.IndexFunc(session.memberships, func(m store.Member) bool { return m.Workspace == actor.Workspace })
	switch {
	case session.Admin:
		w, err := s.findWorkspace(ctx, id, link.NotFound)
		return actor, viewWorkspace(w), err
	case i < 0:
		return Actor{}, nil, link.Errorf(link.NotFound, "", "you are not a member of this workspace; ask its owner for an invitation")
	case s.Screen.Suspended(actor.Key, actor.Workspace):
		return Actor{}, nil, link.Errorf(link.Forbidden, "", "this workspace has been suspended; ask the administrator")
	}
	actor.Scopes = roleScopes[Role(session.memberships[i].Role)]
	return actor, &session.Workspaces[i], nil
}

// enter starts a session for the person that admit returns, in the same transaction.
func (s *Service) enter(ctx context.Context, admit func(p *store.People, freshID link.ID) (store.Person, error)) (token string, err error) {
	token = rand.Text()
	return token, s.writePeople(ctx, func(p *store.People, freshID link.ID) error {
		person, err := admit(p, freshID)
		if err == nil && !person.Admin && len(p.Memberships(person.ID)) == 0 {
			err = link.Errorf(link.Forbidden, "", "%s is not a member of any workspace; ask an owner for an invitation", person.Email)
		}
		if now := link.Now(); err == nil {
			p.StartSession(hashToken(token), person.ID, now, now.Add(SessionLifetime))
		}
		return err
	})
}

var errWrongPassword = link.Errorf(link.Invalid, "password", "the email address or the password is wrong")

// SignIn returns the token of a new session.
func (s *Service) SignIn(ctx context.Context, email, typed string, from netip.Addr) (string, error) {
	proven, err := s.prove(ctx, email, typed, from)
	if err != nil {
		return "", err
	}
	return s.enter(ctx, func(p *store.People, _ link.ID) (store.Person, error) { return current(p, proven) })
}

// current returns a person whose password has been proven, unless it has changed since.
func current(p *store.People, proven store.Person) (store.Person, error) {
	if person := p.WithID(proven.ID); person.Password == proven.Password {
		return person, nil
	}
	return proven, errWrongPassword
}

// prove returns the person with an address and a password. It takes as long for an unknown address.
func (s *Service) prove(ctx context.Context, email, typed string, from netip.Addr) (person store.Person, err error) {
	if email, err = parseEmail(email); err != nil {
		return person, err
	}
	attempts := []limit.Allowance{
		{Bucket: s.Rates.Bucket("sign-in", from), PerWindow: clientAttempts},
		{Bucket: "account:" + hex.EncodeToString(hashToken(email)[:12]), PerWindow: accountAttempts},
	}
	wait := s.Rates.TakeAll(ctx, 1, attempts...)
	if wait > 0 {
		return person, tooFast(wait, "there have been too many attempts")
	}
	err = s.readPeople(ctx, func(p *store.People) error { person = p.WithEmail(email); return nil })
	right := false
	if err == nil {
		right, err = s.gate.Check(ctx, cmp.Or(person.Password, password.Nobody), typed)
	}
	if !right && err == nil {
		return person, errWrongPassword
	}
	s.Rates.TakeAll(ctx, -1, attempts...)
	return person, err
}

// SignOut ends a session, if there is one. A stranger's token costs no write.
func (s *Service) SignOut(ctx context.Context, token string) error {
	if _, err := s.Resume(ctx, token, netip.Addr{}); link.KindOf(err) == link.Unauthorized {
		return nil
	}
	return s.writePeople(ctx, func(p *store.People, _ link.ID) error {
		p.EndSession(hashToken(token))
		return nil
	})
}

// Rename changes a person's own name.
func (s *Service) Rename(ctx context.Context, session *Session, name string) error {
	name, err := link.ParseLabel("name", name, MaxName)
	if err != nil {
		return err
	}
	return s.writePeople(ctx, func(p *store.People, _ link.ID) error {
		person := p.WithID(parseID(session.ID))
		person.Name = name
		p.Put(person)
		return nil
	})
}

// ChangePassword ends all of a person's sessions, and returns the token of a new one.
func (s *Service) ChangePassword(ctx context.Context, session *Session, old, typed string) (string, error) {
	proven, err := s.prove(ctx, session.Email, old, session.address)
	if link.KindOf(err) == link.Invalid {
		err = link.Errorf(link.Invalid, "current", "this is not your password")
	}
	var hash string
	if err == nil {
		hash, err = s.newPassword(ctx, typed)
	}
	if err != nil {
		return "", err
	}
	return s.enter(ctx, func(p *store.People, _ link.ID) (store.Person, error) {
		person, err := current(p, proven)
		setPassword(p, person, hash)
		return person, err
	})
}

// setPassword shuts out whoever got in, or could, in another way.
func setPassword(p *store.People, person store.Person, hash string) {
	person.Password = hash
	p.Put(person)
	p.EndSessions(person.ID)
	p.DeletePass(0, person.Email)
}

func (s *Service) newPassword(ctx context.Context, typed string) (string, error) {
	if utf8.RuneCountInString(typed) < MinPassword {
		return "", link.Errorf(link.Invalid, "password", "a password needs at least %d characters", MinPassword)
	}
	return s.hashPassword(ctx, typed, "")
}

// foldEmail is lower case, except that the Kelvin sign and İ stay: as k and i
// they would turn one verified address into somebody else's.
func foldEmail(r rune) rune {
	if lower := unicode.ToLower(r); r < utf8.RuneSelf || lower >= utf8.RuneSelf {
		return lower
	}
	return r
}

func parseEmail(typed string) (string, error) {
	email := strings.Map(foldEmail, strings.TrimSpace(typed))
	if len(email) > maxEmail {
		return "", link.Errorf(link.Invalid, "email", "this is %d bytes long, and an email address has at most %d", len(email), maxEmail)
	}
	if address, err := mail.ParseAddress(email); err != nil || address.Address != email || !utf8.ValidString(typed) {
		return "", link.Errorf(link.Invalid, "email", "this is not an email address; write it like name@example.com")
	}
	return email, nil
}
