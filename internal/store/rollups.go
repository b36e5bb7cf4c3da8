package store

import (
	"context"
	"encoding/json"
	"slices"

	"hop/internal/link"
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
	// A statement for each of a tag's links would take most of the time.
	const days = ` CROSS JOIN click_days WHERE subject = id AND name = fold AND span = $2 AND start >= $3 AND start < $4`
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

// Total is a number of people's clicks.
type Total struct {
	Subject
	Workspace link.ID
	Clicks    int64
}

// AddTotals adds to the links' totals.
func (c Clicks) AddTotals(ctx context.Context, totals []Total) error {
	return c.addTotals(ctx, totals, false, "")
}

// CarryTotals is AddTotals, but only once for each link.
func (c Clicks) CarryTotals(ctx context.Context, totals []Total) error {
	return c.addTotals(ctx, totals, true, `, carried = TRUE WHERE NOT click_totals.carried`)
}

// Uncarried returns those of the totals that no region has carried, not even one whose links have been adopted.
func (c Clicks) Uncarried(ctx context.Context, totals []Total) (left []Total, err error) {
	carried := make([]bool, len(totals))
	err = c.session.queryEach(ctx, `SELECT carried FROM click_totals WHERE subject = $1 AND name = $2 AND carried`,
		listsOf(totals, func(t Total) args { return args{t.ID, t.Name} }), func(i int, r row) error { return r.Scan(&carried[i]) })
	for i, t := range totals {
		if !carried[i] {
			left = append(left, t)
		}
	}
	return left, err
}

func (c Clicks) addTotals(ctx context.Context, totals []Total, carried bool, rest string) error {
	return insertAll(ctx, c.session, `click_totals (subject, name, region, clicks, workspace_id, carried)`,
		`ON CONFLICT (subject, name, region) DO UPDATE SET clicks = click_totals.clicks + excluded.clicks`+rest,
		listsOf(totals, func(t Total) args { return args{t.ID, t.Name, c.region, t.Clicks, t.Workspace, carried} }), nil)
}

// Totals returns each subject's total over all regions.
func (c Clicks) Totals(ctx context.Context, subjects []Subject) ([]int64, error) {
	totals := make([]int64, len(subjects))
	err := c.session.queryEach(ctx, `SELECT clicks FROM click_totals WHERE subject = $1 AND name = $2`,
		listsOf(subjects, func(s Subject) args { return args{s.ID, s.Name} }), func(i int, r row) error {
			var clicks int64
			err := r.Scan(&clicks)
			totals[i] += clicks
			return err
		})
	return totals, err
}

// Ranking returns the highest totals of a workspace that come after the given
// one, in falling order of clicks and then of id.
func (c Clicks) Ranking(ctx context.Context, after Total, limit int) (totals []Total, err error) {
	table := "click_totals"
	if c.summed {
		table = "click_sums"
	}
	err = c.session.queryEach(ctx, `
		SELECT subject, name, clicks FROM `+table+` WHERE workspace_id = $1 AND (clicks, subject) < ($2, $3)
		ORDER BY clicks DESC, subject DESC LIMIT $4`,
		[]args{{after.Workspace, after.Clicks, after.ID, int64(limit)}}, func(_ int, r row) error {
			t := Total{Workspace: after.Workspace}
			err := r.Scan(&t.ID, &t.Name, &t.Clicks)
			totals = append(totals, t)
			return err
		})
	return totals, err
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

// EraseTotal deletes this region's part of a link's total.
func (c Clicks) EraseTotal(ctx context.Context, s Subject) error {
	_, err := exec(ctx, c.session, `DELETE FROM click_totals WHERE subject = $1 AND name = $2 AND region = $3`, s.ID, s.Name, c.region)
	return err
}
