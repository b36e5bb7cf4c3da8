package redirect

import (
	"bytes"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/valyala/fasthttp"

	"hop/internal/limit"
	"hop/internal/link"
	"hop/internal/password"
	"hop/internal/rules"
	"hop/internal/visitor"
)

var (
	cacheControl = []byte("Cache-Control")
	location     = []byte("Location")
	noStore      = []byte("no-store")
	// Without a max-age a browser keeps a permanent redirect for ever, and no
	// edit or takedown would reach it.
	shortLived = []byte("private, max-age=" + permanentSeconds)
)

const permanentSeconds = "90"

// Recorder takes note of visits. It must not block, or keep the slices that it is given.
type Recorder interface {
	Click(connection uint64, route *link.Route, v visitor.Visit, now link.Time)
	Unknown(connection uint64, domain link.ID, name []byte, v visitor.Visit, now link.Time)
}

// Screen has the verdicts, in memory.
type Screen interface {
	Link(*link.Route) link.Finding
	Forwarded(from, to string) link.Finding
}

// Handler answers visitors.
type Handler struct {
	Resolver *Resolver
	Visitors *visitor.Reader
	Recorder Recorder
	Screen   Screen
	Scanners *Scanners
	// CDNTTL is how long shared caches may keep a plain redirect.
	CDNTTL time.Duration
	// Console is set if the node has one to lead to.
	Console bool

	// What follows is for links with rules, limits or passwords.
	Agents    visitor.Agents
	Atlas     visitor.Atlas
	Counter   Counter
	Rates     *limit.Rates
	Passwords *password.Hasher
}

// Serve answers a request for path, which is still escaped and has no leading
// slash. It does not allocate for a cached link with an ASCII name.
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
	case len(path) == 0 && h.Console && domain.ID == link.DefaultDomain && domain.RootURL == "":
		sendPage(ctx, entrance(domain))
		return
	case len(path) == 0:
		h.sendOr(ctx, home, domain.RootURL)
		return
	}
	asked := path
	if bytes.IndexByte(path, '%') >= 0 {
		asked = link.AppendUnescaped(make([]byte, 0, len(path)), path)
	}
	name := link.TrimPasted(asked)
	v := visit{RequestCtx: ctx, Visit: h.Visitors.Read(ctx), domain: domain, now: now}
	if whole := bytes.TrimRight(asked, "/"); len(whole) > len(name) {
		code, preview := bytes.CutSuffix(whole, []byte("+"))
		found := h.findWhole(&v, whole)
		if v.preview = !found && preview && len(code) > len(name) && h.findWhole(&v, code); found || v.preview {
			h.serve(&v)
			return
		}
	}
	switch err := h.find(&v, name, path); {
	case err == nil && v.route != nil:
		v.preview = len(v.rest) == 0 && len(asked) > len(name) && asked[len(name)] == '+'
		h.serve(&v)
	case err == nil:
		h.Recorder.Unknown(ctx.ConnID(), domain.ID, name, v.Visit, now)
		h.sendOr(ctx, notFound, domain.NotFoundURL)
	case errors.Is(err, errScanning):
		ctx.Response.Header.Set("Retry-After", strconv.Itoa(int(lookupCost.Seconds())))
		tooMany.send(ctx)
	default:
		sendUnavailable(ctx)
	}
}

// findWhole looks for an imported code that ends in what is otherwise trimmed. A
// failure is left to the lookup of the trimmed name, and a guesser gets only what is in memory.
func (h *Handler) findWhole(v *visit, whole []byte) bool {
	if !h.Scanners.scanning(h.Scanners.suspect(v.Address), v.now) || h.Resolver.Cached(v.domain.ID, whole) {
		v.route, _ = h.Resolver.Resolve(v.domain.ID, whole, v.now)
	}
	return v.route != nil
}

var errScanning = errors.New("the client has used up its lookups")

// find is resolve for a client who may be guessing.
func (h *Handler) find(v *visit, name, path []byte) error {
	client := h.Scanners.suspect(v.Address)
	pays := h.Scanners.scanning(client, v.now) && !h.Resolver.Cached(v.domain.ID, name)
	if pays && !h.Scanners.pay(client, v.Agent, lookupCost, v.now) {
		h.Scanners.note(client, v.Address, name, nil, v.now)
		return errScanning
	}
	err := h.resolve(v, name, path)
	if pays && (v.route != nil || err != nil) {
		h.Scanners.pay(client, v.Agent, -lookupCost, v.now)
	}
	if err == nil {
		h.Scanners.note(client, v.Address, name, v.route, v.now)
	}
	return err
}

// resolve sets the link that has a name or, failing that, the nearest above the raw path that forwards paths.
// That one goes on forwarding while the feed cannot be read, like any cached link.
func (h *Handler) resolve(v *visit, name, path []byte) (err error) {
	var read catchingUp
	if v.route, err = h.Resolver.resolve(v.domain.ID, name, v.now, &read); v.route != nil || err != nil {
		return err
	}
	if bytes.IndexByte(path, '/') < 0 {
		return read.err
	}
	for parent := range link.Parents(string(path)) {
		route, err := h.Resolver.resolve(v.domain.ID, link.AppendUnescaped(nil, []byte(parent)), v.now, &read)
		if rest := path[len(parent):]; route != nil && route.Has().ForwardPath && !rules.Climbs(rest) {
			v.route, v.rest = route, rest
		}
		if v.route != nil || err != nil {
			return err
		}
	}
	return read.err
}

func sendUnavailable(ctx *fasthttp.RequestCtx) {
	ctx.Response.Header.Set("Retry-After", "2")
	unavailable.send(ctx)
}

func refuseMethod(ctx *fasthttp.RequestCtx) {
	ctx.Response.Header.Set("Allow", "GET, HEAD")
	wrongMethod.send(ctx)
}

// sendOr redirects to a domain's own target instead of a notice, if it has a harmless one.
func (h *Handler) sendOr(ctx *fasthttp.RequestCtx, n *notice, target string) {
	if target != "" && h.Screen.Link(&link.Route{Target: target}).Verdict == "" {
		redirect(ctx, http.StatusFound, target)
	} else {
		n.send(ctx)
	}
}

func redirect(ctx *fasthttp.RequestCtx, status int, target string) {
	header := &ctx.Response.Header
	if ctx.IsPost() {
		// With another status a browser may send the form on to the target.
		status = http.StatusSeeOther
	}
	header.SetStatusCode(status)
	header.SetBytesK(location, target)
	if ctx.IsHead() {
		header.SetContentLength(0) // fasthttp adds this only for GET
	}
	if status == http.StatusMovedPermanently || status == http.StatusPermanentRedirect {
		header.SetCanonical(cacheControl, shortLived)
	} else {
		header.SetCanonical(cacheControl, noStore)
	}
}
