package screen

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"hop/internal/link"
)

const (
	// maxEntries and maxFeed, in bytes, bound one feed.
	maxEntries = 5_000_000
	maxFeed    = 512 << 20
	maxLine    = 1 << 20
	// maxQueryParts is how many of a target's first parameters may make up a listed query.
	maxQueryParts = 32
)

// list is a feed's entries. It never changes once it has been read, and a nil list is empty.
type list struct {
	// marks has the digests of hosts, and of URLs in the form of pageOf.
	marks   map[uint64]mark
	entries int
}

type mark uint8

const (
	listed mark = 1 << iota
	// hasPages marks a host of which some URL is listed.
	hasPages
)

// pageOf returns a URL without what does not tell pages apart, and its query.
func pageOf(host, rest string) (page, query string) {
	path, query := canonical(rest)
	return host + "/" + strings.Trim(path, "/"), strings.TrimSuffix(query, "?")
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
	page, query := pageOf(host, rest)
	url := page + query
	for end, parts := len(page), 0; parts < maxQueryParts && end < len(url); parts++ {
		if l.marks[digest(url[:end])]&listed != 0 {
			return true
		}
		next := strings.IndexByte(url[end+1:], '&')
		if next < 0 {
			break
		}
		end += 1 + next
	}
	return l.marks[digest(url)]&listed != 0
}

func (l *list) add(entry string) {
	if l.marks[digest(entry)]&listed == 0 {
		l.marks[digest(entry)] |= listed
		l.entries++
	}
}

// readList reads hosts, a hosts file, URLs, or a table with a URL in each row.
func readList(r io.Reader) (*list, error) {
	limited := &io.LimitedReader{R: r, N: maxFeed + 1}
	lines := bufio.NewScanner(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLine)
	l := &list{marks: map[uint64]mark{}}
	var number, good, bad, firstBad int
	for lines.Scan() && l.entries <= maxEntries {
		number++
		switch line := strings.Trim(lines.Text(), " \t\u00a0,;"); {
		case line == "" || strings.ContainsRune("#!", rune(line[0])) || strings.HasPrefix(line, `"#`):
		case l.addLine(line):
			good++
		default:
			if bad++; bad == 1 {
				firstBad = number
			}
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("line %d is longer than %d bytes, so this is not a list with an entry on each line", number+1, maxLine)
	case err != nil:
		return nil, err
	case limited.N == 0 || l.entries > maxEntries:
		return nil, fmt.Errorf("a feed has at most %d entries and %d MiB; split it", maxEntries, maxFeed>>20)
	// A title and a header are no reason for doubt.
	case bad > 3+good/10 || (bad > 0 && good == 0):
		return nil, fmt.Errorf("%d of its %d lines are neither hosts nor URLs, first line %d", bad, good+bad, firstBad)
	case l.entries == 0:
		return nil, errors.New("it has no entries")
	}
	return l, nil
}

// addLine reports whether it understood the line.
func (l *list) addLine(line string) bool {
	if at := strings.Index(line, "://"); at >= 0 && !strings.ContainsAny(line[:at], "#/<={") {
		return l.addURL(urlAround(line, at))
	}
	line, _, _ = strings.Cut(strings.ReplaceAll(line, "\t", " "), " #")
	fields := strings.Fields(strings.Trim(line, `"`))
	if len(fields) == 0 {
		return false
	}
	if _, err := netip.ParseAddr(fields[0]); err == nil && len(fields) > 1 {
		// A hosts file also names the machine itself.
		return !slices.ContainsFunc(fields[1:], func(name string) bool {
			return strings.Contains(name, ".") && name != "0.0.0.0" && name != "localhost.localdomain" && !l.addHost(name)
		})
	}
	entry := strings.TrimSuffix(strings.TrimPrefix(fields[0], "||"), "^")
	if host, path, _ := strings.Cut(entry, "/"); path != "" {
		_, notRange := netip.ParsePrefix(entry)
		return len(fields) == 1 && notRange != nil && strings.Contains(host, ".") && l.addURL("https://"+entry)
	}
	return len(fields) == 1 && strings.ContainsAny(strings.Trim(entry, "*."), ".:") && l.addHost(entry)
}

// urlAround returns the URL whose :// is at an index. In a row of a table it ends
// as it starts: with a quote or a separator.
func urlAround(line string, at int) string {
	start, ends := strings.LastIndexAny(line[:at], "\",; \t")+1, "\t"
	if start > 0 {
		ends += line[start-1 : start]
	}
	url, _, _ := strings.Cut(line[start:], " #")
	if end := strings.IndexAny(url, ends); end >= 0 {
		return url[:end]
	}
	return url
}

func (l *list) addHost(typed string) bool {
	host, err := ParseHost(typed)
	if err == nil {
		l.add(host)
	}
	return err == nil
}

// feedSchemes are those that feeds list besides the web's.
var feedSchemes, _ = link.NewSchemes([]string{"ftp"})

func (l *list) addURL(raw string) bool {
	target, err := feedSchemes.ParseTarget(raw)
	host, rest := split(target.URL)
	if err != nil || host == "" {
		return false
	}
	page, query := pageOf(host, rest)
	l.add(page + query)
	l.marks[digest(host)] |= hasPages
	return true
}
