package server

import (
	"context"
	"encoding/hex"
	"fmt"

	"hop/internal/redirect"
	"hop/internal/store"
	"hop/internal/valkey"
)

func (n *node) openValkey(context.Context) (err error) {
	if n.settings.Valkey == "" {
		return nil
	}
	if n.valkey, err = valkey.Open(n.settings.Valkey, hex.EncodeToString(n.secret[:4]), hex.EncodeToString(n.epoch[:8])); err != nil {
		return fmt.Errorf("--valkey: %w", err)
	}
	n.atStop(n.valkey.Close)
	n.flag("hop_valkey_up", "Whether Valkey is in use.", n.valkey.Up)
	return nil
}

func (n *node) joinCluster(ctx context.Context) error {
	cluster := redirect.Cluster{Feed: n.store.Feed(), Names: n.store, FilterBytes: uint64(n.settings.FilterSize)}
	if n.valkey != nil {
		cluster.Shared = n.valkey
	}
	if n.settings.Replica != "" {
		replica, err := store.OpenReplica(n.settings.Replica)
		if err != nil {
			return fmt.Errorf("--replica: %w", err)
		}
		n.atStop(replica.Close)
		cluster.Replica = replica
	}
	n.gauge("hop_feed_age_seconds", "Time since the node last knew of every change.", func() float64 { return n.resolver.FeedAge().Seconds() })
	n.flag("hop_filter_ready", "Whether unknown names are kept from the database.", n.resolver.FilterReady)
	return n.resolver.Join(ctx, cluster)
}
