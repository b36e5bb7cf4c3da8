package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"
)

const (
	ruleSite  = "https://example.com/"
	threeWays = `[{"url": "example.com/A", "weight": 3}, {"url": "example.com/B"}, {"url": "example.com/C", "weight": 0}]`
	validRule = `{"systems": ["iOS"], "url": "example.com"}`
	asAgent   = "User-Agent: "
)

func TestFirstMatchingRulePicksTheTarget(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		l := s.Campaign(t, "app", page, fmt.Sprintf(`"rules": [
			{"until": %[1]s, "url": "example.com/past"},
			{"from": %[2]s, "url": "example.com/future"},
			{"query": ["src=spring mail", "id"], "from": %[1]s, "until": %[2]s, "url": "example.com/mail"},
			{"devices": ["Tablet"], "url": "example.com/tablet"},
			{"name": "phones", "systems": ["ios", "android"], "countries": ["uk"], "url": "example.com/british-phone"},
			{"systems": ["iOS"], "url": "example.com/ios"},
			{"languages": ["DE"], "url": "example.com/de"},
			{"languages": ["pt-br"], "url": "example.com/pt"}]`, encode(fromNow(-time.Hour)), encode(fromNow(time.Hour))))
		equal(t, "a rule as it is stored", fmt.Sprint(l.Rules[4], l.Rules[7]),
			"{phones https://example.com/british-phone [iOS Android] [GB] []} {7 https://example.com/pt [] [] [pt-BR]}")
		for _, c := range []struct {
			query, want string
			headers     []string
		}{
			{"", "page", nil},
			{"?id=7&src=spring+mail", "mail", []string{asAgent + iPadAgent}},
			{"?src=spring%20mail", "page", nil},
			{"", "tablet", []string{asAgent + iPadAgent, fromLondon}},
			{"", "british-phone", []string{asAgent + androidAgent, fromLondon}},
			{"", "page", []string{asAgent + androidAgent}},
			{"", "page", []string{fromLondon}},
			{"", "ios", []string{asAgent + iPhoneAgent, "Accept-Language: de"}},
			{"", "de", []string{"Accept-Language: de-AT, pt-BR;q=0.9"}},
			{"", "pt", []string{"Accept-Language: de;q=0.8, pt-BR;q=0.9"}},
		} {
			r := s.Browse(t, "app"+c.query, c.headers...)
			equal(t, fmt.Sprint("the target for ", c.query, c.headers), r.outcome(), ruleSite+c.want)
			equal(t, "Cache-Control", r.Header.Get("Cache-Control"), "no-store")
		}
		equal(t, "a search for a rule's target", s.Search(t, "british-phone"), "app")
		s.Amend(t, "app", `"rules": null`)
		s.Browse(t, "app", asAgent+iPhoneAgent).WantRedirect(t, page)
	})
}

func TestVisitorKeepsTheVariantOnAnotherNodeAndStatisticsShowIt(t *testing.T) {
	a, b := twoNodes(t)
	a.Campaign(t, "ab", page, `"rules": [{"name": "=app", "systems": ["iOS"], "url": "example.com/ios"}, {"devices": ["desktop"], "split": `+threeWays+`}]`)
	want := map[string]int{"=app/": 1, "default/": 1}
	for i := range 60 {
		from := fmt.Sprint("X-Forwarded-For: 203.0.113.", i)
		r := a.Browse(t, "ab", from).Want(t, http.StatusFound)
		b.Browse(t, "ab", from).WantRedirect(t, r.outcome())
		equal(t, "Set-Cookie", r.Header.Get("Set-Cookie"), "")
		want["1/"+strings.TrimPrefix(r.outcome(), ruleSite)] += 2
	}
	if want["1/B"] == 0 || want["1/A"] <= want["1/B"] || want["1/C"] > 0 {
		t.Errorf("weights of 3, 1 and 0 give %v", want)
	}
	a.Browse(t, "ab", asAgent+androidAgent).WantRedirect(t, page)
	a.Browse(t, "ab", asAgent+iPhoneAgent).WantRedirect(t, ruleSite+"ios")
	a.Browse(t, "ab", asAgent+previewAgent).WantRedirect(t, page)
	b.AwaitClicks(t, "ab", 123)
	equal(t, "the clicks by variant", fmt.Sprint(b.ByVariant(t, "ab")), fmt.Sprint(want))
	contains(t, "the export", b.API(t, http.MethodGet, linkPath("ab")+"/clicks?format=csv", "").Body, ",false,'=app,\n")
}

