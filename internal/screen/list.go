package screen

import (
	"hash/maphash"
	"strings"
)

// list is a feed's entries. It never changes once it has been read, and a nil list is empty.
type list struct {
	// marks has the digests of hosts, and of URLs as addPage writes them.
	marks   map[uint64]mark
	entries int
	// unread counts the lines that were not understood.
	unread, firstUnread int
}

type mark uint8

const (
	listed mark = 1 << iota
	// hasPages marks a host of which some URL is listed.
	hasPages
)

// pageOf returns what follows a host, without what does not tell pages apart.
func pageOf(rest string) (path, query string) {
	path, query = canonical(rest)
	return strings.Trim(path, "/"), strings.TrimPrefix(query, "?")
}

func (l *list) add(entry string) {
	if l.marks[digest(entry)]&listed == 0 {
		l.marks[digest(entry)] |= listed
		l.entries++
	}
}

func (l *list) addPage(host, rest string) {
	path, query := pageOf(rest)
	entry := host + "/" + path + "?"
	if query != "" {
		entry += query + "&"
	}
	l.add(entry)
	l.marks[digest(host)] |= hasPages
}

// hasHost reports whether a host is listed as a whole.
func (l *list) hasHost(host string) bool {
	return l != nil && anyParent(host, func(h string) bool { return l.marks[digest(h)]&listed != 0 })
}

// has also finds a listed URL to which parameters have been added.
func (l *list) has(host, rest string) bool {
	if l == nil {
		return false
	}
	var own mark
	if anyParent(host, func(h string) bool {
		m := l.marks[digest(h)]
		if len(h) == len(host) {
			own = m
		}
		return m&listed != 0
	}) {
		return true
	}
	if own&hasPages == 0 {
		return false
	}
	var entry maphash.Hash
	entry.SetSeed(seed)
	listedWith := func(parts ...string) bool {
		for _, part := range parts {
			_, _ = entry.WriteString(part) // never fails
		}
		return l.marks[entry.Sum64()]&listed != 0
	}
	path, query := pageOf(rest)
	found := listedWith(host, "/", path, "?")
	for !found && query != "" {
		var parameter string
		parameter, query, _ = strings.Cut(query, "&")
		found = listedWith(parameter, "&")
	}
	return found
}
