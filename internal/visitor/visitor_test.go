package visitor

import (
	"bufio"
	"net"
	"net/netip"
	"strings"
	"testing"

	"github.com/valyala/fasthttp"
)

// read takes proxies separated by commas, and header lines by bars.
func read(t *testing.T, proxies, peer, method, headers string) (Visit, *Reader) {
	t.Helper()
	r, err := NewReader(strings.Split(proxies, ","), "CF-IPCountry")
	must(t, err)
	var ctx fasthttp.RequestCtx
	ctx.Init(new(fasthttp.Request), net.TCPAddrFromAddrPort(netip.AddrPortFrom(netip.MustParseAddr(peer), 4711)), nil)
	text := method + " /abc HTTP/1.1\r\nHost: localhost\r\n" + strings.ReplaceAll(headers, "|", "\r\n") + "\r\n\r\n"
	must(t, ctx.Request.Read(bufio.NewReader(strings.NewReader(text))))
	return r.Read(&ctx), r
}

func TestOnlyTrustedProxiesNameTheVisitor(t *testing.T) {
	t.Parallel()
	const xff = "X-Forwarded-For: "
	for _, c := range []struct{ proxies, peer, headers, want string }{
		{"10.0.0.0/8", "10.0.0.2", xff + "203.0.113.9, 10.0.0.7", "203.0.113.9"},
		{"10.0.0.0/8", "198.51.100.1", xff + "203.0.113.9, 10.0.0.7", "198.51.100.1"},
		{"10.0.0.0/8", "10.0.0.2", xff + "192.0.2.66, 203.0.113.9,10.0.0.7", "203.0.113.9"},
		{"10.0.0.0/8", "10.0.0.2", xff + "192.0.2.66|" + xff + "203.0.113.9" + strings.Repeat("|"+xff+"10.0.0.7", 5), "203.0.113.9"},
		{"10.0.0.0/8", "10.0.0.2", xff + "10.0.0.9, 10.0.0.7", "10.0.0.9"},
		{"10.0.0.0/8", "10.0.0.2", xff + "192.0.2.66, unknown, 10.0.0.7", "10.0.0.7"},
		{"10.0.0.0/8", "10.0.0.2", xff, "10.0.0.2"},
		{"10.0.0.0/8", "10.0.0.2", "Accept: */*", "10.0.0.2"},
		{"10.0.0.2", "::ffff:10.0.0.2", "x-forwarded-for:203.0.113.9:4711", "203.0.113.9"},
		{"10.0.0.2", "10.0.0.3", xff + "203.0.113.9", "10.0.0.3"},
		{"loopback", "::1", xff + "[2001:db8::1]:4711", "2001:db8::1"},
		{"loopback", "::1", xff + "2001:db8::1%eth0", "2001:db8::1"},
		{"loopback", "127.0.0.1", xff + "::ffff:203.0.113.9", "203.0.113.9"},
		{"loopback", "127.0.0.1", "X-Real-IP: 203.0.113.9", "203.0.113.9"},
		{"loopback", "127.0.0.1", "X-Real-IP: 192.0.2.66|" + xff + "203.0.113.9", "203.0.113.9"},
		{"loopback, private", "127.0.0.1", xff + "203.0.113.9, 192.168.1.1, fd00::1", "203.0.113.9"},
		{"none", "127.0.0.1", "X-Real-IP: 192.0.2.66|" + xff + "203.0.113.9", "127.0.0.1"},
	} {
		if v, _ := read(t, c.proxies, c.peer, "GET", c.headers); v.Address.String() != c.want {
			t.Errorf("%+v gives %s", c, v.Address)
		}
	}
	for proxies, want := range map[string]string{"loopback": "DE", "none": ""} {
		if v, _ := read(t, proxies, "127.0.0.1", "GET", "cf-ipcountry: DE"); string(v.Country) != want {
			t.Errorf("trusting %s, the country is %q", proxies, v.Country)
		}
	}
	for _, proxy := range []string{"proxy.example", "10.0.0.0/33", "all"} {
		if _, err := NewReader([]string{proxy}, ""); err == nil || !strings.Contains(err.Error(), proxy) {
			t.Errorf("trusting %s gives %v", proxy, err)
		}
	}
}

func TestEveryUntrustedForwardingHeaderIsNoticed(t *testing.T) {
	t.Parallel()
	for header, want := range map[string]int64{"X-Forwarded-For: 203.0.113.9": 1, "X-Real-IP: 203.0.113.9": 1, "CF-IPCountry: DE": 1, "Accept: */*": 0} {
		if _, r := read(t, "none", "10.0.0.2", "GET", header); r.untrusted.Load() != want {
			t.Errorf("%s is noticed %d times", header, r.untrusted.Load())
		}
	}
}

func TestHeadAndPrefetchAreAutomatic(t *testing.T) {
	t.Parallel()
	for request, want := range map[[2]string]bool{
		{"HEAD", "Accept: */*"}: true, {"GET", "Sec-Purpose: prefetch"}: true, {"GET", "sec-purpose: prefetch;prerender"}: true,
		{"GET", "Purpose: prefetch"}: true, {"GET", "X-Purpose: preview"}: true,
		{"GET", "Accept: */*"}: false, {"GET", "Sec-Fetch-Mode: navigate|Cookie: Purpose: prefetch"}: false,
	} {
		if v, _ := read(t, "none", "127.0.0.1", request[0], request[1]); v.Automatic != want {
			t.Errorf("%q is automatic: %v", request, v.Automatic)
		}
	}
}

func TestReferrersAreReducedToTheirHost(t *testing.T) {
	t.Parallel()
	for referrer, want := range map[string]string{
		"https://www.Example.COM/private?token=1": "example.com", "http://example.com:8080": "example.com",
		"https://example.com.#top": "example.com", "https://t.co?to=https://example.com": "t.co",
		"https://example.com/@ann": "example.com", "android-app://com.google.android.gm/": "com.google.android.gm",
		"https://ann:secret@example.com/": "example.com", "https://ann@example.com:8443/": "example.com",
		"": "", "example.com": "", "about:blank": "", "https://": "", "https://<b>x</b>/": "", "https://a\x1b[2J/": "",
		"https://" + strings.Repeat("a", 254): "",
	} {
		if got := string(AppendReferrerHost([]byte("www."), []byte(referrer))); got != "www."+want {
			t.Errorf("%q appends to %q, want %q", referrer, got, want)
		}
	}
}
