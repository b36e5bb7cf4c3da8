package screen

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"hop/internal/link"
)

// recipientFields are the parameters of a mailto: URL that hold addresses.
var recipientFields = []string{"to", "cc", "bcc"}

// hostsIn returns the hosts that a target other than a web page leads to: its own, and the domains
// of its addresses. The URL standard leaves these as they were typed, so each is read as a web host here.
func hostsIn(target string) (hosts []string) {
	if host, _ := split(target); host != "" {
		if hosts = []string{asHost(host)}; !strings.HasPrefix(target, "mailto:") {
			return hosts
		}
	}
	path, query, _ := strings.Cut(target, "?")
	hosts = appendDomains(hosts, unescaped(path))
	for pair := range strings.SplitSeq(query, "&") {
		if name, value, _ := strings.Cut(pair, "="); slices.Contains(recipientFields, strings.ToLower(strings.TrimSpace(unescaped(name)))) {
			hosts = appendDomains(hosts, unescaped(value))
		}
	}
	return hosts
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
			if host := asHost(strings.TrimPrefix(strings.ToLower(word), "ipv6:")); i == 0 || strings.Contains(host, ".") {
				domains = append(domains, host)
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
