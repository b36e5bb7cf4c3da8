package cli

import (
	"bufio"
	"fmt"
)

// bulkReport prints a job's results, and sums them up.
type bulkReport struct {
	printer
	unit                string
	lines, failed, last int
	// halt is the first reason to stop. skipped counts the lines since the last
	// printed one, whose places are kept only if a link follows.
	halt    error
	skipped int
}

func (r *bulkReport) print(lines []line) {
	out := bufio.NewWriter(r.out)
	p := printer{out: out, json: r.json}
	for _, l := range lines {
		if r.last = l.Number; l.halt != nil || (r.halt != nil && l.Link == nil) {
			r.stopAt(l)
			r.skipped++
			continue
		}
		for ; r.skipped > 0; r.skipped-- {
			_ = p.done("") // a failure is kept for Flush
		}
		var shortURL string
		if r.lines++; l.Link != nil {
			shortURL = l.Link.ShortURL
		} else {
			warn("%s %d: %v", r.unit, l.Number, l.Error)
			r.failed++
		}
		_ = p.result(shortURL, l) // likewise
	}
	if err := out.Flush(); err != nil && r.halt == nil {
		r.halt = err
	}
}

func (r *bulkReport) stopAt(l line) {
	if r.halt == nil {
		r.halt = fmt.Errorf("stopped at %s %d: %w", r.unit, l.Number, l.halt)
	}
}

func (r *bulkReport) outcome() error {
	if r.halt == nil && r.failed > 0 {
		return fmt.Errorf("%d of %d URLs failed", r.failed, r.lines)
	}
	return r.halt
}
