//go:build !race

package redirect

import (
	"bufio"
	"net"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/valyala/fasthttp"

	"hop/internal/click"
	"hop/internal/link"
	"hop/internal/visitor"
)

type noVerdicts struct{}

func (noVerdicts) Link(*link.Route) link.Finding { return link.Finding{} }

// It is not parallel, because allocations are counted for the whole process.
func TestCachedRedirectDoesNotAllocate(t *testing.T) {
	const target = "https://example.com/page"
	r := newRig(t)
	route := link.Route{ID: 16, Workspace: 1, Domain: link.DefaultDomain, Name: "menu", Alias: true, Target: target, Status: 302}
	r.locked(func() { r.db.routes[route.Key()] = []link.Route{route} })
	visitors, err := visitor.NewReader([]string{"loopback", "private"}, "CF-IPCountry")
	if err != nil {
		t.Fatal(err)
	}
	recorder, err := click.NewRecorder(t.TempDir(), 1<<30, visitor.Atlas{}, click.NewMetrics(prometheus.NewRegistry()))
	if err != nil {
		t.Fatal(err)
	}
	// This leaves the buffer, without the goroutines that empty it and do allocate.
	recorder.Close()
	handler := &Handler{Resolver: r.Resolver, Visitors: visitors, Recorder: recorder, Screen: noVerdicts{}, Scanners: NewScanners(300)}

	for _, headers := range []string{"", "X-Forwarded-For: 203.0.113.9, 10.0.0.7\r\nCF-IPCountry: DE\r\n", "X-Real-IP: 2001:db8::1\r\n"} {
		var ctx fasthttp.RequestCtx
		ctx.Init(new(fasthttp.Request), &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}, nil)
		text := "GET /Menu HTTP/1.1\r\nHost: localhost\r\nUser-Agent: Mozilla/5.0 Gecko/20100101 Firefox/133.0\r\nReferer: https://t.co/\r\n" + headers + "\r\n"
		if err := ctx.Request.Read(bufio.NewReader(strings.NewReader(text))); err != nil {
			t.Fatal(err)
		}
		domain, path := &link.Domain{ID: link.DefaultDomain}, []byte("Menu")
		// The average is rounded down, which leaves out the buffer's growth.
		allocations := testing.AllocsPerRun(5000, func() {
			ctx.Response.Reset()
			handler.Serve(&ctx, domain, path)
		})
		if location := string(ctx.Response.Header.Peek("Location")); allocations != 0 || location != target {
			t.Errorf("with %q, the redirect to %q makes %v allocations", headers, location, allocations)
		}
	}
}
