package server

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"net/http/pprof"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/valyala/fasthttp"

	"hop/internal/api"
	"hop/internal/compat/rest"
	"hop/internal/compat/yourls"
	"hop/internal/console"
	"hop/internal/link"
	"hop/internal/manage"
	"hop/internal/mcp"
	"hop/internal/pace"
	"hop/internal/page"
	"hop/internal/password"
	"hop/internal/redirect"
)

// handler sends each request down its lane. A link's path reaches the read
// lane as it was sent: it never meets a mux that would clean it.
func (n *node) handler() fasthttp.RequestHandler {
	own := n.ownRoutes()
	var visitors *redirect.Handler
	if n.settings.servesVisitors() {
		visitors = &redirect.Handler{
			Resolver: n.resolver, Visitors: n.settings.visitors, Recorder: n.recorder, Screen: n.screen,
			Scanners: redirect.NewScanners(n.settings.ScannerThreshold), CDNTTL: time.Duration(n.settings.CDNTTL),
			Atlas: n.atlas, Counter: n.store, Rates: n.newRates(), Passwords: password.NewHasher(), Console: n.settings.servesAPI(),
		}
	}
	return func(ctx *fasthttp.RequestCtx) {
		if n.stopping.Load() {
			ctx.SetConnectionClose()
		}
		domain := n.domains.Latest().Serving(ctx.Host())
		path := domain.Local(ctx.URI().PathOriginal())
		if first, _, _ := bytes.Cut(path, []byte("/")); link.OwnRoute(string(first)) || visitors == nil {
			bridge(ctx, own, path, n.settings.visitors.Read(ctx).Address)
		} else {
			visitors.Serve(ctx, domain, path)
		}
	}
}

func (n *node) ownRoutes() http.Handler {
	text := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/plain; charset=utf-8")
			w.Header().Set("Cache-Control", "no-store")
			_, _ = io.WriteString(w, body)
		}
	}
	answers := promauto.With(n.metrics).NewCounterVec(prometheus.CounterOpts{
		Name: "hop_api_answers_total", Help: "Answers of the APIs, MCP and the console, by method and HTTP status.",
	}, []string{"method", "code"})
	// Prometheus sees no increase in a series that first appears with a failure in it.
	for _, method := range []string{"post", "put", "patch", "delete"} {
		answers.WithLabelValues(method, "500")
		answers.WithLabelValues(method, "503")
	}

	counted := func(h http.Handler) http.Handler { return promhttp.InstrumentHandlerCounter(answers, aside(h)) }

	mux := http.NewServeMux()
	if n.settings.servesAPI() {
		mux.Handle("/v1/", counted(api.New(n.service, n.version)))
		pages := counted(console.New(n.service, console.OpenID{Issuer: n.settings.OIDCIssuer, ClientID: n.settings.OIDCClientID, ClientSecret: n.settings.OIDCSecret}))
		mux.Handle("/admin", pages)
		mux.Handle("/admin/", pages)
		mux.Handle("/mcp", counted(mcp.New(n.service, n.version)))
		mux.Handle("/rest/", counted(rest.New(n.service, n.settings.CodeLength)))
		script := counted(yourls.New(n.service))
		mux.Handle("GET /yourls-api.php", script)
		mux.Handle("POST /yourls-api.php", script)
	}
	if n.settings.servesVisitors() {
		mux.Handle("GET "+page.ReportPath, api.ReportForm(n.service))
		mux.Handle("POST "+page.ReportPath, api.ReportForm(n.service))
	}
	mux.Handle("GET /healthz", text("ok\n"))
	// A node that answers can redirect, if only from memory. Were readiness to
	// follow the database, its outage would take every node out at once.
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if n.stopping.Load() {
			http.Error(w, "stopping", http.StatusServiceUnavailable)
			return
		}
		text("ok\n")(w, r)
	})
	mux.Handle("GET /metrics", n.forAdmin(promhttp.HandlerFor(n.metrics, promhttp.HandlerOpts{})))
	mux.Handle("GET /metrics/profile", n.forAdmin(http.HandlerFunc(pprof.Profile)))
	mux.Handle("GET /metrics/heap", n.forAdmin(pprof.Handler("heap")))
	// Robots may follow links: that is how a target gets its previews and its rank.
	mux.Handle("GET /robots.txt", text("User-agent: *\nDisallow: /admin/\nDisallow: /v1/\n"))
	mux.HandleFunc("GET /favicon.ico", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "max-age=86400")
		w.WriteHeader(http.StatusNoContent)
	})
	return mux
}

// aside keeps a long request from holding up redirects.
func aside(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer pace.Aside()()
		next.ServeHTTP(w, r)
	})
}

func (n *node) forAdmin(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		actor, err := n.service.Authenticate(r.Context(), api.Credentials(r))
		if err = cmp.Or(err, actor.Need(manage.Installation)); err != nil {
			api.WriteProblem(w, err)
			return
		}
		next.ServeHTTP(w, r)
	})
}
