// Package search decides which links a filter finds, the same way for every
// database. Each link is indexed under terms. An index only proposes the links
// that have all of a filter's terms, and Matches has the last word.
//
// Terms are stored, so changing how they are made takes a migration.
package search

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"hop/internal/link"
)

// The kinds of term that are not words. Each starts with an underscore, which no word has.
const (
	workspaceTerm = 'w'
	domainTerm    = 'd'
	tagTerm       = 't'
	reuseTerm     = 'r'
)

func appendTerm(terms []byte, kind byte, n uint64) []byte {
	return strconv.AppendUint(append(terms, ' ', '_', kind), n, 36)
}

func appendTag(terms []byte, workspace link.ID, tag string) []byte {
	return appendTerm(terms, tagTerm, xxhash.Sum64String(tag)+uint64(workspace))
}

// appendIndexed appends a text's words, except those that nearly every link has.
func appendIndexed(terms, text []byte) []byte {
	for word := range bytes.SplitSeq(text, []byte(" ")) {
		if len(word) > 0 && word[0] != '|' && !slices.Contains(everywhere, string(word)) {
			terms = append(append(terms, ' '), word...)
		}
	}
	return terms
}

var everywhere = []string{"https", "www"}

// Terms returns a link's terms, separated by spaces. A tombstone has none.
func Terms(l *link.Link) string {
	if l.Deleted {
		return ""
	}
	var text, buffer [512]byte
	terms := appendIndexed(buffer[:0], appendText(text[:0], l))
	terms = appendTerm(appendTerm(terms, workspaceTerm, uint64(l.Workspace)), domainTerm, uint64(l.Domain))
	for _, tag := range l.Tags {
		terms = appendTag(terms, l.Workspace, tag)
	}
	if !l.Disabled {
		terms = appendReuse(terms, &l.Route)
	}
	return string(terms)
}

// appendReuse appends the term that links share if visitors cannot tell them apart.
func appendReuse(terms []byte, r *link.Route) []byte {
	var buffer [256]byte
	return appendTerm(terms, reuseTerm, xxhash.Sum64(appendBehaviour(buffer[:0], r))>>23)
}

func appendBehaviour(b []byte, r *link.Route) []byte {
	for _, n := range [...]int64{r.Workspace, r.Domain, int64(r.Status), int64(r.StartsAt), int64(r.ExpiresAt)} {
		b = binary.AppendVarint(b, n)
	}
	if b = append(b, r.Target...); r.Extras != nil || r.MaxClicks != 0 {
		b = append(binary.AppendVarint(append(b, 0), r.MaxClicks), r.Extras.String()...)
	}
	return b
}

// TwinTerms returns terms that each twin of a new link has, separated by
// spaces. All links that may be twins of each other have the same first one.
func TwinTerms(wanted *link.Link) string {
	terms := appendIndexed(appendReuse(nil, &wanted.Route), appendWords(nil, wanted.Title))
	if wanted.Alias {
		terms = appendIndexed(terms, appendWords(nil, wanted.Name))
	}
	for _, tag := range wanted.Tags {
		terms = appendTag(terms, wanted.Workspace, tag)
	}
	return string(terms[1:])
}

// IsTwin reports whether l can stand in for a new link: it is active, treats
// visitors the same, and has the alias, title and tags that were asked for.
func IsTwin(l, wanted *link.Link) bool {
	return l.State(wanted.CreatedAt) == link.Active &&
		bytes.Equal(appendBehaviour(nil, &l.Route), appendBehaviour(nil, &wanted.Route)) &&
		(!wanted.Alias || l.Alias && l.Key() == wanted.Key()) &&
		(wanted.Title == "" || wanted.Title == l.Title) &&
		!slices.ContainsFunc(wanted.Tags, func(tag string) bool { return !slices.Contains(l.Tags, tag) })
}
