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

func (t *tx) countTags(links []*link.Link, step int64) {
	for _, l := range links {
		for _, name := range l.Tags {
			if t.tags == nil {
				t.tags = map[tagKey]int64{}
			}
			t.tags[tagKey{l.Workspace, name}] += step
		}
	}
}

// storeTags comes last in a transaction and takes its rows in one order, because
// other transactions wait for them.
func (t *tx) storeTags(ctx context.Context) error {
	var changed, shrunk []args
	for _, k := range slices.SortedFunc(maps.Keys(t.tags), func(a, b tagKey) int {
		return cmp.Or(cmp.Compare(a.workspace, b.workspace), strings.Compare(a.name, b.name))
	}) {
		if t.tags[k] != 0 {
			changed = append(changed, args{k.workspace, k.name, t.tags[k]})
		}
		if t.tags[k] < 0 {
			shrunk = append(shrunk, args{k.workspace, k.name})
		}
	}
	_, err := t.execEach(ctx, `
		INSERT INTO tags (workspace_id, name, links) VALUES ($1, $2, $3)
		ON CONFLICT (workspace_id, name) DO UPDATE SET links = tags.links + excluded.links`, changed)
	if err == nil {
		_, err = t.execEach(ctx, `DELETE FROM tags WHERE workspace_id = $1 AND name = $2 AND links = 0`, shrunk)
	}
	return err
}

// Tags returns a workspace's tags from the given name on, in order.
func (s *Store) Tags(ctx context.Context, workspace link.ID, from string, limit int) ([]Tag, error) {
	return list(ctx, s.readers, `SELECT name, links FROM tags WHERE workspace_id = $1 AND name >= $2 ORDER BY name LIMIT $3`,
		func(t *Tag) args { return args{&t.Name, &t.Links} }, args{workspace, from, int64(limit)})
}
