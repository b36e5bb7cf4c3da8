package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"hop/internal/click"
	"hop/internal/link"
	"hop/internal/manage"
)

type statsCommand struct {
	Link     string `arg:"" optional:"" help:"A code or a whole short URL. Without one, all links."`
	Tag      string `short:"t" placeholder:"TAG" help:"Only the links that have this tag now."`
	Domain   string `short:"d" placeholder:"HOST" help:"The code's short domain. Without a code, only the links on this domain."`
	From     string `placeholder:"WHEN" help:"The first day, such as 2030-06-01, or an RFC 3339 time."`
	To       string `placeholder:"WHEN" help:"The last day, or an RFC 3339 time."`
	Interval string `default:"day" enum:"minute,hour,day" help:"What a column of the chart covers: minute, hour or day."`
	TZ       string `default:"UTC" help:"The time zone, such as Europe/Paris."`
	sessionFlags
}

func (*statsCommand) Help() string {
	return examples(
		"hop stats menu",
		"hop stats https://go.example.com/menu --interval hour --tz Europe/Paris",
		"hop stats --tag spring --from 2030-03-01 --to 2030-05-31")
}

func (c *statsCommand) Validate() error {
	if c.Link != "" && c.Tag != "" {
		return errors.New("give a link or --tag, not both")
	}
	return nil
}

func (c *statsCommand) Run(ctx context.Context, s *session) error {
	r := request{path: "/v1/stats", query: params{"tag": c.Tag, "domain": c.Domain, "from": c.From, "to": c.To, "interval": c.Interval, "tz": c.TZ}}
	if c.Link != "" {
		r.path = pathOf("links", strings.TrimSpace(c.Link), "stats")
	}
	stats, err := call[manage.Overview](ctx, s.client, r)
	switch {
	case err != nil:
		return err
	case !s.json:
		return printStats(s.out, stats)
	case c.Link != "":
		return s.printJSON(stats.Stats)
	}
	return s.printJSON(stats)
}

const (
	chartHeight = 6
	chartWidth  = 60
	listLength  = 5
)

func printStats(out io.Writer, s manage.Overview) error {
	fmt.Fprintf(out, "Clicks %s   Visitors %s   Robots %s   QR scans %s\n\n",
		humanize.Comma(s.Clicks), humanize.Comma(s.Visitors), humanize.Comma(s.Bots), humanize.Comma(s.Scans))
	printChart(out, s.Stats)
	asShares := func(leaders []manage.Leader) (shares []click.Share) {
		for _, l := range leaders {
			shares = append(shares, click.Share{Name: l.Code, Clicks: l.Clicks})
		}
		return shares
	}
	// Names come last, because nothing tells how wide a terminal will draw them.
	most := s.Clicks
	if len(s.UnknownNames) > 0 {
		most = max(most, s.UnknownNames[0].Clicks)
	}
	width := len(humanize.Comma(most))
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	printList := func(title string, shares []click.Share) {
		for _, share := range shares {
			fmt.Fprintf(table, "%s\t%*s  %s\n", title, width, humanize.Comma(share.Clicks), link.Printable(share.Name))
			title = ""
		}
	}
	// These are never cut short, because a split is judged by all of its variants.
	var variants []click.Share
	for _, v := range s.Variants {
		if v.Variant != "" {
			v.Rule += " / " + v.Variant
		}
		variants = append(variants, click.Share{Name: v.Rule, Clicks: v.Clicks})
	}
	printList("Rules", variants)
	for _, list := range []struct {
		title  string
		shares []click.Share
	}{
		{"Links", asShares(s.TopLinks)}, {"Referrers", s.Referrers}, {"Countries", s.Countries}, {"Cities", s.Cities},
		{"Devices", s.Devices}, {"Browsers", s.Browsers}, {"Systems", s.Systems}, {"Not found", asShares(s.UnknownNames)},
	} {
		printList(list.title, list.shares[:min(len(list.shares), listLength)])
	}
	return table.Flush()
}

// printChart draws the series as columns, summing neighbours if there are too many.
func printChart(out io.Writer, s click.Stats) {
	if len(s.Series) == 0 {
		return
	}
	perColumn := (len(s.Series) + chartWidth - 1) / chartWidth
	var columns []int64
	for points := range slices.Chunk(s.Series, perColumn) {
		var sum int64
		for _, p := range points {
			sum += p.Clicks
		}
		columns = append(columns, sum)
	}
	peak, width := slices.Max(columns), min(chartWidth/len(columns), 4)
	label, blocks := humanize.Comma(peak), []rune(" ▁▂▃▄▅▆▇█")
	margin := strings.Repeat(" ", len(label))
	for row := int64(chartHeight - 1); row >= 0 && peak > 0; row-- {
		line := label + " │"
		for _, clicks := range columns {
			// Rounding up keeps a single click visible.
			eighths := (clicks*chartHeight*8+peak-1)/peak - row*8
			line += strings.Repeat(string(blocks[min(max(eighths, 0), 8)]), width)
		}
		fmt.Fprintln(out, strings.TrimRight(line, " "))
		label = margin
	}
	layout, unit := "2006-01-02 15:04", s.Interval
	if s.Interval == "day" {
		layout = time.DateOnly
	}
	if perColumn > 1 {
		unit = fmt.Sprintf("%d %ss", perColumn, s.Interval)
	}
	fmt.Fprintf(out, "%s └%s\n%s  %s to %s (%s), by %s\n\n", margin, strings.Repeat("─", width*len(columns)), margin,
		s.Series[0].Time.Format(layout), s.Series[len(s.Series)-1].Time.Format(layout), link.Printable(s.TZ), link.Printable(unit))
}
