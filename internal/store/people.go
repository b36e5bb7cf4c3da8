package store

import (
	"context"
	"errors"

	"hop/internal/link"
)

// peopleCounter is locked by each change to people, so that they happen one at a time.
const peopleCounter = "people"

// Person is somebody who can sign in. The row stays when they are removed, because histories name them.
type Person struct {
	ID          link.ID
	Email, Name string
	// Password is a slow hash, or empty.
	Password string
	// Identity is the OpenID provider's issuer and subject, or empty.
	Identity string
	// Vouched is set if an administrator or the provider stands for the email address.
	Vouched, Admin bool
}

// Member is a person's role in a workspace.
type Member struct {
	Workspace, Person link.ID
	Role              string
	// These are only read.
	WorkspaceName, Email, Name string
}

// Pass is a secret link that works once: an invitation or, without a workspace, a reset of a password.
type Pass struct {
	ID, Workspace link.ID
	Email, Role   string
	Vouched       bool
	CreatedBy     link.ID
	ExpiresAt     link.Time
}

// People is a transaction on people, their sessions and their passes. After an
// error its methods do nothing, and the transaction ends with that error.
type People struct {
	ctx     context.Context
	session session
	err     error
	// region is the database's own. Unless it is the first, only sessions can be written.
	region       int
	sessionsOnly bool
}

var errNotFirst = errors.New("only the first region writes people")

// ReadPeople runs fn, which must not write.
func (s *Store) ReadPeople(ctx context.Context, fn func(*People) error) error {
	return run(ctx, s.readers, loose, func(c session) error { return (&People{ctx: ctx, session: c}).run(fn) })
}

// WritePeople runs fn, perhaps more than once, in a transaction that nothing else on people overlaps.
func (s *Store) WritePeople(ctx context.Context, fn func(*People) error) error {
	write := func(sessionsOnly bool) func(context.Context, *tx) error {
		return func(ctx context.Context, t *tx) error {
			_, err := t.lease(ctx, peopleCounter, 1)
			return (&People{ctx, t, err, t.region, sessionsOnly}).run(fn)
		}
	}
	// People can sign in and out while the first region is away.
	if !s.IsFirst() {
		if err := s.write(ctx, write(true)); !errors.Is(err, errNotFirst) {
			return err
		}
	}
	return s.writeCommon(ctx, write(false))
}

func (p *People) run(fn func(*People) error) error {
	if err := fn(p); p.err == nil {
		return err
	}
	return p.err
}

func (p *People) exec(query string, values ...any) {
	if p.sessionsOnly && p.err == nil {
		p.err = errNotFirst
	}
	p.execAnywhere(query, values...)
}

func (p *People) execAnywhere(query string, values ...any) {
	if p.err == nil {
		_, p.err = exec(p.ctx, p.session, query, values...)
	}
}

func rowsOf[T any](p *People, query string, fields func(*T) args, values ...any) (items []T) {
	if p.err == nil {
		items, p.err = scanAll(p.ctx, p.session, query, fields, values)
	}
	return items
}

// first returns the zero T if there is none.
func first[T any](items []T) T { return append(items, *new(T))[0] }

const personColumns = `id, email, name, password, identity, vouched, admin`

func (p *People) people(where string, values ...any) []Person {
	return rowsOf(p, `SELECT `+personColumns+` FROM people WHERE `+where, func(r *Person) args {
		return args{&r.ID, &r.Email, &r.Name, &r.Password, &r.Identity, &r.Vouched, &r.Admin}
	}, values...)
}

// WithID returns a person, or the zero Person. So do the other lookups.
func (p *People) WithID(id link.ID) Person { return first(p.people(`id = $1`, id)) }

// WithEmail takes an address in lower case.
func (p *People) WithEmail(email string) Person { return first(p.people(`email = $1`, email)) }

// WithIdentity takes one that is not empty.
func (p *People) WithIdentity(identity string) Person {
	return first(p.people(`identity = $1`, identity))
}

// WithSession takes the hash of a session's token.
func (p *People) WithSession(hash []byte, now link.Time) Person {
	return first(p.people(`id = (SELECT person_id FROM sessions WHERE hash = $1 AND expires_at > $2)`, hash, int64(now)))
}

// From returns people in the order of their email addresses.
func (p *People) From(email string, limit int) []Person {
	return p.people(`email >= $1 ORDER BY email LIMIT $2`, email, int64(limit))
}

// Admins returns the installation's administrators.
func (p *People) Admins() []Person { return p.people(`admin`) }

