// Package visitor works out who is behind a request: the address, the place,
// the device, and whether it is a person.
package visitor

import (
	"bytes"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/valyala/fasthttp"
)

// Visit is what a request says of its sender. Its slices point into the request.
type Visit struct {
	Address  netip.Addr
	Agent    []byte
	Referrer []byte
	// Country is what a trusted CDN has found, if it is two characters long.
	Country []byte
	// Automatic is true for a HEAD request or a prefetch, which no person made.
	Automatic bool

	// The redirect sets these: whether it came from a QR code, and what chose its target.
	Scan          bool
	Rule, Variant string
}

// warnAfter is how many untrusted forwarding headers suggest a proxy, and not
// a curious visitor.
const warnAfter = 10

// Reader reads Visits from requests.
type Reader struct {
	trusted       []netip.Prefix
	countryHeader string
	untrusted     atomic.Int64
}

// NewReader returns a Reader that believes the headers of the given proxies:
// addresses, CIDR ranges, "loopback", "private" or "none".
func NewReader(proxies []string, countryHeader string) (*Reader, error) {
	named := map[string]string{
		"none":     "",
		"loopback": "127.0.0.0/8 ::1/128",
		"private":  "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 fc00::/7",
	}
	r := &Reader{countryHeader: countryHeader}
	for _, proxy := range proxies {
		if ranges, ok := named[strings.TrimSpace(proxy)]; ok {
			proxy = ranges
		}
		for text := range strings.FieldsSeq(proxy) {
			prefix, err := netip.ParsePrefix(text)
			if address, addrErr := netip.ParseAddr(text); addrErr == nil {
				prefix, err = address.Unmap().Prefix(address.Unmap().BitLen())
			}
			if err != nil {
				return nil, fmt.Errorf("%q is not an address, a range such as 10.0.0.0/8, loopback, private or none", text)
			}
			r.trusted = append(r.trusted, prefix)
		}
	}
	return r, nil
}

func (r *Reader) trusts(address netip.Addr) bool {
	for _, prefix := range r.trusted {
		if prefix.Contains(address) {
			return true
		}
	}
	return false
}

// Read does not allocate for a well-formed request.
func (r *Reader) Read(ctx *fasthttp.RequestCtx) Visit {
	header := &ctx.Request.Header
	v := Visit{Agent: header.UserAgent(), Automatic: ctx.IsHead()}
	if peer, ok := ctx.RemoteAddr().(*net.TCPAddr); ok {
		v.Address = peer.AddrPort().Addr().Unmap().WithZone("")
	}
	var lines [4][]byte
	var realIP, country []byte
	forwarded := lines[:0]
	// One pass over the header's text costs less than asking fasthttp for each field.
	for line := range bytes.Lines(header.RawHeaders()) {
		switch line[0] | 0x20 {
		case 'r':
			field(line, "referer", &v.Referrer)
		case 's', 'p', 'x':
			var value []byte
			if field(line, "x-forwarded-for", &value) {
				forwarded = append(forwarded, value)
			} else if field(line, "sec-purpose", &value) || field(line, "purpose", &value) || field(line, "x-purpose", &value) {
				v.Automatic = v.Automatic || bytes.HasPrefix(value, []byte("prefetch")) || string(value) == "preview"
			}
			field(line, "x-real-ip", &realIP)
		}
		if r.countryHeader != "" {
			field(line, r.countryHeader, &country)
		}
	}
	if !r.trusts(v.Address) {
		if len(forwarded) > 0 || len(realIP) > 0 || len(country) > 0 {
			r.noteUntrusted(v.Address)
		}
		return v
	}
	if len(forwarded) == 0 {
		forwarded = append(forwarded, realIP)
	}
	v.Address, v.Country = r.client(v.Address, forwarded), country
	return v
}

// field sets value if a header line has the given name.
func field(line []byte, name string, value *[]byte) bool {
	n := len(name)
	if len(line) <= n || line[n] != ':' || !bytes.EqualFold(line[:n], []byte(name)) {
		return false
	}
	*value = bytes.TrimSpace(line[n+1:])
	return true
}

// client walks the proxies from the nearest, and stops at the first that is
// not trusted: whatever stands before it, the visitor may have written.
func (r *Reader) client(address netip.Addr, lines [][]byte) netip.Addr {
	for i := len(lines) - 1; i >= 0; i-- {
		for rest := lines[i]; len(rest) > 0; {
			comma := bytes.LastIndexByte(rest, ',')
			next, ok := parseAddress(bytes.TrimSpace(rest[comma+1:]))
			if !ok {
				return address
			}
			if address = next; !r.trusts(address) {
				return address
			}
			rest = rest[:max(comma, 0)]
		}
	}
	return address
}

// parseAddress accepts an address with or without brackets and a port.
func parseAddress(text []byte) (netip.Addr, bool) {
	if inner, ok := bytes.CutPrefix(text, []byte("[")); ok {
		text, _, _ = bytes.Cut(inner, []byte("]"))
	} else if host, port, ok := bytes.Cut(text, []byte(":")); ok && bytes.IndexByte(port, ':') < 0 {
		text = host
	}
	// Only a zone would be kept by the parser, and it is cut off.
	text, _, _ = bytes.Cut(text, []byte("%"))
	address, err := netip.ParseAddr(unsafe.String(unsafe.SliceData(text), len(text))) //nolint:gosec // not kept
	return address.Unmap(), err == nil
}

func (r *Reader) noteUntrusted(peer netip.Addr) {
	if r.untrusted.Load() >= warnAfter || r.untrusted.Add(1) != warnAfter {
		return
	}
	// A public address may be a visitor's, and must stay out of the log.
	proxy := "ADDRESS"
	if peer.IsPrivate() || peer.IsLoopback() {
		proxy = peer.String()
	}
	slog.Warn("forwarding headers keep arriving from a peer that is not trusted, so its visitors all count as that peer",
		"fix", "if it is your proxy, start hop with --trusted-proxies "+proxy)
}
