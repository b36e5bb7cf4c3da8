package transfer

import (
	"encoding/csv"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"hop/internal/link"
	"hop/internal/manage"
)

func FuzzLinesAndCells(f *testing.F) {
	for _, seed := range []string{"a,\"b\r\n\"\"c\"\r\n\rd", "\"open\n\"Best\" deals, \"x\" \n", "0123456789\r\n"} {
		f.Add(seed)
	}
	lineEnd := regexp.MustCompile("\r\n?|\n")
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || strings.HasPrefix(text, byteOrderMark) || len(text) > maxCellLines {
			return
		}
		const limit = 4
		var got, want []string
		for lines := Lines(iotest.OneByteReader(strings.NewReader(text)), encoding.Nop, limit); lines.Scan(); {
			got = append(got, lines.Text())
		}
		plain := lineEnd.ReplaceAllString(text, "\n")
		for line := range strings.Lines(plain) {
			line = strings.TrimSuffix(line, "\n")
			want = append(want, line[:min(len(line), limit+1)])
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%q has the lines %q, want %q", text, got, want)
		}
		rows := splitCells(text, ",")
		r := csv.NewReader(strings.NewReader(plain))
		r.FieldsPerRecord = -1
		for cells, err := r.Read(); err == nil; cells, err = r.Read() {
			line, _ := r.FieldPos(0)
			if !slices.ContainsFunc(rows, func(row Row) bool { return row.Line == line && slices.Equal(row.cells, cells) }) {
				t.Fatalf("%q has the rows %+v, and encoding/csv finds %q on line %d", text, rows, cells, line)
			}
		}
	})
}

func FuzzDate(f *testing.F) {
	for _, seed := range []string{
		"2025-01-31T14:30:00+02:00", "31.1.25 2:30 pm", "Jan 31, 2025 at 14:30 UTC+1", "45688,5", "1738333800", "never",
		"2025-01-31T14:30:00+24:00", "2025-01-31 14:30 +2360",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		d := dateReader{order: DayFirst, zone: time.FixedZone("", 5*3600)}
		got, err := d.read(cell)
		if got == nil || err != nil || hasWildOffset(manage.Record{CreatedAt: got}) {
			return
		}
		// A record goes to the server as JSON, in a batch with others.
		text, err := json.Marshal(got)
		if err != nil {
			t.Fatalf("%q cannot be sent: %v", cell, err)
		}
		if again, err := d.read(strings.Trim(string(text), `"`)); err != nil || !again.Equal(*got) {
			t.Fatalf("%q gives %v, and that %v, %v", cell, got, again, err)
		}
	})
}

func FuzzValues(f *testing.F) {
	for _, seed := range []string{"''=1+1", "1,23,456.00", "['a', 'b']", "a|b;c", "-7", "@x\x00y, z"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		if safe := AsText(cell); fromText(safe) != cell || strings.IndexAny(safe, "=+-@\t\r") == 0 {
			t.Fatalf("%q is guarded as %q", cell, safe)
		}
		digits := strings.Join(strings.FieldsFunc(cell, func(r rune) bool { return r < '0' || r > '9' }), "")
		if n, err := readCount(cell); err == nil && n > 0 && !strings.HasPrefix(strings.TrimLeft(digits, "0"), strconv.FormatInt(n, 10)) {
			t.Fatalf("%q is counted as %d", cell, n)
		}
		if tags, err := link.ParseTags(strings.Split(cell, "\x00")); err == nil {
			if again := readTags(fromText(Trim(AsText(writeTags(tags))))); !slices.Equal(again, tags) {
				t.Fatalf("the tags %q come back as %q", tags, again)
			}
		}
	})
}

func FuzzFile(f *testing.F) {
	for _, seed := range []string{
		"Links\nURL;slug;tags;created;clicks\na.example;tea;x|y;24.3.2024;1.200\n\"open;\n", "https://a.example/,\r\nb.example,",
		"short url,long url,rules\nhttps://s.example/a,=b.example,\"[{\"\"url\"\":\"\"c.example\"\"}]\"",
		`{"url":"a.example","createdAt":"2024-03-04T00:00:00Z"}` + "\n\n{}x", "\xff\xfea\x00.\x00b\x00",
		`{"url":"a.example","rules":[{"from":"2024-03-04T00:00:00+24:00"}]}`, "url,created\na.example,2025-01-31 14:30 -2360", "\"Links\nURL;;;",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := openText(text, Options{})
		if err != nil {
			return
		}
		var written strings.Builder
		out, notTable := file.NewOutput(&written)
		links, line := 0, 0
		for row, err := range file.Rows {
			if err == nil {
				_, err = json.Marshal(row.Records)
			}
			if err == nil && notTable == nil {
				err = out.Write(row)
			}
			if err != nil || row.Line <= line || (row.Fault != "" && row.Records != nil) {
				t.Fatalf("%q has after line %d the row %+v, %v", text, line, row, err)
			}
			if line = row.Line; row.IsLink() {
				links++
			}
		}
		if links != file.Total {
			t.Fatalf("%q promises %d links and has %d", text, file.Total, links)
		}
	})
}
