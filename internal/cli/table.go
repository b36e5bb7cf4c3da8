package cli

import (
	"bufio"
	"cmp"
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	"hop/internal/link"
)

const (
	gap = 2
	// narrowest is the least that a terminal leaves of a column of free text.
	narrowest = 8
	// widest is how far such a column is padded elsewhere; longer cells stick out.
	widest = 60
)

// table is how people see a list of items.
type table[Item any] struct {
	heads []string
	cells func(Item) []string
	// fixed is how many columns, from the left, are never cut. The others are free text.
	fixed int
}

// on returns a function that prints items, and may be called for page after
// page. Columns widen as they need to, so that no page has to be kept.
func (t table[Item]) on(p printer) func([]Item) error {
	needed, pending := make([]int, len(t.heads)), [][]string{t.heads}
	out := bufio.NewWriter(p.out)
	p.out = out
	return func(items []Item) error {
		if p.json {
			for _, item := range items {
				if err := p.encode(item, ""); err != nil {
					return err
				}
			}
		} else if len(items) > 0 {
			for _, item := range items {
				pending = append(pending, t.row(item))
			}
			for _, row := range pending {
				for i, cell := range row {
					needed[i] = max(needed[i], uniseg.StringWidth(cell))
				}
			}
			widths := t.fit(needed, p.width)
			for _, row := range pending {
				_, _ = out.WriteString(layOut(row, widths, p.width > 0)) // a failure is kept for Flush
			}
			pending = nil
		}
		return out.Flush()
	}
}

func (t table[Item]) row(item Item) []string {
	cells := t.cells(item)
	for i, cell := range cells {
		cells[i] = cmp.Or(link.Printable(cell), "-")
	}
	return cells
}

// fit narrows the widest columns of free text until a row fits the terminal, if
// there is one. The first of them matters most, and keeps three times the room.
func (t table[Item]) fit(needed []int, terminal int) []int {
	widths, total := slices.Clone(needed), -gap
	free := widths[t.fixed:]
	for i := range free {
		free[i] = min(free[i], max(terminal, widest))
	}
	for _, width := range widths {
		total += width + gap
	}
	for ; terminal > 0 && total > terminal && len(free) > 0 && slices.Max(free) > narrowest; total-- {
		claims := slices.Clone(free)
		claims[0] = max(free[0]/3, min(free[0], narrowest+1))
		free[slices.Index(claims, slices.Max(claims))]--
	}
	return widths
}

func layOut(cells []string, widths []int, cut bool) string {
	var line strings.Builder
	for i, cell := range cells {
		if cut {
			cell = shorten(cell, widths[i])
		}
		if line.WriteString(cell); i < len(cells)-1 {
			line.WriteString(strings.Repeat(" ", max(widths[i]-uniseg.StringWidth(cell), 0)+gap))
		}
	}
	return line.String() + "\n"
}

// shorten cuts text, between characters, to a width in the terminal's cells.
func shorten(text string, width int) string {
	if uniseg.StringWidth(text) <= width {
		return text
	}
	end := 0
	for characters := uniseg.NewGraphemes(text); characters.Next() && characters.Width() < width; width -= characters.Width() {
		_, end = characters.Positions()
	}
	return text[:end] + "…"
}
