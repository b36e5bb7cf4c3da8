package store

import (
	"fmt"
	"strconv"
	"testing"

	"hop/internal/link"
	"hop/internal/testbed"
)

// manyLinks has a row for each n.
const manyLinks = `links SELECT n, n, 'n' || n, 1, 'n' || n, '', 1, 1, 'https://example.com/', 302, 0, 0, 0, 0, 0, '', FALSE, FALSE, '', '', 0, 0, 1, ''`

// Each statement is planned while its table is empty, and is known to be. The
// tables then grow, and nothing analyses them.
func TestPlansKeepUpWithTablesThatGrow(t *testing.T) {
	const grown, pagesPerStatement = 5000, 25
	url := testbed.Database(t)
	testbed.SkipOnCitus(t, url, "the pages are read on the workers")
	s := openPostgresAt(t, url)
	tables := []string{"links", "click_days", "click_slices", "click_totals", "click_log", "click_journal"}
	for _, table := range tables {
		execute(t, url, "ALTER TABLE "+table+" SET (autovacuum_enabled = off)")
	}
	execute(t, url, "VACUUM ANALYZE")

	ctx, subject := t.Context(), Subject{7, "n7"}
	subjects := []Subject{subject, {8, "n8"}, {9, "n9"}}
	clicks := func(fn func(Clicks) error) func() error { return func() error { return s.WriteClicks(ctx, 0, fn) } }
	uses := map[string]func() error{
		"a redirect's lookup": func() error { _, err := s.Routes(ctx, []link.Key{link.KeyOf(1, "n7")}); return err },
		"a link":              func() error { _, err := s.Link(ctx, 1, "n7"); return err },
		"a ranked link":       func() error { _, err := s.LinksOf(ctx, subjects[:1]); return err },
		"a total":             clicks(func(c Clicks) error { _, err := c.Totals(ctx, subjects[:1]); return err }),
		"days":                clicks(func(c Clicks) error { return c.Days(ctx, subjects, 0, 9*Day, func(Rollup) error { return nil }) }),
		"a backlog":           clicks(func(c Clicks) error { _, err := c.Backlogs(ctx, 0, 1); return err }),
		"a sweep":             clicks(func(c Clicks) error { _, err := c.SweepMinutes(ctx, 2); return err }),
		"an erasure":          clicks(func(c Clicks) error { return c.EraseDay(ctx, Bucket{Subject{5, "n5"}, 0}, nil) }),
	}
	for _, use := range uses {
		// PostgreSQL settles on a plan after five runs.
		for range 10 {
			must(t, use())
		}
	}
	rows := fmt.Sprintf(" FROM generate_series(1, %d) n", grown)
	for _, insert := range []string{
		manyLinks,
		`click_days SELECT n, 'n' || n, 1440, 0, 0, ''`,
		`click_slices SELECT n, 'n' || n, 1, n, 0, ''`,
		`click_totals SELECT n, 'n' || n, 0, n, 1`,
		`click_log (day, subject, name, region, first_at, last_at, data) SELECT 0, n, 'n' || n, 0, 0, 0, ''`,
		`click_journal (part, region, clicks, added_at, data) SELECT n, 0, 1, 0, ''`,
	} {
		execute(t, url, "INSERT INTO "+insert+rows)
	}
	for _, pool := range s.pools {
		pool.planLife = 0
	}

	// pages counts what the store's connections have read, which each one reports after a statement.
	pages := func() int {
		for _, pool := range s.pools {
			for _, conn := range pool.pool.AcquireAllIdle(ctx) {
				must(t, conn.Conn().PgConn().Exec(ctx, "SELECT pg_stat_force_next_flush()").Close())
				conn.Release()
			}
		}
		sum, err := testbed.SQL(url, `SELECT sum(heap_blks_hit + heap_blks_read + idx_blks_hit + idx_blks_read) FROM pg_statio_user_tables`)
		must(t, err)
		n, err := strconv.Atoi(sum)
		must(t, err)
		return n
	}
	for name, use := range uses {
		before := pages()
		must(t, use())
		if read := pages() - before; read == 0 || read > pagesPerStatement {
			t.Errorf("%s reads %d pages", name, read)
		}
	}
}

func TestInsertsShareAPlanWhileLinksHasNoStatistics(t *testing.T) {
	url := testbed.Database(t)
	testbed.SkipOnCitus(t, url, "links are inserted another way")
	s := openPostgresAt(t, url)
	execute(t, url, "ALTER TABLE links SET (autovacuum_enabled = off)")
	execute(t, url, "INSERT INTO "+manyLinks+" FROM generate_series(1, 5000) n")
	execute(t, url, "UPDATE pg_class SET reltuples = 1e6, relpages = pg_relation_size(oid) / 8192 WHERE oid = 'links'::regclass")
	const inserts = 400
	var links []*link.Link
	for id := range link.ID(inserts / 2) {
		links = append(links, newCode(2*id+1, fmt.Sprint("code", id)), newAlias(2*id+2, fmt.Sprint("alias", id)))
	}
	mustCreate(t, s, nil, links...)
	var shared int
	for _, conn := range s.writer.pool.(*postgresPool).pool.AcquireAllIdle(t.Context()) {
		var n int
		err := conn.QueryRow(t.Context(), `SELECT coalesce(sum(generic_plans), 0) FROM pg_prepared_statements WHERE statement = $1`, postgresInsert).Scan(&n)
		conn.Release()
		must(t, err)
		shared += n
	}
	if shared < inserts*9/10 {
		t.Errorf("%d of %d inserts shared a plan", shared, inserts)
	}
}
