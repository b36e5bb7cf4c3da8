// Package page draws what visitors see instead of a redirect. A page needs no
// script and no further request.
package page

import (
	"bytes"
	_ "embed"
	"html/template"
	"strings"
	"sync"
)

// ReportPath is where a link can be reported, on every short domain.
const ReportPath = "/v1/report"

//go:embed page.html
var source string

var layout = sync.OnceValue(func() *template.Template { return template.Must(template.New("page").Parse(source)) })

// Headers go with every page.
var Headers = [][2]string{
	{"Cache-Control", "no-store"},
	{"Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; frame-ancestors 'none'"},
	{"Referrer-Policy", "no-referrer"},
}

// Page is one answer. Only its Status, Title and Message are needed.
type Page struct {
	Status         int
	Title, Message string
	Alarm          bool
	// Target is shown, below its Host, as text.
	Target, Host string
	// Fault says why a form was refused.
	Fault string
	// Follow is the address of a link onwards.
	Follow, FollowLabel string
	// Button labels a button that posts to the page's own address.
	Button string
	// Password puts a field for one before the button.
	Password  bool
	Report    *Report
	ReportURL string
	// Google credits Safe Browsing, as its terms ask.
	Google bool
}

// Report is the form for reporting a link.
type Report struct {
	Link, Category, Details string
	Categories              []string
	MaxDetails              int
}

// The types that Render returns.
const (
	HTML = "text/html; charset=utf-8"
	Text = "text/plain; charset=utf-8"
)

// Render returns HTML for a request whose Accept header asks for it, and else plain text.
func (p *Page) Render(accept string) (contentType string, body []byte) {
	if !strings.Contains(accept, "text/html") {
		text := p.Title + ". " + p.Message + "\n"
		for _, line := range []string{p.Target, p.Fault} {
			if line != "" {
				text += line + "\n"
			}
		}
		return Text, []byte(text)
	}
	var html bytes.Buffer
	if err := layout().Execute(&html, p); err != nil {
		panic(err) // only for a fault in the template
	}
	return HTML, html.Bytes()
}
