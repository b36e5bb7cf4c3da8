package screen

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"hop/internal/link"
)

// maxHosts bounds the work of a visit, to which forwardQuery lets the visitor add addresses.
const maxHosts = 100

// recipientFields are the parameters of a mailto: URL that hold addresses.
var recipientFields = []string{"to", "cc", "bcc"}

// hostsIn returns the hosts that a target other than a web page leads to, or false if they are
// too many. The URL standard leaves them as they were typed, so each is read as a web host here.
func hostsIn(target string) (hosts []string, ok bool) {
	if hosts = namesIn(target); len(hosts) > maxHosts {
		return nil, false
	}
	for i, name := range hosts {
		hosts[i] = asHost(name)
	}
	return hosts, true
}

// namesIn returns a target's own host, and the domains of its addresses.
func namesIn(target string) (names []string) {
	if host, _ := split(target); host != "" {
		if names = []string{host}; !strings.HasPrefix(target, "mailto:") {
			return names
		}
	}
	path, query, _ := strings.Cut(target, "?")
	names = appendDomains(names, unescaped(path))
	for pair := range strings.SplitSeq(query, "&") {
		if name, value, _ := strings.Cut(pair, "="); slices.Contains(recipientFields, strings.ToLower(strings.TrimSpace(unescaped(name)))) {
			names = appendDomains(names, unescaped(value))
		}
	}
	return names
}

// appendDomains appends the domains in a list of addresses. Mail programs take more than any
// grammar allows, so these are the word after each @, and each later word that has a dot and is no mailbox.
func appendDomains(domains []string, addresses string) []string {
	parts := strings.Split(addresses, "@")[1:]
	for n, part := range parts {
		words := strings.FieldsFunc(part, endsHost)
		if n < len(parts)-1 && len(words) > 1 {
			words = words[:len(words)-1]
		}
		for i, word := range words {
			if i == 0 || strings.ContainsAny(word, ".。．｡") {
				domains = append(domains, strings.TrimPrefix(strings.ToLower(word), "ipv6:"))
			}
		}
	}
	return domains
}

func endsHost(r rune) bool {
	return unicode.IsSpace(r) || (r < utf8.RuneSelf && !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(".-_:", r))
}

// asHost returns a name that is no valid host as it is, since it can still lie in a listed domain.
func asHost(name string) string {
	if host, err := ParseHost(name); err == nil {
		return host
	}
	name, _, _ = strings.Cut(name, ":")
	return strings.Trim(name, ".")
}

func unescaped(text string) string { return string(link.AppendUnescaped(nil, []byte(text))) }
