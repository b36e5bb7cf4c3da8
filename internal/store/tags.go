package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"hop/internal/link"
)

// Tag is a tag in use.
type Tag struct {
	Name  string
	Links int64
}

type tagKey struct {
	workspace link.ID
	name      string
}

// retag is reindex for tags.
func (t *tx) retag(ctx context.Context, before, after []*link.Link) error {
	var removed, added []args
	count := func(l *link.Link, tag string, step int64) args {
		if t.tags == nil {
			t.tags = map[tagKey]int64{}
		}
		t.tags[tagKey{l.Workspace, tag}] += step
		return args{l.Workspace, tag, l.Seq(), link.Fold(l.Name)}
	}
	for i, l := range after {
		var old []string
		if before != nil {
			old = before[i].Tags
		}
		for _, tag := range old {
			if !slices.Contains(l.Tags, tag) {
				removed = append(removed, count(l, tag, -1))
			}
		}
		for _, tag := range l.Tags {
			if !slices.Contains(old, tag) {
				added = append(added, append(count(l, tag, 1), l.ID, l.Domain, l.Name))
			}
		}
	}
	_, err := t.execEach(ctx, `DELETE FROM link_tags WHERE tag_workspace = $1 AND tag = $2 AND link_seq = $3 AND link_fold = $4`, removed)
	if err == nil {
		err = insertAll(ctx, t, `link_tags (tag_workspace, tag, link_seq, link_fold, link_id, link_domain, link_name)`, "", added, nil)
	}
	return err
}

// Tagged calls visit with the id, domain and name of each link of each tag, and with the tag's index.
func (s *Store) Tagged(ctx context.Context, workspace link.ID, tags []string, visit func(tag int, id, domain link.ID, name string)) error {
	var id, domain link.ID
	var name string
	fields := args{&id, &domain, &name}
	return run(ctx, s.finders, snapshot, func(c session) error {
		return c.queryEach(ctx, `SELECT link_id, link_domain, link_name FROM link_tags WHERE tag_workspace = $1 AND tag = $2`,
			listsOf(tags, func(tag string) args { return args{workspace, tag} }), func(tag int, r row) error {
				err := r.Scan(fields...)
				if err == nil {
					visit(tag, id, domain, name)
				}
				return err
			})
	})
}

// storeTags comes last in a transaction and takes its rows in one order, because
// other transactions wait for them.
func (t *tx) storeTags(ctx context.Context) error {
	var changed, shrunk []args
	for _, k := range slices.SortedFunc(maps.Keys(t.tags), func(a, b tagKey) int {
		return cmp.Or(cmp.Compare(a.workspace, b.workspace), strings.Compare(a.name, b.name))
	}) {
		if t.tags[k] != 0 {
			changed = append(changed, args{k.workspace, k.name, t.tags[k], int64(t.region)})
		}
		if t.tags[k] < 0 {
			shrunk = append(shrunk, args{k.workspace, k.name, int64(t.region)})
		}
	}
	_, err := t.execEach(ctx, `
		INSERT INTO tags (workspace_id, name, links, region) VALUES ($1, $2, $3, $4)
		ON CONFLICT (workspace_id, name, region) DO UPDATE SET links = tags.links + excluded.links`, changed)
	if err == nil {
		_, err = t.execEach(ctx, `DELETE FROM tags WHERE workspace_id = $1 AND name = $2 AND region = $3 AND links = 0`, shrunk)
	}
	return err
}

// Tags returns a workspace's tags from the given name on, in order.
func (s *Store) Tags(ctx context.Context, workspace link.ID, from string, limit int) ([]Tag, error) {
	return list(ctx, s.readers, `
		SELECT name, CAST(SUM(links) AS BIGINT) FROM tags WHERE workspace_id = $1 AND name >= $2 GROUP BY name HAVING SUM(links) > 0 ORDER BY name LIMIT $3`,
		func(t *Tag) args { return args{&t.Name, &t.Links} }, args{workspace, from, int64(limit)})
}
