package store

import (
	"context"

	"hop/internal/link"
)

// logOverhead is what a row of the log takes besides its data, index included.
const logOverhead = 90

// LogChunk holds single clicks on one link. Start is the first minute of their day.
type LogChunk struct {
	Bucket
	FirstAt, LastAt link.Time
	Data            []byte
}

// AppendLog stores single clicks. It returns the space that they take, which
// the caller passes to GrowLog at the end of the transaction.
func (c Clicks) AppendLog(ctx context.Context, chunks []LogChunk) (bytes int64, err error) {
	err = insertAll(ctx, c.session, `click_log (day, subject, name, region, first_at, last_at, data)`, "",
		listsOf(chunks, func(k LogChunk) args {
			bytes += int64(len(k.Data)) + logOverhead
			return args{k.Start, k.ID, k.Name, c.region, int64(k.FirstAt), int64(k.LastAt), k.Data}
		}), nil)
	return bytes, err
}

// GrowLog adds to the recorded size of the log. Every writer of the log needs
// this row, so it is locked last.
func (c Clicks) GrowLog(ctx context.Context, bytes int64) error {
	_, err := exec(ctx, c.session, `
		INSERT INTO click_log_size (region, bytes) VALUES ($1, $2)
		ON CONFLICT (region) DO UPDATE SET bytes = click_log_size.bytes + excluded.bytes`, c.region, bytes)
	return err
}

// FirstLogDay returns the first minute of the oldest day with single clicks.
func (c Clicks) FirstLogDay(ctx context.Context) (day int64, found bool, err error) {
	found, err = queryRow(ctx, c.session, `SELECT day FROM click_log ORDER BY day LIMIT 1`, nil, &day)
	return day, found, err
}

// Log calls visit with a link's chunks of one day that start and end at or
// before the given times, latest first, for as long as wanted says so of a chunk's end.
func (c Clicks) Log(ctx context.Context, day Bucket, startBy, endBy link.Time, wanted func(lastAt link.Time) bool, visit func([]byte) error) error {
	type chunk struct{ id, region, end int64 }
	chunks, err := scanAll(ctx, c.session, `
		SELECT id, region, last_at FROM click_log WHERE day = $1 AND subject = $2 AND first_at <= $3 AND last_at <= $4 AND name = $5 ORDER BY last_at DESC`,
		func(k *chunk) args { return args{&k.id, &k.region, &k.end} }, args{day.Start, day.ID, int64(startBy), int64(endBy), day.Name})
	for i := 0; err == nil && i < len(chunks) && wanted(link.Time(chunks[i].end)); {
		// A growing step makes few round trips for small chunks, and reads little ahead of large ones.
		step := chunks[i:min(len(chunks), i+1+i/4)]
		err = c.blobs(ctx, `SELECT data FROM click_log WHERE id = $1 AND region = $2 AND name = $3`,
			listsOf(step, func(k chunk) args { return args{k.id, k.region, day.Name} }), func(_ int, data []byte) error { return visit(data) })
		i += len(step)
	}
	return err
}

// PruneLog deletes one batch of the oldest single clicks, if they are older
// than keepFrom or the log is larger than maxBytes, and reports whether it did.
func (c Clicks) PruneLog(ctx context.Context, keepFrom link.Time, maxBytes int64) (more bool, err error) {
	var excess int64
	if err := c.lock(ctx, pruneLock); err != nil {
		return false, err
	}
	if _, err := queryRow(ctx, c.session, `SELECT bytes - $2 FROM click_log_size WHERE region = $1`, args{c.region, maxBytes}, &excess); err != nil {
		return false, err
	}
	var upTo int64
	var kept bool
	err = c.session.queryEach(ctx, `SELECT id, last_at, length(data) FROM click_log WHERE region = $1 ORDER BY id LIMIT $2`,
		[]args{{c.region, sweepBatch}}, func(_ int, r row) error {
			var id, lastAt, size int64
			err := r.Scan(&id, &lastAt, &size)
			if kept = kept || (excess <= 0 && link.Time(lastAt) >= keepFrom); !kept {
				upTo, excess = id, excess-size-logOverhead
			}
			return err
		})
	if err != nil || upTo == 0 {
		return false, err
	}
	return c.deleteLog(ctx, `region = $1 AND id <= $2`, c.region, upTo)
}

func (c Clicks) deleteLog(ctx context.Context, where string, values ...any) (deleted bool, err error) {
	var freed int64
	err = c.session.queryEach(ctx, `DELETE FROM click_log WHERE `+where+` RETURNING length(data)`, []args{values}, func(_ int, r row) error {
		var size int64
		err := r.Scan(&size)
		freed += size + logOverhead
		return err
	})
	if err != nil || freed == 0 {
		return false, err
	}
	return true, c.GrowLog(ctx, -freed)
}
