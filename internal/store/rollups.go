package store

import (
	"context"
	"encoding/json"
	"slices"
)

// Spans of roll-ups, in minutes.
const (
	Minute  int64 = 1
	Quarter int64 = 15
	Day     int64 = 1440
)

// Bucket is a stretch of a subject's time, named by its first minute.
type Bucket struct {
	Subject
	Start int64
}

// Rollup is the data of a bucket.
type Rollup struct {
	Bucket
	Data []byte
}

const (
	byBucket         = ` WHERE subject = $1 AND name = $2 AND span = $3 AND start = $4`
	rollupColumns    = ` (subject, name, span, start, region, data)`
	onRollupConflict = `ON CONFLICT (subject, name, span, start, region) DO UPDATE SET `
)

func rollupTable(span int64) string {
	if span == Day {
		return "click_days"
	}
	return "click_slices"
}

// OwnRollups returns what this region has stored for each bucket, or nil. The
// transaction must go on to put a roll-up in each.
func (c Clicks) OwnRollups(ctx context.Context, span int64, buckets []Bucket) ([][]byte, error) {
	if isSharded(c.session) {
		return c.ownRollupsOnShards(ctx, span, buckets)
	}
	stored := make([][]byte, len(buckets))
	err := c.blobs(ctx, `SELECT data FROM `+rollupTable(span)+byBucket+` AND region = $5`,
		listsOf(buckets, func(b Bucket) args { return args{b.ID, b.Name, span, b.Start, c.region} }),
		func(i int, data []byte) error {
			stored[i] = data
			return nil
		})
	return stored, err
}

// PutRollups stores this region's roll-ups.
func (c Clicks) PutRollups(ctx context.Context, span int64, rollups []Rollup) error {
	return insertAll(ctx, c.session, rollupTable(span)+rollupColumns, onRollupConflict+`data = excluded.data`,
		listsOf(rollups, func(r Rollup) args { return args{r.ID, r.Name, span, r.Start, c.region, r.Data} }), nil)
}

// Rollups calls visit with what each region has stored for the buckets.
func (c Clicks) Rollups(ctx context.Context, span int64, buckets []Bucket, visit func(Rollup) error) error {
	return c.blobs(ctx, `SELECT data FROM `+rollupTable(span)+byBucket,
		listsOf(buckets, func(b Bucket) args { return args{b.ID, b.Name, span, b.Start} }),
		func(i int, data []byte) error { return visit(Rollup{buckets[i], data}) })
}

// Days calls visit with the subjects' roll-ups of the days that start in [from, to).
func (c Clicks) Days(ctx context.Context, subjects []Subject, from, to int64, visit func(Rollup) error) error {
	// A statement for each of a tag's links would take most of the time. With 0 * i no condition stands without
	// a subject, or PostgreSQL may expect few days to meet them, read them all and compare each with every subject.
	const days = ` CROSS JOIN click_days WHERE subject = id AND name = fold AND span = $2 + 0 * i AND start >= $3 + 0 * i AND start < $4 + 0 * i`
	query := `SELECT i, start, data FROM (SELECT key AS i, value ->> 0 AS id, value ->> 1 AS fold FROM jsonb_each($1))` + days
	if c.shared {
		query = `SELECT i, start, data FROM (
			SELECT ordinality - 1 AS i, (value ->> 0)::bigint AS id, value ->> 1 AS fold
			FROM jsonb_array_elements($1::text::jsonb) WITH ORDINALITY) AS wanted` + days
	}
	if len(subjects) <= fewRows && isSharded(c.session) {
		query = `SELECT 0, start, data FROM click_days WHERE subject = $1 AND span = $2 AND start >= $3 AND start < $4 AND name = $5`
		return c.visitDays(ctx, query, listsOf(subjects, func(s Subject) args { return args{s.ID, Day, from, to, s.Name} }), subjects, 1, visit)
	}
	const chunk = 1000
	var lists []args
	for some := range slices.Chunk(subjects, chunk) {
		pairs, err := json.Marshal(listsOf(some, func(s Subject) args { return args{s.ID, s.Name} }))
		if err != nil {
			return err
		}
		lists = append(lists, args{string(pairs), Day, from, to})
	}
	return c.visitDays(ctx, query, lists, subjects, chunk, visit)
}

// visitDays runs a query for each chunk of the subjects.
func (c Clicks) visitDays(ctx context.Context, query string, lists []args, subjects []Subject, chunk int, visit func(Rollup) error) error {
	return c.session.queryEach(ctx, query, lists, func(n int, r row) error {
		var i int
		var day Rollup
		if err := r.Scan(&i, &day.Start, &day.Data); err != nil {
			return err
		}
		day.Subject = subjects[n*chunk+i]
		return visit(day)
	})
}

// SweepMinutes deletes one batch of the minutes before the given one, and
// reports whether there may be more.
func (c Clicks) SweepMinutes(ctx context.Context, before int64) (more bool, err error) {
	if err := c.lock(ctx, pruneLock); err != nil {
		return false, err
	}
	deleted, err := exec(ctx, c.session, `
		DELETE FROM click_slices WHERE (span, start, subject, name, region) IN (
			SELECT span, start, subject, name, region FROM click_slices WHERE span = $1 AND start < $2 AND region = $3 LIMIT $4)`,
		Minute, before, c.region, sweepBatch)
	return deleted == sweepBatch, err
}

// EraseDay deletes this region's part of a link's single clicks and roll-ups of one day, given the
// day's quarters that have any. Its minutes are left to SweepMinutes.
func (c Clicks) EraseDay(ctx context.Context, day Bucket, quarters []Bucket) error {
	for span, buckets := range map[int64][]Bucket{Day: {day}, Quarter: quarters} {
		lists := listsOf(buckets, func(b Bucket) args { return args{b.ID, b.Name, span, b.Start, c.region} })
		if _, err := c.session.execEach(ctx, `DELETE FROM `+rollupTable(span)+byBucket+` AND region = $5`, lists); err != nil {
			return err
		}
	}
	_, err := c.deleteLog(ctx, `day = $1 AND subject = $2 AND name = $3 AND region = $4`, day.Start, day.ID, day.Name, c.region)
	return err
}
