package store

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"hop/internal/link"
)

const (
	// changeRetention is how long changes are kept: longer than any copy of a link.
	changeRetention = 2 * link.CopyLifetime
	// maxReplay is how many transactions one read of the feed takes. Further
	// behind than that, it is cheaper to start afresh.
	maxReplay = 50_000
	// feedSilence is how long the database may go without sending a row.
	feedSilence = time.Second
	nowMillis   = `(extract(epoch FROM clock_timestamp()) * 1000)::bigint`
)

const (
	publish = `INSERT INTO changes (edits, data) VALUES ($1, $2)`
	// republish need not wait for the disk: the first row is there.
	republish = `INSERT INTO changes (edits, data) SELECT $1, $2 FROM set_config('synchronous_commit', 'off', TRUE)`
	// everything is the data of a row which says that any link may have changed.
	everything = "*"
)

// feedRow returns the values of publish, with a line for each change.
func feedRow(changes []link.Change) args {
	var data []byte
	edits := false
	for _, c := range changes {
		data = fmt.Appendf(data, "%d %d %d %s\n", c.ID, c.Version, c.Key.Domain, c.Key.Fold)
		edits = edits || c.Version > 1
	}
	return args{edits, data}
}

func parseChanges(data []byte) (changes []link.Change) {
	for line := range bytes.Lines(data) {
		var c link.Change
		c.Key.Fold = cutNumbers(strings.TrimSuffix(string(line), "\n"), &c.ID, &c.Version, &c.Key.Domain)
		changes = append(changes, c)
	}
	return changes
}

// Feed reads the changes of every node. Its position is a snapshot: what it has
// not seen is exactly the transactions that were running, or had not begun, at
// its last read. So the order of commits does not matter. It is not safe for
// concurrent use.
type Feed struct {
	store *Store
	at    position
	// shaken is set if the server has changed or crashed since the last read. It
	// can then use a transaction number again, so the next read also goes by time.
	shaken bool
	// failed is set if the last read did.
	failed bool
}

type position struct {
	// Transactions from next on, and those in running, have not been seen.
	next    int64
	running []int64
	// time is by the database's clock, and started is when the server started or
	// last recovered from a crash, which resets its statistics.
	time, started int64
}

// Feed returns a reader of the changes, which must first be started.
func (s *Store) Feed() *Feed { return &Feed{store: s} }

// Start moves to the present, and calls visit with the edits of the given time
// before it, newest first. It reports whether that was all of them.
func (f *Feed) Start(ctx context.Context, edits time.Duration, visit func([]link.Change)) (all bool, err error) {
	at, rows, err := f.query(ctx, visit, `edits AND at > (SELECT `+nowMillis+` - $1) ORDER BY at DESC`, (edits + link.ClockSlack).Milliseconds())
	if err == nil {
		f.at, f.shaken, f.failed = at, false, false
	}
	return rows < maxReplay, err
}

// Read calls visit with every change that has committed since the last
// successful Read, and perhaps with some others.
func (f *Feed) Read(ctx context.Context, visit func([]link.Change)) error {
	// The upper bound is always met. It tells the planner that the range is small.
	where := `(xid >= $1::bigint::text::xid8 AND xid < pg_snapshot_xmax(pg_current_snapshot())) OR xid = ANY ($2::bigint[]::text[]::xid8[])`
	values := args{f.at.next, f.at.running}
	if f.shaken {
		where, values = where+` OR (at >= $3 AND at < $4)`, append(values, f.at.time-link.ClockSlack.Milliseconds(), int64(1)<<62)
	}
	at, rows, err := f.query(ctx, visit, where, values...)
	switch {
	case err != nil:
		f.failed = true
		return err
	case !f.shaken && (at.started != f.at.started || at.next < f.at.next):
		f.shaken = true
		return f.Read(ctx, visit)
	case f.shaken || f.failed:
		// The other connections may still lead to a server that has been replaced.
		for _, p := range f.store.pools {
			if p != f.store.feed {
				p.pool.Reset()
			}
		}
	}
	if rows >= maxReplay || at.time-f.at.time > (changeRetention-2*link.ClockSlack).Milliseconds() {
		return link.ErrBehind
	}
	f.at, f.shaken, f.failed = at, false, false
	return nil
}

// query reads the position and the changes in one statement, and so in one snapshot.
func (f *Feed) query(ctx context.Context, visit func([]link.Change), where string, values ...any) (at position, rows int, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	silence := time.AfterFunc(feedSilence, cancel)
	defer silence.Stop()
	err = run(ctx, f.store.feed, loose, func(c session) error {
		return c.queryEach(ctx, `
			SELECT pg_snapshot_xmax(s)::text::bigint, ARRAY(SELECT pg_snapshot_xip(s)::text::bigint), `+nowMillis+`,
				(extract(epoch FROM greatest(pg_postmaster_start_time(), pg_stat_get_bgwriter_stat_reset_time())) * 1e6)::bigint, NULL::bytea
			FROM pg_current_snapshot() s
			UNION ALL (SELECT 0, NULL, 0, 0, data FROM changes WHERE `+where+` LIMIT `+strconv.Itoa(maxReplay)+`)`,
			[]args{values}, func(_ int, r row) error {
				var p position
				var data []byte
				if err := r.Scan(&p.next, &p.running, &p.time, &p.started, &data); err != nil {
					return err
				}
				switch {
				case p.next != 0:
					at = p
				case string(data) == everything:
					rows += maxReplay
				default:
					rows++
					visit(parseChanges(data))
				}
				silence.Reset(feedSilence)
				return nil
			})
	})
	return at, rows, err
}

// SweepChanges deletes one batch of old changes and reports whether there may be more.
func (s *Store) SweepChanges(ctx context.Context, _ link.Time) (more bool, err error) {
	return s.sweep(ctx, `
		DELETE FROM changes WHERE ctid = ANY (ARRAY(
			SELECT ctid FROM changes WHERE at < (SELECT `+nowMillis+` - $1) ORDER BY at LIMIT $2 FOR UPDATE SKIP LOCKED))`,
		changeRetention.Milliseconds())
}

// EstimateLinks returns about how many links there are, without counting them.
func (s *Store) EstimateLinks(ctx context.Context) (n int64, err error) {
	const estimate = `SELECT greatest(reltuples, 0)::bigint FROM pg_class WHERE oid = '%s'::regclass`
	query := fmt.Sprintf(estimate, "links")
	if s.sharded.Load() {
		query = `SELECT coalesce(sum(result::bigint), 0)::bigint FROM run_command_on_shards('links', $q$` + estimate + `$q$) WHERE success`
	}
	err = run(ctx, s.readers, loose, func(c session) error {
		_, err := queryRow(ctx, c, query, nil, &n)
		return err
	})
	return n, err
}

// Keys calls visit with the key of every link.
func (s *Store) Keys(ctx context.Context, visit func(link.Key) error) error {
	return run(ctx, s.readers, loose, func(c session) error {
		var key link.Key
		return c.queryEach(ctx, `SELECT fold, domain_id FROM links`, []args{nil}, func(_ int, r row) error {
			if err := r.Scan(&key.Fold, &key.Domain); err != nil {
				return err
			}
			return visit(key)
		})
	})
}
