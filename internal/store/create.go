package store

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"hop/internal/link"
	"hop/internal/search"
)

// Creation is a request to store new links, all in one transaction.
type Creation struct {
	// Links has nil where the request had a link that was refused.
	Links []*link.Link
	// Reuse, if set, says of each link whether a twin may stand in for it.
	Reuse []bool
	// Usable, if set, has a say in whether a link can be a twin.
	Usable func(*link.Link) bool
	// Recode supplies another code for a link whose generated one is taken. It
	// runs inside the transaction and must not wait for the database.
	Recode func() (string, error)
	// RowKeys is set for an import, whose links are never recoded. A link with a
	// key is not stored if that key has made one before.
	RowKeys []string
	// Once, if set, makes the request safe to repeat.
	Once *Once

	// Results has, for each link, the link itself if it was stored, its twin, or
	// nil if its name is taken or fenced, or Repeat is set.
	Results []*link.Link
	// Repeat is set, and nothing is stored, if Once's key has a Receipt already.
	Repeat bool
}

// Create carries out c and fills in its results. After an error the store may
// still be using c.
func (s *Store) Create(ctx context.Context, c *Creation) error {
	return s.submit(ctx, &job{creation: c})
}

// pendingLink is one link of a Creation, not yet stored.
type pendingLink struct {
	of    *Creation
	index int
	key   link.Key
	// twinTerms is set if a twin may stand in for it.
	twinTerms string
}

func (p pendingLink) link() *link.Link { return p.of.Links[p.index] }

// accepts reports whether l can stand in for the link.
func (p pendingLink) accepts(l *link.Link) bool {
	return search.IsTwin(l, p.link()) && (p.of.Usable == nil || p.of.Usable(l))
}

func (t *tx) create(ctx context.Context, creations []*Creation) error {
	claims, err := t.claimKeys(ctx, creations)
	if err != nil {
		return err
	}
	var fresh, reusing []pendingLink
	for _, c := range creations {
		c.Results = make([]*link.Link, len(c.Links))
		for i, l := range c.Links {
			switch {
			case l == nil || c.Repeat:
			case c.Reuse != nil && c.Reuse[i]:
				reusing = append(reusing, pendingLink{c, i, l.Key(), search.TwinTerms(l)})
			default:
				fresh = append(fresh, pendingLink{c, i, l.Key(), ""})
			}
		}
	}
	err = t.lock(ctx, locksFor(fresh, reusing))
	if err == nil {
		fresh, err = t.claimRows(ctx, fresh)
	}
	if err == nil {
		err = t.store(ctx, fresh)
	}
	if err == nil {
		err = t.releaseRows(ctx, fresh)
	}
	if err == nil && len(reusing) > 0 {
		err = t.reuse(ctx, reusing)
	}
	if err != nil {
		return err
	}
	return t.amendReceipts(ctx, claims)
}

// store inserts links, giving new codes to those whose generated one is taken.
func (t *tx) store(ctx context.Context, pending []pendingLink) error {
	pending, err := t.withinFences(ctx, pending)
	if err != nil {
		return err
	}
	for len(pending) > 0 {
		refused, err := t.insertLinks(ctx, pending)
		if err != nil {
			return err
		}
		pending = nil
		for _, p := range refused {
			if l := p.link(); !l.Alias && p.of.RowKeys == nil {
				// A failure must leave the name as it is: the job may be run again.
				code, err := p.of.Recode()
				if err != nil {
					return err
				}
				l.Name = code
				p.key = l.Key()
				pending = append(pending, p)
			}
		}
	}
	return nil
}

// nameIsFree is false for an alias if any link shares its folded name, and for
// a code if an alias does or that very code exists: a new name never takes over
// a spelling that leads somewhere. Multiplying the lengths asks whether either is an alias, in a form that
// PostgreSQL cannot simplify for one name. If it could, it would plan each insert anew until links has statistics.
const nameIsFree = `NOT EXISTS (SELECT 1 FROM links WHERE fold = $1 AND domain_id = $2 AND (exact = $3 OR length(exact) * length($3) = 0))`

