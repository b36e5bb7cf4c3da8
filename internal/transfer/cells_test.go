package transfer

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

// awkwardText is made of what means something to a table or a spreadsheet.
var awkwardText = rapid.StringOfN(rapid.RuneFrom([]rune("ab茶 \"',;|\t\n=+-@[]")), 0, 8, -1)

func splitCells(text, delimiter string) []Row {
	return slices.Collect(cellRows(Lines(strings.NewReader(text), encoding.Nop, MaxRow), delimiter))
}

func TestCellsAreThoseThatEncodingCSVWrote(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		delimiter := rapid.SampledFrom(delimiters).Draw(t, "delimiter")
		want := rapid.SliceOf(rapid.SliceOfN(awkwardText, 1, 5)).Draw(t, "rows")
		var text strings.Builder
		w := csv.NewWriter(&text)
		w.Comma, w.UseCRLF = rune(delimiter[0]), rapid.Bool().Draw(t, "CRLF")
		if err := w.WriteAll(want); err != nil {
			t.Fatal(err)
		}
		rows, line := splitCells(text.String(), delimiter), 1
		if len(rows) != len(want) {
			t.Fatalf("%q has %d rows, want %d", text.String(), len(rows), len(want))
		}
		for i, row := range rows {
			if row.Fault != "" || row.Line != line || !slices.Equal(row.cells, want[i]) {
				t.Fatalf("row %d is %+v, want %q on line %d", i, row, want[i], line)
			}
			line += 1 + strings.Count(strings.Join(want[i], ""), "\n")
		}
	})
}

func TestABrokenRowCostsOnlyItself(t *testing.T) {
	for text, want := range map[string]string{
		"a,\"open\nb,c\n":                      `1 fault, 2 ["b" "c"]`,
		"a,\"open\nb,\"c\"\nd,e":               `1 fault, 2 ["b" "c"], 3 ["d" "e"]`,
		"\"Best\" deals,5\" disk\n":            `1 ["\"Best\" deals" "5\" disk"]`,
		"a, \"b,c\" ,d":                        `1 ["a" "b,c" "d"]`,
		strings.Repeat("x", 3*MaxRow) + "\nb,": `1 fault, 2 ["b" ""]`,
	} {
		var got []string
		for _, row := range splitCells(text, ",") {
			if row.Fault != "" {
				got = append(got, fmt.Sprint(row.Line, " fault"))
			} else {
				got = append(got, fmt.Sprintf("%d %q", row.Line, row.cells))
			}
		}
		if got := strings.Join(got, ", "); got != want {
			t.Errorf("%.40q gives %.200s, want %s", text, got, want)
		}
	}
}

func TestLinesDoNotDependOnEndingsEncodingOrReads(t *testing.T) {
	const limit = 12
	encodings := []encoding.Encoding{encoding.Nop, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM)}
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune("ab 茶🍕")), 0, 10, -1), 1, 8).Draw(t, "lines")
		ending := rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "ending")
		text := strings.Join(want, ending)
		if want[len(want)-1] == "" || rapid.Bool().Draw(t, "ended") {
			text += ending
		}
		saved, err := rapid.SampledFrom(encodings).Draw(t, "encoding").NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		for i, line := range want {
			want[i] = line[:min(len(line), limit+1)]
		}
		var got []string
		for lines := Lines(iotest.OneByteReader(strings.NewReader(saved)), encoding.Nop, limit); lines.Scan(); {
			got = append(got, lines.Text())
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%q gives %q, want %q", saved, got, want)
		}
	})
}

func TestAsTextIsNoFormulaAndCanBeUndone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cell := awkwardText.Draw(t, "cell")
		if safe := AsText(cell); strings.IndexAny(safe, "=+-@\t\r") == 0 || fromText(safe) != cell {
			t.Fatalf("%q is written as %q, and read as %q", cell, safe, fromText(safe))
		}
	})
}
