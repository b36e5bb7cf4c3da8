package screen

import (
	"os"
	"strings"
	"testing"
)

func wantListed(t *testing.T, l *list, want bool, urls ...string) {
	t.Helper()
	for _, url := range urls {
		if l.has(split(stored(t, url))) != want {
			t.Errorf("%s is listed: %v, want %v", url, !want, want)
		}
	}
}

func TestFormats(t *testing.T) {
	t.Parallel()
	pages := []string{"https://shared.example/u/kit.exe", "http://shared.example/get?id=7&t=a,b", "http://203.0.113.7:8080/bin.sh", "https://bücher.example/größe/"}
	for file, entries := range map[string][]string{
		"hosts.txt":     {"a.evil.example/x", "xn--bcher-kva.example", "wild.example", "203.0.113.9/x", "[2001:db8::1]"},
		"etc-hosts.txt": {"a.evil.example/x", "xn--bcher-kva.example", "wild.example"},
		"adblock.txt":   {"a.evil.example/x", "wild.example", "shared.example/u/kit.exe", "203.0.113.9/x"},
		"urls.txt":      pages, "urlhaus.csv": pages, "openphish.csv": pages,
	} {
		data, err := os.ReadFile("testdata/" + file)
		if err != nil {
			t.Fatal(err)
		}
		for form, text := range map[string]string{
			"as it is":     string(data),
			"from Windows": "\ufeff" + strings.TrimSpace(strings.ReplaceAll(string(data), "\n", "\r\n")),
		} {
			t.Run(file+" "+form, func(t *testing.T) {
				l, err := readList(strings.NewReader(text))
				if err != nil {
					t.Fatal(err)
				}
				if l.entries != len(entries) {
					t.Errorf("it has %d entries, want %d", l.entries, len(entries))
				}
				wantListed(t, l, true, entries...)
				wantListed(t, l, false, "good.example", "good.example/url/11/", "shared.example", "notevil.example", "localhost", "0.0.0.0", "127.0.0.1")
			})
		}
	}
}

func TestTables(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"Our list;;\n;;\nSeen;URL;Source\n14/03/2026;https://evil.example/a,b;https://good.example/\n15/03/2026;other.example;\n",
		"source\tnote\t url \nhttps://good.example/\t\thttps://evil.example/a,b\n",
		"\"Domain\", \"Source\"\n\"evil.example\", \"https://good.example/\"\n",
		"url\n\"https://evil.example/a,b\"\n",
	} {
		l, err := readList(strings.NewReader(text))
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		wantListed(t, l, true, "https://evil.example/a,b")
		wantListed(t, l, false, "https://good.example/")
	}
}

func TestListedURLBlocksOnlyItsPage(t *testing.T) {
	t.Parallel()
	l, err := readList(strings.NewReader("https://shared.example/u/evil/\nhttps://shared.example/get?id=7\nhttps://front.example/\nbare.example/\n"))
	if err != nil {
		t.Fatal(err)
	}
	wantListed(t, l, true, "http://SHARED.example.:81/u/evil", "shared.example/u//%65vil/#top", "shared.example/u/evil?utm=1", "shared.example/u/evil?",
		"shared.example/get?id=7", "shared.example/get?id=%37&utm=1", "front.example", "bare.example")
	wantListed(t, l, false, "shared.example", "shared.example/u", "shared.example/u/evil2", "shared.example/u/evil/more", "shared.example/u/Evil",
		"a.shared.example/u/evil", "shared.example/get", "shared.example/get?id=70", "front.example/page", "bare.example/page")
}

func TestWhatIsNoListIsRefused(t *testing.T) {
	t.Parallel()
	for text, reason := range map[string]string{
		"":                           "no entries",
		"# nothing today\n":          "no entries",
		"url,brand\n":                "no entries",
		"# old\revil.example\r":      "carriage return",
		"404\n":                      "first line 1",
		"error:1020\n":               "first line 1",
		"# ranges\n203.0.113.0/24\n": "first line 2",
		"\x1f\x8b\x08\x00\xff.\xfe":  "first line 1",

		"Too many requests, see https://feeds.example/limits\n":                            "first line 1",
		"Your key has expired.\nhttps://feeds.example/renew\n":                             "first line 1",
		"{\n  \"message\": \"Not found\",\n  \"help\": \"https://feeds.example/\"\n}\n":    "4 of its 4 lines",
		"<html>\n<a href=\"https://feeds.example/\">Sign in</a>\nfeeds.example\n</html>\n": "3 of its 4 lines",
		"\"1\",\"https://evil.example/a\"\n\"2\",\"https://evil.example/b\"\n":             "needs a header",
		strings.Repeat("evil.example\n", 20) + strings.Repeat("\x00\x01 \x02\n", 6):        "first line 21",
		"evil.example\n" + strings.Repeat("x", maxLine+1):                                  "line 2 is longer",
	} {
		if _, err := readList(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%.80q gives %v, want %q", text, err, reason)
		}
	}
}
