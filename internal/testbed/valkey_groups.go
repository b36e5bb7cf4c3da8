package testbed

import (
	"fmt"
	"strconv"
)

// Sentinel is a primary, its replica, and a Sentinel that promotes the replica
// when the primary has been silent for a second.
type Sentinel struct {
	Primary, Replica, Watcher *Valkey
}

// StartSentinel returns once a failover is possible.
func StartSentinel(options Options) (_ *Sentinel, err error) {
	s := &Sentinel{}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	if s.Primary, err = StartValkey(options); err != nil {
		return nil, err
	}
	if s.Replica, err = StartValkey(options); err != nil {
		return nil, err
	}
	port := portOf(s.Primary.Address)
	if err := s.Replica.expect("OK", "REPLICAOF", "127.0.0.1", port); err != nil {
		return nil, err
	}
	if err := s.Replica.awaitAnswer("master_link_status:up", "INFO", "replication"); err != nil {
		return nil, err
	}
	s.Watcher, err = startValkey(Options{Prefix: options.Prefix}, []string{"--sentinel"},
		"sentinel monitor hop 127.0.0.1 "+port+" 1", "sentinel down-after-milliseconds hop 1000", "sentinel failover-timeout hop 3000")
	if err != nil {
		return nil, err
	}
	return s, s.Watcher.awaitAnswer("master-link-status\nok", "SENTINEL", "REPLICAS", "hop")
}

// URL names the Sentinel and the set that it watches.
func (s *Sentinel) URL() string { return s.Watcher.URL() + "?master_set=hop" }

// AwaitFailover waits until the Sentinel names the replica as the primary.
func (s *Sentinel) AwaitFailover() error {
	return s.Watcher.awaitAnswer(portOf(s.Replica.Address), "SENTINEL", "GET-MASTER-ADDR-BY-NAME", "hop")
}

// Close ends all three servers.
func (s *Sentinel) Close() {
	for _, v := range []*Valkey{s.Watcher, s.Replica, s.Primary} {
		if v != nil {
			v.Close()
		}
	}
}

// ValkeyCluster is three primaries in cluster mode, without replicas.
type ValkeyCluster struct{ Shards []*Valkey }

// StartValkeyCluster returns once every slot is served.
func StartValkeyCluster(options Options) (_ *ValkeyCluster, err error) {
	const shards, slots = 3, 16384
	c := &ValkeyCluster{}
	defer func() {
		if err != nil {
			c.Close()
		}
	}()
	for i := range shards {
		bus, err := FreeAddress()
		if err != nil {
			return nil, err
		}
		v, err := startValkey(options, nil, `save ""`, "cluster-enabled yes", "cluster-port "+portOf(bus), "cluster-node-timeout 3000")
		if err != nil {
			return nil, err
		}
		c.Shards = append(c.Shards, v)
		if err := v.expect("OK", "CLUSTER", "ADDSLOTSRANGE", strconv.Itoa(i*slots/shards), strconv.Itoa((i+1)*slots/shards-1)); err != nil {
			return nil, err
		}
		for _, other := range c.Shards[:i] {
			if err := other.expect("OK", "CLUSTER", "MEET", "127.0.0.1", portOf(v.Address), portOf(bus)); err != nil {
				return nil, err
			}
		}
	}
	return c, c.AwaitHealth()
}

// AwaitHealth waits until every shard finds the cluster whole.
func (c *ValkeyCluster) AwaitHealth() error {
	for i, v := range c.Shards {
		if err := v.awaitAnswer("cluster_state:ok", "CLUSTER", "INFO"); err != nil {
			return fmt.Errorf("shard %d: %w", i, err)
		}
	}
	return nil
}

// URL names the first shard, from which a client learns of the others.
func (c *ValkeyCluster) URL() string { return c.Shards[0].URL() }

// Close ends every shard.
func (c *ValkeyCluster) Close() {
	for _, v := range c.Shards {
		v.Close()
	}
}
