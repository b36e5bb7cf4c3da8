package store

import (
	"context"

	"hop/internal/link"
)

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
