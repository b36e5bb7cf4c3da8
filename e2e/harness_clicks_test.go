package e2e

import (
	"bytes"
	"database/sql"
	bin "encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

const (
	firefoxAgent = "Mozilla/5.0 (X11; Linux x86_64; rv:133.0) Gecko/20100101 Firefox/133.0"
	iPhoneAgent  = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_6 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.6 Mobile/15E148 Safari/604.1"
	previewAgent = "Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)"
	// fromLondon is a header for an address that the built-in table and the test database both know.
	fromLondon = "X-Forwarded-For: 81.2.69.142"
)

// Stats is the statistics of a link or a workspace.
type Stats struct {
	Clicks, Bots, Visitors int
	Series                 []struct {
		Time   string
		Clicks int
	}
	Countries, Cities, Devices, Browsers, Systems, Referrers, TopLinks, UnknownNames Shares
}

// Shares is a breakdown. It prints as "GB 2, US 1".
type Shares []struct {
	Name, Code string
	Clicks     int
}

func (shares Shares) String() string {
	var parts []string
	for _, s := range shares {
		parts = append(parts, fmt.Sprint(s.Name+s.Code, " ", s.Clicks))
	}
	return strings.Join(parts, ", ")
}

// Stats returns a link's statistics, or for no code the workspace's.
func (s *Server) Stats(t *testing.T, code, query string) Stats {
	t.Helper()
	path := "/v1"
	if code != "" {
		path = linkPath(code)
	}
	return decode[Stats](t, s.API(t, http.MethodGet, path+"/stats?"+query, "").Want(t, http.StatusOK).Body)
}

// AwaitClicks waits for a number of requests, by people and robots, to show.
func (s *Server) AwaitClicks(t *testing.T, code string, requests int) (stats Stats) {
	t.Helper()
	eventually(t, fmt.Sprint(requests, " clicks show"), func() bool {
		time.Sleep(20 * time.Millisecond)
		stats = s.Stats(t, code, "")
		return stats.Clicks+stats.Bots >= requests
	})
	equal(t, "the number of requests counted", stats.Clicks+stats.Bots, requests)
	return stats
}

// WantClicks checks that a link's total, its statistics and the workspace's agree.
func (s *Server) WantClicks(t *testing.T, code string, want int) {
	t.Helper()
	total := decode[struct{ Clicks int }](t, s.API(t, http.MethodGet, linkPath(code), "").Body).Clicks
	equal(t, "the link's total, its clicks and the workspace's", [3]int{total, s.Stats(t, code, "").Clicks, s.Stats(t, "", "").Clicks}, [3]int{want, want, want})
}

// Dropped returns the clicks that were dropped for a reason since the last start.
func (s *Server) Dropped(t *testing.T, reason string) int {
	t.Helper()
	return int(s.Metric(t, `hop_clicks_dropped_total{reason="`+reason+`"}`))
}

// Click follows a link n times as a person with Firefox, unless the first header says otherwise.
func (s *Server) Click(t *testing.T, n int, name string, headers ...string) {
	t.Helper()
	if len(headers) == 0 || !strings.HasPrefix(headers[0], "User-Agent:") {
		headers = append(headers, "User-Agent: "+firefoxAgent)
	}
	request := head(http.MethodGet, "/"+name, headers...)
	s.Pipeline(t, n, func(int) string { return request })
}

// Pipeline sends n requests without waiting for answers, all of which must be redirects.
func (s *Server) Pipeline(t *testing.T, n int, request func(i int) string) {
	t.Helper()
	c := s.Dial(t)
	defer c.Close()
	sent := make(chan error, 1)
	go func() {
		var text strings.Builder
		var err error
		for i := 0; i < n && err == nil; i++ {
			if text.WriteString(request(i)); text.Len() > 64<<10 || i == n-1 {
				err = c.Send(text.String())
				text.Reset()
			}
		}
		sent <- err
	}()
	for i := 0; i < n; {
		if c.in.Buffered() == 0 {
			must(t, c.SetReadDeadline(time.Now().Add(patience)))
		}
		line, err := c.in.ReadSlice('\n')
		must(t, err)
		if bytes.HasPrefix(line, []byte("HTTP/")) && !bytes.HasPrefix(line, []byte("HTTP/1.1 302")) {
			t.Fatalf("answer %d is %s", i, line)
		} else if len(line) == len("\r\n") {
			i++
		}
	}
	must(t, <-sent)
}

// ClicksDB opens the server's database of clicks, as another program would.
func (s *Server) ClicksDB(t *testing.T) *sql.DB {
	t.Helper()
	db, err := sql.Open("sqlite", s.Path("clicks.db")+"?_pragma=busy_timeout(10000)")
	must(t, err)
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// LockClicks keeps the server from writing clicks until unlock is called.
func (s *Server) LockClicks(t *testing.T) (unlock func()) {
	t.Helper()
	db := s.ClicksDB(t)
	execute(t, db, `BEGIN IMMEDIATE`)
	return func() {
		execute(t, db, `ROLLBACK`)
		must(t, db.Close())
	}
}

// Spooled returns the files in the spool by their path, and the clicks that their names claim.
func (s *Server) Spooled(t *testing.T) (files map[string][]byte, clicks int) {
	t.Helper()
	paths, err := filepath.Glob(s.Path("spool/*.clicks"))
	must(t, err)
	files = map[string][]byte{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		n, nameErr := strconv.Atoi(strings.TrimSuffix(path[strings.LastIndexByte(path, '-')+1:], ".clicks"))
		must(t, errors.Join(err, nameErr))
		files[path], clicks = data, clicks+n
	}
	return files, clicks
}

// AwaitSpooled waits until the spool of a server that cannot write clicks holds so many.
func (s *Server) AwaitSpooled(t *testing.T, want int) (files map[string][]byte) {
	t.Helper()
	eventually(t, fmt.Sprint("the spool holds ", want, " clicks"), func() bool {
		var clicks int
		files, clicks = s.Spooled(t)
		return clicks == want
	})
	return files
}

// Backdate gives the only link a person's click at each of the times, which are
// in order. It restarts the server on a spool file that an old outage might have left.
func (s *Server) Backdate(t *testing.T, code string, times ...time.Time) {
	t.Helper()
	s.Stop(t)
	var id int64
	db := s.SQLite(t)
	must(t, errors.Join(db.QueryRowContext(t.Context(), `SELECT id FROM links`).Scan(&id), db.Close()))
	sheet, last := []byte{1, 7}, int64(0)
	for i, at := range times {
		sheet = bin.AppendUvarint(sheet, uint64(at.UnixMilli()-last)<<2)
		sheet, last = append(sheet, byte(i), 0, 0, 0, 0, 0, 0, 0, 0, 0, 1), at.UnixMilli()
		if key := "\x06" + strconv.FormatInt(id, 36) + " 1 1 " + code; i == 0 {
			sheet = append(append(sheet, byte(len(key))), key...)
		}
	}
	batch := []byte{4, 1, 1}
	for _, n := range []int{int(id / 16 % 128), len(times), len(sheet)} {
		batch = bin.AppendUvarint(batch, uint64(n))
	}
	batch = append(batch, sheet...)
	name := fmt.Sprintf("spool/1-1-%d-%d.clicks", times[0].UnixMilli(), len(times))
	must(t, os.WriteFile(s.Path(name), bin.LittleEndian.AppendUint32(batch, crc32.ChecksumIEEE(batch)), 0o600))
	s.Restart(t)
	eventually(t, "the spool is empty", func() bool { return s.Metric(t, "hop_click_spool_bytes") == 0 })
}

// startWithMenu starts a server that has the link "menu".
func startWithMenu(t *testing.T, flags ...string) *Server {
	t.Helper()
	s := Start(t, Config{Flags: flags})
	s.Create(t, NewLink{URL: page, Alias: "menu"})
	return s
}
