package e2e

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestClicksFallOnTheViewersDay(t *testing.T) {
	t.Parallel()
	s := startWithMenu(t, "--click-retention", "36500d")
	s.Backdate(t, "menu", time.Date(2024, 3, 11, 2, 30, 0, 0, time.UTC))
	const la = "&tz=America/Los_Angeles"
	for _, code := range []string{"menu", ""} {
		equal(t, "the series", fmt.Sprint(s.Stats(t, code, "from=2024-03-10&to=2024-03-11"+la).Series),
			"[{2024-03-10T00:00:00-08:00 1} {2024-03-11T00:00:00-07:00 0}]")
		short := s.Stats(t, code, "from=2024-03-10&to=2024-03-10&interval=hour"+la)
		equal(t, "the short day", fmt.Sprint(short.Clicks, len(short.Series), short.Series[18]), "1 23 {2024-03-10T19:00:00-07:00 1}")
		equal(t, "the long day's hours", len(s.Stats(t, code, "from=2024-11-03&to=2024-11-03&interval=hour"+la).Series), 25)
		equal(t, "the hour in Kathmandu", fmt.Sprint(s.Stats(t, code, "from=2024-03-11&to=2024-03-11&interval=hour&tz=Asia/Kathmandu").Series[8]),
			"{2024-03-11T08:00:00+05:45 1}")
	}
	export := func(day string) string {
		return s.API(t, http.MethodGet, linkPath("menu")+"/clicks?format=csv&from="+day+"&to="+day+la, "").Want(t, http.StatusOK).Body
	}
	const header = "time,bot,country,city,device,browser,system,referrer,scan,rule,variant\n"
	equal(t, "the export of 10 March", export("2024-03-10"), header+"2024-03-10T19:30:00.000-07:00,false,,,,,,,false,,\n")
	equal(t, "the export of 11 March", export("2024-03-11"), header)
}

func TestSeriesRunsToTodayWithZeros(t *testing.T) {
	t.Parallel()
	s := startWithMenu(t)
	now := time.Now().UTC()
	then := now.AddDate(0, 0, -9)
	s.Backdate(t, "menu", then)
	series := s.Stats(t, "menu", "").Series
	equal(t, "the number of days", len(series), 30)
	equal(t, "the series reaching today", series[29].Time >= now.Format(time.DateOnly), true)
	for _, p := range series {
		equal(t, "the clicks of "+p.Time, p.Clicks, strings.Count(p.Time, then.Format(time.DateOnly)))
	}
}

func TestBadRangesAreRefused(t *testing.T) {
	t.Parallel()
	s := startWithMenu(t)
	refused := func(path, reason string) {
		t.Helper()
		contains(t, "the detail for "+path, s.API(t, http.MethodGet, path, "").WantProblem(t, http.StatusBadRequest, "invalid").Detail, reason)
	}
	clicks := linkPath("menu") + "/clicks?"
	for query, reason := range map[string]string{
		"from=yesterday": "is not a time", "to=2024-13-01": "is not a time", "tz=Mars/Olympus": "is not a time zone",
		"from=2024-06-02&to=2024-06-01": "from must be before to",
	} {
		for _, path := range []string{"/v1/stats?", linkPath("menu") + "/stats?", clicks, clicks + "format=csv&"} {
			refused(path+query, reason)
		}
	}
	for path, reason := range map[string]string{
		"/v1/stats?interval=week": "is not an interval", "/v1/stats?from=2020-01-01&interval=minute": "too many buckets",
		"/v1/stats?to=9999-12-31": "before the year 9999", clicks + "limit=1001": "from 1 to 1000", clicks + "cursor=next": "not a cursor",
	} {
		refused(path, reason)
	}
	for _, path := range []string{"/stats", "/clicks", "/clicks?format=csv"} {
		s.API(t, http.MethodGet, linkPath("nothing")+path, "").Want(t, http.StatusNotFound)
		s.Do(t, Request{Path: linkPath("menu") + path}).Want(t, http.StatusUnauthorized)
	}
	s.Do(t, Request{Path: "/v1/stats"}).Want(t, http.StatusUnauthorized)
}

func TestSingleClicksArePagedAndExported(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	s.Create(t, NewLink{URL: page, Alias: "team/docs"})
	const n = 250
	var want []string
	for i := range n {
		want = append(want, fmt.Sprintf("-%03d.example", i))
	}
	s.Pipeline(t, n, func(i int) string {
		return head(http.MethodGet, "/team/docs", "User-Agent: "+iPhoneAgent, fromLondon, "Referer: https://"+want[i]+"/")
	})
	s.AwaitClicks(t, "team/docs", n)

	type single struct {
		Time     time.Time
		Referrer string
	}
	var all []single
	var lengths []int
	for cursor := ""; cursor != "" || all == nil; {
		got := decode[struct {
			Clicks     []single
			NextCursor string
		}](t, s.API(t, http.MethodGet, linkPath("team/docs")+"/clicks?cursor="+cursor, "").Want(t, http.StatusOK).Body)
		if all, lengths, cursor = append(all, got.Clicks...), append(lengths, len(got.Clicks)), got.NextCursor; len(lengths) > 3 {
			break
		}
	}
	equal(t, "the pages' lengths", fmt.Sprint(lengths), "[100 100 50]")
	equal(t, "being newest first", slices.IsSortedFunc(all, func(a, b single) int { return b.Time.Compare(a.Time) }), true)

	export := s.Do(t, Request{Path: linkPath("team/docs") + "/clicks", Key: s.Key, Header: http.Header{"Accept": {"text/csv"}}}).Want(t, http.StatusOK)
	equal(t, "Content-Type", export.Header.Get("Content-Type"), "text/csv; charset=utf-8")
	rows, err := csv.NewReader(strings.NewReader(export.Body)).ReadAll()
	must(t, err)
	equal(t, "the number of rows", len(rows), n+1)
	var got []string
	for i, c := range all {
		// The quote keeps a spreadsheet from reading a formula.
		equal(t, "a row", strings.Join(rows[i+1], ","), c.Time.Format("2006-01-02T15:04:05.000Z")+",false,GB,,mobile,Safari,iOS,'"+c.Referrer+",false,,")
		got = append(got, c.Referrer)
	}
	slices.Sort(got)
	equal(t, "the referrers", fmt.Sprint(got), fmt.Sprint(want))
}

