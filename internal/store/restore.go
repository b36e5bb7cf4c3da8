package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// Epoch names the secret that each restore changes. What was cached under another is void.
const Epoch = "epoch"

// A Skip returns where some counters must be after a restore.
type Skip func(Lineage) (map[string]int64, error)

// reopen moves the counters of a restored database ahead, and begins a new epoch.
func reopen(ctx context.Context, c session, skip Skip) error {
	lineage, err := readLineage(ctx, c)
	if err != nil {
		return err
	}
	counters, err := skip(lineage)
	if err != nil {
		return err
	}
	_, err = c.execEach(ctx, `INSERT INTO counters (name, next) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET next = $2 WHERE counters.next < $2`,
		listsOf(slices.Sorted(maps.Keys(counters)), func(name string) args { return args{name, counters[name]} }))
	if err == nil {
		_, err = exec(ctx, c, `INSERT INTO secrets (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2`, Epoch, []byte(rand.Text()[:16]))
	}
	return err
}

// ReopenSQLite makes the restored files in a folder fit to serve from. It
// migrates them, and so refuses those of a newer hop.
func ReopenSQLite(ctx context.Context, dir string, skip Skip) error {
	s, err := OpenSQLite(ctx, dir)
	if err != nil {
		return err
	}
	defer s.Close()
	return run(ctx, s.writer.pool, atomic, func(c session) error { return reopen(ctx, c, skip) })
}

// ReopenPostgres makes a restored database fit to serve from. It refuses while nodes use it.
func ReopenPostgres(ctx context.Context, url string, skip Skip) error {
	return inPostgres(ctx, url, func(c *postgresConn) error {
		var restored bool
		if _, err := queryRow(ctx, c, `SELECT to_regclass('links_schema') IS NOT NULL`, nil, &restored); err != nil {
			return err
		} else if !restored {
			return errors.New("this database has no tables of hop's; restore it with PostgreSQL's own tools first")
		}
		if err := awaitNoNodes(ctx, c); err != nil {
			return err
		}
		if all, err := readRegions(ctx, c); err != nil {
			return err
		} else if len(slices.DeleteFunc(all, func(r Region) bool { return r.State == Retired })) > 1 {
			return errors.New("this is one of several regions. If another is left, retire this one there, and join an empty database in its place; " +
				"if none is, retire them all here with `hop region retire --lost`, and run this again")
		}
		return reopen(ctx, c, skip)
	})
}

// awaitNoNodes gives the connections of nodes that have just stopped time to go.
// A running node asks several times a second, unlike one that PgBouncer keeps.
func awaitNoNodes(ctx context.Context, c session) error {
	for range 15 {
		if _, err := exec(ctx, c, `SELECT pg_stat_clear_snapshot()`); err != nil {
			return err
		}
		found, err := queryRow(ctx, c, `
			SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()
				AND application_name = current_setting('application_name') AND coalesce(state_change > clock_timestamp() - interval '1s', TRUE)`, nil, new(int))
		if err != nil || !found {
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
	return errors.New("hop nodes are connected to this database, and hold what it had before; stop them all, and run this again")
}

// inPostgres runs fn in one durable transaction that may take any time.
func inPostgres(ctx context.Context, url string, fn func(*postgresConn) error) error {
	pools, err := parsePrimary(url)
	if err != nil {
		return err
	}
	config := pools.ConnConfig
	config.ConnectTimeout = max(config.ConnectTimeout, 5*time.Second)
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	// Closing rolls back what has not been committed.
	defer conn.Close(context.WithoutCancel(ctx))
	c := &postgresConn{conn: conn}
	if err := c.script(ctx, `BEGIN; SET LOCAL synchronous_commit = on; SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0`); err != nil {
		return err
	}
	if err := fn(c); err != nil {
		return err
	}
	return c.commit(ctx)
}

// InEpoch reports false if the database has been restored since it had the given Epoch.
func (s *Store) InEpoch(ctx context.Context, epoch [16]byte) (bool, error) {
	others, err := list(ctx, s.readers, `SELECT 1 FROM secrets WHERE name = $1 AND value <> $2`, func(n *int) args { return args{n} }, args{Epoch, epoch[:]})
	return len(others) == 0, err
}

// Losses is what an installation did after a backup of it.
type Losses struct {
	// Aliases are among Created, and Disabled among Edited.
	Created, Aliases, Edited, Disabled, Deleted int64
	KeysMade, KeysRevoked, People               int64
	// Rulings are changes to verdicts, the blocklist and suspensions.
	Rulings int64
}

// Lost compares the folder of a backup with a later one of the same installation.
func Lost(ctx context.Context, backup, later string) (l Losses, err error) {
	err = withFile(ctx, filepath.Join(backup, LinksFile), "ro", func(c *sqliteConn) error {
		if _, err := exec(ctx, c, `ATTACH $1 AS later`, fileURI(filepath.Join(later, LinksFile), "ro")); err != nil {
			return fmt.Errorf("%s: %w", later, err)
		}
		return c.conn.QueryRowContext(ctx, `
			SELECT * FROM (
				SELECT count(*) FILTER (WHERE b.id IS NULL), count(*) FILTER (WHERE b.id IS NULL AND l.exact = ''),
					count(*) FILTER (WHERE l.version > b.version AND NOT l.deleted),
					count(*) FILTER (WHERE l.version > b.version AND l.disabled AND NOT b.disabled AND NOT l.deleted),
					count(*) FILTER (WHERE l.deleted AND NOT b.deleted)
				FROM later.links l LEFT JOIN main.links b ON b.seq = l.seq AND b.id = l.id
			), (
				SELECT count(*) FILTER (WHERE b.id IS NULL), count(*) FILTER (WHERE l.revoked_at > 0 AND b.revoked_at = 0)
				FROM later.api_keys l LEFT JOIN main.api_keys b ON b.id = l.id
			), (
				SELECT count(*) FROM later.people WHERE id NOT IN (SELECT id FROM main.people)
			), (
				SELECT count(*) FROM later.rulings l LEFT JOIN main.rulings b ON b.hash = l.hash AND b.source = l.source AND b.region = l.region
				WHERE l.verdict <> coalesce(b.verdict, '')
			)`).Scan(&l.Created, &l.Aliases, &l.Edited, &l.Disabled, &l.Deleted, &l.KeysMade, &l.KeysRevoked, &l.People, &l.Rulings)
	})
	return l, err
}
