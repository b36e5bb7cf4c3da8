package e2e

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
)

// pastWindow is more links than a search reads before it turns to the index.
const pastWindow = 520

func TestSearchFindsTheSameWithAndWithoutTheIndex(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		long := strings.Repeat("abcdefghij", 300)
		s.AddDomain(t, NewDomain{Host: "a.example"})
		s.CreateAll(t,
			NewLink{Alias: "guide", URL: "https://docs.acme.test/v2/getting-started?ref=news%20letter#install", Title: "Spring handbook", Tags: []string{"how to"}},
			NewLink{Alias: "shop", URL: "https://www.acme.test/docs", Title: `Don't "OR" AND NOT (near) 50% off* a&b|c`},
			NewLink{Alias: "books", URL: "https://bücher.example/größe?q=茶", Title: "Café Zürich"},
			NewLink{Alias: "메뉴", URL: "mailto:team@corp.test", Title: "東京タワーの地図"},
			NewLink{Alias: "🍕", URL: "tel:+15550100", Title: "Привет, Мир"},
			NewLink{Alias: "token", URL: "https://corp.test/" + long},
			NewLink{Alias: "guide", URL: "https://corp.test/elsewhere", Domain: "a.example"},
		)
		check := func(when string) {
			for want, queries := range map[string][]string{
				"shop guide": {"acme.test", "ACME", "acm", "docs acme", "test acme "},
				"guide": {
					"docs.acme.test", "https://docs.acme.test/v2/getting-started?ref=news%20letter#install", "getting-sta", "news letter",
					"handbook spring", `"spring handbook"`, "how to", "guide spring", "https://short.example/guide", "https://a.example/guide.", "elsewhere",
				},
				"guide guide": {"guide"},
				"shop":        {"www.acme.test", "www", "don't", `"OR"`, "AND NOT", "(near)", "off*", "50%", "a&b|c", "!off:*", `off\`, "-shop"},
				"books":       {"bücher.example", "xn--bcher-kva.example", "bucher", "büch", "größe", "GROSSE", "gr%C3%B6%C3%9Fe", "茶", "cafe zurich", "CAFÉ"},
				"메뉴":          {"메뉴", "메", "東京", "タワー", "地図", "team@corp.test", "https://short.example/%EB%A9%94%EB%89%B4"},
				"🍕":           {"🍕", "+15550100", "1555", "привет", "МИР", "https://short.example/🍕"},
				"token":       {long, long[:64], long[:20], "https://corp.test/" + long},
				"": {
					"acme.docs", "ac", "acm ", "cme", "handbook shop", "spring OR shop", "京東", "🍔", "https://short.example/missing",
					`"`, "'", "*", "%", "_", "_w1", `\`, ":*", "&|!()", "\x00", "acme'; --x", "terms:acme", long[1:],
				},
			} {
				for _, query := range queries {
					equal(t, when+", the search for "+query[:min(len(query), 80)], s.Search(t, query), want)
				}
			}
		}
		check("among the newest")
		// A generated code could start as a query does.
		var fillers []NewLink
		for i := range pastWindow {
			fillers = append(fillers, NewLink{URL: page, Alias: "filler" + strconv.Itoa(i)})
		}
		s.CreateAll(t, fillers...)
		check("in the index")

		s.Edit(t, "books", Patch{URL: "https://corp.test/novels", Title: "Fiction"})
		s.Delete(t, "shop")
		for query, want := range map[string]string{"bucher": "", "cafe": "", "novels fiction": "books", "acme": "guide", "shop": ""} {
			equal(t, "after changes, the search for "+query, s.Search(t, query), want)
		}
		equal(t, "a blank search", s.Search(t, "  "), s.Listed(t, ""))
	})
}

func TestListRefusesWhatItCannotRead(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		s.CreateAll(t, numbered(2)...)
		cursor := func(sort string) string { return fetch[LinkPage](t, s, "/v1/links?limit=1&sort="+sort).NextCursor }
		for field, queries := range map[string][]string{
			"q":      {"q=%FF", "q=" + strings.Repeat("a", 8193)},
			"tag":    {"tag=%00", "tag=%FF", "tag=" + url.QueryEscape(" ")},
			"domain": {"domain=unknown.example", "domain=%00"},
			"state":  {"state=deleted"},
			"sort":   {"sort=oldest"},
			"limit":  {"limit=-1", "limit=1001"},
			"cursor": {"cursor=!", "cursor=WzFd", "sort=clicks&cursor=" + cursor("newest"), "cursor=" + cursor("clicks")},
		} {
			for _, query := range queries {
				refusal := s.API(t, http.MethodGet, "/v1/links?"+query, "").WantProblem(t, http.StatusBadRequest, "invalid")
				equal(t, "the field at fault in "+query[:min(len(query), 80)], refusal.Field, field)
			}
		}
	})
}
