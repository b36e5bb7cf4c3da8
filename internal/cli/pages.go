package cli

import (
	"context"
	"maps"
	"math"
	"strconv"

	"hop/internal/manage"
)

// everything is a limit that no list reaches.
const everything = math.MaxInt

// listing is a list that the API gives in pages.
type listing[Page, Item any] struct {
	path  string
	query params
	items func(Page) ([]Item, manage.Next)
}

// read hands over up to limit items, a page at a time, and reports whether there are more.
func (l listing[Page, Item]) read(ctx context.Context, c *client, limit int, take func([]Item) error) (more bool, err error) {
	query := params{}
	maps.Copy(query, l.query)
	for more = true; more && limit > 0; {
		query["limit"] = strconv.Itoa(min(limit, manage.MaxPage))
		page, err := call[Page](ctx, c, request{path: l.path, query: query})
		if err != nil {
			return false, err
		}
		items, next := l.items(page)
		if err := take(items); err != nil {
			return false, err
		}
		query["cursor"], more, limit = next.NextCursor, next.NextCursor != "", limit-len(items)
	}
	return more, nil
}

// all returns every item.
func (l listing[Page, Item]) all(ctx context.Context, c *client) (all []Item, err error) {
	_, err = l.read(ctx, c, everything, func(items []Item) error {
		all = append(all, items...)
		return nil
	})
	return all, err
}

// print prints every item.
func (l listing[Page, Item]) print(ctx context.Context, s *session, t table[Item]) error {
	_, err := l.read(ctx, s.client, everything, t.on(s.printer))
	return err
}
