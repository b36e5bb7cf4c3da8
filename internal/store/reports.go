package store

import (
	"context"

	"hop/internal/link"
)

// reportsPerTarget is how many reports on one target are kept. More would tell nothing new.
const reportsPerTarget int64 = 20

// Report is what somebody has said of a link.
type Report struct {
	ID     link.ID
	Domain link.ID
	Name   string
	// Target is what the link led to then.
	Target            string
	Category, Details string
	At                link.Time
}

// AddReport stores a report, unless its target has enough.
func (s *Store) AddReport(ctx context.Context, r Report) error {
	return s.change(ctx, `
		INSERT INTO reports (target_hash, id, domain_id, name, target, category, details, at)
		SELECT $1, $2, $3, $4, $5, $6, $7, $8 WHERE (SELECT COUNT(*) FROM reports WHERE target_hash = $1) < $9`,
		hashOf(r.Target), r.ID, r.Domain, r.Name, r.Target, r.Category, r.Details, int64(r.At), reportsPerTarget)
}

// Reports returns the reports from a time and an id on, oldest first.
func (s *Store) Reports(ctx context.Context, at link.Time, id link.ID, limit int) ([]Report, error) {
	return list(ctx, s.readers, `
		SELECT id, domain_id, name, target, category, details, at FROM reports WHERE (at, id) >= ($1, $2) ORDER BY at, id LIMIT $3`,
		func(r *Report) args {
			return args{&r.ID, &r.Domain, &r.Name, &r.Target, &r.Category, &r.Details, (*int64)(&r.At)}
		},
		args{int64(at), id, int64(limit)})
}

// DeleteReport does nothing if there is no such report.
func (s *Store) DeleteReport(ctx context.Context, id link.ID) error {
	return s.change(ctx, `DELETE FROM reports WHERE id = $1`, id)
}
