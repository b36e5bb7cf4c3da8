package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"strings"
	"sync"
	gosync "sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

// How many connections a node has at most, by use.
const (
	lookupConnections = 4
	readConnections   = 4
	findConnections   = 2
	writeConnections  = 4
	foldConnections   = 2
	feedConnections   = 1
	createWorkers     = 2

	// NodeConnections is the most that one node opens to PostgreSQL.
	NodeConnections = lookupConnections + 2*readConnections + findConnections + writeConnections + foldConnections + feedConnections
)

const (
	// connectTimeout is for each host of the URL.
	connectTimeout = time.Second
	// OldestPostgres is the first major version that hop runs on.
	OldestPostgres = 15
)

var postgresDialect = dialect{
	goose: goose.DialectPostgres, Postgres: true,
	Bytes: "BYTEA", Name: `TEXT COLLATE "C"`, Serial: "BIGINT GENERATED ALWAYS AS IDENTITY",
}

// OpenPostgres connects to a database, and migrates it as needed. Any number of
// nodes may do so at once. Nothing relies on a session's state, so the URL may
// lead to PgBouncer in transaction mode.
func OpenPostgres(ctx context.Context, url string) (*Store, error) {
	config, err := parsePrimary(url)
	if err != nil {
		return nil, err
	}
	durable, err := preparePostgres(ctx, config)
	if err != nil {
		return nil, err
	}
	s := &Store{lookups: lookupConnections, shared: true, index: postgresIndex}
	pool := func(size int32, idle string) *postgresPool {
		p := newPostgresPool(config, size, idleLimit(idle)+durable)
		p.sharded, s.pools = &s.sharded, append(s.pools, p)
		return p
	}
	s.visitors, s.readers, s.finders = pool(lookupConnections, "3s"), pool(readConnections, "3s"), pool(findConnections, "10s")
	s.clickWriter, s.clickReaders, s.feed = pool(foldConnections, "10s"), pool(readConnections, "10s"), pool(feedConnections, "3s")
	s.release = s.feed.close
	s.startWriter(pool(writeConnections, "3s"), createWorkers)
	if err := s.surveyShards(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// idleLimit keeps a node that is cut off in a transaction from holding on to its locks.
func idleLimit(idle string) string {
	return "; SET LOCAL idle_in_transaction_session_timeout = '" + idle + "'"
}

// parsePrimary uses, of several hosts, the one that takes writes.
func parsePrimary(url string) (*pgxpool.Config, error) {
	config, err := parsePostgres(url)
	if err == nil {
		config.ConnConfig.OnNotice = noteFailedCommit
		config.ConnConfig.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}
	return config, err
}

func parsePostgres(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if file, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("a file that the URL names cannot be read: %w", file)
	}
	// A password that has broken the URL can show in the parser's message, or as the host or the database.
	if err != nil || strings.Contains(config.ConnConfig.Host, "@") || (strings.Contains(config.ConnConfig.Database, "@") && !strings.Contains(url, "%40")) {
		return nil, errors.New("this is not a valid URL; write postgres://user:password@host:5432/database, with special characters in the password percent-encoded")
	}
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, connectTimeout)
	parameters := config.ConnConfig.RuntimeParams
	parameters["application_name"], parameters["client_encoding"] = cmp.Or(parameters["application_name"], "hop"), "UTF8"
	// use tries again on a dead connection, which saves the ping's round trip.
	config.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return false }
	config.BeforeConnect, config.MinIdleConns = new(lastHost).prefer, 0
	config.MaxConnLifetimeJitter = config.MaxConnLifetime / 2
	return config, nil
}

// preparePostgres checks the server and migrates. It returns what a transaction
// must start with to be durable.
func preparePostgres(ctx context.Context, pools *pgxpool.Config) (durable string, err error) {
	config := pools.ConnConfig.Copy()
	config.ConnectTimeout = max(config.ConnectTimeout, 5*time.Second)
	db := stdlib.OpenDB(*config, stdlib.OptionBeforeConnect(pools.BeforeConnect))
	defer db.Close()
	// This transaction only holds the lock. A session's lock would be lost behind PgBouncer.
	guard, err := db.BeginTx(ctx, nil)
	if err != nil {
		return "", err
	}
	defer func() { _ = guard.Rollback() }()
	var version int
	var encoding, synchronous, fsync string
	err = guard.QueryRowContext(ctx, `
		SELECT current_setting('server_version_num')::int / 10000, current_setting('server_encoding'),
			current_setting('synchronous_commit'), current_setting('fsync')
		FROM pg_advisory_xact_lock($1)`, migrationLock).Scan(&version, &encoding, &synchronous, &fsync)
	switch {
	case err != nil:
		return "", err
	case version < OldestPostgres:
		return "", fmt.Errorf("this is PostgreSQL %d, and hop needs %d or later", version, OldestPostgres)
	case encoding != "UTF8" && encoding != "SQL_ASCII":
		return "", fmt.Errorf("the database's encoding is %s, which cannot hold every name; create it with ENCODING 'UTF8'", encoding)
	case fsync == "off":
		slog.Warn("PostgreSQL runs with fsync off, so a power loss can lose acknowledged links")
	}
	if synchronous == "off" {
		durable = "; SET LOCAL synchronous_commit = on"
	}
	if err := migrate(ctx, db, postgresDialect, "links"); err != nil {
		return "", err
	}
	if err := migrate(ctx, db, postgresDialect, "clicks"); err != nil {
		return "", err
	}
	return durable, distribute(ctx, db)
}

