package shlink

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"hop/internal/link"
)

const target = "https://example.com/"

func is(kind ConditionType, value string) Condition { return Condition{Type: kind, MatchValue: &value} }

func TestRulesTranslateBothWays(t *testing.T) {
	noon := time.Date(2030, 6, 1, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		theirs []Condition
		ours   link.Rule
	}{
		{[]Condition{is(Device, "ios"), is(Device, "mobile")}, link.Rule{Systems: []string{"iOS"}, Devices: []string{"mobile", "tablet"}}},
		{[]Condition{is(Device, "desktop"), is(Country, "DE"), is(Language, "pt-BR")}, link.Rule{Devices: []string{"desktop"}, Countries: []string{"DE"}, Languages: []string{"pt-BR"}}},
		{[]Condition{{QueryValue, new("a"), new("1=2")}, {QueryAnyValue, new("b"), nil}, {QueryValueless, new("c"), nil}}, link.Rule{Query: []string{"a=1=2", "b", "c="}}},
		{[]Condition{is(After, "2030-06-01T12:00:00+00:00"), is(Before, "2030-06-01T13:00:00+00:00")}, link.Rule{From: &noon, Until: new(noon.Add(time.Hour))}},
	} {
		c.ours.URL = target
		theirs := []Rule{{target, 1, c.theirs}}
		ours, err := ToRules(theirs)
		if got, want := asJSON(t, ours), asJSON(t, []link.Rule{c.ours}); err != nil || got != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
		if back, err := FromRules(ours); err != nil || !reflect.DeepEqual(back, theirs) {
			t.Errorf("got %s, %v; want %s", asJSON(t, back), err, asJSON(t, theirs))
		}
	}
}

func TestTheStricterDateWins(t *testing.T) {
	rule, err := ToRule(Rule{Conditions: []Condition{is(Before, "2031-01-01"), is(Before, "2032-01-01"), is(After, "2029-01-01"), is(After, "2030-01-01 10:00:00")}})
	if err != nil || rule.Until.Year() != 2031 || rule.From.Year() != 2030 {
		t.Errorf("got %s, %v", asJSON(t, rule), err)
	}
}

func TestNoConditionIsDropped(t *testing.T) {
	for _, conditions := range [][]Condition{
		nil,
		{is(Device, "ios"), is("ip-address", "192.0.2.0/24")},
		{is("geolocation-city-name", "Lyon")},
		{is("browser", "firefox")},
		{is(Device, "watch")},
		{is(Device, "ios"), is(Device, "android")},
		{is(Language, "de"), is(Language, "fr")},
		{is(QueryValue, "no key")},
		{{QueryValue, new("a=b"), new("c")}},
		{{QueryValue, new("a"), new("b ")}},
		{is(Before, "tomorrow")},
	} {
		_, err := ToRules([]Rule{{Conditions: []Condition{is(Device, "linux")}}, {Conditions: conditions}})
		if link.KindOf(err) != link.Invalid || !strings.HasPrefix(err.Error(), "redirectRules[1]") {
			t.Errorf("%s gives %v", asJSON(t, conditions), err)
		}
	}
	many := slices.Repeat([]string{"DE"}, 40)
	for _, rule := range []link.Rule{
		{},
		{Countries: []string{"DE"}, Split: []link.Variant{{}, {}}},
		{Systems: []string{"iOS", "BSD"}},
		{Devices: []string{"tablet", "desktop"}},
		{Countries: many, Languages: many},
	} {
		if _, err := FromRules([]link.Rule{rule}); link.KindOf(err) != link.Conflict {
			t.Errorf("%s gives %v", asJSON(t, rule), err)
		}
	}
}

func TestAlternativesBecomeRules(t *testing.T) {
	got, err := FromRules([]link.Rule{{URL: target, Systems: []string{"iOS", "Android"}, Countries: []string{"DE", "AT"}}})
	want := []Rule{
		{target, 1, []Condition{is(Device, "ios"), is(Country, "DE")}},
		{target, 2, []Condition{is(Device, "ios"), is(Country, "AT")}},
		{target, 3, []Condition{is(Device, "android"), is(Country, "DE")}},
		{target, 4, []Condition{is(Device, "android"), is(Country, "AT")}},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %s, %v", asJSON(t, got), err)
	}
}

func asJSON[T any](t *testing.T, value T) string {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
