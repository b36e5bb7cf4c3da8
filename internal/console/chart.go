package console

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"hop/internal/click"
)

// maxPoints bounds a chart's weight. Past it, neighbours are summed.
const maxPoints = 400

// chart is drawn in a box of 1,000 by 100 that is stretched to fit.
type chart struct {
	// Line and Area are SVG paths.
	Line, Area string
	// Levels label the top, the middle and the bottom, and Ticks the time.
	Levels, Ticks []string
	Top           int64
	// Points has a label and a number of clicks for each point, for the script.
	Points string
}

func chartOf(s *click.Stats) (c chart) {
	full, short := "Mon 2 Jan 2006", "2 Jan"
	switch {
	case s.Interval != "day":
		full, short = "Mon 2 Jan, 15:04", "15:04"
	case len(s.Series) > 200:
		short = "Jan 2006"
	}
	var clicks []int64
	var described []string
	perPoint := max((len(s.Series)+maxPoints-1)/maxPoints, 1)
	for group := range slices.Chunk(s.Series, perPoint) {
		sum, label := int64(0), group[0].Time.Format(full)
		for _, part := range group {
			sum += part.Clicks
		}
		if len(group) > 1 {
			label += " to " + group[len(group)-1].Time.Format(full)
		}
		clicks, described, c.Top = append(clicks, sum), append(described, fmt.Sprint(label, "|", sum)), max(c.Top, sum)
	}
	c.Top, c.Points = roundUp(c.Top), strings.Join(described, ";")
	c.Levels = []string{humanize.Comma(c.Top), humanize.Comma(c.Top / 2), "0"}
	c.Line = line(clicks, c.Top)
	c.Area = c.Line + "V100H0Z"
	// The ticks are spread evenly, so they must fall on points.
	last := len(clicks) - 1
	for _, gaps := range []int{4, 3, 5, 2, 1} {
		if last >= gaps && (last%gaps == 0 || last > 20) {
			for i := range gaps + 1 {
				c.Ticks = append(c.Ticks, s.Series[(last*i+gaps/2)/gaps*perPoint].Time.Format(short))
			}
			break
		}
	}
	return c
}

// roundUp returns a round number whose half is whole.
func roundUp(n int64) int64 {
	for scale := int64(1); ; scale *= 10 {
		for _, step := range []int64{2, 4, 6, 8, 10, 12, 16, 20, 24, 30} {
			if n <= step*scale {
				return step * scale
			}
		}
	}
}

func line(values []int64, top int64) string {
	var path strings.Builder
	for i, value := range values {
		fmt.Fprintf(&path, "L%.0f %.1f", 1000*float64(i)/float64(max(len(values)-1, 1)), 100-100*float64(value)/float64(top))
	}
	if len(values) == 1 {
		path.WriteString("H1000")
	}
	return strings.ReplaceAll("M"+strings.TrimPrefix(path.String(), "L"), ".0", "")
}

// Spark returns the path of a small trend, or "" if it has no clicks.
func (*call) Spark(values []int64) string {
	if top := slices.Max(values); top > 0 {
		return line(values, top)
	}
	return ""
}
