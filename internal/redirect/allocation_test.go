//go:build !race

package redirect

import (
	"bufio"
	"context"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/valyala/fasthttp"

	"hop/internal/click"
	"hop/internal/link"
	"hop/internal/screen"
	"hop/internal/visitor"
)

type fixedRulings []link.Ruling

func (r fixedRulings) RulingsAfter(_ context.Context, after link.Progress) ([]link.Ruling, link.Progress, error) {
	return r[after[0]:], link.Progress{int64(len(r))}, nil
}

// busyScreen has entries of every kind, among them another page on example.com.
func busyScreen(t *testing.T) *screen.Screen {
	t.Helper()
	path := filepath.Join(t.TempDir(), "feed")
	if err := os.WriteFile(path, []byte("listed.example\nhttps://example.com/listed\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	feeds, err := screen.OpenFeeds(t.Context(), []string{path}, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	s, err := screen.Open(t.Context(), fixedRulings{
		{Seq: 1, Source: link.ByBlocklist, Subject: "evil.example", Verdict: link.Block},
		{Seq: 2, Source: link.ByClassifier, Subject: "https://example.com/odd", Verdict: link.Warn},
		{Seq: 3, Source: link.BySuspension, Subject: screen.Suspension(screen.Key, 99), Verdict: link.Block},
	}, nil, feeds)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// These are not parallel, because allocations are counted for the whole process.

func TestCachedRedirectDoesNotAllocate(t *testing.T) {
	const target = "https://example.com/a/long/path/to/some/folder/?utm_source=mail&id=7"
	wantNoAllocations(t, link.Route{Target: target}, target)
}

func TestRedirectByFiveRulesDoesNotAllocate(t *testing.T) {
	const target, other = "https://example.com/page", "https://example.com/other"
	wantNoAllocations(t, link.Route{Target: other, Extras: &link.Extras{Rules: []link.Rule{
		{Name: "1", Systems: []string{"iOS"}, Devices: []string{"mobile"}, URL: other},
		{Name: "2", Countries: []string{"FR"}, URL: other},
		{Name: "3", Languages: []string{"fr"}, URL: other},
		{Name: "4", Query: []string{"src=a c"}, From: new(time.Unix(1e9, 0)), URL: other},
		{Name: "5", Languages: []string{"de"}, Query: []string{"src=a b"}, Split: []link.Variant{
			{Name: "A", URL: target, Weight: new(1)}, {Name: "B", URL: target, Weight: new(2)},
		}},
	}}}, target)
}

func wantNoAllocations(t *testing.T, route link.Route, target string) {
	t.Helper()
	r := newRig(t)
	route.ID, route.Workspace, route.Domain, route.Name, route.Alias, route.Status = 16, 1, link.DefaultDomain, "menu", true, 302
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
	handler := &Handler{Resolver: r.Resolver, Visitors: visitors, Recorder: recorder, Screen: busyScreen(t), Scanners: NewScanners(300)}
	// Of the clients below, the second is a scanner and the third has made one typo.
	guess(handler.Scanners, "203.0.113.9", 0, 1000, link.Now())
	guess(handler.Scanners, "2001:db8::1", 0, 1, link.Now())

	for _, headers := range []string{"", "X-Forwarded-For: 203.0.113.9, 10.0.0.7\r\nCF-IPCountry: DE\r\n", "X-Real-IP: 2001:db8::1\r\n"} {
		var ctx fasthttp.RequestCtx
		ctx.Init(new(fasthttp.Request), &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}, nil)
		text := "GET /Menu?src=a%20b HTTP/1.1\r\nHost: localhost\r\nUser-Agent: Mozilla/5.0 Gecko/20100101 Firefox/133.0\r\n" +
			"Accept-Language: de-AT, fr;q=0.8\r\nReferer: https://t.co/\r\n" + headers + "\r\n"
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
