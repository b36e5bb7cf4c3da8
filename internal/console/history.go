package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"hop/internal/link"
)

var fieldLabels = map[string]string{
	"url": "Target", "startsAt": "Starts", "expiresAt": "Expires", "redirectStatus": "Status", "forwardQuery": "Passes the query on",
	"forwardPath": "Passes paths on", "fallbackUrl": "Afterwards", "maxClicks": "Click limit",
}

// FieldLabel returns what the form calls a field of a link.
func (*call) FieldLabel(field string) string { return cmp.Or(fieldLabels[field], capital(field)) }

// FieldValue puts a value from a link's history into words.
func (c *call) FieldValue(field string, value json.RawMessage) string {
	words := string(value)
	switch field {
	case "url", "fallbackUrl":
		words = bare(decoded[string](value))
	case "title", "password":
		words = decoded[string](value)
	case "tags":
		words = joinList(decoded[[]string](value))
	case "startsAt", "expiresAt":
		if words = ""; decoded[*time.Time](value) != nil {
			words = c.Time(decoded[time.Time](value))
		}
	case "rules":
		var rules []string
		for _, r := range decoded[[]link.Rule](value) {
			rules = append(rules, fmt.Sprintf("%s (%s)", r.Name, c.Conditions(r)))
		}
		words = strings.Join(rules, ", ")
	default:
		words = cmp.Or(map[string]string{"true": "yes", "false": "no", "null": "none"}[words], words)
	}
	return cut(90, cmp.Or(words, "none"))
}

func decoded[T any](data json.RawMessage) (value T) {
	_ = json.Unmarshal(data, &value) // manage has written it
	return value
}
