package store

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hop/internal/link"
)

const (
	// routeColumns packs what is small, and what few links have: SQLite's driver
	// spends more on a column than SQLite does on finding the row.
	routeColumns = `id, workspace_id, version, created_by, exact || alias, target,
		status * 8 + CAST(exact = '' AS INTEGER) * 4 + CAST(disabled AS INTEGER) * 2 + CAST(deleted AS INTEGER),
		CASE WHEN starts_at = 0 AND expires_at = 0 AND max_clicks = 0 AND spent_clicks = 0 AND extras = '' THEN NULL
			ELSE starts_at || ' ' || expires_at || ' ' || max_clicks || ' ' || spent_clicks || ' ' || extras END`
	linkColumns = routeColumns + `, domain_id, title, tags, created_at, updated_at, carried_clicks`
	byKey       = ` FROM links WHERE fold = $1 AND domain_id = $2`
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
	var flags int64
	var rare []byte
	err := from.Scan(append(args{&r.ID, &r.Workspace, &r.Version, &r.CreatedBy, &r.Name, &r.Target, &flags, &rare}, more...)...)
	r.Status, r.Alias, r.Disabled, r.Deleted = int(flags/8), flags&4 != 0, flags&2 != 0, flags&1 != 0
	if err != nil || rare == nil {
		return err
	}
	if extras := cutNumbers(string(rare), (*int64)(&r.StartsAt), (*int64)(&r.ExpiresAt), &r.MaxClicks, &r.SpentClicks); extras != "" {
		return json.Unmarshal([]byte(extras), &r.Extras)
	}
	return nil
}

// cutNumbers reads numbers that are each followed by a space, and returns the rest.
func cutNumbers(text string, numbers ...*int64) (rest string) {
	for _, n := range numbers {
		var digits string
		digits, text, _ = strings.Cut(text, " ")
		*n, _ = strconv.ParseInt(digits, 10, 64)
	}
	return text
}

// Routes returns the links that have each key. It is the read lane's only query.
func (s *Store) Routes(ctx context.Context, keys []link.Key) ([][]link.Route, error) {
	if s.sharded.Load() {
		return s.routesOnShards(ctx, keys)
	}
	return routesFrom(ctx, s.visitors, keys)
}

func routesFrom(ctx context.Context, pool engine, keys []link.Key) (found [][]link.Route, err error) {
	err = run(ctx, pool, loose, func(c session) error {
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

func scanLink(r row) (*link.Link, error) {
	l := &link.Link{}
	var tags string
	err := scanRoute(r, &l.Route, &l.Domain, &l.Title, &tags, (*int64)(&l.CreatedAt), (*int64)(&l.UpdatedAt), &l.CarriedClicks)
	if tags != "" {
		l.Tags = strings.Split(tags, "\n")
	}
	return l, err
}

// links returns the links that a query for linkColumns finds with each argument list.
func links(ctx context.Context, pool engine, query string, lists ...args) (found [][]*link.Link, err error) {
	err = run(ctx, pool, loose, func(c session) error {
		found = make([][]*link.Link, len(lists))
		return c.queryEach(ctx, query, lists, func(i int, r row) error {
			l, err := scanLink(r)
			found[i] = append(found[i], l)
			return err
		})
	})
	return found, err
}

// Link returns the link that a name leads to, tombstones included, or nil.
func (s *Store) Link(ctx context.Context, domain link.ID, name string) (*link.Link, error) {
	found, err := s.Links(ctx, []Name{{domain, name}})
	if err != nil {
		return nil, err
	}
	return found[0], nil
}

// InUse reports whether any link has a key, which leaves no room for an alias.
func (s *Store) InUse(ctx context.Context, key link.Key) (bool, error) {
	ids, err := list(ctx, s.readers, `SELECT id`+byKey, func(id *link.ID) args { return args{id} }, keyArgs(key))
	return len(ids) > 0, err
}

// Name is a spelling on a domain.
type Name struct {
	Domain link.ID
	Name   string
}

func (n Name) String() string { return fmt.Sprint(n.Domain, " ", n.Name) }

// ParseName is the inverse of String.
func ParseName(text string) (n Name) {
	n.Name = cutNumbers(text, &n.Domain)
	return n
}

// Links is Link for many names.
func (s *Store) Links(ctx context.Context, names []Name) ([]*link.Link, error) {
	candidates, err := links(ctx, s.readers, `SELECT `+linkColumns+byKey, listsOf(names, func(n Name) args { return keyArgs(link.KeyOf(n.Domain, n.Name)) })...)
	found := make([]*link.Link, len(names))
	for n, links := range candidates {
		routes := make([]link.Route, len(links))
		for i, l := range links {
			routes[i] = l.Route
		}
		if i := link.Match(routes, []byte(names[n].Name)); i >= 0 {
			found[n] = links[i]
		}
	}
	return found, err
}

// LinksOf returns the link, or nil, that has each subject's id and folded name.
func (s *Store) LinksOf(ctx context.Context, subjects []Subject) ([]*link.Link, error) {
	candidates, err := links(ctx, s.finders, `SELECT `+linkColumns+` FROM links WHERE fold = $1 AND id = $2`,
		listsOf(subjects, func(s Subject) args { return args{s.Name, s.ID} })...)
	found := make([]*link.Link, len(subjects))
	for i, links := range candidates {
		found[i] = first(links)
	}
	return found, err
}

// ExpiredLinks returns up to limit of this region's links that expired before the given time.
func (s *Store) ExpiredLinks(ctx context.Context, before link.Time, limit int) ([]*link.Link, error) {
	own := "TRUE"
	if s.HasRegions() {
		own = s.regions().owns(s.region, sliceOfColumn("fold"))
	}
	found, err := links(ctx, s.readers, `SELECT `+linkColumns+` FROM links WHERE expires_at > 0 AND expires_at < $1 AND `+own+` LIMIT $2`, args{int64(before), int64(limit)})
	return slices.Concat(found...), err
}
