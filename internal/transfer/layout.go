package transfer

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"hop/internal/link"
)

// headerWithin is how many lines from the top a header is looked for.
const headerWithin = 50

var delimiters = []string{",", ";", "\t", "|"}

// top returns a file's first rows as a delimiter splits them.
func (f *File) top(delimiter string) (rows []Row) {
	for row := range cellRows(f.lines(), delimiter) {
		if row.Line > headerWithin {
			break
		}
		rows = append(rows, row)
	}
	return rows
}

// layOut finds a table's delimiter and header: those that match the most columns.
func (f *File) layOut() (*table, error) {
	var best *table
	for _, delimiter := range append([]string{""}, delimiters...) {
		amongLinks := false
		for _, row := range f.top(delimiter) {
			t := &table{delimiter: delimiter, headerLine: row.Line, header: row.cells, fields: f.options.Columns.match(row.cells)}
			if t.fields == nil && slices.ContainsFunc(row.cells, isURL) && best != nil {
				break
			}
			// There, one word such as "link" is a value or a subheading, and must not hide the rows above it.
			amongLinks = amongLinks || slices.ContainsFunc(row.cells, func(cell string) bool { return strings.Contains(cell, "://") && isURL(cell) })
			if t.fields != nil && (!amongLinks || t.matched() > 1) && (best == nil || t.beats(best)) {
				best = t
			}
		}
	}
	for field, heading := range f.options.Columns {
		if heading != "" && (best == nil || !slices.Contains(best.fields, field)) {
			return nil, fmt.Errorf("--column %s=%s: the file has no header with that column and one for the target", field, heading)
		}
	}
	if best == nil {
		return f.layOutList()
	}
	return best, nil
}

func (t *table) matched() int {
	return len(slices.DeleteFunc(slices.Clone(t.fields), func(f Field) bool { return f == "" }))
}

// beats reports whether t has the likelier header.
func (t *table) beats(other *table) bool {
	switch {
	case t.matched() != other.matched():
		return t.matched() > other.matched()
	case t.headerLine == other.headerLine:
		return len(t.fields) > len(other.fields)
	}
	// The upper one is a title such as "Links".
	return t.matched() == 1 && t.headerLine > other.headerLine && !slices.ContainsFunc(t.header, isURL)
}

func isURL(cell string) bool {
	_, err := link.Schemes{}.ParseTarget(Trim(cell))
	return err == nil
}

// layOutList accepts a file without a header if it cannot be anything but a list of URLs.
func (f *File) layOutList() (*table, error) {
	list := &table{header: []string{"URL"}, fields: []Field{url}}
	lines := slices.DeleteFunc(f.top(""), func(row Row) bool { return !list.isLink(row) })
	urls := slices.DeleteFunc(slices.Clone(lines), func(row Row) bool { return row.Fault != "" || !isURL(strings.TrimRight(Trim(row.cells[0]), ",;")) })
	if len(lines) == 0 {
		return nil, errors.New("the file is empty")
	}
	if len(urls) == 0 {
		return nil, errors.New(`no column of targets was found; give it the heading "URL", or name it with --column url=HEADING`)
	}
	for _, delimiter := range delimiters {
		rows := slices.DeleteFunc(f.top(delimiter), func(row Row) bool {
			return !slices.ContainsFunc(urls, func(url Row) bool { return url.Line == row.Line })
		})
		if len(rows) == 0 || slices.ContainsFunc(rows, func(row Row) bool { return len(row.cells) < 2 }) {
			continue
		}
		if slices.ContainsFunc(rows, func(row Row) bool { return Trim(strings.Join(row.cells[1:], "")) != "" }) {
			return nil, fmt.Errorf(`every line has %q in it, and no known header says whether that separates columns; add a first line with their names ("URL" for the targets), or name that column with --column url=HEADING`, delimiter)
		}
		list.delimiter = delimiter
	}
	return list, nil
}
