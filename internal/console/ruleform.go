package console

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"hop/internal/link"
)

// The inputs of one rule, in the order in which they are shown.
const (
	ruleSystems = iota
	ruleDevices
	ruleCountries
	ruleLanguages
	ruleQuery
	ruleName
	ruleFrom
	ruleUntil
	ruleTarget
	ruleInputs
)

// ruleRow has the text of each input of a rule.
type ruleRow [ruleInputs]string

// ruleFields describes the inputs. The form has each of them once for every rule.
var ruleFields = [ruleInputs]field{
	ruleSystems:   {Name: "systems", Label: "System", Type: "text", Hint: "iOS, Android"},
	ruleDevices:   {Name: "devices", Label: "Device", Type: "text", Hint: "mobile, tablet"},
	ruleCountries: {Name: "countries", Label: "Country", Type: "text", Hint: "DE, AT"},
	ruleLanguages: {Name: "languages", Label: "Language", Type: "text", Hint: "de, pt-BR"},
	ruleQuery:     {Name: "query", Label: "Query parameter", Type: "text", Hint: "src=mail"},
	ruleName:      {Name: "name", Label: "Name in statistics", Type: "text"},
	ruleFrom:      {Name: "from", Label: "From", Type: "datetime-local"},
	ruleUntil:     {Name: "until", Label: "Until", Type: "datetime-local"},
	ruleTarget:    {Name: "url", Label: "Go to", Type: "textarea", Hint: "One URL. To split, a line for each: weight, URL and perhaps a name"},
}

// hintedRules is how many rules show examples in their empty fields. More would only weigh the page down.
const hintedRules = 5

// ruleRows returns the texts of each rule that is not blank.
func ruleRows(form url.Values) (rows []ruleRow) {
	// One more than fit is enough for the refusal.
	for i := 0; i < len(form["rule.url"]) && len(rows) <= link.MaxRules; i++ {
		var row ruleRow
		for n, f := range ruleFields {
			if values := form["rule."+f.Name]; i < len(values) {
				row[n] = strings.TrimSpace(values[i])
			}
		}
		if row != (ruleRow{}) {
			rows = append(rows, row)
		}
	}
	return rows
}

func (c *call) addRules(form url.Values, rules []link.Rule) {
	for _, r := range rules {
		lines := []string{r.URL}
		for _, v := range r.Split {
			lines = append(lines, fmt.Sprintf("%d %s %s", *v.Weight, strings.ReplaceAll(v.URL, " ", "%20"), v.Name))
		}
		for n, text := range (ruleRow{
			ruleSystems: joinList(r.Systems), ruleDevices: joinList(r.Devices), ruleCountries: joinList(r.Countries),
			ruleLanguages: joinList(r.Languages), ruleQuery: joinList(r.Query), ruleName: r.Name,
			ruleFrom: c.localTime(r.From), ruleUntil: c.localTime(r.Until), ruleTarget: strings.TrimSpace(strings.Join(lines, "\n")),
		}) {
			form.Add("rule."+ruleFields[n].Name, text)
		}
	}
}

// ruleTimes returns the times that a rule has, each under a key that moving the rule does not change.
func ruleTimes(r link.Rule) map[string]*time.Time {
	times := map[string]*time.Time{"from." + r.Name: r.From, "until." + r.Name: r.Until}
	maps.DeleteFunc(times, func(_ string, t *time.Time) bool { return t == nil })
	return times
}

// noteRuleTimes keeps exact times, because rules are saved all together and a
// field shows neither seconds nor which of a repeated hour is meant.
func noteRuleTimes(was url.Values, rules []link.Rule) {
	for _, r := range rules {
		for key, t := range ruleTimes(r) {
			was.Set(key, t.Format(time.RFC3339Nano))
		}
	}
}

// restoreRuleTimes puts back each noted time whose field is unchanged.
func (c *call) restoreRuleTimes(was url.Values, rules []link.Rule) {
	for _, r := range rules {
		for key, t := range ruleTimes(r) {
			if exact, err := time.Parse(time.RFC3339Nano, was.Get(key)); err == nil && c.localTime(&exact) == c.localTime(t) {
				*t = exact
			}
		}
	}
}

func (r *reader) rules() (rules []link.Rule) {
	for i, row := range ruleRows(r.form) {
		prefix := fmt.Sprintf("rules[%d].", i)
		rule := link.Rule{
			Systems: splitList(row[ruleSystems]), Devices: splitList(row[ruleDevices]), Countries: splitList(row[ruleCountries]),
			Languages: splitList(row[ruleLanguages]), Query: splitList(row[ruleQuery]), Name: row[ruleName],
			From: r.time(prefix+"from", row[ruleFrom]), Until: r.time(prefix+"until", row[ruleUntil]), URL: row[ruleTarget],
		}
		if strings.Contains(rule.URL, "\n") {
			rule.URL, rule.Split = "", readSplit(rule.URL)
		}
		rules = append(rules, rule)
	}
	return rules
}

func readSplit(text string) (split []link.Variant) {
	for line := range strings.Lines(text) {
		var v link.Variant
		words := strings.Fields(line)
		if len(words) == 0 {
			continue
		}
		if weight, err := strconv.Atoi(strings.TrimSuffix(words[0], "%")); err == nil && len(words) > 1 {
			v.Weight, words = &weight, words[1:]
		}
		v.URL, v.Name = words[0], strings.Join(words[1:], " ")
		split = append(split, v)
	}
	return split
}

// Rules returns the inputs of each rule in the form.
func (c *call) Rules() (rules [][]field) {
	for i, row := range ruleRows(c.form) {
		fields, prefix := c.BlankRule(), fmt.Sprintf("rules[%d]", i)
		at := ruleTarget // a fault of the split, or of the whole rule, stands by the target
		for n := range fields {
			if i >= hintedRules {
				fields[n].Hint = ""
			}
			if fields[n].Value = row[n]; c.Fault != nil && c.Fault.Field == prefix+"."+ruleFields[n].Name {
				at = n
			}
		}
		if c.Fault != nil && strings.HasPrefix(c.Fault.Field, prefix) {
			fields[at].Fault = c.FaultOf(c.Fault.Field)
		}
		rules = append(rules, fields)
	}
	return rules
}

// BlankRule returns the inputs of a new rule.
func (*call) BlankRule() []field {
	fields := slices.Clone(ruleFields[:])
	for n := range fields {
		fields[n].Name = "rule." + fields[n].Name
	}
	return fields
}

// Conditions says in words whom a rule takes.
func (c *call) Conditions(r link.Rule) string {
	var parts []string
	for _, list := range [][]string{r.Systems, r.Devices, r.Countries, r.Languages} {
		if len(list) > 0 {
			parts = append(parts, strings.Join(list, " or "))
		}
	}
	if parts = append(parts, r.Query...); r.From != nil {
		parts = append(parts, "from "+c.Time(*r.From))
	}
	if r.Until != nil {
		parts = append(parts, "until "+c.Time(*r.Until))
	}
	if len(parts) == 0 {
		return "Everyone else"
	}
	return strings.Join(parts, " · ")
}
