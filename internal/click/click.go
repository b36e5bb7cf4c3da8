// Package click counts clicks without slowing redirects, and answers statistics.
//
//	redirect -> buffer -> batch -> spool -> journal -> roll-ups, totals, log
//
// A redirect only appends to the buffer. Once a second its clicks become a
// batch in the spool, on disk. Applying a batch is one transaction, which
// updates the workspaces' roll-ups and appends the clicks to the journal.
// Folding later moves one part of the journal into its links' rows. Statistics
// read both, so folding can wait: the busier the server, the more clicks share
// each write of a link's rows.
package click

import (
	"strconv"
	"strings"
	"time"

	"hop/internal/link"
	"hop/internal/store"
)

// dimension is something that clicks are broken down by. The numbers are stored.
type dimension byte

const (
	country dimension = iota
	city              // the country, a slash and the city
	device
	browser
	system
	referrer
	target // the link that was clicked, or the name that was not found
	// Few clicks have what follows.
	variant // the rule, a line break and the variant
	scan    // which has no name
	dimensions
)

// value stands for a dimension and a name, in a values table. Zero is "none".
type value uint32

// click is one click. It has no pointer, so the collector need not look at it.
type click struct {
	at      link.Time
	visitor uint32
	values  [dimensions]value
	bot     bool
}

const millisPerMinute = int64(time.Minute / time.Millisecond)

func minuteOf(t link.Time) int64    { return int64(t) / millisPerMinute }
func timeOf(minute int64) link.Time { return link.Time(minute * millisPerMinute) }

// startOf returns the first minute of the span that a minute falls in.
func startOf(minute, span int64) int64 { return minute - minute%span }

// values numbers the names that one piece of work meets, so that counting them
// is indexing an array. A key is a dimension's byte and then a name.
type values struct {
	ids  map[string]value
	keys []string
	key  []byte
	// width is the number of dimensions up to the last one that has a value.
	width dimension
}

func newValues() *values { return &values{ids: map[string]value{}, keys: []string{""}} }

func (v *values) byKey(key []byte) value {
	id, ok := v.ids[string(key)]
	if !ok {
		id = value(len(v.keys))
		v.keys = append(v.keys, string(key))
		v.ids[v.keys[id]], v.width = id, max(v.width, dimension(key[0])+1)
	}
	return id
}

// of returns the value of a name. An empty name is counted too, as "unknown".
func (v *values) of(d dimension, name string) value {
	v.key = append(append(v.key[:0], byte(d)), name...)
	return v.byKey(v.key)
}

func (v *values) dimension(id value) dimension { return dimension(v.keys[id][0]) }

func (v *values) name(id value) string {
	if id == 0 {
		return ""
	}
	return v.keys[id][1:]
}

// LinkRef identifies a link in the click tables.
type LinkRef struct {
	ID, Workspace, Domain link.ID
	Name                  string
}

// RefOf returns the LinkRef of a link.
func RefOf(r *link.Route) LinkRef { return LinkRef{r.ID, r.Workspace, r.Domain, r.Name} }

// appendKey appends the link's key in the target dimension.
func (r LinkRef) appendKey(key []byte) []byte {
	key = append(key, byte(target))
	for _, id := range [...]link.ID{r.ID, r.Workspace, r.Domain} {
		key = append(strconv.AppendInt(key, id, 36), ' ')
	}
	return append(key, r.Name...)
}

func parseRef(name string) (r LinkRef) {
	for _, id := range [...]*link.ID{&r.ID, &r.Workspace, &r.Domain} {
		var text string
		text, name, _ = strings.Cut(name, " ")
		*id, _ = strconv.ParseInt(text, 36, 64)
	}
	r.Name = name
	return r
}

// parts is the number of parts of the journal. It is part of the storage format.
const parts = 128

func (r LinkRef) part() int64 { return r.ID / link.Slices % parts }

const idMask = 1<<48 - 1

// subjectID sorts a part's links together, so that a fold touches few pages.
func subjectID(id link.ID) int64 { return LinkRef{ID: id}.part()<<48 | id }

func (r LinkRef) subject() store.Subject {
	return store.Subject{ID: subjectID(r.ID), Name: link.Fold(r.Name)}
}

// workspaceSubject counts a workspace's clicks on one domain. No link's name
// starts with a slash.
func workspaceSubject(workspace, domain link.ID) store.Subject {
	return store.Subject{ID: workspace, Name: "/" + strconv.FormatInt(domain, 10)}
}

// unknownSubject counts requests for names that a domain does not have.
func unknownSubject(domain link.ID) store.Subject { return store.Subject{ID: domain, Name: "/unknown"} }

func workspaceSubjects(workspace link.ID, domains []link.ID) (subjects []store.Subject) {
	for _, domain := range domains {
		subjects = append(subjects, workspaceSubject(workspace, domain))
	}
	return subjects
}

func unknownSubjects(domains []link.ID) (subjects []store.Subject) {
	for _, domain := range domains {
		subjects = append(subjects, unknownSubject(domain))
	}
	return subjects
}
