package transfer

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"hop/internal/manage"
)

// Options settle what a file leaves open. Every field may be zero.
type Options struct {
	// Encoding is a name such as windows-1252.
	Encoding  string
	DateOrder DateOrder
	// Zone is that of times without one. The default is UTC.
	Zone    *time.Location
	Columns Columns
}

// File is a table, a list of URLs or hop's JSON Lines.
type File struct {
	// Total is how many of its rows stand for links.
	Total    int
	data     *io.SectionReader
	options  Options
	encoding encoding.Encoding
	// table is nil for JSON Lines.
	table *table
}

// Open reads a file through once, so that whatever is wrong with all of it shows
// before any of it is imported.
func Open(ctx context.Context, data *io.SectionReader, options Options) (f *File, err error) {
	f = &File{data: data, options: options, encoding: encoding.Nop}
	if options.Encoding != "" {
		if f.encoding, err = htmlindex.Get(options.Encoding); err != nil {
			return nil, fmt.Errorf("--encoding: %.40q is not an encoding; use a name such as windows-1252, macintosh or shift_jis", options.Encoding)
		}
	}
	if !slices.Contains([]DateOrder{"", DayFirst, MonthFirst}, options.DateOrder) {
		return nil, errors.New("--date-order is dmy for day first, or mdy for month first")
	}
	if err := options.Columns.check(); err != nil {
		return nil, err
	}
	var start string
	for lines := f.lines(); start == "" && lines.Scan(); {
		start = Trim(lines.Text())
	}
	switch kind := http.DetectContentType([]byte(start)); {
	case kind == "application/zip", kind == "application/x-gzip", strings.HasPrefix(start, "\xd0\xcf\x11\xe0"):
		return nil, errors.New("this is a workbook or an archive; save it as CSV, or unpack it")
	case strings.Contains(start, "\x00"):
		return nil, errors.New("this is not text in UTF-8; save it as CSV in UTF-8, or give its encoding, such as --encoding utf-16le")
	case start == "[" || start == "{" || strings.HasPrefix(start, "[{"):
		return nil, errors.New("this is one JSON document; give one link on each line, as `jq -c '.[]'` does")
	case !strings.HasPrefix(start, "{"):
		if f.table, err = f.layOut(); err != nil {
			return nil, err
		}
	}
	return f, f.survey(ctx)
}

func (f *File) lines() *bufio.Scanner {
	return Lines(io.NewSectionReader(f.data, 0, f.data.Size()), f.encoding, MaxRow)
}

// raw yields every row, unread, and whether it stands for a link.
func (f *File) raw(yield func(Row, bool) bool) error {
	lines := f.lines()
	if f.table != nil {
		for row := range cellRows(lines, f.table.delimiter) {
			if !yield(row, f.table.isLink(row)) {
				break
			}
		}
		return lines.Err()
	}
	for number := 1; lines.Scan(); number++ {
		row := Row{Line: number, cells: []string{Trim(lines.Text())}}
		if len(lines.Bytes()) > MaxRow {
			row.Fault = tooLong
		}
		if !yield(row, row.cells[0] != "") {
			break
		}
	}
	return lines.Err()
}

func notUTF8(cell string) bool { return !utf8.ValidString(cell) }

// survey counts the rows, checks the encoding, and settles the order of dates.
func (f *File) survey(ctx context.Context) error {
	var broken, accented, firstBroken int
	var openDate string
	votes := map[DateOrder]int{}
	err := f.raw(func(row Row, isLink bool) bool {
		if !isLink {
			return true
		}
		if f.Total++; slices.ContainsFunc(row.cells, notUTF8) {
			broken, firstBroken = broken+1, cmp.Or(firstBroken, row.Line)
		} else if slices.ContainsFunc(row.cells, func(cell string) bool { return len(cell) != utf8.RuneCountInString(cell) }) {
			accented++
		}
		for i := 0; f.table != nil && i < min(len(row.cells), len(f.table.fields)); i++ {
			if !slices.Contains(dateFields, f.table.fields[i]) {
				continue
			}
			if order, matters := orderOf(Trim(row.cells[i])); order != "" {
				votes[order]++
			} else if matters && openDate == "" {
				openDate = fmt.Sprintf("line %d: %.40q", row.Line, Trim(row.cells[i]))
			}
		}
		return ctx.Err() == nil
	})
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	// A few broken rows among many good ones are reported one by one.
	if broken > 0 && 10*broken >= accented {
		return fmt.Errorf("line %d is not UTF-8; save the file as UTF-8, or give its encoding, such as --encoding windows-1252", firstBroken)
	}
	order := f.options.DateOrder
	for only := range votes {
		if len(votes) == 1 {
			order = cmp.Or(order, only)
		}
	}
	if order == "" && (openDate != "" || len(votes) > 1) {
		return fmt.Errorf("%s could have the day or the month first; say which with --date-order dmy or --date-order mdy", cmp.Or(openDate, "the dates disagree, so each"))
	}
	if f.table != nil {
		f.table.dates = dateReader{order: order, zone: cmp.Or(f.options.Zone, time.UTC)}
	}
	return nil
}

// Rows yields the file's rows. Those that stand for no link have neither Records nor a Fault.
func (f *File) Rows(yield func(Row, error) bool) {
	more := true
	err := f.raw(func(row Row, isLink bool) bool {
		switch {
		case !isLink:
			row.Fault = ""
		case row.Fault != "":
		case slices.ContainsFunc(row.cells, notUTF8):
			row.Fault = "this row is not UTF-8, as the rest of the file is"
		case f.table != nil:
			f.table.read(&row)
		default:
			row.Records = make([]manage.Record, 1)
			if err := decodeStrictly(row.cells[0], &row.Records[0]); err != nil {
				row.Records, row.Fault = nil, fmt.Sprintf("this is not a link as hop exports it: %.200s", strings.TrimPrefix(err.Error(), "json: "))
			}
		}
		if slices.ContainsFunc(row.Records, hasWildOffset) {
			row.Records, row.Fault = nil, "a time in this row is 24 hours or more from UTC; write it like 2025-01-31T14:30:00+02:00"
		}
		more = yield(row, nil)
		return more
	})
	if err != nil && more {
		yield(Row{}, err)
	}
}

// hasWildOffset finds a time that Go reads but cannot write, which would fail the record's whole batch.
func hasWildOffset(r manage.Record) bool {
	times := []*time.Time{r.CreatedAt, r.UpdatedAt, r.StartsAt, r.ExpiresAt}
	for _, rule := range r.Rules {
		times = append(times, rule.From, rule.Until)
	}
	return slices.ContainsFunc(times, func(t *time.Time) bool {
		if t == nil {
			return false
		}
		_, offset := t.Zone()
		return max(offset, -offset) >= 24*60*60
	})
}

// Ignored returns the headings of the columns that are not imported.
func (f *File) Ignored() (headings []string) {
	for i := 0; f.table != nil && i < len(f.table.fields); i++ {
		if heading := Trim(f.table.header[i]); f.table.fields[i] == "" && heading != "" {
			headings = append(headings, heading)
		}
	}
	return headings
}
