package console

import (
	"cmp"
	"encoding/csv"
	"slices"
	"strconv"
	"strings"
	"time"

	"hop/internal/link"
)

// localTime is how a datetime-local input has a time.
const localTime = "2006-01-02T15:04"

func (c *call) localTime(t *time.Time) string {
	if t == nil {
		return ""
	}
	return t.In(c.Zone).Format(localTime)
}

// reader turns a form's text into values, and keeps the first fault.
type reader struct {
	*call
	err error
}

func (r *reader) fail(field, detail string) {
	r.err = cmp.Or(r.err, link.Errorf(link.Invalid, field, "%s", detail))
}

func (r *reader) time(field, text string) *time.Time {
	if text == "" {
		return nil
	}
	t, err := time.ParseInLocation(localTime, text[:min(len(text), len(localTime))], r.Zone)
	if err != nil {
		r.fail(field, "give a date and a time")
	}
	return &t
}

func (r *reader) number(field string) *int64 {
	text := strings.TrimSpace(r.Value(field))
	if text == "" {
		return nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		r.fail(field, "give a whole number")
	}
	return &n
}

// splitList reads items between commas. One that holds a comma stands in quotes.
func splitList(text string) []string {
	list := csv.NewReader(strings.NewReader(text))
	list.LazyQuotes, list.TrimLeadingSpace = true, true
	items, _ := list.Read() // with lazy quotes it fails only for no text
	return slices.DeleteFunc(items, func(item string) bool { return strings.TrimSpace(item) == "" })
}

func joinList(items []string) string {
	quoted := slices.Clone(items)
	for i, item := range quoted {
		if strings.ContainsAny(item, `,"`) {
			quoted[i] = `"` + strings.ReplaceAll(item, `"`, `""`) + `"`
		}
	}
	return strings.Join(quoted, ", ")
}
