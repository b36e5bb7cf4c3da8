package link

import (
	"cmp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTargetIsWhatABrowserWouldOpen(t *testing.T) {
	const same = ""
	for raw, want := range map[string]string{
		"https://example.com/c%2B%2B.pdf?sig=ab%2Bcd%3D":           same,
		"https://example.com/find?q=red+shoes":                     same,
		"https://example.com/a?ref=src%3Dmail%2525":                same,
		"https://example.com/?print&z=1&a=2&a=3#top":               same,
		"https://example.com/play?#code/Zm9v":                      same,
		"https://example.com/archive/https://example.org//a":       same,
		"https://example.com/" + strings.Repeat("a", MaxTarget-20): same,
		"mailto:team@example.com?subject=Hi":                       same,
		"tel:+15550100":                                            same,

		"https://bücher.example/größe?q=茶":       "https://xn--bcher-kva.example/gr%C3%B6%C3%9Fe?q=%E8%8C%B6",
		" https://example.com/?area=North Side ": "https://example.com/?area=North%20Side", //nolint:gocritic // the spaces are the case
		"HTTP://Example.COM:80":                  "http://example.com/",
		"example.com/page":                       "https://example.com/page",
		"//example.com/page":                     "https://example.com/page",
		"localhost:3000/a":                       "https://localhost:3000/a",
	} {
		want = cmp.Or(want, raw)
		if got, err := (Schemes{}).ParseTarget(raw); got.URL != want || err != nil {
			t.Errorf("ParseTarget(%.80q) = %.80q, %v; want %.80q", raw, got.URL, err, want)
		}
	}
}

func TestTargetRefusalsNameTheReason(t *testing.T) {
	for raw, reason := range map[string]string{
		" ":                                    "empty",
		"hello world":                          "not a URL",
		"/page":                                "not a URL",
		"JavaScript:alert(1)":                  "visitor's browser",
		"\x01java\tscript:alert(1)":            "visitor's browser",
		"data:text/html,x":                     "visitor's browser",
		"ftp://example.com/":                   "--schemes",
		"mailto:":                              "nothing after",
		"https://bank.example@evil.example/":   "real host, evil.example",
		"https://a.example\nhttps://b.example": "line break",
		"https://example.com/\xff":             "UTF-8",

		"https://example.com/" + strings.Repeat("a", MaxTarget-19): "8193 bytes long, and the limit is 8192",
		"https://example.com/" + strings.Repeat("茶", 1000):         "once encoded",
	} {
		if _, err := (Schemes{}).ParseTarget(raw); KindOf(err) != Invalid || !strings.Contains(err.Error(), reason) {
			t.Errorf("ParseTarget(%.80q): %v; want a refusal with %q", raw, err, reason)
		}
	}
}

func TestOperatorAddsOnlyHarmlessSchemes(t *testing.T) {
	schemes, err := NewSchemes([]string{" Slack:// "})
	if err != nil {
		t.Fatal(err)
	}
	if got, err := schemes.ParseTarget("slack://open?team=1"); got.URL != "slack://open?team=1" || err != nil {
		t.Errorf("got %q, %v", got.URL, err)
	}
	for _, name := range []string{"JavaScript", "data:", "vbscript", "file://", "blob", "", "a b"} {
		if _, err := NewSchemes([]string{name}); err == nil {
			t.Errorf("the scheme %q was added", name)
		}
	}
}

func TestAcceptedTargetsRoundTrip(t *testing.T) {
	start := rapid.SampledFrom([]string{
		"", "//", "https://", "HTTP:", `http:\\`, "https://example.com/", "example.com", "http://[::1]", "http://0x7f.1",
		"mailto:", "tel:", "sms://", "sms:/",
	})
	piece := rapid.OneOf(
		rapid.SampledFrom([]string{
			"/", "//", `\`, ".", "..", "%2e", "%", "%25", "?", "#", "@", ":", ":443", " ", "\t", "\x00", "\x7f", "\u00a0", "\u00ad",
			"xn--", "ß", "。", "茶", "'", `"`, "|", "^",
		}),
		rapid.StringMatching(`[a-zA-Z0-9]{1,4}`),
		rapid.StringN(1, 2, -1),
	)
	accepted := 0
	rapid.Check(t, func(t *rapid.T) {
		raw := start.Draw(t, "start") + strings.Join(rapid.SliceOfN(piece, 0, 8).Draw(t, "pieces"), "")
		target, err := Schemes{}.ParseTarget(raw)
		if err != nil {
			if KindOf(err) != Invalid {
				t.Fatalf("%+q was refused with %#v", raw, err)
			}
			return
		}
		accepted++
		if again, err := (Schemes{}).ParseTarget(target.URL); again != target || err != nil {
			t.Fatalf("%+q gave %+q, which gives %+q, %v", raw, target, again, err)
		}
		if strings.ContainsFunc(target.URL, func(r rune) bool { return r < ' ' || r > '~' }) {
			t.Fatalf("%+q gave %+q, which is not fit for a header", raw, target.URL)
		}
	})
	if accepted == 0 {
		t.Error("no target was accepted")
	}
}
