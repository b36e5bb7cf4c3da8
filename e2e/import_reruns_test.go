package e2e

import (
	"bytes"
	"database/sql"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
)

// unansweredAt returns the URL of a proxy that passes its nth request on to s and never answers it.
func unansweredAt(t *testing.T, s *Server, nth int) (address string, underWay *atomic.Bool) {
	t.Helper()
	server, err := url.Parse(s.URL)
	must(t, err)
	var requests atomic.Int64
	proxy, underWay := httputil.NewSingleHostReverseProxy(server), &atomic.Bool{}
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) < int64(nth) {
			proxy.ServeHTTP(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body) // once it is read, the client's end shows in the context
		r.Body = io.NopCloser(bytes.NewReader(body))
		sent := &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) { underWay.Store(true) }}
		proxy.ServeHTTP(httptest.NewRecorder(), r.WithContext(httptrace.WithClientTrace(r.Context(), sent)))
		<-r.Context().Done()
	}))
	t.Cleanup(front.Close)
	return front.URL, underWay
}

func TestImportFinishesAfterAKill(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		const groups = 2000
		// Each group has a named row, and two equal ones without a name.
		file := savedFile(t, "code,url,clicks\n"+numberedRows(groups, "n%[1]d,a.example/%[1]d,3\n,b.example/%[1]d,2\n,b.example/%[1]d,2"))
		for i, killServer := range []bool{false, true} {
			address, underWay := unansweredAt(t, s, 3+i)
			client := spawn(t, Env{"HOP_URL=" + address, "HOP_KEY=" + s.Key}, "import", file)
			eventually(t, "a batch is under way", underWay.Load)
			if killServer {
				s.Kill(t)
				s.Restart(t)
			}
			must(t, client.cmd.Process.Kill())
			client.wait(t)
		}
		if n := len(s.ExportedLinks(t)); n == 0 || n >= 3*groups {
			t.Fatalf("the interrupted runs have left %d links", n)
		}
		contains(t, "the summary", Run(t, s.clientEnv(), "import", file).OK(t), " 0 refused")
		Run(t, s.clientEnv(), "import", file).WantImported(t, 0, 3*groups, 0)

		links, clicks := map[string]int{}, map[string]int{}
		for _, l := range s.ExportedLinks(t) {
			links[l.URL]++
			clicks[l.URL] += l.Clicks
		}
		equal(t, "the number of targets", len(links), 2*groups)
		for i := range groups {
			a, b := fmt.Sprint("https://a.example/", i), fmt.Sprint("https://b.example/", i)
			if got := [4]int{links[a], clicks[a], links[b], clicks[b]}; got != [4]int{1, 3, 2, 4} {
				t.Fatalf("group %d has the links and clicks %v", i, got)
			}
		}
	})
}

func TestImportAgainUndoesNothingThatHappenedSince(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		const text = "code,url,title,clicks\nkept,a.example,Old,40\nmoved,a.example\ngone,a.example\n,b.example\n"
		s.ImportFile(t, text).WantImported(t, 4, 0, 0)
		s.Edit(t, "kept", Patch{Title: "New"})
		s.Edit(t, "moved", Patch{URL: page})
		s.Delete(t, "gone")
		s.Delete(t, s.Search(t, "b.example"))
		s.Browse(t, "kept").WantRedirect(t, "https://a.example/")
		poll(t, "the click adds to the total", func() bool { return s.Get(t, "kept").Clicks == 41 })
		before := s.ExportText(t)
		s.ImportFile(t, strings.Replace(text, "40", "99", 1)).WantImported(t, 0, 1, 3, "another target", "by a deleted link", "which has been deleted")
		equal(t, "the links", s.ExportText(t), before)
	})
}

func TestImportKeepsToAKeysRate(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		limited := s.As(s.Grant(t, NewKey{RateLimit: 300}).Key)
		limited.ImportFile(t, numberedRows(303, "a.example/%d")).WantImported(t, 303, 0, 0, "waiting")
		equal(t, "the number of links", len(s.ExportedLinks(t)), 303)
	})
}

// A link's place in the order of creation is its time in milliseconds, shifted by 21 bits, plus its id.
func TestImportKeepsLinksThatMeetInTheOrderOfCreation(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		driver, source := "sqlite", s.Path("hop.db")
		for _, variable := range s.Env {
			if database, ok := strings.CutPrefix(variable, "HOP_DATABASE="); ok {
				driver, source = "pgx", database
			}
		}
		db, err := sql.Open(driver, source)
		must(t, err)
		defer db.Close()
		// With one older link, an export's first page of 4,000 ends within a pair.
		const pairs = 2000
		s.ImportFile(t, "url,tags,created\na.example,both,2020-01-01").WantImported(t, 1, 0, 0)
		for i, name := range []string{"x", "y"} {
			s.Kill(t)
			// A number gives 16 ids, so the second links make up for being a millisecond older.
			execute(t, db, fmt.Sprintf(`UPDATE counters SET next = %d WHERE name = 'id/0'`, 1<<20+i<<21/16))
			s.Restart(t)
			s.ImportFile(t, "code,url,tags,created\n"+numberedRows(pairs, name+"%d,a.example,both,"+fmt.Sprint(1_700_000_000_000-i))).WantImported(t, pairs, 0, 0)
		}
		var places int
		must(t, db.QueryRowContext(t.Context(), `SELECT count(DISTINCT seq) FROM links`).Scan(&places))
		// SQLite turns the later ones away, and they get new ids.
		equal(t, "the number of places", places, map[string]int{"sqlite": 2*pairs + 1, "pgx": pairs + 1}[driver])
		equal(t, "the number of exported links", len(s.ExportedLinks(t)), 2*pairs+1)
		equal(t, "the number of those with the tag", strings.Count(s.ExportText(t, "--tag", "both"), "shortUrl"), 2*pairs+1)
		s.Delete(t, "x0")
		equal(t, "the link that had its place", s.Listed(t, "q=y0&tag=both"), "y0")
	})
}
