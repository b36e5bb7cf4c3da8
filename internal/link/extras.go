package link

import (
	"encoding/json"
	"iter"
	"strings"
	"time"
)

// Limits on a link's rules.
const (
	MaxRules    = 30
	MaxVariants = 10
	// MaxExtras is the most bytes that a link's rules and fallback take as JSON.
	MaxExtras = 64 << 10
	// MaxForwardingParts is how many parts, between slashes, a name can have that forwards paths.
	MaxForwardingParts = 4
)

// Extras is what a plain link lacks. It is stored as this JSON, and never modified once it is in a Route.
type Extras struct {
	Rules        []Rule `json:"rules,omitempty"`
	ForwardQuery bool   `json:"forwardQuery,omitempty"`
	ForwardPath  bool   `json:"forwardPath,omitempty"`
	FallbackURL  string `json:"fallbackUrl,omitempty"`
	// Password is a slow hash.
	Password string `json:"password,omitempty"`
}

// Rule sends some visitors elsewhere. It matches if all of its conditions do.
type Rule struct {
	Name      string     `json:"name,omitempty" doc:"What statistics call it. Without one it gets a number."`
	Systems   []string   `json:"systems,omitempty" doc:"Any of iOS, Android, Windows, macOS, Linux, ChromeOS, HarmonyOS and BSD."`
	Devices   []string   `json:"devices,omitempty" doc:"Any of mobile, tablet and desktop."`
	Countries []string   `json:"countries,omitempty" doc:"Any of these ISO 3166-1 codes, such as DE."`
	Languages []string   `json:"languages,omitempty" doc:"Tags such as de or pt-BR. Of the rules that have languages, only the one that the visitor's Accept-Language weighs highest matches."`
	Query     []string   `json:"query,omitempty" doc:"All of these parameters, each name=value, or a name for any value."`
	From      *time.Time `json:"from,omitempty" doc:"From this time on."`
	Until     *time.Time `json:"until,omitempty" doc:"Before this time."`
	URL       string     `json:"url,omitempty" doc:"The target. A rule has either this or a split."`
	Split     []Variant  `json:"split,omitempty" doc:"Two to ten targets, among which visitors are shared by weight."`
}

// Variant is one target of a split.
type Variant struct {
	Name   string `json:"name,omitempty" doc:"What statistics call it. Without one it gets a letter."`
	URL    string `json:"url"`
	Weight *int   `json:"weight,omitempty" doc:"0 to 1,000,000. The default is 1."`
}

// Size is about how much memory they take, or 0 for nil.
func (x *Extras) Size() int {
	if x == nil {
		return 0
	}
	const header, rule, variant = 16, 200, 48
	size := 4*header + len(x.FallbackURL) + len(x.Password)
	for _, r := range x.Rules {
		size += rule + len(r.Name) + len(r.URL)
		for _, values := range [][]string{r.Systems, r.Devices, r.Countries, r.Languages, r.Query} {
			for _, value := range values {
				size += header + len(value)
			}
		}
		for _, v := range r.Split {
			size += variant + len(v.Name) + len(v.URL)
		}
	}
	return size
}

// String returns the JSON, or "" for nil.
func (x *Extras) String() string {
	if x == nil {
		return ""
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(x) // fails only for a year that ParseTime refuses
	return strings.TrimSpace(text.String())
}

// Has returns the link's Extras, which are zero for a plain one.
func (r *Route) Has() *Extras {
	if r.Extras == nil {
		return &plain
	}
	return r.Extras
}

var plain Extras

// SetExtras keeps a plain link plain.
func (r *Route) SetExtras(x Extras) {
	if r.Extras = nil; len(x.Rules) > 0 || x.ForwardQuery || x.ForwardPath || x.FallbackURL != "" || x.Password != "" {
		r.Extras = new(x)
	}
}

// Secret reports whether the link's target must not be shown before a visit.
func (r *Route) Secret() bool { return r.MaxClicks > 0 || r.Has().Password != "" }

// Targets yields every place that the link can lead to, the main one first.
func (r *Route) Targets() iter.Seq[string] {
	return func(yield func(string) bool) {
		x := r.Has()
		if !yield(r.Target) || (x.FallbackURL != "" && !yield(x.FallbackURL)) {
			return
		}
		for i := range x.Rules {
			if url := x.Rules[i].URL; url != "" && !yield(url) {
				return
			}
			for _, v := range x.Rules[i].Split {
				if !yield(v.URL) {
					return
				}
			}
		}
	}
}

// Parents yields the names under which a forwarding link would take a name, the longest first.
func Parents(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		parts := strings.SplitN(name, "/", MaxForwardingParts+1)
		for n := len(parts) - 1; n > 0; n-- {
			if !yield(strings.Join(parts[:n], "/")) {
				return
			}
		}
	}
}
