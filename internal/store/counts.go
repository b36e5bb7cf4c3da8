package store

import (
	"context"

	"hop/internal/link"
)

// Ping returns an error unless the database answers.
func (s *Store) Ping(ctx context.Context) error {
	_, err := list(ctx, s.readers, `SELECT id FROM workspaces WHERE id = $1`, func(id *link.ID) args { return args{id} }, args{link.DefaultWorkspace})
	return err
}

// CountLinks counts a workspace's links, up to a limit. It reads only an index.
func (s *Store) CountLinks(ctx context.Context, workspace link.ID, limit int) (n int, err error) {
	err = run(ctx, s.finders, loose, func(c session) error {
		// Without an order PostgreSQL may hope to reach the limit soon in the table itself.
		_, err := queryRow(ctx, c, `
			SELECT count(*) FROM (SELECT seq FROM links WHERE workspace_id = $1 AND NOT deleted ORDER BY seq DESC LIMIT $2) AS counted`,
			args{workspace, int64(limit)}, &n)
		return err
	})
	return n, err
}

// Seqs returns the Seq of some of a workspace's links, or of those with a tag, by
// their position from the newest or the oldest. It reads only an index.
func (s *Store) Seqs(ctx context.Context, workspace link.ID, tag string, oldestFirst bool, offset, limit int) ([]int64, error) {
	query, values := `SELECT seq FROM links WHERE workspace_id = $3 AND NOT deleted ORDER BY seq`, args{int64(limit), int64(offset), workspace}
	if tag != "" {
		query, values = `SELECT link_seq FROM link_tags WHERE tag_workspace = $3 AND tag = $4 ORDER BY link_seq`, append(values, tag)
	}
	if !oldestFirst {
		query += ` DESC`
	}
	return list(ctx, s.finders, query+` LIMIT $1 OFFSET $2`, func(seq *int64) args { return args{seq} }, values)
}
