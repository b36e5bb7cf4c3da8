package e2e

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

var exportedHosts = []string{"short.example", "b.example", "c.example"}

// randomRecord returns a line of an import. Any field may be absent.
func randomRecord(random *rand.Rand, n int) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	text := func() string {
		return pick("=1+1", "'=x", "-", "NULL", "007", `a "b", c`, "a;b|c", "茶 🍕", "[1]", "<b>x</b>")
	}
	at := func(year int) time.Time {
		return time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(random.Int64N(300*86400_000)) * time.Millisecond)
	}
	record := map[string]any{"url": pick(page, "https://example.com/c%2B%2B?a=1,2&b#c", "https://bücher.example/größe")}
	for _, field := range []struct {
		name  string
		value any
	}{
		{"code", fmt.Sprintf(pick("aB%d", "=%d", "%d.", "00%d", "a/%d", "%d%%", "%d%%20", "메뉴%d", "a, %d ", "%d?x"), n)}, {"anyCase", true},
		{"domain", pick(exportedHosts...)}, {"title", text() + pick("", "\nmore")}, {"tags", []string{text(), text()}}, {"clicks", random.IntN(1e9)},
		{"createdAt", at(2020)}, {"updatedAt", at(2021)}, {"startsAt", at(2022)}, {"expiresAt", at(2023 + 500*random.IntN(2))},
		{"redirectStatus", 307}, {"forwardQuery", true}, {"forwardPath", true}, {"disabled", true}, {"maxClicks", 9}, {"fallbackUrl", fallbackPage},
		{"rules", []map[string]any{
			{"countries": []string{"DE"}, "query": []string{"a=b"}, "from": at(2024), "url": otherPage},
			{"split": []map[string]any{{"url": page, "weight": 0}, {"name": "new", "url": otherPage}}},
		}},
	} {
		if random.IntN(2) == 0 {
			record[field.name] = field.value
		}
	}
	if record["maxClicks"] != nil {
		record["spentClicks"] = random.IntN(10)
	}
	record["key"] = fmt.Sprint(n)
	return encode(record) + "\n"
}

func TestExportImportExportGivesTheSame(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		const records = 300
		setUp := func(s *Server) *Server {
			for _, host := range exportedHosts[1:] {
				s.AddDomain(t, NewDomain{Host: host})
			}
			return s
		}
		empty := func() *Server { return setUp(Start(t, Config{Flags: []string{"--base-url", "https://short.example"}})) }
		random, text := seeded(t, 0), ""
		for n := range records {
			text += randomRecord(random, n)
		}
		setUp(s).ImportFile(t, text).WantImported(t, records, 0, 0)
		deleted := 0
		for _, l := range s.ExportedLinks(t) {
			if random.IntN(10) == 0 {
				s.Delete(t, l.ShortURL)
				deleted++
			}
		}
		table := s.ExportText(t, "--format", "csv")
		fromTable := empty()
		fromTable.ImportFile(t, table).WantImported(t, records-deleted, 0, 0)
		wantSameLines(t, fromTable.ExportText(t, "--format", "csv"), table)

		s.Campaign(t, "Locked", hiddenPage, `"password": "open sesame"`)
		s.Campaign(t, "once", hiddenPage, `"maxClicks": 1`)
		s.Do(t, pressing("once", "")).WantOnward(t, hiddenPage)
		poll(t, "the click is counted", func() bool { return s.Get(t, "once").Clicks == 1 })
		all, moved := s.ExportText(t), empty()
		equal(t, "the number of tombstones", strings.Count(all, `"deleted":true`), deleted)
		moved.ImportFile(t, all).WantImported(t, records+2, 0, 0)
		wantSameLines(t, moved.ExportText(t), all)
		s.ImportFile(t, all).WantImported(t, 0, records+2, 0)

		moved.Browse(t, "locked").WantHidden(t, http.StatusOK)
		moved.Do(t, pressing("locked", "open sesame")).WantOnward(t, hiddenPage)
		moved.Browse(t, "once").WantHidden(t, http.StatusGone)
	})
}

