package store

import (
	"context"
	"encoding/json"

	"hop/internal/link"
)

// JournalEntry holds clicks on the links of one part.
type JournalEntry struct {
	Part, Clicks int64
	Data         []byte
}

// AppendJournal adds entries to the journal.
func (c Clicks) AppendJournal(ctx context.Context, entries []JournalEntry, now link.Time) error {
	_, err := c.session.execEach(ctx, `INSERT INTO click_journal (part, region, clicks, added_at, data) VALUES ($1, $2, $3, $4, $5)`,
		listsOf(entries, func(e JournalEntry) args { return args{e.Part, c.region, e.Clicks, int64(now), e.Data} }))
	return err
}

// Backlog is what one part of the journal holds.
type Backlog struct {
	Part, Clicks int64
	Since        link.Time
}

// Backlogs returns those of the parts that hold clicks of a region.
func (c Clicks) Backlogs(ctx context.Context, region, parts int) (backlogs []Backlog, err error) {
	lists := make([]args, parts)
	for part := range lists {
		lists[part] = args{int64(part), int64(region)}
	}
	err = c.session.queryEach(ctx, `
		SELECT CAST(SUM(clicks) AS BIGINT), MIN(added_at) FROM click_journal WHERE part = $1 AND region = $2 GROUP BY part`,
		lists, func(part int, r row) error {
			b := Backlog{Part: int64(part)}
			err := r.Scan(&b.Clicks, (*int64)(&b.Since))
			backlogs = append(backlogs, b)
			return err
		})
	return backlogs, err
}

// TakeJournal removes a part's oldest entries, up to the one that reaches the
// given number of clicks, and calls visit with each. It also makes
// this the only transaction that writes the rows of the part's links; if another
// is, it takes nothing.
func (c Clicks) TakeJournal(ctx context.Context, part, clicks int64, visit func(data []byte, clicks int64)) error {
	if c.shared {
		var locked bool
		if _, err := queryRow(ctx, c.session, `SELECT pg_try_advisory_xact_lock($1)`, args{partLocks + part}, &locked); !locked {
			return err
		}
	}
	var ids []args
	var sizes []int64
	err := c.session.queryEach(ctx, `SELECT id, clicks FROM click_journal WHERE part = $1 AND region = $2 ORDER BY added_at LIMIT 10000`,
		[]args{{part, c.region}}, func(_ int, r row) error {
			var id, n int64
			err := r.Scan(&id, &n)
			if clicks > 0 {
				ids, sizes, clicks = append(ids, args{id, c.region}), append(sizes, n), clicks-n
			}
			return err
		})
	if err == nil {
		err = c.blobs(ctx, `SELECT data FROM click_journal WHERE id = $1 AND region = $2`, ids, func(i int, data []byte) error {
			visit(data, sizes[i])
			return nil
		})
	}
	if err == nil {
		_, err = c.session.execEach(ctx, `DELETE FROM click_journal WHERE id = $1 AND region = $2`, ids)
	}
	return err
}

// Journal calls visit with the data of each entry of the parts.
func (c Clicks) Journal(ctx context.Context, parts []int64, visit func(part int64, data []byte) error) error {
	if len(parts) == 0 {
		return nil
	}
	// Most parts are empty, so a statement for each would take most of the time.
	query := `SELECT part, data FROM click_journal WHERE part IN (SELECT value FROM json_each($1))`
	if c.shared {
		query = `SELECT part, data FROM click_journal WHERE part = ANY (translate($1::text, '[]', '{}')::bigint[])`
	}
	wanted, err := json.Marshal(parts)
	if err != nil {
		return err
	}
	return c.session.queryEach(ctx, query, []args{{string(wanted)}}, func(_ int, r row) error {
		var part int64
		var data []byte
		if err := r.Scan(&part, &data); err != nil {
			return err
		}
		return visit(part, data)
	})
}

// JournalSize returns the number of clicks in the journal.
func (c Clicks) JournalSize(ctx context.Context) (clicks int64, err error) {
	_, err = queryRow(ctx, c.session, `SELECT CAST(COALESCE(SUM(clicks), 0) AS BIGINT) FROM click_journal`, nil, &clicks)
	return clicks, err
}
