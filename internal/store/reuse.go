package store

import (
	"context"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"hop/internal/link"
)

// twinLockCount bounds the locks of one transaction, of which PostgreSQL has room for a few thousand in all.
const twinLockCount = 64

// lockTwins keeps other transactions from making a twin of any of the links.
func (t *tx) lockTwins(ctx context.Context, links []pendingLink) error {
	if !t.shared {
		return nil
	}
	locks := make([]int64, len(links))
	for i, p := range links {
		first, _, _ := strings.Cut(p.twinTerms, " ")
		locks[i] = twinLocks + int64(xxhash.Sum64String(first)%twinLockCount)
	}
	slices.Sort(locks)
	_, err := t.execEach(ctx, `SELECT pg_advisory_xact_lock($1)`, listsOf(slices.Compact(locks), func(lock int64) args { return args{lock} }))
	return err
}

// reuse finds twins for links, and stores those that have none. Of equal links
// the first goes ahead, so that it can be the others' twin.
func (t *tx) reuse(ctx context.Context, links []pendingLink) error {
	var first, others []pendingLink
	// Terms cannot tell titles or aliases apart that have the same words.
	type likeness struct{ terms, title, alias string }
	seen := map[likeness]bool{}
	for _, p := range links {
		kind := likeness{terms: p.twinTerms, title: p.link().Title}
		if p.link().Alias {
			kind.alias = p.key.Fold
		}
		if seen[kind] {
			others = append(others, p)
		} else {
			first, seen[kind] = append(first, p), true
		}
	}
	for _, links := range [][]pendingLink{first, others} {
		twins, err := t.twins(ctx, links)
		if err != nil {
			return err
		}
		var fresh []pendingLink
		for i, p := range links {
			if twin := twins[i]; twin == nil {
				fresh = append(fresh, p)
			} else {
				p.of.Results[p.index] = twin
				// This is for the reasons that Confirm gives.
				t.changes = append(t.changes, link.Change{Key: twin.Key(), ID: twin.ID, Version: twin.Version})
			}
		}
		if err := t.store(ctx, fresh); err != nil {
			return err
		}
	}
	return nil
}
