package console

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"hop/internal/api"
	"hop/internal/click"
	"hop/internal/link"
	"hop/internal/manage"
)

// rankingSize is how many rows a ranking has. Those past the first few are folded away.
const (
	rankingSize  = 20
	rankingShown = 6
)

// preset is a range that ends now.
type preset struct {
	Key, Label, interval string
	buckets              int
}

var presets = []preset{
	{"1h", "1 h", "minute", 60}, {"24h", "24 h", "hour", 24}, {"7d", "7 d", "day", 7},
	{"30d", "30 d", "day", 30}, {"90d", "90 d", "day", 90}, {"1y", "1 y", "day", 365},
}

// report is statistics as a page shows them.
type report struct {
	*manage.Overview
	Presets []preset
	// Range is the key of the preset in use, if one is.
	Range    string
	Chart    chart
	Rankings []ranking
}

type ranking struct {
	Title, Empty string
	// Kind is a class: half of a row, or names of countries for the script to spell out.
	Kind       string
	Rows, More []bar
}

type bar struct {
	Name, Link string
	Clicks     int64
	// Width is in percent of the longest bar.
	Width float64
}

// report reads the range in the page's address. One that cannot be used gives way to the default.
func (c *call) report(read func(click.Query) (*manage.Overview, error)) (r report, err error) {
	q, key := c.period(c.Query.Get("range"), c.Query.Get("from"), c.Query.Get("to"))
	if _, err := click.ParsePeriod(q, time.Now()); link.KindOf(err) == link.Invalid {
		c.Fault = cmp.Or(c.Fault, api.ProblemOf(err))
		q, key = c.period("", "", "")
	}
	if r.Overview, err = read(q); err != nil {
		return r, err
	}
	r.Presets, r.Range, r.Chart = presets, key, chartOf(&r.Stats)
	c.fill("from", r.From.Format(time.DateOnly))
	c.fill("to", r.To.Add(-time.Second).Format(time.DateOnly))
	rank := func(title, kind, empty string, bars []bar) {
		bars = bars[:min(len(bars), rankingSize)]
		longest := int64(1)
		for _, b := range bars {
			longest = max(longest, b.Clicks)
		}
		for i, b := range bars {
			bars[i].Width = 100 * float64(b.Clicks) / float64(longest)
		}
		if shown := min(len(bars), rankingShown); shown > 0 || empty != "" {
			r.Rankings = append(r.Rankings, ranking{title, empty, kind, bars[:shown], bars[shown:]})
		}
	}
	const none = "No clicks in this range."
	if r.TopLinks != nil {
		rank("Top links", "half", none, barsOf(r.TopLinks, func(l manage.Leader) bar {
			return bar{Name: bare(l.ShortURL), Clicks: l.Clicks, Link: c.PathOf("link", l.Domain, l.Code)}
		}))
		rank("Asked for, but not found", "half", "Misspelt or missing links would show here.",
			barsOf(r.UnknownNames, func(l manage.Leader) bar { return bar{Name: bare(l.ShortURL), Clicks: l.Clicks} }))
	}
	shares := func(list []click.Share) []bar {
		return barsOf(list, func(s click.Share) bar {
			return bar{Name: strings.TrimSuffix(s.Name+", "+s.Country, ", "), Clicks: s.Clicks}
		})
	}
	rank("Referrers", "", none, shares(r.Referrers))
	rank("Countries", "country", "No clicks from a known place.", shares(r.Countries))
	rank("Cities", "", "None known. Cities need a GeoIP file on the server.", shares(r.Cities))
	rank("Devices", "", none, shares(r.Devices))
	rank("Browsers", "", none, shares(r.Browsers))
	rank("Systems", "", none, shares(r.Systems))
	rank("Rules and variants", "half", "", barsOf(r.Variants, func(v click.VariantShare) bar {
		return bar{Name: strings.TrimSuffix(v.Rule+" · "+v.Variant, " · "), Clicks: v.Clicks}
	}))
	return r, nil
}

func barsOf[T any](items []T, convert func(T) bar) []bar {
	bars := make([]bar, len(items))
	for i, item := range items {
		bars[i] = convert(item)
	}
	return bars
}

func (c *call) period(key, from, to string) (q click.Query, presetKey string) {
	q = click.Query{From: from, To: to, TZ: c.Zone.String()}
	if from != "" || to != "" {
		first, _ := time.Parse(time.DateOnly, from)
		if last, err := time.Parse(time.DateOnly, to); err == nil && last.Sub(first) < 3*24*time.Hour {
			q.Interval = "hour"
		}
		return q, ""
	}
	p := presets[3]
	if i := slices.IndexFunc(presets, func(p preset) bool { return p.Key == key }); i >= 0 {
		p = presets[i]
	}
	switch now := time.Now().In(c.Zone); p.interval {
	case "day":
		q.From = now.AddDate(0, 0, 1-p.buckets).Format(time.DateOnly)
	case "hour":
		q.From = now.Truncate(time.Minute).Add(time.Duration(1-p.buckets)*time.Hour - time.Duration(now.Minute())*time.Minute).Format(time.RFC3339)
	}
	q.Interval = p.interval
	return q, p.Key
}
