package link

import (
	"strings"
	"testing"
)

func TestParseCodeRefusesOnlyWhatNoVisitorCouldReach(t *testing.T) {
	for _, code := range []string{"api", "Admin", "a+b", "end.", "50%", "a b", "a?b", "a//b", "...", strings.Repeat("茶", MaxCode)} {
		if got, err := ParseCode("/" + code + "/"); got != code || err != nil {
			t.Errorf("%q gives %q, %v", code, got, err)
		}
	}
	for _, code := range []string{"", "/", "admin", "v1/x", "..", "a/./b", "a\tb", "a\x7f", "\xff", strings.Repeat("a", MaxCode+1)} {
		if got, err := ParseCode(code); err == nil {
			t.Errorf("%q gives %q, want an error", code, got)
		}
	}
}

func TestSplitShortURL(t *testing.T) {
	for text, want := range map[string][2]string{
		"https://s.example/a/b?x#y": {"s.example", "/a/b"}, "s.example/a": {"s.example", "/a"}, "//s.example/a": {"s.example", "/a"},
		"localhost/a": {"localhost", "/a"}, "go:8080/a": {"go:8080", "/a"}, "http://go": {"go", "/"}, "s.example/a//b": {"s.example", "/a//b"},
		"team/docs": {"", "/team/docs"}, "/a": {"", "/a"}, "setup.sh": {"", "/setup.sh"},
	} {
		if host, path := SplitShortURL(text); [2]string{host, path} != want {
			t.Errorf("%q gives %q and %q, want %q", text, host, path, want)
		}
	}
}
