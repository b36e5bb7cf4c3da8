package redirect

import (
	"bytes"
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

// Handler answers visitors.
type Handler struct {
	resolver *Resolver
	visitors *visitor.Reader
	recorder Recorder
	metrics  *Metrics
}

// NewHandler returns a Handler for the links that resolver finds.
func NewHandler(resolver *Resolver, visitors *visitor.Reader, recorder Recorder) *Handler {
	return &Handler{resolver: resolver, visitors: visitors, recorder: recorder, metrics: resolver.metrics}
}

// Serve answers a request for path, which is still escaped and has no leading
// slash, and which it may overwrite. It does not allocate for a cached link with an ASCII name.
func (h *Handler) Serve(ctx *fasthttp.RequestCtx, domain *link.Domain, path []byte) {
	start := time.Now()
	h.answer(ctx, domain, path, link.At(start))
	h.metrics.answers[ctx.Response.StatusCode()].Inc()
	h.metrics.duration.Observe(time.Since(start).Seconds())
}

func (h *Handler) answer(ctx *fasthttp.RequestCtx, domain *link.Domain, path []byte, now link.Time) {
	if !ctx.IsGet() && !ctx.IsHead() {
		ctx.Response.Header.Set("Allow", "GET, HEAD")
		wrongMethod.send(ctx)
		return
	}
	if domain.Removed {
		gone.send(ctx)
		return
	}
	if len(path) == 0 {
		home.sendOr(ctx, domain.RootURL)
		return
	}
	if bytes.IndexByte(path, '%') >= 0 {
		// Decoding never lengthens a path, so it can be done in place.
		path = link.AppendUnescaped(path[:0], path)
	}
	name := link.TrimPasted(path)
	route, err := h.resolver.Resolve(domain.ID, name, now)
	if err != nil {
		ctx.Response.Header.Set("Retry-After", "2")
		unavailable.send(ctx)
		return
	}
	if route == nil {
		h.recorder.Unknown(ctx.ConnID(), domain.ID, name, h.visitors.Read(ctx), now)
		notFound.sendOr(ctx, domain.NotFoundURL)
		return
	}
	switch route.State(now) {
	case link.Active:
		h.recorder.Click(ctx.ConnID(), route, h.visitors.Read(ctx), now)
		redirect(ctx, route)
	case link.Scheduled:
		notFound.sendOr(ctx, domain.NotFoundURL)
	case link.Expired:
		expired.send(ctx)
	case link.Disabled, link.Deleted:
		gone.send(ctx)
	}
}

func redirect(ctx *fasthttp.RequestCtx, route *link.Route) {
	header := &ctx.Response.Header
	header.SetStatusCode(route.Status)
	header.SetBytesK(location, route.Target)
	if ctx.IsHead() {
		header.SetContentLength(0) // fasthttp adds this only for GET
	}
	if route.Permanent() {
		header.SetCanonical(cacheControl, shortLived)
	} else {
		header.SetCanonical(cacheControl, noStore)
	}
}
