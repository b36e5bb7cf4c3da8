package redirect

import (
	"bytes"
	_ "embed"
	"html/template"
	"net/http"

	"github.com/valyala/fasthttp"

	"hop/internal/link"
)

//go:embed page.html
var pageSource string

var (
	pageTemplate = template.Must(template.New("page").Parse(pageSource))

	home = newPage(http.StatusOK, "Short links live here",
		"This address serves short links. To follow one, add its code after the slash.")
	notFound = newPage(http.StatusNotFound, "Link not found",
		"There is no link at this address. Check that it is complete, and mind capital letters.")
	expired = newPage(http.StatusGone, "This link has expired",
		"It was only available for a limited time. Whoever shared it may have a new one.")
	gone = newPage(http.StatusGone, "This link is no longer available",
		"It was switched off or removed. Whoever shared it may have a new one.")
	wrongMethod = newPage(http.StatusMethodNotAllowed, "Method not allowed",
		"Short links answer GET and HEAD requests.")
	unavailable = newPage(http.StatusServiceUnavailable, "Back in a moment",
		"This link cannot be looked up right now. Please try again in a few seconds.")
)

// page is a fixed answer: HTML for browsers, and a line of text for the rest.
type page struct {
	status     int
	html, text []byte
}

func newPage(status int, title, message string) *page {
	var html bytes.Buffer
	if err := pageTemplate.Execute(&html, struct{ Title, Message string }{title, message}); err != nil {
		panic(err)
	}
	return &page{status, html.Bytes(), []byte(title + ". " + message + "\n")}
}

// sendOr redirects to a target instead, if there is one.
func (p *page) sendOr(ctx *fasthttp.RequestCtx, target string) {
	if target == "" {
		p.send(ctx)
	} else {
		redirect(ctx, &link.Route{Status: http.StatusFound, Target: target})
	}
}

func (p *page) send(ctx *fasthttp.RequestCtx) {
	ctx.SetStatusCode(p.status)
	ctx.Response.Header.SetCanonical(cacheControl, noStore)
	if bytes.Contains(ctx.Request.Header.Peek("Accept"), []byte("text/html")) {
		ctx.SetContentType("text/html; charset=utf-8")
		ctx.Response.SetBodyRaw(p.html)
	} else {
		ctx.SetContentType("text/plain; charset=utf-8")
		ctx.Response.SetBodyRaw(p.text)
	}
}