func oneOf(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

func randomRule(random *rand.Rand, n int) string {
	conditions := []string{
		`"systems": ["` + oneOf(random, "iOS", "Android", "Linux") + `"]`, `"devices": ["` + oneOf(random, "mobile", "tablet", "desktop") + `"]`,
		`"countries": ["` + oneOf(random, "GB", "US") + `"]`, `"languages": ["` + oneOf(random, "de", "fr", "de-AT") + `"]`,
		`"query": ["` + oneOf(random, "a", "a=1", "b=x y") + `"]`,
		oneOf(random, `"from": `, `"until": `) + oneOf(random, `"2001-01-01T00:00:00Z"`, `"3001-01-01T00:00:00Z"`),
	}
	random.Shuffle(len(conditions), func(i, j int) { conditions[i], conditions[j] = conditions[j], conditions[i] })
	target := oneOf(random, fmt.Sprintf(`"url": "example.com/%d?a=own#top"`, n), `"split": `+threeWays)
	return "{" + strings.Join(conditions[:1+random.IntN(2)], ", ") + ", " + target + "}"
}

func TestDryRunAgreesWithVisits(t *testing.T) {
	t.Parallel()
	s, random := Start(t, Config{}), seeded(t, 7)
	predicted := map[string]map[string]int{}
	for n := range 15 {
		code, rules := fmt.Sprint("link", n), make([]string, 1+random.IntN(6))
		for i := range rules {
			rules[i] = randomRule(random, i)
		}
		fields := fmt.Sprintf(`"forwardQuery": %t, "forwardPath": %t, "rules": [%s]`, n%2 == 0, n%3 > 0, strings.Join(rules, ", "))
		s.Campaign(t, code, page, fields)
		predicted[code] = map[string]int{}
		for range 30 {
			v := map[string]string{
				"userAgent": oneOf(random, firefoxAgent, iPhoneAgent, iPadAgent, androidAgent),
				"address":   oneOf(random, "81.2.69.142", "216.160.83.56", "2001:db8::1", "::ffff:203.0.113.9"),
				"language":  oneOf(random, "", "de", "fr, de-AT;q=0.5", "fr;q=0.1, de-AT", "en"),
				"query":     oneOf(random, "", "a=1", "a=2&b=x+y", "qr", "b=x%20y&a", "c="+strings.Repeat("x", 5000)),
				"path":      oneOf(random, "", "", "", "/", "/.", "/a/b", "/a%2Fb/", "/a/../b"),
			}
			landing := s.DryRun(t, code, v)
			r := s.Browse(t, code+v["path"]+"?"+v["query"], asAgent+v["userAgent"], "X-Forwarded-For: "+v["address"], "Accept-Language: "+v["language"])
			if got := r.Header.Get("Location"); got != landing.URL || len(landing.Reasons) == 0 {
				t.Fatalf("with %s, the visitor %.200v gets %.200s, and the dry run %.200v", fields, v, r.outcome(), landing)
			}
			if landing.URL != "" {
				predicted[code][landing.Rule+"/"+landing.Variant]++
			}
		}
	}
	s.Restart(t)
	for code, want := range predicted {
		equal(t, "the clicks by variant of "+code, fmt.Sprint(s.ByVariant(t, code)), fmt.Sprint(want))
	}
}

func TestDryRunSaysWhy(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	s.Campaign(t, "app", page, `"expiresAt": "3000-01-01T00:00:00Z", "fallbackUrl": "`+fallbackPage+`", "maxClicks": 5,
		"rules": [{"name": "apple", "systems": ["iOS", "macOS"], "url": "example.com/a"}, {"countries": ["DE"], "url": "example.com/b"}]`)
	equal(t, "a German's landing", fmt.Sprint(s.DryRun(t, "app", map[string]string{"system": "android", "country": "de"})),
		`{https://example.com/b active 1  [Rule "apple" does not match: the system is Android, and not iOS or macOS. `+
			`Rule "1" matches. The visit takes one of the 5 clicks that are left.]}`)
	late := s.DryRun(t, "app", map[string]string{"time": "3000-01-01T00:00:00Z"})
	equal(t, "a late landing", [3]string{late.URL, late.State, late.Rule}, [3]string{fallbackPage, "expired", "fallback"})
	equal(t, "a robot's landing", s.DryRun(t, "app", map[string]string{"userAgent": previewAgent}).URL, "")
	for field, value := range map[string]string{"system": "Amiga", "device": "fridge", "country": "XX", "address": "home", "path": "/a?b", "time": "now"} {
		p := s.API(t, http.MethodPost, linkPath("app")+"/dry-run", encode(map[string]string{field: value})).WantProblem(t, http.StatusBadRequest, "invalid")
		equal(t, "the field at fault", p.Field, field)
	}
	equal(t, "the clicks left", fetch[CampaignLink](t, s, linkPath("app")).ClicksLeft, 5)
}

// jsonList returns a JSON array of n times an item.
func jsonList(n int, item string) string { return "[" + item + strings.Repeat(", "+item, n-1) + "]" }

func TestBadRuleIsRefusedByRuleAndField(t *testing.T) {
	t.Parallel()
	s := startWithMenu(t)
	const to, variant = `, "url": "example.com"`, `{"url": "example.com"}`
	for _, c := range []struct{ rule, field, reason string }{
		{`"systems": ["Amiga"]` + to, "systems", "iOS"},
		{`"devices": [""]` + to, "devices", "tablet"},
		{`"countries": ["Germany"]` + to, "countries", "two-letter"},
		{`"countries": ["EU"]` + to, "countries", "two-letter"},
		{`"countries": ` + jsonList(251, `"DE"`) + to, "countries", "limit is 250"},
		{`"languages": ["*"]` + to, "languages", "pt-BR"},
		{`"query": ["?=1"]` + to, "query", "name=value"},
		{`"query": ["` + strings.Repeat("a", 501) + `"]` + to, "query", "500 characters"},
		{`"query": ` + jsonList(11, `"a"`) + to, "query", "limit is 10"},
		{`"from": "2030-01-01T00:00:00Z", "until": "2030-01-01T00:00:00Z"` + to, "until", "after from"},
		{`"from": "1970-01-01T00:00:00Z"` + to, "from", "1971"},
		{`"name": "default"` + to, "name", "statistics"},
		{`"name": "a\nb"` + to, "name", "line break"},
		{`"name": "` + strings.Repeat("a", 51) + `"` + to, "name", "limit is 50"},
		{`"name": "nowhere"`, "url", "either"},
		{`"split": ` + threeWays + to, "url", "either"},
		{`"url": "JavaScript:alert(1)"`, "url", "not allowed"},
		{`"split": [` + variant + `]`, "split", "2 to 10"},
		{`"split": ` + jsonList(11, variant), "split", "2 to 10"},
		{`"split": ` + jsonList(2, `{"weight": 0`+to+`}`), "split", "every weight is 0"},
		{`"split": ` + jsonList(2, `{"weight": -1`+to+`}`), "split[0].weight", "0 to 1000000"},
		{`"split": ` + jsonList(2, `{"name": "x"`+to+`}`), "split[1].name", "another name"},
		{`"split": [` + variant + `, {"url": "https://bank.example@evil.example/"}]`, "split[1].url", "user name"},
		{`"country": ["DE"]` + to, "country", "no such field"},
		{`"countries": "DE"` + to, "countries", "array"},
	} {
		detail := s.WantRefusedEverywhere(t, "menu", `"rules": [`+validRule+`, {`+c.rule+`}]`, "invalid", "rules[1]."+c.field)
		contains(t, "the detail", detail, c.reason)
	}
	p := s.Do(t, s.CampaignRequest("refused", page, `"rules": [{"from": "tomorrow"`+to+`}]`)).WantProblem(t, http.StatusBadRequest, "invalid")
	equal(t, "the field at fault", p.Field, "rules[0].from")
	long := `{"systems": ["iOS"], "url": "example.com/` + strings.Repeat("a", 8000) + `"}`
	for _, c := range []struct{ fields, field, reason string }{
		{`"rules": [` + variant + `, ` + validRule + `]`, "rules[1]", "rules[0] has no conditions"},
		{`"rules": ` + jsonList(31, validRule), "rules", "at most 30"},
		{`"rules": ` + jsonList(9, long), "rules", "64 KiB"},
		{`"fallbackUrl": "data:text/html,x"`, "fallbackUrl", "not allowed"},
		{`"maxClicks": 0`, "maxClicks", "from 1"},
		{`"password": "` + strings.Repeat("a", 257) + `"`, "password", "limit is 256"},
		// A browser would remember these.
		{`"redirectStatus": 301, "rules": [` + validRule + `]`, "redirectStatus", "302"},
		{`"redirectStatus": 308, "maxClicks": 5`, "redirectStatus", "302"},
		{`"redirectStatus": 301, "password": "x"`, "redirectStatus", "302"},
	} {
		contains(t, "the detail", s.WantRefusedEverywhere(t, "menu", c.fields, "invalid", c.field), c.reason)
	}
}

func TestLargestRulesAreStoredAndSearched(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		random, rules := seeded(t, 8), make([]string, 30)
		var word string
		for i := range rules {
			variants := make([]string, 10)
			for j := range variants {
				target := "https://example.com"
				for range 10 {
					word = fmt.Sprintf("%013x", random.Uint64()>>12)
					target += "/" + word
				}
				variants[j] = `{"url": "` + target + `"}`
			}
			rules[i] = fmt.Sprintf(`{"query": ["n=%d"], "split": [%s]}`, i, strings.Join(variants, ", "))
		}
		fields := `"rules": [` + strings.Join(rules, ", ") + `]`
		l := s.Campaign(t, "large", page, fields)
		equal(t, "a search for the last word", s.Search(t, word), "large")
		contains(t, "the last rule", rules[29], s.Browse(t, "large?n=29").outcome())
		equal(t, "the time of a patch that changes nothing", s.Amend(t, "large", fields).UpdatedAt, l.UpdatedAt)
	})
}

