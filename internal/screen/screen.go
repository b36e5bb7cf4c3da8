// Package screen decides which targets visitors are kept from. Every verdict is
// held in memory and applied when a link is used, so one that is added or lifted
// covers any number of links at once. Whatever needs the network runs in the background.
package screen

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"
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

// judges are the sources that judge a target, the first of which overrules the others.
var judges = [...]link.Source{link.ByAdmin, link.BySafeBrowsing, link.ByClassifier}

// verdicts is in order of severity.
var verdicts = []link.Verdict{"", link.Allow, link.Warn, link.Block}

// opinions has an index into verdicts for each of the judges.
type opinions [len(judges)]uint8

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

// book is the rulings that stand.
type book struct {
	targets    map[uint64]opinions
	hosts      map[string]bool
	keys       map[link.ID]bool
	workspaces map[link.ID]bool
	// takedowns has the version of each such link from which its own state holds again.
	takedowns map[link.ID]int64
}

func newBook() book {
	return book{map[uint64]opinions{}, map[string]bool{}, map[link.ID]bool{}, map[link.ID]bool{}, map[link.ID]int64{}}
}

// Open reads the rulings. If hosts are given, new targets must be within them.
func Open(ctx context.Context, source Rulings, allowedHosts []string, feeds []*Feed) (*Screen, error) {
	s := &Screen{source: source, feeds: feeds, reading: limit.NewLock(), book: newBook()}
	for _, typed := range allowedHosts {
		host, err := ParseHost(typed)
		if err != nil {
			return nil, fmt.Errorf("--allow-hosts: %w", err)
		}
		s.allowed = append(s.allowed, host)
	}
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

func (b *book) enter(r link.Ruling) {
	switch judge := slices.Index(judges[:], r.Source); {
	case judge >= 0:
		o := b.targets[digest(r.Subject)]
		o[judge] = uint8(max(slices.Index(verdicts, r.Verdict), 0))
		put(b.targets, digest(r.Subject), o)
	case r.Source == link.ByTakedown:
		id, _ := ParseTakedown(r.Subject)
		if b.takedowns[id] = pending; r.Verdict == "" {
			b.takedowns[id], _ = strconv.ParseInt(r.Reason, 10, 64)
		}
	case r.Source == link.ByBlocklist:
		put(b.hosts, r.Subject, r.Verdict == link.Block)
	case r.Source == link.BySuspension:
		if kind, id := ParseSuspension(r.Subject); kind == Key {
			put(b.keys, id, r.Verdict == link.Block)
		} else {
			put(b.workspaces, id, r.Verdict == link.Block)
		}
	}
}

// blocks reports whether the blocklist covers a host.
func (b *book) blocks(host string) bool {
	return anyParent(host, func(h string) bool { return b.hosts[h] })
}

// put keeps no zero values.
func put[K, V comparable](m map[K]V, key K, value V) {
	if m[key] = value; value == *new(V) {
		delete(m, key)
	}
}

// What can be suspended.
const (
	Key       = "key"
	Workspace = "workspace"
)

// Suspension returns the subject of a ruling on a Key or a Workspace.
func Suspension(kind string, id link.ID) string { return kind + "-" + strconv.FormatInt(id, 10) }

// ParseSuspension is the inverse of Suspension.
func ParseSuspension(subject string) (kind string, id link.ID) {
	kind, number, _ := strings.Cut(subject, "-")
	id, _ = strconv.ParseInt(number, 10, 64)
	return kind, id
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
		others = hostsIn(target)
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
	hosts := []string{host}
	if !link.IsWeb(target) {
		hosts = hostsIn(target)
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
