package link

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxCode is the longest imported code, in characters. No other shortener has longer ones.
const MaxCode = 255

// ParseCode checks a name that another shortener has issued. It is in print, so
// it is refused only if no visitor could reach it.
func ParseCode(code string) (string, error) {
	code = strings.Trim(code, "/")
	if n := utf8.RuneCountInString(code); n == 0 || n > MaxCode {
		return "", Errorf(Invalid, "code", "a short link needs a name of 1 to %d characters, and this one has %d", MaxCode, n)
	}
	if !Possible([]byte(code)) || strings.ContainsFunc(code, unicode.IsControl) || Fold(code) == "" {
		return "", Errorf(Invalid, "code", "a name must be UTF-8 text without control characters")
	}
	if framed := "/" + code + "/"; strings.Contains(framed, "/./") || strings.Contains(framed, "/../") {
		return "", Errorf(Invalid, "code", `no browser can ask for %q, which has a part that is "." or ".."`, code)
	}
	if first, _, _ := strings.Cut(code, "/"); OwnRoute(first) {
		return "", Errorf(Reserved, "code", "/%s is one of hop's own routes", first)
	}
	return code, nil
}

// SplitShortURL returns the host and the raw path of a short link, which may lack its scheme or be only a path.
func SplitShortURL(text string) (host, path string) {
	if end := strings.IndexAny(text, "?#"); end >= 0 {
		text = text[:end]
	}
	scheme, rest, whole := strings.Cut(text, "//")
	if whole = whole && (scheme == "" || strings.HasSuffix(scheme, ":")); !whole {
		rest = text
	}
	host, path, nested := strings.Cut(rest, "/")
	if !whole && (!nested || (!strings.ContainsAny(host, ".:") && host != "localhost")) {
		return "", "/" + strings.TrimPrefix(text, "/")
	}
	return host, "/" + path
}
