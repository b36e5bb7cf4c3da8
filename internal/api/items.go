package api

import (
	"bytes"

	"hop/internal/link"
	"hop/internal/manage"
)

// maxItems is for all lists of a batch or an import together. Two bytes of JSON
// can become a rule of hundreds, long before a link's own limits are checked.
const maxItems = 1_000_000

// checkItems counts the items of a body's lists without building them. It
// leaves malformed JSON to the decoder.
func checkItems(body []byte) error {
	if bytes.Count(body, []byte(","))+bytes.Count(body, []byte("[")) <= maxItems {
		return nil
	}
	var open []byte // the brackets and braces around the place
	items, quoted, expected := 0, false, false
	for i := 0; i < len(body); i++ {
		c := body[i]
		if c <= ' ' {
			continue
		}
		if expected && c != ']' {
			if items++; items > maxItems {
				return link.Errorf(link.Invalid, "links", "a request has at most %d items in all of its lists, such as links, tags and rules; split it", maxItems)
			}
		}
		switch expected = false; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '[' || c == '{':
			open, expected = append(open, c), c == '['
		case len(open) == 0:
		case c == ']' || c == '}':
			open = open[:len(open)-1]
		case c == ',':
			expected = open[len(open)-1] == '['
		}
	}
	return nil
}

// countLinks keeps a body of millions of tiny items from being built. It returns
// zero for one that cannot have very many more than limit.
func countLinks(body []byte, limit int) int {
	if bytes.Count(body, []byte(",")) <= 20*limit {
		return 0
	}
	var outline struct {
		Links []struct{} `json:"links"`
	}
	_ = unmarshal(body, &outline) // the next pass reports what is wrong
	return len(outline.Links)
}

// manyObjects is how many objects a batch can have before its links' rules are counted first.
const manyObjects = 2 * manage.MaxBatch * link.MaxRules

// checkRules refuses a link with too many rules without building them.
func checkRules(body []byte) error {
	if bytes.Count(body, []byte("{")) <= link.MaxRules {
		return nil
	}
	var outline struct {
		Rules []struct{} `json:"rules"`
	}
	_ = unmarshal(body, &outline) // the next pass reports what is wrong
	if n := len(outline.Rules); n > link.MaxRules {
		return link.Errorf(link.Invalid, "rules", "a link has at most %d rules and this one has %d", link.MaxRules, n)
	}
	return nil
}
