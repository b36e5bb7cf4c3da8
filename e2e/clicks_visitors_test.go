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

func TestClickShowsWithinFiveSeconds(t *testing.T) {
	t.Parallel()
	s := startWithMenu(t)
	s.Click(t, 2, "menu", "User-Agent: "+iPhoneAgent, fromLondon, "Referer: https://www.example.org/a?b")
	s.Click(t, 1, "MENU", "X-Forwarded-For: 8.8.8.8")
	clicked := time.Now()
	got := s.AwaitClicks(t, "menu", 3)
	if took := time.Since(clicked); took > 5*time.Second {
		t.Errorf("it took %v, and five seconds are promised", took)
	}
	equal(t, "visitors", got.Visitors, 2)
	equal(t, "the breakdowns", fmt.Sprint([]Shares{got.Countries, got.Cities, got.Devices, got.Browsers, got.Systems, got.Referrers}),
		"[GB 2, US 1  mobile 2, desktop 1 Safari 2, Firefox 1 iOS 2, Linux 1 example.org 2, direct 1]")
	equal(t, "redirects answered", s.Metric(t, `hop_redirect_answers_total{status="302"}`), 3)
	equal(t, "redirects timed", s.Metric(t, "hop_redirect_duration_seconds_count"), 3)
	equal(t, "cache hits", s.Metric(t, `hop_cache_requests_total{result="hit"}`), 2)

	// The day's salt outlives the process.
	s.Restart(t)
	s.Click(t, 1, "menu", "X-Forwarded-For: 8.8.8.8")
	if got = s.AwaitClicks(t, "menu", 4); got.Series[29].Clicks == 4 {
		equal(t, "visitors after a restart", got.Visitors, 2)
	}
}

func TestHeadAndPrefetchAreNoClicks(t *testing.T) {
	t.Parallel()
	s := startWithMenu(t)
	browser := http.Header{"User-Agent": {firefoxAgent}}
	get, headOnly := s.Do(t, Request{Path: "/menu", Header: browser}), s.Do(t, Request{Method: http.MethodHead, Path: "/menu", Header: browser})
	get.Header.Del("Date")
	headOnly.Header.Del("Date")
	equal(t, "the answer to HEAD", fmt.Sprint(headOnly), fmt.Sprint(get))
	s.Click(t, 1, "menu", "Sec-Purpose: prefetch")
	equal(t, "bots", s.AwaitClicks(t, "menu", 3).Bots, 2)
	s.WantClicks(t, "menu", 1)
}

func TestChatPreviewsAreNoClicks(t *testing.T) {
	t.Parallel()
	s := startWithMenu(t)
	s.Click(t, 900, "menu", "User-Agent: "+previewAgent)
	s.Click(t, 12, "menu")
	got := s.AwaitClicks(t, "menu", 912)
	s.WantClicks(t, "menu", 12)
	all := s.Stats(t, "", "")
	equal(t, "bots", [2]int{got.Bots, all.Bots}, [2]int{900, 900})
	equal(t, "the lists", fmt.Sprint(got.Devices, ", ", got.Referrers, ", ", all.TopLinks), "desktop 12, direct 12, menu 12")
	equal(t, "the end of the series", got.Series[28].Clicks+got.Series[29].Clicks, 12)
}

func TestTrustedProxiesGiveAddressAndCountry(t *testing.T) {
	t.Parallel()
	s := startWithMenu(t, "--trusted-proxies", "127.0.0.1,10.0.0.0/8", "--country-header", "CF-IPCountry")
	s.Click(t, 20, "menu", "X-Forwarded-For: 8.8.8.8, 81.2.69.142, 10.0.0.7")
	s.Click(t, 2, "menu", fromLondon, "CF-IPCountry: NP")
	s.Click(t, 1, "menu", fromLondon, "CF-IPCountry: XX")
	equal(t, "countries", s.AwaitClicks(t, "menu", 23).Countries.String(), "GB 21, NP 2")
	equal(t, "the log's hints", strings.Count(s.Log(), "--trusted-proxies"), 0)
}

func TestUntrustedForwardingIsIgnoredAndLoggedOnce(t *testing.T) {
	t.Parallel()
	s := startWithMenu(t, "--trusted-proxies", "10.0.0.0/8", "--country-header", "CF-IPCountry")
	s.Click(t, 100, "menu", fromLondon, "CF-IPCountry: NP")
	equal(t, "countries", s.AwaitClicks(t, "menu", 100).Countries.String(), "")
	s.Stop(t)
	equal(t, "the log's hints", strings.Count(s.Log(), "start hop with --trusted-proxies 127.0.0.1"), 1)
}

func TestOddHeadersStillRedirectAndCount(t *testing.T) {
	t.Parallel()
	s := startWithMenu(t)
	headers := []string{
		"X-Forwarded-For: 2001:200::1", "X-Forwarded-For: [2001:200::1]:4711", fromLondon + ":4711", "X-Forwarded-For: unknown",
		"Referer: https://example.org/" + strings.Repeat("a", 9<<10), "Cookie: a=" + strings.Repeat("b", 12<<10), `Referer: https://<b>"x"</b>/`,
	}
	for _, header := range headers {
		s.Click(t, 1, "menu", header)
	}
	got := s.AwaitClicks(t, "menu", len(headers))
	equal(t, "countries", got.Countries.String(), "JP 2, GB 1")
	equal(t, "referrers", got.Referrers.String(), "direct 6, example.org 1")
}

func TestGeoIPFileGivesCitiesAndNeverStopsARedirect(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"whole", "broken", "missing"} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			path, cities, warnings := filepath.Join(t.TempDir(), "city.mmdb"), "", 1
			switch file {
			case "whole":
				must(t, os.WriteFile(path, corpus(t, "maxmind/GeoLite2-City-Test.mmdb"), 0o600))
				cities, warnings = "London 1", 0
			case "broken":
				must(t, os.WriteFile(path, []byte("<html>Invalid license key</html>"), 0o600))
			}
			s := startWithMenu(t, "--geoip", path)
			// An updater overwrites the file under the running server.
			must(t, os.WriteFile(path, nil, 0o600))
			s.Click(t, 1, "menu", fromLondon)
			got := s.AwaitClicks(t, "menu", 1)
			equal(t, "countries", got.Countries.String(), "GB 1")
			equal(t, "cities", got.Cities.String(), cities)
			equal(t, "the log's warnings", strings.Count(s.Log(), "--geoip cannot be used"), warnings)
		})
	}
}

func TestUnknownNamesThatPeopleAskForAreListed(t *testing.T) {
	t.Parallel()
	s := startWithMenu(t)
	for _, c := range [][2]string{{"mneu", firefoxAgent}, {"mneu.", iPhoneAgent}, {"%EB%A9%94%EB%89%B4", firefoxAgent}, {"wp-login.php", "curl/8.5.0"}} {
		s.Do(t, Request{Path: "/" + c[0], Header: http.Header{"User-Agent": {c[1]}}}).Want(t, http.StatusNotFound)
	}
	s.Restart(t)
	got := s.Stats(t, "", "")
	equal(t, "the unknown names", got.UnknownNames.String(), "mneu 2, 메뉴 1")
	equal(t, "clicks and bots", got.Clicks+got.Bots, 0)
}
