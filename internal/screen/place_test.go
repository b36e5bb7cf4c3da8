package screen

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"hop/internal/link"
)

// stored returns a target as a link would have it.
func stored(tb testing.TB, raw string) string {
	tb.Helper()
	target, err := link.Schemes{}.ParseTarget(raw)
	if err != nil {
		tb.Fatalf("%q: %v", raw, err)
	}
	return target.URL
}

func TestSplitAgreesWithTheURLParser(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 1))
	pick := func(most int, parts ...string) (text string) {
		for range 1 + random.IntN(most) {
			text += parts[random.IntN(len(parts))]
		}
		return text
	}
	var accepted int
	for range 30_000 {
		raw := pick(1, "https://", "HTTP://", "http:", `https:\\`, "https:///", "https://@", "https://:@", "") +
			pick(3, "evil", "Example", ".", ".", "。", "bücher", "xn--bcher-kva", "%41", "%2e", "0x7f", "1", "010", "_", "-", "ß", "\t", "\u00ad",
				"[::1]", "[2001:DB8:0::1]", "[::ffff:1.2.3.4]", "[64:ff9b::102:304]") +
			pick(1, "", "", ":", ":443", ":8080") +
			pick(4, "", "/", "/", `\`, "?", "#", "@good.example", ":9", "]", "://", "%2F", " x", "..")
		target, err := link.Schemes{}.ParseTarget(raw)
		if err != nil {
			continue
		}
		accepted++
		want := strings.Trim(target.Host, ".")
		if want == "[::ffff:102:304]" || want == "[64:ff9b::102:304]" {
			want = "1.2.3.4"
		}
		origin := target.URL[:strings.Index(target.URL, "//")+2] + strings.TrimSuffix(target.Host+":"+target.Port, ":")
		if host, rest := split(target.URL); host != want || origin+rest != target.URL {
			t.Fatalf("%q is stored as %q and split into %q and %q, want the host %q", raw, target.URL, host, rest, want)
		}
	}
	if accepted < 5000 {
		t.Errorf("only %d of the URLs are targets", accepted)
	}
}

func TestParseHost(t *testing.T) {
	t.Parallel()
	for typed, want := range map[string]string{
		" Evil.Example. ": "evil.example", "*.evil.example": "evil.example", "http://evil.example:81/": "evil.example",
		"bücher.example": "xn--bcher-kva.example", "0xCB.0.113.9": "203.0.113.9", "::ffff:203.0.113.9": "203.0.113.9",
		"2001:DB8:0::1": "[2001:db8::1]", "[2001:db8::1]": "[2001:db8::1]",
		"": "", ".": "", "*": "", "evil.example/page": "", "evil.example?a": "", "a b.example": "", "me@evil.example": "",
		"ev*l.example": "", "a.example,b.example": "", "203.0.113.0/24": "",
	} {
		if got, err := ParseHost(typed); got != want || (err == nil) != (want != "") {
			t.Errorf("ParseHost(%q) = %q, %v, want %q", typed, got, err, want)
		}
	}
}

// The cases in this test and the next are examples from Google's "URLs and Hashing", for versions 4 and 5.
func TestCanonicalFormIsSafeBrowsings(t *testing.T) {
	t.Parallel()
	for raw, want := range map[string]string{
		"http://host/%25%32%35":                     "host/%25",
		"http://host/%25%32%35%25%32%35":            "host/%25%25",
		"http://host/%2525252525252525":             "host/%25",
		"http://host/asdf%25%32%35asd":              "host/asdf%25asd",
		"http://host/%%%25%32%35asd%%":              "host/%25%25%25asd%25%25",
		"http://3279880203/blah":                    "195.127.0.11/blah",
		"http://www.google.com/blah/..":             "www.google.com/",
		"http://www.GOOgle.com.../":                 "www.google.com/",
		"http://www.google.com/q?":                  "www.google.com/q?",
		"http://www.google.com/q?r?s":               "www.google.com/q?r?s",
		"http://evil.com/foo#bar#baz":               "evil.com/foo",
		"http://evil.com/foo?bar;":                  "evil.com/foo?bar;",
		"http://www.gotaport.com:1234/":             "www.gotaport.com/",
		"http://host.com/ab%23cd":                   "host.com/ab%23cd",
		"http://host.com//twoslashes?more//slashes": "host.com/twoslashes?more//slashes",
		"http://[2001:0db8:0000::1]/":               "[2001:db8::1]/",
		"http://[::ffff:1.2.3.4]/":                  "1.2.3.4/",
		"http://[64:ff9b::1.2.3.4]/":                "1.2.3.4/",

		"http://%31%36%38%2e%31%38%38%2e%39%39%2e%32%36/%2E%73%65%63%75%72%65/%77%77%77%2E%65%62%61%79%2E%63%6F%6D/": "168.188.99.26/.secure/www.ebay.com/",
	} {
		host, rest := split(stored(t, raw))
		if path, query := canonical(rest); host+path+query != want {
			t.Errorf("%s becomes %s, want %s", raw, host+path+query, want)
		}
	}
}

func TestExpressionsAreSafeBrowsings(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ url, hosts, paths string }{
		{"http://a.b.com/1/2.html?param=1", "a.b.com b.com", "/1/2.html?param=1 /1/2.html / /1/"},
		{"http://a.b.c.d.e.f.com/1.html", "a.b.c.d.e.f.com c.d.e.f.com d.e.f.com e.f.com f.com", "/1.html /"},
		{"http://1.2.3.4/1/", "1.2.3.4", "/ /1/"},
		{"http://example.co.uk/1", "example.co.uk", "/1 /"},
		// These follow from its rules.
		{"http://a..b.com/1/2/3//4/5/?x", "a.b.com b.com", "/1/2/3/4/5/?x /1/2/3/4/5/ / /1/ /1/2/ /1/2/3/"},
		{"http://localhost/", "localhost", "/"},
	} {
		var want []string
		for host := range strings.FieldsSeq(c.hosts) {
			for path := range strings.FieldsSeq(c.paths) {
				want = append(want, host+path)
			}
		}
		slices.Sort(want)
		if got := expressions(stored(t, c.url)); !slices.Equal(got, want) {
			t.Errorf("%s has %q, want %q", c.url, got, want)
		}
	}
}
