package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strings"
	"unicode"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"hop/internal/api"
)

// maxLine is the longest line of input, in bytes of UTF-8.
const maxLine = 16 << 10

const notText = "not UTF-8 text; save the file as UTF-8, or as UTF-16 with a byte order mark"

// asUTF8 follows a byte order mark, and passes other input on as it is.
func asUTF8(input io.Reader) io.Reader {
	return transform.NewReader(input, encoding.BOMOverride(transform.Nop))
}

// line is one URL of many, and what became of it.
type line struct {
	Number int    `json:"line"`
	Input  string `json:"input"`
	api.BatchResult

	// halt is why the job cannot go on from here, which is not this URL's fault.
	halt error
}

func (l line) waiting() bool { return l.Status == 0 && l.halt == nil }

func asLines(urls []string) iter.Seq[line] {
	return func(yield func(line) bool) {
		for i, url := range urls {
			if !yield(line{Number: i + 1, Input: url}) {
				return
			}
		}
	}
}

// readLines yields the lines that are not blank, each as soon as it has ended.
// One that cannot be read as a URL comes with its result.
func readLines(input io.Reader) iter.Seq[line] {
	return func(yield func(line) bool) {
		reader := bufio.NewReader(asUTF8(input))
		var text []byte
		for number, previous := 1, byte(0); ; {
			b, err := reader.ReadByte()
			switch {
			case err != nil && !errors.Is(err, io.EOF):
				yield(line{Number: number, halt: err})
				return
			case b == '\n' && previous == '\r':
			case b == '\n' || b == '\r' || err != nil:
				if l := newLine(number, text); (l.Input != "" || l.Error != nil) && !yield(l) || err != nil {
					return
				}
				text, number = text[:0], number+1
			case len(text) <= maxLine:
				text = append(text, b)
			}
			previous = b
		}
	}
}

func newLine(number int, text []byte) line {
	// Files that were joined have byte order marks in their middle.
	invisible := func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' }
	l := line{Number: number, Input: strings.TrimFunc(string(text), invisible)}
	switch {
	case len(text) > maxLine:
		l.Input, l.Error = "", api.NewProblem(http.StatusBadRequest, fmt.Sprintf("this line is longer than the limit of %d bytes; give one URL a line", maxLine))
	case strings.ContainsAny(l.Input, "\x00\ufffd"): // which matches broken bytes too
		l.Error = api.NewProblem(http.StatusBadRequest, "this line is "+notText)
	case strings.Contains(l.Input, "\t"):
		// A URL parser would drop the tab, and join two columns into a wrong target.
		l.Error = api.NewProblem(http.StatusBadRequest, "this line has several columns; give only the URL, as with cut -f1")
	default:
		return l
	}
	l.Status = l.Error.Status
	return l
}
