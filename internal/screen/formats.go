package screen

import (
	"bufio"
	"encoding/csv"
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
)

// readList reads hosts, a hosts file, an ad blocker's rules, URLs, or a table with a header.
func readList(r io.Reader) (*list, error) {
	limited := &io.LimitedReader{R: r, N: maxFeed + 1}
	lines := bufio.NewScanner(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLine)
	l := &list{marks: map[uint64]mark{}}
	var number, good int
	var rows table
	for lines.Scan() && l.entries <= maxEntries {
		number++
		// A spreadsheet pads rows with separators, and quotes comments.
		switch line := strings.Trim(lines.Text(), " \t\u00a0\r,;"); {
		case number == 1 && strings.Contains(line, "\r"):
			return nil, errors.New("line 1 has a carriage return within it; a feed is text whose lines end with LF or CRLF")
		case line == "" || (good == 0 && rows.readHeader(lines.Text())):
		case strings.ContainsRune("#!", rune(line[0])) || strings.HasPrefix(line, `"#`):
		case l.addEntry(rows.entry(lines.Text(), line)):
			good++
		default:
			if l.unread++; l.unread == 1 {
				l.firstUnread = number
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
	// A title is no reason for doubt, but an error page that names one URL is.
	case l.unread > 3+good/10 || (l.unread > 0 && l.unread >= good):
		return nil, fmt.Errorf("%d of its %d lines are neither hosts nor URLs, first line %d; a table needs a header that names a column url, domain or host",
			l.unread, good+l.unread, l.firstUnread)
	case l.entries == 0:
		return nil, errors.New("it has no entries")
	}
	return l, nil
}

// table finds the entry in each row. Only a header can tell a comma that ends a
// URL from one within it, so until one has been read each line is an entry.
type table struct {
	separator rune
	column    int
	buffer    bufio.Reader
}

func (t *table) cells(row string, separator rune) []string {
	t.buffer.Reset(strings.NewReader(row))
	r := csv.NewReader(&t.buffer)
	r.Comma, r.LazyQuotes, r.TrimLeadingSpace = separator, true, separator != '\t'
	cells, _ := r.Read() // a row that cannot be read has no entry
	return cells
}

// readHeader reports whether a line is a header, which URLhaus writes as a comment.
func (t *table) readHeader(line string) bool {
	for _, name := range []string{"url", "domain", "host"} {
		for _, separator := range ",;\t" {
			cells := t.cells(line, separator)
			if column := slices.IndexFunc(cells, func(cell string) bool { return strings.EqualFold(strings.Trim(cell, "# \u00a0"), name) }); column >= 0 {
				if len(cells) > 1 {
					t.separator, t.column = separator, column
				}
				return true
			}
		}
	}
	return false
}

// entry returns a row's entry or, for what is no row of a table, the bare line.
func (t *table) entry(row, bare string) string {
	if t.separator == 0 || !strings.ContainsRune(row, t.separator) {
		return strings.Trim(bare, `"`)
	}
	if cells := t.cells(row, t.separator); t.column < len(cells) {
		return strings.TrimSpace(cells[t.column])
	}
	return ""
}

// addEntry reports whether it understood the text.
func (l *list) addEntry(text string) bool {
	text, _, _ = strings.Cut(text, " #")
	if scheme, _, ok := strings.Cut(text, "://"); ok && !strings.ContainsAny(scheme, "./") {
		url, _, _ := strings.Cut(text, "\t")
		return l.addURL(url)
	}
	text, _, _ = strings.Cut(text, "\t#")
	fields := strings.Fields(text)
	if len(fields) > 1 {
		_, err := netip.ParseAddr(fields[0])
		return err == nil && l.addHostsLine(text)
	}
	if len(fields) == 0 {
		return false
	}
	if rule, ok := strings.CutPrefix(fields[0], "||"); ok {
		return l.addRule(rule)
	}
	// An ad blocker's exception blocks nothing.
	return strings.HasPrefix(fields[0], "@@") || l.addPlace(fields[0])
}

// addHostsLine leaves out the names that a hosts file has for the machine itself.
func (l *list) addHostsLine(line string) bool {
	line, _, _ = strings.Cut(line, "#")
	return !slices.ContainsFunc(strings.Fields(line)[1:], func(name string) bool {
		return strings.Contains(name, ".") && name != "0.0.0.0" && name != "localhost.localdomain" && !l.addHost(name)
	})
}

// pageOptions are those with which an ad blocker's rule stops a visit, and not just a part of a page.
var pageOptions = []string{"all", "doc", "document", "important"}

// addRule takes what follows the || of an ad blocker's rule. It leaves out one
// with a wildcard or a condition.
func (l *list) addRule(rule string) bool {
	if at := strings.LastIndexByte(rule, '$'); at >= 0 && !strings.HasSuffix(rule, "^") {
		for option := range strings.SplitSeq(rule[at+1:], ",") {
			if !slices.Contains(pageOptions, option) {
				return true
			}
		}
		rule = rule[:at]
	}
	return strings.Contains(rule, "*") || l.addPlace(strings.TrimRight(rule, "^|"))
}

// addPlace takes a host, or a URL without its scheme.
func (l *list) addPlace(place string) bool {
	host, _, isPage := strings.Cut(place, "/")
	if !isPage {
		return l.addHost(host)
	}
	_, notRange := netip.ParsePrefix(place)
	return notRange != nil && strings.Contains(host, ".") && l.addURL("https://"+place)
}

// addHost refuses a single word, which would block a top-level domain.
func (l *list) addHost(typed string) bool {
	host, err := ParseHost(typed)
	if err != nil || !strings.ContainsAny(host, ".:") || !strings.ContainsAny(typed, ".:") {
		return false
	}
	l.add(host)
	return true
}

// feedSchemes are those that feeds list besides the web's.
var feedSchemes, _ = link.NewSchemes([]string{"ftp"})

func (l *list) addURL(raw string) bool {
	target, err := feedSchemes.ParseTarget(raw)
	host, rest := split(target.URL)
	if err != nil || host == "" {
		return false
	}
	l.addPage(host, rest)
	return true
}
