package e2e

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestG7CleanStopLosesNoClick(t *testing.T) {
	t.Parallel()
	s := startWithMenu(t)
	for round := 1; round <= 3; round++ {
		s.Click(t, 5000, "menu")
		s.Stop(t)
		files, _ := s.Spooled(t)
		equal(t, "the number of files left in the spool", len(files), 0)
		s.Restart(t)
		s.WantClicks(t, "menu", round*5000)
	}
}

func TestG7KillLosesAtMostTwoSecondsAndCountsNothingTwice(t *testing.T) {
	t.Parallel()
	s, random := startWithMenu(t), seeded(t, 0)
	var counted int
	for range 2 {
		// Each burst is noted when it has been answered.
		var bursts []time.Time
		const burst = 20
		for end := time.Now().Add(2500*time.Millisecond + time.Duration(random.Int64N(int64(time.Second)))); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
			s.Click(t, burst, "menu")
			bursts = append(bursts, time.Now())
		}
		safe, _ := slices.BinarySearchFunc(bursts, time.Now().Add(-2*time.Second), time.Time.Compare)
		s.Kill(t)
		s.Restart(t)
		s.Restart(t) // the stop drains the spool
		got := s.Stats(t, "menu", "").Clicks - counted
		if got < safe*burst || got > len(bursts)*burst {
			t.Errorf("%d clicks are counted of %d, and %d were older than two seconds", got, len(bursts)*burst, safe*burst)
		}
		counted += got
		s.WantClicks(t, "menu", counted)
	}
}

func TestG7LockedDatabaseLosesNoClickAndStopsNoLinkWrite(t *testing.T) {
	t.Parallel()
	s := startWithMenu(t)
	unlock := s.LockClicks(t)
	for round := 1; round <= 2; round++ {
		s.Click(t, 500, "menu")
		s.AwaitSpooled(t, round*500)
		s.Edit(t, s.Create(t, NewLink{URL: page}).Code, Patch{URL: otherPage})
	}
	s.WantClicks(t, "menu", 0)
	equal(t, "the lag and the spool showing", s.Metric(t, "hop_click_lag_seconds") > 0.5 && s.Metric(t, "hop_click_spool_bytes") > 0, true)
	eventually(t, "the log tells", func() bool { return strings.Contains(s.Log(), "kept for later") })
	unlock()
	s.AwaitClicks(t, "menu", 1000)
	s.WantClicks(t, "menu", 1000)
	eventually(t, "the lag is over", func() bool { return s.Metric(t, "hop_click_lag_seconds") == 0 })
}

func TestG7SpoolSurvivesARestartAndAReplayChangesNothing(t *testing.T) {
	t.Parallel()
	s := startWithMenu(t)
	unlock := s.LockClicks(t)
	s.Click(t, 300, "menu")
	s.AwaitSpooled(t, 300)
	s.Kill(t)
	// The server starts and stops while the database is still locked.
	s.Restart(t)
	s.Click(t, 40, "menu")
	s.Stop(t)
	files := s.AwaitSpooled(t, 340)
	unlock()
	for range 2 {
		s.Restart(t)
		s.Restart(t)
		s.WantClicks(t, "menu", 340)
		s.Stop(t)
		s.AwaitSpooled(t, 0)
		for path, data := range files {
			must(t, os.WriteFile(path, data, 0o600))
		}
	}
}

func TestG7DamagedSpoolFileIsADropAndHoldsNothingUp(t *testing.T) {
	t.Parallel()
	s := startWithMenu(t)
	unlock := s.LockClicks(t)
	s.Click(t, 30, "menu")
	files := s.AwaitSpooled(t, 30)
	s.Click(t, 7, "menu")
	s.AwaitSpooled(t, 37)
	s.Kill(t)
	unlock()
	for path, data := range files {
		data[len(data)/2] ^= 1
		must(t, os.WriteFile(path, data, 0o600))
	}
	s.Restart(t)
	s.AwaitClicks(t, "menu", 7)
	equal(t, "the drops", s.Dropped(t, "damaged"), 30)
}

func TestG7FullSpoolShowsInTheDropMetric(t *testing.T) {
	t.Parallel()
	s := startWithMenu(t, "--spool-size", "1MB")
	unlock := s.LockClicks(t)
	s.Click(t, 10, "menu")
	s.AwaitSpooled(t, 10)
	const sent = 10 + 8000
	s.Pipeline(t, sent-10, func(i int) string {
		return head(http.MethodGet, "/menu", "User-Agent: "+firefoxAgent, fmt.Sprintf("Referer: https://%0240d.example/", i))
	})
	var kept int
	eventually(t, "every click is spooled or dropped", func() bool {
		_, kept = s.Spooled(t)
		return kept+s.Dropped(t, "spool") == sent
	})
	if size := s.Metric(t, "hop_click_spool_bytes"); size > 1e6 || kept == sent {
		t.Errorf("the spool holds %d clicks in %v bytes", kept, size)
	}
	eventually(t, "the log tells", func() bool { return strings.Contains(s.Log(), "raise --spool-size") })
	unlock()
	s.AwaitClicks(t, "menu", kept)
}

