package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestImportReadsEachProductsLayout(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		started := time.Now().Add(-time.Second)
		for _, c := range []struct {
			product, text string
			flags         []string
			// want has each link's code, target, title, tags, clicks and any time that it came with.
			want []string
		}{
			{"Bitly", "Link,Custom Link,Date created,Title,Destination URL,Engagements,Status\n" +
				"bit.ly/2Qr,bit.ly/tea,03/28/2023,\"Tea, green\",https://a.example/tea,\"2,050\",Active\n" +
				"bit.ly/3St,,06/07/2023,Kept,https://a.example/kept,4,Archived\nbit.ly/4Uv,,06/08/2023,Gone,https://a.example/gone,0,Deleted\n",
				[]string{"--map-domain", "bit.ly=short.example"}, []string{
					"2Qr https://a.example/tea Tea, green [] 2050 2023-03-28T00:00", "3St https://a.example/kept Kept [] 4 2023-06-07T00:00",
					"4Uv   [] 0 2023-06-08T00:00", "tea https://a.example/tea Tea, green [] 0 2023-03-28T00:00",
				}},
			{"Shlink", "createdAt,domain,shortCode,shortUrl,longUrl,title,tags,visits\n" +
				"2022-12-31T22:15:00-05:00,DEFAULT,hr/pay,https://short.example/hr/pay,\"https://a.example/@1,2\",Pay,staff|2022,17\n",
				nil, []string{"hr/pay https://a.example/@1,2 Pay [2022 staff] 17 2023-01-01T03:15"}},
			{"YOURLS's plugin", "source,target,hits\n/2b/,https://a.example/a%2Bb,6\n", nil, []string{"2b https://a.example/a%2Bb  [] 6"}},
			{"YOURLS's table", "keyword,url,title,timestamp,ip,clicks\nfaq,https://a.example/faq,FAQ,2021-07-01 12:00:00,192.0.2.7,31\n",
				[]string{"--timezone", "Europe/Berlin"}, []string{"faq https://a.example/faq FAQ [] 31 2021-07-01T10:00"}},
			{"Dub", "Short link,Destination URL,Clicks,Created at,Tags\nhttps://short.example/beta,https://a.example/beta,5,2024-02-03T04:05:00.000Z,\"web, beta\"\n",
				nil, []string{"beta https://a.example/beta  [beta web] 5 2024-02-03T04:05"}},
			{"Rebrandly", "id,createdAt,shortUrl,domain,slashtag,destination\nf00,2020-09-08T07:06:00.000Z,short.example/Jobs,short.example,Jobs,https://a.example/jobs\n",
				nil, []string{"Jobs https://a.example/jobs  [] 0 2020-09-08T07:06"}},
			{"a spreadsheet", "Links;;;\r\n;;;\r\nURL;Alias;Title;Created\r\na.example/\xe9t\xe9;\xe9t\xe9;\xc9t\xe9;01/02/2024\r\n",
				[]string{"--encoding", "windows-1252", "--date-order", "dmy"}, []string{"été https://a.example/%C3%A9t%C3%A9 Été [] 0 2024-02-01T00:00"}},
		} {
			tenant, _ := s.Tenant(t)
			tenant.ImportFile(t, c.text, c.flags...).WantImported(t, len(c.want), 0, 0)
			tenant.ImportFile(t, c.text, c.flags...).WantImported(t, 0, len(c.want), 0)
			var got []string
			for _, l := range tenant.ExportedLinks(t) {
				text := fmt.Sprintf("%s %s %s %v %d", l.Code, l.URL, l.Title, l.Tags, l.Clicks)
				if l.CreatedAt.Before(started) {
					text += l.CreatedAt.Format(" 2006-01-02T15:04")
				}
				if got = append(got, text); l.Deleted {
					s.Visit(t, l.Code).Want(t, http.StatusGone)
				} else {
					s.Visit(t, l.Code).WantRedirect(t, l.URL)
				}
			}
			equal(t, "the links of "+c.product, strings.Join(got, "\n"), strings.Join(c.want, "\n"))
		}
	})
}

