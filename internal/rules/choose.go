// Package rules works out where a link takes one visitor: by its rules, and
// with the path and the query that it forwards. It does no I/O.
package rules

import (
	"bytes"
	"encoding/binary"
	"math"
	"net/netip"
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"hop/internal/limit"
	"hop/internal/link"
)

// What statistics call a visit that no rule took, and one to the fallback.
const (
	Default  = "default"
	Fallback = "fallback"
)

// Visitor is what rules go by.
type Visitor struct {
	System, Device, Country string
	// Languages is the Accept-Language header, and Query is raw.
	Languages, Query []byte
	// Address and Agent choose the variant of a split.
	Address netip.Addr
	Agent   []byte
	Now     link.Time
}

// Needs reports which of a Visitor's costly fields rules look at, apart from the country.
func Needs(rules []link.Rule) (agent, languages bool) {
	for i := range rules {
		agent, languages = agent || len(rules[i].Systems)+len(rules[i].Devices) > 0, languages || len(rules[i].Languages) > 0
	}
	return agent, languages
}

// NeedsCountry reports whether a rule gets as far as the country of a Visitor who has none yet.
func NeedsCountry(rules []link.Rule, v *Visitor) bool {
	for i := range rules {
		if len(rules[i].Countries) > 0 && unmetAlone(&rules[i], v) == "countries" {
			return true
		}
	}
	return false
}

// Choice is where a visitor goes, and by which rule and variant.
type Choice struct{ Target, Rule, Variant string }

// Choose returns the choice of the first rule that matches, or the link's own
// target. It does not allocate.
func Choose(route *link.Route, v *Visitor) Choice {
	rules := route.Has().Rules
	var preferred *link.Rule
	weighed := false
	for i := range rules {
		r := &rules[i]
		if len(r.Languages) > 0 && !weighed {
			preferred, weighed = favourite(rules[i:], v), true
		}
		if unmet(r, preferred, v) == "" {
			if r.URL != "" {
				return Choice{Target: r.URL, Rule: r.Name}
			}
			variant := variantOf(route.ID, r.Split, v)
			return Choice{variant.URL, r.Name, variant.Name}
		}
	}
	if len(rules) == 0 {
		return Choice{Target: route.Target}
	}
	return Choice{Target: route.Target, Rule: Default}
}

// Unmet returns the field of a condition that keeps the i-th rule from matching, or "".
func Unmet(rules []link.Rule, i int, v *Visitor) string {
	return unmet(&rules[i], favourite(rules, v), v)
}

func unmet(r, favourite *link.Rule, v *Visitor) string {
	if r == favourite {
		return ""
	}
	if field := unmetAlone(r, v); field != "" || len(r.Languages) == 0 {
		return field
	}
	return "languages"
}

// favourite returns the rule with the language that the visitor wants most,
// among those whose other conditions are met, or nil. The first of equals wins.
func favourite(rules []link.Rule, v *Visitor) (best *link.Rule) {
	most := 0
	for i := range rules {
		if r := &rules[i]; len(r.Languages) > 0 {
			if weight := weigh(r.Languages, v.Languages); weight > most && unmetAlone(r, v) == "" {
				best, most = r, weight
			}
		}
	}
	return best
}

// unmetAlone leaves out languages, in which rules compete.
func unmetAlone(r *link.Rule, v *Visitor) string {
	switch {
	case len(r.Systems) > 0 && !slices.Contains(r.Systems, v.System):
		return "systems"
	case len(r.Devices) > 0 && !slices.Contains(r.Devices, v.Device):
		return "devices"
	case len(r.Countries) > 0 && !slices.Contains(r.Countries, v.Country):
		return "countries"
	case r.From != nil && v.Now < link.At(*r.From):
		return "from"
	case r.Until != nil && v.Now >= link.At(*r.Until):
		return "until"
	}
	for _, wanted := range r.Query {
		if len(v.Query) == 0 || !hasParameter(v.Query, wanted) {
			return "query"
		}
	}
	return ""
}

// maxLanguages is how many of a header's languages are read.
const maxLanguages = 32

// weigh returns how much an Accept-Language header wants any of the tags, or
// zero. Among equal weights the header's order counts. A tag covers its
// regions: de covers de-AT.
func weigh(tags []string, header []byte) (best int) {
	for place := maxLanguages; place > 0 && len(header) > 0; place-- {
		var entry []byte
		entry, header, _ = bytes.Cut(header, []byte(","))
		name, quality, _ := bytes.Cut(entry, []byte(";"))
		name = bytes.TrimSpace(name)
		if !slices.ContainsFunc(tags, func(tag string) bool {
			return (len(name) == len(tag) || (len(name) > len(tag) && name[len(tag)] == '-')) && bytes.EqualFold(name[:len(tag)], []byte(tag))
		}) {
			continue
		}
		q := 1.0
		if _, number, ok := bytes.Cut(quality, []byte("=")); ok {
			q, _ = strconv.ParseFloat(string(bytes.TrimSpace(number)), 64)
		}
		if q > 0 {
			best = max(best, int(min(q, 1)*1000+0.5)*2*maxLanguages+place)
		}
	}
	return best
}

// variantOf gives each variant a draw for the visitor, and takes the best. So a
// change of one weight moves visitors only to or from that variant. The draw is
// the same on every node and day, and must never change.
func variantOf(id link.ID, split []link.Variant, v *Visitor) (best *link.Variant) {
	var seed [40]byte
	network := limit.Network(v.Address).Addr().As16()
	copy(seed[:], network[:])
	binary.LittleEndian.PutUint64(seed[16:], xxhash.Sum64(v.Agent))
	binary.LittleEndian.PutUint64(seed[24:], uint64(id))
	shortest := math.Inf(1)
	for i := range split {
		binary.LittleEndian.PutUint64(seed[32:], xxhash.Sum64String(split[i].Name))
		uniform := (float64(xxhash.Sum64(seed[:])>>12) + 0.5) / (1 << 52)
		if wait := -math.Log(uniform) / float64(*split[i].Weight); wait < shortest {
			best, shortest = &split[i], wait
		}
	}
	return best
}
