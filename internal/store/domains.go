package store

import (
	"context"
	"slices"

	"hop/internal/link"
)

func domains(ctx context.Context, c session, where string, values ...any) (domains []*link.Domain, err error) {
	err = c.queryEach(ctx, `SELECT id, url, host, port, path, workspace_id, root_url, not_found_url, removed FROM domains `+where,
		[]args{values}, func(_ int, r row) error {
			d := &link.Domain{}
			domains = append(domains, d)
			return r.Scan(&d.ID, &d.URL, &d.Host, &d.Port, &d.Path, &d.Workspace, &d.RootURL, &d.NotFoundURL, &d.Removed)
		})
	return domains, err
}

// Domains returns all domains and their version, or none if that is the known
// one. The default domain comes first, and has no base.
func (s *Store) Domains(ctx context.Context, known int64) (all []*link.Domain, version int64, err error) {
	err = run(ctx, s.readers, loose, func(c session) error {
		clock, err := readClock(ctx, c, domainsClock)
		if version = slices.Max(clock[:]); err == nil && version != known {
			all, err = domains(ctx, c, `ORDER BY host`)
		}
		return err
	})
	return all, version, err
}

// ChangeDomain stores what change makes of the domain with a host, which is
// empty for the default one. If there is none, change gets one with a zero ID.
// No other domain changes meanwhile.
func (s *Store) ChangeDomain(ctx context.Context, host string, change func(*link.Domain) error) error {
	var refusal error
	err := s.writeCommon(ctx, func(ctx context.Context, t *tx) error {
		if _, err := tick(ctx, t, domainsClock, t.region, 1); err != nil {
			return err
		}
		found, err := domains(ctx, t, `WHERE host = $1`, host)
		if err != nil {
			return err
		}
		d := append(found, &link.Domain{})[0]
		if refusal = change(d); refusal != nil {
			return nil //nolint:nilerr // a refusal must not roll back the other writes of the group
		}
		_, err = exec(ctx, t, `
			INSERT INTO domains (id, url, host, port, path, workspace_id, root_url, not_found_url, removed) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
			ON CONFLICT (id) DO UPDATE SET url = $2, port = $4, path = $5, workspace_id = $6, root_url = $7, not_found_url = $8, removed = $9`,
			d.ID, d.URL, host, d.Port, d.Path, d.Workspace, d.RootURL, d.NotFoundURL, d.Removed)
		return err
	})
	if err != nil {
		return err
	}
	return refusal
}