func TestImportReportsEachBadRowAndADryRunAgrees(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		s.Create(t, NewLink{URL: page, Alias: "Menu"})
		before := s.ExportText(t)
		const text = `URL,Code,Alias,Domain,Clicks,Status
a.example,one,,,3
not a url,two
a.example,admin
b.example,menu
example.com/page,menu
b.example,one
https://a.example/,one
a.example,far,,old.example
a.example,count,,,many
a.example,,ONE
a.example,,api
b.example,,API
a.example,gone,,,,deleted
a.example,gone
a.example
`
		dry := s.ImportFile(t, text, "--dry-run")
		equal(t, "the dry run's summary", dry.Stdout, "Dry run: 5 would be added, 2 already there, 8 refused.\n")
		equal(t, "the links after a dry run", s.ExportText(t), before)
		s.Visit(t, "one").Want(t, http.StatusNotFound)

		reported := []string{
			"line 3: this is not a URL", "line 4: /admin is one of hop's own routes", `line 5: "menu" is taken`, "line 7: ",
			"line 9: \"old.example\"", "`hop domain add old.example`", "--map-domain old.example=HOST", `line 10: Clicks: "many"`, "line 11: ", "line 15: ",
		}
		for _, message := range reported {
			contains(t, "the dry run's report", dry.Stderr, message)
		}
		s.ImportFile(t, text).WantImported(t, 5, 2, 8, reported...)
		s.Visit(t, "menu").WantRedirect(t, page)
		s.Visit(t, "one").WantRedirect(t, "https://a.example/")

		s.ImportFile(t, text, "--map-domain", "old.example=typo.example").WantImported(t, 0, 7, 8, "`hop domain add typo.example`", "--map-domain old.example=HOST")
		s.AddDomain(t, NewDomain{Host: "old.example"})
		s.ImportFile(t, text).WantImported(t, 1, 7, 7)
		s.VisitAt(t, "old.example", "far").WantRedirect(t, "https://a.example/")
	})
}

func TestImportOfAnAmbiguousFileStoresNothing(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	s.ImportFile(t, "URL,Created\na.example,2024-01-01\nb.example,01/02/2024").WantFailure(t, 1, "--date-order dmy")
	s.ImportFile(t, "URL,Title\na.example,Tea\nb.example,caf\xe9").WantFailure(t, 1, "--encoding windows-1252")
	equal(t, "the export", s.ExportText(t), "")
}

func TestImportGivesACampaignItsLinks(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		out := filepath.Join(t.TempDir(), "out.csv")
		written := func() string {
			text, err := os.ReadFile(out)
			must(t, err)
			return string(text)
		}
		const sheet = "Channel;URL\nmail;" + page + "\nmail;" + page + "\nsms;" + otherPage + "\nprint;not a url\n"
		s.ImportFile(t, sheet, "-o", out).WantImported(t, 3, 0, 1, "line 5: ")
		first, codes := written(), map[string]bool{}
		lines := strings.Split(first, "\n")
		equal(t, "the header and the bad row", lines[0]+" "+lines[4], "Channel;URL;Short URL print;not a url;")
		for _, line := range lines[1:4] {
			cells := strings.Split(line, ";")
			code := strings.TrimPrefix(cells[2], "https://short.example/")
			s.Visit(t, code).WantRedirect(t, cells[1])
			codes[code] = true
		}
		equal(t, "the number of links", len(codes), 3)

		for _, again := range []string{sheet, first} {
			s.ImportFile(t, again, "-o", out).WantImported(t, 0, 3, 1)
			equal(t, "the output of another run", written(), first)
		}
		Run(t, s.clientEnv(), "import", out, "-o", out).WantFailure(t, 2, "would replace")

		piped := spawnReading(t, strings.NewReader(page+"\n"), s.clientEnv(), "import", "-", "-o", "-").result(t)
		contains(t, "the output for a list", piped.Stdout, "URL,Short URL\n"+page+",https://short.example/")
		equal(t, "the summary", piped.Stderr, "1 added, 0 already there, 0 refused.\n")
	})
}

func TestKilledImportLeavesNoCopyOfItsInput(t *testing.T) {
	t.Parallel()
	s, temporary := Start(t, Config{}), t.TempDir()
	stdin, feed, err := os.Pipe()
	must(t, err)
	defer feed.Close()
	p := spawnReading(t, stdin, append(s.clientEnv(), "TMPDIR="+temporary), "import", "-")
	must(t, stdin.Close())
	// This is more than a pipe holds, so the write ends only once the copy has begun.
	_, err = feed.WriteString(strings.Repeat(page+"\n", 50_000))
	must(t, err)
	must(t, p.cmd.Process.Kill())
	p.wait(t)
	left, err := os.ReadDir(temporary)
	must(t, err)
	equal(t, "the temporary files", len(left), 0)
}

func TestImportOutputKeepsARowsOwnNameBesideItsCustomLink(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{Flags: []string{"--base-url", "https://short.example"}})
	const sheet = "Short URL,URL,Custom link\nhttps://short.example/aa," + page + ",https://short.example/Nice\n"
	equal(t, "the sheet", s.ImportFile(t, sheet, "--output", "-").Stdout, sheet)
}
