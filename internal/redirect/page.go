package redirect

import (
	"bytes"
	"net/http"
	"net/url"

	"github.com/valyala/fasthttp"

	"hop/internal/link"
	"hop/internal/page"
)

const homeTitle, homeMessage = "Short links live here", "This address serves short links. To follow one, add its code after the slash."

var (
	home     = newNotice(http.StatusOK, homeTitle, homeMessage)
	notFound = newNotice(http.StatusNotFound, "Link not found",
		"There is no link at this address. Check that it is complete, and mind capital letters.")
	expired = newNotice(http.StatusGone, "This link has expired",
		"It was only available for a limited time. Whoever shared it may have a new one.")
	usedUp = newNotice(http.StatusGone, "This link has been used up",
		"It could only be opened a limited number of times. Whoever shared it may have a new one.")
	tooLong = newNotice(http.StatusRequestURITooLong, "This address is too long",
		"What follows the link is more than the 4 KiB that can be passed on.")
	gone = newNotice(http.StatusGone, "This link is no longer available",
		"It was switched off or removed. Whoever shared it may have a new one.")
	wrongMethod = newNotice(http.StatusMethodNotAllowed, "Method not allowed",
		"Short links answer GET and HEAD requests.")
	tooMany = newNotice(http.StatusTooManyRequests, "Please wait a moment",
		"Many requests for links that do not exist have come from your network. Try again in a few seconds.")
	unavailable = newNotice(http.StatusServiceUnavailable, "Back in a moment",
		"This link cannot be looked up right now. Please try again in a few seconds.")
)

// notice is a page that is always the same.
type notice struct {
	status     int
	html, text []byte
}

func newNotice(status int, title, message string) *notice {
	p, n := page.Page{Title: title, Message: message}, &notice{status: status}
	_, n.html = p.Render(page.HTML)
	_, n.text = p.Render(page.Text)
	return n
}

func (n *notice) send(ctx *fasthttp.RequestCtx) {
	ctx.SetStatusCode(n.status)
	ctx.Response.Header.SetCanonical(cacheControl, noStore)
	if bytes.Contains(ctx.Request.Header.Peek("Accept"), []byte("text/html")) {
		ctx.SetContentType(page.HTML)
		ctx.Response.SetBodyRaw(n.html)
	} else {
		ctx.SetContentType(page.Text)
		ctx.Response.SetBodyRaw(n.text)
	}
}

func sendPage(ctx *fasthttp.RequestCtx, p page.Page) {
	contentType, body := p.Render(string(ctx.Request.Header.Peek("Accept")))
	for _, header := range page.Headers {
		ctx.Response.Header.Set(header[0], header[1])
	}
	ctx.SetStatusCode(p.Status)
	ctx.SetContentType(contentType)
	ctx.Response.SetBodyRaw(body)
}

func entrance(domain *link.Domain) page.Page {
	return page.Page{Status: http.StatusOK, Title: homeTitle, Message: homeMessage, Follow: domain.Path + "/admin/", FollowLabel: "Sign in"}
}

func blocked(found link.Finding) page.Page {
	return page.Page{
		Status: http.StatusGone, Title: "This link has been blocked", Google: found.Source == link.BySafeBrowsing,
		Message: "It may have led to a harmful page, or broken the rules of this service.",
	}
}

// about returns a page that shows where a visit would lead, unless that is a secret.
func about(v *visit, target, title, message string) page.Page {
	p := page.Page{
		Status: http.StatusOK, Title: title, Message: message,
		ReportURL: v.domain.Path + page.ReportPath + "?link=" + url.QueryEscape(v.domain.ShortURL(v.route.Name)),
	}
	if !v.route.Secret() {
		// The host stays in punycode, which shows up letters that only look familiar.
		parsed, _ := link.Schemes{}.ParseTarget(target)
		p.Target, p.Host = target, parsed.Host
	}
	return p
}

func preview(v *visit, target string) page.Page {
	p := about(v, target, "Where this link leads", "Look at the address before you go there.")
	if v.route.Secret() {
		p.Message = "This link has a password or a limit on its clicks, so its address is not shown."
	}
	p.FollowLabel = "Go there"
	p.Follow = v.domain.Path + (&url.URL{Path: "/" + v.route.Name, RawQuery: string(v.URI().QueryString())}).String()
	return p
}

// warning has a button and not a link, so that there is no address that skips it.
func warning(v *visit, target string, found link.Finding) page.Page {
	p := about(v, target, "This link may be unsafe",
		"The page that it leads to may try to deceive you or harm your device. Enter no password or payment details there.")
	p.Alarm, p.Button, p.Google = true, "Go on anyway", found.Source == link.BySafeBrowsing
	return p
}

func passwordForm(status int, fault string) page.Page {
	return page.Page{
		Status: status, Title: "This link needs a password", Message: "Whoever shared the link can tell you.",
		Fault: fault, Password: true, Button: "Open the link",
	}
}

func limited(route *link.Route) page.Page {
	p := page.Page{Status: http.StatusOK, Title: "This link works only a few times", Message: "Open it in a browser.", Button: "Open the link"}
	if route.MaxClicks == 1 {
		p.Title, p.Message = "This link works only once", "Open it in a browser, when you are ready. After that it is gone."
	}
	return p
}
