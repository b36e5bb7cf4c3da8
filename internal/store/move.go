package store

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/jackc/pgx/v5"
)

// Why a database cannot be moved into.
var (
	ErrNotEmpty = errors.New("the database holds another hop installation, or a node has been started on it; create an empty database for the move")
	ErrMoved    = errors.New("the database holds this installation already")
)

// Copied is a table that has been copied and verified.
type Copied struct {
	Table string
	Rows  int64
}

// Move copies the SQLite installation in dir, which must be migrated and not in
// use, into an empty PostgreSQL database, in one transaction. It calls decide
// when every table has been verified, and commits if that returns nil.
func Move(ctx context.Context, dir, url string, decide func() error) (copied []Copied, err error) {
	lineage, err := ReadLineage(ctx, dir)
	if err != nil {
		return nil, err
	}
	// Looking first keeps a database that is in use from being migrated or locked.
	if err := inPostgres(ctx, url, func(to *postgresConn) error { return checkEmpty(ctx, to, lineage) }); err != nil {
		return nil, err
	}
	s, err := OpenPostgres(ctx, url)
	if err != nil {
		return nil, err
	}
	s.Close()
	err = inPostgres(ctx, url, func(to *postgresConn) error {
		// A node's start, and another move, wait here and then find this one's data.
		if err := to.script(ctx, `LOCK secrets; SET LOCAL maintenance_work_mem = '128MB'`); err != nil {
			return err
		}
		if err := checkEmpty(ctx, to, lineage); err != nil {
			return err
		}
		for _, file := range []string{LinksFile, ClicksFile} {
			if err := withFile(ctx, filepath.Join(dir, file), "ro", func(from *sqliteConn) error {
				tables, err := moveTables(ctx, from, to)
				copied = append(copied, tables...)
				return err
			}); err != nil {
				return err
			}
		}
		return decide()
	})
	return copied, err
}

// checkEmpty goes by the secrets, which a node writes before anything else.
func checkEmpty(ctx context.Context, c session, moving Lineage) error {
	var used bool
	_, err := queryRow(ctx, c, `SELECT to_regclass('secrets') IS NOT NULL`, nil, &used)
	if err == nil && used {
		_, err = queryRow(ctx, c, `SELECT EXISTS (SELECT 1 FROM secrets) OR EXISTS (SELECT 1 FROM links LIMIT 1)`, nil, &used)
	}
	if err != nil || !used {
		return err
	}
	if there, err := readLineage(ctx, c); err == nil && there.ID == moving.ID {
		return ErrMoved
	}
	return ErrNotEmpty
}

func texts(ctx context.Context, c session, query string, values ...any) ([]string, error) {
	return scanAll(ctx, c, query, func(text *string) args { return args{text} }, values)
}

func quoted(name string) string { return pgx.Identifier{name}.Sanitize() }

// moveTables moves all of a file's tables but the search index, which PostgreSQL
// keeps in another form, and the schema's version, which it has already.
func moveTables(ctx context.Context, from *sqliteConn, to *postgresConn) (copied []Copied, err error) {
	names, err := texts(ctx, from, `
		SELECT name FROM pragma_table_list WHERE schema = 'main' AND type IN ('table', 'virtual')
			AND name NOT GLOB 'sqlite_*' AND name NOT IN ('link_terms', 'links_schema', 'clicks_schema') ORDER BY name`)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		rows, err := moveTable(ctx, from, to, name)
		if err != nil {
			return nil, fmt.Errorf("table %s: %w", name, err)
		}
		copied = append(copied, Copied{name, rows})
	}
	return copied, nil
}

func moveTable(ctx context.Context, from *sqliteConn, to *postgresConn, name string) (rows int64, err error) {
	t, err := describe(ctx, from, to, name)
	if err != nil {
		return 0, err
	}
	// Building an index afterwards is much faster than keeping it up.
	const plain = ` FROM pg_index WHERE indrelid = $1::text::regclass AND NOT indisunique`
	before, err := texts(ctx, to, `SELECT 'DROP INDEX ' || indexrelid::regclass`+plain, quoted(name))
	if err != nil {
		return 0, err
	}
	after, err := texts(ctx, to, `SELECT pg_get_indexdef(indexrelid)`+plain+`
		UNION ALL SELECT format('SELECT setval(%L, max(%I)) FROM %s', pg_get_serial_sequence($1, attname), attname, $1)
		FROM pg_attribute WHERE attrelid = $1::text::regclass AND attidentity <> ''`, quoted(name))
	if err != nil {
		return 0, err
	}
	// The rows that a migration makes are in the source too.
	if err := to.scripts(ctx, append(before, "TRUNCATE "+quoted(name))); err != nil {
		return 0, err
	}
	sent, err := t.copy(ctx, from, to)
	if err != nil {
		return 0, err
	}
	if err := to.scripts(ctx, append(after, "ANALYZE "+quoted(name))); err != nil {
		return 0, err
	}
	stored, err := t.readBack(ctx, to)
	if err == nil && stored != sent {
		err = fmt.Errorf("PostgreSQL has other contents than it was sent (%d rows of %d, checksum %x for %x); check it for triggers and rules", stored.rows, sent.rows, stored.sum, sent.sum)
	}
	return sent.rows, err
}
