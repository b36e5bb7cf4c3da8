//go:build !race

package server

import (
	"bufio"
	"net"
	"net/netip"
	"strings"
	"testing"

	"github.com/valyala/fasthttp"

	"hop/internal/link"
	"hop/internal/manage"
)

// It is not parallel, because allocations are counted for the whole process.
func TestChoosingADomainDoesNotAllocate(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	base, err := link.ParseBase("https://short.example")
	check(err)
	settings := Settings{
		Data: t.TempDir(), Role: "all", CodeLength: 7, CacheSize: 1 << 20, SpoolSize: 1 << 30,
		TrustedProxies: []string{"loopback"}, AdminKey: "a-chosen-key-of-24-chars",
	}
	n, err := startNode(t.Context(), settings, base, "test")
	check(err)
	defer n.stop()
	admin, err := n.service.Authenticate(t.Context(), manage.Credentials{Key: settings.AdminKey, Address: netip.IPv6Loopback()})
	check(err)
	// A string of up to 32 bytes could be made without an allocation.
	const long = "a-host-of-more-than-thirty-two-bytes.example"
	for _, host := range []string{"a.example", long + "/go"} {
		_, err := n.service.AddDomain(t.Context(), admin, manage.NewDomain{Host: host})
		check(err)
	}
	for _, host := range []string{"short.example", "a.example", long} {
		_, err := n.service.Create(t.Context(), admin, manage.NewLink{URL: "https://example.com/" + host, Alias: new("menu"), Domain: host}, "")
		check(err)
	}

	handler := n.handler()
	for _, c := range []struct{ host, path, domain string }{
		{"short.example", "/menu", "short.example"},
		{"unknown.example", "/menu", "short.example"},
		{"A.Example:8443", "/Menu", "a.example"},
		{long + ".", "/go/menu", long},
	} {
		var ctx fasthttp.RequestCtx
		ctx.Init(new(fasthttp.Request), &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}, nil)
		check(ctx.Request.Read(bufio.NewReader(strings.NewReader("GET " + c.path + " HTTP/1.1\r\nHost: " + c.host + "\r\n\r\n"))))
		// The average is rounded down, which leaves out the node's background work.
		allocations := testing.AllocsPerRun(20_000, func() {
			ctx.Response.Reset()
			handler(&ctx)
		})
		if location := string(ctx.Response.Header.Peek("Location")); allocations != 0 || location != "https://example.com/"+c.domain {
			t.Errorf("%s%s redirects to %q with %v allocations", c.host, c.path, location, allocations)
		}
	}
}
