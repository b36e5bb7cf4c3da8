package console

import (
	"net/http"
	"strings"
	"time"

	"hop/internal/api"
	"hop/internal/manage"
)

const sessionCookie = "hop_session"

func (c *call) cookie(name string) string {
	if cookie, err := c.r.Cookie(name); err == nil {
		return cookie.Value
	}
	return ""
}

// setCookie goes by where the browser is, because the console may be reached at
// a private address over plain HTTP. A negative lifetime deletes the cookie.
func (c *call) setCookie(name, value string, lifetime time.Duration) {
	origin := c.r.Header.Get("Origin")
	if origin == "" {
		origin = c.service.Domains.Latest().Default().URL
	}
	http.SetCookie(c.w, &http.Cookie{
		Name: name, Value: value, Path: c.Root, MaxAge: int(lifetime.Seconds()),
		HttpOnly: true, Secure: strings.HasPrefix(origin, "https:"), SameSite: http.SameSiteLaxMode,
	})
}

// enter starts a session, and goes on to a page of the console.
func (c *call) enter(next string) func(token string, err error) error {
	return func(token string, err error) error {
		if err != nil {
			return err
		}
		c.setCookie(sessionCookie, token, manage.SessionLifetime)
		if !c.within(next) {
			next = c.Root + "/"
		}
		return c.redirect(next)
	}
}

// HasProvider reports whether people can sign in by OpenID Connect.
func (c *call) HasProvider() bool { return c.provider != nil }

func showSignIn(c *call) error {
	token, err := c.service.SetupToken(c.r.Context())
	return show[bool](c, "signin")(token != "", err)
}

func signIn(c *call) error {
	return c.enter(c.Query.Get("next"))(c.service.SignIn(c.r.Context(), c.Value("email"), c.Value("password"), api.Credentials(c.r).Address))
}

func signOut(c *call) error {
	if err := c.service.SignOut(c.r.Context(), c.cookie(sessionCookie)); err != nil {
		return err
	}
	c.setCookie(sessionCookie, "", -time.Second)
	return c.redirect(c.Root + "/signin")
}

// authenticateQuietly is for a page that is open to all.
func (c *call) authenticateQuietly() {
	c.Session, _ = c.service.Resume(c.r.Context(), c.cookie(sessionCookie), api.Credentials(c.r).Address)
}

func showJoin(c *call) error {
	c.authenticateQuietly()
	return show[*manage.Pass](c, "join")(c.service.OpenPass(c.r.Context(), c.Query.Get("token")))
}

func join(c *call) error {
	c.authenticateQuietly()
	joining := manage.Joining{Token: c.Query.Get("token"), Email: c.Value("email"), Name: c.Value("name"), Password: c.Value("password")}
	token, workspace, err := c.service.Join(c.r.Context(), c.Session, joining, api.Credentials(c.r).Address)
	var next string
	if workspace != "" {
		next = c.Root + "/w/" + workspace + "/links"
	}
	return c.enter(next)(token, err)
}
