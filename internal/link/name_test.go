package link

import (
	"strings"
	"testing"
	"unicode"

	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"
)

var realAliases = map[string]string{
	"file name":         "setup.sh",
	"path":              "team/docs",
	"punctuation":       "a-b_c.d~",
	"longest":           strings.Repeat("茶", MaxName),
	"German":            "Größe",
	"Greek":             "Οδός",
	"Korean":            "메뉴",
	"Vietnamese":        "tiếng-việt",
	"Devanagari":        "हिन्दी",
	"Devanagari joiner": "क्\u200dष",
	"Thai":              "น้ำที่นี่",
	"Persian":           "می\u200cخواهم",
	"Persian digits":    "سال۱۴۰۳",
	"emoji":             "🍕",
	"styled emoji":      "❤\ufe0f",
	"letter emoji":      "ℹ\ufe0f",
	"skin tone":         "👍🏽",
	"family":            "👨\u200d👩\u200d👧\u200d👦",
	"profession":        "👩🏾\u200d⚕\ufe0f",
	"rainbow flag":      "🏳\ufe0f\u200d🌈",
	"country flag":      "🇯🇵",
	"Scottish flag":     "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
	"keycap":            "1\ufe0f\u20e3",
}

// checkRoundTrip follows an accepted name through everything that reads it again.
func checkRoundTrip(t rapid.TB, name string) {
	t.Helper()
	if again, err := ParseAlias(name); again != name || err != nil {
		t.Fatalf("ParseAlias(%+q) = %+q, %v", name, again, err)
	}
	for _, raw := range []string{"https://hop.example", "http://localhost:8080/go/"} {
		base, err := ParseBase(raw)
		if err != nil {
			t.Fatal(err)
		}
		short := base.ShortURL(name)
		for _, pasted := range []string{"", "/", ".", "),", "%20", "%E3%80%82", "?fbclid=XYZ"} {
			target, err := Schemes{}.ParseTarget(short + pasted)
			if err != nil {
				t.Fatalf("%s: %v", short+pasted, err)
			}
			if got, ok := base.NameIn(target); got != name || !ok {
				t.Fatalf("NameIn(%s) = %+q, %v; want %+q", target.URL, got, ok, name)
			}
		}
	}
	fold := Fold(name)
	if got := string(AppendFold([]byte("X"), []byte(name))); got != "X"+fold {
		t.Fatalf("AppendFold(X, %+q) = %+q, but Fold gives %+q", name, got, fold)
	}
	spellings := []string{name, fold, norm.NFD.String(name)}
	// Turkish pairs these two with other letters than every other language does.
	if !strings.ContainsAny(name, "İı") {
		spellings = append(spellings, strings.ToLower(name), strings.ToUpper(name), strings.ToTitle(name))
	}
	for _, spelling := range spellings {
		if got := Fold(spelling); got != fold {
			t.Fatalf("Fold(%+q) = %+q, but Fold(%+q) = %+q", spelling, got, name, fold)
		}
		if !Possible([]byte(spelling)) {
			t.Fatalf("%+q is not Possible", spelling)
		}
	}
}

func TestRealAliasesRoundTrip(t *testing.T) {
	for kind, alias := range realAliases {
		t.Run(kind, func(t *testing.T) { checkRoundTrip(t, alias) })
	}
}

func TestAcceptedAliasesRoundTrip(t *testing.T) {
	piece := rapid.OneOf(
		rapid.StringMatching(`[a-zA-Z0-9._~/-]{1,3}`),
		rapid.StringOfN(rapid.RuneFrom(nil, unicode.Lu, unicode.Ll, unicode.Lt, unicode.Lo, unicode.Nd, unicode.Nl, emoji), 1, 3, -1),
		rapid.SampledFrom([]string{"ß", "ẞ", "ς", "İ", "ı", "ǅ", "ﬁ", "ᾳ", "Ꭰ", "e\u0301", "\u0323", "\u200c", "\u200d", "\ufe0f", "\u20e3", "🏴"}),
		rapid.StringN(1, 1, -1),
	)
	accepted := 0
	rapid.Check(t, func(t *rapid.T) {
		name, err := ParseAlias(strings.Join(rapid.SliceOfN(piece, 1, 4).Draw(t, "pieces"), ""))
		if err == nil {
			accepted++
			checkRoundTrip(t, name)
		} else if kind := KindOf(err); kind != Invalid && kind != Reserved {
			t.Fatalf("refused with kind %q: %v", kind, err)
		}
	})
	if accepted == 0 {
		t.Error("no alias was accepted")
	}
}

