package store

import (
	"context"
	"strings"

	"hop/internal/link"
)

const (
	routeColumns = `id, workspace_id, version, exact, alias, target, status, starts_at, expires_at, disabled, deleted`
	linkColumns  = routeColumns + `, domain_id, title, tags, created_at, updated_at`
	byKey        = ` FROM links WHERE fold = $1 AND domain_id = $2`
)

func keyArgs(k link.Key) args { return args{k.Fold, k.Domain} }

// spelling returns the exact and alias columns, one of which is empty.
func spelling(r *link.Route) (exact, alias string) {
	if r.Alias {
		return "", r.Name
	}
	return r.Name, ""
}

// scanRoute reads routeColumns, and then the given further ones.
func scanRoute(from row, r *link.Route, more ...any) error {
	var exact, alias string
	err := from.Scan(append(args{
		&r.ID, &r.Workspace, &r.Version, &exact, &alias, &r.Target, &r.Status,
		(*int64)(&r.StartsAt), (*int64)(&r.ExpiresAt), &r.Disabled, &r.Deleted,
	}, more...)...)
	r.Name, r.Alias = exact+alias, exact == ""
	return err
}

// Routes returns the links that have each key. It is the read lane's only query.
func (s *Store) Routes(ctx context.Context, keys []link.Key) (found [][]link.Route, err error) {
	err = run(ctx, s.visitors, loose, func(c session) error {
		found, err = routes(ctx, c, keys)
		return err
	})
	return found, err
}

func routes(ctx context.Context, c session, keys []link.Key) ([][]link.Route, error) {
	found := make([][]link.Route, len(keys))
	return found, c.queryEach(ctx, `SELECT `+routeColumns+byKey, listsOf(keys, keyArgs), func(i int, r row) error {
		found[i] = append(found[i], link.Route{Domain: keys[i].Domain})
		return scanRoute(r, &found[i][len(found[i])-1])
	})
}

// links returns the links that a query for linkColumns finds.
func (s *Store) links(ctx context.Context, query string, lists ...args) (links []*link.Link, err error) {
	err = run(ctx, s.readers, loose, func(c session) error {
		return c.queryEach(ctx, query, lists, func(_ int, r row) error {
			l := &link.Link{}
			var tags string
			err := scanRoute(r, &l.Route, &l.Domain, &l.Title, &tags, (*int64)(&l.CreatedAt), (*int64)(&l.UpdatedAt))
			if tags != "" {
				l.Tags = strings.Split(tags, "\n")
			}
			links = append(links, l)
			return err
		})
	})
	return links, err
}

// Link returns the link that a name leads to, tombstones included, or nil.
func (s *Store) Link(ctx context.Context, domain link.ID, name string) (*link.Link, error) {
	links, err := s.links(ctx, `SELECT `+linkColumns+byKey, keyArgs(link.KeyOf(domain, name)))
	routes := make([]link.Route, len(links))
	for i, l := range links {
		routes[i] = l.Route
	}
	if i := link.Match(routes, []byte(name)); err == nil && i >= 0 {
		return links[i], nil
	}
	return nil, err
}

// ExpiredLinks returns up to limit of the links that expired before the given time.
func (s *Store) ExpiredLinks(ctx context.Context, before link.Time, limit int) ([]*link.Link, error) {
	return s.links(ctx, `SELECT `+linkColumns+` FROM links WHERE expires_at > 0 AND expires_at < $1 LIMIT $2`, args{int64(before), int64(limit)})
}

// Update stores l in place of the version before it. It reports false, and
// changes nothing, if another write came in between.
func (s *Store) Update(ctx context.Context, l link.Link) (bool, error) {
	var changed int64
	err := s.write(ctx, func(ctx context.Context, t *tx) (err error) {
		key := l.Key()
		exact, _ := spelling(&l.Route)
		changed, err = exec(ctx, t, `
			UPDATE links SET version = $4, target = $5, status = $6, starts_at = $7, expires_at = $8,
				disabled = $9, deleted = $10, title = $11, tags = $12, updated_at = $13
			WHERE fold = $1 AND domain_id = $2 AND exact = $3 AND version + 1 = $4`,
			key.Fold, key.Domain, exact, l.Version, l.Target, int64(l.Status), int64(l.StartsAt), int64(l.ExpiresAt),
			l.Disabled, l.Deleted, l.Title, strings.Join(l.Tags, "\n"), int64(l.UpdatedAt))
		if changed > 0 {
			t.changes = append(t.changes, link.Change{Key: key, ID: l.ID, Version: l.Version})
		}
		return err
	})
	return err == nil && changed > 0, err
}

// Confirm must come before a write is acknowledged for finding l already as it
// should be. Another node may have stored it, unknown to this one's cache, or a
// commit that gave up waiting for its standby. Confirm announces l in a commit
// of its own, which is durable only if all before it are.
func (s *Store) Confirm(ctx context.Context, l *link.Link) error {
	if !s.shared {
		return nil
	}
	change := link.Change{Key: l.Key(), ID: l.ID, Version: l.Version}
	return s.write(ctx, func(_ context.Context, t *tx) error {
		t.changes = append(t.changes, change)
		return nil
	})
}
