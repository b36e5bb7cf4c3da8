package click

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"hop/internal/link"
)

var shrink = flag.Int("shrink", 1, "divide the benchmarks' clicks and links by this")

// fillYear applies a year of clicks an hour at a time, and folds and sweeps
// once a day, under the default retention. The last hour stays in the journal.
// It returns the clicks by people.
func fillYear(r *rig, clicks, links int) (people int64) {
	r.LogRetention, r.LogBytes = 90*24*time.Hour, 2<<30
	random := rand.New(rand.NewPCG(1, 1))
	skewed := func(n int, s float64, name func(int) string) func() (int, string) {
		names, zipf := make([]string, n), rand.NewZipf(random, s, 1, uint64(n-1))
		for i := range names {
			names[i] = name(i)
		}
		return func() (int, string) {
			i := int(zipf.Uint64())
			return i, names[i]
		}
	}
	countries := make([]string, 150)
	for i := range countries {
		countries[i] = fmt.Sprintf("%c%c", 'A'+i/26, 'A'+i%26)
	}
	nextLink := skewed(links, 1.01, func(i int) string { return fmt.Sprintf("c%06x", i) })
	nextCity := skewed(5000, 1.1, func(i int) string { return fmt.Sprint("Town ", i) })
	nextReferrer := skewed(20_000, 1.4, func(i int) string { return fmt.Sprintf("site%d.example", i) })
	agents := [][3]string{
		{"mobile", "Chrome", "Android"}, {"mobile", "Safari", "iOS"}, {"desktop", "Chrome", "Windows"}, {"mobile", "Instagram", "iOS"},
		{"desktop", "Safari", "macOS"}, {"desktop", "Edge", "Windows"}, {"mobile", "Facebook", "Android"}, {"tablet", "Safari", "iOS"},
		{"mobile", "Samsung Internet", "Android"}, {"desktop", "Firefox", "Linux"}, {"desktop", "Opera", "Windows"},
	}
	nextAgent := rand.NewZipf(random, 1.2, 1, uint64(len(agents)-1))

	const hours = 365 * 24
	start := r.now.Add(-hours * time.Hour)
	for hour := range hours {
		events := make([]event, clicks*(hour+1)/hours-clicks*hour/hours)
		for i := range events {
			e := &events[i]
			n, name := nextLink()
			e.LinkRef = LinkRef{link.ID(n+1) * link.Slices, 1, 1, name}
			e.Time = start.Add(time.Duration(hour)*time.Hour + time.Duration((float64(i)+random.Float64())/float64(len(events))*float64(time.Hour)))
			if e.Bot = random.IntN(10) == 0; e.Bot {
				continue
			}
			people++
			n, e.City = nextCity()
			agent := agents[nextAgent.Uint64()]
			e.Country, e.Device, e.Browser, e.System, e.visitor = countries[n%len(countries)], agent[0], agent[1], agent[2], random.Uint32()
			if random.IntN(5) >= 2 {
				_, e.Referrer = nextReferrer()
			}
		}
		if r.now = start.Add(time.Duration(hour+1) * time.Hour); len(events) > 0 {
			r.add(events)
		}
		if hour%24 == 22 {
			r.foldAll()
			r.sweepAll()
		}
	}
	return people
}

func benchmarkStats(b *testing.B, millions []int, links int, ask func(*rig, Query) *Stats) {
	for _, m := range millions {
		b.Run(fmt.Sprintf("%dM", m), func(b *testing.B) {
			clicks := m * 1_000_000 / *shrink
			r := newRig(b, instant("2025-06-15T18:00:00Z"))
			people := fillYear(r, clicks, max(links / *shrink, 1))
			year := Query{From: "2024-06-15", TZ: "America/Los_Angeles"}
			equal(b, "the year's clicks", ask(r, year).Clicks, people)
			perClick := float64(r.size()) / float64(clicks)
			run := func(name string, q Query) {
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						ask(r, q)
					}
					b.ReportMetric(perClick, "stored-B/click")
				})
			}
			run("30days", Query{})
			run("year", year)
		})
	}
}

func BenchmarkLinkStats(b *testing.B) {
	benchmarkStats(b, []int{1, 10}, 1, func(r *rig, q Query) *Stats { return r.linkStats(LinkRef{link.Slices, 1, 1, "c000000"}, q) })
}

func BenchmarkWorkspaceStats(b *testing.B) {
	benchmarkStats(b, []int{5, 50}, 100_000, (*rig).workspaceStats)
}

func BenchmarkWorkspaceStatsOnPostgreSQL(b *testing.B) {
	benchmarkStats(b, []int{5}, 100_000, (*rig).workspaceStats)
}

// A tag's statistics are those of a group of links.
func BenchmarkGroupStats(b *testing.B) {
	refs := make([]LinkRef, 100_000 / *shrink)
	for i := range refs {
		refs[i] = LinkRef{link.ID(i+1) * link.Slices, 1, 1, fmt.Sprintf("c%06x", i)}
	}
	benchmarkStats(b, []int{5}, 100_000, func(r *rig, q Query) *Stats {
		period, err := ParsePeriod(q, r.now)
		must(b, err)
		stats, _, err := r.GroupStats(b.Context(), refs, period, 20)
		must(b, err)
		return stats
	})
}
