package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
)

// The files of a SQLite installation.
const (
	LinksFile  = "hop.db"
	ClicksFile = "clicks.db"
)

// fileURI names a database that is not created if it is missing. mode is ro or rw.
func fileURI(path, mode string) string {
	return "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "?mode=" + mode
}

// withFile lends fn one connection to a database as it is, without migrating it.
func withFile(ctx context.Context, path, mode string, fn func(*sqliteConn) error) error {
	db, err := sql.Open("sqlite", fileURI(path, mode)+"&_pragma=busy_timeout(5000)&_pragma=cache_size(-16384)&_pragma=secure_delete(1)")
	if err != nil {
		return err
	}
	pool := &sqlitePool{db: db, idle: make(chan *sqliteConn, 1)}
	c := &sqliteConn{statements: map[string]*sql.Stmt{}}
	pool.idle <- c
	defer pool.close()
	if c.conn, err = db.Conn(ctx); err == nil {
		err = fn(c)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Snapshot copies the databases in dir, which a server may be using, into
// another folder, and checks the copies' integrity. They have no salts.
func Snapshot(ctx context.Context, dir, into string) error {
	// Clicks come first, so that none is of a link that the copy lacks.
	files := []string{ClicksFile, LinksFile}
	for _, file := range files {
		// SQLite would create the file readable by everyone.
		if err := os.WriteFile(filepath.Join(into, file), nil, 0o600); err != nil {
			return err
		}
		if err := withFile(ctx, filepath.Join(dir, file), "ro", func(c *sqliteConn) error {
			_, err := c.conn.ExecContext(ctx, `VACUUM INTO ?`, filepath.Join(into, file))
			return err
		}); err != nil {
			return err
		}
	}
	if err := EraseSalts(ctx, into); err != nil {
		return err
	}
	for _, file := range files {
		if err := withFile(ctx, filepath.Join(into, file), "ro", func(c *sqliteConn) error {
			var verdict string
			err := c.conn.QueryRowContext(ctx, `PRAGMA integrity_check(1)`).Scan(&verdict)
			if err == nil && verdict != "ok" {
				return fmt.Errorf("the database is damaged (%s); keep your earlier backups, and restore one", verdict)
			}
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

// EraseSalts overwrites the visitors' salts in a folder where no server will do so when their day ends.
func EraseSalts(ctx context.Context, dir string) error {
	return withFile(ctx, filepath.Join(dir, LinksFile), "rw", func(c *sqliteConn) error {
		_, err := exec(ctx, c, `DELETE FROM secrets WHERE name LIKE 'salt/%'`)
		return err
	})
}

// Counts says how much an installation holds.
type Counts struct {
	Links  int64 `json:"links"`
	Keys   int64 `json:"keys"`
	People int64 `json:"people"`
}

// Count counts the links that are not deleted, the keys that are not revoked, and the people in a folder.
func Count(ctx context.Context, dir string) (n Counts, err error) {
	err = withFile(ctx, filepath.Join(dir, LinksFile), "ro", func(c *sqliteConn) error {
		_, err := queryRow(ctx, c, `
			SELECT (SELECT count(*) FROM links WHERE NOT deleted), (SELECT count(*) FROM api_keys WHERE revoked_at = 0), (SELECT count(*) FROM people)`,
			nil, &n.Links, &n.Keys, &n.People)
		return err
	})
	return n, err
}

// Lineage is what decides the codes that an installation will issue.
type Lineage struct {
	// ID is the same for all copies of an installation, and is no secret.
	ID       string
	Counters map[string]int64
}

// ReadLineage reads that of a folder, and changes nothing there.
func ReadLineage(ctx context.Context, dir string) (l Lineage, err error) {
	err = withFile(ctx, filepath.Join(dir, LinksFile), "ro", func(c *sqliteConn) error {
		l, err = readLineage(ctx, c)
		return err
	})
	return l, err
}

func readLineage(ctx context.Context, c session) (Lineage, error) {
	var key []byte
	if found, err := queryRow(ctx, c, `SELECT value FROM secrets WHERE name = $1`, args{CodeKey}, &key); err != nil {
		return Lineage{}, err
	} else if !found {
		return Lineage{}, errors.New("no hop server has used this database")
	}
	hash := sha256.Sum256(key)
	l := Lineage{ID: hex.EncodeToString(hash[:4]), Counters: map[string]int64{}}
	return l, c.queryEach(ctx, `SELECT name, next FROM counters`, []args{nil}, func(_ int, r row) error {
		var name string
		var next int64
		err := r.Scan(&name, &next)
		l.Counters[name] = next
		return err
	})
}
