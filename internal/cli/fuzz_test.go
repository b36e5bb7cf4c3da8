package cli

import (
	"strings"
	"testing"

	"hop/internal/link"
	"hop/internal/rules"
)

// The conditions that hop shows for a rule can be typed in again.
func FuzzShortRule(f *testing.F) {
	for _, seed := range []string{
		"system=ios,country=DE,at https://example.com/", "name=a b, query=x=1,y,language=pt-br\ta.example", "from=2030-06-01,until=2031-06-01T09:00:00Z a.example", "70%=a.example/?b=c",
	} {
		f.Add(seed)
	}
	store := func(typed string) (shown string, err error) {
		var r shortRule
		if err := r.UnmarshalText([]byte(typed)); err != nil {
			return "", err
		}
		stored, err := rules.Parse([]link.Rule{link.Rule(r)}, func(_, raw string) (string, error) { return raw, nil })
		if err != nil {
			return "", err
		}
		r = shortRule(stored[0])
		conditions := strings.TrimSuffix(strings.TrimPrefix(r.lines()[0], r.Name+": "), " → "+r.URL)
		return strings.TrimSuffix("name="+r.Name+","+conditions, ",everyone") + " " + r.URL, nil
	}
	f.Fuzz(func(t *testing.T, typed string) {
		var v shortVariant
		if v.UnmarshalText([]byte(typed)) == nil && (v.Weight == nil || v.URL == "" || !strings.HasSuffix(typed, "="+v.URL)) {
			t.Fatalf("%q gives %+v", typed, v)
		}
		if shown, err := store(typed); err == nil {
			if again, err := store(shown); again != shown {
				t.Fatalf("%q gives %q, and that %q, %v", typed, shown, again, err)
			}
		}
	})
}
