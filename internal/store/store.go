// Package store holds all SQL and all migrations. Its errors are link.Errors
// of kind Unavailable when the database is at fault, so that an outage is never
// mistaken for "not found".
package store

import (
	"context"
	"errors"
	gosync "sync/atomic"

	"hop/internal/link"
)

// sweepBatch bounds how long a sweep can hold up other writes.
const sweepBatch int64 = 500

// Store is the database. The two lanes have connections of their own, so that
// neither can starve the other.
type Store struct {
	visitors engine // lookups for redirects
	finders  engine // lists and searches, which may take long
	readers  engine // every other read
	writer   *writer
	spender  spender

	clickWriter, clickReaders engine
	// release closes what only one kind of database has.
	release func()
	// shared is set if other nodes may use the database.
	shared bool
	// On PostgreSQL, feed reads the changes, and pools lists every pool.
	feed  *postgresPool
	pools []*postgresPool

	// sharded is set if the database has Citus.
	sharded gosync.Bool
	workers workers

	region   int
	topology gosync.Pointer[topology]
	// peer is set if this is another region's database.
	peer *peer

	followUps *followUps
	index     *termIndex
	lookups   int
	onChange  func([]link.Change)
}

// OnChange registers fn to hear of every link that this process writes, before
// the write returns. It also hears of a write whose outcome is unknown. Call it
// before the first write of a link.
func (s *Store) OnChange(fn func([]link.Change)) { s.onChange = fn }

func (s *Store) announce(changes []link.Change) {
	if s.onChange != nil {
		s.onChange(changes)
	}
}

// Lookups is how many calls of Routes can usefully run at once.
func (s *Store) Lookups() int { return s.lookups }

// QueuedWrites is how many writes are waiting for their turn.
func (s *Store) QueuedWrites() int { return len(s.writer.queue) }

// Close finishes the queued writes and closes the database.
func (s *Store) Close() {
	s.visitors.close()
	s.readers.close()
	s.finders.close()
	s.clickReaders.close()
	s.clickWriter.close()
	s.release()
	s.closePeers()
	s.writer.close()
}

// run runs fn on a connection of the given pool.
func run(ctx context.Context, pool engine, access access, fn func(session) error) error {
	return explain(pool.use(ctx, access, fn))
}

// list is scanAll on a connection of a pool.
func list[T any](ctx context.Context, pool engine, query string, fields func(*T) args, lists ...args) (items []T, err error) {
	err = run(ctx, pool, loose, func(c session) error {
		items, err = scanAll(ctx, c, query, fields, lists...)
		return err
	})
	return items, err
}

// change runs one statement in the write lane.
func (s *Store) change(ctx context.Context, query string, values ...any) error {
	return s.write(ctx, statement(query, values))
}

func statement(query string, values args) func(context.Context, *tx) error {
	return func(ctx context.Context, t *tx) error {
		_, err := exec(ctx, t, query, values...)
		return err
	}
}

// sweep runs a DELETE whose last placeholder is the size of a batch, and reports
// whether there may be more.
func (s *Store) sweep(ctx context.Context, query string, values ...any) (more bool, err error) {
	var deleted int64
	err = s.write(ctx, func(ctx context.Context, t *tx) (err error) {
		deleted, err = exec(ctx, t, query, append(values, sweepBatch)...)
		return err
	})
	return err == nil && deleted == sweepBatch, err
}

// outage is an error about the database's condition, and not about a statement.
type outage struct {
	cause string
	err   error
}

func (o *outage) Error() string { return o.err.Error() }
func (o *outage) Unwrap() error { return o.err }

// explain turns an outage into an error that can be shown to a user.
func explain(err error) error {
	if err == nil || link.KindOf(err) != "" {
		return err
	}
	cause := sqliteOutage(err)
	if o, ok := errors.AsType[*outage](err); ok {
		cause = o.cause
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		cause = "the database did not answer in time"
	}
	if cause == "" {
		return err
	}
	return &link.Error{Kind: link.Unavailable, Detail: cause + "; try again shortly", Cause: err}
}
