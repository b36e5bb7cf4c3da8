package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"hop/internal/manage"
	"hop/internal/qr"
)

// blackOnWhite takes its colours from the 256, because themes redefine the first 16.
const blackOnWhite = "\x1b[38;5;16;48;5;231m%s\x1b[0m\n"

type qrCommand struct {
	Link   string `arg:"" help:"A code or a whole short URL."`
	Output string `short:"o" placeholder:"FILE" help:"Write a .svg or .png file instead of drawing in the terminal."`
	Size   int    `placeholder:"512" help:"The file's width and height in pixels, up to 4,096."`
	domainFlag
	sessionFlags
}

func (*qrCommand) Help() string {
	return "Statistics count the scans of this code.\n\n" + examples("hop qr menu", "hop qr menu -o menu.png --size 1024")
}

func (c *qrCommand) format() string {
	return strings.ToLower(strings.TrimPrefix(filepath.Ext(c.Output), "."))
}

func (c *qrCommand) Validate() error {
	switch {
	case c.Output == "" && (c.Size != 0 || c.JSON):
		return errors.New("--size and --json go with --output")
	case c.Output != "" && c.format() != "svg" && c.format() != "png":
		return errors.New("the name of the --output file must end in .svg or .png")
	}
	return nil
}

func (c *qrCommand) Run(ctx context.Context, s *session) error {
	r := c.about(c.Link)
	l, err := call[manage.Link](ctx, s.client, r)
	switch {
	case err != nil:
		return err
	case c.Output == "":
		return s.printQR(l.ShortURL)
	}
	r.path, r.query["format"], r.query["size"] = r.path+"/qr", c.format(), strconv.Itoa(c.Size)
	image, err := s.send(ctx, r)
	if err == nil {
		err = os.WriteFile(c.Output, image, 0o666)
	}
	if err != nil {
		return err
	}
	return s.done("wrote the code of " + l.ShortURL + " to " + c.Output)
}

func (p printer) printQR(shortURL string) error {
	code, err := qr.Of(shortURL)
	if err != nil {
		return err
	}
	if p.width > 0 && p.width < code.Modules() {
		return fmt.Errorf("this code needs %d columns and the terminal has %d; widen it, or use --output", code.Modules(), p.width)
	}
	var picture []byte
	for _, line := range code.Lines() {
		picture = fmt.Appendf(picture, blackOnWhite, line)
	}
	_, err = p.out.Write(picture)
	return cmp.Or(err, p.done(shortURL))
}
