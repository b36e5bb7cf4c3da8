package console

import (
	"fmt"
	"html/template"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"hop/internal/link"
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
