package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"hop/internal/pace"
)

// OpenSQLite opens the database in a folder, creating and migrating it as needed.
func OpenSQLite(ctx context.Context, dir string) (*Store, error) {
	path, clicks := filepath.Join(dir, "hop.db"), filepath.Join(dir, "clicks.db")
	if err := migrateSQLite(ctx, path, "links"); err != nil {
		return nil, err
	}
	if err := migrateSQLite(ctx, clicks, "clicks"); err != nil {
		return nil, err
	}
	readers := max(2, pace.Cores())
	s := &Store{
		visitors: newSQLitePool(path, readers, linkReader),
		readers:  newSQLitePool(path, readers, linkReader),
		finders:  newSQLitePool(path, readers, linkReader),
		index:    sqliteIndex,
		lookups:  readers,
		release:  startCheckpoints(path),

		clickWriter:  newSQLitePool(clicks, 1, clickWriter),
		clickReaders: newSQLitePool(clicks, 2*readers, clickReader),
	}
	s.startWriter(newSQLitePool(path, 1, linkWriter), 1)
	return s, nil
}

func migrateSQLite(ctx context.Context, path, schema string) error {
	// SQLite would create the file readable by everyone. Its log inherits the
	// mode. Closing a file drops the process's locks on it, so none is open yet.
	if f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = f.Close()
	}
	db := openSQLiteFile(path, linkWriter)
	defer db.Close()
	if err := migrate(ctx, db, sqliteDialect, schema); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// sqliteRole is what a connection is for.
type sqliteRole struct {
	writes bool
	// cacheKiB is the size of its page cache.
	cacheKiB int
}

var (
	linkReader   = sqliteRole{cacheKiB: 16 << 10}
	linkWriter   = sqliteRole{writes: true, cacheKiB: 64 << 10}
	checkpointer = sqliteRole{writes: true, cacheKiB: 64}
	// Click rows are seldom read twice. A small cache also makes a large
	// transaction write its pages as it goes, and not in one long stall at the end.
	clickReader = sqliteRole{cacheKiB: 1 << 10}
	clickWriter = sqliteRole{writes: true, cacheKiB: 512}
)

func openSQLiteFile(path string, role sqliteRole) *sql.DB {
	pragmas := []string{"query_only(1)"}
	if role.writes {
		pragmas = []string{
			"journal_mode(WAL)", "synchronous(FULL)", "temp_store(MEMORY)",
			// A deleted salt is overwritten, where that takes no extra write.
			"secure_delete(FAST)",
			// On macOS only this makes the drive empty its own cache.
			"fullfsync(1)",
			fmt.Sprintf("wal_autocheckpoint(%d)", checkpointPages), fmt.Sprintf("journal_size_limit(%d)", walLimit),
		}
	}
	pragmas = append(pragmas, "busy_timeout(500)", fmt.Sprintf("cache_size(-%d)", role.cacheKiB))
	name := url.URL{Path: filepath.ToSlash(path)}
	db, err := sql.Open("sqlite", "file:"+name.EscapedPath()+"?"+url.Values{"_pragma": pragmas}.Encode())
	if err != nil {
		panic(err) // only for a driver that is not registered
	}
	return db
}

// sqlitePool keeps its connections for good, each with its prepared statements.
type sqlitePool struct {
	db   *sql.DB
	path string
	idle chan *sqliteConn
}

type sqliteConn struct {
	conn       *sql.Conn // nil until first used
	statements map[string]*sql.Stmt
}

func newSQLitePool(path string, size int, role sqliteRole) *sqlitePool {
	p := &sqlitePool{db: openSQLiteFile(path, role), path: path, idle: make(chan *sqliteConn, size)}
	for range size {
		p.idle <- &sqliteConn{statements: map[string]*sql.Stmt{}}
	}
	return p
}

func (p *sqlitePool) use(ctx context.Context, access access, fn func(session) error) (err error) {
	var c *sqliteConn
	select {
	case c = <-p.idle:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { p.idle <- c }()
	if c.conn == nil {
		if c.conn, err = p.db.Conn(ctx); err != nil {
			return err
		}
	}
	// Reads get a transaction too: it takes the file's lock once for all of them.
	begin := "BEGIN"
	if access == atomic {
		begin = "BEGIN IMMEDIATE"
		p.trimLog(ctx, c)
	}
	if _, err := exec(ctx, c, begin); err != nil {
		return err
	}
	if err = fn(c); err == nil {
		_, err = exec(context.WithoutCancel(ctx), c, "COMMIT")
	}
	if err != nil {
		// This fails, harmlessly, if SQLite has rolled back by itself.
		_, _ = exec(context.WithoutCancel(ctx), c, "ROLLBACK")
	}
	return err
}

func (p *sqlitePool) close() {
	for range cap(p.idle) {
		c := <-p.idle
		for _, statement := range c.statements {
			_ = statement.Close()
		}
		if c.conn != nil {
			_ = c.conn.Close()
		}
	}
	_ = p.db.Close()
}

// prepare also checks ctx, which the statements themselves run without: the
// driver would start a goroutine for each to watch it.
func (c *sqliteConn) prepare(ctx context.Context, query string) (*sql.Stmt, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if statement, ok := c.statements[query]; ok {
		return statement, nil
	}
	statement, err := c.conn.PrepareContext(ctx, strings.ReplaceAll(query, "$", "?"))
	if err == nil {
		c.statements[query] = statement
	}
	return statement, err
}

func (c *sqliteConn) execEach(ctx context.Context, query string, lists []args) ([]int64, error) {
	if len(lists) == 0 {
		return nil, nil
	}
	statement, err := c.prepare(ctx, query)
	if err != nil {
		return nil, err
	}
	changed, pacer := make([]int64, len(lists)), pace.From(ctx)
	for i, list := range lists {
		pacer.Step()
		result, err := statement.ExecContext(context.Background(), list...)
		if err == nil {
			changed[i], err = result.RowsAffected()
		}
		if err != nil {
			return nil, err
		}
	}
	return changed, nil
}

func (c *sqliteConn) queryEach(ctx context.Context, query string, lists []args, visit func(int, row) error) error {
	statement, err := c.prepare(ctx, query)
	if err != nil {
		return err
	}
	pacer := pace.From(ctx)
	for i, list := range lists {
		pacer.Step()
		rows, err := statement.QueryContext(context.Background(), list...)
		if err != nil {
			return err
		}
		for err == nil && rows.Next() {
			err = visit(i, rows)
		}
		if err = errors.Join(err, rows.Err(), rows.Close()); err != nil {
			return err
		}
	}
	return nil
}

// sqliteOutage names the cause if err is about the database's condition and
// not about a statement.
func sqliteOutage(err error) string {
	e, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return ""
	}
	switch e.Code() & 0xff {
	case sqlite3.SQLITE_FULL:
		return "the database's disk is full"
	case sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY:
		return "the database's disk is full or failing"
	case sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL:
		return "the database is locked by another program"
	}
	return ""
}
