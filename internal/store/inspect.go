package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"hop/internal/link"
)

// LargeLog is the size that a write-ahead log passes only while a reader holds it.
const LargeLog = 2 * walLimit

// The faults that an inspection tells apart.
var (
	ErrDamaged = errors.New("the database is damaged")
	ErrNewer   = errors.New("a newer hop wrote this database")
)

// peek reads a SQLite file without writing or creating any. mode=ro alone would
// create a missing log and its index, and rebuild the index after a crash.
func peek(ctx context.Context, path string, fn func(*sqliteConn) error) error {
	logged := func() bool {
		_, err := os.Stat(path + "-wal")
		return err == nil
	}
	if !logged() {
		// This takes no lock, so a server that starts meanwhile can make the file look damaged.
		if err := peekAs(ctx, path, "&immutable=1", fn); err == nil || !logged() {
			return err
		}
	}
	return peekAs(ctx, path, "&readonly_shm=1", fn)
}

func peekAs(ctx context.Context, path, manner string, fn func(*sqliteConn) error) error {
	db, err := sql.Open("sqlite", fileURI(path, "ro")+manner+"&_pragma=busy_timeout(1000)")
	if err != nil {
		return err
	}
	pool := &sqlitePool{db: db, idle: make(chan *sqliteConn, 1)}
	pool.idle <- &sqliteConn{statements: map[string]*sql.Stmt{}}
	defer pool.close()
	err = pool.use(ctx, snapshot, func(c session) error { return fn(c.(*sqliteConn)) })
	if e, ok := errors.AsType[*sqlite.Error](err); ok && (e.Code()&0xff == sqlite3.SQLITE_CORRUPT || e.Code() == sqlite3.SQLITE_NOTADB) {
		return fmt.Errorf("%w (%w)", ErrDamaged, err)
	}
	return err
}

// InspectFile checks the schema's version and the pages of LinksFile or ClicksFile, and changes nothing.
func InspectFile(ctx context.Context, dir, file string) error {
	return peek(ctx, filepath.Join(dir, file), func(c *sqliteConn) error {
		if err := checkSchema(ctx, c, map[string]string{LinksFile: "links", ClicksFile: "clicks"}[file]); err != nil {
			return err
		}
		var verdict string
		err := c.conn.QueryRowContext(ctx, `PRAGMA quick_check(1)`).Scan(&verdict)
		if err == nil && verdict != "ok" {
			return fmt.Errorf("%w (%s)", ErrDamaged, verdict)
		}
		return err
	})
}

// InspectID returns the ID of a folder's Lineage, and changes nothing.
func InspectID(ctx context.Context, dir string) (id string, err error) {
	err = peek(ctx, filepath.Join(dir, LinksFile), func(c *sqliteConn) error {
		lineage, err := readLineage(ctx, c)
		id = lineage.ID
		return err
	})
	return id, err
}

// Inspection is how a PostgreSQL database and its server stand.
type Inspection struct {
	Version  int
	Encoding string
	Fsync    bool
	// Standbys counts the physical ones that are connected, and Synchronous says whether a commit waits for any.
	Standbys        int
	Synchronous     bool
	FreeConnections int
	// Skew is the least by which the server's clock differs from this machine's.
	Skew      time.Duration
	IdleSlots []IdleSlot
	// Used is set once a node has made the tables.
	Used bool
	// Home is the database's own region. It counts only if there are Regions.
	Home    int
	Regions []SeenRegion
}

// IdleSlot is a replication slot that nothing reads.
type IdleSlot struct {
	Name      string
	KeptBytes int64
	// Lost is set if log that its reader needs is gone.
	Lost bool
}

// SeenRegion is what a database knows of a region without asking it.
type SeenRegion struct {
	Region
	Receiving bool
	// Pulse is the time of its latest pulse that has arrived, or zero.
	Pulse link.Time
}

// InspectPostgres reads the primary in one read-only transaction. It neither migrates nor sends a pulse.
func InspectPostgres(ctx context.Context, url string) (in Inspection, err error) {
	config, err := parsePrimary(url)
	if err != nil {
		return in, err
	}
	// `hop restore` would take the usual name for a node's.
	config.ConnConfig.RuntimeParams["application_name"] = "hop doctor"
	pool := newPostgresPool(config, 1, "")
	defer pool.close()
	err = pool.use(ctx, snapshot, func(c session) error {
		if err := in.readServer(ctx, c); err != nil || !in.Used {
			return err
		}
		if err := checkSchema(ctx, c, "links"); err != nil {
			return err
		}
		if err := checkSchema(ctx, c, "clicks"); err != nil {
			return err
		}
		return in.readRegions(ctx, c)
	})
	return in, err
}

func (in *Inspection) readServer(ctx context.Context, c session) error {
	var clock time.Time
	asked := time.Now()
	_, err := queryRow(ctx, c, `
		SELECT current_setting('server_version_num')::int / 10000, current_setting('server_encoding'), current_setting('fsync')::bool,
			(SELECT count(*) FROM pg_stat_replication r WHERE application_name <> 'pg_basebackup'
				AND NOT EXISTS (SELECT FROM pg_replication_slots WHERE active_pid = r.pid AND slot_type = 'logical')),
			current_setting('synchronous_standby_names') <> '' AND current_setting('synchronous_commit') <> 'local',
			current_setting('max_connections')::int - current_setting('superuser_reserved_connections')::int
				- (SELECT sum(numbackends) - 1 FROM pg_stat_database),
			clock_timestamp(), to_regclass('clicks_schema') IS NOT NULL`,
		nil, &in.Version, &in.Encoding, &in.Fsync, &in.Standbys, &in.Synchronous, &in.FreeConnections, &clock, &in.Used)
	if err != nil {
		return err
	}
	if in.Skew = max(asked.Sub(clock), time.Until(clock), 0); in.Version < OldestPostgres {
		return nil
	}
	in.IdleSlots, err = scanAll(ctx, c, `
		SELECT slot_name::text, coalesce(pg_current_wal_lsn() - restart_lsn, 0)::bigint, wal_status IS NOT DISTINCT FROM 'lost'
		FROM pg_replication_slots WHERE NOT active ORDER BY 1`,
		func(s *IdleSlot) args { return args{&s.Name, &s.KeptBytes, &s.Lost} }, nil)
	return err
}

func (in *Inspection) readRegions(ctx context.Context, c session) error {
	all, err := readRegions(ctx, c)
	if err != nil || len(all) == 0 {
		return err
	}
	lineage, err := readLineage(ctx, c)
	if err != nil {
		return err
	}
	in.Home = int(lineage.Counters[homeCounter])
	pulses, err := readClock(ctx, c, pulseClock)
	for i := 0; i < len(all) && err == nil; i++ {
		seen := SeenRegion{Region: all[i], Pulse: link.Time(pulses[all[i].Number])}
		seen.Receiving, err = queryRow(ctx, c, `SELECT FROM `+subscription+` JOIN pg_stat_subscription ON subid = s.oid AND received_lsn IS NOT NULL`,
			args{channel(lineage.ID, seen.Number, in.Home)})
		in.Regions = append(in.Regions, seen)
	}
	return err
}

// IsStandby reports whether the server is one.
func (r *Replica) IsStandby(ctx context.Context) (is bool, err error) {
	err = r.pool.use(ctx, snapshot, func(c session) error {
		_, err := queryRow(ctx, c, `SELECT pg_is_in_recovery()`, nil, &is)
		return err
	})
	return is, err
}
