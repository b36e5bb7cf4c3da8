package store

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"hop/internal/link"
	"hop/internal/search"
)

// window is how many of the newest links a search reads before it turns to the
// index. Words that fill a page from those are the ones that an index is slow for.
const window = 500

// stateConditions take the time as $4. Each has an index that covers it.
var stateConditions = map[link.State]string{
	"":             ``,
	link.Active:    ` AND NOT disabled AND starts_at <= $4 AND (expires_at = 0 OR expires_at > $4)`,
	link.Scheduled: ` AND NOT disabled AND starts_at > 0 AND starts_at > $4`,
	link.Expired:   ` AND NOT disabled AND expires_at > 0 AND expires_at <= $4`,
	link.Disabled:  ` AND disabled AND $4 > CAST(0 AS BIGINT)`,
}

// finder collects the links of a filter, newest first.
type finder struct {
	search.Filter
	session session
	// before is the Seq of the last link that was read.
	before int64
	limit  int
	found  []*link.Link
	// withPrefix counts the links read that have the query's open-ended word.
	withPrefix int
}

// Newest returns the first links that a filter finds, newest first. If before
// is not zero they have a lower Seq.
func (s *Store) Newest(ctx context.Context, filter search.Filter, before int64, limit int) (links []*link.Link, err error) {
	if before == 0 {
		before = math.MaxInt64
	}
	err = run(ctx, s.finders, snapshot, func(c session) error {
		f := &finder{Filter: filter, session: c, before: before, limit: limit}
		err := f.find(ctx, s.index)
		links = f.found
		return err
	})
	return links, err
}

func (f *finder) find(ctx context.Context, index *termIndex) error {
	state, rows := stateConditions[f.State], window
	if !f.Narrow() {
		rows = f.limit
	}
	more, err := f.read(ctx, `SELECT `+linkColumns+` FROM links WHERE workspace_id = $1 AND NOT deleted AND seq < $2`+state+
		` ORDER BY seq DESC LIMIT $3`, f.Workspace, rows)
	terms, prefix := f.Terms()
	query := fmt.Sprintf(`SELECT %s FROM %s AND %s < $2%s ORDER BY %[3]s DESC LIMIT $3`, linkColumns, index.from, index.seq, state)
	// An index has to collect every link with a prefix before it can name one. For
	// a common prefix it is cheaper to check what the other terms propose.
	if more && len(terms) > 1 && f.withPrefix > window/50 {
		more, err = f.read(ctx, query, index.match(terms, ""), 4*max(window, f.limit))
	}
	for rows = 2 * max(window, f.limit); more; rows *= 4 {
		more, err = f.read(ctx, query, index.match(terms, prefix), rows)
	}
	return err
}

var errFull = errors.New("the page is full")

// read reads up to the given number of rows, and reports whether to go on.
func (f *finder) read(ctx context.Context, query string, subject any, rows int) (more bool, err error) {
	values := args{subject, f.before, int64(rows)}
	if f.State != "" {
		values = append(values, int64(f.Now))
	}
	_, prefix := f.Terms()
	err = f.session.queryEach(ctx, query, []args{values}, func(_ int, r row) error {
		l, err := scanLink(r)
		if err != nil {
			return err
		}
		if rows, f.before = rows-1, l.Seq(); f.Matches(l) {
			if f.found = append(f.found, l); len(f.found) == f.limit {
				return errFull
			}
		}
		if prefix != "" && f.withPrefix <= window/50 && f.HasPrefix(l) {
			f.withPrefix++
		}
		return ctx.Err()
	})
	if errors.Is(err, errFull) {
		return false, nil
	}
	return err == nil && rows == 0, err
}

// Tagged calls visit with the id, domain and name of each link that has a filter's tag and domain.
func (s *Store) Tagged(ctx context.Context, filter search.Filter, visit func(id, domain link.ID, name string)) error {
	terms, _ := filter.Terms()
	return run(ctx, s.finders, snapshot, func(c session) error {
		return c.queryEach(ctx, `SELECT id, domain_id, exact || alias FROM `+s.index.from, []args{{s.index.match(terms, "")}},
			func(_ int, r row) error {
				var id, domain link.ID
				var name string
				err := r.Scan(&id, &domain, &name)
				visit(id, domain, name)
				return err
			})
	})
}

// twinCandidates bounds what the writer reads for one link, from each end of those that have its terms.
const twinCandidates = 100

// twins returns, for each new link, a link that can stand in for it, or nil. The
// oldest is preferred. If many links only look alike, it also tries the newest,
// among which is the one that the same request made before.
func (t *tx) twins(ctx context.Context, links []pendingLink) ([]*link.Link, error) {
	twins, open := make([]*link.Link, len(links)), make([]int, len(links))
	for i := range open {
		open[i] = i
	}
	for _, order := range []string{"ASC", "DESC"} {
		var crowded []int
		misses := make([]int, len(open))
		query := fmt.Sprintf(`SELECT %s FROM %s ORDER BY %s %s LIMIT %d`, linkColumns, t.index.from, t.index.seq, order, twinCandidates)
		lists := listsOf(open, func(i int) args { return args{t.index.match(strings.Fields(links[i].twinTerms), "")} })
		err := t.queryEach(ctx, query, lists, func(n int, r row) error {
			i := open[n]
			if twins[i] != nil {
				return nil
			}
			l, err := scanLink(r)
			if err == nil && search.IsTwin(l, links[i].link()) {
				twins[i] = l
			} else if misses[n]++; misses[n] == twinCandidates {
				crowded = append(crowded, i)
			}
			return err
		})
		if open = crowded; err != nil || len(open) == 0 {
			return twins, err
		}
	}
	return twins, nil
}