// wantSameLines compares two exports, in their order.
func wantSameLines(t *testing.T, got, want string) {
	t.Helper()
	a, b := strings.Split(got, "\n"), strings.Split(want, "\n")
	equal(t, "the number of lines", len(a), len(b))
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			t.Fatalf("line %d is\n%s, want\n%s", i+1, a[i], b[i])
		}
	}
}

func TestExportHasEveryFieldThatWasImported(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		const whole = `{"shortUrl":"https://short.example/All","domain":"short.example","code":"All","anyCase":true,"url":"https://a.example/",` +
			`"title":"Tea","tags":["a","b"],"startsAt":"2022-01-01T00:00:00Z","expiresAt":"2023-01-01T00:00:00.123Z","redirectStatus":307,` +
			`"forwardQuery":true,"forwardPath":true,"rules":[{"name":"home","countries":["DE"],"url":"https://b.example/"}],"maxClicks":9,"spentClicks":4,` +
			`"fallbackUrl":"https://c.example/","disabled":true,"clicks":12,"createdAt":"2020-01-01T00:00:00Z","updatedAt":"2021-01-01T00:00:00Z"}`
		s.ImportFile(t, whole).WantImported(t, 1, 0, 0)
		equal(t, "the export", s.ExportText(t), whole)
	})
}

func TestExportAsCSVIsSafeInASpreadsheet(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	s.Create(t, NewLink{URL: page, Alias: "-x", Title: "=1+1", Tags: []string{"@sum"}})
	s.Create(t, NewLink{URL: page, Alias: "untagged"})
	path := filepath.Join(t.TempDir(), "links.CSV")
	s.ExportText(t, "--tag", "@sum", "-o", path)
	text, err := os.ReadFile(path)
	must(t, err)
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	must(t, err)
	equal(t, "the number of rows", len(rows), 2)
	for heading, want := range map[string]string{"title": "'=1+1", "tags": "'@sum", "code": "'-x"} {
		equal(t, heading, rows[1][slices.Index(rows[0], heading)], want)
	}
	other := Start(t, Config{})
	other.ImportFile(t, string(text)).WantImported(t, 1, 0, 0)
	equal(t, "the imported title", other.Get(t, "-x").Title, "=1+1")
}

func TestALinkExportedWithoutItsPasswordComesBackDisabled(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	s.Campaign(t, "locked", hiddenPage, `"password": "open sesame"`)
	hash, reader := s.ExportedLinks(t)[0].PasswordHash, s.As(s.Grant(t, NewKey{Scopes: []string{"read"}}).Key)
	for _, text := range []string{s.ExportText(t, "--format", "csv"), reader.ExportText(t)} {
		equal(t, "having the hash", strings.Contains(text, hash), false)
		other := Start(t, Config{})
		other.ImportFile(t, text).WantImported(t, 1, 0, 0, "imported disabled, because it had a password")
		other.Browse(t, "locked").WantHidden(t, http.StatusGone)
	}
}

func TestExportOfADomainHasItsLinksInOrder(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		s.AddDomain(t, NewDomain{Host: "b.example"})
		// The default domain gets more links than an export reads at a time.
		var text strings.Builder
		for n := range 4100 {
			host := "short.example"
			if n%100 == 0 {
				host = "b.example"
			}
			text.WriteString(encode(map[string]any{"url": page, "code": fmt.Sprint("n", n), "domain": host}) + "\n")
		}
		s.ImportFile(t, text.String()).WantImported(t, 4100, 0, 0)
		s.Delete(t, "https://b.example/n100")
		all := strings.Split(s.ExportText(t), "\n")
		for _, host := range exportedHosts[:2] {
			want := slices.DeleteFunc(slices.Clone(all), func(line string) bool { return !strings.Contains(line, host) })
			equal(t, "whether the export of "+host+" is its part of the whole", s.ExportText(t, "--domain", host) == strings.Join(want, "\n"), true)
		}
	})
}
