package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"golang.org/x/term"

	"hop/internal/link"
)

// printer writes results, for people or as JSON.
type printer struct {
	out  io.Writer
	json bool
	// width is the terminal's, or zero if out is not one.
	width int
}

func newPrinter(out *os.File, json bool) printer {
	width, _, _ := term.GetSize(int(out.Fd()))
	return printer{out, json, max(width, 0)}
}

// result prints one line: text for people, or value as JSON.
func (p printer) result(text string, value any) error {
	if p.json {
		return p.encode(value, "")
	}
	_, err := fmt.Fprintln(p.out, link.Printable(text))
	return err
}

// done tells people of a success that has no value to show.
func (p printer) done(text string) error {
	if p.json {
		return nil
	}
	return p.result(text, nil)
}

// printJSON prints a value that stands alone.
func (p printer) printJSON(value any) error { return p.encode(value, "  ") }

func (p printer) encode(value any, indent string) error {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	// The encoder escapes only those controls that come before the space.
	escaped := make([]byte, 0, data.Len())
	for _, r := range data.String() {
		if r > '~' && link.Steers(r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = append(escaped, string(r)...)
		}
	}
	_, err := p.out.Write(escaped)
	return err
}

// localTime is empty for nil.
func localTime(t *time.Time, layout string) string {
	if t == nil {
		return ""
	}
	return t.Local().Format(layout)
}

// exactTime is the layout for a time whose hour matters.
const exactTime = time.DateTime + " MST"

func counted(n int64, one, many string) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(n), one, many)
}
