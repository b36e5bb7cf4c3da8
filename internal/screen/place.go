package screen

import (
	"cmp"
	"net/netip"
	"path"
	"strings"

	"hop/internal/link"
)

var nat64 = netip.MustParsePrefix("64:ff9b::/96")

// split returns the host of a target as it is stored, or "" if it has none, and
// what follows its port. It does not allocate for a web URL with a named host.
func split(target string) (host, rest string) {
	colon := strings.IndexByte(target, ':')
	if colon < 0 || !strings.HasPrefix(target[colon:], "://") {
		return "", ""
	}
	target = target[colon+3:]
	start, end, port := 0, 0, -1
	for ; end < len(target) && target[end] != '/' && target[end] != '?' && target[end] != '#'; end++ {
		switch target[end] {
		case '@':
			start, port = end+1, -1
		case ':':
			port = end
		case ']':
			port = -1
		}
	}
	if host, rest = target[start:end], target[end:]; port >= 0 {
		host = target[start:port]
	}
	if inner, ok := strings.CutPrefix(host, "["); ok {
		// These are other spellings of an IPv4 address.
		if address, _ := netip.ParseAddr(strings.TrimSuffix(inner, "]")); address.Is4In6() || nat64.Contains(address) {
			return netip.AddrFrom4([4]byte(address.AsSlice()[12:])).String(), rest
		}
	}
	return strings.ToLower(strings.Trim(host, ".")), rest
}

// anyParent reports whether a host, or a domain that it lies in, passes a test.
func anyParent(host string, test func(string) bool) bool {
	for host != "" {
		if len(host) <= link.MaxHost && test(host) {
			return true
		}
		_, host, _ = strings.Cut(host, ".")
	}
	return false
}

// ParseHost reads a host as a browser would. It may be written as a URL without a path.
func ParseHost(typed string) (string, error) {
	raw := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(typed), "*"), ".")
	if address, err := netip.ParseAddr(raw); err == nil && address.Is6() {
		raw = "[" + raw + "]"
	}
	if !strings.Contains(raw, "://") {
		raw = "https://" + raw
	}
	target, err := link.Schemes{}.ParseTarget(strings.TrimSuffix(raw, "/") + "/")
	host, rest := split(target.URL)
	switch {
	case len(host) > link.MaxHost:
		return "", link.Errorf(link.Invalid, "host", "this is %d bytes long, and a host has at most %d", len(host), link.MaxHost)
	case err != nil || !link.OneHost(host):
		return "", link.Errorf(link.Invalid, "host", "%.100q is not a host; write it like evil.example", typed)
	case rest != "/":
		return "", link.Errorf(link.Invalid, "host", "this has a path; give only the host, %s, or else a verdict on the URL", host)
	case !link.IsWeb(target.URL) || strings.HasSuffix(target.Host, ".."):
		// Written so, it has not been read as a web host, which may be an address or need punycode.
		return ParseHost(host)
	}
	return host, nil
}

// canonical returns the path and the query, with its ?, of what follows a host.
// It takes out the differences that most servers ignore, as Safe Browsing does,
// and does not allocate if there are none and nothing is escaped.
func canonical(rest string) (cleanPath, query string) {
	rest, _, _ = strings.Cut(rest, "#")
	if strings.ContainsFunc(rest, needsEscape) {
		rest = escapeOnce(rest)
	}
	dirty, _, _ := strings.Cut(rest, "?")
	switch cleanPath = path.Clean(cmp.Or(dirty, "/")); {
	case cleanPath == "/" || !strings.HasSuffix(dirty, "/"):
	case cleanPath == dirty[:len(dirty)-1]:
		cleanPath = dirty
	default:
		cleanPath += "/"
	}
	return cleanPath, rest[len(dirty):]
}

func needsEscape(c rune) bool { return c <= ' ' || c >= 0x7f || c == '#' || c == '%' }

// escapeOnce undoes all escapes, also nested ones, and then escapes what needs it.
func escapeOnce(text string) string {
	// One pass is enough, by looking back after each byte.
	plain := make([]byte, 0, len(text))
	for i := range len(text) {
		plain = append(plain, text[i])
		for n := len(plain); n >= 3 && plain[n-3] == '%'; n = len(plain) {
			if plain = link.AppendUnescaped(plain[:n-3], plain[n-3:]); len(plain) == n {
				break
			}
		}
	}
	const digits = "0123456789ABCDEF"
	escaped := make([]byte, 0, len(text))
	for _, c := range plain {
		if needsEscape(rune(c)) {
			escaped = append(escaped, '%', digits[c>>4], digits[c&15])
		} else {
			escaped = append(escaped, c)
		}
	}
	return string(escaped)
}
