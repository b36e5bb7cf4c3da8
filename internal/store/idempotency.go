package store

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"hop/internal/link"
)

// Once is an idempotency key in use by one request.
type Once struct {
	// Key identifies the key within its workspace, and Fingerprint the request.
	Key, Fingerprint []byte
	// A stored key that expired at or before Now counts as unused.
	Now, ExpiresAt link.Time
}

// Receipt is what an idempotency key was used for.
type Receipt struct {
	Fingerprint []byte
	// Names has the name of each link of the request, or "" where it was refused.
	Names []string
}

// Receipt returns what o's key was used for, or nil.
func (s *Store) Receipt(ctx context.Context, o *Once) (receipt *Receipt, err error) {
	err = run(ctx, s.readers, loose, func(c session) error {
		var fingerprint []byte
		var names string
		found, err := queryRow(ctx, c, `SELECT fingerprint, names FROM idempotency_keys WHERE key = $1 AND expires_at > $2`,
			args{o.Key, int64(o.Now)}, &fingerprint, &names)
		if found {
			receipt = &Receipt{fingerprint, strings.Split(names, "\n")}
		}
		return err
	})
	return receipt, err
}

// claimKeys writes each creation's receipt, or sets its Repeat if the key has
// one. On PostgreSQL the insert waits for another transaction that holds the key.
func (t *tx) claimKeys(ctx context.Context, creations []*Creation) error {
	keyed := slices.DeleteFunc(slices.Clone(creations), func(c *Creation) bool { return c.Once == nil })
	if len(keyed) == 0 {
		return nil
	}
	slices.SortStableFunc(keyed, func(a, b *Creation) int { return bytes.Compare(a.Once.Key, b.Once.Key) })
	claimed, err := t.execEach(ctx, `
		INSERT INTO idempotency_keys (key, fingerprint, names, expires_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (key) DO UPDATE SET fingerprint = $2, names = $3, expires_at = $4
		WHERE idempotency_keys.expires_at <= $5`,
		listsOf(keyed, func(c *Creation) args {
			return args{c.Once.Key, c.Once.Fingerprint, c.names(nil), int64(c.Once.ExpiresAt), int64(c.Once.Now)}
		}))
	if err != nil {
		return err
	}
	for i, c := range keyed {
		c.Repeat = claimed[i] == 0
	}
	return nil
}

// names lists the links for a receipt. If stored is given, only those it marks are named.
func (c *Creation) names(stored []bool) string {
	names := make([]string, len(c.Links))
	for i, l := range c.Links {
		if stored == nil || stored[i] {
			names[i] = l.Name
		}
	}
	return strings.Join(names, "\n")
}

// amendReceipt records the names that the links got in the end. A request that
// stored nothing leaves its key free for a corrected one.
func (t *tx) amendReceipt(ctx context.Context, c *Creation) (err error) {
	switch {
	case c.Once == nil:
	case slices.Contains(c.Stored, true):
		_, err = exec(ctx, t, `UPDATE idempotency_keys SET names = $2 WHERE key = $1`, c.Once.Key, c.names(c.Stored))
	default:
		_, err = exec(ctx, t, `DELETE FROM idempotency_keys WHERE key = $1`, c.Once.Key)
	}
	return err
}

// SweepIdempotencyKeys deletes one batch of expired keys and reports whether
// there may be more.
func (s *Store) SweepIdempotencyKeys(ctx context.Context, now link.Time) (more bool, err error) {
	// Nodes that sweep at once must not wait for each other's rows.
	skip := ""
	if s.shared {
		skip = " FOR UPDATE SKIP LOCKED"
	}
	return s.sweep(ctx, `
		DELETE FROM idempotency_keys WHERE key IN (
			SELECT key FROM idempotency_keys WHERE expires_at <= $1 ORDER BY expires_at LIMIT $2`+skip+`)`, int64(now))
}