func TestG8DistinctReferrersAndAgentsTakeBoundedMemoryAndRows(t *testing.T) {
	// It is not parallel: it would take the processor from tests that hold the server to a time.
	rounds, perRound := 20, 50_000
	if info, _ := debug.ReadBuildInfo(); info != nil && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		rounds, perRound = 4, 5000
	}
	s := startWithMenu(t)
	for round := range rounds {
		s.Pipeline(t, perRound, func(i int) string {
			i += round * perRound
			return fmt.Sprintf("GET /menu HTTP/1.1\r\nHost: localhost\r\nUser-Agent: %s Build/%d\r\nReferer: https://site%d.example/\r\n\r\n", firefoxAgent, i, i)
		})
	}
	sent := rounds * perRound
	var got Stats
	eventually(t, "every click is folded or dropped", func() bool {
		time.Sleep(100 * time.Millisecond)
		if int(s.Metric(t, "hop_clicks_applied_total"))+s.Dropped(t, "buffer") != sent || s.Metric(t, "hop_click_journal_clicks") > 0 {
			return false
		}
		got = s.Stats(t, "menu", "")
		return true
	})
	equal(t, "the clicks and drops", got.Clicks+s.Dropped(t, "buffer"), sent)
	equal(t, "the number of referrers", len(got.Referrers), 101)
	equal(t, "the last referrer", got.Referrers[100:].String(), fmt.Sprint("other ", got.Clicks-100))
	if got.Visitors < got.Clicks*9/10 {
		t.Errorf("%d different people count as %d visitors", got.Clicks, got.Visitors)
	}
	// This is all that the runtime has ever taken from the system, and so covers the peak.
	memory := int(s.Metric(t, "go_memstats_sys_bytes")) >> 20
	var rows, size int
	must(t, s.ClicksDB(t).QueryRowContext(t.Context(),
		`SELECT count(*), sum(length(data)) FROM (SELECT data FROM click_days UNION ALL SELECT data FROM click_slices)`).Scan(&rows, &size))
	t.Logf("%d of %d clicks are counted, with %d MiB of memory and %d roll-ups of %d bytes in all", got.Clicks, sent, memory, rows, size)
	if memory > 640 || rows > 20 || size > 100<<10 {
		t.Error("that is too much")
	}
}

func TestG9NoAddressIsStoredAndNoCookieSet(t *testing.T) {
	t.Parallel()
	s := startWithMenu(t, "--log-level", "debug")
	var secrets [][]byte
	unlock := s.LockClicks(t)
	for _, text := range []string{"81.2.69.142", "2001:200:dead:beef::1234"} {
		address := netip.MustParseAddr(text)
		secrets = append(secrets, []byte(text), address.AsSlice())
		header := http.Header{"User-Agent": {firefoxAgent}, "X-Forwarded-For": {text}}
		equal(t, "Set-Cookie", s.Do(t, Request{Path: "/menu", Header: header}).Want(t, http.StatusFound).Header.Get("Set-Cookie"), "")
		s.Do(t, Request{Path: "/typo", Header: header}).Want(t, http.StatusNotFound)
		s.Raw(t, head(http.MethodGet, "/menu", "X-Forwarded-For: "+text, "Content-Length: many")).Want(t, http.StatusBadRequest)
		s.Click(t, 49, "menu", "X-Forwarded-For: "+text)
	}
	search := func(place string, data []byte) {
		for _, secret := range secrets {
			if bytes.Contains(data, secret) {
				t.Errorf("%s holds %q", place, secret)
			}
		}
	}
	for path, data := range s.AwaitSpooled(t, 100) {
		search(path, data)
	}
	unlock()
	equal(t, "countries", s.AwaitClicks(t, "menu", 100).Countries.String(), "GB 50, JP 50")
	eventually(t, "the clicks are folded", func() bool { return s.Metric(t, "hop_click_journal_clicks") == 0 })
	// A kill leaves the write-ahead logs to be searched too.
	s.Kill(t)
	search("the log", []byte(s.Log()+s.Output()))
	must(t, filepath.WalkDir(s.Data, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var data []byte
			data, err = os.ReadFile(path)
			search(path, data)
		}
		return err
	}))
}
