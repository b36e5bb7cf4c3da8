package transfer

import (
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
)

const byteOrderMark = "\ufeff"

// Output writes a table back, in UTF-8, with a column of short URLs.
type Output struct {
	table  *table
	out    *csv.Writer
	column int
	// added is set unless the table has such a column already.
	added bool
}

// NewOutput returns an Output that takes each of the file's rows, in order.
func (f *File) NewOutput(w io.Writer) (*Output, error) {
	t := f.table
	if t == nil {
		return nil, errors.New("--output is for a table or a list of URLs, and this is JSON Lines")
	}
	o := &Output{table: t, out: csv.NewWriter(w), column: slices.IndexFunc(t.header, func(heading string) bool { return normal(heading) == "shorturl" })}
	if o.added = o.column < 0; o.added {
		o.column = len(t.header)
	}
	if t.delimiter != "" {
		o.out.Comma = rune(t.delimiter[0])
	}
	// Without its mark a spreadsheet would take the file for the encoding that it had.
	var first [1]byte
	if _, _ = f.data.ReadAt(first[:], 0); f.encoding != encoding.Nop || strings.IndexByte("\xef\xfe\xff", first[0]) >= 0 {
		if _, err := io.WriteString(w, byteOrderMark); err != nil {
			return nil, err
		}
	}
	if t.headerLine == 0 {
		return o, o.Write(Row{cells: t.header})
	}
	return o, nil
}

// Write adds a row. One that was refused gets no short URL.
func (o *Output) Write(row Row) error {
	cells := slices.Clone(row.cells)
	for i, cell := range cells {
		// Numbers, and telephone numbers, run nothing.
		if text := Trim(cell); fromText(text) == text && isFormula(text) && strings.Trim(text[1:], "0123456789 .,()-") != "" {
			cells[i] = AsText(text)
		}
	}
	if row.Line < o.table.headerLine {
		// A spreadsheet obeys a line such as "sep=;" only as it stands.
		return o.out.Write(cells)
	}
	for len(cells) < len(o.table.header) {
		cells = append(cells, "")
	}
	if o.added {
		cells = slices.Insert(cells, o.column, "")
	}
	switch cell := &cells[o.column]; {
	case row.Line == o.table.headerLine && o.added:
		*cell = "Short URL"
	case Trim(*cell) != "" && len(row.Results) > 0:
		// The cell has the row's own name, which a custom link must not replace.
		*cell = cmp.Or(row.Results[0].ShortURL, *cell)
	default:
		*cell = cmp.Or(row.ShortURL(), *cell)
	}
	return o.out.Write(cells)
}

// Flush comes after the last row.
func (o *Output) Flush() error {
	o.out.Flush()
	return o.out.Error()
}
