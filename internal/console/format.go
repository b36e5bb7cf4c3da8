package console

import (
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"hop/internal/link"
	"hop/internal/manage"
	"hop/internal/search"
)

var functions = template.FuncMap{
	"number": humanize.Comma, "readable": readable, "bare": bare, "cut": cut, "sentence": sentence, "capital": capital,
	"join": strings.Join, "required": func(kind string) bool { return strings.HasSuffix(kind, "!") },
	"kind":  func(kind string) string { return strings.TrimSuffix(kind, "!") },
	"among": func(text string, list ...string) bool { return slices.Contains(list, text) },
	"options": func(pairs ...string) (options []option) {
		for pair := range slices.Chunk(pairs, 2) {
			options = append(options, option{pair[0], pair[1]})
		}
		return options
	},
}

// readable shows a URL as a browser's address bar would, without what could reorder or hide text.
func readable(target string) string { return link.Printable(search.Readable(target)) }

// bare is readable without the usual scheme.
func bare(target string) string {
	return strings.TrimPrefix(strings.TrimPrefix(readable(target), "https://"), "http://")
}

// cut keeps a long text from weighing a page down.
func cut(limit int, text string) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	return fmt.Sprintf("%.*s…", limit-1, text)
}

func capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	// A host or an address keeps its spelling.
	if word, _, _ := strings.Cut(text, " "); size == 0 || strings.ContainsAny(word, ".@:") {
		return text
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

func sentence(detail string) string { return strings.TrimSuffix(capital(detail), ".") + "." }

// Day returns a date in the viewer's zone.
func (c *call) Day(t time.Time) string {
	if t = t.In(c.Zone); t.Year() == time.Now().Year() {
		return t.Format("2 Jan")
	}
	return t.Format("2 Jan 2006")
}

// Time returns a date and a time in the viewer's zone.
func (c *call) Time(t time.Time) string { return t.In(c.Zone).Format("2 Jan 2006, 15:04") }

// PathOf returns the address of one of a link's pages, with further parameters as names and values in turn.
func (c *call) PathOf(page, domain, code string, more ...string) string {
	query := url.Values{"code": {code}}
	if domain != c.service.Domains.Latest().Default().Host {
		query.Set("domain", domain)
	}
	for pair := range slices.Chunk(more, 2) {
		query.Set(pair[0], pair[1])
	}
	return c.Path(page, query)
}

// OtherTargets returns the first few places, besides the reported one, that a link can lead to.
func (*call) OtherTargets(r *manage.Report) (targets []string) {
	route, room := link.Route{Target: r.Link.URL, Extras: &link.Extras{Rules: r.Link.Rules, FallbackURL: r.Link.FallbackURL}}, 2000
	for target := range route.Targets() {
		if target != "" && target != r.URL && len(target) < room && len(targets) < 5 && !slices.Contains(targets, target) {
			targets, room = append(targets, target), room-len(target)
		}
	}
	return targets
}

func (c *call) ref() manage.Ref {
	return manage.Ref{Domain: c.Query.Get("domain"), Code: c.Query.Get("code")}
}
