package link

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	neturl "net/url"
	"strings"
)

const (
	// MaxHost is the longest name that DNS can have.
	MaxHost = 253
	maxBase = 512
)

// OneHost reports whether a host that the URL standard allows is a single name, and no pattern or list.
func OneHost(host string) bool {
	return strings.Trim(host, ".") != "" && !strings.ContainsAny(host, "*!$&'()+,;=\"`{}")
}

// Base is the start of a domain's short URLs.
type Base struct {
	// URL has no trailing slash.
	URL string
	// Host is in ASCII and lower case. Port is empty for the scheme's default.
	Host, Port string
	// Path is empty or starts with a slash, and does not end with one.
	Path string
}

// ParseBase reads a base URL such as https://example.com/go/.
func ParseBase(raw string) (Base, error) {
	t, err := Schemes{}.ParseTarget(raw)
	if e, ok := errors.AsType[*Error](err); ok {
		return Base{}, errors.New(e.Detail)
	}
	if !IsWeb(t.URL) || strings.ContainsAny(t.URL, "?#") {
		return Base{}, fmt.Errorf("%s must be an http or https URL without a query or fragment", t.URL)
	}
	if first, _, _ := strings.Cut(t.Path[1:], "/"); OwnRoute(first) {
		return Base{}, fmt.Errorf("/%s is one of hop's own routes; choose another path", first)
	}
	if len(t.URL) > maxBase || !OneHost(t.Host) {
		return Base{}, fmt.Errorf("%.100s must name one host, and be at most %d bytes long", t.URL, maxBase)
	}
	host := strings.TrimSuffix(t.Host, ".")
	if len(host) > MaxHost {
		return Base{}, fmt.Errorf("the host is %d bytes long, and the limit is %d", len(host), MaxHost)
	}
	return Base{URL: strings.TrimRight(t.URL, "/"), Host: host, Port: t.Port, Path: strings.TrimRight(t.Path, "/")}, nil
}

// Secure reports whether the URL is an https one.
func (b Base) Secure() bool { return strings.HasPrefix(b.URL, "https:") }

// ShortURL returns the URL of the link with the given name.
func (b Base) ShortURL(name string) string {
	return b.URL + "/" + (&neturl.URL{Path: name}).EscapedPath()
}

// Local returns a request's path without the base's own path and without the
// leading slash. A path outside the base is taken as it is, which serves
// proxies that strip the prefix.
func (b Base) Local(path []byte) []byte {
	if n := len(b.Path); len(path) >= n && string(path[:n]) == b.Path && (len(path) == n || path[n] == '/') {
		path = path[n:]
	}
	return bytes.TrimPrefix(path, []byte("/"))
}

// Holds reports whether t is the base itself or lies below it.
func (b Base) Holds(t Target) bool {
	return b.Host != "" && strings.TrimSuffix(t.Host, ".") == b.Host && t.Port == b.Port && strings.HasPrefix(t.Path+"/", b.Path+"/")
}

// NameIn returns the name that a visit to t would ask for, if t is one of
// this base's short URLs.
func (b Base) NameIn(t Target) (name string, ok bool) {
	if !b.Holds(t) {
		return "", false
	}
	whole := bytes.TrimRight(AppendUnescaped(nil, b.Local([]byte(t.Path))), "/")
	asked := TrimPasted(whole)
	if len(asked) == 0 {
		asked = whole // which an imported code can be
	}
	return string(asked), Possible(asked)
}

// AppendUnescaped appends a path to dst with its percent-escapes decoded. As
// in a browser, a % that starts no escape stands for itself.
func AppendUnescaped(dst, path []byte) []byte {
	for i := 0; i < len(path); i++ {
		var decoded [1]byte
		if path[i] == '%' && i+2 < len(path) {
			if _, err := hex.Decode(decoded[:], path[i+1:i+3]); err == nil {
				dst = append(dst, decoded[0])
				i += 2
				continue
			}
		}
		dst = append(dst, path[i])
	}
	return dst
}