type postgresPool struct {
	pool *pgxpool.Pool
	// settings are those of an atomic transaction.
	settings string
	sharded  *gosync.Bool
	planLife time.Duration
}

func newPostgresPool(config *pgxpool.Config, size int32, settings string) *postgresPool {
	config = config.Copy()
	config.MaxConns, config.MinConns = size, 0
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		panic(err) // only for a size below one
	}
	return &postgresPool{pool, settings, new(gosync.Bool), planLife}
}

func (p *postgresPool) use(ctx context.Context, access access, fn func(session) error) error {
	dead, err := p.try(ctx, access, fn)
	if dead && ctx.Err() == nil {
		// What ended one idle connection has probably ended the others.
		p.pool.Reset()
		_, err = p.try(ctx, access, fn)
	}
	return err
}

// try reports dead if the connection broke before it had answered anything.
func (p *postgresPool) try(ctx context.Context, access access, fn func(session) error) (dead bool, err error) {
	conn, err := p.pool.Acquire(ctx)
	if err != nil {
		return false, &outage{"the database cannot be reached", err}
	}
	c := &postgresConn{conn: conn.Conn(), sharded: p.sharded.Load()}
	defer func() {
		if dead = c.conn.IsClosed() && !c.answered && err != nil; c.conn.IsClosed() {
			// The pool would keep its place until a hung server has confirmed the end.
			conn.Hijack()
		} else {
			conn.Release()
		}
	}()
	c.stalePlans = plansAreOlder(c.conn.PgConn(), p.planLife)
	if access == loose {
		return false, fn(c)
	}
	begin, settings := "BEGIN ISOLATION LEVEL READ COMMITTED", p.settings
	if access == snapshot {
		begin, settings = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", ""
	}
	if err := c.begin(ctx, access, begin, settings+plans); err != nil {
		return false, err
	}
	if err := fn(c); err != nil {
		// If this fails too, the pool discards the connection.
		_ = c.script(ctx, "ROLLBACK")
		return false, err
	}
	return false, c.commit(ctx)
}

// close does not wait long for a server that hangs.
func (p *postgresPool) close() {
	closed := make(chan struct{})
	done := sync.OnceFunc(func() { close(closed) })
	defer time.AfterFunc(500*time.Millisecond, done).Stop()
	go func() {
		p.pool.Close()
		done()
	}()
	<-closed
}

type postgresConn struct {
	conn     *pgx.Conn
	answered bool
	sharded  bool
	// stalePlans has the next batch of statements planned anew.
	stalePlans bool
}

func (c *postgresConn) script(ctx context.Context, sql string) error {
	return c.outcome(c.conn.PgConn().Exec(ctx, sql).Close())
}

func (c *postgresConn) send(ctx context.Context, query string, lists []args, result func(int, pgx.BatchResults) error) error {
	if len(lists) == 0 {
		return nil
	}
	batch := &pgx.Batch{QueuedQueries: make([]*pgx.QueuedQuery, 0, len(lists)+1)}
	replan := c.stalePlans
	if c.stalePlans = false; replan {
		batch.Queue("DISCARD PLANS")
	}
	for _, list := range lists {
		batch.Queue(query, list...)
	}
	results := c.conn.SendBatch(ctx, batch)
	var err error
	if replan {
		_, err = results.Exec()
	}
	for i := 0; i < len(lists) && err == nil; i++ {
		err = result(i, results)
	}
	return c.outcome(cmp.Or(err, results.Close()))
}

func (c *postgresConn) execEach(ctx context.Context, query string, lists []args) ([]int64, error) {
	changed := make([]int64, len(lists))
	return changed, c.send(ctx, query, lists, func(i int, results pgx.BatchResults) error {
		tag, err := results.Exec()
		changed[i] = tag.RowsAffected()
		return err
	})
}

func (c *postgresConn) queryEach(ctx context.Context, query string, lists []args, visit func(int, row) error) error {
	read := func(i int, rows pgx.Rows, err error) error {
		for err == nil && rows.Next() {
			c.answered = true
			err = visit(i, rows)
		}
		rows.Close()
		return cmp.Or(err, rows.Err())
	}
	if strings.HasPrefix(query, oneOff) {
		rows, err := c.conn.Query(ctx, query, append(args{pgx.QueryExecModeExec}, lists[0]...)...)
		return c.outcome(read(0, rows, err))
	}
	return c.send(ctx, query, lists, func(i int, results pgx.BatchResults) error {
		rows, err := results.Query()
		return read(i, rows, err)
	})
}

// outcome marks an error that is about the server's condition, and not about a statement.
func (c *postgresConn) outcome(err error) error {
	// The classes are connection, rollback, resources, operator and system.
	passing := []string{"08", "40", "53", "55", "57", "58"}
	e, refused := errors.AsType[*pgconn.PgError](err)
	switch {
	case err == nil:
		c.answered = true
	case c.conn.IsClosed():
		return &outage{"the database cannot be reached", err}
	case refused && e.Code == "53100":
		return &outage{"the database's disk is full", err}
	case refused && e.Code == "25006":
		// The primary has become a standby. A new connection finds its successor.
		_ = c.conn.PgConn().Conn().Close()
		return &outage{"the database does not take writes now", err}
	case refused && len(e.Code) == 5 && slices.Contains(passing, e.Code[:2]):
		return &outage{"the database is busy or restarting", err}
	}
	return err
}
