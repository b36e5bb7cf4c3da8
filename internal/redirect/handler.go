package redirect

import (
	"bytes"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/valyala/fasthttp"

	"hop/internal/link"
	"hop/internal/visitor"
)

var (
	cacheControl = []byte("Cache-Control")
	location     = []byte("Location")
	noStore      = []byte("no-store")
	// Without a max-age a browser keeps a permanent redirect for ever, and no
	// edit or takedown would reach it.
	shortLived = []byte("private, max-age=90")
)

// Recorder takes note of visits. It must not block, or keep the slices that it is given.
type Recorder interface {
	Click(connection uint64, route *link.Route, v visitor.Visit, now link.Time)
	Unknown(connection uint64, domain link.ID, name []byte, v visitor.Visit, now link.Time)
}

// Screen has the verdicts, in memory.
type Screen interface {
	Link(*link.Route) link.Finding
}

// Handler answers visitors.
type Handler struct {
	Resolver *Resolver
	Visitors *visitor.Reader
	Recorder Recorder
	Screen   Screen
	Scanners *Scanners
}

// Serve answers a request for path, which is still escaped and has no leading
// slash, and which it may overwrite. It does not allocate for a cached link with an ASCII name.
func (h *Handler) Serve(ctx *fasthttp.RequestCtx, domain *link.Domain, path []byte) {
	start, metrics := time.Now(), h.Resolver.metrics
	h.answer(ctx, domain, path, link.At(start))
	metrics.answers[ctx.Response.StatusCode()].Inc()
	metrics.duration.Observe(time.Since(start).Seconds())
}

func (h *Handler) answer(ctx *fasthttp.RequestCtx, domain *link.Domain, path []byte, now link.Time) {
	switch {
	case !ctx.IsGet() && !ctx.IsHead() && (!ctx.IsPost() || len(path) == 0):
		refuseMethod(ctx)
		return
	case domain.Removed:
		gone.send(ctx)
		return
	case len(path) == 0:
		h.sendOr(ctx, home, domain.RootURL)
		return
	case bytes.IndexByte(path, '%') >= 0:
		// Decoding never lengthens a path, so it can be done in place.
		path = link.AppendUnescaped(path[:0], path)
	}
	name, v := link.TrimPasted(path), h.Visitors.Read(ctx)
	route, err := h.find(domain.ID, name, &v, now)
	switch {
	case errors.Is(err, errScanning):
		ctx.Response.Header.Set("Retry-After", strconv.Itoa(int(lookupCost.Seconds())))
		tooMany.send(ctx)
		return
	case err != nil:
		ctx.Response.Header.Set("Retry-After", "2")
		unavailable.send(ctx)
		return
	case route == nil:
		h.Recorder.Unknown(ctx.ConnID(), domain.ID, name, v, now)
		h.sendOr(ctx, notFound, domain.NotFoundURL)
		return
	}
	found := h.Screen.Link(route)
	switch state := route.State(now).With(found); {
	case state == link.Scheduled:
		h.sendOr(ctx, notFound, domain.NotFoundURL)
	case state == link.Expired:
		expired.send(ctx)
	case state == link.Blocked:
		blocked.send(ctx)
	case state != link.Active:
		gone.send(ctx)
	case found.Verdict == link.Warn && !ctx.IsPost():
		sendPage(ctx, warning(domain, route, found))
	case found.Verdict != link.Warn && ctx.IsPost() && !pressed(ctx):
		refuseMethod(ctx)
	case len(path) > len(name) && path[len(name)] == '+' && !ctx.IsPost():
		sendPage(ctx, preview(domain, route))
	default:
		h.Recorder.Click(ctx.ConnID(), route, v, now)
		redirect(ctx, route)
	}
}

var errScanning = errors.New("the client has used up its lookups")

// find is Resolve for a client who may be guessing.
func (h *Handler) find(domain link.ID, name []byte, v *visitor.Visit, now link.Time) (*link.Route, error) {
	client := h.Scanners.suspect(v.Address)
	pays := h.Scanners.scanning(client, now) && !h.Resolver.Cached(domain, name)
	if pays && !h.Scanners.pay(client, v.Agent, lookupCost, now) {
		h.Scanners.note(client, v.Address, name, false, now)
		return nil, errScanning
	}
	route, err := h.Resolver.Resolve(domain, name, now)
	if pays && (route != nil || err != nil) {
		h.Scanners.pay(client, v.Agent, -lookupCost, now)
	}
	if err == nil {
		h.Scanners.note(client, v.Address, name, route != nil, now)
	}
	return route, err
}

// pressed reports whether a POST comes from the button on one of the pages.
func pressed(ctx *fasthttp.RequestCtx) bool {
	size := ctx.Request.Header.ContentLength()
	return size > 0 && size <= maxForm && ctx.PostArgs().Has("go")
}

// maxForm is the largest form that is read, in bytes.
const maxForm = 4 << 10

func refuseMethod(ctx *fasthttp.RequestCtx) {
	ctx.Response.Header.Set("Allow", "GET, HEAD")
	wrongMethod.send(ctx)
}

// sendOr redirects to a domain's own target instead of a notice, if it has a harmless one.
func (h *Handler) sendOr(ctx *fasthttp.RequestCtx, n *notice, target string) {
	if target != "" {
		if route := (&link.Route{Status: http.StatusFound, Target: target}); h.Screen.Link(route).Verdict == "" {
			redirect(ctx, route)
			return
		}
	}
	n.send(ctx)
}

func redirect(ctx *fasthttp.RequestCtx, route *link.Route) {
	header := &ctx.Response.Header
	header.SetStatusCode(route.Status)
	header.SetBytesK(location, route.Target)
	if ctx.IsHead() {
		header.SetContentLength(0) // fasthttp adds this only for GET
	}
	if ctx.IsPost() {
		// With another status a browser may send the form on to the target.
		header.SetStatusCode(http.StatusSeeOther)
	}
	if route.Permanent() && !ctx.IsPost() {
		header.SetCanonical(cacheControl, shortLived)
	} else {
		header.SetCanonical(cacheControl, noStore)
	}
}
