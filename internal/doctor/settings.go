package doctor

import (
	"context"
	"net"
	"strings"

	"hop/internal/https"
	"hop/internal/link"
	"hop/internal/screen"
	"hop/internal/visitor"
)

func checkSettings(_ context.Context, e *exam) {
	valid := true
	refuse := func(prefix string, err error) {
		if err != nil {
			valid = false
			e.problem("Change that flag or its HOP_ variable; hop does not start with it.", "%s%v", prefix, err)
		}
	}
	_, faults := e.Check()
	for _, err := range faults {
		refuse("", err)
	}
	if e.TLSCert != "" && e.TLSKey != "" {
		_, err := https.ReadOwn(e.TLSCert, e.TLSKey)
		refuse("", err)
	}
	listener, _, err := net.SplitHostPort(e.Listen)
	refuse("--listen: ", err)
	base := link.Base{Host: listener}
	if e.BaseURL != "" {
		base, err = link.ParseBase(e.BaseURL)
		refuse("--base-url: ", err)
	}
	switch {
	case !valid:
	case !isLoopback(listener) && (isLoopback(base.Host) || base.Host == "" || net.ParseIP(base.Host).IsUnspecified()):
		e.warn("Set --base-url to the address that visitors use, such as https://go.example.com.",
			"hop listens on %s for other machines, but its short URLs lead to localhost.", e.Listen)
	default:
		e.ok("They are valid.")
	}
}

func isLoopback(host string) bool {
	return host == "localhost" || net.ParseIP(strings.Trim(host, "[]")).IsLoopback()
}

func checkFeeds(_ context.Context, e *exam) {
	for i, address := range e.Feeds {
		if err := screen.CheckFeed(i+1, address); err != nil {
			e.problem("Repair the feed, or take it out of --feeds.", "%v", err)
		} else if !strings.Contains(address, "://") {
			e.ok("%s can be read.", address)
		}
	}
}

func checkGeoIP(_ context.Context, e *exam) {
	if e.GeoIP == "" {
		return
	}
	if _, err := visitor.OpenAtlas(e.GeoIP); err != nil {
		e.warn("Point --geoip at an unpacked .mmdb file that hop may read, and restart.", "Clicks get no city: %v", err)
	} else {
		e.ok("%s can be read.", e.GeoIP)
	}
}
