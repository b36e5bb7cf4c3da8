package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"html/template"
	"io/fs"
	"maps"
	"net/http"
	"strings"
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
	if c.Fault != nil {
		maps.Copy(c.w.Header(), c.Fault.GetHeaders())
	}
	c.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	c.w.WriteHeader(c.status())
	_, _ = c.w.Write(html) // fails only if the client has left
	return nil
}

// assetVersion changes with the assets, so that browsers can keep them for good.
var assetVersion = sync.OnceValue(func() string {
	hash := sha256.New()
	names, _ := fs.Glob(files, "assets/*") // fails only for a bad pattern
	for _, name := range names {
		data, _ := files.ReadFile(name)
		hash.Write(data)
	}
	return hex.EncodeToString(hash.Sum(nil)[:6])
})

// Asset returns the address of a style, script or icon.
func (c *call) Asset(name string) string { return c.Root + "/assets/" + name + "?" + assetVersion() }

func serveAsset(w http.ResponseWriter, r *http.Request) {
	// During an upgrade another node's page may ask for another version.
	if r.URL.RawQuery == assetVersion() {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, files, "assets/"+r.PathValue("name"))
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

// field is an input with its label.
type field struct {
	Name, Label, Type, Hint string
	Value, Fault            string
	Options                 []option
}

type option struct{ Value, Label string }

// Field returns an input as it is to be shown. A type that ends in ! is required.
func (c *call) Field(name, label, kind, hint string) field {
	f := field{Name: name, Label: label, Type: kind, Hint: hint, Fault: c.FaultOf(name)}
	// A link's password is kept like the rest of its form, or the link could be made without one.
	if !strings.HasSuffix(kind, "password!") {
		f.Value = c.form.Get(name)
	}
	return f
}

// Select returns a choice among options.
func (c *call) Select(name, label string, options []option) field {
	f := c.Field(name, label, "select", "")
	f.Options = options
	return f
}

// FaultOf returns what is wrong with a field, if anything.
func (c *call) FaultOf(name string) string {
	if c.Fault == nil || c.Fault.Field != name {
		return ""
	}
	c.placed = true
	return sentence(c.Fault.Detail)
}

// Value returns what a field holds.
func (c *call) Value(name string) string { return c.form.Get(name) }

// fill gives a field a value, unless the form has come with one.
func (c *call) fill(name, value string) {
	if !c.form.Has(name) {
		c.form.Set(name, value)
	}
}