const (
	insertColumns = `fold, domain_id, exact, alias, id, workspace_id, version, target, status, starts_at, expires_at, disabled, deleted,
		title, tags, created_at, updated_at, created_by, seq, max_clicks, extras, spent_clicks, carried_clicks`
	insertValues = `$4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22, $23`

	// SQLite would copy the row of an INSERT ... SELECT to a temporary table. Its
	// schema skips a row whose fold is NULL.
	sqliteInsert = `INSERT INTO links (` + insertColumns + `)
		VALUES (CASE WHEN ` + nameIsFree + ` THEN $1 END, $2, $3, ` + insertValues + `)`
	postgresInsert = `INSERT INTO links (` + insertColumns + `, terms)
		SELECT $1::text, $2::bigint, $3::text, ` + insertValues + `, $24::text::tsvector WHERE ` + nameIsFree + `
		ON CONFLICT (fold, domain_id, exact) DO NOTHING`
)

func compareKeys(a, b link.Key, aID, bID link.ID) int {
	return cmp.Or(strings.Compare(a.Fold, b.Fold), cmp.Compare(a.Domain, b.Domain), cmp.Compare(aID, bID))
}

// oldestFirst is the order in which SQLite fills its pages: newest first, as most exports are, leaves
// each half empty. A link that repeats a name goes last, so that the first to ask for it still wins.
func oldestFirst(links []pendingLink) []pendingLink {
	byAge := func(a, b pendingLink) int { return link.CompareAge(a.link(), b.link()) }
	if slices.IsSortedFunc(links, byAge) {
		return links
	}
	firsts, seen := make([]pendingLink, 0, len(links)), make(map[link.Key]bool, len(links))
	var repeats []pendingLink
	for _, p := range links {
		if seen[p.key] {
			repeats = append(repeats, p)
		} else {
			firsts, seen[p.key] = append(firsts, p), true
		}
	}
	slices.SortFunc(firsts, byAge)
	return append(firsts, repeats...)
}

// insertLinks returns the links whose names are taken.
func (t *tx) insertLinks(ctx context.Context, links []pendingLink) (refused []pendingLink, err error) {
	query := sqliteInsert
	if t.shared {
		query = postgresInsert
		// One order for every transaction keeps two of them from waiting on each
		// other's names. Among equal names the first to be asked for wins.
		slices.SortStableFunc(links, func(a, b pendingLink) int { return compareKeys(a.key, b.key, 0, 0) })
	} else {
		links = oldestFirst(links)
	}
	lists := listsOf(links, func(p pendingLink) args {
		l := p.link()
		exact, alias := spelling(&l.Route)
		t.writes(p.key.Fold)
		return t.withTerms(args{
			p.key.Fold, l.Domain, exact, alias, l.ID, l.Workspace, int64(1), l.Target, int64(l.Status), int64(l.StartsAt), int64(l.ExpiresAt), l.Disabled, l.Deleted,
			l.Title, strings.Join(l.Tags, "\n"), int64(l.CreatedAt), int64(l.UpdatedAt), l.CreatedBy, l.Seq(), l.MaxClicks, l.Extras.String(), l.SpentClicks, l.CarriedClicks,
		}, l)
	})
	var inserted []int64
	if isSharded(t) {
		inserted, err = t.insertOnShards(ctx, links, lists)
	} else {
		inserted, err = t.execEach(ctx, query, lists)
	}
	if err != nil {
		return nil, err
	}
	stored := make([]*link.Link, 0, len(links))
	for i, p := range links {
		if inserted[i] == 0 {
			refused = append(refused, p)
			continue
		}
		p.of.Results[p.index], stored = p.link(), append(stored, p.link())
		t.screenLink(p.link())
		if t.titles && p.link().WantsTitle() {
			t.enqueue(Titles, Name{p.key.Domain, p.link().Name}.String())
		}
		t.changes = append(t.changes, link.Change{Key: p.key, ID: p.link().ID, Version: 1})
	}
	return refused, t.reindex(ctx, nil, stored)
}
