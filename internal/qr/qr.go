// Package qr draws the QR code of a short URL.
package qr

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"strings"

	goqr "github.com/piglig/go-qr"

	"hop/internal/link"
	"hop/internal/rules"
)

const (
	// MaxSize is the widest image, in pixels.
	MaxSize = 4096
	// margin is the white border that readers need, in modules.
	margin = 4
)

// Code is a QR code with its margin.
type Code struct{ symbol *goqr.QrCode }

// Of returns the code of a short URL, marked so that its scans can be counted.
func Of(shortURL string) (Code, error) {
	symbol, err := goqr.EncodeText(shortURL+"?"+rules.ScanMark, goqr.Medium)
	if err != nil {
		return Code{}, link.Errorf(link.Invalid, "", "this short URL has %d bytes, and a QR code holds about 2,300; make a link with a shorter name", len(shortURL))
	}
	return Code{symbol}, nil
}

// Modules is the width of the code, in its squares.
func (c Code) Modules() int { return c.symbol.Size() + 2*margin }

func (c Code) dark(x, y int) bool { return c.symbol.Module(x-margin, y-margin) }

// SVG returns an image of the given width.
func (c Code) SVG(size int) []byte {
	n := c.Modules()
	svg := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%[1]d" viewBox="0 0 %d %[2]d" shape-rendering="crispEdges">`+
		`<path fill="#fff" d="M0 0h%[2]dv%[2]dH0z"/><path d="`, size, n)
	for y := range n {
		for x := 0; x < n; x++ {
			start := x
			for c.dark(x, y) {
				x++
			}
			if x > start {
				svg = fmt.Appendf(svg, "M%d %dh%dv1H%[1]dz", start, y, x-start)
			}
		}
	}
	return append(svg, "\"/></svg>\n"...)
}

// PNG returns an image of the given width. All its squares have the same whole
// number of pixels, and the margin takes what is left.
func (c Code) PNG(size int) []byte {
	scale := size / c.Modules()
	offset := (size - scale*c.Modules()) / 2
	picture := image.NewPaletted(image.Rect(0, 0, size, size), color.Palette{color.White, color.Black})
	for y := offset; y < size; y++ {
		row := picture.Pix[y*size:][:size]
		if (y-offset)%scale > 0 {
			copy(row, picture.Pix[(y-1)*size:])
			continue
		}
		for x := offset; x < size; x++ {
			if c.dark((x-offset)/scale, (y-offset)/scale) {
				row[x] = 1
			}
		}
	}
	var file bytes.Buffer
	_ = png.Encode(&file, picture) // fails only for an empty image
	return file.Bytes()
}

// Lines returns the code as text, two rows to a line, to be shown dark on light.
func (c Code) Lines() (lines []string) {
	blocks := map[[2]bool]rune{{false, false}: ' ', {true, false}: '▀', {false, true}: '▄', {true, true}: '█'}
	for y := 0; y < c.Modules(); y += 2 {
		var line strings.Builder
		for x := range c.Modules() {
			line.WriteRune(blocks[[2]bool{c.dark(x, y), c.dark(x, y+1)}])
		}
		lines = append(lines, line.String())
	}
	return lines
}
