package api

import (
	"bytes"

	"hop/internal/link"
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
