package click

import (
	"cmp"
	"context"
	"database/sql"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"hop/internal/link"
	"hop/internal/store"
	"hop/internal/testbed"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", cmp.Or(os.Getenv("HOP_TEST_SEED"), "1"))
	_ = flag.Set("rapid.nofailfile", "true")
	m.Run()
}

// tester is what tests, benchmarks and properties have in common.
type tester interface {
	testbed.T
	Name() string
	Fatalf(format string, args ...any)
	Context() context.Context
}

// TestOnPostgreSQL runs again the tests that use a database.
func TestOnPostgreSQL(t *testing.T) {
	t.Parallel()
	testbed.Database(t)
	for name, test := range map[string]func(*testing.T){
		"model": TestLedgerAgreesWithAListOfClicks, "caps": TestReferrersAreCappedAndALateRiserGetsIn,
		"paging": TestLogPagesThroughClicksOfOneMillisecond, "pruning": TestPruningLeavesStatisticsWhole,
		"minutes": TestMinutesAreSweptAfterTwoDays, "erase": TestEraseForgetsOneLink,
		"salts": TestSaltsAreSharedByNodesAndDeletedAfterTheirDay, "damage": TestDamagedRowsHoldUpNoOtherClicks,
	} {
		t.Run(name, test)
	}
}

func onPostgres(t tester) bool { return strings.Contains(t.Name(), "PostgreSQL") }

// openStore returns an empty database, and a way to learn the bytes that its
// clicks take. Nothing else in these tests knows which database it is.
func openStore(t tester) (db *store.Store, size func() int64) {
	if onPostgres(t) {
		url := testbed.Database(t)
		db, err := store.OpenPostgres(t.Context(), url)
		must(t, err)
		t.Cleanup(db.Close)
		return db, func() (bytes int64) {
			text, err := testbed.SQL(url, `SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables WHERE relname LIKE 'click%'`)
			must(t, err)
			_, err = fmt.Sscan(text, &bytes)
			must(t, err)
			return bytes
		}
	}
	dir, err := os.MkdirTemp("", "hop-click-")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	db, err = store.OpenSQLite(t.Context(), dir)
	must(t, err)
	t.Cleanup(db.Close)
	return db, func() (bytes int64) {
		file, err := sql.Open("sqlite", filepath.Join(dir, "clicks.db"))
		must(t, err)
		defer file.Close()
		must(t, file.QueryRowContext(t.Context(),
			`SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size`).Scan(&bytes))
		return bytes
	}
}

func must(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func equal[T any](t tester, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s is\n%.3000s, want\n%.3000s", what, fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}

func instant(text string) time.Time {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		panic(err)
	}
	return t
}

func linkNumber(n int) LinkRef {
	return LinkRef{ID: link.ID(n) * link.Slices, Workspace: 1, Domain: 1, Name: fmt.Sprint("Link", n)}
}

// event is a click as the enricher would leave it.
type event struct {
	LinkRef
	Click
	visitor uint32
}

// repeated returns n clicks on a link by different people, a step apart.
func repeated(n int, ref LinkRef, first time.Time, step time.Duration, referrer string) []event {
	events := make([]event, n)
	for i := range events {
		events[i] = event{ref, Click{Time: first.Add(time.Duration(i) * step), Referrer: referrer}, uint32(i)}
	}
	return events
}

func entriesOf(events []event) []store.JournalEntry {
	d := draft{sheets: newSheets(nil)}
	for _, e := range events {
		k := click{at: link.At(e.Time), bot: e.Bot}
		k.values[target] = d.byKey(e.appendKey(nil))
		if !e.Bot {
			if e.City != "" {
				e.City = e.Country + "/" + e.City
			}
			for dim, name := range [...]string{e.Country, e.City, e.Device, e.Browser, e.System, e.Referrer} {
				k.values[dim] = d.of(dimension(dim), name)
			}
			if k.visitor = e.visitor; e.Rule != "" {
				k.values[variant] = d.of(variant, e.Rule+"\n"+e.Variant)
			}
		}
		d.add(e.part(), k)
	}
	return d.cut()
}

// rig is a Ledger with a clock that the test sets.
type rig struct {
	*Ledger
	t        tester
	size     func() int64
	now      time.Time
	sheets   *sheets
	sequence int64
	// lost counts the clicks that folds have discarded.
	lost int64
}

func newRig(t tester, now time.Time) *rig {
	db, size := openStore(t)
	ledger := &Ledger{Store: db, LogRetention: 50 * 365 * 24 * time.Hour, LogBytes: math.MaxInt32}
	return &rig{Ledger: ledger, t: t, size: size, now: now, sheets: newSheets(nil)}
}

func (r *rig) batchOf(events []event) []byte {
	r.sequence++
	return batch{store.BatchID{Spool: 7, Sequence: r.sequence}, entriesOf(events)}.encode()
}

// tryApply is the tests' only call of apply.
func (r *rig) tryApply(data []byte, floor int64) (int64, error) {
	return r.apply(r.t.Context(), r.sheets, data, floor, link.At(r.now))
}

func (r *rig) add(events []event) {
	r.t.Helper()
	data := r.batchOf(events)
	added, err := r.tryApply(data, r.sequence)
	must(r.t, err)
	equal(r.t, "the number of clicks added", added, int64(len(events)))
}

func (r *rig) backlogs() (backlogs []store.Backlog) {
	must(r.t, r.Store.ReadClicks(r.t.Context(), func(tx store.Clicks) (err error) {
		backlogs, err = tx.Backlogs(r.t.Context(), r.Region, parts)
		return err
	}))
	return backlogs
}

func (r *rig) foldPart(b store.Backlog) {
	lost, err := r.fold(r.t.Context(), r.sheets, b, link.At(r.now))
	must(r.t, err)
	r.lost += lost
}

func (r *rig) foldAll() {
	for backlogs := r.backlogs(); len(backlogs) > 0; backlogs = r.backlogs() {
		for _, b := range backlogs {
			r.foldPart(b)
		}
	}
}

func (r *rig) sweepAll() {
	for more := true; more; {
		var err error
		more, err = r.Sweep(r.t.Context(), link.At(r.now))
		must(r.t, err)
	}
}

func (r *rig) period(q Query) Period {
	p, err := ParsePeriod(q, r.now)
	must(r.t, err)
	return p
}

func (r *rig) linkStats(ref LinkRef, q Query) *Stats {
	stats, err := r.LinkStats(r.t.Context(), ref, r.period(q))
	must(r.t, err)
	return stats
}

func (r *rig) workspaceStats(q Query) *Stats {
	stats, _, err := r.WorkspaceStats(r.t.Context(), 1, []link.ID{1}, r.period(q), 20)
	must(r.t, err)
	return stats
}

func (r *rig) total(ref LinkRef) int64 {
	total, err := r.Totals(r.t.Context(), ref)
	must(r.t, err)
	return total[0]
}

// log follows the cursor to the end.
func (r *rig) log(ref LinkRef, q LogQuery, limit int) (all []Click) {
	for {
		page, next, err := r.Log(r.t.Context(), ref, q, limit)
		must(r.t, err)
		if all = append(all, page...); next == "" && len(page) <= limit {
			return all
		}
		equal(r.t, "the length of a page", len(page), limit)
		q.Cursor = next
	}
}
