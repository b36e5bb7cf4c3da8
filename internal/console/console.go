// Package console is the web interface under /admin: pages rendered on the
// server, as a thin layer over package manage.
package console

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"hop/internal/api"
	"hop/internal/click"
	"hop/internal/link"
	"hop/internal/manage"
)

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

type console struct {
	service *manage.Service
	// provider is nil without OpenID Connect.
	provider *provider
	uploads  *uploads
	// Root is the console's path.
	Root string
}

// step is what a page does with a request. Unless it fails, it has answered.
type step func(*call) error

// actions are what a page's forms can do, by their field "do".
type actions map[string]step

// New returns the handler of every route under /admin.
func New(service *manage.Service, openID OpenID) http.Handler {
	home := service.Domains.Latest().Default()
	s := &console{service: service, provider: newProvider(openID, home.URL+"/admin/oidc/callback"), Root: home.Path + "/admin"}
	s.uploads = &uploads{people: map[link.ID]bool{}}
	mux := http.NewServeMux()
	route := func(path string, guard, show step, do actions) { mux.Handle("/admin"+path, s.page(guard, show, do)) }
	open := func(*call) error { return nil }
	mux.HandleFunc("GET /admin/assets/{name}", serveAsset)
	route("/", open, func(*call) error { return link.Errorf(link.NotFound, "", "there is no such page") }, nil)
	route("/signin", open, showSignIn, actions{"signin": signIn, "signout": signOut})
	route("/join", open, showJoin, actions{"join": join})
	route("/oidc", open, startOpenID, nil)
	route("/oidc/callback", open, finishOpenID, nil)
	for _, path := range []string{"", "/{$}"} {
		route(path, (*call).authenticate, func(c *call) error { return c.redirect(c.Path("links", c.Query)) }, nil)
	}
	inside := func(name string, show step, do actions) {
		route("/w/{workspace}/"+name, (*call).authenticate, show, do)
	}
	inside("links", showLinks, actions{"shorten": shorten, "tag": editMany, "untag": editMany, "disable": editMany, "enable": editMany})
	inside("link", showLink, actions{"disable": setDisabled, "enable": setDisabled, "delete": deleteLink})
	inside("edit", showEdit, actions{"save": saveLink})
	inside("qr", sendQR, nil)
	inside("csv", sendClicks, nil)
	inside("import", showImport, actions{uploading: importFile})
	inside("export", sendExport, nil)
	inside("overview", showOverview, nil)
	inside("account", showAccount, actions{"rename": rename, "password": changePassword})
	inside("tags", showTags, actions{"rename": renameTag, "remove": removeTag})
	inside("keys", showKeys, actions{"add": addKey, "revoke": revokeKey})
	inside("domains", showDomains, actions{"add": addDomain, "save": saveDomain, "remove": removeDomain})
	inside("members", showMembers, actions{"invite": invite, "withdraw": withdrawInvitation, "role": setRole, "remove": removeMember})
	inside("workspaces", showWorkspaces, actions{"add": addWorkspace, "rename": renameWorkspace, "suspend": suspend})
	inside("people", showPeople, actions{"promote": setAdmin, "demote": setAdmin, "reset": resetPassword, "remove": removePerson})
	inside("blocklist", showBlocklist, actions{"add": blockHost, "remove": unblockHost})
	inside("reports", showReports, actions{"allow": setVerdict, "warn": setVerdict, "block": setVerdict, "dismiss": dismissReport, "suspend": suspend})
	inside("verdicts", showVerdicts, actions{"allow": setVerdict, "warn": setVerdict, "block": setVerdict, "withdraw": withdrawVerdict})
	inside("suspensions", showSuspensions, actions{"lift": liftSuspension})
	inside("health", showHealth, nil)

	crossSite := http.NewCrossOriginProtection()
	// A proxy may pass Host on without its port.
	_ = crossSite.AddTrustedOrigin(strings.TrimSuffix(home.URL, home.Path)) // a base is a valid origin
	crossSite.SetDenyHandler(s.page(func(*call) error {
		return link.Errorf(link.Forbidden, "", "this form was sent from another site, so nothing was done")
	}, nil, nil))
	protected := crossSite.Handler(mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Whoever owns a further short domain can point it anywhere, so nobody is to sign in there.
		if service.Domains.Latest().Serving([]byte(r.Host)).ID != link.DefaultDomain {
			http.NotFound(w, r)
			return
		}
		h := w.Header()
		h.Set("Content-Security-Policy", policy)
		h.Set("Referrer-Policy", "same-origin")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Cache-Control", "no-store")
		protected.ServeHTTP(w, r)
	})
}

// call is one request. Templates get it as their data.
type call struct {
	*console
	w http.ResponseWriter
	r *http.Request

	Session   *manage.Session
	Actor     manage.Actor
	Workspace *manage.Workspace
	Zone      *time.Location
	Query     url.Values
	// form has what the fields show: what was sent, or else what a page has filled in.
	form url.Values
	// Fault is why the form was refused. It is placed once it stands beside its field.
	Fault  *api.Problem
	placed bool
	// Secret is a key or a link that is shown this once.
	Secret *secret
	// Page names the template, and Data is what only that one knows.
	Page string
	Data any
	// rows is the length of the page's list, after halvings to keep the page light.
	rows, halvings int
}

