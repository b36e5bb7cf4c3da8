package store

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"hop/internal/link"
)

// Creation is a request to store new links, all in one transaction.
type Creation struct {
	Links []*link.Link
	// Recode supplies another code for a link whose generated one is taken. It
	// runs inside the transaction and must not wait for the database.
	Recode func() (string, error)
	// Once, if set, makes the request safe to repeat.
	Once *Once

	// Stored says of each link whether it was stored. If not, its alias is
	// taken, or Repeat is set.
	Stored []bool
	// Repeat is set, and nothing is stored, if Once's key has a Receipt already.
	Repeat bool
}

// Create carries out c and fills in its results. After an error the store may
// still be using c.
func (s *Store) Create(ctx context.Context, c *Creation) error {
	return s.writer.submit(ctx, &job{creation: c})
}

// pendingLink is one link of a Creation, not yet stored.
type pendingLink struct {
	of    *Creation
	index int
	key   link.Key
}

func (t *tx) create(ctx context.Context, creations []*Creation) error {
	if err := t.claimKeys(ctx, creations); err != nil {
		return err
	}
	var pending []pendingLink
	for _, c := range creations {
		c.Stored = make([]bool, len(c.Links))
		if !c.Repeat {
			for i, l := range c.Links {
				pending = append(pending, pendingLink{c, i, l.Key()})
			}
		}
	}
	// The receipts that claimKeys wrote assume that every link gets its name.
	amend := map[*Creation]bool{}
	for len(pending) > 0 {
		refused, err := t.insertLinks(ctx, pending)
		if err != nil {
			return err
		}
		pending = nil
		for _, p := range refused {
			amend[p.of] = true
			if l := p.of.Links[p.index]; !l.Alias {
				// A failure must leave the name as it is: the job may be run again.
				code, err := p.of.Recode()
				if err != nil {
					return err
				}
				l.Name = code
				pending = append(pending, pendingLink{p.of, p.index, l.Key()})
			}
		}
	}
	for c := range amend {
		if err := t.amendReceipt(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

// insertLink refuses an alias if any link shares its folded name, and a code
// if an alias does or if that very code exists: a new name never takes over a
// spelling that leads somewhere.
const insertLink = `
	INSERT INTO links (fold, domain_id, exact, alias, id, workspace_id, version, target, status,
		starts_at, expires_at, disabled, deleted, title, tags, created_at, updated_at)
	SELECT CAST($1 AS TEXT), CAST($2 AS BIGINT), CAST($3 AS TEXT), $4, $5, $6, 1, $7, $8, $9, $10, $11, FALSE, $12, $13, $14, $14
	WHERE NOT EXISTS (SELECT 1 FROM links WHERE fold = $1 AND domain_id = $2 AND (exact = '' OR $3 = ''))
	ON CONFLICT (fold, domain_id, exact) DO NOTHING`

// insertLinks returns the links whose names are taken.
func (t *tx) insertLinks(ctx context.Context, links []pendingLink) (refused []pendingLink, err error) {
	// One order for every transaction keeps two of them from waiting on each
	// other's names. Among equal names the first to be asked for wins.
	slices.SortStableFunc(links, func(a, b pendingLink) int {
		return cmp.Or(strings.Compare(a.key.Fold, b.key.Fold), cmp.Compare(a.key.Domain, b.key.Domain))
	})
	inserted, err := t.execEach(ctx, insertLink, listsOf(links, func(p pendingLink) args {
		l := p.of.Links[p.index]
		exact, alias := spelling(&l.Route)
		return args{
			p.key.Fold, l.Domain, exact, alias, l.ID, l.Workspace, l.Target, int64(l.Status), int64(l.StartsAt),
			int64(l.ExpiresAt), l.Disabled, l.Title, strings.Join(l.Tags, "\n"), int64(l.CreatedAt),
		}
	}))
	if err != nil {
		return nil, err
	}
	for i, p := range links {
		if inserted[i] == 0 {
			refused = append(refused, p)
			continue
		}
		p.of.Stored[p.index] = true
		t.changes = append(t.changes, link.Change{Key: p.key, ID: p.of.Links[p.index].ID, Version: 1})
	}
	return refused, nil
}
