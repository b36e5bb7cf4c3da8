package rules

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"hop/internal/link"
)

const (
	// ScanMark is the parameter that the URL in a QR code has.
	ScanMark = "qr"
	// maxForwarded is how much of a visitor's path and query is passed on, in bytes.
	maxForwarded = 4 << 10
	// maxParameters is how many of a visitor's parameters rules look at.
	maxParameters = 100
)

// IsScan reports whether a raw query has the ScanMark.
func IsScan(query []byte) bool {
	for pair := range bytes.SplitSeq(query, []byte("&")) {
		if string(pair) == ScanMark {
			return true
		}
	}
	return false
}

// appendDecoded appends a query's name or value as a server would read it.
func appendDecoded(dst, raw []byte) []byte {
	for {
		word, rest, more := bytes.Cut(raw, []byte("+"))
		if dst, raw = link.AppendUnescaped(dst, word), rest; !more {
			return dst
		}
		dst = append(dst, ' ')
	}
}

// hasParameter reports whether a raw query has name=value or, if only a name is wanted, that name.
func hasParameter(query []byte, wanted string) bool {
	name, value, exact := strings.Cut(wanted, "=")
	for n := 0; n < maxParameters && len(query) > 0; n++ {
		var pair []byte
		pair, query, _ = bytes.Cut(query, []byte("&"))
		if rawName, rawValue, _ := bytes.Cut(pair, []byte("=")); spells(rawName, name) && (!exact || spells(rawValue, value)) {
			return true
		}
	}
	return false
}

// spells reports whether a raw name or value stands for text.
func spells(raw []byte, text string) bool {
	if len(raw) < len(text) || len(raw) > len("%00")*len(text) {
		return false
	}
	var buffer [128]byte
	return string(appendDecoded(buffer[:0], raw)) == text
}

// TooLong reports whether a raw path and query are more than a link passes on.
// The target has no part in it, so the answer tells nothing of a secret one.
func TooLong(x *link.Extras, path, query []byte) bool {
	return len(path) > maxForwarded || (x.ForwardQuery && len(path)+len(query) > maxForwarded)
}

// Climbs reports whether a raw path could lead above the one that it is added to.
func Climbs(path []byte) bool {
	for part := range bytes.FieldsFuncSeq(link.AppendUnescaped(nil, path), func(r rune) bool { return r == '/' || r == '\\' || r == ';' }) {
		if string(part) == ".." {
			return true
		}
	}
	return false
}

// Forward returns a target with a visitor's raw path, which is empty or starts
// with a slash, and raw query, as far as the link forwards them. Both go after
// the target's own, so neither can change its host.
func Forward(x *link.Extras, target string, path, query []byte) string {
	if !x.ForwardPath || !link.IsWeb(target) {
		path = nil
	}
	if !x.ForwardQuery {
		query = nil
	}
	if len(path)+len(query) == 0 {
		return target
	}
	page, _, _ := strings.Cut(target, "#")
	base, own, hasQuery := strings.Cut(page, "?")
	out := append(make([]byte, 0, len(target)+len(path)+len(query)+2), base...)
	if len(path) > 0 {
		out = appendEscaped(bytes.TrimSuffix(out, []byte("/")), path)
	}
	separator := "?"
	if hasQuery {
		if out, separator = append(append(out, '?'), own...), "&"; own == "" || strings.HasSuffix(own, "&") {
			separator = ""
		}
	}
	var stored []string
	for pair := range strings.SplitSeq(own, "&") {
		stored = append(stored, nameIn([]byte(pair)))
	}
	slices.Sort(stored)
	for pair := range bytes.SplitSeq(query, []byte("&")) {
		if _, taken := slices.BinarySearch(stored, nameIn(pair)); taken || len(pair) == 0 || string(pair) == ScanMark {
			continue
		}
		out, separator = appendEscaped(append(out, separator...), pair), "&"
	}
	return string(append(out, target[len(page):]...))
}

// nameIn returns a pair's name in a form that is the same for all that some server takes for it.
func nameIn(pair []byte) string {
	name, _, _ := bytes.Cut(pair, []byte("="))
	name, _, _ = bytes.Cut(appendDecoded(nil, name), []byte("["))
	return strings.ToLower(string(name))
}

// appendEscaped leaves as they are all bytes that a browser would send so.
func appendEscaped(out, raw []byte) []byte {
	for _, c := range raw {
		if c <= ' ' || c >= 0x7f || strings.IndexByte(`"#<>\`, c) >= 0 {
			out = fmt.Appendf(out, "%%%02X", c)
		} else {
			out = append(out, c)
		}
	}
	return out
}
