package rules

import (
	"math/rand/v2"
	"strings"
	"testing"

	"hop/internal/link"
)

var forwardsBoth = &link.Extras{ForwardPath: true, ForwardQuery: true}

func TestForward(t *testing.T) {
	t.Parallel()
	const site = "https://example.com"
	for _, c := range []struct{ target, path, query, want string }{
		{"/p?src=poster#buy", "", "src=mail&t=1&t=2", "/p?src=poster&t=1&t=2#buy"},
		{"/p?src=poster", "", "SRC=a&%73rc=b&src[]=c&src&srcs=d", "/p?src=poster&srcs=d"},
		{"/p", "", "z=a%2Bb+c&&flag&qr&x=%", "/p?z=a%2Bb+c&flag&x=%"},
		{"/p", "", "q=why?&b=1", "/p?q=why?&b=1"},
		{"/p?", "", "q=why?&b=1", "/p?q=why?&b=1"},
		{"/p?a=?", "", "b", "/p?a=?&b"},
		{"/p?a&", "", "b", "/p?a&b"},
		{"/p#x?y=1", "/a", "y=2", "/p/a?y=2#x?y=1"},
		{"/p", "", "qr", "/p"},
		{"/", "//evil.example", "", "//evil.example"},
		{"/p/?v", "/a\\b/茶", "\"\r\n#", "/p/a%5Cb/%E8%8C%B6?v&%22%0D%0A%23"},
	} {
		if got := Forward(forwardsBoth, site+c.target, []byte(c.path), []byte(c.query)); got != site+c.want {
			t.Errorf("%s with %q and %q gives %s, want %s", c.target, c.path, c.query, got, c.want)
		}
	}
	if got := Forward(forwardsBoth, "tel:+15550100", []byte("/1"), nil); got != "tel:+15550100" {
		t.Errorf("a path is added to %s", got)
	}
}

func TestForwardingKeepsTheHostAndStaysBelowThePath(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{
		"/", "/", "//", `\`, "@", ":", ".", "..", "%2e", "%2E", "%2f", "%5c", "%", "#", "&", "=", ";", "\t", "\r\n", " ", "\x00", "\xff",
		"evil.example", "https:", ":8443", "。", "a",
	}
	junk := func(pieces []string) (text []byte) {
		for range random.IntN(7) {
			text = append(text, pieces[random.IntN(len(pieces))]...)
		}
		return text
	}
	inQuery := append([]string{"?"}, pieces...)
	for _, raw := range []string{"https://example.com", "example.com:8080?a#b", "http://[2001:db8::1]/x/y", "https://bücher.example/x//#/y"} {
		target, err := link.Schemes{}.ParseTarget(raw)
		if err != nil {
			t.Fatal(err)
		}
		for range 5000 {
			path, query := append([]byte("/"), junk(pieces)...), junk(inQuery)
			location := Forward(forwardsBoth, target.URL, path, query)
			got, err := link.Schemes{}.ParseTarget(location)
			if err != nil || got.Host != target.Host || got.Port != target.Port || (!Climbs(path) && !strings.HasPrefix(got.Path, target.Path)) {
				t.Fatalf("%s with %q and %q gives %q, read as %+v (%v)", target.URL, path, query, location, got, err)
			}
		}
	}
}
