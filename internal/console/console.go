// Package console is the web interface under /admin: pages rendered on the
// server, as a thin layer over package manage.
package console

import (
	"net/http"
	"strings"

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
