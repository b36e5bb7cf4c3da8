package store

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"hop/internal/link"
	"hop/internal/search"
)

// termIndex is a database's full-text index, used only to find the links that
// have some terms.
type termIndex struct {
	// from yields the links that match $1, and ends within its WHERE clause.
	from string
	// seq is a link's Seq, in a form that makes the planner start from the index.
	seq string
	// match returns the $1 for all of the terms and, if one is given, a prefix.
	match func(terms []string, prefix string) string
	// inRow is set if the terms are a column of links, and not a table of their
	// own. Such an index has no order: it reads all its links to find the newest.
	inRow bool
}

var sqliteIndex = &termIndex{
	from: `link_terms CROSS JOIN links ON seq = link_terms.rowid WHERE link_terms MATCH $1`,
	seq:  `link_terms.rowid`,
	match: func(terms []string, prefix string) string {
		if prefix != "" {
			prefix = ` "` + prefix + `"*`
		}
		return `"` + strings.Join(terms, `" "`) + `"` + prefix
	},
}

var postgresIndex = &termIndex{
	from: `links WHERE terms @@ $1::text::tsquery`,
	seq:  `seq + 0`,
	match: func(terms []string, prefix string) string {
		if prefix != "" {
			prefix = ` & ` + prefix + `:*`
		}
		return strings.Join(terms, ` & `) + prefix
	},
	inRow: true,
}

// withTerms appends a link's terms to a statement's values, if its row has them.
func (t *tx) withTerms(values args, l *link.Link) args {
	if t.index.inRow {
		return append(values, search.Terms(l))
	}
	return values
}

// reindex brings tags and terms in line with links that have been written.
// Unless they are new, before has what each of them was.
func (t *tx) reindex(ctx context.Context, before, after []*link.Link) error {
	if err := t.retag(ctx, before, after); err != nil || t.index.inRow {
		return err
	}
	for _, step := range []struct {
		query string
		links []*link.Link
	}{
		{`INSERT INTO link_terms (link_terms, rowid, terms) VALUES ('delete', $1, $2)`, before},
		{`INSERT INTO link_terms (rowid, terms) VALUES ($1, $2)`, after},
	} {
		links := slices.DeleteFunc(step.links, func(l *link.Link) bool { return l.Deleted })
		// FTS5 writes a segment whenever a rowid is lower than the one before.
		slices.SortFunc(links, link.CompareAge)
		if _, err := t.execEach(ctx, step.query, listsOf(links, func(l *link.Link) args { return args{l.Seq(), search.Terms(l)} })); err != nil {
			return err
		}
	}
	return nil
}

// mergePages is how much of SQLite's index one write merges.
const mergePages = 256

// MergeTerms does a little of the merging that SQLite's index has begun, and reports whether there was any.
func (s *Store) MergeTerms(ctx context.Context, _ link.Time) (more bool, err error) {
	var before, after int64
	err = s.write(ctx, func(ctx context.Context, t *tx) error {
		_, beforeErr := queryRow(ctx, t, `SELECT total_changes()`, nil, &before)
		_, err := exec(ctx, t, `INSERT INTO link_terms (link_terms, rank) VALUES ('merge', $1)`, int64(mergePages))
		_, afterErr := queryRow(ctx, t, `SELECT total_changes()`, nil, &after)
		return cmp.Or(beforeErr, err, afterErr)
	})
	// The command itself counts as one.
	return err == nil && after-before > 1, err
}
