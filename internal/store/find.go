package store

import (
	"cmp"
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

// sparse is the one in how many links at which an index without order beats reading on.
const sparse = 200

// stateConditions take the time as their last value. Each has an index that covers
// it. Whether a link is blocked shows only once it has been read.
var stateConditions = map[link.State]string{
	link.Active:    ` AND NOT disabled AND starts_at <= $now AND (expires_at = 0 OR expires_at > $now)`,
	link.Scheduled: ` AND NOT disabled AND starts_at > 0 AND starts_at > $now`,
	link.Expired:   ` AND NOT disabled AND expires_at > 0 AND expires_at <= $now`,
	link.Exhausted: ` AND NOT disabled AND max_clicks > 0 AND spent_clicks >= max_clicks`,
	link.Disabled:  ` AND disabled`,
}

// taggedLinks hides the comparison of ids from PostgreSQL's planner. It would take the two conditions
// for independent, expect one row in all, and read every link of the tag to sort them for a page.
const taggedLinks = `link_tags CROSS JOIN links WHERE fold = link_fold AND CASE WHEN id = link_id THEN TRUE ELSE FALSE END`

// way is a way to links that may match, newest first.
type way struct {
	// from ends within its WHERE clause, whose values start at $3.
	from, seq string
	values    args
}

// finder collects the links of a filter, newest first.
type finder struct {
	search.Filter
	session session
	// before is the Seq of the last link that was read.
	before int64
	// limit is how many links it wants, and patience how many more rows it will read for them.
	limit, patience int
	found           []*link.Link
	terms           []string
	prefix          string
	// cut ends a query after $2 rows.
	cut string
	// withPrefix counts the links read that have the query's open-ended word.
	withPrefix int
}

// Newest returns the first links that a filter finds, newest first. If before is not zero they have
// a lower Seq. It passes the limit rather than part links that share a Seq, as imported ones can on PostgreSQL.
func (s *Store) Newest(ctx context.Context, filter search.Filter, before int64, limit int) ([]*link.Link, error) {
	links, _, err := s.Sift(ctx, filter, before, limit, math.MaxInt)
	return links, err
}

// Sift is Newest, but it gives up once it has read so many rows. It then returns the before to go on with.
func (s *Store) Sift(ctx context.Context, filter search.Filter, before int64, limit, rows int) (links []*link.Link, rest int64, err error) {
	err = run(ctx, s.finders, snapshot, func(c session) error {
		f := &finder{Filter: filter, session: c, before: cmp.Or(before, math.MaxInt64), limit: limit, patience: rows, cut: `LIMIT $2`}
		if s.shared {
			f.cut = `FETCH FIRST $2 ROWS WITH TIES`
			// The best plan depends on the tag and on the limit.
			if _, err := exec(ctx, c, `SET LOCAL plan_cache_mode = force_custom_plan`); err != nil {
				return err
			}
		}
		f.terms, f.prefix = f.Terms()
		err := f.find(ctx, s.index)
		if links = f.found; f.patience <= 0 && len(links) < limit {
			rest = f.before
		}
		return err
	})
	return links, rest, err
}

func (f *finder) find(ctx context.Context, index *termIndex) error {
	all := way{`links WHERE workspace_id = $3 AND NOT deleted`, `seq`, args{f.Workspace}}
	switch {
	case !f.Narrow():
		return f.finish(ctx, all, f.limit)
	case f.Domain == 0 && f.Query.Empty() && (f.State == "" || f.State == link.Active):
		return f.finish(ctx, way{taggedLinks + ` AND tag_workspace = $3 AND tag = $4`, `link_seq`, args{f.Workspace, f.Tag}}, f.limit)
	}
	more, err := f.read(ctx, all, window)
	for read := window; more && index.inRow && len(f.found)*sparse >= read; read *= 2 {
		more, err = f.read(ctx, all, read)
	}
	byTerms := func(prefix string) way {
		return way{strings.Replace(index.from, "$1", "$3", 1), index.seq, args{index.match(f.terms, prefix)}}
	}
	// An index has to collect every link with a prefix before it can name one. For
	// a common prefix it is cheaper to check what the other terms propose.
	if more && len(f.terms) > 1 && f.withPrefix > window/50 {
		more, err = f.read(ctx, byTerms(""), 4*max(window, f.limit))
	}
	if !more {
		return err
	}
	return f.finish(ctx, byTerms(f.prefix), 2*max(window, f.limit))
}

// finish reads ever more rows, until the page is full or there are no more.
func (f *finder) finish(ctx context.Context, w way, rows int) (err error) {
	for more := true; more; rows *= 4 {
		more, err = f.read(ctx, w, rows)
	}
	return err
}

func (f *finder) done() bool { return len(f.found) >= f.limit || f.patience <= 0 }

var errDone = errors.New("no more rows are wanted")

// read reads up to the given number of rows, and reports whether to go on.
func (f *finder) read(ctx context.Context, w way, rows int) (more bool, err error) {
	values, state := append(args{f.before, int64(min(rows, f.patience))}, w.values...), stateConditions[f.State]
	if strings.Contains(state, "$now") {
		values = append(values, int64(f.Now))
		state = strings.ReplaceAll(state, "$now", fmt.Sprint("$", len(values)))
	}
	query := fmt.Sprintf(`SELECT %s FROM %s AND %s < $1%s ORDER BY %[3]s DESC %[5]s`, linkColumns, w.from, w.seq, state, f.cut)
	err = f.session.queryEach(ctx, query, []args{values}, func(_ int, r row) error {
		l, err := scanLink(r)
		if err != nil {
			return err
		}
		if f.done() && l.Seq() != f.before {
			return errDone
		}
		if rows, f.patience, f.before = rows-1, f.patience-1, l.Seq(); f.Matches(l) {
			f.found = append(f.found, l)
		}
		if f.prefix != "" && f.withPrefix <= window/50 && f.HasPrefix(l) {
			f.withPrefix++
		}
		return ctx.Err()
	})
	if errors.Is(err, errDone) {
		return false, nil
	}
	return err == nil && rows <= 0 && !f.done(), err
}

// twinCandidates bounds what the writer reads for one link, from each end of those that have its terms.
const twinCandidates = 100

// twins returns, for each new link, a link that can stand in for it, or nil. The
// oldest is preferred. If many links only look alike, it also tries the newest,
// among which is the one that the same request made before.
func (t *tx) twins(ctx context.Context, links []pendingLink) ([]*link.Link, error) {
	if isSharded(t) && len(links) > 1 {
		if twins, ok, err := t.twinsOnShards(ctx, links); ok || err != nil {
			return twins, err
		}
	}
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
			if err == nil && links[i].accepts(l) {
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
