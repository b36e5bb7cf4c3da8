package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"hop/internal/api"
	"hop/internal/click"
	"hop/internal/manage"
	"hop/internal/transfer"
)

type importCommand struct {
	Source    string             `arg:"" help:"A CSV file, a list of URLs or hop's export; - for standard input. With --from, the shortener's URL."`
	From      string             `placeholder:"PRODUCT" help:"Read a running shlink, yourls or kutt, with its key or signature in HOP_SOURCE_KEY."`
	DryRun    bool               `short:"n" help:"Check every row, and store nothing."`
	Output    string             `short:"o" placeholder:"FILE" help:"Write the table back with a column of short URLs; - for standard output."`
	Domain    string             `placeholder:"HOST" help:"The short domain of rows that name none."`
	MapDomain map[string]string  `placeholder:"OLD=NEW" mapsep:"," help:"Put the links of one domain on another."`
	Column    transfer.Columns   `placeholder:"FIELD=HEADING" mapsep:"none" help:"Say which column holds a field, such as url=Ziel. Without a heading, none does."`
	Encoding  string             `placeholder:"NAME" help:"The encoding of a file that is not UTF-8, such as windows-1252."`
	DateOrder transfer.DateOrder `placeholder:"dmy|mdy" help:"Whether dates such as 01/02/2025 have the day or the month first."`
	Timezone  string             `placeholder:"ZONE" help:"The zone of times that have none, such as Europe/Berlin. The default is UTC."`
	sessionFlags
}

func (*importCommand) Help() string {
	return "Codes, dates, tags and click totals are kept. A bad row is reported, and the others go in. No link is ever overwritten, and a second run adds nothing twice.\n\n" +
		examples("hop import --dry-run bitly.csv", "hop import bitly.csv --map-domain bit.ly=go.example.com",
			"hop import campaign.csv --output with-links.csv", "HOP_SOURCE_KEY=... hop import --from shlink https://s.example.com")
}

func (c *importCommand) Validate() error {
	switch {
	case c.From != "" && c.Output != "":
		return errors.New("--output is for a file, and cannot go with --from")
	case c.Output == "-" && c.JSON:
		return errors.New("--output - and --json would both write to standard output")
	case c.From == "" && (strings.HasPrefix(c.Source, "https://") || strings.HasPrefix(c.Source, "http://")):
		return errors.New("to read a running shortener, say which it is with --from shlink, yourls or kutt")
	}
	return nil
}

func (c *importCommand) Run(ctx context.Context, s *session) error {
	job := &transfer.Job{Send: s.sendImport, Overlap: true, DryRun: c.DryRun, Domain: c.Domain, Moves: c.MapDomain}
	// A wrong key or server shows before a long file is read.
	if _, err := s.sendImport(ctx, manage.Import{Links: []manage.Record{}, DryRun: true}); err != nil {
		return err
	}
	report := &importReport{printer: s.printer, job: job, unit: "line", quiet: c.Output == "-"}
	if c.From != "" {
		rows, total, err := transfer.Remote{Product: strings.ToLower(c.From), URL: c.Source, Key: strings.TrimSpace(os.Getenv("HOP_SOURCE_KEY"))}.Open(ctx)
		if report.unit = "link"; err != nil {
			return err
		}
		return report.outcome(report.run(ctx, rows, total))
	}
	input, size, release, err := openInput(c.Source)
	if err != nil {
		return err
	}
	defer release()
	file, err := c.read(ctx, io.NewSectionReader(input, 0, size))
	if err != nil {
		return err
	}
	if c.Output == "" {
		return report.outcome(report.run(ctx, file.Rows, file.Total))
	}
	if sameFile(input, c.Output) {
		return failf(exitUsage, "--output would replace the file that is being imported; choose another name")
	}
	return report.outcome(writeWhole(c.Output, func(w io.Writer) (err error) {
		if report.output, err = file.NewOutput(w); err != nil {
			return err
		}
		return errors.Join(report.run(ctx, file.Rows, file.Total), report.output.Flush())
	}))
}

func (c *importCommand) read(ctx context.Context, data *io.SectionReader) (*transfer.File, error) {
	zone, err := click.ParseZone(c.Timezone)
	if err != nil {
		return nil, failf(exitUsage, "--timezone: %q is not a time zone; write it like Europe/Berlin", c.Timezone)
	}
	file, err := transfer.Open(ctx, data, transfer.Options{Encoding: c.Encoding, DateOrder: c.DateOrder, Zone: zone, Columns: c.Column})
	if err != nil {
		return nil, fmt.Errorf("nothing was imported: %w", err)
	}
	if ignored := file.Ignored(); len(ignored) > 0 {
		warn("these columns are not imported: %.500s", strings.Join(ignored, ", "))
	}
	return file, nil
}

func (c *client) sendImport(ctx context.Context, batch manage.Import) ([]manage.Imported, error) {
	r := request{method: http.MethodPost, path: "/v1/links:import", body: batch, repeatable: true, bulk: true, divisible: len(batch.Links) > transfer.SmallBatch}
	answer, err := call[api.ImportResults](ctx, c, r)
	switch {
	case overAllowance(err), answered(err, http.StatusRequestEntityTooLarge):
		return nil, fmt.Errorf("%w: %w", transfer.ErrTooMany, err)
	case r.divisible && answered(err, http.StatusServiceUnavailable):
		return nil, fmt.Errorf("%w: %w", transfer.ErrTooSlow, err)
	case err == nil && len(answer.Results) != len(batch.Links):
		return nil, c.notHop()
	}
	return answer.Results, err
}
