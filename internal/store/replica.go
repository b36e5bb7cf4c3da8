package store

import (
	"context"

	"hop/internal/link"
)

// Replica is a standby that answers redirects' lookups. It may lag by any amount.
type Replica struct{ pool *postgresPool }

// OpenReplica does not connect, so a node starts while the standby is away.
func OpenReplica(url string) (*Replica, error) {
	config, err := parsePostgres(url)
	if err != nil {
		return nil, err
	}
	return &Replica{newPostgresPool(config, lookupConnections, "")}, nil
}

// Close closes the connections.
func (r *Replica) Close() { r.pool.close() }

// Copies returns the links that had each key when the standby's latest
// transaction committed.
func (r *Replica) Copies(ctx context.Context, keys []link.Key) ([]link.Copy, error) {
	copies := make([]link.Copy, len(keys))
	return copies, run(ctx, r.pool, loose, func(c session) error {
		var asOf int64
		_, err := queryRow(ctx, c, `SELECT coalesce(extract(epoch FROM pg_last_xact_replay_timestamp()) * 1000, 0)::bigint`, nil, &asOf)
		if err != nil {
			return err
		}
		found, err := routes(ctx, c, keys)
		for i := range copies {
			copies[i] = link.Copy{Routes: found[i], AsOf: link.Time(asOf)}
		}
		return err
	})
}
