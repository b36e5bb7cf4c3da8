package screen

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"hop/internal/link"
)

func FuzzFeed(f *testing.F) {
	for _, seed := range []string{
		"# hosts\n0.0.0.0 a.example b.example # c\n", "! rules\r\n||a.example^$doc\r\n@@||b.example^\r\n",
		"# id,url\n\"1\",\"https://a.example/x,y?z\"\n", "\xff\xfea\x00.\x00b\x00", "a.example/page\n[::1]",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, feed string) {
		l, err := readList(strings.NewReader(feed))
		if err != nil {
			return
		}
		if l.entries == 0 || l.entries > len(feed) || len(l.marks) > 2*l.entries || l.marks[digest("")] != 0 {
			t.Fatalf("%q gives %+v", feed, l)
		}
		if l.marks[digest("com")]&listed != 0 {
			t.Fatalf("%q blocks a top-level domain", feed)
		}
	})
}

func FuzzHost(f *testing.F) {
	for _, seed := range []string{"*.Bücher.example.", "https://a.example:8443/", "::ffff:192.0.2.1", "2001:db8::1", "0xc0.0.2.1", "0..", "sms://é.example"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		host, err := ParseHost(typed)
		if err != nil {
			return
		}
		// A verdict is stored, shown and lifted under this name.
		if again, err := ParseHost(host); again != host || err != nil {
			t.Fatalf("%q gives %q, and that %q, %v", typed, host, again, err)
		}
	})
}

func FuzzAddresses(f *testing.F) {
	for _, seed := range []string{"", "a@b.example,", "J. Doe <a@(c)é.example>;", "?cc=%40[IPv6:::1]&to=", `"@("@`, "//a@b/"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, before string) {
		target, err := link.Schemes{}.ParseTarget("mailto:" + before + " x@evil.example")
		if hosts, ok := hostsIn(target.URL); err == nil && ok && !strings.Contains(before, "?") && !slices.Contains(hosts, "evil.example") {
			t.Fatalf("%s has only the hosts %q", target.URL, hosts)
		}
	})
}

func FuzzCanonical(f *testing.F) {
	for _, seed := range []string{"http://a.b.c.d.e.example.co.uk/1/./2//3/../%2525%32%35?q=%23#f", "https://[64:ff9b::c000:201]:8/%3f", "http://.a..example./é/"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		target, err := link.Schemes{}.ParseTarget(raw)
		host, rest := split(target.URL)
		if err != nil || target.Host == "" || host == "" || len(host) > link.MaxHost {
			return
		}
		if host != strings.Trim(target.Host, ".") && target.Host[0] != '[' {
			t.Fatalf("%s has the host %q, not %q", target.URL, target.Host, host)
		}
		path, query := canonical(rest)
		if p, q := canonical(path + query); p != path || q != query || path[0] != '/' || strings.Contains(path, "//") || strings.Contains(path, "/../") {
			t.Fatalf("%q gives %q, and that %q", rest, path+query, p+q)
		}
		if all := expressions(target.URL); len(all) == 0 || len(all) > 30 {
			t.Fatalf("%s has the expressions %q", target.URL, all)
		}
		if l := (&list{marks: map[uint64]mark{}}); !l.addURL(raw) || !l.has(host, rest) {
			t.Fatalf("a feed that lists %q does not find it", raw)
		}
	})
}

func FuzzSafeBrowsingAnswer(f *testing.F) {
	hash := nested(1, bytes.Repeat([]byte{7}, 32))
	f.Add(slices.Concat(nested(1, hash, detail(3), detail(1, varint(2, 1))), nested(2, varint(1, 300))))
	f.Add(nested(2, varint(1, 1<<63)))
	f.Fuzz(func(t *testing.T, body []byte) {
		found, lifetime, ok := parseHashes(body)
		if !ok {
			return
		}
		if lifetime < 0 || lifetime > 24*time.Hour {
			t.Fatalf("%q is kept for %v", body, lifetime)
		}
		for hash := range found {
			if !bytes.Contains(body, hash[:]) {
				t.Fatalf("%q does not list %x", body, hash)
			}
		}
		if again, _, ok := parseHashes(slices.Concat(varint(99, 1), body, body)); !ok || !maps.Equal(again, found) {
			t.Fatalf("%q gives %v, but %v if repeated after an unknown field", body, found, again)
		}
	})
}
