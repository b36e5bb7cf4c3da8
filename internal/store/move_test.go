package store

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hop/internal/testbed"
)

// filledFolder has a row in every table of the schema, whatever tables and columns that has.
func filledFolder(t *testing.T) (dir string) {
	ctx, dir := t.Context(), t.TempDir()
	s := openSQLiteIn(t, dir)
	_, err := s.Secret(ctx, CodeKey)
	must(t, err)
	l := newAlias(32, "größe")
	l.Title, l.Tags = "Tab\there \\N 'quoted' 茶", []string{"a", "b"}
	mustCreate(t, s, nil, l)
	for _, file := range []string{LinksFile, ClicksFile} {
		must(t, withFile(ctx, filepath.Join(dir, file), "rw", func(c *sqliteConn) error {
			tables, err := texts(ctx, c, `SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT GLOB 'sqlite_*' AND name NOT GLOB '*_schema' AND name <> 'links'`)
			for _, table := range tables {
				values, err := texts(ctx, c, `SELECT CASE type WHEN 'TEXT' THEN '''x''' WHEN 'BLOB' THEN 'zeroblob(0)' WHEN 'BOOLEAN' THEN 'TRUE' ELSE '77' END FROM pragma_table_info($1)`, table)
				must(t, err)
				_, err = exec(ctx, c, `INSERT INTO `+table+` VALUES (`+strings.Join(values, ", ")+`)`)
				must(t, err)
			}
			return err
		}))
	}
	return dir
}

func ask(t *testing.T, url string, statements ...string) string {
	t.Helper()
	answer, err := testbed.SQL(url, statements...)
	must(t, err)
	return answer
}

func goAhead() error { return nil }

func TestMoveCarriesEveryTableAndColumn(t *testing.T) {
	url, usual := testbed.Database(t), testbed.Database(t)
	copied, err := Move(t.Context(), filledFolder(t), url, goAhead)
	must(t, err)
	// The change feed and the tables of regions are only PostgreSQL's, and start empty.
	for table := range strings.FieldsSeq(ask(t, url, `SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename NOT IN ('changes', 'regions', 'click_sums', 'two_phase', 'links_schema', 'clicks_schema')`)) {
		i := slices.IndexFunc(copied, func(c Copied) bool { return c.Table == table })
		if rows := ask(t, url, `SELECT count(*) FROM `+table); i < 0 || rows == "0" || rows != fmt.Sprint(copied[i].Rows) {
			t.Errorf("table %s has %s rows, and the move reports %v", table, rows, copied)
		} else if nulls := ask(t, url, `SELECT count(*) FROM `+table+` t WHERE NOT t IS NOT NULL`); nulls != "0" {
			t.Errorf("table %s has a column that was not filled", table)
		}
	}
	if id := ask(t, url, `INSERT INTO tasks (queue, size, due_at, attempts, items) VALUES ('', 0, 0, 0, '') RETURNING id`); !strings.HasPrefix(id, "78") {
		t.Errorf("the next task's id is %s, want 78", id)
	}

	l, err := openPostgresAt(t, url).Link(t.Context(), 1, "größe")
	must(t, err)
	mustCreate(t, openPostgresAt(t, usual), nil, l)
	for _, query := range []string{`SELECT links::text FROM links`, `SELECT indexdef FROM pg_indexes WHERE schemaname = 'public' ORDER BY 1`} {
		if got, want := ask(t, url, query), ask(t, usual, query); got != want {
			t.Errorf("after a move, %s gives\n%s\nand not\n%s", query, got, want)
		}
	}
}

func TestMoveThatFailsLeavesNothingAndCanBeRepeated(t *testing.T) {
	ctx, dir, url := t.Context(), filledFolder(t), testbed.Database(t)
	if _, err := Move(ctx, dir, url, func() error { return context.Canceled }); !errors.Is(err, context.Canceled) {
		t.Fatalf("the error is %v", err)
	}
	testbed.SkipOnCitus(t, url, "a distributed table cannot have the trigger that spoils a move")
	ask(t, url, `CREATE FUNCTION spoil() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.title = 'other'; RETURN NEW; END $$;
		CREATE TRIGGER spoil BEFORE INSERT ON links FOR EACH ROW EXECUTE FUNCTION spoil()`)
	if _, err := Move(ctx, dir, url, goAhead); err == nil || !strings.Contains(err.Error(), "table links: PostgreSQL has other contents") {
		t.Fatalf("the error is %v", err)
	}
	if rows := ask(t, url, `SELECT (SELECT count(*) FROM links) + (SELECT count(*) FROM api_keys)`); rows != "0" {
		t.Errorf("%s rows were left", rows)
	}
	ask(t, url, `DROP TRIGGER spoil ON links`)
	for _, attempt := range []struct {
		dir  string
		want error
	}{{dir, nil}, {dir, ErrMoved}, {filledFolder(t), ErrNotEmpty}} {
		if _, err := Move(ctx, attempt.dir, url, goAhead); !errors.Is(err, attempt.want) {
			t.Errorf("the error is %v, want %v", err, attempt.want)
		}
	}
}
