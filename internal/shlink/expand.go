package shlink

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"hop/internal/link"
)

// MaxExpanded is the most rules that FromRules returns.
const MaxExpanded = 1000

// FromRules translates all of a link's stored rules or none. A Shlink rule has no
// alternatives, so one of hop's becomes a rule for each combination of its
// values. The error is a link.Error that names the rule.
func FromRules(rules []link.Rule) ([]Rule, error) {
	expanded := []Rule{}
	for i := range rules {
		combinations, err := expand(&rules[i], MaxExpanded-len(expanded))
		if err != nil {
			return nil, link.Errorf(link.Conflict, "", "Shlink's API cannot show the rule %q: %v; use hop's own API or console for this link's rules", rules[i].Name, err)
		}
		for _, conditions := range combinations {
			expanded = append(expanded, Rule{rules[i].URL, len(expanded) + 1, conditions})
		}
	}
	return expanded, nil
}

func expand(r *link.Rule, room int) ([][]Condition, error) {
	if len(r.Split) > 0 {
		return nil, errors.New("it splits its visitors")
	}
	systemNames, deviceNames, err := platformsOf(r)
	if err != nil {
		return nil, err
	}
	combinations := [][]Condition{required(r)}
	for _, choice := range []struct {
		kind   ConditionType
		values []string
	}{{Device, systemNames}, {Device, deviceNames}, {Country, r.Countries}, {Language, r.Languages}} {
		if len(combinations)*max(len(choice.values), 1) > room {
			return nil, fmt.Errorf("the link would need more than %d rules", MaxExpanded)
		}
		combinations = combine(combinations, choice.kind, choice.values)
	}
	if len(combinations[0]) == 0 {
		return nil, errors.New("it has no conditions")
	}
	return combinations, nil
}

// combine returns each list with each of the values, or as it is if there are none.
func combine(lists [][]Condition, kind ConditionType, values []string) (combined [][]Condition) {
	if len(values) == 0 {
		return lists
	}
	for _, list := range lists {
		for _, value := range values {
			combined = append(combined, append(slices.Clip(list), Condition{Type: kind, MatchValue: &value}))
		}
	}
	return combined
}

// platformsOf returns Shlink's names for a rule's systems and devices.
func platformsOf(r *link.Rule) (systemNames, deviceNames []string, err error) {
	for _, system := range r.Systems {
		if !slices.Contains(systems, system) {
			return nil, nil, fmt.Errorf("it tests for %s", system)
		}
		systemNames = append(systemNames, strings.ToLower(system))
	}
	covered := 0
	for _, name := range slices.Sorted(maps.Keys(devices)) {
		if !slices.ContainsFunc(devices[name], func(kind string) bool { return !slices.Contains(r.Devices, kind) }) {
			deviceNames, covered = append(deviceNames, name), covered+len(devices[name])
		}
	}
	if covered < len(r.Devices) {
		return nil, nil, errors.New("it tells phones from tablets")
	}
	return systemNames, deviceNames, nil
}

// required returns the conditions that have no alternatives.
func required(r *link.Rule) (conditions []Condition) {
	for _, pair := range r.Query {
		switch key, value, exact := strings.Cut(pair, "="); {
		case !exact:
			conditions = append(conditions, Condition{QueryAnyValue, &key, nil})
		case value == "":
			conditions = append(conditions, Condition{QueryValueless, &key, nil})
		default:
			conditions = append(conditions, Condition{QueryValue, &key, &value})
		}
	}
	if r.From != nil {
		conditions = append(conditions, Condition{After, nil, new(Time(*r.From).String())})
	}
	if r.Until != nil {
		conditions = append(conditions, Condition{Before, nil, new(Time(*r.Until).String())})
	}
	return conditions
}
