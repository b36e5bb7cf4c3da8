package search

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"hop/internal/link"
)

const (
	// MaxQuery is the longest search text, in bytes. Any target fits.
	MaxQuery = link.MaxTarget
	// minPrefix is how many characters the last word needs to match the start of longer ones.
	minPrefix = 3
	// maxTerms is how many of a query's words an index is asked for.
	maxTerms = 32
)

// Query is a search text. Each part between spaces is a phrase, whose words must
// follow each other in one field. The zero Query matches every link.
type Query struct {
	// A phrase ends with a space, unless its last word is prefix.
	phrases [][]byte
	prefix  string
}

// ParseQuery reads what a user typed.
func ParseQuery(typed string) (q Query, err error) {
	if len(typed) > MaxQuery {
		return q, link.Errorf(link.Invalid, "q", "the search is %d bytes long, and the limit is %d", len(typed), MaxQuery)
	}
	if !utf8.ValidString(typed) {
		return q, link.Errorf(link.Invalid, "q", "the search is not valid UTF-8")
	}
	for part := range strings.FieldsSeq(typed) {
		if words := appendWords(nil, Readable(part)); len(words) > 0 {
			q.phrases = append(q.phrases, append(words, ' '))
		}
	}
	if len(q.phrases) == 0 {
		if strings.TrimSpace(typed) != "" {
			q.phrases = [][]byte{[]byte(" _ ")} // which no link has
		}
		return q, nil
	}
	last := &q.phrases[len(q.phrases)-1]
	open := (*last)[:len(*last)-1]
	if word := open[bytes.LastIndexByte(open, ' ')+1:]; utf8.RuneCount(word) >= minPrefix && !strings.HasSuffix(typed, " ") {
		*last, q.prefix = open, string(word)
	}
	return q, nil
}

// Empty reports whether the query matches every link.
func (q Query) Empty() bool { return len(q.phrases) == 0 }

// Filter describes some links of a workspace. A zero field filters nothing.
type Filter struct {
	Workspace, Domain link.ID
	Tag               string
	Query             Query
	// State is judged at the time Now.
	State link.State
	Now   link.Time
	// Screen, if set, finds the links that are blocked.
	Screen func(*link.Route) link.Finding
}

// Narrow reports whether the filter has terms other than its workspace's.
func (f *Filter) Narrow() bool { return f.Domain != 0 || f.Tag != "" || !f.Query.Empty() }

// Terms returns terms that each matching link has and, if there is one, the
// start of a further term.
func (f *Filter) Terms() (terms []string, prefix string) {
	fixed := appendTerm(nil, workspaceTerm, uint64(f.Workspace))
	if f.Domain != 0 {
		fixed = appendTerm(fixed, domainTerm, uint64(f.Domain))
	}
	if f.Tag != "" {
		fixed = appendTag(fixed, f.Workspace, f.Tag)
	}
	text := bytes.TrimSuffix(bytes.Join(f.Query.phrases, nil), []byte(f.Query.prefix))
	words := strings.Fields(string(appendIndexed(nil, text)))
	// Long words tend to be rare.
	slices.Sort(words)
	words = slices.Compact(words)
	slices.SortStableFunc(words, func(a, b string) int { return len(b) - len(a) })
	if !slices.ContainsFunc(everywhere, func(word string) bool { return strings.HasPrefix(word, f.Query.prefix) }) {
		prefix = f.Query.prefix
	}
	return append(strings.Fields(string(fixed)), words[:min(len(words), maxTerms)]...), prefix
}

// Matches reports whether the filter finds l.
func (f *Filter) Matches(l *link.Link) bool {
	if l.Deleted || l.Workspace != f.Workspace || (f.Domain != 0 && l.Domain != f.Domain) ||
		(f.Tag != "" && !slices.Contains(l.Tags, f.Tag)) || (f.State != "" && f.stateOf(l) != f.State) {
		return false
	}
	return f.Query.Empty() || hasAll(l, f.Query.phrases...)
}

func (f *Filter) stateOf(l *link.Link) link.State {
	if f.Screen == nil {
		return l.State(f.Now)
	}
	return l.State(f.Now).With(f.Screen(&l.Route))
}

// HasPrefix reports whether l has a word that starts as the query's last one does.
func (f *Filter) HasPrefix(l *link.Link) bool { return hasAll(l, []byte(" "+f.Query.prefix)) }

func hasAll(l *link.Link, phrases ...[]byte) bool {
	var buffer [512]byte
	text := appendText(buffer[:0], l)
	return !slices.ContainsFunc(phrases, func(phrase []byte) bool { return !bytes.Contains(text, phrase) })
}
