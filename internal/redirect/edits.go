package redirect

import (
	"maps"
	"sync"

	"hop/internal/link"
)

const maxEdits = 1 << 18

// edits remembers the latest version of every link that was edited lately. With
// it a node can tell a stale copy by itself, so nothing depends on a purge
// having reached the shared cache, or on a standby having caught up.
type edits struct {
	mu       sync.RWMutex
	versions map[link.ID]edit
	// floor is the time from which every edit is known, if that is later than
	// link.CopyLifetime ago.
	floor link.Time
}

type edit struct {
	version int64
	seen    link.Time
}

func (e *edits) note(c link.Change, now link.Time) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.versions) >= maxEdits {
		clear(e.versions)
		e.floor = now.Add(link.ClockSlack)
	}
	e.versions[c.ID] = edit{max(c.Version, e.versions[c.ID].version), now}
}

// distrust refuses every copy that was made until now.
func (e *edits) distrust(now link.Time) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.floor = now.Add(link.ClockSlack)
}

// prune drops the edits that are older than any copy that would be accepted.
func (e *edits) prune(now link.Time) {
	e.mu.Lock()
	defer e.mu.Unlock()
	maps.DeleteFunc(e.versions, func(_ link.ID, old edit) bool { return old.seen.Add(link.CopyLifetime+link.ClockSlack) < now })
}

// current reports whether a copy has links, and no known edit has outdated them.
func (e *edits) current(c link.Copy, now link.Time) bool {
	e.mu.RLock()
	defer e.mu.RUnlock()
	for i := range c.Routes {
		if c.Routes[i].Version < e.versions[c.Routes[i].ID].version {
			return false
		}
	}
	return len(c.Routes) > 0 && c.AsOf >= max(e.floor, now.Add(-link.CopyLifetime))
}
