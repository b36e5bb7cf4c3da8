package console

import (
	"errors"

	"hop/internal/manage"
)

const (
	usualRows = 50
	// maxHTML leaves room for the style and the script within 150 KB.
	maxHTML = 110_000
)

// errHeavy has a page made again, with a list of half the length.
var errHeavy = errors.New("the page is too heavy")

// pageOf asks for up to so many rows: fewer if their texts are very long.
func (c *call) pageOf(rows int) manage.Page {
	c.rows = max(rows>>c.halvings, 1)
	return manage.Page{Limit: c.rows, Cursor: c.Query.Get("cursor")}
}

func (c *call) paging() manage.Page { return c.pageOf(usualRows) }