// placesOf returns, by the name of each field that takes a further target, JSON that puts one there.
func placesOf(target string) map[string]string {
	return map[string]string{
		"fallbackUrl":           `"fallbackUrl": "` + target + `"`,
		"rules[1].url":          `"rules": [` + validRule + `, {"url": "` + target + `"}]`,
		"rules[0].split[1].url": `"rules": [{"split": [{"url": "example.com"}, {"url": "` + target + `", "weight": 0}]}]`,
	}
}

func TestEveryTargetIsScreened(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		var codes []string
		for _, fields := range placesOf("https://evil.example/") {
			codes = append(codes, s.Campaign(t, fmt.Sprint("old", len(codes)), page, fields).Code)
		}
		s.API(t, http.MethodPost, "/v1/blocklist", `{"host": "evil.example"}`).Want(t, http.StatusCreated)
		for _, code := range codes {
			s.Browse(t, code).Want(t, http.StatusGone)
			equal(t, "the state", s.Get(t, code).State, "blocked")
		}
		s.Create(t, NewLink{URL: page, Alias: "menu"})
		for field, fields := range placesOf("https://www.evil.example/") {
			s.WantRefusedEverywhere(t, "menu", fields, "blocked", field)
		}
	})
}

func TestEveryTargetIsCheckedForLoops(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		s.Create(t, NewLink{URL: page, Alias: "menu"})
		s.Campaign(t, "back", "https://short.example/refused", `"fallbackUrl": "https://short.example/menu"`)
		for field, fields := range placesOf("https://short.example/back") {
			contains(t, "the detail", s.WantRefusedEverywhere(t, "menu", fields, "invalid", field), "loop")
		}
		for _, fields := range placesOf("https://short.example/refused") {
			s.Amend(t, "menu", `"rules": null, "fallbackUrl": null`)
			s.Amend(t, "menu", fields)
			p := s.Do(t, s.CreateRequest(NewLink{URL: "https://short.example/menu", Alias: "refused"})).WantProblem(t, http.StatusBadRequest, "invalid")
			equal(t, "the field at fault", p.Field, "url")
		}
	})
}
