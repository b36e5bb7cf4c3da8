package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"

	"hop/internal/store"
	"hop/internal/testbed"
)

// firstNumber starts the names of a cluster's links. They are numbers so that
// pgbench can draw them too. The largest dataset has generated codes, because
// its numbers would outgrow seven digits.
const firstNumber = 1_000_000

// The bare statements that pgbench runs.
const (
	bareLookup = `\set n random(1000000, 1999999)
SELECT id, workspace_id, version, exact, alias, target, status, starts_at, expires_at, disabled, deleted,
	created_by, max_clicks, spent_clicks, extras
FROM links WHERE fold = :n AND domain_id = 1;
`
	bareInsert = `\set n random(100000000, 1000000000000000)
INSERT INTO links (fold, domain_id, exact, alias, id, workspace_id, version, target, status,
	starts_at, expires_at, disabled, deleted, title, tags, created_at, updated_at, created_by, max_clicks, spent_clicks, carried_clicks, extras, seq, terms)
VALUES (:n, 1, :n, '', :n, 1, 1, '` + targetPrefix + `articles/2026/abcdefg?utm_source=newsletter&utm_medium=email', 302,
	0, 0, false, false, '', '', 1800000000000, 1800000000000, 1, 0, 0, 0, '', (extract(epoch FROM clock_timestamp()) * 1e6)::bigint << 11,
	format('example com articles 2026 utm source newsletter medium email _w1 _d1 %s a%1$s _r%1$s', :n::text)::tsvector);
`
)

// cluster is PostgreSQL, with its default settings, and Valkey, on the server's core.
type cluster struct {
	postgres *testbed.Postgres
	valkey   *testbed.Valkey
	url      string
	dataset
}

func (b *bench) startCluster(ctx context.Context, links int, settings ...string) (c *cluster, err error) {
	c = &cluster{}
	pinned := testbed.Options{Prefix: []string{"taskset", "-c", serverCore}}
	if c.valkey, err = testbed.StartValkey(pinned); err != nil {
		return nil, err
	}
	pinned.Settings = settings
	if c.postgres, err = testbed.StartPostgres(pinned); err != nil {
		c.valkey.Close()
		return nil, err
	}
	c.dir = b.path("node")
	if err := c.seed(ctx, links); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *cluster) seed(ctx context.Context, links int) (err error) {
	if c.url, err = c.postgres.NewDatabase(); err != nil {
		return err
	}
	db, err := store.OpenPostgres(ctx, c.url)
	if err != nil {
		return err
	}
	defer db.Close()
	if c.codes, err = seed(ctx, db, links, links <= million); err != nil {
		return err
	}
	_, err = testbed.SQL(c.url, "TRUNCATE changes", "VACUUM ANALYZE", "CHECKPOINT")
	return err
}

func (c *cluster) close() {
	c.postgres.Close()
	c.valkey.Close()
}

// pgbench runs a statement, prepared, on as many connections as wrk has.
func (b *bench) pgbench(ctx context.Context, c *cluster, statement string) (r round, err error) {
	if err := os.WriteFile(b.path("statement.sql"), []byte(statement), 0o600); err != nil {
		return r, err
	}
	out, err := exec.CommandContext(ctx, "taskset", "-c", loadCore, c.postgres.Program("pgbench"), "-n", "-M", "prepared",
		fmt.Sprint("-c", connections), fmt.Sprintf("-T%.0f", b.duration.Seconds()), "-f", b.path("statement.sql"), c.url).CombinedOutput()
	match := regexp.MustCompile(`tps = (\S+)`).FindSubmatch(out)
	if err != nil || match == nil {
		return r, fmt.Errorf("pgbench: %w\n%s", err, out)
	}
	r.rate, err = strconv.ParseFloat(string(match[1]), 64)
	return r, err
}
