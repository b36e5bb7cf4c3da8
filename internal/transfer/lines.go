package transfer

import (
	"bufio"
	"bytes"
	"io"
	"strings"
	"unicode"

	"golang.org/x/text/encoding"
	byteorder "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxRow is the longest row, in bytes of UTF-8.
const MaxRow = 256 << 10

// Lines reads lines that end in LF, CRLF or CR. A byte order mark overrules the
// encoding. Of a line that is longer than limit, one byte more than that is kept.
func Lines(input io.Reader, from encoding.Encoding, limit int) *bufio.Scanner {
	lines := bufio.NewScanner(transform.NewReader(input, byteorder.BOMOverride(from.NewDecoder())))
	lines.Buffer(make([]byte, 0, 64<<10), 2*limit+64<<10)
	var afterCR, cut bool
	lines.Split(func(data []byte, atEOF bool) (skip int, line []byte, err error) {
		for skip < len(data) {
			if afterCR && data[skip] == '\n' {
				skip++
			}
			afterCR, line = false, data[skip:]
			end := bytes.IndexAny(line, "\r\n")
			switch {
			case end >= 0:
				afterCR, line, skip = line[end] == '\r', line[:end], skip+end+1
			case cut || len(line) > limit || (atEOF && len(line) > 0):
				skip = len(data)
			default:
				return skip, nil, nil
			}
			wasCut := cut
			if cut = end < 0; !wasCut {
				return skip, line[:min(len(line), limit+1)], nil
			}
		}
		return skip, nil, nil
	})
	return lines
}

// Trim takes off spaces, and what cannot be seen. Files that were joined have byte order marks in their middle.
func Trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' || r == '\x1a' })
}
