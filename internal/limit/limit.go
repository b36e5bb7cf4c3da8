// Package limit shares out the write lane: rates for each key and address, and
// turns, so that one client cannot keep the others waiting.
package limit

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"net/netip"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"
)

const (
	// Window is the time that a rate refers to. A whole window's allowance may be used at once.
	Window = time.Minute
	// maxBuckets bounds the memory of a node's own counts.
	maxBuckets = 1 << 16
)

// Shared keeps the counts of all nodes. Take is as for Rates, with the cost as
// the time that it takes to be paid off.
type Shared interface {
	Take(ctx context.Context, bucket string, cost, window time.Duration) (wait time.Duration, err error)
}

// Rates counts what clients do, in Shared if that answers, and else on this
// node. It is safe for concurrent use.
type Rates struct {
	// Secret, which all nodes share, keeps addresses out of the names of buckets.
	Secret [16]byte
	shared Shared

	mu sync.Mutex // held from reading a bucket to writing it
	// paid has the time at which each bucket will be empty.
	paid *otter.Cache[string, time.Time]
}

// NewRates returns Rates that count in shared, which may be nil.
func NewRates(shared Shared) *Rates {
	return &Rates{shared: shared, paid: otter.Must(&otter.Options[string, time.Time]{MaximumSize: maxBuckets})}
}

// Take counts n events against a rate, or else returns how long to wait. A
// negative n gives events back, and a rate of zero is no limit.
func (r *Rates) Take(ctx context.Context, bucket string, n, perWindow int64) (wait time.Duration) {
	if perWindow == 0 {
		return 0
	}
	cost := Window * time.Duration(n) / time.Duration(perWindow)
	if r.shared != nil {
		if wait, err := r.shared.Take(ctx, bucket, cost, Window); err == nil {
			return wait
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	paid, _ := r.paid.GetIfPresent(bucket)
	debt := max(paid.Sub(now), 0) + cost
	if debt > Window {
		return debt - Window
	}
	r.paid.Set(bucket, now.Add(debt))
	return 0
}

// Allowance is the rate of one bucket.
type Allowance struct {
	Bucket    string
	PerWindow int64
}

// TakeAll is Take for all of the allowances, or for none.
func (r *Rates) TakeAll(ctx context.Context, n int64, allowances ...Allowance) (wait time.Duration) {
	for i, a := range allowances {
		if wait = r.Take(ctx, a.Bucket, n, a.PerWindow); wait > 0 {
			r.TakeAll(ctx, -n, allowances[:i]...)
			break
		}
	}
	return wait
}

// Bucket names the count of one kind of thing that a client does.
func (r *Rates) Bucket(kind string, client netip.Addr) string {
	hash := sha256.Sum256(Network(client).AppendTo(r.Secret[:]))
	return kind + ":" + hex.EncodeToString(hash[:12])
}

// Network returns what counts as one client: an IPv4 address, or an IPv6 /64.
func Network(address netip.Addr) netip.Prefix {
	network, _ := address.Prefix(min(address.BitLen(), 64)) // fails only for more bits than it has
	return network
}
