package valkey

import (
	"context"
	"strings"

	"github.com/valkey-io/valkey-go"
)

// EvictionPolicies connects once, and returns each member's maxmemory-policy by its address.
func EvictionPolicies(ctx context.Context, address string) (map[string]string, error) {
	options, err := parseOptions(address)
	if err != nil {
		return nil, err
	}
	client, err := valkey.NewClient(options)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	policies := map[string]string{}
	for member, v := range client.Nodes() {
		// Hosted servers often refuse CONFIG.
		info, err := v.Do(ctx, v.B().Info().Section("memory").Build()).ToString()
		if err != nil {
			return nil, err
		}
		_, rest, _ := strings.Cut(info, "maxmemory_policy:")
		policies[member], _, _ = strings.Cut(rest, "\r")
	}
	return policies, nil
}
