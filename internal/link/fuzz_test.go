package link

import (
	"bytes"
	"net/url"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func FuzzTarget(f *testing.F) {
	for _, seed := range []string{
		"https://example.com/a?b=c#d", " Bücher.example:443/../x y", "http://[::1]:80\\a", "http://0x7f.1/%2e", "mailto:a@b.example?subject=é", "tel:+1 555", "sms://h/..//p",
		strings.Repeat("u", 1100) + "ü.example",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		got, err := Schemes{}.ParseTarget(raw)
		if err != nil {
			return
		}
		scheme, _, _ := strings.Cut(got.URL, ":")
		if !slices.Contains(defaultSchemes, scheme) || len(got.URL) > MaxTarget || IsWeb(got.URL) == (got.Host == "") ||
			strings.ContainsFunc(got.URL, func(r rune) bool { return r < ' ' || r > '~' }) {
			t.Fatalf("%q is unfit for a Location header: %#v", raw, got)
		}
		// The first may take the short cut for plain URLs, and the second never does.
		for _, parse := range []func(string) (Target, error){Schemes{}.ParseTarget, Schemes{}.parseTarget} {
			if again, err := parse(got.URL); again != got || err != nil {
				t.Fatalf("%q gives %#v, and that %#v, %v", raw, got, again, err)
			}
		}
	})
}

func FuzzBase(f *testing.F) {
	for _, seed := range []string{"hop.example", "http://localhost:8080/go/", "https://Bücher.example./a%20b//", "http://[::1]", "http:."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		base, err := ParseBase(raw)
		if err != nil {
			return
		}
		if again, err := ParseBase(base.URL); again != base || err != nil {
			t.Fatalf("%q gives %#v, and that %#v, %v", raw, base, again, err)
		}
		short, err := Schemes{}.ParseTarget(base.ShortURL("thé/1"))
		if name, _ := base.NameIn(short); name != "thé/1" || err != nil {
			t.Fatalf("%#v reads its own %s as %q, %v", base, short.URL, name, err)
		}
	})
}

func FuzzAlias(f *testing.F) {
	for _, seed := range []string{"Menu/2.x", "Straße", "İı", "ᾳ\u0301", "1\ufe0f\u20e3", "👩\u200d💻", "메뉴", "Ꭰǅς"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		if name, err := ParseAlias(typed); err == nil {
			checkRoundTrip(t, name)
		}
	})
}

func FuzzRequestedName(f *testing.F) {
	for _, seed := range []string{"Abc).", "%E3%80%82%4", "%zz%%41", "É\u0301。\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, path string) {
		name := AppendUnescaped(nil, []byte(path))
		if want, err := url.PathUnescape(path); len(name) > len(path) || (err == nil && string(name) != want) {
			t.Fatalf("%q is decoded as %q, and by net/url as %q", path, name, want)
		}
		if back := AppendUnescaped([]byte("%"), []byte(url.PathEscape(path))); string(back) != "%"+path {
			t.Fatalf("%q comes back as %q", path, back)
		}
		if cut := TrimPasted(name); !bytes.HasPrefix(name, cut) || !bytes.Equal(TrimPasted(slices.Concat(cut, []byte(")。"))), cut) {
			t.Fatalf("%q is trimmed to %q", name, cut)
		}
		fold := Fold(string(name))
		if got := AppendFold(nil, name); string(got) != fold || (Possible(name) && (!utf8.ValidString(fold) || strings.ContainsAny(fold, "\x00\n"))) {
			t.Fatalf("%+q folds to %+q and to %+q", name, fold, got)
		}
	})
}

func FuzzTagsAndTitles(f *testing.F) {
	for _, seed := range []string{" Tea ,tea,b", "İ,E\u0301,\u2000K", "a\nb", "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		if tags, err := ParseTags(strings.Split(typed, ",")); err == nil {
			if again, err := ParseTags(tags); !slices.Equal(again, tags) || err != nil {
				t.Fatalf("%+q gives the tags %+q, and those %+q, %v", typed, tags, again, err)
			}
		}
		if title, err := ParseTitle(typed); err == nil {
			if again, _ := ParseTitle(title); again != title || !utf8.ValidString(title) || strings.ContainsFunc(Printable(title), unicode.IsControl) {
				t.Fatalf("%+q gives the title %+q, and that %+q", typed, title, again)
			}
		}
	})
}
