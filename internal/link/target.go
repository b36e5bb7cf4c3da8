package link

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	urlerrors "github.com/nlnwa/whatwg-url/errors"
	"github.com/nlnwa/whatwg-url/url"
)

// MaxTarget is the longest target, in bytes, as it is stored.
const MaxTarget = 8192

var (
	defaultSchemes = []string{"http", "https", "mailto", "tel", "sms"}
	// These run code in, or read from, the visitor's browser.
	forbiddenSchemes = []string{"javascript", "data", "vbscript", "file", "blob"}

	schemeName = regexp.MustCompile(`^[a-z][a-z0-9+.-]*$`)
	// bareHost matches the start of a web address typed without its scheme.
	bareHost = regexp.MustCompile(`^(//)?([^\s/?#:@\\.]+(\.[^\s/?#:@\\.]+)+\.?|(?i:localhost)|\[[0-9a-fA-F:.]+\])(:\d+)?([/?#]|$)`)
)

// Schemes is the set of schemes that targets may have. The zero value holds
// the default ones.
type Schemes struct{ extra []string }

// NewSchemes returns the default schemes and the given ones.
func NewSchemes(extra []string) (Schemes, error) {
	var s Schemes
	for _, name := range extra {
		name = strings.ToLower(strings.TrimRight(strings.TrimSpace(name), ":/"))
		if !schemeName.MatchString(name) {
			return s, fmt.Errorf("%q is not a URL scheme", name)
		}
		if slices.Contains(forbiddenSchemes, name) {
			return s, fmt.Errorf("%s: links are never allowed, because they act inside the visitor's browser", name)
		}
		s.extra = append(s.extra, name)
	}
	return s, nil
}

func (s Schemes) has(name string) bool {
	return slices.Contains(defaultSchemes, name) || slices.Contains(s.extra, name)
}

// Target is a URL that a link may lead to.
type Target struct {
	// URL is the WHATWG serialisation: the URL that a browser would open.
	URL string
	// Host, Port and Path are set for web URLs. Port is empty for the scheme's default.
	Host, Port, Path string
}

// ParseTarget reads a target as a browser would, and refuses what is unsafe
// to send a visitor to.
func (s Schemes) ParseTarget(raw string) (Target, error) {
	raw = strings.Trim(raw, " \t\r\n\u00a0\u200b\ufeff")
	switch {
	case raw == "":
		return refuseTarget("the URL is empty; give one such as https://example.com/page")
	case len(raw) > MaxTarget:
		return refuseTarget(tooLong, len(raw), "", MaxTarget)
	case !utf8.ValidString(raw):
		return refuseTarget("the URL is not valid UTF-8")
	case strings.ContainsAny(raw, "\r\n"):
		// The standard would join the lines, which makes one wrong URL of two.
		return refuseTarget("the URL has a line break in it; give one URL on one line")
	}
	if t, ok := plainTarget(raw); ok {
		return t, nil
	}
	return s.parseTarget(raw)
}

func refuseTarget(format string, args ...any) (Target, error) {
	return Target{}, Errorf(Invalid, "url", format, args...)
}

const tooLong = "the URL is %d bytes long%s, and the limit is %d"

func (s Schemes) parseTarget(raw string) (Target, error) {
	if scheme, _, _ := strings.Cut(raw, ":"); !s.has(strings.ToLower(scheme)) && bareHost.MatchString(raw) {
		raw = "https://" + strings.TrimPrefix(raw, "//")
	}
	u, err := url.Parse(raw)
	if err != nil {
		return refuseTarget("this is not a URL (%s); give one such as https://example.com/page", parseFault(err))
	}
	t := Target{URL: u.Href(false)}
	switch scheme := u.Scheme(); {
	case slices.Contains(forbiddenSchemes, scheme):
		return refuseTarget("%s: URLs are not allowed, because they act inside the visitor's browser", scheme)
	case !s.has(scheme):
		return refuseTarget("the scheme %.40q is not allowed; use %s, or have the operator add it with --schemes",
			scheme, strings.Join(slices.Concat(defaultSchemes, s.extra), ", "))
	case t.URL == scheme+":":
		return refuseTarget("the URL has nothing after %q", t.URL)
	case len(t.URL) > MaxTarget:
		return refuseTarget(tooLong, len(t.URL), " once encoded", MaxTarget)
	case !u.IsSpecialScheme():
		return t, nil
	case u.Username() != "" || u.Password() != "":
		return refuseTarget("a web URL cannot have a user name or password, which would disguise its real host, %s", u.Hostname())
	}
	// Punycode can write a label that is too long to be read back.
	if strings.Contains(u.Hostname(), "xn--") {
		if _, err := url.Parse(t.URL); err != nil {
			return refuseTarget("the host is not a valid name once it is encoded; check its spelling and length")
		}
	}
	t.Host, t.Port, t.Path = u.Hostname(), u.Port(), u.Pathname()
	return t, nil
}

func parseFault(err error) string {
	fault, ok := errors.AsType[*urlerrors.ValidationError](err)
	if !ok || fault.Type() == urlerrors.MissingSchemeNonRelativeURL {
		return "it starts with neither a scheme nor a host name"
	}
	return strings.TrimSuffix(string(fault.Type()), ".")
}

// IsWeb reports whether a target, as it is stored, is a web page.
func IsWeb(target string) bool {
	return strings.HasPrefix(target, "https:") || strings.HasPrefix(target, "http:")
}
