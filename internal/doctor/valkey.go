package doctor

import (
	"context"
	"maps"
	"slices"

	"hop/internal/valkey"
)

func checkValkey(ctx context.Context, e *exam) {
	if e.Valkey == "" {
		return
	}
	policies, err := valkey.EvictionPolicies(ctx, e.Valkey)
	if err != nil {
		e.problem("Start Valkey, or correct --valkey. Until then PostgreSQL takes all lookups.", "Valkey cannot be used: %v", err)
	}
	for _, member := range slices.Sorted(maps.Keys(policies)) {
		if policy := policies[member]; policy == "volatile-lru" {
			e.ok("%s answers.", member)
		} else {
			e.warn("Set maxmemory-policy volatile-lru, so that a full server drops copies of links and keeps the click stream.", "%s has the maxmemory-policy %q.", member, policy)
		}
	}
}
