package rules

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"testing"

	"hop/internal/link"
)

// An edit sends stored rules through Parse again, which must leave them as they are.
func FuzzRules(f *testing.F) {
	f.Add(`[{"systems":["ios"],"devices":["Mobile"],"from":"2030-01-01T00:00:00+01:00","url":"a.example"},{"split":[{"url":"b.example","weight":0},{"name":"A","url":"c.example"}]}]`, "uk", "pt_br", "?a=b")
	f.Add(`[{"name":" 2 ","url":"tel:1"}]`, "DD", "zh-Hant-u-co-pinyin", "a")
	f.Add("", "DE", "de", "??a")
	f.Add("", "DE", "de", "? a")
	check := func(_, raw string) (string, error) {
		target, err := link.Schemes{}.ParseTarget(raw)
		return target.URL, err
	}
	f.Fuzz(func(t *testing.T, text, country, tag, parameter string) {
		var given []link.Rule
		_ = json.Unmarshal([]byte(text), &given)
		first := link.Rule{Countries: []string{country}, Languages: []string{tag}, Query: []string{parameter}, URL: "a.example"}
		parsed, err := Parse(append([]link.Rule{first}, given...), check)
		if err != nil {
			return
		}
		route := &link.Route{Target: "https://example.com/", Extras: &link.Extras{Rules: parsed}}
		stored := route.Extras.String()
		var loaded link.Extras
		if err := json.Unmarshal([]byte(stored), &loaded); err != nil {
			t.Fatal(err)
		}
		if loaded.Rules, err = Parse(loaded.Rules, check); err != nil || loaded.String() != stored {
			t.Fatalf("%s becomes %s, %v", stored, &loaded, err)
		}
		if choice := Choose(route, &Visitor{}); choice.Rule == "" || !slices.Contains(slices.Collect(route.Targets()), choice.Target) {
			t.Fatalf("%s chooses %+v", stored, choice)
		}
	})
}

func FuzzAcceptLanguage(f *testing.F) {
	for _, seed := range []string{"de-AT, en;q=0.8", "DE;q=0,*", "de;q=NaN,de;q=1e999", "den;q=0.5"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, header string) {
		weight := func(header string) int { return weigh([]string{"de"}, []byte(header)) }
		got, most := weight(header), weight("de")
		if got < 0 || got > most || (got > 0 && !strings.Contains(strings.ToLower(header), "de")) ||
			weight("de,"+header) != most || weight(header+",fr") != got || weight("fr,"+header) > got {
			t.Fatalf("%q weighs %d of %d", header, got, most)
		}
	})
}

func FuzzForward(f *testing.F) {
	f.Add("https://a.example/docs/?id=1#top", "x/%2e/y z", "ID=2&b=%0d\r\n&qr&c=#")
	f.Add("https://a.example", "/@b.example\\..", "a+b=c+d&%69d[]=1")
	f.Add("mailto:a@b.example?", "x", "subject=é")
	f.Fuzz(func(t *testing.T, raw, path, query string) {
		target, err := link.Schemes{}.ParseTarget(raw)
		// A request's path ends at its first question mark.
		path, _, _ = strings.Cut("/"+path, "?")
		if err != nil || Climbs([]byte(path)) || len(target.URL)+3*len(path+query) > link.MaxTarget/2 {
			return
		}
		location := Forward(&link.Extras{ForwardPath: true, ForwardQuery: true}, target.URL, []byte(path), []byte(query))
		if strings.ContainsFunc(location, func(r rune) bool { return r < ' ' || r > '~' }) {
			t.Fatalf("%q is unfit for a Location header", location)
		}
		opened, err := link.Schemes{}.ParseTarget(location)
		if err != nil || opened.Host != target.Host || opened.Port != target.Port || !strings.HasPrefix(opened.Path, target.Path) {
			t.Fatalf("%s leads to %#v, %v, which is not below %s", location, opened, err, target.URL)
		}
		parameters := func(target string) url.Values {
			page, _, _ := strings.Cut(target, "#")
			_, query, _ := strings.Cut(page, "?")
			values, _ := url.ParseQuery(query)
			return values
		}
		sent := parameters(location)
		for name, own := range parameters(target.URL) {
			if !slices.Equal(sent[name], own) {
				t.Fatalf("%s overrules %q of %s", location, name, target.URL)
			}
		}
		asked, _ := url.ParseQuery(query)
		for name, values := range asked {
			if strings.Count(query, "&") < maxParameters && !strings.Contains(name, "=") && !hasParameter([]byte(query), name+"="+values[0]) {
				t.Fatalf("net/url finds %q=%q in %q, and a rule does not", name, values[0], query)
			}
		}
	})
}
