package transfer

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"hop/internal/manage"
)

func openText(text string, options Options) (*File, error) {
	return Open(context.Background(), io.NewSectionReader(strings.NewReader(text), 0, int64(len(text))), options)
}

// readText describes each record, fault and note of a file, or its refusal, with ' for quotes.
func readText(t rapid.TB, text string, options Options) string {
	file, err := openText(text, options)
	if err != nil {
		return "refused: " + err.Error()
	}
	var said []string
	for row, err := range file.Rows {
		if err != nil {
			t.Fatal(err)
		}
		if row.Fault != "" {
			said = append(said, fmt.Sprintf("line %d: %s", row.Line, row.Fault))
		}
		for _, r := range row.Records {
			text, _ := json.Marshal(r)
			said = append(said, strings.ReplaceAll(string(text), `"`, "'"))
		}
		said = append(said, row.Notes...)
	}
	return strings.Join(said, " ")
}

func TestAFileAsPeopleSaveItReadsLikeACleanOne(t *testing.T) {
	const want = `{'code':'tea','url':'https://a.example/?q=1,2','title':'Thé; \'vert\'','tags':['x','y'],'clicks':1200,'createdAt':'2024-03-04T00:00:00Z'} ` +
		`{'url':'b.example','createdAt':'2024-03-24T00:00:00Z'}`
	rapid.Check(t, func(t *rapid.T) {
		either := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
		dates := strings.Split(either("2024-03-04|2024-03-24", "3/4/2024|3/24/2024", "04/03/24|24/03/24", "4.3.2024|24.3.2024", "Mar 4, 2024|Mar 24, 2024"), "|")
		columns := rapid.Permutation([][]string{
			{either("Long URL", "long_url", " DESTINATION ", "Link"), "https://a.example/?q=1,2", " b.example "},
			{either("slug", "Back-half", "keyword"), "tea", ""},
			{"Title", `Thé; "vert"`, ""},
			{either("Tags", "labels"), either("x, y", "x|y"), ""},
			{either("Clicks", "Engagements Max History (2024)"), either("1200", "1,200", "1.200"), either("", "-", "NULL")},
			{either("Created", "created_at"), dates[0], dates[1]},
			{"Owner", "Kim", "Link"},
		}).Draw(t, "columns")
		var text strings.Builder
		w := csv.NewWriter(&text)
		w.Comma, w.UseCRLF = rune(either(delimiters...)[0]), rapid.Bool().Draw(t, "CRLF")
		rows := [][]string{{either("", "Links", "Our links, 2024", "https://old.example/report")}}
		for i := range 3 {
			var row []string
			for _, column := range columns {
				row = append(row, column[i])
			}
			rows = append(rows, make([]string, rapid.IntRange(0, len(columns)).Draw(t, "gap")), row)
		}
		if err := w.WriteAll(rows); err != nil {
			t.Fatal(err)
		}
		saved, _ := rapid.SampledFrom([]encoding.Encoding{encoding.Nop, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)}).Draw(t, "encoding").NewEncoder().String(text.String())
		if got := readText(t, saved, Options{}); got != want {
			t.Fatalf("%q gives\n%s, want\n%s", text.String(), got, want)
		}
	})
}

