package console

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"hop/internal/manage"
)

var utmFields = []string{"utm_source", "utm_medium", "utm_campaign", "utm_term", "utm_content"}

// newLink reads the form that both shortens and edits.
func (c *call) newLink() (manage.NewLink, error) {
	r := &reader{call: c}
	l := manage.NewLink{
		URL: c.withUTM(c.Value("url")), Domain: c.Value("domain"), Title: c.Value("title"), Tags: splitList(c.Value("tags")),
		StartsAt: r.time("startsAt", c.Value("startsAt")), ExpiresAt: r.time("expiresAt", c.Value("expiresAt")),
		ForwardQuery: c.form.Has("forwardQuery"), ForwardPath: c.form.Has("forwardPath"), Rules: r.rules(),
		MaxClicks: r.number("maxClicks"), Password: c.Value("password"), FallbackURL: strings.TrimSpace(c.Value("fallbackUrl")),
		RedirectStatus: int(*cmp.Or(r.number("redirectStatus"), new(int64))),
	}
	if alias := strings.TrimSpace(c.Value("alias")); alias != "" {
		l.Alias = &alias
	}
	return l, r.err
}

// withUTM sets the campaign's parameters, and leaves the rest of a URL as it is.
func (c *call) withUTM(target string) string {
	for _, name := range utmFields {
		if value := strings.TrimSpace(c.Value(name)); value != "" && strings.TrimSpace(target) != "" {
			target = strings.TrimSpace(target)
			page, _, _ := strings.Cut(target, "#")
			base, query, _ := strings.Cut(page, "?")
			pairs := slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool { return pair == "" || strings.HasPrefix(pair, name+"=") })
			target = base + "?" + strings.Join(append(pairs, name+"="+url.QueryEscape(value)), "&") + target[len(page):]
		}
	}
	return target
}

// formOf returns the fields of a link as a browser would send them back.
func (c *call) formOf(l *manage.Link) url.Values {
	form := url.Values{
		"url": {l.URL}, "title": {strings.NewReplacer("\r", "", "\n", "").Replace(l.Title)}, "tags": {joinList(l.Tags)},
		"startsAt": {c.localTime(l.StartsAt)}, "expiresAt": {c.localTime(l.ExpiresAt)}, "maxClicks": {""},
		"fallbackUrl": {l.FallbackURL}, "redirectStatus": {strconv.Itoa(l.RedirectStatus)},
	}
	if l.MaxClicks != nil {
		form.Set("maxClicks", strconv.FormatInt(*l.MaxClicks, 10))
	}
	for name, on := range map[string]bool{"forwardQuery": l.ForwardQuery, "forwardPath": l.ForwardPath} {
		if on {
			form.Set(name, "on")
		}
	}
	c.addRules(form, l.Rules)
	was := url.Values{}
	for _, name := range editable {
		was.Set(name, fingerprint(form, name))
	}
	noteRuleTimes(was, l.Rules)
	form.Set("was", was.Encode())
	return form
}

var editable = []string{"url", "title", "tags", "startsAt", "expiresAt", "maxClicks", "fallbackUrl", "redirectStatus", "forwardQuery", "forwardPath", "rules"}

func fingerprint(form url.Values, name string) string {
	text := form.Get(name)
	if name == "rules" {
		for _, row := range ruleRows(form) {
			text += strings.Join(row[:], "\x00") + "\x01"
		}
	}
	return strconv.FormatUint(xxhash.Sum64String(strings.ReplaceAll(text, "\r", "")), 36)
}

// patch has only the fields that were changed in the form. So saving it neither
// rounds a time to the minute nor undoes somebody else's edit of another field.
func (c *call) patch() (manage.Patch, error) {
	l, err := c.newLink()
	was, _ := url.ParseQuery(c.Value("was"))
	changed := func(name string) bool { return was.Get(name) != fingerprint(c.form, name) }
	c.restoreRuleTimes(was, l.Rules)
	tracked := l.URL != c.Value("url") // by the UTM fields
	return manage.Patch{
		URL: when(changed("url") || tracked, l.URL), Title: when(changed("title"), l.Title), Tags: when(changed("tags"), l.Tags),
		StartsAt: when(changed("startsAt"), l.StartsAt), ExpiresAt: when(changed("expiresAt"), l.ExpiresAt),
		RedirectStatus: when(changed("redirectStatus"), l.RedirectStatus), Rules: when(changed("rules"), l.Rules),
		ForwardQuery: when(changed("forwardQuery"), l.ForwardQuery), ForwardPath: when(changed("forwardPath"), l.ForwardPath),
		MaxClicks: when(changed("maxClicks"), l.MaxClicks), FallbackURL: when(changed("fallbackUrl"), l.FallbackURL),
		Password: when(l.Password != "" || c.form.Has("noPassword"), l.Password),
	}, err
}

func when[T any](set bool, value T) manage.Field[T] {
	if !set {
		return manage.Field[T]{}
	}
	return manage.Set(value)
}
