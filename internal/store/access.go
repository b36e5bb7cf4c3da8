package store

import (
	"context"

	"hop/internal/link"
)

// Workspace is an account that owns links, keys and domains.
type Workspace struct {
	ID        link.ID
	Name      string
	CreatedAt link.Time
}

// PutWorkspace adds a workspace, or renames it.
func (s *Store) PutWorkspace(ctx context.Context, w Workspace) error {
	return s.changeCommon(ctx, `INSERT INTO workspaces (id, name, created_at) VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET name = $2`,
		w.ID, w.Name, int64(w.CreatedAt))
}

// Workspaces returns the workspaces from the given id on.
func (s *Store) Workspaces(ctx context.Context, from link.ID, limit int) ([]Workspace, error) {
	return list(ctx, s.readers, `SELECT id, name, created_at FROM workspaces WHERE id >= $1 ORDER BY id LIMIT $2`,
		func(w *Workspace) args { return args{&w.ID, &w.Name, (*int64)(&w.CreatedAt)} }, args{from, int64(limit)})
}

// APIKey is what is kept of a key. Its row stays when it is revoked, because histories name it.
type APIKey struct {
	ID, Workspace link.ID
	Name          string
	// Hint is the key's first characters.
	Hint string
	// Scopes are separated by spaces.
	Scopes                          string
	RateLimit                       int64
	CreatedAt, ExpiresAt, RevokedAt link.Time
}

const keyColumns = `id, workspace_id, name, hint, scopes, rate_limit, created_at, expires_at, revoked_at`

func (s *Store) apiKeys(ctx context.Context, where string, lists ...args) ([]APIKey, error) {
	return list(ctx, s.readers, `SELECT `+keyColumns+` FROM api_keys WHERE `+where, func(k *APIKey) args {
		return args{&k.ID, &k.Workspace, &k.Name, &k.Hint, &k.Scopes, &k.RateLimit, (*int64)(&k.CreatedAt), (*int64)(&k.ExpiresAt), (*int64)(&k.RevokedAt)}
	}, lists...)
}

// AddKey stores a key under the hash of its secret.
func (s *Store) AddKey(ctx context.Context, k APIKey, hash []byte) error {
	return s.changeCommon(ctx, `INSERT INTO api_keys (`+keyColumns+`, hash) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, 0, $9)`,
		k.ID, k.Workspace, k.Name, k.Hint, k.Scopes, k.RateLimit, int64(k.CreatedAt), int64(k.ExpiresAt), hash)
}

// RevokeKey keeps the time of an earlier revocation.
func (s *Store) RevokeKey(ctx context.Context, id link.ID, now link.Time) error {
	return s.changeCommon(ctx, `UPDATE api_keys SET revoked_at = CASE WHEN revoked_at = 0 THEN $2 ELSE revoked_at END WHERE id = $1`, id, int64(now))
}

// KeyWithHash returns a key, or the zero APIKey.
func (s *Store) KeyWithHash(ctx context.Context, hash []byte) (APIKey, error) {
	keys, err := s.apiKeys(ctx, `hash = $1`, args{hash})
	if len(keys) == 0 {
		return APIKey{}, err
	}
	return keys[0], nil
}

// KeysWithIDs returns those of the keys that exist.
func (s *Store) KeysWithIDs(ctx context.Context, ids ...link.ID) ([]APIKey, error) {
	return s.apiKeys(ctx, `id = $1`, listsOf(ids, func(id link.ID) args { return args{id} })...)
}

// WorkspaceKeys returns a workspace's keys that are not revoked, from the given id on.
func (s *Store) WorkspaceKeys(ctx context.Context, workspace, from link.ID, limit int) ([]APIKey, error) {
	return s.apiKeys(ctx, `workspace_id = $1 AND id >= $2 AND revoked_at = 0 ORDER BY id LIMIT $3`, args{workspace, from, int64(limit)})
}
