package console

import (
	"errors"
	"net/http"
	"net/url"
	"time"

	"hop/internal/api"
	"hop/internal/click"
	"hop/internal/link"
	"hop/internal/manage"
)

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

func (c *call) authenticate() (err error) {
	if c.Session, err = c.service.Resume(c.r.Context(), c.cookie(sessionCookie), api.Credentials(c.r).Address); err == nil {
		c.Actor, c.Workspace, err = c.service.ActIn(c.r.Context(), c.Session, c.r.PathValue("workspace"))
	}
	if err != nil {
		c.Workspace = nil
	}
	return err
}

// Can reports whether the person has a scope here. It decides only what is offered.
func (c *call) Can(scope string) bool { return c.Actor.Can(manage.Scope(scope)) }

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

// unplaced keeps the fault of a row's form away from the page's own field of that name.
func unplaced(err error) error { return link.InField("", err) }
