package store

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	"hop/internal/link"
	"hop/internal/search"
)

// distributed has the large tables with their shard columns. A link's rows, and
// its clicks, are all on the shard of its folded name. The others stay on the coordinator.
var distributed = []struct{ table, column, beside string }{
	{"links", "fold", "none"}, {"link_history", "fold", "links"}, {"link_tags", "link_fold", "links"}, {"imported_rows", "key", "links"},
	{"click_totals", "name", "links"}, {"click_days", "name", "links"}, {"click_slices", "name", "links"}, {"click_log", "name", "links"},
	{"idempotency_keys", "key", "none"},
}

const citusInstalled = `SELECT EXISTS (SELECT FROM pg_extension WHERE extname = 'citus')`

// twoPhase is an empty table on the coordinator that Citus manages. Without a write to such
// a table, Citus commits on a single worker first, and a crash could lose the coordinator's part.
const twoPhase = "two_phase"

// surveyShards lets a node that is running follow a conversion.
func (s *Store) surveyShards(ctx context.Context) error {
	has, err := list(ctx, s.readers, citusInstalled+` AND to_regclass('`+twoPhase+`') IS NOT NULL`, func(has *bool) args { return args{has} }, nil)
	if err == nil {
		s.sharded.Store(has[0])
	}
	return err
}

// distribute shards the tables that are not sharded yet, if the database has Citus.
func distribute(ctx context.Context, db *sql.DB) error {
	var has, regional bool
	if err := db.QueryRowContext(ctx, citusInstalled+`, EXISTS (SELECT FROM regions WHERE state <> $1 AND NOT first)`, string(Retired)).Scan(&has, &regional); err != nil || !has {
		return err
	}
	if regional {
		return fmt.Errorf("this database has Citus and further regions, whose subscriptions do not deliver into distributed tables; drop the extension, or retire them")
	}
	if _, err := db.ExecContext(ctx, fmt.Sprintf(`CREATE TABLE IF NOT EXISTS %s (unused BOOLEAN);
		SELECT citus_add_local_table_to_metadata('%[1]s') WHERE NOT EXISTS (SELECT FROM pg_dist_partition WHERE logicalrelid = '%[1]s'::regclass)`, twoPhase)); err != nil {
		return fmt.Errorf("cannot use Citus; has citus_set_coordinator_host been called? %w", err)
	}
	for _, d := range distributed {
		var done bool
		if err := db.QueryRowContext(ctx, `SELECT EXISTS (SELECT FROM pg_dist_partition WHERE logicalrelid = $1::text::regclass AND partmethod = 'h')`, d.table).Scan(&done); err != nil {
			return err
		} else if done {
			continue
		}
		slog.Info("distributing a table; writes to it wait meanwhile", "table", d.table)
		if _, err := db.ExecContext(ctx, fmt.Sprintf(`SET LOCAL statement_timeout = 0; DROP TRIGGER IF EXISTS sum_clicks ON %[1]s;
			SELECT create_distributed_table('%[1]s', '%s', colocate_with => '%s'); SELECT truncate_local_data_after_distributing_table('%[1]s')`,
			d.table, d.column, d.beside)); err != nil {
			return fmt.Errorf("cannot distribute %s: %w", d.table, err)
		}
	}
	return nil
}

// isSharded reports whether a session is with a Citus coordinator, where each
// statement costs a round trip to a worker, even within a batch.
func isSharded(s session) bool {
	if t, ok := s.(*tx); ok {
		s = t.session
	}
	c, ok := s.(*postgresConn)
	return ok && c.sharded
}

const (
	// fewRows is how many statements on one shard each are quicker than one on all.
	fewRows = 8
	// manyRows keeps a statement within PostgreSQL's 65,535 values.
	manyRows = 2000
)

// tuples returns the VALUES of n rows.
func tuples(n, width int) string {
	text := []byte(" VALUES ")
	for i := range n * width {
		switch {
		case i == 0:
			text = append(text, "($"...)
		case i%width == 0:
			text = append(text, "), ($"...)
		default:
			text = append(text, ", $"...)
		}
		text = strconv.AppendInt(text, int64(i+1), 10)
	}
	return string(text) + ") "
}

