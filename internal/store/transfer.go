package store

import (
	"context"
	"slices"
	"strings"

	"hop/internal/link"
)

func (p pendingLink) rowKey() string {
	if p.of.RowKeys == nil {
		return ""
	}
	return p.of.RowKeys[p.index]
}

// claimRows returns the links except those whose row key has made one before.
func (t *tx) claimRows(ctx context.Context, links []pendingLink) ([]pendingLink, error) {
	var named, keyed []pendingLink
	if !slices.ContainsFunc(links, func(p pendingLink) bool { return p.rowKey() != "" }) {
		return links, nil
	}
	for _, p := range links {
		if p.rowKey() == "" {
			named = append(named, p)
		} else {
			keyed = append(keyed, p)
		}
	}
	if t.shared {
		slices.SortStableFunc(keyed, func(a, b pendingLink) int { return strings.Compare(a.rowKey(), b.rowKey()) })
	}
	claimed, err := t.execEach(ctx, `INSERT INTO imported_rows (workspace_id, key, region, domain_id, name) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
		listsOf(keyed, func(p pendingLink) args {
			return args{p.link().Workspace, p.rowKey(), int64(t.region), p.key.Domain, p.link().Name}
		}))
	for i := 0; err == nil && i < len(keyed); i++ {
		if claimed[i] > 0 {
			named = append(named, keyed[i])
		}
	}
	return named, err
}

// releaseRows undoes claimRows for the links that have not been stored.
func (t *tx) releaseRows(ctx context.Context, links []pendingLink) error {
	var lists []args
	for _, p := range links {
		if p.rowKey() != "" && p.of.Results[p.index] == nil {
			lists = append(lists, args{p.link().Workspace, p.rowKey(), int64(t.region)})
		}
	}
	_, err := t.execEach(ctx, `DELETE FROM imported_rows WHERE workspace_id = $1 AND key = $2 AND region = $3`, lists)
	return err
}

// NameRows sets, for each row key that is not empty, the name of the link that it has made, or the zero Name.
func (s *Store) NameRows(ctx context.Context, workspace link.ID, keys []string, names []Name) error {
	var lists []args
	var places []*Name
	for i, key := range keys {
		if key != "" {
			names[i], lists, places = Name{}, append(lists, args{workspace, key}), append(places, &names[i])
		}
	}
	return run(ctx, s.readers, loose, func(c session) error {
		return c.queryEach(ctx, `SELECT domain_id, name FROM imported_rows WHERE workspace_id = $1 AND key = $2 ORDER BY region`, lists,
			func(i int, r row) error { return r.Scan(&places[i].Domain, &places[i].Name) })
	})
}

// Oldest returns a workspace's next links after one, either deleted or not, in
// the order of their creation. A tag, if given, narrows them down.
func (s *Store) Oldest(ctx context.Context, workspace link.ID, tag string, deleted bool, after *link.Link, limit int) (found []*link.Link, err error) {
	from, seq, values := `links WHERE workspace_id = $4 AND NOT deleted`, `seq`, args{after.Seq(), after.ID, int64(limit), workspace}
	if deleted {
		from = `links WHERE workspace_id = $4 AND deleted`
	}
	if tag != "" && deleted {
		return nil, nil
	} else if tag != "" {
		from, seq, values = taggedLinks+` AND tag_workspace = $4 AND tag = $5`, `link_seq`, append(values, tag)
	}
	// On PostgreSQL two links can have one Seq.
	query := `SELECT ` + linkColumns + ` FROM ` + from + ` AND ` + seq + ` >= $1 AND (` + seq + ` > $1 OR id > $2) ORDER BY ` + seq + `, id LIMIT $3`
	err = run(ctx, s.finders, snapshot, func(c session) error {
		return c.queryEach(ctx, query, []args{values}, func(_ int, r row) error {
			l, err := scanLink(r)
			found = append(found, l)
			return err
		})
	})
	return found, err
}
