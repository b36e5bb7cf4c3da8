package rules

import (
	"math"
	"net/netip"
	"strings"
	"testing"
	"time"

	"hop/internal/link"
)

// routeWith returns a link that has the rules as they would be stored.
func routeWith(t *testing.T, rules ...link.Rule) *link.Route {
	t.Helper()
	for i := range rules {
		if rules[i].Split == nil {
			rules[i].URL = "https://example.com/"
		}
	}
	parsed, err := Parse(rules, func(_, raw string) (string, error) { return raw, nil })
	if err != nil {
		t.Fatal(err)
	}
	return &link.Route{ID: 16, Extras: &link.Extras{Rules: parsed}}
}

func TestLanguagesGoByTheHeadersWeights(t *testing.T) {
	t.Parallel()
	route := routeWith(t,
		link.Rule{Name: "Austrian", Languages: []string{"de-AT"}}, link.Rule{Name: "German", Languages: []string{"de"}},
		link.Rule{Name: "Romance", Languages: []string{"fr", "pt-BR"}}, link.Rule{Name: "iOS", Languages: []string{"ja"}, Systems: []string{"iOS"}},
	)
	for header, want := range map[string]string{
		"": Default, "*": Default, "en": Default, "pt": Default, "den": Default, ";,;=,": Default,
		"de": "German", "DE-ch": "German", "de-at": "Austrian", "pt-BR": "Romance",
		"fr,de": "Romance", "de,fr": "German", "de;q=0.7, fr ; q=0.701": "Romance", "de-AT;q=0.5,de": "German",
		"de;q=0": Default, "de;q=NaN,fr;q=-1": Default, "fr,de;q=9": "Romance",
		// A language competes only if its rule could match.
		"en,ja;q=0.9,de;q=0.1": "German",

		strings.Repeat("en,", 31) + "de": "German",
		strings.Repeat("en,", 32) + "de": Default,
	} {
		if got := Choose(route, &Visitor{Languages: []byte(header)}).Rule; got != want {
			t.Errorf("%q gets the rule %s, want %s", header, got, want)
		}
	}
}

func TestQueryConditionsReadParametersAsAServerWould(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		wanted, query string
		match         bool
	}{
		{"a", "a", true}, {"a", "b&a=1", true}, {"a", "A&ab&b=a", false}, {"?a=1", "a=2&a=1", true}, {"a=1", "a=12", false},
		{"a=", "a=", true}, {"a=", "a=1", false}, {"a=b=c", "a=b=c", true}, {"茶=x y", "%E8%8C%B6=x+y", true},
		{"a=x+y", "a=x+y", false}, {"a=x+y", "a=x%2By", true}, {"a=50%", "a=50%", true},
		{"a", strings.Repeat("b&", 99) + "a", true}, {"a", strings.Repeat("b&", 100) + "a", false},
	} {
		route := routeWith(t, link.Rule{Query: []string{c.wanted}})
		if got := Choose(route, &Visitor{Query: []byte(c.query)}).Rule != Default; got != c.match {
			t.Errorf("%q matching %q is %v", c.wanted, c.query, got)
		}
	}
}

func TestWindowHasItsStartAndNotItsEnd(t *testing.T) {
	t.Parallel()
	const from, until link.Time = 2e12, 3e12
	route := routeWith(t, link.Rule{From: new(from.UTC().In(time.FixedZone("", 3600))), Until: new(until.UTC())})
	for now, want := range map[link.Time]string{from - 1: "from", from: "", until - 1: "", until: "until"} {
		if got := Unmet(route.Extras.Rules, 0, &Visitor{Now: now}); got != want {
			t.Errorf("at %d the unmet condition is %q, want %q", now, got, want)
		}
	}
}

func TestNamesThatWereGivenStayAndOthersAreFilledIn(t *testing.T) {
	t.Parallel()
	rules := routeWith(t, link.Rule{Query: []string{"a"}}, link.Rule{Name: "1", Split: []link.Variant{{}, {Name: "A"}, {}}}).Extras.Rules
	split := rules[1].Split
	if got := rules[0].Name + rules[1].Name + split[0].Name + split[1].Name + split[2].Name; got != "21BAC" {
		t.Errorf("the names are %s", got)
	}
}

// draws returns the variants of n visitors with consecutive addresses.
func draws(t *testing.T, n int, weights ...int) string {
	t.Helper()
	var split []link.Variant
	for _, weight := range weights {
		split = append(split, link.Variant{Weight: &weight})
	}
	route, v := routeWith(t, link.Rule{Split: split}), Visitor{Address: netip.MustParseAddr("198.18.0.0"), Agent: []byte("Firefox")}
	var names strings.Builder
	for range n {
		names.WriteString(Choose(route, &v).Variant)
		v.Address = v.Address.Next()
	}
	return names.String()
}

func TestSplitSharesVisitorsByWeight(t *testing.T) {
	t.Parallel()
	const n = 40_000
	before, after := draws(t, n, 70, 25, 5, 0), draws(t, n, 70, 25, 50, 0)
	for name, want := range map[string]float64{"A": 0.7, "B": 0.25, "C": 0.05, "D": 0} {
		if got := float64(strings.Count(before, name)) / n; math.Abs(got-want) > min(0.01, want/10) {
			t.Errorf("%s gets %.3f of the visitors, want %v", name, got, want)
		}
	}
	for i := range n {
		if after[i] != before[i] && after[i] != 'C' {
			t.Fatalf("more weight for C moves a visitor from %c to %c", before[i], after[i])
		}
	}
}

// A change of the draw would move visitors in the middle of an experiment.
func TestDrawsArePinned(t *testing.T) {
	t.Parallel()
	if got := draws(t, 40, 3, 2, 1); got != "ABBCBCABAAAAAAACABCAABCBBACBCACBCBABACAB" {
		t.Errorf("the draws are %s", got)
	}
}

func TestVariantOutlastsTheDayAndAnIPv6PrivacyAddress(t *testing.T) {
	t.Parallel()
	route := routeWith(t, link.Rule{Split: make([]link.Variant, link.MaxVariants)})
	v := Visitor{Address: netip.MustParseAddr("2001:db8::1")}
	first := Choose(route, &v)
	for range 20 {
		v.Address, v.Now = v.Address.Next(), v.Now.Add(24*time.Hour)
		if got := Choose(route, &v); got != first {
			t.Fatalf("%v gets %v, and at first %v", v.Address, got, first)
		}
	}
}