type secret struct{ Title, Value, Note string }

// page shows a refused form again, with its fault and what was typed.
func (s *console) page(guard, show step, do actions) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := &call{console: s, w: w, r: r, Query: r.URL.Query(), form: url.Values{}, Zone: time.UTC}
		c.useZone(c.cookie("hop_zone"))
		err := guard(c)
		if err == nil && r.Method == http.MethodPost {
			if err = c.post(do); err == nil {
				return
			}
			if !errors.Is(err, errShow) {
				c.Fault = api.ProblemOf(err)
			}
			err = nil
		}
		if err == nil {
			for err = show(c); errors.Is(err, errHeavy); err = show(c) {
				c.halvings++
			}
		}
		if link.KindOf(err) == link.Unauthorized {
			_ = c.redirect(s.Root + "/signin?" + url.Values{"next": {c.home() + r.URL.RequestURI()}}.Encode())
		} else if err != nil {
			c.Fault, c.placed, c.rows = api.ProblemOf(err), true, 0
			_ = c.render("error", nil)
		}
	})
}

// errShow has an action answered by its page, and not by a redirect to it.
var errShow = errors.New("show the page")

func (c *call) post(do actions) error {
	if action := do[uploading]; action != nil {
		return action(c)
	}
	c.r.Body = http.MaxBytesReader(c.w, c.r.Body, api.MaxBody)
	if err := c.r.ParseForm(); err != nil {
		return link.Errorf(link.Invalid, "", "the form cannot be read, or is larger than %d KiB", api.MaxBody>>10)
	}
	c.form = c.r.PostForm
	c.useZone(c.form.Get("zone"))
	if action := do[c.form.Get("do")]; action != nil {
		return action(c)
	}
	return link.Errorf(link.Invalid, "", "this page has no such action")
}

func (c *call) useZone(name string) {
	if zone, err := click.ParseZone(name); err == nil && name != "" {
		c.Zone = zone
	}
}

// home is the path of the base URL.
func (s *console) home() string { return strings.TrimSuffix(s.Root, "/admin") }

func (c *call) authenticate() (err error) {
	if c.Session, err = c.service.Resume(c.r.Context(), c.cookie(sessionCookie), api.Credentials(c.r).Address); err == nil {
		c.Actor, c.Workspace, err = c.service.ActIn(c.r.Context(), c.Session, c.r.PathValue("workspace"))
	}
	if err != nil {
		c.Workspace = nil
	}
	return err
}

func (c *call) redirect(to string) error {
	c.w.Header().Set("Location", to)
	c.w.WriteHeader(http.StatusSeeOther)
	return nil
}

// done goes back to the page, with one of the notices, unless the action has failed.
func (c *call) done(notice string, err error) error {
	if err != nil {
		return err
	}
	return c.redirect(c.With("done", notice))
}

// confirmed runs an action once its form has been sent a second time, from a page that asks.
func (c *call) confirmed(q question, action func() error) error {
	if c.form.Has("confirmed") {
		return action()
	}
	q.Form = c.form
	return c.render("confirm", q)
}

type question struct {
	Title, Subject, Text, Button string
	Form                         url.Values
}

// Path returns the address of a page of the workspace.
func (c *call) Path(page string, query ...url.Values) string {
	path := c.Root + "/w/" + c.Workspace.ID + "/" + page
	if len(query) > 0 && len(query[0]) > 0 {
		path += "?" + query[0].Encode()
	}
	return path
}

// With returns this page's address with some parameters changed, given as names
// and values in turn. An empty value takes one out.
func (c *call) With(changes ...string) string {
	query := url.Values{}
	for name := range c.Query {
		if value := c.Query.Get(name); value != "" && name != "done" && name != "made" {
			query.Set(name, value)
		}
	}
	for ; len(changes) > 1; changes = changes[2:] {
		if query.Set(changes[0], changes[1]); changes[1] == "" {
			query.Del(changes[0])
		}
	}
	return strings.TrimSuffix(c.home()+c.r.URL.EscapedPath()+"?"+query.Encode(), "?")
}

// Can reports whether the person has a scope here. It decides only what is offered.
func (c *call) Can(scope string) bool { return c.Actor.Can(manage.Scope(scope)) }

const (
	usualRows = 50
	// maxHTML leaves room for the style and the script within 150 KB.
	maxHTML = 110_000
)

// errHeavy has a page made again, with a list of half the length.
var errHeavy = errors.New("the page is too heavy")

// pageOf asks for up to so many rows: fewer if their texts are very long.
func (c *call) pageOf(rows int) manage.Page {
	c.rows = max(rows>>c.halvings, 1)
	return manage.Page{Limit: c.rows, Cursor: c.Query.Get("cursor")}
}

func (c *call) paging() manage.Page { return c.pageOf(usualRows) }

func (c *call) status() int { return cmp.Or(c.Fault, &api.Problem{Status: http.StatusOK}).Status }
