package shlink

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"hop/internal/link"
)

// RuleList is the answer to GET /short-urls/{shortCode}/redirect-rules.
type RuleList struct {
	DefaultLongURL string `json:"defaultLongUrl"`
	RedirectRules  []Rule `json:"redirectRules"`
}

// Rule matches if it has conditions and all of them hold. A list of rules is in
// the order of their priority, which counts from 1.
type Rule struct {
	LongURL    string      `json:"longUrl"`
	Priority   int         `json:"priority"`
	Conditions []Condition `json:"conditions"`
}

// Condition is one test of a visit. Only those of the query have a key.
type Condition struct {
	Type       ConditionType `json:"type"`
	MatchKey   *string       `json:"matchKey"`
	MatchValue *string       `json:"matchValue"`
}

// ConditionType says what a Condition tests.
type ConditionType string

// The types that hop can express. Shlink also tests addresses, cities and browsers.
const (
	Device         ConditionType = "device"
	Language       ConditionType = "language"
	Country        ConditionType = "geolocation-country-code"
	QueryValue     ConditionType = "query-param"
	QueryAnyValue  ConditionType = "any-value-query-param"
	QueryValueless ConditionType = "valueless-query-param"
	Before         ConditionType = "before-date"
	After          ConditionType = "after-date"
)

// systems are those that Shlink knows, as devices in lower case.
var systems = []string{"Android", "iOS", "Windows", "macOS", "Linux", "ChromeOS"}

// devices has hop's kinds of device for each of Shlink's.
var devices = map[string][]string{"mobile": {"mobile", "tablet"}, "desktop": {"desktop"}}

// ToRules translates all rules or none. The error is a link.Error that names the
// rule. Targets, countries and languages are left for rules.Parse to check.
func ToRules(given []Rule) ([]link.Rule, error) {
	rules := make([]link.Rule, len(given))
	for i, r := range given {
		var err error
		if rules[i], err = ToRule(r); err != nil {
			return nil, link.Errorf(link.Invalid, fmt.Sprintf("redirectRules[%d]", i), "%v", err)
		}
	}
	return rules, nil
}

// ToRule translates a rule with all its conditions, or says why it cannot.
func ToRule(given Rule) (link.Rule, error) {
	if len(given.Conditions) == 0 {
		return link.Rule{}, errors.New("a rule without conditions never matches in Shlink; give it one, or leave it out")
	}
	rule := link.Rule{URL: given.LongURL}
	for _, c := range given.Conditions {
		if err := c.addTo(&rule); err != nil {
			return link.Rule{}, fmt.Errorf("condition %.64q: %w", c.Type, err)
		}
	}
	return rule, nil
}

func (c Condition) addTo(r *link.Rule) error {
	key, value := orEmpty(c.MatchKey), orEmpty(c.MatchValue)
	switch c.Type {
	case Device:
		if i := slices.IndexFunc(systems, func(name string) bool { return strings.EqualFold(name, value) }); i >= 0 {
			return setOnce(&r.Systems, systems[i])
		}
		if kinds := devices[value]; kinds != nil {
			return setOnce(&r.Devices, kinds...)
		}
		return fmt.Errorf("%.64q is not a device; use mobile, desktop, %s", value, strings.ToLower(strings.Join(systems, ", ")))
	case Language:
		return setOnce(&r.Languages, strings.ReplaceAll(value, "_", "-"))
	case Country:
		return setOnce(&r.Countries, strings.ToUpper(value))
	case QueryValue:
		return addQuery(r, key, "="+value)
	case QueryValueless:
		return addQuery(r, key, "=")
	case QueryAnyValue:
		return addQuery(r, key, "")
	case Before:
		return narrow(&r.Until, value, time.Time.Before)
	case After:
		return narrow(&r.From, value, time.Time.After)
	}
	return errors.New("hop has no such condition; it tests devices, languages, countries, the query and dates")
}

// setOnce refuses a second value: Shlink would want both, and hop either.
func setOnce(list *[]string, values ...string) error {
	if *list != nil && !slices.Equal(*list, values) {
		return errors.New("hop cannot require two values of this at once; make a rule for each")
	}
	*list = slices.Clone(values)
	return nil
}

// addQuery refuses what hop would read as another parameter.
func addQuery(r *link.Rule, key, rest string) error {
	pair := key + rest
	if key == "" || key[0] == '?' || strings.Contains(key, "=") || strings.TrimSpace(pair) != pair {
		return errors.New("this needs a matchKey without = or a leading ?, and no space around the parameter")
	}
	r.Query = append(r.Query, pair)
	return nil
}

// narrow keeps the stricter of two bounds.
func narrow(bound **time.Time, text string, stricter func(a, b time.Time) bool) error {
	t, err := ParseTime(text)
	if err == nil && (*bound == nil || stricter(t, **bound)) {
		*bound = &t
	}
	return err
}

func orEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}
