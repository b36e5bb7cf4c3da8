package store

import (
	"context"

	"hop/internal/link"
)

// Event is an entry of a link's history.
type Event struct {
	Version int64
	At      link.Time
	Author  link.ID
	Changes string
}

// record adds revisions to their links' histories. A creation has no entry: the
// link's own row says who made it, and when. A deletion erases what earlier
// entries say of the link.
func (t *tx) record(ctx context.Context, revisions []Revision) error {
	var added, erased []args
	for _, r := range revisions {
		if l, fold := r.New, link.Fold(r.New.Name); !r.Old.Deleted {
			added = append(added, args{l.ID, fold, l.Version, int64(l.UpdatedAt), r.Author, r.Changes})
			if l.Deleted {
				erased = append(erased, args{l.ID, fold})
			}
		}
	}
	_, err := t.execEach(ctx, `UPDATE link_history SET changes = '' WHERE link_id = $1 AND fold = $2`, erased)
	if err == nil {
		err = insertAll(ctx, t, `link_history (link_id, fold, version, at, author, changes)`, "", added, nil)
	}
	return err
}

// History returns a link's edits up to the given version, newest first.
func (s *Store) History(ctx context.Context, l *link.Link, version int64, limit int) ([]Event, error) {
	return list(ctx, s.readers, `
		SELECT version, at, author, changes FROM link_history WHERE link_id = $1 AND fold = $2 AND version <= $3 ORDER BY version DESC LIMIT $4`,
		func(e *Event) args { return args{&e.Version, (*int64)(&e.At), &e.Author, &e.Changes} },
		args{l.ID, link.Fold(l.Name), version, int64(limit)})
}
