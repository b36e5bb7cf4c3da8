package manage

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"strconv"

	"hop/internal/link"
)

const (
	// MaxPage is the most items that a page can have.
	MaxPage     = 1000
	defaultPage = 50
)

// Page asks for a part of a list.
type Page struct {
	Limit  int    `query:"limit" json:"limit,omitempty" doc:"Items on a page: 50 by default, and up to 1,000."`
	Cursor string `query:"cursor" json:"cursor,omitempty" doc:"The nextCursor of the page before."`
}

// Next is part of every list.
type Next struct {
	NextCursor string `json:"nextCursor,omitempty" doc:"Absent on the last page."`
}

var errCursor = link.Errorf(link.Invalid, "cursor", "this cursor is not from this list; pass nextCursor on as it came, with the same sort")

// open returns a page's size, and sets place to where it starts unless it is the first.
func open[Place any](p Page, place *Place) (size int, err error) {
	if p.Limit < 0 || p.Limit > MaxPage {
		return 0, link.Errorf(link.Invalid, "limit", "the limit must be from 1 to %d", MaxPage)
	}
	if p.Cursor != "" {
		if data, err := base64.RawURLEncoding.DecodeString(p.Cursor); err != nil || json.Unmarshal(data, place) != nil {
			return 0, errCursor
		}
	}
	return cmp.Or(p.Limit, defaultPage), nil
}

func nextAt[Place any](place Place) Next {
	data, _ := json.Marshal(place) // numbers and text cannot fail
	return Next{base64.RawURLEncoding.EncodeToString(data)}
}

// pageOf views up to size items. One more tells where the next page starts.
func pageOf[Item, View, Place any](items []Item, size int, view func(Item) View, place func(Item) Place) (views []View, next Next) {
	if len(items) > size {
		items, next = items[:size], nextAt(place(items[size]))
	}
	views = make([]View, len(items))
	for i, item := range items {
		views[i] = view(item)
	}
	return views, next
}

// pageByID reads a page of a list that is in the order of its ids.
func pageByID[Item, View any](ctx context.Context, p Page, read func(ctx context.Context, from link.ID, limit int) ([]Item, error),
	view func(Item) View, id func(Item) link.ID,
) ([]View, Next, error) {
	var from link.ID
	size, err := open(p, &from)
	if err != nil {
		return nil, Next{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	found, err := read(ctx, from, size+1)
	views, next := pageOf(found, size, view, id)
	return views, next, err
}

// Ids are shown as text, because JavaScript cannot hold every such number.
func formatID(id link.ID) string { return strconv.FormatInt(id, 10) }

// parseID returns zero, which nothing has, for what is not an id.
func parseID(text string) link.ID {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0
	}
	return id
}
