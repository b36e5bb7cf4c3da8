package link

import "strings"

// plainTarget recognises the usual URL, which the standard would leave exactly
// as it is. Parsing it would be an eighth of the work of a batch.
func plainTarget(raw string) (t Target, ok bool) {
	rest, ok := strings.CutPrefix(raw, "https://")
	slash := strings.IndexByte(rest, '/')
	if !ok || slash < 0 {
		return t, false
	}
	t = Target{URL: raw, Host: rest[:slash], Path: rest[slash:]}
	if end := strings.IndexAny(t.Path, "?#"); end >= 0 {
		t.Path = t.Path[:end]
	}
	// A host whose last label starts with a digit may be an address.
	last := t.Host[strings.LastIndexByte(t.Host, '.')+1:]
	return t, last != "" && last[0] >= 'a' && !strings.Contains(t.Host, "--") && !strings.Contains("."+t.Host, "..") &&
		hostBytes.hasAll(t.Host) && plainBytes.hasAll(rest[slash:]) &&
		!strings.Contains(t.Path, "/.") && !strings.Contains(t.Path, "/%2")
}

type byteSet [256]bool

var (
	hostBytes  = newByteSet("abcdefghijklmnopqrstuvwxyz0123456789.-")
	plainBytes = newByteSet("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~!$&()*+,;=:@/?#%")
)

func newByteSet(members string) *byteSet {
	var set byteSet
	for _, c := range []byte(members) {
		set[c] = true
	}
	return &set
}

func (s *byteSet) hasAll(text string) bool {
	for _, c := range []byte(text) {
		if !s[c] {
			return false
		}
	}
	return true
}
