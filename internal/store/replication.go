package store

import (
	"context"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"hop/internal/link"
)

// sliceOfColumn is link.Slice in SQL that a publication accepts.
func sliceOfColumn(fold string) string {
	return `crc32(decode(replace(` + fold + `, E'\\', E'\\\\'), 'escape')) % 16`
}

// replicated has each table that all regions hold, with the slice of a row. Only
// that slice's writer inserts or updates the row, so no two regions ever conflict.
// A table without one is common.
var replicated = []struct{ table, slice string }{
	{"regions", ""}, {"workspaces", ""}, {"api_keys", ""}, {"people", ""}, {"members", ""}, {"passes", ""}, {"domains", ""}, {"certificates", ""},
	{"links", sliceOfColumn("fold")}, {"link_history", sliceOfColumn("fold")}, {"link_tags", sliceOfColumn("link_fold")},
	{"clocks", "region"}, {"sessions", "region"}, {"tags", "region"}, {"rulings", "region"}, {"imported_rows", "region"}, {"reports", "id % 16"},
	{"click_journal", "region"}, {"click_totals", "region"}, {"click_days", "region"}, {"click_slices", "region"},
	{"click_log", "region"}, {"click_log_size", "region"},
}

// share is the rows of a table that one region writes.
type share struct{ table, where string }

// owns returns the condition that a region writes a slice.
func (all regions) owns(region int, slice string) string {
	owned := []string{"-1"}
	for slice := range link.Slices {
		if all.writerOf(slice) == region {
			owned = append(owned, strconv.Itoa(slice))
		}
	}
	return slice + " IN (" + strings.Join(owned, ", ") + ")"
}

func (all regions) sharesOf(region int) (shares []share) {
	for _, r := range replicated {
		where := strconv.FormatBool(all.writerOf(common) == region)
		if r.slice != "" {
			where = all.owns(region, r.slice)
		}
		shares = append(shares, share{r.table, where})
	}
	return shares
}

// The publications. A joining region gets each peer's share of the rows, and
// from then on whatever that peer itself writes.
const (
	allRows     = "hop_rows, hop_changes"
	rowsOfJoins = "hop_join"
)

// site is an operator's connection to a region's database. After an error its methods do nothing.
type site struct {
	Region
	*postgresConn
	ctx context.Context
	// err is shared by all sites of a command.
	err *error
}

func (s *site) use(_ context.Context, _ access, fn func(session) error) error {
	return fn(s.postgresConn)
}
func (s *site) close() { _ = s.conn.Close(context.WithoutCancel(s.ctx)) }

func (s *site) try(step func() error) {
	if *s.err != nil {
		return
	}
	if err := step(); err != nil {
		*s.err = fmt.Errorf("in the database at %s: %w", s.conn.Config().Host, err)
	}
}

func (s *site) do(format string, values ...any) {
	s.try(func() error { return s.script(s.ctx, fmt.Sprintf(format, values...)) })
}

func (s *site) exec(query string, values ...any) {
	s.try(func() error {
		_, err := exec(s.ctx, s, query, values...)
		return err
	})
}

func (s *site) has(rows string, values ...any) (found bool) {
	s.try(func() error {
		_, err := queryRow(s.ctx, s, `SELECT EXISTS (SELECT FROM `+rows+`)`, values, &found)
		return err
	})
	return found
}

// awaitNone waits until there are no such rows.
func (s *site) awaitNone(rows string, values ...any) {
	for s.has(rows, values...) {
		time.Sleep(50 * time.Millisecond)
	}
}

func literal(text string) string {
	return "E'" + strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(text) + "'"
}

