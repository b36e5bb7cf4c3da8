package redirect

import (
	"hash/maphash"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"

	"hop/internal/limit"
	"hop/internal/link"
)

const (
	// maxSuspects bounds the memory, at about 600 bytes each.
	maxSuspects = 1 << 15
	// foundCredit is how many unknown names one that exists makes up for.
	foundCredit = 9
	// A scanner may look up lookupBurst names at once, and then one each lookupCost.
	lookupBurst = 10
	lookupCost  = 6 * time.Second
)

var carrierRange = netip.MustParsePrefix("100.64.0.0/10")

// Scanners finds the clients that guess at names. It is safe for concurrent use.
type Scanners struct {
	// threshold is the score from which a client is a scanner, or zero for never.
	threshold float64
	seed      maphash.Seed
	suspects  *otter.Cache[netip.Prefix, *suspect]
}

// suspect is a client that has asked for an unknown name.
type suspect struct {
	mu sync.Mutex
	// score counts distinct unknown names, less the credit for distinct found
	// ones and one for each second since scored.
	score  float64
	scored link.Time
	// recent has fingerprints of the latest names, so that a dead link that many
	// people follow counts once. The one at oldest is replaced next.
	recent [128]uint16
	oldest int
	// paid has the time until which each budget is used up. A user agent chooses the
	// budget, so a scanner seldom spends that of the people who share its address.
	paid [16]link.Time
}

// NewScanners returns Scanners with a threshold in unknown names. Zero turns them off.
func NewScanners(threshold int) *Scanners {
	return &Scanners{float64(threshold), maphash.MakeSeed(), otter.Must(&otter.Options[netip.Prefix, *suspect]{
		MaximumSize: maxSuspects, Executor: func(upkeep func()) { upkeep() },
	})}
}

// watched is false for what is usually a proxy that has not been configured.
func (s *Scanners) watched(a netip.Addr) bool {
	return s.threshold > 0 && a.IsGlobalUnicast() && !a.IsPrivate() && !carrierRange.Contains(a)
}

// suspect returns nil for most clients.
func (s *Scanners) suspect(address netip.Addr) *suspect {
	if s.suspects.EstimatedSize() == 0 || !s.watched(address) {
		return nil
	}
	c, _ := s.suspects.GetIfPresent(limit.Network(address))
	return c
}

func (c *suspect) scoreAt(now link.Time) float64 {
	return max(c.score-float64(max(now-c.scored, 0))/1000, 0)
}

// note counts a request of a client, whose suspect may be nil, and the link that it found, if any.
func (s *Scanners) note(c *suspect, address netip.Addr, name []byte, found *link.Route, now link.Time) {
	if c == nil {
		if found != nil || !s.watched(address) {
			return
		}
		c, _ = s.suspects.SetIfAbsent(limit.Network(address), &suspect{})
	}
	hash, step := maphash.Bytes(s.seed, name), 1.0
	if found != nil {
		// A link earns credit once, however it is spelled and whatever path follows it.
		hash, step = maphash.Comparable(s.seed, found.ID), -foundCredit
	}
	fingerprint := max(uint16(hash), 1)
	c.mu.Lock()
	defer c.mu.Unlock()
	if slices.Contains(c.recent[:], fingerprint) {
		return
	}
	c.recent[c.oldest], c.oldest = fingerprint, (c.oldest+1)%len(c.recent)
	c.score, c.scored = min(c.scoreAt(now)+step, 2*s.threshold), now
}

// scanning reports whether a client, whose suspect may be nil, has to pay for lookups.
func (s *Scanners) scanning(c *suspect, now link.Time) bool {
	if c == nil {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.scoreAt(now) >= s.threshold
}

// pay takes one lookup from a budget, or gives one back, and reports whether it could.
func (s *Scanners) pay(c *suspect, agent []byte, cost time.Duration, now link.Time) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	budget := &c.paid[maphash.Bytes(s.seed, agent)%uint64(len(c.paid))]
	paid := max(*budget, now).Add(cost)
	if paid > now.Add(lookupBurst*lookupCost) {
		return false
	}
	*budget = paid
	return true
}