// Put adds or changes a person.
func (p *People) Put(r Person) {
	if p.sessionsOnly && p.WithID(r.ID) == r {
		return
	}
	p.exec(`INSERT INTO people (`+personColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (id) DO UPDATE SET name = $3, password = $4, identity = $5, vouched = $6, admin = $7`,
		r.ID, r.Email, r.Name, r.Password, r.Identity, r.Vouched, r.Admin)
}

// StartSession also clears away the sessions and passes that have expired.
func (p *People) StartSession(hash []byte, person link.ID, now, until link.Time) {
	p.execAnywhere(`DELETE FROM sessions WHERE expires_at <= $1`, int64(now))
	p.execAnywhere(`DELETE FROM passes WHERE expires_at <= $1`, int64(now))
	p.execAnywhere(`INSERT INTO sessions (hash, person_id, expires_at, region) VALUES ($1, $2, $3, $4)`, hash, person, int64(until), int64(p.region))
}

// EndSession ends one session.
func (p *People) EndSession(hash []byte) {
	p.execAnywhere(`DELETE FROM sessions WHERE hash = $1`, hash)
}

// EndSessions ends all of a person's.
func (p *People) EndSessions(person link.ID) {
	p.exec(`DELETE FROM sessions WHERE person_id = $1`, person)
}

func (p *People) members(where string, values ...any) []Member {
	return rowsOf(p, `
		SELECT workspace_id, person_id, role, workspaces.name, email, people.name
		FROM members JOIN workspaces ON workspaces.id = workspace_id JOIN people ON people.id = person_id WHERE `+where,
		func(m *Member) args {
			return args{&m.Workspace, &m.Person, &m.Role, &m.WorkspaceName, &m.Email, &m.Name}
		}, values...)
}

// Memberships returns a person's roles.
func (p *People) Memberships(person link.ID) []Member {
	return p.members(`person_id = $1 ORDER BY workspace_id`, person)
}

// Members returns a workspace's members in the order of their email addresses.
func (p *People) Members(workspace link.ID, from string, limit int) []Member {
	return p.members(`workspace_id = $1 AND email >= $2 ORDER BY email LIMIT $3`, workspace, from, int64(limit))
}

// WithRole returns up to limit of a workspace's members who have a role.
func (p *People) WithRole(workspace link.ID, role string, limit int) []Member {
	return p.members(`workspace_id = $1 AND role = $2 LIMIT $3`, workspace, role, int64(limit))
}

// SetRole takes a person out of the workspace if the role is empty.
func (p *People) SetRole(workspace, person link.ID, role string) {
	if p.exec(`DELETE FROM members WHERE workspace_id = $1 AND person_id = $2`, workspace, person); role != "" {
		p.exec(`INSERT INTO members (workspace_id, person_id, role) VALUES ($1, $2, $3)`, workspace, person, role)
	}
}

const passColumns = `id, workspace_id, email, role, vouched, created_by, expires_at`

func (p *People) passes(where string, now link.Time, value any) []Pass {
	return rowsOf(p, `SELECT `+passColumns+` FROM passes WHERE expires_at > $1 AND `+where+` = $2 ORDER BY email`, func(r *Pass) args {
		return args{&r.ID, &r.Workspace, &r.Email, &r.Role, &r.Vouched, &r.CreatedBy, (*int64)(&r.ExpiresAt)}
	}, int64(now), value)
}

// Pass returns the pass with the hash of a token.
func (p *People) Pass(hash []byte, now link.Time) Pass { return first(p.passes(`hash`, now, hash)) }

// PassesFor returns the passes for an email address.
func (p *People) PassesFor(email string, now link.Time) []Pass { return p.passes(`email`, now, email) }

// PassesTo returns the invitations to a workspace.
func (p *People) PassesTo(workspace link.ID, now link.Time) []Pass {
	return p.passes(`workspace_id`, now, workspace)
}

// AddPass replaces the one for the same address and workspace.
func (p *People) AddPass(r Pass, hash []byte) {
	p.DeletePass(r.Workspace, r.Email)
	p.exec(`INSERT INTO passes (`+passColumns+`, hash) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		r.ID, r.Workspace, r.Email, r.Role, r.Vouched, r.CreatedBy, int64(r.ExpiresAt), hash)
}

// DeletePass deletes the pass for an address and a workspace.
func (p *People) DeletePass(workspace link.ID, email string) {
	p.exec(`DELETE FROM passes WHERE workspace_id = $1 AND email = $2`, workspace, email)
}

// DeletePassesBy deletes the passes that a person has made.
func (p *People) DeletePassesBy(person link.ID) {
	p.exec(`DELETE FROM passes WHERE created_by = $1`, person)
}
