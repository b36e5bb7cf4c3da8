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
	// Reused says of each link whether a twin stood in for it.
	Reused []bool
}

// twinMark starts the name of a twin in a stored receipt. No name has it.
const twinMark = "\t"

// Receipt returns what o's key was used for, or nil.
func (s *Store) Receipt(ctx context.Context, o *Once) (receipt *Receipt, err error) {
	err = run(ctx, s.readers, loose, func(c session) error {
		var fingerprint []byte
		var names string
		found, err := queryRow(ctx, c, `SELECT fingerprint, names FROM idempotency_keys WHERE key = $1 AND expires_at > $2`,
			args{o.Key, int64(o.Now)}, &fingerprint, &names)
		if found {
			receipt = &Receipt{Fingerprint: fingerprint}
			for name := range strings.SplitSeq(names, "\n") {
				name, reused := strings.CutPrefix(name, twinMark)
				receipt.Names, receipt.Reused = append(receipt.Names, name), append(receipt.Reused, reused)
			}
		}
		return err
	})
	return receipt, err
}

// claim is a receipt that assumes that every link gets its name.
type claim struct {
	*Creation
	names string
}

// claimKeys writes each creation's receipt, or sets its Repeat if the key has
// one. On PostgreSQL the insert waits for another transaction that holds the key.
func (t *tx) claimKeys(ctx context.Context, creations []*Creation) (claims []claim, err error) {
	for _, c := range creations {
		if c.Once != nil {
			claims = append(claims, claim{c, c.names(c.Links)})
		}
	}
	slices.SortStableFunc(claims, func(a, b claim) int { return bytes.Compare(a.Once.Key, b.Once.Key) })
	claimed, err := t.execEach(ctx, `
		INSERT INTO idempotency_keys (key, fingerprint, names, expires_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (key) DO UPDATE SET fingerprint = $2, names = $3, expires_at = $4
		WHERE idempotency_keys.expires_at <= $5`,
		listsOf(claims, func(c claim) args {
			return args{c.Once.Key, c.Once.Fingerprint, c.names, int64(c.Once.ExpiresAt), int64(c.Once.Now)}
		}))
	if err != nil {
		return nil, err
	}
	for i, c := range claims {
		c.Repeat = claimed[i] == 0
	}
	return claims, nil
}

// names lists the outcome of each link for a receipt.
func (c *Creation) names(results []*link.Link) string {
	names := make([]string, len(results))
	for i, l := range results {
		if l == c.Links[i] && l != nil {
			names[i] = l.Name
		} else if l != nil {
			names[i] = twinMark + l.Name
		}
	}
	return strings.Join(names, "\n")
}

// amendReceipts records the names that the links got in the end. A request that
// got no link leaves its key free for a corrected one.
func (t *tx) amendReceipts(ctx context.Context, claims []claim) error {
	var amended, released []args
	for _, c := range claims {
		switch names := c.Creation.names(c.Results); {
		case c.Repeat || names == c.names:
		case strings.Trim(names, "\n") != "":
			amended = append(amended, args{c.Once.Key, names})
		default:
			released = append(released, args{c.Once.Key})
		}
	}
	_, err := t.execEach(ctx, `UPDATE idempotency_keys SET names = $2 WHERE key = $1`, amended)
	if err == nil {
		_, err = t.execEach(ctx, `DELETE FROM idempotency_keys WHERE key = $1`, released)
	}
	return err
}

// SweepIdempotencyKeys deletes one batch of expired keys and reports whether
// there may be more.
func (s *Store) SweepIdempotencyKeys(ctx context.Context, now link.Time) (more bool, err error) {
	return s.sweep(ctx, `
		DELETE FROM idempotency_keys WHERE key IN (
			SELECT key FROM idempotency_keys WHERE expires_at <= $1 ORDER BY expires_at LIMIT $2`+skipLocked(s.shared && !s.sharded.Load())+`)`, int64(now))
}
