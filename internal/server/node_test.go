package server

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"hop/internal/link"
	"hop/internal/manage"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newNode returns a node on SQLite that serves https://short.example, and its administrator.
func newNode(t testing.TB) (*node, manage.Actor) {
	base, err := link.ParseBase("https://short.example")
	must(t, err)
	settings, faults := (&Settings{
		Data: t.TempDir(), Role: "all", CodeLength: 7, CacheSize: 1 << 24, SpoolSize: 1 << 30, ScannerThreshold: 300,
		SafeBrowsingURL: "http://localhost", FeedInterval: Duration(time.Hour), BackupInterval: Duration(time.Hour), BackupKeep: 1, MaxConnections: 1,
		TrustedProxies: []string{"loopback"}, AdminKey: "a-chosen-key-of-24-chars",
	}).Check()
	must(t, errors.Join(faults...))
	n, err := startNode(t.Context(), settings, base, "test")
	must(t, err)
	t.Cleanup(n.stop)
	admin, err := n.service.Authenticate(t.Context(), manage.Credentials{Key: settings.AdminKey, Address: netip.IPv6Loopback()})
	must(t, err)
	return n, admin
}

// scriptedConn is a visitor who sends one request after another, with no kernel between.
type scriptedConn struct {
	net.Conn
	requests [][]byte
	sent     int
	more     func() bool
	wrong    *atomic.Int64
}

func (c *scriptedConn) Read(p []byte) (int, error) {
	if c.sent++; !c.more() {
		return 0, io.EOF
	}
	return copy(p, c.requests[c.sent%len(c.requests)]), nil
}

func (c *scriptedConn) Write(p []byte) (int, error) {
	if string(p[:12]) != "HTTP/1.1 302" {
		c.wrong.Add(1)
	}
	return len(p), nil
}

var loopback = &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}

func (*scriptedConn) Close() error         { return nil }
func (*scriptedConn) RemoteAddr() net.Addr { return loopback }

// BenchmarkRedirect takes hot links from the request's bytes to the answer's, with
// their clicks. Run with -cpu 1,2, it shows how well cores add up.
func BenchmarkRedirect(b *testing.B) {
	n, admin := newNode(b)
	requests := make([][]byte, 1000)
	for i := range requests {
		l, err := n.service.Create(b.Context(), admin, manage.NewLink{URL: fmt.Sprint("https://example.com/articles/", i)}, "")
		must(b, err)
		requests[i] = fmt.Appendf(nil, "GET /%s HTTP/1.1\r\nHost: short.example\r\n"+
			"User-Agent: Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/%d.0\r\nAccept: text/html\r\nAccept-Language: en\r\n"+
			"Referer: https://site%d.example.org/\r\nX-Forwarded-For: 81.2.%d.%d\r\n\r\n", l.Code, i%100, i%300, i/256, i%256)
	}
	server := newHTTPServer(n.handler(), 100)
	var wrong, visitors atomic.Int64
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		// A connection's turn on its core ends long before the scheduler would end it.
		turn := 0
		more := func() bool {
			if turn++; turn%64 == 0 {
				runtime.Gosched()
			}
			return pb.Next()
		}
		if err := server.ServeConn(&scriptedConn{requests: requests, sent: int(visitors.Add(337)), more: more, wrong: &wrong}); err != nil {
			b.Error(err)
		}
	})
	b.StopTimer()
	if wrong.Load() > 0 {
		b.Errorf("%d answers were no redirects", wrong.Load())
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "redirects/s")
	for _, c := range n.components() {
		if !c.Well {
			b.Log(c.Name, ": ", c.Detail)
		}
	}
}
