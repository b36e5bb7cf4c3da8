package visitor

import (
	"bufio"
	"bytes"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/valyala/fasthttp"
)

// A proxy adds its line after whatever the visitor has sent, and that line must win.
func FuzzHeaders(f *testing.F) {
	for _, seed := range []string{"Referer: https://a.example/", "x-forwarded-for: 192.0.2.1, [::1]:80\r\nX-Real-IP: 192.0.2.2", "Purpose: prefetch\r\nCF-IPCountry: DE"} {
		f.Add(seed)
	}
	r, _ := NewReader([]string{"private"}, "CF-IPCountry")
	f.Fuzz(func(t *testing.T, headers string) {
		for peer, want := range map[string]string{"10.0.0.2": "203.0.113.9", "198.51.100.1": "198.51.100.1"} {
			var ctx fasthttp.RequestCtx
			ctx.Init(new(fasthttp.Request), &net.TCPAddr{IP: net.ParseIP(peer)}, nil)
			text := bufio.NewReader(strings.NewReader("GET /abc HTTP/1.1\r\nHost: localhost\r\n" + headers + "\r\nX-Forwarded-For: 203.0.113.9\r\n\r\n"))
			if ctx.Request.Header.Read(text) != nil {
				return
			}
			v := r.Read(&ctx)
			if text.Buffered() > 0 {
				continue // a blank line has ended the header early
			}
			if v.Address.String() != want || (peer == want && v.Country != nil) || bytes.ContainsAny(slices.Concat(v.Referrer, v.Country), "\n") {
				t.Fatalf("%q from %s gives %s, %q, %q", headers, peer, v.Address, v.Country, v.Referrer)
			}
		}
	})
}

func FuzzForwardedAddress(f *testing.F) {
	for _, seed := range []string{"192.0.2.1", "192.0.2.1:80", "[2001:db8::1]:443", "fe80::1%eth0", "::ffff:10.0.0.1", "unknown"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, ok := parseAddress([]byte(text))
		want, err := netip.ParseAddr(text)
		if withPort, portErr := netip.ParseAddrPort(text); portErr == nil {
			want, err = withPort.Addr(), nil
		}
		if ok != got.IsValid() || got.Zone() != "" || got.Is4In6() || (err == nil && got != want.WithZone("").Unmap()) {
			t.Fatalf("%q gives %v, %t, and net/netip %v", text, got, ok, want)
		}
	})
}

func FuzzAgentAndReferrer(f *testing.F) {
	f.Add("Mozilla/5.0 (iPhone; CPU iPhone OS 17_0 like Mac OS X) AppleWebKit/605.1.15 Mobile Safari/604.1", "https://WWW.Example.com.:8443/private?q")
	f.Add("curl/8.0", "android-app://user:secret@com.example.app/")
	var agents Agents
	hostOnly := regexp.MustCompile(`^[a-z0-9._-]{0,253}$`)
	f.Fuzz(func(t *testing.T, agent, referrer string) {
		a := agents.Parse([]byte(agent))
		if a != ParseAgent(agent[:min(len(agent), MaxAgent)]) || (a != Agent{Robot: true} && !slices.Contains(DeviceNames, a.Device)) {
			t.Fatalf("%q gives %+v", agent, a)
		}
		host, kept := strings.CutPrefix(string(AppendReferrerHost([]byte("www."), []byte(referrer))), "www.")
		if !kept || !hostOnly.MatchString(host) {
			t.Fatalf("%q gives %q", referrer, host)
		}
		// Anything but the host may be private.
		if u, err := url.Parse(referrer); err == nil && host != "" && u.Scheme != "" && u.Host != "" {
			name, _, _ := strings.Cut(strings.ToLower(u.Host), ":")
			if want := strings.TrimSuffix(strings.TrimPrefix(name, "www."), "."); host != want {
				t.Fatalf("%q gives %q, and net/url %q", referrer, host, want)
			}
		}
	})
}
