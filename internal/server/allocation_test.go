//go:build !race

package server

import (
	"bufio"
	"net"
	"strings"
	"testing"

	"github.com/valyala/fasthttp"

	"hop/internal/manage"
)

// It is not parallel, because allocations are counted for the whole process.
func TestChoosingADomainDoesNotAllocate(t *testing.T) {
	n, admin := newNode(t)
	// A string of up to 32 bytes could be made without an allocation.
	const long = "a-host-of-more-than-thirty-two-bytes.example"
	for _, host := range []string{"a.example", long + "/go"} {
		_, err := n.service.AddDomain(t.Context(), admin, manage.NewDomain{Host: host})
		must(t, err)
	}
	for _, host := range []string{"short.example", "a.example", long} {
		_, err := n.service.Create(t.Context(), admin, manage.NewLink{URL: "https://example.com/" + host, Alias: new("menu"), Domain: host}, "")
		must(t, err)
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
		must(t, ctx.Request.Read(bufio.NewReader(strings.NewReader("GET "+c.path+" HTTP/1.1\r\nHost: "+c.host+"\r\n\r\n"))))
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
