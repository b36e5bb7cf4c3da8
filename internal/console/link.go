package console

import (
	"net/url"

	"hop/internal/api"
	"hop/internal/click"
	"hop/internal/manage"
)

// historySize is how many of a link's edits a page shows.
const historySize = 10

type linkPage struct {
	*manage.Link
	Report  report
	History *manage.History
}

func showLink(c *call) (err error) {
	ctx := c.r.Context()
	var page linkPage
	if page.Link, err = c.service.Get(ctx, c.Actor, c.ref()); err != nil {
		return err
	}
	page.Report, err = c.report(func(q click.Query) (*manage.Overview, error) {
		stats, err := c.service.LinkStats(ctx, c.Actor, c.ref(), q)
		if err != nil {
			return nil, err
		}
		return &manage.Overview{Stats: *stats}, nil
	})
	if err == nil {
		page.History, err = c.service.History(ctx, c.Actor, c.ref(), manage.Page{Limit: historySize, Cursor: c.Query.Get("cursor")})
	}
	return show[linkPage](c, "link")(page, err)
}

func showEdit(c *call) error {
	l, err := c.service.Get(c.r.Context(), c.Actor, c.ref())
	if err == nil {
		err = c.Actor.Need(manage.Write)
	}
	if err == nil && !c.form.Has("was") {
		c.form = c.formOf(l)
	}
	return show[*manage.Link](c, "edit")(l, err)
}

func saveLink(c *call) error {
	p, err := c.patch()
	if err != nil {
		return err
	}
	l, err := c.service.Edit(c.r.Context(), c.Actor, c.ref(), p)
	if err != nil {
		return err
	}
	return c.redirect(c.PathOf("link", l.Domain, l.Code, "done", "saved"))
}

func setDisabled(c *call) error {
	_, err := c.service.Edit(c.r.Context(), c.Actor, c.ref(), manage.Patch{Disabled: manage.Set(c.Value("do") == "disable")})
	return c.done("saved", err)
}

func deleteLink(c *call) error {
	return c.confirmed(question{
		Title: "Delete this link?", Subject: c.ref().Code, Button: "Delete for good",
		Text: "It stops working wherever it has been shared, and its name can never be used again. To switch it off for a while, disable it instead.",
	}, func() error {
		if err := c.service.Delete(c.r.Context(), c.Actor, c.ref()); err != nil {
			return err
		}
		return c.redirect(c.Path("links", url.Values{"done": {"deleted"}}))
	})
}

func sendQR(c *call) error {
	image, err := c.service.QR(c.r.Context(), c.Actor, c.ref(), manage.QRQuery{Format: c.Query.Get("format"), Size: 1024})
	if err == nil {
		c.w.Header().Set("Content-Type", image.Type)
		_, _ = c.w.Write(image.Data) // fails only if the client has left
	}
	return err
}

func sendClicks(c *call) error {
	return api.WriteClicks(c.r.Context(), c.w, c.service, c.Actor, c.ref(), click.LogQuery{From: c.Query.Get("from"), To: c.Query.Get("to"), TZ: c.Zone.String()})
}
