package search

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"hop/internal/link"
)

func titled(title string) *link.Link {
	return &link.Link{Route: link.Route{Workspace: 1, Domain: 1, Name: "x", Status: 302}, Title: title}
}

// Stored links are found, and taken out of SQLite's index, by these terms.
// Changing them takes a migration.
func TestTermsNeverChange(t *testing.T) {
	full := &link.Link{
		Route: link.Route{
			Workspace: 48, Domain: 1600, Name: "Team/Docs", Alias: true, Status: 307, StartsAt: 1e12, ExpiresAt: 2e12,
			Target: "https://www.xn--bcher-kva.example/gr%C3%B6%C3%9Fe?q=%E8%8C%B6+tea&bad=%FF#a_b",
		},
		Title: "Café ＡＢＣ™ Łódź Привет 메뉴 コーヒーshop 🍕 " + strings.Repeat("long", 17),
		Tags:  []string{"new york", "sale"},
	}
	disabled, deleted := titled("Off"), titled("Gone")
	disabled.Disabled, deleted.Deleted = true, true
	for l, want := range map[*link.Link]string{
		full: " team docs bucher example grosse q 茶 tea bad a b cafe abc tm lodz привет 메 뉴 コ ー ヒ ー shop 🍕 " + strings.Repeat("long", 16) +
			" new york sale _w1c _d18g _t20xzhvicpq6gd _t18xub2awvqmi0 _rde7eisep",
		disabled: " x off _w1 _d1",
		deleted:  "",
	} {
		if got := Terms(l); got != want {
			t.Errorf("the terms are\n%q, want\n%q", got, want)
		}
	}
}

func TestWordsOfATitle(t *testing.T) {
	for _, c := range []struct {
		title, query string
		want         bool
	}{
		{"Acme™ shoes", "acme shoes", true},
		{"Łódź", "lodz", true},
		{"Smørrebrød", "SMORREBROD", true},
		{"Ọ̀yọ́ state", "oyo state", true},
		{"Cafe\u0301", "café ", true},
		{"İstanbul", "istanbul", true},
		{"コーヒーshop", "shop", true},
		{"ｺｰﾋｰ", "コーヒー", true},
		{"ΟΔΟΣ", "οδος", true},
		{"हिन्दी समाचार", "हिन्दी", true},
		{"हिन्दी", "हनद", false},
		{"❤️", "❤", true},
		{"👍🏽", "👍", true},
		{"spring", "spr", true},
		{"spring", "sp", false},
		{"spring", "spr ", false},
		{"spring", "ring", false},
		{"spring sale", "spr sale", false},
		{"spring sale", "sale spring", true},
		{"spring sale", "sale-spring", false},
		{"spring", "x-spring", false},
		{"a _ b", "_", false},
	} {
		query, err := ParseQuery(c.query)
		if got := (&Filter{Workspace: 1, Query: query}).Matches(titled(c.title)); got != c.want || err != nil {
			t.Errorf("%q finding %q is %v (%v), want %v", c.query, c.title, got, err, c.want)
		}
	}
}

// A link that matches but lacks a term would be found only while it is among the newest.
func TestIndexProposesEveryMatch(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"https", "http", "www", "ww", "a", "Sale", "sal", "É", "\u0301", "ß", "茶", "ー", "🍕", "™", "xn--", "xn--bcher-kva", "%41", "%",
		" ", " ", ".", "/", "|", "｜", "_", `"`, "'", `\`, ":*", strings.Repeat("é", 31), strings.Repeat("я", 31),
	})
	rapid.Check(t, func(t *rapid.T) {
		parts := rapid.SliceOfN(rapid.OneOf(pieces, pieces, rapid.StringN(1, 2, -1)), 1, 12).Draw(t, "parts")
		from := rapid.IntRange(0, len(parts)-1).Draw(t, "from")
		l := titled(strings.Join(parts, ""))
		l.Target, l.Tags = l.Title, []string{"tag"}
		query, err := ParseQuery(strings.Join(parts[from:rapid.IntRange(from+1, len(parts)).Draw(t, "to")], ""))
		if err != nil {
			t.Fatal(err)
		}
		filter, stored := Filter{Workspace: 1, Domain: 1, Tag: "tag", Query: query}, strings.Fields(Terms(l))
		terms, prefix := filter.Terms()
		// The databases get terms without any quoting.
		if all := strings.Join(slices.Concat(stored, terms), "") + prefix; strings.ContainsFunc(all, func(r rune) bool {
			return r < 0x80 && !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789_", r)
		}) {
			t.Fatalf("a database could take a part of %q for syntax", all)
		}
		proposed := !slices.ContainsFunc(terms, func(term string) bool { return !slices.Contains(stored, term) }) &&
			slices.ContainsFunc(stored, func(term string) bool { return strings.HasPrefix(term, prefix) })
		if filter.Matches(l) && !proposed {
			t.Fatalf("the link matches, but %q and %q are not among %q", terms, prefix, stored)
		}
	})
}

// Terms are made in the transaction that all writes share.
func TestTermsOfALongTargetTakeMemoryInProportion(t *testing.T) {
	l := titled("")
	l.Target = "https://example.com/" + strings.Repeat("xn--tda.", 1000)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	terms := Terms(l)
	runtime.ReadMemStats(&after)
	if n := strings.Count(terms, " u"); n != 1000 {
		t.Errorf("%d labels are decoded, want 1000", n)
	}
	if used := after.TotalAlloc - before.TotalAlloc; used > 2<<20 {
		t.Errorf("the terms took %d bytes", used)
	}
}
