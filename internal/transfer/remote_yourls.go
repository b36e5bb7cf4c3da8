package transfer

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	neturl "net/url"
	"slices"
	"strconv"
	"strings"

	"hop/internal/link"
)

var yourlsProduct = product{
	name: "YOURLS", endings: []string{"/yourls-api.php", "/admin/index.php", "/admin/tools.php", "/admin"}, keyParameter: "signature",
	// YOURLS sorts by time or by clicks alone, so links are lost where a page ends
	// among equal ones. Other orders and sizes make the pages end elsewhere.
	listings: func(c *remoteClient) []listing {
		return []listing{c.listYOURLS("last", 1000), c.listYOURLS("last", 19_997), c.listYOURLS("top", 4999), c.listYOURLS("bottom", 997)}
	},
}

type yourlsList struct {
	// Links has link_1, link_2 and so on. Past the end it is absent.
	Links json.RawMessage
	Stats struct {
		TotalLinks scalar `json:"total_links"`
	}
	ErrorCode scalar
}

type yourlsLink struct {
	ShortURL, URL            string
	Title, Timestamp, Clicks scalar
}

func (c *remoteClient) listYOURLS(filter string, size int) listing {
	return func(ctx context.Context, _, links int) (remotePage, error) {
		answer, err := getRemote[yourlsList](ctx, c, "/yourls-api.php", neturl.Values{
			"action": {"stats"}, "format": {"json"}, "filter": {filter}, "limit": {strconv.Itoa(size)}, "start": {strconv.Itoa(links)},
		})
		if err != nil {
			return remotePage{}, err
		}
		if answer.ErrorCode == "403" {
			return remotePage{}, c.wrongKey()
		}
		return c.pageOf(readLinks(answer.items(), c.readYOURLS), answer.Stats.TotalLinks)
	}
}

// items returns the links in their order. If there is no such object, the total shows what is missing.
func (list *yourlsList) items() (items []json.RawMessage) {
	var numbered map[string]json.RawMessage
	_ = json.Unmarshal(list.Links, &numbered)
	for _, name := range slices.SortedFunc(maps.Keys(numbered), func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }) {
		items = append(items, numbered[name])
	}
	return items
}

// readYOURLS finds the keyword in the short URL, after the installation's folder.
// If the API was reached at an address that does not show the folder, it is the last part.
func (c *remoteClient) readYOURLS(given *yourlsLink, l *remoteLink) {
	host, escaped := link.SplitShortURL(given.ShortURL)
	whole := string(link.AppendUnescaped(nil, []byte(escaped)))
	keyword, inFolder := strings.CutPrefix(whole, c.base.Path+"/")
	if !inFolder || (c.base.Path == "" && !strings.EqualFold(host, c.base.Host)) {
		keyword = whole[strings.LastIndex(whole, "/")+1:]
	}
	l.Domain, l.Code, l.URL, l.Title = host, keyword, given.URL, string(given.Title)
	l.setHistory(given.Timestamp, given.Clicks)
}
