package store

import (
	"context"
	"slices"
)

// Subject is what clicks are counted for.
type Subject struct {
	ID   int64
	Name string
}

// Clicks is a transaction on the click tables. Those have connections of their
// own, and on SQLite a file of their own, so they never hold up a link's write.
type Clicks struct {
	session session
	region  int64
	// shared is set on PostgreSQL, where several transactions can write at once.
	shared bool
	// summed is set if a link can have totals from several regions.
	summed bool
}

// WriteClicks runs fn in a transaction that writes the given region's rows.
func (s *Store) WriteClicks(ctx context.Context, region int, fn func(Clicks) error) error {
	return run(ctx, s.clickWriter, atomic, func(c session) error {
		tx := Clicks{session: c, region: int64(region), shared: s.shared}
		if err := fn(tx); err != nil || !isSharded(c) {
			return err
		}
		return tx.lock(ctx, commitLock)
	})
}

// ReadClicks runs fn on one consistent state of every region's rows.
func (s *Store) ReadClicks(ctx context.Context, fn func(Clicks) error) error {
	read := func(c session) error {
		return fn(Clicks{session: c, shared: s.shared, summed: s.HasRegions() && !isSharded(c)})
	}
	if !s.sharded.Load() {
		return run(ctx, s.clickReaders, snapshot, read)
	}
	// Shards have no snapshot in common, so no write may commit meanwhile.
	return run(ctx, s.clickReaders, atomic, func(c session) error {
		if _, err := exec(ctx, c, `SELECT pg_advisory_xact_lock_shared($1)`, commitLock); err != nil {
			return err
		}
		return read(c)
	})
}

// BatchID identifies a batch of clicks.
type BatchID struct{ Spool, Sequence int64 }

// ClaimBatch reports whether a batch is new, and records it as applied. It also
// makes this the only transaction that is applying a batch. floor promises that
// every batch of the spool below it has been applied or given up.
func (c Clicks) ClaimBatch(ctx context.Context, id BatchID, floor int64) (bool, error) {
	if err := c.lock(ctx, batchLock); err != nil {
		return false, err
	}
	_, err := queryRow(ctx, c.session, `
		INSERT INTO click_spools (spool, floor) VALUES ($1, $2)
		ON CONFLICT (spool) DO UPDATE SET floor = CASE WHEN click_spools.floor > $2 THEN click_spools.floor ELSE $2 END
		RETURNING floor`, args{id.Spool, floor}, &floor)
	if err != nil || id.Sequence < floor {
		return false, err
	}
	if _, err := exec(ctx, c.session, `DELETE FROM click_batches WHERE spool = $1 AND sequence < $2`, id.Spool, floor); err != nil {
		return false, err
	}
	claimed, err := exec(ctx, c.session, `INSERT INTO click_batches (spool, sequence) VALUES ($1, $2) ON CONFLICT DO NOTHING`, id.Spool, id.Sequence)
	return claimed == 1, err
}

// Applied reports which of the batches have been applied. Its answer is as
// durable as they are only once its transaction has committed.
func (c Clicks) Applied(ctx context.Context, ids []BatchID) ([]bool, error) {
	applied := make([]bool, len(ids))
	err := c.session.queryEach(ctx, `
		SELECT 1 FROM click_batches WHERE spool = $1 AND sequence = $2
		UNION ALL SELECT 1 FROM click_spools WHERE spool = $1 AND floor > $2`,
		listsOf(ids, func(id BatchID) args { return args{id.Spool, id.Sequence} }),
		func(i int, _ row) error {
			applied[i] = true
			return nil
		})
	if i := slices.Index(applied, true); err == nil && i >= 0 {
		// A commit that gave up waiting for its standby can be read here, and yet
		// be lost in a failover. Writing makes this commit wait for the standby too.
		_, err = exec(ctx, c.session, `UPDATE click_spools SET floor = floor WHERE spool = $1`, ids[i].Spool)
	}
	return applied, err
}

// Keys of advisory locks. The last two start ranges.
const (
	migrationLock int64 = 0x686f7000_00000000 + iota // "hop"
	batchLock
	pruneLock
	commitLock
	regionsLock
	linkLocks
	partLocks = linkLocks + linkLockCount
)

// lock holds a lock until the transaction ends.
func (c Clicks) lock(ctx context.Context, key int64) (err error) {
	if c.shared {
		_, err = exec(ctx, c.session, `SELECT pg_advisory_xact_lock($1)`, key)
	}
	return err
}

// blobs runs a query whose only column is a byte string.
func (c Clicks) blobs(ctx context.Context, query string, lists []args, visit func(i int, data []byte) error) error {
	return c.session.queryEach(ctx, query, lists, func(i int, r row) error {
		var data []byte
		if err := r.Scan(&data); err != nil {
			return err
		}
		return visit(i, data)
	})
}
