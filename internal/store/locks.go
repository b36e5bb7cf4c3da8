package store

import (
	"context"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// linkLockCount bounds the locks of one transaction, of which PostgreSQL has room for a few thousand in all.
const linkLockCount = 64

// locksFor names the locks that keep other transactions from making a twin of
// some new links, or one that nests with them.
func locksFor(lists ...[]pendingLink) (names []string) {
	for _, links := range lists {
		for _, p := range links {
			if first, _, _ := strings.Cut(p.twinTerms, " "); first != "" {
				names = append(names, first)
			}
			if nests(p.link()) {
				names = append(names, fenceLock(p.link()))
			}
		}
	}
	return names
}

// lock holds locks until the transaction ends. It comes before any row is written.
func (t *tx) lock(ctx context.Context, names []string) error {
	if !t.shared {
		return nil
	}
	locks := make([]int64, len(names))
	for i, name := range names {
		locks[i] = linkLocks + int64(xxhash.Sum64String(name)%linkLockCount)
	}
	slices.Sort(locks)
	_, err := t.execEach(ctx, `SELECT pg_advisory_xact_lock($1)`, listsOf(slices.Compact(locks), func(lock int64) args { return args{lock} }))
	return err
}
