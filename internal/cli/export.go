package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"hop/internal/transfer"
)

type exportCommand struct {
	Output string `short:"o" default:"-" placeholder:"FILE" help:"The file to write, instead of standard output."`
	Format string `placeholder:"csv|jsonl" help:"jsonl has everything. csv is for spreadsheets, and lacks deleted links and passwords. The default is csv for a file that ends in .csv, and else jsonl."`
	Tag    string `help:"Only links with this tag."`
	Domain string `placeholder:"HOST" help:"Only links on this short domain."`
	sessionFlags
}

func (*exportCommand) Help() string {
	return "An export has one workspace's links with their click totals, and `hop import` reads it. For keys, people and statistics too, see `hop backup`.\n\n" +
		examples("hop export -o links.jsonl", "hop export --tag spring -o spring.csv")
}

func (c *exportCommand) Validate() error {
	if strings.EqualFold(filepath.Ext(c.Output), ".csv") {
		c.Format = cmp.Or(c.Format, "csv")
	}
	if c.Format = cmp.Or(c.Format, "jsonl"); transfer.Formats[c.Format].Name == "" {
		return errors.New("--format is csv or jsonl")
	}
	return nil
}

func (c *exportCommand) Run(ctx context.Context, s *session) error {
	return writeWhole(c.Output, func(w io.Writer) error {
		_, err := s.send(ctx, request{path: "/v1/links:export", query: params{"format": c.Format, "tag": c.Tag, "domain": c.Domain}, slow: true, download: w})
		return err
	})
}
