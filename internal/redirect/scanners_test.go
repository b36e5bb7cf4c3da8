package redirect

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"testing"
	"time"

	"hop/internal/link"
)

const (
	someClient           = "203.0.113.9"
	someTime   link.Time = 1_800_000_000_000
)

func request(s *Scanners, client, name string, found *link.Route, now link.Time) {
	address := netip.MustParseAddr(client)
	s.note(s.suspect(address), address, []byte(name), found, now)
}

// guess asks for the unknown names with the numbers from first to before end.
func guess(s *Scanners, client string, first, end int, now link.Time) {
	for i := first; i < end; i++ {
		request(s, client, fmt.Sprint("guess", i), nil, now)
	}
}

func isScanner(s *Scanners, client string, now link.Time) bool {
	return s.scanning(s.suspect(netip.MustParseAddr(client)), now)
}

func TestWhoCountsAsOneScanner(t *testing.T) {
	t.Parallel()
	s := NewScanners(300)
	for _, client := range []string{someClient, "2001:db8:0:1::1", "127.0.0.1", "::1", "10.1.2.3", "192.168.0.1", "100.64.0.1", "fd00::1", "fe80::1"} {
		guess(s, client, 0, 400, someTime)
	}
	guess(s, "198.51.100.1", 0, 299, someTime)
	for client, want := range map[string]bool{
		someClient: true, "203.0.113.10": false, "2001:db8:0:1:ffff::2": true, "2001:db8:0:2::1": false, "198.51.100.1": false,
		"127.0.0.1": false, "::1": false, "10.1.2.3": false, "192.168.0.1": false, "100.64.0.1": false, "fd00::1": false, "fe80::1": false,
	} {
		if isScanner(s, client, someTime) != want {
			t.Errorf("%s is a scanner: %v, want %v", client, !want, want)
		}
	}
	off := NewScanners(0)
	if guess(off, someClient, 0, 400, someTime); isScanner(off, someClient, someTime) {
		t.Error("a threshold of zero finds a scanner")
	}
}

func TestScannerHasABudgetAndRecovers(t *testing.T) {
	t.Parallel()
	s := NewScanners(300)
	guess(s, someClient, 0, 100_000, someTime)
	c := s.suspect(netip.MustParseAddr(someClient))
	lookups := func(agent string, after time.Duration) (n int) {
		for n < 1000 && s.pay(c, []byte(agent), lookupCost, someTime.Add(after)) {
			n++
		}
		return n
	}
	if got := [...]int{lookups("a", 0), lookups("a", 5*time.Second), lookups("a", 12*time.Second), lookups("a", 2*time.Minute)}; got != [...]int{10, 0, 2, 10} {
		t.Errorf("at once, and after 5, 12 and 120 seconds, it has %v lookups", got)
	}
	var rotating int
	for i := range 1000 {
		rotating += lookups(fmt.Sprint(i), 4*time.Minute)
	}
	if rotating != 160 {
		t.Errorf("with any number of user agents it has %d lookups, want 160", rotating)
	}
	if !isScanner(s, someClient, someTime.Add(299*time.Second)) || isScanner(s, someClient, someTime.Add(301*time.Second)) {
		t.Error("it is not forgiven five minutes after its last guess")
	}
}

func TestOneKnownLinkDoesNotHideAScanner(t *testing.T) {
	t.Parallel()
	s := NewScanners(300)
	for i := range 500 {
		guess(s, someClient, i, i+1, someTime)
		request(s, someClient, fmt.Sprint("spelling", i), &link.Route{ID: 1}, someTime)
	}
	if !isScanner(s, someClient, someTime) {
		t.Error("it is not found")
	}
}

// Each crowd sends 100 requests a second for ten minutes.
func TestCrowdBehindOneAddressIsNoScanner(t *testing.T) {
	t.Parallel()
	for _, crowd := range []struct{ links, deadLinks, percentDead, percentTypos int }{
		{links: 5000, deadLinks: 1000, percentDead: 30, percentTypos: 10},
		{links: 1, deadLinks: 60, percentDead: 90},
		{links: 1, deadLinks: 1, percentDead: 50, percentTypos: 1},
	} {
		s, random := NewScanners(300), rand.New(rand.NewPCG(1, 1))
		for i := range 60_000 {
			now := someTime + link.Time(10*i)
			switch kind := random.IntN(100); {
			case kind < crowd.percentDead:
				request(s, someClient, fmt.Sprint("dead", random.IntN(crowd.deadLinks)), nil, now)
			case kind < crowd.percentDead+crowd.percentTypos:
				guess(s, someClient, i, i+1, now)
			default:
				request(s, someClient, "live", &link.Route{ID: link.ID(random.IntN(crowd.links))}, now)
			}
			if isScanner(s, someClient, now) {
				t.Fatalf("%+v is limited after %d requests", crowd, i)
			}
		}
	}
}

func TestSuspectsAreBounded(t *testing.T) {
	t.Parallel()
	s := NewScanners(300)
	for i := range 3 * maxSuspects {
		guess(s, fmt.Sprintf("2001:db8:%x:%x::1", i>>16, i&0xffff), 0, 1, someTime)
	}
	guess(s, someClient, 0, 400, someTime)
	s.suspects.CleanUp()
	if n := s.suspects.EstimatedSize(); n > maxSuspects || !isScanner(s, someClient, someTime) {
		t.Errorf("%d clients are remembered, and a new scanner is found: %v", n, isScanner(s, someClient, someTime))
	}
}
