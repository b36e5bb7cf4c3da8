package click

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"hop/internal/link"
	"hop/internal/store"
)

// Stats describes the clicks of a period. Everything but Bots is about people.
type Stats struct {
	From      time.Time      `json:"from"`
	To        time.Time      `json:"to" doc:"Not included."`
	Interval  string         `json:"interval"`
	TZ        string         `json:"tz"`
	Clicks    int64          `json:"clicks" doc:"Clicks by people."`
	Scans     int64          `json:"scans" doc:"How many of the clicks came from a QR code."`
	Bots      int64          `json:"bots" doc:"Requests by robots, HEAD requests and prefetches."`
	Visitors  int64          `json:"visitors" doc:"Distinct visitors of each UTC day, summed. Approximate."`
	Series    []Point        `json:"series" nullable:"false"`
	Countries []Share        `json:"countries" nullable:"false" doc:"By ISO 3166-1 code. Clicks from an unknown place are left out."`
	Cities    []Share        `json:"cities" nullable:"false"`
	Devices   []Share        `json:"devices" nullable:"false"`
	Browsers  []Share        `json:"browsers" nullable:"false"`
	Systems   []Share        `json:"systems" nullable:"false"`
	Referrers []Share        `json:"referrers" nullable:"false" doc:"By host, or direct. The rarest are summed as other."`
	Variants  []VariantShare `json:"variants,omitempty" doc:"For a link with rules or a fallback: the clicks that each has taken."`
}

// Point is one bucket of a series.
type Point struct {
	Time   time.Time `json:"time" doc:"The start of the bucket."`
	Clicks int64     `json:"clicks"`
}

// Share is the clicks that have one name in a breakdown.
type Share struct {
	Name    string `json:"name"`
	Country string `json:"country,omitempty" doc:"For a city."`
	Clicks  int64  `json:"clicks"`
}

// VariantShare is the clicks that one rule, or one variant of its split, has taken.
type VariantShare struct {
	Rule    string `json:"rule" doc:"A rule's name, default or fallback."`
	Variant string `json:"variant,omitempty"`
	Clicks  int64  `json:"clicks"`
}

// Leader is a link, or an unknown name, with many clicks.
type Leader struct {
	LinkRef
	Clicks int64
}

// LinkStats returns the statistics of a link.
func (l *Ledger) LinkStats(ctx context.Context, ref LinkRef, p Period) (*Stats, error) {
	stats, _, err := l.GroupStats(ctx, []LinkRef{ref}, p, 0)
	return stats, err
}

// GroupStats returns the statistics of some links together, and the n most clicked of them.
func (l *Ledger) GroupStats(ctx context.Context, refs []LinkRef, p Period, n int) (*Stats, []Leader, error) {
	// In this order their rows are neighbours.
	slices.SortFunc(refs, func(a, b LinkRef) int { return cmp.Compare(subjectID(a.ID), subjectID(b.ID)) })
	r := newReport(p)
	err := l.Store.ReadClicks(ctx, func(tx store.Clicks) error {
		if err := r.read(ctx, tx, subjectsOf(refs)); err != nil {
			return err
		}
		return journaled(ctx, tx, r.sheets, refs, func(i int, clicks []click) {
			r.addClicks(clicks)
			r.credit(subjectID(refs[i].ID))
		})
	})
	var top []Leader
	for _, ref := range refs {
		if clicks := r.bySubject[subjectID(ref.ID)]; clicks > 0 {
			top = append(top, Leader{ref, clicks})
		}
	}
	slices.SortFunc(top, func(a, b Leader) int { return cmp.Or(cmp.Compare(b.Clicks, a.Clicks), cmp.Compare(a.ID, b.ID)) })
	return r.stats(), top[:min(n, len(top))], err
}

// WorkspaceStats returns the statistics of a workspace on the given domains,
// and its n most clicked links.
func (l *Ledger) WorkspaceStats(ctx context.Context, workspace link.ID, domains []link.ID, p Period, n int) (*Stats, []Leader, error) {
	r, err := l.domainReport(ctx, workspaceSubjects(workspace, domains), p)
	return r.stats(), r.leaders(n), err
}

// UnknownNames returns the n names that people most asked the domains for in vain.
func (l *Ledger) UnknownNames(ctx context.Context, domains []link.ID, p Period, n int) ([]Leader, error) {
	r, err := l.domainReport(ctx, unknownSubjects(domains), p)
	return r.leaders(n), err
}

func (l *Ledger) domainReport(ctx context.Context, subjects []store.Subject, p Period) (*report, error) {
	r := newReport(p)
	return r, l.Store.ReadClicks(ctx, func(tx store.Clicks) error { return r.read(ctx, tx, subjects) })
}

func (r *report) stats() *Stats {
	s := &Stats{
		From: r.timeAt(r.from), To: r.timeAt(r.to), Interval: r.interval, TZ: r.zone.String(),
		Clicks: r.total.people, Bots: r.total.bots, Series: make([]Point, len(r.starts)),
		Countries: r.shares(country, ""), Cities: r.shares(city, ""), Devices: r.shares(device, "unknown"),
		Browsers: r.shares(browser, "unknown"), Systems: r.shares(system, "unknown"), Referrers: r.shares(referrer, "direct"),
	}
	for i, start := range r.starts {
		s.Series[i] = Point{r.timeAt(start), r.series[i]}
	}
	for _, id := range r.counts.used[scan] {
		s.Scans += r.counts.entries[id].people
	}
	for _, id := range r.ranked(variant, limits[variant]) {
		rule, name, _ := strings.Cut(r.name(id), "\n")
		s.Variants = append(s.Variants, VariantShare{rule, name, r.counts.entries[id].people})
	}
	for i := range s.Cities {
		if code, name, ok := strings.Cut(s.Cities[i].Name, "/"); ok {
			s.Cities[i].Country, s.Cities[i].Name = code, name
		}
	}
	for _, day := range r.days {
		if day.counted > 0 {
			// A part of a day gets its share of the day's visitors.
			visitors := math.Round(day.visitors.count() * float64(day.counted) / float64(day.people))
			s.Visitors += min(max(int64(visitors), 1), day.counted)
		}
	}
	return s
}

// ranked returns the n values of a dimension with the most clicks, most first.
func (r *report) ranked(d dimension, n int) []value {
	ids := r.counts.used[d]
	slices.SortFunc(ids, func(a, b value) int {
		if order := cmp.Compare(r.counts.entries[b].people, r.counts.entries[a].people); order != 0 {
			return order
		}
		return strings.Compare(r.keys[a], r.keys[b])
	})
	return ids[:min(n, len(ids))]
}

// shares lists a dimension. blank names the clicks that have no name in it,
// which are left out if it is empty.
func (r *report) shares(d dimension, blank string) []Share {
	shares, rest := []Share{}, r.total.people
	for _, id := range r.ranked(d, limits[d]) {
		people := r.counts.entries[id].people
		if name := cmp.Or(r.name(id), blank); name != "" {
			shares = append(shares, Share{Name: name, Clicks: people})
		}
		rest -= people
	}
	if rest > 0 {
		shares = append(shares, Share{Name: "other", Clicks: rest})
	}
	return shares
}

func (r *report) leaders(n int) (leaders []Leader) {
	for _, id := range r.ranked(target, n) {
		leaders = append(leaders, Leader{parseRef(r.name(id)), r.counts.entries[id].people})
	}
	return leaders
}
