package store

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"hop/internal/link"
)

func openSQLiteIn(t *testing.T, dir string) *Store {
	t.Helper()
	s, err := OpenSQLite(t.Context(), dir)
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

func TestSQLiteWriterFlushesEveryCommit(t *testing.T) {
	s := openSQLiteIn(t, t.TempDir())
	const full = "2"
	for pragma, want := range map[string]string{"synchronous": full, "journal_mode": "wal", "fullfsync": "1"} {
		var got string
		must(t, s.write(t.Context(), func(ctx context.Context, t *tx) error {
			_, err := queryRow(ctx, t, "PRAGMA "+pragma, nil, &got)
			return err
		}))
		if got != want {
			t.Errorf("%s is %q, want %q", pragma, got, want)
		}
	}
}

func TestSQLiteFullDiskIsAnOutage(t *testing.T) {
	s := openSQLiteIn(t, t.TempDir())
	limit := func(pages string) {
		must(t, s.writer.pool.use(t.Context(), loose, func(c session) error {
			_, err := queryRow(t.Context(), c, "PRAGMA max_page_count = "+pages, nil, new(int))
			return err
		}))
	}
	mustCreate(t, s, nil, newCode(1, "kept"))
	large := newCode(2, "large")
	large.Target += strings.Repeat("a", 8000)

	limit("1") // SQLite raises this to the present size
	err := s.Create(t.Context(), creationOf(nil, large))
	if link.KindOf(err) != link.Unavailable || !strings.Contains(err.Error(), "the database's disk is full") {
		t.Errorf("got %v", err)
	}
	wantLink(t, s, "kept", 1)
	wantLink(t, s, "large", 0)

	limit("100000")
	mustCreate(t, s, nil, large)
	wantLink(t, s, "large", 2)
}

func TestSQLiteKeepsEverythingWhenReopened(t *testing.T) {
	dir := t.TempDir()
	s, err := OpenSQLite(t.Context(), dir)
	must(t, err)
	mustCreate(t, s, onceAt(0, "k", "f"), newCode(1, "a"))
	secret, err := s.Secret(t.Context(), CodeKey)
	must(t, err)
	_, err = s.Lease(t.Context(), "c", 10)
	must(t, err)
	s.Close()
	if _, err := s.Lease(t.Context(), "c", 10); link.KindOf(err) != link.Unavailable {
		t.Errorf("a write after Close got %v", err)
	}

	s = openSQLiteIn(t, dir)
	wantLink(t, s, "a", 1)
	wantReceipt(t, s, 0, "k", "f", "a")
	if again, err := s.Secret(t.Context(), CodeKey); again != secret || err != nil {
		t.Errorf("the secret went from %x to %x, %v", secret, again, err)
	}
	if first, err := s.Lease(t.Context(), "c", 10); first != 10 || err != nil {
		t.Errorf("the next lease starts at %d, %v", first, err)
	}
}

func TestSQLiteRefusesANewerSchema(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "hop.db")
	must(t, migrateSQLite(t.Context(), path, "links"))
	db := openSQLiteFile(path, linkWriter)
	_, err := db.ExecContext(t.Context(), `INSERT INTO links_schema (version_id, is_applied) VALUES (9999, TRUE)`)
	must(t, err)
	must(t, db.Close())
	if _, err := OpenSQLite(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "a newer hop wrote this database (schema 9999") {
		t.Errorf("got %v", err)
	}
}

func TestSQLiteMergesItsIndexApartFromWrites(t *testing.T) {
	s := openSQLiteIn(t, t.TempDir())
	// Each write leaves a segment, and none of these merges them.
	for i := range 40 {
		mustCreate(t, s, nil, newCode(link.ID(i+1)*link.Slices, fmt.Sprint("code", i)))
	}
	for _, want := range []bool{true, false} {
		segments, err := list(t.Context(), s.readers, `SELECT count(DISTINCT segid) FROM link_terms_idx`, func(n *int) args { return args{n} }, nil)
		must(t, err)
		if more, err := s.MergeTerms(t.Context(), 0); err != nil || more != want || (segments[0] == 40) != want {
			t.Errorf("with %d segments, merging gives %v, %v", segments[0], more, err)
		}
	}
}

func TestLinksThatComeNewestFirstFillTheirPages(t *testing.T) {
	s := openSQLiteIn(t, t.TempDir())
	var links []*link.Link
	for id := link.ID(2000); id > 0; id-- {
		links = append(links, newAlias(id, fmt.Sprint("name", max(id, 2))))
	}
	c := mustCreate(t, s, nil, links...)
	if c.Results[1998] == nil || c.Results[1999] != nil {
		t.Error("of two links with one name, the first has not won")
	}
	unused, err := list(t.Context(), s.readers, `SELECT 100 * sum(unused) / sum(pgsize) FROM dbstat WHERE name = 'links'`, func(n *int) args { return args{n} }, nil)
	if must(t, err); unused[0] > 15 {
		t.Errorf("%d%% of the table is unused", unused[0])
	}
}
