package redirect

import (
	"context"
	"net/http"
	"strconv"

	"github.com/valyala/fasthttp"

	"hop/internal/limit"
	"hop/internal/link"
	"hop/internal/rules"
	"hop/internal/visitor"
)

// Wrong passwords a minute on one link, from one client and from all.
const (
	clientAttempts = 10
	linkAttempts   = 300
)

// Counter has the clicks that links with a limit have left.
type Counter interface {
	// Spend takes one, and reports whether there was one.
	Spend(context.Context, *link.Route) (bool, error)
}

// visit is a request for a link that exists.
type visit struct {
	*fasthttp.RequestCtx
	visitor.Visit
	domain *link.Domain
	route  *link.Route
	// rest is the raw path below the link's name.
	rest    []byte
	preview bool
	now     link.Time
}

// plain reports whether the link sends everybody to the same target, with nothing to count down.
func (v *visit) plain() bool { return v.route.Extras == nil && v.route.MaxClicks == 0 }

// serve takes a visitor through whatever stands before a link's target.
func (h *Handler) serve(v *visit) {
	found := h.Screen.Link(v.route)
	switch state := v.route.State(v.now).With(found); {
	case state == link.Scheduled:
		h.sendOr(v.RequestCtx, notFound, v.domain.NotFoundURL)
	case state == link.Blocked:
		sendPage(v.RequestCtx, blocked(found))
	case state == link.Disabled || state == link.Deleted:
		gone.send(v.RequestCtx)
	case v.IsPost() && !pressed(v.RequestCtx):
		refuseMethod(v.RequestCtx)
	case state != link.Active:
		h.end(v, state, found)
	case v.plain():
		if choice := (rules.Choice{Target: v.route.Target}); !stopped(v, choice, found) {
			h.follow(v, choice)
		}
	default:
		h.serveExtras(v, found)
	}
}

func (h *Handler) serveExtras(v *visit, found link.Finding) {
	x, query := v.route.Has(), v.URI().QueryString()
	if rules.TooLong(x, v.rest, query) {
		tooLong.send(v.RequestCtx)
		return
	}
	choice := h.choose(v, query)
	if target := rules.Forward(x, choice.Target, v.rest, query); target != choice.Target {
		if further := h.Screen.Forwarded(choice.Target, target); further.Verdict != "" {
			found = further
		}
		choice.Target = target
	}
	switch {
	case found.Verdict == link.Block:
		sendPage(v.RequestCtx, blocked(found))
	case stopped(v, choice, found):
	case x.Password != "" && !h.unlock(v):
	case v.route.MaxClicks > 0 && !h.spend(v, found):
	default:
		h.follow(v, choice)
	}
}

// stopped shows a warning or a preview, if one is due.
func stopped(v *visit, choice rules.Choice, found link.Finding) bool {
	switch {
	case v.IsPost():
		return false
	case found.Verdict == link.Warn:
		sendPage(v.RequestCtx, warning(v, choice.Target, found))
	case v.preview:
		sendPage(v.RequestCtx, preview(v, choice.Target))
	default:
		return false
	}
	return true
}

// end answers for a link that has expired or run out.
func (h *Handler) end(v *visit, state link.State, found link.Finding) {
	switch choice := (rules.Choice{Target: v.route.Has().FallbackURL, Rule: rules.Fallback}); {
	case choice.Target == "" && state == link.Expired:
		expired.send(v.RequestCtx)
	case choice.Target == "":
		usedUp.send(v.RequestCtx)
	case !stopped(v, choice, found):
		h.follow(v, choice)
	}
}

func (h *Handler) follow(v *visit, choice rules.Choice) {
	query := v.URI().QueryString()
	v.Scan, v.Rule, v.Variant = len(query) > 0 && rules.IsScan(query), choice.Rule, choice.Variant
	h.Recorder.Click(v.ConnID(), v.route, v.Visit, v.now)
	redirect(v.RequestCtx, v.route.Status, choice.Target)
	if h.CDNTTL > 0 && v.plain() && !v.IsPost() {
		h.letShare(v)
	}
}

func (h *Handler) choose(v *visit, query []byte) rules.Choice {
	who := rules.Visitor{Query: query, Address: v.Address, Agent: v.Agent, Now: v.now}
	agent, languages := rules.Needs(v.route.Has().Rules)
	if agent {
		a := h.Agents.Parse(v.Agent)
		who.System, who.Device = a.System, a.Device
	}
	if rules.NeedsCountry(v.route.Has().Rules, &who) {
		who.Country = h.Atlas.Find(v.Address, v.Country).Country
	}
	if languages {
		who.Languages = v.Request.Header.Peek("Accept-Language")
	}
	return rules.Choose(v.route, &who)
}

// unlock reports whether the visitor has sent the link's password, and else asks for it.
func (h *Handler) unlock(v *visit) bool {
	if !v.IsPost() || len(v.PostArgs().Peek("password")) == 0 {
		sendPage(v.RequestCtx, passwordForm(http.StatusOK, ""))
		return false
	}
	ctx, all := context.Background(), "passwords:"+strconv.FormatInt(v.route.ID, 10)
	attempts := []limit.Allowance{{Bucket: h.Rates.Bucket(all, v.Address), PerWindow: clientAttempts}, {Bucket: all, PerWindow: linkAttempts}}
	// An attempt is counted first, or many at once would all get through.
	wait := h.Rates.TakeAll(ctx, 1, attempts...)
	if wait > 0 {
		v.Response.Header.Set("Retry-After", strconv.Itoa(int(wait.Seconds())+1))
		sendPage(v.RequestCtx, passwordForm(http.StatusTooManyRequests, "There have been too many attempts. Wait a minute."))
		return false
	}
	right, err := h.Passwords.Verify(ctx, v.route.Extras.Password, string(v.PostArgs().Peek("password")))
	if right || err != nil {
		h.Rates.TakeAll(ctx, -1, attempts...)
	}
	if err != nil {
		v.Response.Header.Set("Retry-After", "2")
		sendPage(v.RequestCtx, passwordForm(http.StatusServiceUnavailable, "The password could not be checked just now. Try again."))
	} else if !right {
		sendPage(v.RequestCtx, passwordForm(http.StatusForbidden, "That is not the password."))
	}
	return right
}

// spend reports whether the visitor has got one of the link's clicks, and else
// answers. Mail scanners pass for browsers, but they press no button.
func (h *Handler) spend(v *visit, found link.Finding) bool {
	if robot := v.Automatic || h.Agents.Parse(v.Agent).Robot; robot || (v.route.MaxClicks == 1 && !v.IsPost()) {
		p := limited(v.route)
		if v.Automatic && !v.IsHead() {
			// A browser would show a prefetched page in place of the visit.
			p.Status = http.StatusForbidden
		}
		sendPage(v.RequestCtx, p)
		return false
	}
	granted, err := h.Counter.Spend(context.Background(), v.route)
	if err != nil {
		sendUnavailable(v.RequestCtx)
	} else if !granted {
		h.end(v, link.Exhausted, found)
	}
	return granted
}

// maxForm is the largest form that is read, in bytes.
const maxForm = 4 << 10

// pressed reports whether a POST comes from the form on one of the pages.
func pressed(ctx *fasthttp.RequestCtx) bool {
	size := ctx.Request.Header.ContentLength()
	return size > 0 && size <= maxForm && (ctx.PostArgs().Has("go") || ctx.PostArgs().Has("password"))
}
