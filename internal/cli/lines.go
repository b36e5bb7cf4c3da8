package cli

import (
	"fmt"
	"io"
	"iter"
	"net/http"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"hop/internal/api"
	"hop/internal/transfer"
)

// maxLine is the longest line of input, in bytes of UTF-8.
const maxLine = 16 << 10

const notText = "not UTF-8 text; save the file as UTF-8, or as UTF-16 with a byte order mark"

// asUTF8 follows a byte order mark, and passes other input on as it is.
func asUTF8(input io.Reader) io.Reader {
	return transform.NewReader(input, unicode.BOMOverride(transform.Nop))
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
		lines, number := transfer.Lines(input, encoding.Nop, maxLine), 1
		for ; lines.Scan(); number++ {
			if l := newLine(number, lines.Bytes()); (l.Input != "" || l.Error != nil) && !yield(l) {
				return
			}
		}
		if err := lines.Err(); err != nil {
			yield(line{Number: number, halt: err})
		}
	}
}

func newLine(number int, text []byte) line {
	l := line{Number: number, Input: transfer.Trim(string(text))}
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
