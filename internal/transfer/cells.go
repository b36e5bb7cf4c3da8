package transfer

import (
	"bufio"
	"fmt"
	"iter"
	"strings"
)

// maxCellLines is how many lines one row can take.
const maxCellLines = 1100

// cellRows yields each row with its Line and cells, or a Fault. A delimiter of ""
// makes one cell of a line. encoding/csv would let one stray quote take all the
// following rows with it, where here it costs only its own.
func cellRows(lines *bufio.Scanner, delimiter string) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		var ahead []string
		peek := func(i int) (string, bool) {
			if i == len(ahead) && lines.Scan() {
				ahead = append(ahead, lines.Text())
			}
			if i == len(ahead) {
				return "", false
			}
			return ahead[i], true
		}
		for number, width := 1, 1; ; {
			text, ok := peek(0)
			if !ok {
				return
			}
			s := splitter{delimiter: delimiter, cells: make([]string, 0, width)}
			row, used, whole := Row{Line: number}, 1, s.add(text)
			for size := len(text); whole && s.open; used++ {
				next, ok := peek(used)
				size += len(next)
				whole = ok && used < maxCellLines && size <= MaxRow && s.add(next)
			}
			switch row.cells = s.cells; {
			case len(text) > MaxRow:
				row.cells, row.Fault, used = nil, tooLong, 1
			case !whole:
				row.cells, row.Fault, used = []string{text}, `a cell opens a quote (") and does not close it`, 1
			}
			if ahead, number, width = ahead[used:], number+used, len(s.cells); !yield(row) {
				return
			}
		}
	}
}

var tooLong = fmt.Sprintf("this row is longer than the limit of %d KiB", MaxRow>>10)

// splitter takes one row apart.
type splitter struct {
	delimiter string
	cells     []string
	// open is set while the last line has ended within quotes, and quoted has that cell so far.
	open   bool
	quoted strings.Builder
}

// add takes the row's next line, and reports whether it can be that.
func (s *splitter) add(line string) bool {
	for more := true; more; {
		continued, whole := s.open, line
		if s.open {
			s.quoted.WriteByte('\n')
		} else if line, s.open = strings.CutPrefix(strings.TrimLeft(line, " "), `"`); s.open {
			s.quoted.Reset()
		}
		if s.open {
			if line = s.unquote(line); s.open {
				return true
			}
			var junk string
			if junk, line, more = s.cut(line); Trim(junk) == "" {
				s.cells = append(s.cells, s.quoted.String())
				continue
			} else if continued {
				return false
			}
			// The quotes are part of the text, as in: "Best" deals.
		}
		var cell string
		cell, line, more = s.cut(whole)
		s.cells = append(s.cells, cell)
	}
	return true
}

// unquote reads up to the closing quote, and returns what follows it.
func (s *splitter) unquote(line string) string {
	for {
		text, rest, found := strings.Cut(line, `"`)
		if s.quoted.WriteString(text); !found {
			return ""
		}
		if line, s.open = strings.CutPrefix(rest, `"`); !s.open {
			return rest
		}
		s.quoted.WriteByte('"')
	}
}

func (s *splitter) cut(text string) (cell, rest string, more bool) {
	if s.delimiter == "" {
		return text, "", false
	}
	return strings.Cut(text, s.delimiter)
}

// isFormula also holds for a text that looks like a guarded formula, so that a guard can be undone.
func isFormula(cell string) bool {
	cell = strings.TrimLeft(cell, "'")
	return cell != "" && strings.IndexByte("=+-@\t\r", cell[0]) >= 0
}

// AsText keeps a spreadsheet from reading a cell as a formula.
func AsText(cell string) string {
	if isFormula(cell) {
		return "'" + cell
	}
	return cell
}

// fromText is the inverse of AsText.
func fromText(cell string) string {
	if isFormula(cell) {
		return strings.TrimPrefix(cell, "'")
	}
	return cell
}
