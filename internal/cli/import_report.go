package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
	"golang.org/x/time/rate"

	"hop/internal/manage"
	"hop/internal/transfer"
)

// importReport runs an import, and tells how it goes.
type importReport struct {
	printer
	job *transfer.Job
	// unit is what messages call a row.
	unit   string
	output *transfer.Output
	// quiet keeps the summary off standard output.
	quiet   bool
	started bool
}

// importedRow is a row as --json prints it.
type importedRow struct {
	Line     int               `json:"line"`
	Results  []manage.Imported `json:"results,omitempty"`
	Problems []string          `json:"problems,omitempty"`
	Notes    []string          `json:"notes,omitempty"`
}

func (r *importReport) run(ctx context.Context, rows transfer.Source, total int) error {
	onTerminal := term.IsTerminal(int(os.Stderr.Fd()))
	bar := progressbar.NewOptions(max(total, 1), progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetVisibility(onTerminal),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionShowCount(), progressbar.OptionShowIts(),
		progressbar.OptionSetItsString("rows"), progressbar.OptionClearOnFinish())
	defer func() { _ = bar.Clear() }()
	// A log gets a line now and then instead.
	log, done := rate.Sometimes{Interval: 10 * time.Second}, 0
	log.Do(func() {})
	out := bufio.NewWriter(r.out)
	defer out.Flush()

	r.started, r.job.Done = true, func(row transfer.Row) error {
		if r.output != nil {
			if err := r.output.Write(row); err != nil {
				return err
			}
		}
		if !row.IsLink() {
			return nil
		}
		told := importedRow{row.Line, row.Results, row.Problems(), row.Losses()}
		for _, message := range append(told.Problems, told.Notes...) {
			_ = bar.Clear() // the bar is a courtesy
			warn("%s %d%s: %s", r.unit, row.Line, r.nameOf(row), message)
		}
		if done++; done%100 == 0 && onTerminal {
			_ = bar.Set(done)
		} else if done%100 == 0 {
			log.Do(func() { warn("%d of %d rows done", done, total) })
		}
		if r.json {
			return printer{out: out}.encode(told, "")
		}
		return nil
	}
	return r.job.Run(ctx, rows)
}

// nameOf names a link that has no line to be found by.
func (r *importReport) nameOf(row transfer.Row) string {
	if r.unit == "line" || len(row.Records) == 0 {
		return ""
	}
	return fmt.Sprintf(" (%.253s/%.255s)", row.Records[0].Domain, row.Records[0].Code)
}

// outcome prints the summary, and returns the command's error.
func (r *importReport) outcome(err error) error {
	if !r.started {
		return err
	}
	if r.quiet || r.json {
		fmt.Fprintln(os.Stderr, r.job.Sentence())
	} else {
		_ = r.done(r.job.Sentence())
	}
	switch {
	case err != nil:
		return fmt.Errorf("the import stopped: %w; run it again to finish it, which adds nothing twice", err)
	case r.job.Refused > 0:
		return failf(exitFailed, "not all links went in; mend what is reported above, and run it again")
	}
	return nil
}