// publish also starts to keep each link's total over all regions.
func (s *site) publish() {
	if s.has(`pg_publication WHERE pubname = 'hop_rows'`) {
		return
	}
	tables := make([]string, len(replicated))
	for i, r := range replicated {
		tables[i] = r.table
	}
	s.do(`CREATE PUBLICATION hop_rows FOR TABLE %s WITH (publish = 'insert, update, delete');
		CREATE PUBLICATION hop_changes FOR TABLE changes (edits, data) WITH (publish = 'insert');
		CREATE TRIGGER sum_clicks AFTER INSERT OR UPDATE OR DELETE ON click_totals FOR EACH ROW EXECUTE FUNCTION sum_clicks();
		INSERT INTO click_sums SELECT subject, name, workspace_id, sum(clicks) FROM click_totals GROUP BY 1, 2, 3;
		ALTER TABLE click_totals ENABLE ALWAYS TRIGGER sum_clicks`, strings.Join(tables, ", "))
}

// channel names the subscription of one region to another, and its slot.
func channel(installation string, from, to int) string {
	return fmt.Sprintf("hop_%s_%d_to_%d", installation, from, to)
}

const (
	subscription = `pg_subscription s JOIN pg_database d ON d.oid = subdbid AND datname = current_database() AND subname = $1`
	applying     = subscription + ` JOIN pg_stat_subscription ON subid = s.oid AND pid IS NOT NULL`
	slot         = `pg_replication_slots WHERE slot_name = $1`
)

func connectionOf(r Region) string {
	u, err := url.Parse(r.url)
	if err != nil || u.Query().Has("target_session_attrs") {
		return literal(r.url)
	}
	u.RawQuery = strings.TrimPrefix(u.RawQuery+"&target_session_attrs=read-write", "&")
	return literal(u.String())
}

// subscribe makes the slot apart, which also works between two databases of one server.
func (s *site) subscribe(name string, from *site, publications string, copyRows bool) {
	if s.has(subscription, name) {
		return
	}
	from.exec(`SELECT pg_drop_replication_slot(slot_name) FROM `+slot, name)
	from.exec(`SELECT pg_create_logical_replication_slot($1, 'pgoutput', failover => TRUE)`, name)
	// Without synchronous_commit it would confirm rows that a standby lacks, and after a failover nobody would send those again.
	s.do(`CREATE SUBSCRIPTION %s CONNECTION %s PUBLICATION %s
		WITH (create_slot = FALSE, copy_data = %t, origin = none, binary = TRUE, streaming = off, failover = TRUE, synchronous_commit = on)`,
		name, connectionOf(from.Region), publications, copyRows)
	if failure := *s.err; failure != nil {
		// A slot that nobody reads would fill the disk.
		_, _ = exec(context.WithoutCancel(s.ctx), from, `SELECT pg_drop_replication_slot(slot_name) FROM `+slot, name)
	}
}

// pause returns when nothing more is applied.
func (s *site) pause(name string) {
	if s.has(subscription, name) {
		s.do(`ALTER SUBSCRIPTION %s DISABLE`, name)
		s.endWorkers(name)
		s.awaitNone(applying, name)
	}
}

// endWorkers makes a change to a subscription hold. A worker that is connecting to a hung server would never see it.
func (s *site) endWorkers(name string) {
	s.exec(`SELECT pg_terminate_backend(pid) FROM `+applying, name)
}

// unsubscribe does not need the other side.
func (s *site) unsubscribe(name string) {
	if s.pause(name); s.has(subscription, name) {
		s.do(`ALTER SUBSCRIPTION %s SET (slot_name = NONE)`, name)
		s.do(`DROP SUBSCRIPTION %s`, name)
	}
}

// freeSlot ends the connection of a subscriber that still reads it.
func (s *site) freeSlot(name string) {
	s.exec(`SELECT pg_terminate_backend(active_pid, 5000) FROM `+slot+` AND active`, name)
}

func (s *site) dropSlot(name string) {
	s.freeSlot(name)
	s.exec(`SELECT pg_drop_replication_slot(slot_name) FROM `+slot, name)
}

// setState waits for the writes that went by the state before.
func (s *site) setState(region int, state RegionState) {
	s.do(`BEGIN; LOCK regions; UPDATE regions SET state = %s WHERE region = %d; COMMIT`, literal(string(state)), region)
}