// insertAll runs an INSERT for each list. visit, unless it is nil, gets what the rest of the statement returns.
func insertAll(ctx context.Context, s session, into, rest string, lists []args, visit func(row) error) (err error) {
	if len(lists) == 0 {
		return nil
	}
	query, width := `INSERT INTO `+into, len(lists[0])
	each := func(_ int, r row) error { return visit(r) }
	switch {
	case len(lists) > fewRows && isSharded(s):
		for some := range slices.Chunk(lists, manyRows) {
			if err == nil {
				err = s.queryEach(ctx, oneOff+query+tuples(len(some), width)+rest, []args{slices.Concat(some...)}, each)
			}
		}
	case visit != nil:
		err = s.queryEach(ctx, query+tuples(1, width)+rest, lists, each)
	default:
		_, err = s.execEach(ctx, query+tuples(1, width)+rest, lists)
	}
	return err
}

// oneOff starts a statement that is not worth preparing.
const oneOff = "/* once */"

// insertOnShards is the insert of links, with the condition nameIsFree as a step
// of its own. Citus would plan the two together anew for each link.
func (t *tx) insertOnShards(ctx context.Context, links []pendingLink, lists []args) (inserted []int64, err error) {
	spellings, folds := map[link.Key][]string{}, make([]string, len(links))
	for i, p := range links {
		folds[i] = p.key.Fold
	}
	query, values := `SELECT fold, domain_id, exact FROM links WHERE fold = ANY ($1)`, []args{{folds}}
	if len(links) <= fewRows {
		query, values = `SELECT fold, domain_id, exact FROM links WHERE fold = $1`, listsOf(folds, func(fold string) args { return args{fold} })
	}
	err = t.queryEach(ctx, query, values, func(_ int, r row) error {
		var key link.Key
		var exact string
		err := r.Scan(&key.Fold, &key.Domain, &exact)
		spellings[key] = append(spellings[key], exact)
		return err
	})
	if err != nil {
		return nil, err
	}
	var free []args
	inserted, places := make([]int64, len(links)), map[link.ID]int{}
	for i, p := range links {
		exact, _ := spelling(&p.link().Route)
		if !slices.ContainsFunc(spellings[p.key], func(other string) bool { return exact == "" || other == "" || other == exact }) {
			free, places[p.link().ID], spellings[p.key] = append(free, lists[i]), i, append(spellings[p.key], exact)
		}
	}
	return inserted, insertAll(ctx, t, `links (`+insertColumns+`, terms)`, `ON CONFLICT (fold, domain_id, exact) DO NOTHING RETURNING id`, free, func(r row) error {
		var id link.ID
		err := r.Scan(&id)
		inserted[places[id]] = 1
		return err
	})
}

// twinsOnShards is twins with one search for all links, since each asks every
// shard. It reports false if they have too many look-alikes for that.
func (t *tx) twinsOnShards(ctx context.Context, links []pendingLink) (twins []*link.Link, ok bool, err error) {
	terms, room := make([]string, len(links)), 4*len(links)+twinCandidates
	for i, p := range links {
		terms[i], _, _ = strings.Cut(p.twinTerms, " ")
	}
	alike := map[string][]*link.Link{}
	err = t.queryEach(ctx, `SELECT `+linkColumns+` FROM `+t.index.from+` ORDER BY `+t.index.seq+` LIMIT $2`,
		[]args{{strings.Join(terms, " | "), int64(room)}}, func(_ int, r row) error {
			l, err := scanLink(r)
			term, _, _ := strings.Cut(search.TwinTerms(l), " ")
			alike[term], room = append(alike[term], l), room-1
			return err
		})
	twins = make([]*link.Link, len(links))
	for i, p := range links {
		if n := slices.IndexFunc(alike[terms[i]], p.accepts); n >= 0 {
			twins[i] = alike[terms[i]][n]
		}
	}
	return twins, room > 0, err
}

// ownRollupsOnShards is OwnRollups as a write. A worker that has crashed can hold a
// committed transaction prepared for a while, which a read would miss and a write waits for.
func (c Clicks) ownRollupsOnShards(ctx context.Context, span int64, buckets []Bucket) ([][]byte, error) {
	stored, places := make([][]byte, len(buckets)), map[Bucket]int{}
	lists := make([]args, len(buckets))
	for i, b := range buckets {
		places[b], lists[i] = i, args{b.ID, b.Name, span, b.Start, c.region, []byte{}}
	}
	return stored, insertAll(ctx, c.session, rollupTable(span)+rollupColumns,
		onRollupConflict+`region = excluded.region RETURNING subject, name, start, data`, lists, func(r row) error {
			var found Rollup
			err := r.Scan(&found.ID, &found.Name, &found.Start, &found.Data)
			if len(found.Data) > 0 {
				stored[places[found.Bucket]] = found.Data
			}
			return err
		})
}
