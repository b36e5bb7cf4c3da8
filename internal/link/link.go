// Package link says what a link is: its target, its name and its state. It
// does no I/O, and every other package may import it.
package link

import (
	"cmp"
	"errors"
	"net/http"
	"time"
)

// ID identifies a link, a workspace, a key or a domain. The low four bits name the
// region that handed it out, so that no two regions can choose the same one.
type ID = int64

// The workspace and the domain that exist from the start.
const (
	DefaultWorkspace ID = 1
	DefaultDomain    ID = 1
)

// Time is an instant in Unix milliseconds. Zero means "not set".
type Time int64

// At converts t, dropping what is finer than a millisecond.
func At(t time.Time) Time { return Time(t.UnixMilli()) }

// Now is the current Time.
func Now() Time { return At(time.Now()) }

// Add returns t+d.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Milliseconds()) }

// UTC converts t back.
func (t Time) UTC() time.Time { return time.UnixMilli(int64(t)).UTC() }

// Route is the part of a link that a redirect needs. Caches share Routes
// between goroutines, so one that has been handed over is never modified.
type Route struct {
	ID        ID
	Workspace ID
	Domain    ID
	// CreatedBy is the id of a key.
	CreatedBy ID
	// Version grows with every write to the link.
	Version   int64
	Name      string
	Target    string
	StartsAt  Time
	ExpiresAt Time
	// MaxClicks, unless zero, is how many visitors get through. SpentClicks can
	// be behind in a cache, but not once it has reached that.
	MaxClicks, SpentClicks int64
	// Extras is nil for a plain link.
	Extras *Extras
	// Status is the redirect's HTTP status.
	Status int
	// Alias is true for a name that matches in any letter case.
	Alias    bool
	Disabled bool
	Deleted  bool
}

// Link is everything that is stored about a link, apart from its clicks.
type Link struct {
	Route
	Title     string
	Tags      []string
	CreatedAt Time
	UpdatedAt Time
	// CarriedClicks is the total that the link was imported with.
	CarriedClicks int64
}

// WantsTitle reports whether the link's page may be fetched for its title. That
// could use up a secret target.
func (l *Link) WantsTitle() bool { return l.Title == "" && IsWeb(l.Target) && !l.Secret() }

// Seq orders links by the time of their creation, and within a millisecond by
// id. It is stored. As a sum it stays distinct for any number of links that
// have the same time, and it strays from the time by two seconds at most.
func (l *Link) Seq() int64 { return int64(l.CreatedAt)<<21 + l.ID&(1<<32-1) }

// CompareAge is negative if a was created before b.
func CompareAge(a, b *Link) int {
	return cmp.Or(cmp.Compare(a.Seq(), b.Seq()), cmp.Compare(a.ID, b.ID))
}

// State is what a visitor to a link meets.
type State string

// The states, of which a link has the first that applies.
const (
	Deleted   State = "deleted"
	Blocked   State = "blocked"
	Disabled  State = "disabled"
	Expired   State = "expired"
	Exhausted State = "exhausted"
	Scheduled State = "scheduled"
	Active    State = "active"
)

// State returns the link's own state at the given time, which is never Blocked.
func (r *Route) State(now Time) State {
	switch {
	case r.Deleted:
		return Deleted
	case r.Disabled:
		return Disabled
	case r.ExpiresAt != 0 && now >= r.ExpiresAt:
		return Expired
	case r.MaxClicks != 0 && r.SpentClicks >= r.MaxClicks:
		return Exhausted
	case now < r.StartsAt:
		return Scheduled
	}
	return Active
}

// With returns the state of a link on which screening has found something.
func (s State) With(found Finding) State {
	switch {
	case found.Verdict != Block || s == Deleted:
		return s
	case found.Source == ByTakedown:
		return Disabled
	}
	return Blocked
}

// Permanent reports whether browsers may remember the redirect.
func (r *Route) Permanent() bool {
	return r.Status == http.StatusMovedPermanently || r.Status == http.StatusPermanentRedirect
}

// Key is what links are looked up by. Several links share a Key when their
// names differ only in letter case; Match chooses among them.
type Key struct {
	Domain ID
	Fold   string
}

// KeyOf returns the Key under which a name is found.
func KeyOf(domain ID, name string) Key { return Key{domain, Fold(name)} }

// Key returns the Key under which the link is found.
func (r *Route) Key() Key { return KeyOf(r.Domain, r.Name) }

// Match returns the index of the link that a name leads to, among those that
// share the name's Key, or -1. An exact spelling wins over an alias.
func Match(candidates []Route, name []byte) int {
	alias := -1
	for i := range candidates {
		if candidates[i].Alias {
			alias = i
		} else if candidates[i].Name == string(name) {
			return i
		}
	}
	return alias
}

// Change says that a link was written, or may have been.
type Change struct {
	Key     Key
	ID      ID
	Version int64
}

// ErrBehind means that changes have been missed, and caches must start afresh.
var ErrBehind = errors.New("too many changes have been missed")

// ClockSlack is how far the clocks of a cluster's nodes and databases may differ.
const ClockSlack = time.Minute

// CopyLifetime is the age past which a Copy is never used.
const CopyLifetime = time.Hour

// Copy is links of one Key from somewhere other than the database. It may lack
// some of them.
type Copy struct {
	Routes []Route
	// AsOf is a time before which every edit is reflected in the copy.
	AsOf Time
}
