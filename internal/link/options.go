package link

import (
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Limits on what describes a link. Lengths are in characters.
const (
	MaxTitle = 1024
	MaxTags  = 50
	MaxTag   = 100
)

// ParseTime converts a start or expiry time, where nil means none.
func ParseTime(field string, t *time.Time) (Time, error) {
	if t == nil {
		return 0, nil
	}
	if year := t.UTC().Year(); year < 1971 || year > 9999 {
		return 0, Errorf(Invalid, field, "the year must be from 1971 to 9999; use null for no time at all")
	}
	return At(*t), nil
}

// ParseTitle checks a title and trims it.
func ParseTitle(title string) (string, error) { return ParseText("title", title, MaxTitle) }

// ParseTags returns tags as they are stored: trimmed, in lower case, sorted
// and without repeats.
func ParseTags(tags []string) ([]string, error) {
	if len(tags) > MaxTags {
		return nil, Errorf(Invalid, "tags", "a link has at most %d tags and this one has %d", MaxTags, len(tags))
	}
	var parsed []string
	for _, tag := range tags {
		tag, err := ParseTag("tags", tag)
		if err != nil {
			return nil, err
		}
		parsed = append(parsed, tag)
	}
	slices.Sort(parsed)
	return slices.Compact(parsed), nil
}

// ParseTag returns one tag as it is stored.
func ParseTag(field, tag string) (string, error) {
	if utf8.ValidString(tag) {
		tag = FoldTag(tag)
	}
	return ParseLabel(field, tag, MaxTag)
}

// FoldTag spells text as tags are spelled.
func FoldTag(text string) string { return norm.NFC.String(strings.ToLower(text)) }

// ParseLabel checks one line of text that names something, and trims it.
func ParseLabel(field, label string, limit int) (string, error) {
	label, err := ParseText(field, label, limit)
	if err == nil && (label == "" || strings.ContainsAny(label, "\r\n")) {
		err = Errorf(Invalid, field, "this cannot be blank or have a line break in it")
	}
	return label, err
}

// ParseText checks free text, and trims it.
func ParseText(field, text string, limit int) (string, error) {
	text = strings.TrimSpace(text)
	if n := utf8.RuneCountInString(text); n > limit {
		return "", Errorf(Invalid, field, "this is %d characters long, and the limit is %d", n, limit)
	}
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return "", Errorf(Invalid, field, "this must be UTF-8 text without NUL characters")
	}
	return text, nil
}

// Check refuses options that contradict each other.
func (r *Route) Check() error {
	switch {
	case !r.Permanent() && r.Status != http.StatusFound && r.Status != http.StatusTemporaryRedirect:
		return Errorf(Invalid, "redirectStatus", "%d is not a redirect status; use 302, 307, 301 or 308", r.Status)
	case r.Permanent() && r.ExpiresAt != 0:
		return Errorf(Invalid, "redirectStatus",
			"browsers remember a %d, so the link would outlive its expiry; use 302 or 307, or clear expiresAt", r.Status)
	case r.Permanent() && (r.Secret() || len(r.Has().Rules) > 0):
		return Errorf(Invalid, "redirectStatus",
			"browsers remember a %d, and would then skip the link's rules, limit or password; use 302 or 307", r.Status)
	case r.Has().ForwardPath && !IsWeb(r.Target):
		return Errorf(Invalid, "forwardPath", "only an http or https target can have a path added to it")
	case r.Has().ForwardPath && strings.Count(r.Name, "/") >= MaxForwardingParts:
		return Errorf(Invalid, "forwardPath", "a name that forwards paths has at most %d parts between slashes", MaxForwardingParts)
	case r.ExpiresAt != 0 && r.ExpiresAt <= r.StartsAt:
		return Errorf(Invalid, "expiresAt", "the link would expire before it starts; move expiresAt or startsAt")
	}
	return nil
}
