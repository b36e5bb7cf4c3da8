package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"time"

	"hop/internal/store"
	"hop/internal/testbed"
)

// number asks a database for one.
func number(database, query string) (n float64, err error) {
	text, err := testbed.SQL(database, query)
	if err == nil {
		_, err = fmt.Sscan(text, &n)
	}
	return n, err
}

// capacity measures what links and clicks cost on PostgreSQL, in their own region and in another.
func (b *bench) capacity(ctx context.Context) (string, error) {
	c, err := b.startCluster(ctx, million, "wal_level = logical")
	if err != nil {
		return "", err
	}
	defer c.close()
	stored, err := number(c.url, `SELECT pg_total_relation_size('links') + pg_total_relation_size('link_tags')`)
	if err != nil {
		return "", err
	}
	other, err := testbed.StartPostgres(testbed.Options{Prefix: []string{"taskset", "-c", loadCore}, Settings: []string{"wal_level = logical"}})
	if err != nil {
		return "", err
	}
	defer other.Close()
	hop, err := b.startHop(ctx, c.dataset, false, "--database", c.url)
	if err != nil {
		return "", err
	}
	defer hop.stop()
	start := time.Now()
	if err := store.Join(ctx, other.URL("postgres"), 1, c.url, func(step string) { log.Print(step) }); err != nil {
		return "", err
	}
	table := fmt.Sprintf("A link takes %.0f bytes. A region that joins copies %.0f a second.\n\n", stored/million, million/time.Since(start).Seconds()) +
		"| | Bytes of write-ahead log | Applied in another region, a second |\n|---|--:|--:|\n"

	for _, w := range []workload{
		{name: "A link", status: http.StatusCreated, database: postgres},
		{name: "A click, Zipf", pick: zipf, status: http.StatusFound, database: postgres},
	} {
		logged, rate, err := b.replay(ctx, hop, w, c, other)
		if err != nil {
			return table, err
		}
		table += fmt.Sprintf("| %s | %.0f | %.0f |\n", w.name, logged, rate)
	}
	stored, err = number(c.url, `SELECT (pg_total_relation_size('click_days') + pg_total_relation_size('click_slices') + pg_total_relation_size('click_totals'))
		/ (SELECT sum(clicks) FROM click_totals)`)
	return table + fmt.Sprintf("\nThose clicks' totals and roll-ups take %.0f bytes each.\n", stored), err
}

// replay runs a round while the other region receives nothing, and times how it catches up.
func (b *bench) replay(ctx context.Context, hop *server, w workload, c *cluster, other *testbed.Postgres) (logged, rate float64, err error) {
	const position, pulse = `SELECT pg_current_wal_lsn() - '0/0'`, `SELECT value FROM clocks WHERE name = 'pulse' AND region = 0`
	subscription, err := other.SQL(`SELECT subname FROM pg_subscription`)
	if err == nil {
		_, err = other.SQL(`ALTER SUBSCRIPTION ` + subscription + ` DISABLE`)
	}
	from, positionErr := number(c.url, position)
	before, tallyErr := hop.tally(ctx, w)
	if err = errors.Join(err, positionErr, tallyErr); err != nil {
		return 0, 0, err
	}
	r, err := b.load(ctx, hop, w, c.dataset)
	if err == nil {
		_, err = hop.verify(ctx, w, before, r.answers)
	}
	time.Sleep(2 * time.Second) // for a pulse after the last write
	to, positionErr := number(c.url, position)
	sent, pulseErr := number(c.url, pulse)
	_, enableErr := other.SQL(`ALTER SUBSCRIPTION ` + subscription + ` ENABLE`)
	err = errors.Join(err, positionErr, pulseErr, enableErr)
	start := time.Now()
	for seen := 0.0; err == nil && seen < sent; err = errors.Join(err, ctx.Err()) {
		time.Sleep(200 * time.Millisecond)
		seen, err = number(other.URL("postgres"), pulse)
	}
	return (to - from) / float64(r.answers), float64(r.answers) / time.Since(start).Seconds(), err
}
