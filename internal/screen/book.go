package screen

import (
	"slices"
	"strconv"
	"strings"

	"hop/internal/link"
)

// judges are the sources that judge a target, the first of which overrules the others.
var judges = [...]link.Source{link.ByAdmin, link.BySafeBrowsing, link.ByClassifier}

// verdicts is in order of severity.
var verdicts = []link.Verdict{"", link.Allow, link.Warn, link.Block}

// opinions has an index into verdicts for each of the judges.
type opinions [len(judges)]uint8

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
