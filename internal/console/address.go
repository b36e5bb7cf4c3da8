package console

import (
	"net/url"
	"slices"
	"strings"

	"hop/internal/manage"
)

// home is the path of the base URL.
func (s *console) home() string { return strings.TrimSuffix(s.Root, "/admin") }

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

// PathOf returns the address of one of a link's pages, with further parameters as names and values in turn.
func (c *call) PathOf(page, domain, code string, more ...string) string {
	query := url.Values{"code": {code}}
	if domain != c.service.Domains.Latest().Default().Host {
		query.Set("domain", domain)
	}
	for pair := range slices.Chunk(more, 2) {
		query.Set(pair[0], pair[1])
	}
	return c.Path(page, query)
}

func (c *call) ref() manage.Ref {
	return manage.Ref{Domain: c.Query.Get("domain"), Code: c.Query.Get("code")}
}

// within reports whether an address is in the console. Any other path, /admin2
// too, may be a short link and so lead to another site.
func (s *console) within(address string) bool {
	path, _, _ := strings.Cut(address, "?")
	u, err := url.Parse(address)
	return err == nil && strings.HasPrefix(path+"/", s.Root+"/") && !strings.Contains(u.Path, "..") && !strings.Contains(u.Path, `\`)
}