func TestExpiredLinkKeepsItsStatistics(t *testing.T) {
	t.Parallel()
	s := startWithMenu(t)
	s.Click(t, 3, "menu")
	s.expireMenu(t)
	s.Restart(t)
	equal(t, "the target", s.Get(t, "menu").URL, page)
	s.WantClicks(t, "menu", 3)
	s.API(t, http.MethodPatch, linkPath("menu"), `{"expiresAt":null}`).Want(t, http.StatusOK)
	s.Click(t, 1, "menu")
	s.AwaitClicks(t, "menu", 4)
}

func (s *Server) expireMenu(t *testing.T) {
	t.Helper()
	expiry := s.Edit(t, "menu", Patch{ExpiresAt: fromNow(time.Second)}).ExpiresAt
	time.Sleep(time.Until(expiry) + 5*time.Millisecond)
	s.Visit(t, "menu").Want(t, http.StatusGone)
}

func TestExpiredRetentionDeletesAllButTheName(t *testing.T) {
	t.Parallel()
	s := startWithMenu(t, "--expired-retention", "1h")
	s.Create(t, NewLink{URL: otherPage, Alias: "later", ExpiresAt: fromNow(time.Hour)})
	s.Click(t, 50, "menu")
	s.expireMenu(t)
	s.Restart(t)
	s.WantClicks(t, "menu", 50)

	s.Flags = []string{"--expired-retention", "1ms"}
	s.Restart(t)
	db := s.ClicksDB(t)
	eventually(t, "the link and its statistics are gone", func() bool {
		var rows int
		must(t, db.QueryRowContext(t.Context(), `SELECT (SELECT count(*) FROM click_journal) + (SELECT count(*) FROM click_log) +
			(SELECT count(*) FROM click_totals) + (SELECT count(*) FROM click_days WHERE name = 'menu')`).Scan(&rows))
		return rows == 0
	})
	var targets int
	must(t, s.SQLite(t).QueryRowContext(t.Context(), `SELECT count(*) FROM links WHERE target = ?`, page).Scan(&targets))
	equal(t, "the number of stored targets", targets, 0)
	s.Visit(t, "menu").Want(t, http.StatusGone)
	s.API(t, http.MethodGet, linkPath("menu")+"/stats", "").Want(t, http.StatusGone)
	s.Do(t, s.CreateRequest(NewLink{URL: page, Alias: "menu"})).Want(t, http.StatusConflict)
	s.Visit(t, "later").WantRedirect(t, otherPage)
	equal(t, "the workspace's clicks", s.Stats(t, "", "").Clicks, 50)
}

func TestStatsCommand(t *testing.T) {
	t.Parallel()
	s := startWithMenu(t)
	day := func(n int) time.Time { return time.Date(2024, 6, n, 12, 0, 0, 0, time.UTC) }
	s.Backdate(t, "menu", day(1), day(3), day(3), day(3), day(3), day(4), day(4))
	contains(t, "the chart", s.CLI(t, "stats", "menu", "--from", "2024-06-01", "--to", "2024-06-04").OK(t), `Clicks 7   Visitors 7   Robots 0   QR scans 0

4 │        ████
  │        ████
  │        ████
  │        ████████
  │▄▄▄▄    ████████
  │████    ████████
  └────────────────
   2024-06-01 to 2024-06-04 (UTC), by day
`)
	contains(t, "an empty chart", s.CLI(t, "stats", "menu").OK(t), "Clicks 0   Visitors 0   Robots 0   QR scans 0\n\n  └──")
	s.Click(t, 1200, "menu", fromLondon, "Referer: https://t.co/x")
	s.Click(t, 5, "menu", "User-Agent: "+previewAgent)
	s.AwaitClicks(t, "menu", 1205)
	words := func(args ...string) string { return strings.Join(strings.Fields(s.CLI(t, args...).OK(t)), " ") }
	got := words("stats", s.URL+"/menu", "--interval", "hour", "--tz", "Asia/Kathmandu")
	for _, want := range []string{"Clicks 1,200", "Robots 5", "(Asia/Kathmandu), by hour", "Referrers 1,200 t.co Countries 1,200 GB Devices 1,200 desktop"} {
		contains(t, "the output", got, want)
	}
	contains(t, "the output for all links", words("stats"), "Links 1,200 menu")
	equal(t, "clicks in JSON", decode[Stats](t, s.CLI(t, "stats", "menu", "--json").OK(t)).Clicks, 1200)
	s.CLI(t, "stats", "nothing").WantFailure(t, 3, "there is no link")
	s.CLI(t, "stats", "menu", "--tz", "Paris").WantFailure(t, 1, "not a time zone")
}
