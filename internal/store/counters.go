package store

import (
	"context"
	"crypto/rand"
	"fmt"
)

// Lease adds n to a counter and returns its previous value.
func (s *Store) Lease(ctx context.Context, counter string, n int64) (int64, error) {
	var first int64
	err := s.write(ctx, func(ctx context.Context, t *tx) (err error) {
		first, err = t.lease(ctx, counter, n)
		return err
	})
	if err != nil {
		return 0, err
	}
	return first, nil
}

func (t *tx) lease(ctx context.Context, counter string, n int64) (int64, error) {
	var next int64
	_, err := queryRow(ctx, t, `
		INSERT INTO counters (name, next) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET next = counters.next + $2
		RETURNING next`, args{counter, n}, &next)
	return next - n, err
}

// The secrets that all regions of an installation share.
const (
	// CodeKey is that of the permutation that makes codes.
	CodeKey            = "code-key"
	InstallationSecret = "installation"
)

// Secret returns the named secret, which the first caller makes.
func (s *Store) Secret(ctx context.Context, name string) (secret [16]byte, err error) {
	var value []byte
	find := func(ctx context.Context, c session) error {
		_, err := queryRow(ctx, c, `SELECT value FROM secrets WHERE name = $1`, args{name}, &value)
		return err
	}
	// Reading first lets a node start, and redirect, when it cannot write.
	err = run(ctx, s.readers, loose, func(c session) error { return find(ctx, c) })
	if err == nil && value == nil {
		err = s.write(ctx, func(ctx context.Context, t *tx) error {
			fresh := make([]byte, len(secret))
			_, _ = rand.Read(fresh) // never fails
			if _, err := exec(ctx, t, `INSERT INTO secrets (name, value) VALUES ($1, $2) ON CONFLICT DO NOTHING`, name, fresh); err != nil {
				return err
			}
			return find(ctx, t)
		})
	}
	if err == nil {
		copy(secret[:], value)
	}
	return secret, err
}

func saltName(day int64) string { return fmt.Sprintf("salt/%08d", day) }

// Salt returns the secret under which a day's visitors are hashed.
func (s *Store) Salt(ctx context.Context, day int64) ([16]byte, error) {
	return s.Secret(ctx, saltName(day))
}

// DeleteSalts deletes the salts of the days before the given one.
func (s *Store) DeleteSalts(ctx context.Context, before int64) error {
	return s.change(ctx, `DELETE FROM secrets WHERE name >= $1 AND name < $2`, saltName(0), saltName(before))
}