func TestAliasIsStoredInNFC(t *testing.T) {
	if got, err := ParseAlias("Cafe\u0301"); got != "Caf\u00e9" || err != nil {
		t.Errorf("got %+q, %v", got, err)
	}
}

func TestAliasRefusals(t *testing.T) {
	for want, aliases := range map[Kind][]string{
		Invalid: {
			"", " ", "a b", "a?b", "a#b", "50%", `a\b`, "a\x00", "\xff", strings.Repeat("a", MaxName+1),
			".", "..", "end.", "/a", "a/", "a//b", "a/./b", "a/../b",
			// Invisible characters would make two aliases look the same.
			"a\u200bb", "a\u200db", "a\ufe0f", "\u202eabc", "\u3164", "a\U000e0067", "\u0301a", "🍕\u200d",
		},
		Reserved: {
			"admin", "api", "login", "static", "V1", "robots.txt", "admin/x", ".well-known/x", "ſtatic",
			"fuck", "oh-SHIT", "team/shit2",
		},
		"": {"Scunthorpe", "shitake", "Penistone", "Dick", "administrator", "x/admin", "v2"},
	} {
		for _, alias := range aliases {
			if _, err := ParseAlias(alias); KindOf(err) != want {
				t.Errorf("ParseAlias(%+q): %v; want kind %q", alias, err, want)
			}
		}
	}
}

func TestFitCode(t *testing.T) {
	for fold, want := range map[string]bool{
		"b7kq2xz": true, "admin2x": true,
		"admin": false, "healthz": false, "xxfuckx": false, "x5h17xx": false, "p0rnxyz": false,
	} {
		if got := FitCode(fold); got != want {
			t.Errorf("FitCode(%q) = %v", fold, got)
		}
	}
}

// Stored links are found by these values. If one changes, links are lost.
func TestFoldAndSliceNeverChange(t *testing.T) {
	for _, c := range []struct {
		name, fold string
		slice      int
	}{
		{"aB3xY9z", "ab3xy9z", 12},
		{"Team/Docs", "team/docs", 3},
		{"Größe", "grösse", 9},
		{"ΟΔΌΣ", "οδόσ", 10},
		{"οδός", "οδόσ", 10},
		{"CAFE\u0301", "café", 5},
		{"İı", "ii", 13},
		{"ﬁn", "fin", 1},
		{"Ꭰ", "ꭰ", 12},
		{"메뉴", "메뉴", 0},
		{"❤\ufe0f", "❤", 10},
		{"1\ufe0f\u20e3", "1\u20e3", 12},
		{"👩\u200d💻", "👩\u200d💻", 13},
	} {
		if got := Fold(c.name); got != c.fold {
			t.Errorf("Fold(%+q) = %+q, want %+q", c.name, got, c.fold)
		}
		if got := Slice([]byte(c.fold)); got != c.slice {
			t.Errorf("Slice(%+q) = %d, want %d", c.fold, got, c.slice)
		}
	}
}

func TestImpossibleNames(t *testing.T) {
	for _, name := range []string{"", "a\x00", "a\nb", "\xff", strings.Repeat("a", 2000)} {
		if Possible([]byte(name)) {
			t.Errorf("%+.20q is Possible", name)
		}
	}
}

func TestAppendUnescaped(t *testing.T) {
	for path, want := range map[string]string{
		"a%2Fb": "a/b", "%f0%9f%8d%95": "🍕", "%2541": "%41", "a+b": "a+b", "50%": "50%", "%4": "%4", "%zz%41": "%zzA",
	} {
		if got := string(AppendUnescaped([]byte(">"), []byte(path))); got != ">"+want {
			t.Errorf("AppendUnescaped(>, %q) = %q, want >%s", path, got, want)
		}
	}
}

func TestNameInIgnoresOtherURLs(t *testing.T) {
	base, err := ParseBase("https://hop.example/go")
	if err != nil {
		t.Fatal(err)
	}
	for _, raw := range []string{
		"https://other.example/go/a", "https://hop.example:8443/go/a", "https://hop.example/gopher", "https://hop.example/go/", "tel:1",
	} {
		target, err := Schemes{}.ParseTarget(raw)
		if name, ok := base.NameIn(target); ok || err != nil {
			t.Errorf("NameIn(%s) = %q, %v (%v)", raw, name, ok, err)
		}
	}
}
