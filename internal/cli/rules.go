package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"hop/internal/api"
	"hop/internal/link"
)

// ruleFlags are the ways to give a link's rules.
type ruleFlags struct {
	Rule  []shortRule    `sep:"none" xor:"rule" placeholder:"'CONDITIONS URL'" help:"Send some visitors elsewhere; may be repeated, and the first match wins. Commas separate the conditions: system=, device=, country=, language=, query=, from=, until=, and name= for statistics."`
	Split []shortVariant `sep:"none" xor:"split" placeholder:"WEIGHT=URL" help:"Share the visitors that no --rule takes among targets; repeat it for each."`
	Rules *string        `xor:"rule,split" placeholder:"FILE" help:"Read the rules from a JSON array as the API has it, of up to 256 KiB. - is standard input."`
}

// rules returns nil if none of the flags was given.
func (f ruleFlags) rules() (rules []link.Rule, err error) {
	if f.Rules != nil {
		if rules, err = readRules(*f.Rules); err != nil {
			return nil, failf(exitUsage, "--rules %s: %w", *f.Rules, err)
		}
	}
	for _, r := range f.Rule {
		rules = append(rules, link.Rule(r))
	}
	var last link.Rule
	for _, v := range f.Split {
		last.Split = append(last.Split, link.Variant(v))
	}
	if last.Split != nil {
		rules = append(rules, last)
	}
	return rules, nil
}

func readRules(path string) (rules []link.Rule, err error) {
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return nil, errors.Unwrap(err)
		}
		defer file.Close()
	}
	text, err := io.ReadAll(io.LimitReader(asUTF8(file), api.MaxBody+1))
	switch {
	case err != nil:
		return nil, err
	case len(text) > api.MaxBody:
		return nil, fmt.Errorf("this is larger than the limit of %d KiB", api.MaxBody>>10)
	case !utf8.Valid(text) || bytes.ContainsRune(text, 0):
		// The decoder would replace broken bytes, and a rule would lead elsewhere.
		return nil, errors.New("this is " + notText)
	}
	var items []json.RawMessage
	if e, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, &items)); ok {
		return nil, fmt.Errorf("line %d is not valid JSON: %w", 1+bytes.Count(text[:max(e.Offset-1, 0)], []byte("\n")), e)
	} else if items == nil {
		return nil, errors.New(`this is not an array of rules, such as [{"systems": ["iOS"], "url": "https://example.com/"}]`)
	}
	rules = make([]link.Rule, len(items))
	for i, item := range items {
		decoder := json.NewDecoder(bytes.NewReader(item))
		decoder.DisallowUnknownFields()
		err := decoder.Decode(&rules[i])
		if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf("%s cannot be a JSON %s", cmp.Or(e.Field, "a rule"), e.Value)
		} else if e, ok := errors.AsType[*time.ParseError](err); ok {
			err = fmt.Errorf("%q is not a time such as 2030-06-01T09:00:00Z", e.Value)
		}
		if err != nil {
			return nil, fmt.Errorf("rules[%d]: %s; see Rule at /v1/docs", i, strings.TrimPrefix(err.Error(), "json: "))
		}
	}
	return rules, nil
}

// shortRule is a rule as people type it: system=ios,country=DE,AT https://example.com/.
type shortRule link.Rule

// condition is a list of a rule, under its name in the short form.
type condition struct {
	name   string
	values *[]string
}

func (r *shortRule) lists() []condition {
	return []condition{{"system", &r.Systems}, {"device", &r.Devices}, {"country", &r.Countries}, {"language", &r.Languages}, {"query", &r.Query}}
}

func (r *shortRule) UnmarshalText(raw []byte) (err error) {
	text := strings.TrimSpace(string(raw))
	end := strings.LastIndexFunc(text, unicode.IsSpace)
	if end < 0 {
		return fmt.Errorf("%q is not a rule; write conditions, a space and a URL, as in 'system=ios,country=DE https://example.com/'", text)
	}
	r.URL = strings.TrimSpace(text[end:])
	var list *[]string // takes the values that come without a name
	for item := range strings.SplitSeq(text[:end], ",") {
		name, value, named := strings.Cut(strings.TrimSpace(item), "=")
		if !named && list != nil {
			*list = append(*list, name)
			continue
		}
		list = nil
		switch i := slices.IndexFunc(r.lists(), func(c condition) bool { return c.name == name }); {
		case i >= 0:
			list = r.lists()[i].values
			*list = append(*list, value)
		case name == "name":
			r.Name = value
		case name == "from":
			r.From, err = parseMoment(value)
		case name == "until":
			r.Until, err = parseMoment(value)
		default:
			err = fmt.Errorf("%q is not a condition; use system=, device=, country=, language=, query=, from=, until= or name=", item)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// lines describes the rule: its conditions, and then each variant of a split.
func (r *shortRule) lines() []string {
	var conditions []string
	for _, c := range r.lists() {
		for _, value := range *c.values {
			conditions = append(conditions, c.name+"="+value)
		}
	}
	if r.From != nil {
		conditions = append(conditions, "from="+localTime(r.From, time.RFC3339))
	}
	if r.Until != nil {
		conditions = append(conditions, "until="+localTime(r.Until, time.RFC3339))
	}
	lines := []string{fmt.Sprintf("%s: %s → %s", r.Name, cmp.Or(strings.Join(conditions, ","), "everyone"), cmp.Or(r.URL, "split"))}
	for _, v := range r.Split {
		lines = append(lines, fmt.Sprintf("  %s: weight %d → %s", v.Name, *cmp.Or(v.Weight, new(1)), v.URL))
	}
	return lines
}

// shortVariant is a variant as people type it: 70=https://example.com/.
type shortVariant link.Variant

func (v *shortVariant) UnmarshalText(raw []byte) error {
	number, url, _ := strings.Cut(string(raw), "=")
	weight, err := strconv.Atoi(strings.TrimSuffix(number, "%"))
	if v.Weight, v.URL = &weight, url; err != nil || url == "" {
		return fmt.Errorf("%q is not a variant; write a weight and a URL, as in 70=https://example.com/", raw)
	}
	return nil
}