func TestFilesThatInviteAMisreading(t *testing.T) {
	const a = `{'url':'https://a.example/'}`
	for name, c := range map[string]struct {
		text    string
		options Options
		want    string
	}{
		"a title that is a heading": {text: "Links;\nChannel;URL\nmail;https://a.example/", want: a},
		"a heading within a list":   {text: "https://a.example/\nLinks\nhttps://a.example/", want: a + ` {'url':'Links'} ` + a},
		"two files joined":          {text: "URL,Owner\nhttps://a.example/,Kim\n\ufeffURL,Owner\nhttps://a.example/,Lee", want: a + " " + a},
		"a list with commas":        {text: "https://a.example/\nb.example/1,2", want: a + ` {'url':'b.example/1,2'}`},
		"a list with empty columns": {text: "https://a.example/;;\n;;\n", want: a},
		"no value":                  {text: "Short link,Custom link,Alias,URL,Active,Fallback URL\nn/a,[],-,https://a.example/,NULL,NULL", want: a},
		"names like no value":       {text: "Alias,Code,URL\nna,,a.example\n,null,a.example", want: `{'code':'na','anyCase':true,'url':'a.example'} {'code':'null','url':'a.example'}`},
		"a list of custom links": {
			text: "Link;Custom bitlinks;Long URL;Clicks\ns.example/1;['s.example/b', 't.example/c'];a.example;5",
			want: `{'shortUrl':'s.example/1','domain':'s.example','url':'a.example','clicks':5} {'shortUrl':'s.example/b','domain':'s.example','url':'a.example'} {'shortUrl':'t.example/c','domain':'t.example','url':'a.example'}`,
		},
		"a code that lost its zeros": {
			text: "shortUrl,slashtag,destination\ns.example/007,7,a.example",
			want: `{'shortUrl':'s.example/007','domain':'s.example','url':'a.example'} imported as s.example/007, and not as "7"`,
		},
		"a limit that is used up": {text: "longUrl,maxVisits,visits\na.example,5,7", want: `{'url':'a.example','maxClicks':5,'spentClicks':5,'clicks':7}`},
		"a password":              {text: "URL,Password\na.example,sesame\nhttps://a.example/,no", want: `{'url':'a.example','restriction':'a password'} ` + a},
		"a chosen column":         {"Ziel,Clicks (week),Clicks (total),Code\na.example,1,9,SALE", Options{Columns: Columns{url: "ziel", clicks: "Clicks (total)", code: ""}}, `{'url':'a.example','clicks':9}`},
		"a chosen order":          {"URL,Created\na.example,01/02/2025", Options{DateOrder: DayFirst}, `{'url':'a.example','createdAt':'2025-02-01T00:00:00Z'}`},
		"a chosen encoding":       {"URL,Title\na.example,caf\xe9", Options{Encoding: "windows-1252"}, `{'url':'a.example','title':'café'}`},
	} {
		if got := readText(t, c.text, c.options); got != c.want {
			t.Errorf("%s gives\n%s, want\n%s", name, got, c.want)
		}
	}
}

func TestRefusalsNameTheCauseAndTheWayOut(t *testing.T) {
	for text, want := range map[string]string{
		"URL,Created\na.example,01/02/2025":                       `refused: line 2: "01/02/2025" could have the day or the month first; say which with --date-order`,
		"URL,Created\na.example,13/02/2025\na.example,02/13/2025": "refused: the dates disagree",
		"URL,Title\na.example,caf\xe9":                            "refused: line 2 is not UTF-8; save the file as UTF-8, or give its encoding, such as --encoding",
		"U\x00R\x00L\x00":                                         "--encoding utf-16le",
		"PK\x03\x04":                                              "save it as CSV",
		"Titel;Ziel\nTee;https://a.example/":                      "--column url=HEADING",
		"Ziel;Titel\nhttps://a.example/;Tee":                      "--column url=HEADING",
		"https://a.example/,link\nhttps://b.example/,file":        "no known header",
		`[{"url": "a.example"}]`:                                  "one link on each line",
		"\n \n":                                                   "the file is empty",
		"URL,Title\na.example/1,2,Map":                            "line 2: this row has more cells than the header's 2",
		"URL,Title\n\"https://a.example/\nhttps://b.example/\",":  "line 2: URL: this has a tab, a line break or a second URL",
		"URL\nhttps://a.example/ https://b.example/":              "line 2: URL: this has a tab, a line break or a second URL",
		"URL,Clicks\n\na.example,many":                            `line 3: Clicks: "many" is not a whole number`,
		`{"url": "a.example", "pin": 1}`:                          `line 1: this is not a link as hop exports it: unknown field "pin"`,
	} {
		if got := readText(t, text, Options{}); !strings.Contains(got, want) {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

func TestOutputIsTheInputWithShortURLs(t *testing.T) {
	for text, want := range map[string]string{
		"a.example\n\nb.example/1,2":                          "URL,Short URL\na.example,s/1\n,\n\"b.example/1,2\",s/3\n",
		"\ufeffsep=;\nURL;Phone;Sum\na.example;+1 555;=A1":    "\ufeffsep=;\nURL;Phone;Sum;Short URL\na.example;+1 555;'=A1;s/3\n",
		"Short URL,URL,Clicks\n,a.example\n,b.example,many\n": "Short URL,URL,Clicks\ns/2,a.example,\n,b.example,many\n",
	} {
		file, err := openText(text, Options{})
		if err != nil {
			t.Fatal(err)
		}
		var got strings.Builder
		out, err := file.NewOutput(&got)
		if err != nil {
			t.Fatal(err)
		}
		for row, err := range file.Rows {
			if err != nil {
				t.Fatal(err)
			}
			for range row.Records {
				row.Results = append(row.Results, manage.Imported{ShortURL: fmt.Sprint("s/", row.Line)})
			}
			_ = out.Write(row) // Flush reports it
		}
		if err := out.Flush(); err != nil || got.String() != want {
			t.Errorf("%q gives %q, %v; want %q", text, got.String(), err, want)
		}
	}
}
