// Package screen decides which targets visitors are kept from. Every verdict is
// held in memory and applied when a link is used, so one that is added or lifted
// covers any number of links at once. Whatever needs the network runs in the background.
package screen

import (
	"context"
	"errors"
	"hash/maphash"
	"slices"
	"sync"
	"sync/atomic"

	"hop/internal/limit"
	"hop/internal/link"
)

// Rulings is the database.
type Rulings interface {
	// RulingsAfter returns some of the rulings that follow a place, and the place after them, or link.ErrBehind.
	RulingsAfter(ctx context.Context, after link.Progress) (rulings []link.Ruling, next link.Progress, err error)
}

// seed is random, so nobody can make a target whose digest is another's.
var seed = maphash.MakeSeed()

func digest(text string) uint64 { return maphash.String(seed, text) }

// Screen is safe for concurrent use.
type Screen struct {
	source  Rulings
	allowed []string
	feeds   []*Feed
	// reading is held for a refresh.
	reading limit.Lock
	// read is how far the rulings have been read. It is guarded by reading.
	read link.Progress
	// ruled is set once there has been any.
	ruled atomic.Bool

	mu sync.RWMutex // guards book
	book
}

// Open reads the rulings. If hosts are given, as ParseHost returns them, new targets must be within them.
func Open(ctx context.Context, source Rulings, allowedHosts []string, feeds []*Feed) (*Screen, error) {
	s := &Screen{source: source, allowed: allowedHosts, feeds: feeds, reading: limit.NewLock(), book: newBook()}
	return s, s.Refresh(ctx)
}

// Feeds returns the feeds that the Screen goes by.
func (s *Screen) Feeds() []*Feed { return s.feeds }

// Refresh takes in every ruling that was committed before the call.
func (s *Screen) Refresh(ctx context.Context) error {
	if err := s.reading.Acquire(ctx); err != nil {
		return err
	}
	defer s.reading.Release()
	for {
		rulings, next, err := s.source.RulingsAfter(ctx, s.read)
		if errors.Is(err, link.ErrBehind) {
			return s.startOver(ctx)
		} else if err != nil || next == s.read {
			return err
		}
		s.ruled.Store(true)
		s.mu.Lock()
		for _, r := range rulings {
			s.enter(r)
		}
		s.mu.Unlock()
		s.read = next
	}
}

// startOver follows a database that has lost its last commits in a failover.
func (s *Screen) startOver(ctx context.Context) error {
	fresh, err := Open(ctx, s.source, nil, nil)
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.book, s.read = fresh.book, fresh.read
	}
	return err
}

// Suspended reports whether a key, or the workspace that it acts in, is suspended.
func (s *Screen) Suspended(key, workspace link.ID) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.keys[key] || s.workspaces[workspace]
}

// Link judges a link by the worst of its targets. It does not allocate for web pages,
// unless one has escapes or doubled slashes and a feed lists a URL on its host.
func (s *Screen) Link(r *link.Route) link.Finding {
	if !s.ruled.Load() && len(s.feeds) == 0 {
		return link.Finding{}
	}
	s.mu.RLock()
	suspended, takenDown := s.keys[r.CreatedBy] || s.workspaces[r.Workspace], r.Version < s.takedowns[r.ID]
	s.mu.RUnlock()
	if suspended {
		return link.Finding{Verdict: link.Block, Source: link.BySuspension}
	}
	var worst link.Finding
	for target := range r.Targets() {
		if found := s.Target(target); found.Verdict == link.Block {
			return found
		} else if found.Verdict == link.Warn {
			worst = found
		}
	}
	if takenDown {
		return link.Finding{Verdict: link.Block, Source: link.ByTakedown}
	}
	return worst
}

// Target judges a target as it is stored. The blocklist comes first, and then an
// administrator's verdict. Of the rest the most severe counts.
func (s *Screen) Target(target string) (worst link.Finding) {
	host, rest := split(target)
	var others []string
	if !link.IsWeb(target) {
		var ok bool
		if others, ok = hostsIn(target); !ok {
			return link.Finding{Verdict: link.Block, Source: link.ByBlocklist}
		}
	}
	s.mu.RLock()
	listed := len(s.hosts) > 0 && (s.blocks(host) || slices.ContainsFunc(others, s.blocks))
	o := s.targets[digest(target)]
	s.mu.RUnlock()
	if listed {
		return link.Finding{Verdict: link.Block, Source: link.ByBlocklist}
	}
	judge := 0
	if o[0] == 0 {
		for _, f := range s.feeds {
			if l := f.list.Load(); l.has(host, rest) || slices.ContainsFunc(others, l.hasHost) {
				return link.Finding{Verdict: link.Block, Source: link.ByFeed}
			}
		}
		judge = slices.Index(o[:], slices.Max(o[:]))
	}
	if verdict := verdicts[o[judge]]; verdict == link.Warn || verdict == link.Block {
		return link.Finding{Verdict: verdict, Source: judges[judge]}
	}
	return link.Finding{}
}

// Forwarded judges what a visitor's path or query has made of a target. An
// administrator's verdict on that target covers it, unless it has one of its own.
func (s *Screen) Forwarded(from, to string) link.Finding {
	if found := s.Target(to); found.Verdict != "" && (found.Source == link.ByAdmin || s.opinion(link.ByAdmin, from) == "") {
		return found
	}
	return link.Finding{}
}

// opinion returns what one judge has said of a target.
func (s *Screen) opinion(judge link.Source, target string) link.Verdict {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return verdicts[s.targets[digest(target)][slices.Index(judges[:], judge)]]
}

// Admit refuses a new target that is blocked or, unless it is one of this
// installation's own short links, outside the allowlist.
func (s *Screen) Admit(field, target string, own bool) error {
	host, _ := split(target)
	hosts, ok := []string{host}, true
	if !link.IsWeb(target) {
		hosts, ok = hostsIn(target)
	}
	if !ok {
		return link.Errorf(link.Invalid, field, "this has more than %d addresses; use a mailing list", maxHosts)
	}
	for _, host := range hosts {
		s.mu.RLock()
		blocked := s.blocks(host)
		s.mu.RUnlock()
		if blocked {
			return link.Errorf(link.BlockedTarget, field, "links to %.253s are blocked here; ask the administrator if that is a mistake", host)
		}
		if len(s.allowed) > 0 && !own && !anyParent(host, func(h string) bool { return slices.Contains(s.allowed, h) }) {
			return link.Errorf(link.BlockedTarget, field, "only some hosts can be linked to here, and %.253s is not among them; ask the administrator to allow it", host)
		}
	}
	if found := s.Target(target); found.Verdict == link.Block {
		return link.Errorf(link.BlockedTarget, field, "this URL is blocked here as harmful (source: %s); ask the administrator if that is a mistake", found.Source)
	}
	return nil
}
