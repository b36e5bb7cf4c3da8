package console

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"html/template"
	"net/url"
	"strings"

	"hop/internal/link"
	"hop/internal/manage"
)

const (
	// listSize keeps a page light even if every link has the longest texts.
	listSize  = 40
	trendDays = 14
	// tagChoices is how many tags the filter suggests.
	tagChoices = 100
)

type linksPage struct {
	*manage.LinkPage
	Trends   [][]int64
	Tags     []manage.Tag
	Domains  []option
	Filtered bool
	// Made is the link that has just been made.
	Made *manage.Link
	// Refused says why the filter cannot be used.
	Refused string
}

func showLinks(c *call) error {
	ctx, get := c.r.Context(), c.Query.Get
	q := manage.ListQuery{Q: get("q"), Tag: get("tag"), Domain: get("domain"), State: get("state"), Sort: get("sort")}
	q.Page = c.pageOf(listSize)
	page := linksPage{Filtered: q.Q+q.Tag+q.Domain+q.State+q.Cursor != ""}
	tags, err := c.service.Tags(ctx, c.Actor, manage.Page{Limit: tagChoices})
	if err != nil {
		return err
	}
	if page.Domains, err = c.domainOptions(); err != nil {
		return err
	}
	page.Tags = tags.Tags
	if page.LinkPage, err = c.service.List(ctx, c.Actor, q); link.KindOf(err) == link.Invalid {
		page.LinkPage, page.Refused, err = &manage.LinkPage{}, sentence(link.InField("", err).Error()), nil
	}
	if err == nil {
		page.Trends, err = c.service.Trends(ctx, c.Actor, page.Links, trendDays)
	}
	if made := get("made"); err == nil && made != "" && c.Fault == nil {
		page.Made, _ = c.service.Get(ctx, c.Actor, manage.Ref{Code: made}) // it may have been deleted since
	}
	// The bookmarklet brings these.
	c.fill("url", get("url"))
	c.fill("title", get("title"))
	c.fill("once", rand.Text())
	return show[linksPage](c, "links")(page, err)
}

func shorten(c *call) error {
	request, err := c.newLink()
	if err != nil {
		return err
	}
	// Pressing twice makes one link, and going back to send another makes two.
	once := fmt.Sprintf("%x", sha256.Sum256([]byte(c.form.Encode())))
	l, err := c.service.Create(c.r.Context(), c.Actor, request, once)
	if err != nil {
		return err
	}
	return c.redirect(c.Path("links", url.Values{"made": {l.ShortURL}}))
}

// editMany changes the links that are ticked.
func editMany(c *call) error {
	do, tags, chosen := c.Value("do"), splitList(c.Value("bulkTags")), c.form["link"]
	var p manage.Patch
	switch {
	case len(chosen) > listSize:
		return link.Errorf(link.Invalid, "", "at most %d links can be changed at once", listSize)
	case len(chosen) == 0:
		return link.Errorf(link.Invalid, "", "tick some of the links on this page first")
	case do == "disable" || do == "enable":
		p.Disabled = manage.Set(do == "disable")
	case len(tags) == 0:
		return link.Errorf(link.Invalid, "bulkTags", "type a tag first")
	case do == "tag":
		p.AddTags = tags
	default:
		p.RemoveTags = tags
	}
	refs := make([]manage.Ref, len(chosen))
	for i, shortURL := range chosen {
		refs[i].Code = shortURL
	}
	var failed []string
	var cause error
	for i, err := range c.service.EditEach(c.r.Context(), c.Actor, refs, p) {
		if link.KindOf(err) == link.Unavailable || link.KindOf(err) == link.Forbidden {
			return err
		} else if err != nil {
			failed, cause = append(failed, cut(60, bare(chosen[i]))), cmp.Or(cause, err)
		}
	}
	if link.KindOf(cause) != "" {
		cause = link.Errorf(link.KindOf(cause), "", "%d of %d links were changed, but not %s: %v", len(chosen)-len(failed), len(chosen), strings.Join(failed, ", "), link.InField("", cause))
	}
	return c.done("edited", cause)
}

// Bookmarklet opens the form with the page that is being read.
func (c *call) Bookmarklet() template.URL {
	form := c.service.Domains.Latest().Default().URL + strings.TrimPrefix(c.Path("links"), c.home())
	script := fmt.Sprintf(`void open('%s?url='+encodeURIComponent(location.href)+'&title='+encodeURIComponent(document.title))`, template.JSEscapeString(form))
	return template.URL("javascript:" + url.PathEscape(script)) //nolint:gosec // made of the server's own settings
}
