package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/language"

	"hop/internal/link"
	"hop/internal/visitor"
)

const (
	maxName   = 50
	maxValues = 250
	maxValue  = 500
	maxWeight = 1_000_000
	// maxWanted is low because each wanted parameter takes a pass over the visitor's query.
	maxWanted = 10
)

const tooMany = "this has %d values, and the limit is %d"

// CheckTarget reads a target that a user gave in a field, and returns it as it is stored.
type CheckTarget func(field, raw string) (string, error)

// Parse checks rules, and returns them as they are stored. An error names the
// rule and its field, as in rules[2].countries.
func Parse(given []link.Rule, checkTarget CheckTarget) (parsed []link.Rule, err error) {
	if len(given) > link.MaxRules {
		return nil, link.Errorf(link.Invalid, "rules", "a link has at most %d rules and this one has %d", link.MaxRules, len(given))
	}
	for i, rule := range given {
		p := parser{prefix: fmt.Sprintf("rules[%d].", i), checkTarget: checkTarget}
		if i > 0 && unconditional(&parsed[i-1]) {
			p.fail("", "rules[%d] has no conditions and takes every visitor, so none gets to this one; put that one last", i-1)
		}
		if parsed = append(parsed, p.rule(rule)); p.err != nil {
			return nil, p.err
		}
	}
	return parsed, nameAll(parsed, func(r *link.Rule) *string { return &r.Name }, "rules", strconv.Itoa)
}

func unconditional(r *link.Rule) bool {
	return len(r.Systems)+len(r.Devices)+len(r.Countries)+len(r.Languages)+len(r.Query) == 0 && r.From == nil && r.Until == nil
}

// parser keeps the first fault in one rule.
type parser struct {
	prefix      string
	checkTarget CheckTarget
	err         error
}

func (p *parser) fail(field, format string, args ...any) {
	p.err = cmp.Or(p.err, link.Errorf(link.Invalid, strings.TrimSuffix(p.prefix+field, "."), format, args...))
}

func (p *parser) rule(r link.Rule) link.Rule {
	r.Systems = p.list("systems", r.Systems, Systems, "use "+strings.Join(visitor.SystemNames(), ", "))
	r.Devices = p.list("devices", r.Devices, Devices, "use "+strings.Join(visitor.DeviceNames, ", "))
	r.Countries = p.list("countries", r.Countries, Countries, "use a country's two-letter ISO 3166-1 code, such as DE or GB")
	r.Languages = p.list("languages", r.Languages, languages, "use a tag such as de or pt-BR")
	if len(r.Query) > maxWanted {
		p.fail("query", tooMany, len(r.Query), maxWanted)
	}
	r.Query = p.list("query", r.Query, parameters, "write name=value, or only the name, in at most "+strconv.Itoa(maxValue)+" characters")
	if r.From, r.Until = p.time("from", r.From), p.time("until", r.Until); r.From != nil && r.Until != nil && !r.From.Before(*r.Until) {
		p.fail("until", "this must be after from")
	}
	switch {
	case (r.URL == "") == (len(r.Split) == 0):
		p.fail("url", "a rule needs either a url or a split")
	case r.URL != "":
		r.URL, r.Split = p.target("url", r.URL), nil
	default:
		r.Split = p.split(r.Split)
	}
	return r
}

// Spelling returns a value as rules and visitors have it, or "" if it is none of its kind.
type Spelling func(typed string) string

// Systems is the Spelling of operating systems.
func Systems(typed string) string { return among(visitor.SystemNames(), typed) }

// Devices is the Spelling of kinds of device.
func Devices(typed string) string { return among(visitor.DeviceNames, typed) }

func among(names []string, typed string) string {
	if i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, typed) }); i >= 0 {
		return names[i]
	}
	return ""
}

// Countries is the Spelling of countries. It takes UK for GB.
func Countries(typed string) string {
	if region, err := language.ParseRegion(typed); err == nil && len(typed) == 2 && region.Canonicalize().IsCountry() {
		return region.Canonicalize().String()
	}
	return ""
}

func languages(typed string) string {
	if tag, err := language.Raw.Parse(typed); err == nil && !tag.IsRoot() {
		return tag.String()
	}
	return ""
}

func parameters(typed string) string {
	typed = strings.TrimLeftFunc(typed, func(r rune) bool { return r == '?' || unicode.IsSpace(r) })
	if _, err := link.ParseLabel("", typed, maxValue); err != nil || strings.HasPrefix(typed, "=") {
		return ""
	}
	return typed
}

func (p *parser) list(field string, values []string, spell Spelling, advice string) (spelled []string) {
	if len(values) > maxValues {
		p.fail(field, tooMany, len(values), maxValues)
		return nil
	}
	for _, typed := range values {
		value := spell(strings.TrimSpace(typed))
		if value == "" {
			p.fail(field, "%.64q is not known here; %s", typed, advice)
		}
		if !slices.Contains(spelled, value) {
			spelled = append(spelled, value)
		}
	}
	return spelled
}

func (p *parser) time(field string, t *time.Time) *time.Time {
	parsed, err := link.ParseTime(p.prefix+field, t)
	if p.err = cmp.Or(p.err, err); parsed == 0 {
		return nil
	}
	return new(parsed.UTC())
}

func (p *parser) target(field, raw string) string {
	target, err := p.checkTarget(p.prefix+field, raw)
	p.err = cmp.Or(p.err, err)
	return target
}

func (p *parser) split(given []link.Variant) []link.Variant {
	if len(given) < 2 || len(given) > link.MaxVariants {
		p.fail("split", "a split has 2 to %d variants and this one has %d", link.MaxVariants, len(given))
		return nil
	}
	split, total := slices.Clone(given), 0
	for i := range split {
		v, field := &split[i], fmt.Sprintf("split[%d].", i)
		if v.URL, v.Weight = p.target(field+"url", v.URL), cmp.Or(v.Weight, new(1)); *v.Weight < 0 || *v.Weight > maxWeight {
			p.fail(field+"weight", "a weight is from 0 to %d", maxWeight)
		}
		total += *v.Weight
	}
	if total == 0 {
		p.fail("split", "every weight is 0; give at least one variant more")
	}
	p.err = cmp.Or(p.err, nameAll(split, func(v *link.Variant) *string { return &v.Name }, p.prefix+"split", func(n int) string { return string(rune('A' - 1 + n)) }))
	return split
}

// nameAll checks the names that were given, and gives the other items the first
// that are free. A name is stored, so it stays with its item when they are reordered.
func nameAll[T any](items []T, nameOf func(*T) *string, field string, nth func(int) string) (err error) {
	used := map[string]bool{Default: true, Fallback: true}
	for i := range items {
		name, field := nameOf(&items[i]), fmt.Sprintf("%s[%d].name", field, i)
		if *name == "" {
			continue
		}
		if *name, err = link.ParseLabel(field, *name, maxName); err != nil {
			return err
		}
		if used[*name] {
			return link.Errorf(link.Invalid, field, "statistics already use %q for something else; choose another name", *name)
		}
		used[*name] = true
	}
	for i, n := 0, 1; i < len(items); i++ {
		for name := nameOf(&items[i]); *name == ""; n++ {
			if !used[nth(n)] {
				*name = nth(n)
			}
		}
	}
	return nil
}
