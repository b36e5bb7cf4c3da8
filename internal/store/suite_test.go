package store

import (
	"context"
	"testing"
	"time"

	"hop/internal/link"
	"hop/internal/testbed"
)

// databases open an empty, migrated Store of each kind, and close it when the
// test ends.
var databases = map[string]func(*testing.T) *Store{
	"SQLite":     func(t *testing.T) *Store { return openSQLiteIn(t, t.TempDir()) },
	"PostgreSQL": func(t *testing.T) *Store { return openPostgresAt(t, testbed.Database(t)) },
}

// eachDatabase runs a test that every database must pass.
func eachDatabase(t *testing.T, test func(*testing.T, *Store)) {
	for name, open := range databases {
		t.Run(name, func(t *testing.T) { test(t, open(t)) })
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newCode(id link.ID, name string) *link.Link {
	return &link.Link{Route: link.Route{
		ID: id, Workspace: link.DefaultWorkspace, Domain: link.DefaultDomain, Version: 1,
		Name: name, Target: "https://example.com/", Status: 302,
	}}
}

func newAlias(id link.ID, name string) *link.Link {
	l := newCode(id, name)
	l.Alias = true
	return l
}

// creationOf recodes to "recoded".
func creationOf(once *Once, links ...*link.Link) *Creation {
	return &Creation{Links: links, Once: once, Recode: func() (string, error) { return "recoded", nil }}
}

func mustCreate(t *testing.T, s *Store, once *Once, links ...*link.Link) *Creation {
	t.Helper()
	c := creationOf(once, links...)
	must(t, s.Create(t.Context(), c))
	return c
}

// update stores l in place of the link that has its name.
func update(t *testing.T, s *Store, l *link.Link) (bool, error) {
	old, err := s.Link(t.Context(), l.Domain, l.Name)
	if err != nil {
		return false, err
	}
	stored, err := s.Update(t.Context(), Revision{Old: old, New: new(*l)})
	return stored == 1, err
}

// wantLink checks which link a name leads to. An id of 0 means none.
func wantLink(t *testing.T, s *Store, name string, id link.ID) {
	t.Helper()
	l, err := s.Link(t.Context(), link.DefaultDomain, name)
	must(t, err)
	if (l == nil) != (id == 0) || l != nil && l.ID != id {
		t.Errorf("%q leads to %+v, want id %d", name, l, id)
	}
}

// heldWriter writes to a Store's database, but only once it is drained. That
// forces jobs into one group.
type heldWriter struct {
	*writer
	transactions int
}

type countingEngine struct {
	engine
	uses *int
}

func (e countingEngine) use(ctx context.Context, access access, fn func(session) error) error {
	*e.uses++
	return e.engine.use(ctx, access, fn)
}

func holdWrites(s *Store) *heldWriter {
	w := &heldWriter{}
	held := &Store{shared: s.shared, index: s.index, onChange: s.announce}
	held.startWriter(countingEngine{s.writer.pool, &w.transactions}, 0)
	w.writer = held.writer
	return w
}

func (w *heldWriter) add(j *job) *job {
	j.deadline, j.done = time.Now().Add(time.Hour), make(chan error, 1)
	w.queue <- j
	return j
}

func (w *heldWriter) create(once *Once, links ...*link.Link) *job {
	return w.add(&job{creation: creationOf(once, links...)})
}

func (w *heldWriter) drain() {
	close(w.queue)
	w.work()
}
