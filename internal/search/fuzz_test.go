package search

import (
	"slices"
	"strings"
	"testing"
)

// The index must propose every link that a query matches.
func FuzzQuery(f *testing.F) {
	f.Add("Crème brûlée™ 東京", "creme bru")
	f.Add("https://www.xn--bcher-kva.example/a%20b", "www.Bücher")
	f.Add("a|b _w1 \"c\"*", "_ |")
	f.Fuzz(func(t *testing.T, title, typed string) {
		l := titled(title)
		l.Target = title
		indexed := strings.Fields(Terms(l))
		for _, typed := range []string{typed, title} {
			q, err := ParseQuery(typed)
			if err != nil {
				continue
			}
			filter := Filter{Workspace: 1, Query: q}
			terms, prefix := filter.Terms()
			// Databases take terms between quotes, in their own syntax of queries.
			if len(terms) > maxTerms+1 || strings.ContainsAny(strings.Join(terms, "")+prefix, "\"'\\*:&|!()\x00 ") {
				t.Fatalf("%+q has the terms %+q and %+q", typed, terms, prefix)
			}
			if !filter.Matches(l) {
				if typed == title && len(appendWords(nil, Readable(title))) > 0 {
					t.Fatalf("%+q does not find itself", title)
				}
				continue
			}
			if slices.ContainsFunc(terms, func(term string) bool { return !slices.Contains(indexed, term) }) ||
				!slices.ContainsFunc(indexed, func(term string) bool { return strings.HasPrefix(term, prefix) }) {
				t.Fatalf("%+q asks for %+q and %+q, but its match has %+q", typed, terms, prefix, indexed)
			}
		}
	})
}
