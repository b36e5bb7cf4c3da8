package store

import (
	"context"
	"slices"
	"strings"

	"hop/internal/link"
)

// Revision is a change to a link. New has the version after Old's.
type Revision struct {
	Old, New *link.Link
	Author   link.ID
	// Changes describes it for the link's history.
	Changes string
	// Screen has the link screened again.
	Screen bool
}

const updateLink = `
	UPDATE links SET version = $4, target = $5, status = $6, starts_at = $7, expires_at = $8,
		disabled = $9, deleted = $10, title = $11, tags = $12, updated_at = $13, max_clicks = $14, extras = $15`

const ifUnchanged = ` WHERE fold = $1 AND domain_id = $2 AND exact = $3 AND version + 1 = $4`

// Update stores revisions, in one transaction for each region, and returns how many. It leaves
// out each one whose link has been written since Old was read.
func (s *Store) Update(ctx context.Context, revisions ...Revision) (stored int, err error) {
	byRegion := map[int][]Revision{}
	for _, r := range revisions {
		byRegion[s.Writer(r.New.Name)] = append(byRegion[s.Writer(r.New.Name)], r)
	}
	for region, revisions := range byRegion {
		db, err := s.In(region)
		if err != nil {
			return stored, err
		}
		n, err := db.updateHere(ctx, revisions)
		if stored += n; err != nil {
			return stored, err
		}
	}
	return stored, nil
}

func (s *Store) updateHere(ctx context.Context, revisions []Revision) (int, error) {
	// This is the order in which creations take their locks.
	revisions = slices.SortedFunc(slices.Values(revisions), func(a, b Revision) int {
		return compareKeys(a.New.Key(), b.New.Key(), a.New.ID, b.New.ID)
	})
	var stored []Revision
	err := s.write(ctx, func(ctx context.Context, t *tx) (err error) {
		stored, err = t.update(ctx, revisions)
		return err
	})
	if err != nil {
		return 0, err
	}
	return len(stored), nil
}

func (t *tx) update(ctx context.Context, revisions []Revision) (stored []Revision, err error) {
	for _, r := range revisions {
		if err := t.checkFence(ctx, r); err != nil {
			return nil, err
		}
	}
	query := updateLink + ifUnchanged
	if t.index.inRow {
		query = updateLink + `, terms = $16::text::tsvector` + ifUnchanged
	}
	changed, err := t.execEach(ctx, query, listsOf(revisions, func(r Revision) args {
		l := r.New
		exact, _ := spelling(&l.Route)
		t.writes(link.Fold(l.Name))
		return t.withTerms(args{
			link.Fold(l.Name), l.Domain, exact, l.Version, l.Target, int64(l.Status), int64(l.StartsAt), int64(l.ExpiresAt),
			l.Disabled, l.Deleted, l.Title, strings.Join(l.Tags, "\n"), int64(l.UpdatedAt), l.MaxClicks, l.Extras.String(),
		}, l)
	}))
	if err != nil {
		return nil, err
	}
	var before, after []*link.Link
	for i, r := range revisions {
		if changed[i] > 0 {
			stored, before, after = append(stored, r), append(before, r.Old), append(after, r.New)
			if r.Screen {
				t.screenLink(r.New)
			}
			t.changes = append(t.changes, link.Change{Key: r.New.Key(), ID: r.New.ID, Version: r.New.Version})
		}
	}
	if err := t.record(ctx, stored); err != nil {
		return nil, err
	}
	return stored, t.reindex(ctx, before, after)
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
