package console

import (
	"bytes"
	"embed"
	"html/template"
	"maps"
	"net/http"
	"sync"
)

//go:embed templates assets
var files embed.FS

// templates has a set for each page, made when it is first shown.
var templates sync.Map

func templateOf(page string) *template.Template {
	if t, ok := templates.Load(page); ok {
		return t.(*template.Template)
	}
	t := template.Must(template.New("layout.html").Funcs(functions).ParseFS(files, "templates/layout.html", "templates/parts/*.html", "templates/"+page+".html"))
	templates.Store(page, t)
	return t
}

// show renders a page unless its data could not be read.
func show[T any](c *call, page string) func(T, error) error {
	return func(data T, err error) error {
		if err != nil {
			return err
		}
		return c.render(page, data)
	}
}

func (c *call) execute(page string, data any) ([]byte, error) {
	c.Page, c.Data = page, data
	var html bytes.Buffer
	err := templateOf(page).Execute(&html, c)
	if err == nil && c.Fault != nil && !c.placed {
		// No field has taken the fault, so it goes to the top.
		c.Fault.Field = ""
		html.Reset()
		err = templateOf(page).Execute(&html, c)
	}
	return html.Bytes(), err
}

func (c *call) render(page string, data any) error {
	html, err := c.execute(page, data)
	if err != nil {
		return err
	}
	if len(html) > maxHTML && c.rows > 1 {
		return errHeavy
	}
	status := http.StatusOK
	if c.Fault != nil {
		status = c.Fault.Status
		maps.Copy(c.w.Header(), c.Fault.GetHeaders())
	}
	c.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	c.w.WriteHeader(status)
	_, _ = c.w.Write(html) // fails only if the client has left
	return nil
}

var notices = map[string]string{
	"saved": "Saved.", "added": "Added.", "removed": "Removed.", "deleted": "The link has been deleted.",
	"revoked": "The key has been revoked.", "edited": "The links have been changed.", "decided": "Your decision now applies.",
	"suspended": "Suspended. You can lift this under Suspensions.", "password": "Your password has been changed, and your other sessions have ended.",
}

// Notice is what the last action has to say.
func (c *call) Notice() string {
	if c.r.Method == http.MethodPost {
		return ""
	}
	return notices[c.Query.Get("done")]
}

type tab struct {
	Name, Path string
	Current    bool
}

// Tabs returns links to pages of the settings.
func (c *call) Tabs(pages ...string) (tabs []tab) {
	for _, page := range pages {
		tabs = append(tabs, tab{page, c.Path(page), page == c.Page})
	}
	return tabs
}
