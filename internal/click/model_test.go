package click

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"hop/internal/link"
)

// scene is a zone and an instant at which its calendar is awkward.
type scene struct{ zone, at string }

var scenes = []scene{
	{"America/Los_Angeles", "2024-03-10T10:00:00Z"}, {"America/Los_Angeles", "2024-11-03T09:00:00Z"},
	{"Asia/Kathmandu", "2024-02-29T18:15:00Z"}, {"UTC", "2025-01-01T00:00:00Z"},
	// Clocks change by half an hour.
	{"Australia/Lord_Howe", "2024-04-06T15:00:00Z"}, {"Australia/Lord_Howe", "2024-10-05T15:30:00Z"},
	// Midnight is skipped, or comes twice, or is put off by an hour.
	{"America/Havana", "2024-03-10T05:00:00Z"}, {"America/Havana", "2024-11-03T05:00:00Z"},
	{"America/Sao_Paulo", "2018-11-04T03:00:00Z"}, {"America/Sao_Paulo", "2018-02-18T02:00:00Z"},
}

// Some of these links share a part of the journal, and two a folded name.
var modelLinks = []LinkRef{
	{16, 1, 1, "aB3"}, {16 + 16*parts, 1, 1, "Ab3"}, {17, 1, 2, "aB3"}, {32, 1, 1, "team/docs"},
	{48, 2, 1, "메뉴"}, {64, 1, 2, "x"}, {65, 2, 2, "xy"}, {80, 1, 1, "🍕"},
}

// model is every click in a list, counted anew for each question.
type model []event

func (m model) where(keep func(event) bool) model {
	return slices.DeleteFunc(slices.Clone(m), func(e event) bool { return !keep(e) })
}

func (m model) people() model { return m.where(func(e event) bool { return !e.Bot }) }

func (m model) count() Count {
	people := len(m.people())
	return Count{int64(people), int64(len(m) - people)}
}

func (m model) between(from, to time.Time) model {
	return m.where(func(e event) bool { return !e.Time.Before(from) && e.Time.Before(to) })
}

func (m model) shares(of func(event) Share) []Share {
	counts := map[Share]int64{}
	for _, e := range m {
		if share := of(e); share.Name != "" {
			counts[share]++
		}
	}
	shares := []Share{}
	for share, clicks := range counts {
		share.Clicks = clicks
		shares = append(shares, share)
	}
	return shares
}

func (m model) visitors() int64 {
	seen := map[[2]int64]bool{}
	for _, e := range m.people() {
		seen[[2]int64{e.Time.Unix() / 86400, int64(e.visitor)}] = true
	}
	return int64(len(seen))
}

// bucketStarts watches a wall clock, minute by minute.
func bucketStarts(from, to time.Time, interval string, zone *time.Location) (starts []time.Time) {
	startsBucket := func(t time.Time) bool {
		before := t.Add(-time.Minute)
		switch interval {
		case "day":
			return t.Day() != before.Day()
		case "hour":
			return t.Minute() == 0 || t.Format("-0700") != before.Format("-0700")
		}
		return true
	}
	t := from.In(zone)
	for !startsBucket(t) {
		t = t.Add(-time.Minute)
	}
	for ; t.Before(to); t = t.Add(time.Minute) {
		if startsBucket(t) {
			starts = append(starts, t)
		}
	}
	return starts
}

func (m model) check(t tester, got *Stats, from, to time.Time, interval string, zone *time.Location) {
	t.Helper()
	equal(t, "the range", fmt.Sprint(got.From, got.To), fmt.Sprint(from.In(zone), to.In(zone)))
	within := m.between(from, to)
	people := within.people()
	equal(t, "clicks", got.Clicks, int64(len(people)))
	equal(t, "bots", got.Bots, int64(len(within)-len(people)))

	starts := bucketStarts(from, to, interval, zone)
	clicks := make([]int64, len(starts))
	for _, e := range people {
		next, _ := slices.BinarySearchFunc(starts, e.Time.Add(1), time.Time.Compare)
		clicks[next-1]++
	}
	equal(t, "the length of the series", len(got.Series), len(starts))
	for i, p := range got.Series {
		if !p.Time.Equal(starts[i]) || p.Clicks != clicks[i] {
			t.Fatalf("point %d is %v, want %v with %d", i, p, starts[i], clicks[i])
		}
	}

	list := func(what string, got []Share, of func(event) Share) {
		t.Helper()
		equal(t, what+" being ranked", slices.IsSortedFunc(got, func(a, b Share) int { return cmp.Compare(b.Clicks, a.Clicks) }), true)
		byName := func(a, b Share) int { return cmp.Compare(a.Country+a.Name, b.Country+b.Name) }
		equal(t, what, slices.SortedFunc(slices.Values(got), byName), slices.SortedFunc(slices.Values(people.shares(of)), byName))
	}
	list("countries", got.Countries, func(e event) Share { return Share{Name: e.Country} })
	list("cities", got.Cities, func(e event) Share { return Share{Name: e.City, Country: e.Country} })
	list("devices", got.Devices, func(e event) Share { return Share{Name: e.Device} })
	list("browsers", got.Browsers, func(e event) Share { return Share{Name: cmp.Or(e.Browser, "unknown")} })
	list("systems", got.Systems, func(e event) Share { return Share{Name: cmp.Or(e.System, "unknown")} })
	list("referrers", got.Referrers, func(e event) Share { return Share{Name: cmp.Or(e.Referrer, "direct")} })

	// Visitors are exact for whole UTC days, and a share of those for less.
	const day = 24 * time.Hour
	days := m.between(from.Truncate(day), to.Add(-1).Truncate(day).Add(day))
	if len(days) == len(within) {
		equal(t, "visitors", got.Visitors, within.visitors())
	} else if got.Visitors > min(days.visitors(), got.Clicks) || got.Visitors < min(got.Clicks, 1) {
		t.Fatalf("%d visitors made %d clicks, on days with %d visitors", got.Visitors, got.Clicks, days.visitors())
	}
}

// world is a ledger of two regions, and the model of what they were given.
type world struct {
	*rig
	model
	zone   *time.Location
	anchor time.Time
	random *rand.Rand
	// late are batches that were cut, but not applied yet.
	late, applied []sent
}

type sent struct {
	data     []byte
	sequence int64
	events   []event
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// someTime favours the surroundings of the scene, the present, and the edges of buckets.
func (w *world) someTime() time.Time {
	spread := pick(w.random, time.Second, 20*time.Minute, 3*time.Hour, 40*time.Hour)
	at := pick(w.random, w.anchor, w.now, w.now.Add(-minuteHistory)).Add(time.Duration(w.random.Int64N(int64(2*spread))) - spread)
	return at.Truncate(pick(w.random, time.Millisecond, time.Minute, 15*time.Minute, 24*time.Hour))
}

func (w *world) cutBatch(t *rapid.T) {
	r := w.random
	events := make([]event, rapid.SampledFrom([]int{1, 3, fewClicks, fewClicks + 1, 150, 400}).Draw(t, "clicks"))
	links := modelLinks[:rapid.IntRange(1, len(modelLinks)).Draw(t, "links")]
	at, scatter := w.someTime(), rapid.SampledFrom([]int{1, 10, 1000}).Draw(t, "scatter")
	for i := range events {
		if r.IntN(scatter) == 0 {
			at = w.someTime()
		}
		at = at.Add(pick(r, 0, 0, time.Millisecond, -time.Millisecond, 7*time.Second))
		e := event{LinkRef: pick(r, links...), Click: Click{Time: at, Bot: r.IntN(5) == 0}}
		if !e.Bot {
			place := pick(r, [2]string{}, [2]string{"GB", "London"}, [2]string{"CA", "London"}, [2]string{"GB", ""}, [2]string{"CH", "Biel/Bienne"})
			e.Country, e.City, e.visitor = place[0], place[1], r.Uint32N(200)
			e.Device, e.Browser, e.System = pick(r, "desktop", "mobile", "tablet"), pick(r, "", "Chrome", "Safari"), pick(r, "", "iOS", "Linux")
			e.Referrer = pick(r, "", "t.co", fmt.Sprintf("site%d.example", r.IntN(40)))
		}
		events[i] = e
	}
	data := w.batchOf(events)
	w.late = append(w.late, sent{data, w.sequence, events})
	if rapid.IntRange(0, 3).Draw(t, "delay") < 3 {
		w.applyLate(t)
	}
}

func (w *world) send(t *rapid.T, b sent) int64 {
	w.Region = rapid.IntRange(0, 1).Draw(t, "region")
	floor := w.sequence + 1
	if len(w.late) > 0 {
		floor = w.late[0].sequence
	}
	added, err := w.tryApply(b.data, floor)
	must(t, err)
	return added
}

func (w *world) applyLate(t *rapid.T) {
	if len(w.late) == 0 {
		return
	}
	i := rapid.IntRange(0, len(w.late)-1).Draw(t, "batch")
	b := w.late[i]
	equal(t, "the number of clicks added", w.send(t, b), int64(len(b.events)))
	w.late, w.applied, w.model = slices.Delete(w.late, i, i+1), append(w.applied, b), append(w.model, b.events...)
}

func (w *world) replay(t *rapid.T) {
	if len(w.applied) > 0 {
		equal(t, "the number of clicks that a replay adds", w.send(t, pick(w.random, w.applied...)), 0)
	}
}

func (w *world) foldSome(t *rapid.T) {
	w.Region = rapid.IntRange(0, 1).Draw(t, "region")
	for _, b := range w.backlogs() {
		if w.random.IntN(4) > 0 {
			w.foldPart(b)
		}
	}
}

func (w *world) wait(t *rapid.T) {
	w.now = w.now.Add(time.Duration(rapid.IntRange(1, 900).Draw(t, "minutes")) * time.Minute)
	w.Region = rapid.IntRange(0, 1).Draw(t, "region")
	w.sweepAll()
}

func (w *world) ask(t *rapid.T) {
	from, to := w.someTime(), w.someTime()
	if to.Before(from) {
		from, to = to, from
	}
	to = to.Add(time.Millisecond)
	q := Query{From: from.Format(time.RFC3339Nano), To: to.Format(time.RFC3339Nano), TZ: w.zone.String()}
	if rapid.Bool().Draw(t, "dates") {
		last := to.In(w.zone)
		q.From, q.To = from.In(w.zone).Format(time.DateOnly), last.Format(time.DateOnly)
		from = bucketStarts(from.Truncate(time.Minute), to, "day", w.zone)[0]
		to = bucketStarts(last.Truncate(time.Minute), last.Add(26*time.Hour), "day", w.zone)[1]
	}
	if q.Interval = rapid.SampledFrom([]string{"day", "hour", "minute"}).Draw(t, "interval"); q.Interval == "minute" && to.Sub(from) > 6*24*time.Hour {
		q.Interval = "hour"
	}
	t.Logf("asking %+v at %v", q, w.now)
	ref := rapid.SampledFrom(modelLinks).Draw(t, "link")
	ofLink := w.where(func(e event) bool { return e.LinkRef == ref })
	equal(t, "the total", w.total(ref), int64(len(ofLink.people())))
	w.checkLog(t, ref, q, ofLink.between(from, to))
	w.checkCounts(t)

	grain := func(t time.Time) time.Duration {
		if w.now.Sub(t) > 48*time.Hour {
			return 15 * time.Minute
		}
		return time.Minute
	}
	from, to = from.Truncate(grain(from)), to.Add(-1).Truncate(grain(to)).Add(grain(to))
	ofLink.check(t, w.linkStats(ref, q), from, to, q.Interval, w.zone)

	domains := pick(w.random, []link.ID{1}, []link.ID{2}, []link.ID{1, 2})
	stats, leaders, err := w.WorkspaceStats(t.Context(), ref.Workspace, domains, w.period(q), len(modelLinks))
	must(t, err)
	ofWorkspace := w.where(func(e event) bool { return e.Workspace == ref.Workspace && slices.Contains(domains, e.Domain) })
	ofWorkspace.check(t, stats, from, to, q.Interval, w.zone)
	count, err := w.WorkspaceCount(t.Context(), ref.Workspace, domains)
	must(t, err)
	equal(t, "the workspace's count", count, ofWorkspace.count())
	got, want := map[LinkRef]int64{}, map[LinkRef]int64{}
	for _, l := range leaders {
		got[l.LinkRef] = l.Clicks
	}
	for _, e := range ofWorkspace.between(from, to).people() {
		want[e.LinkRef]++
	}
	equal(t, "the top links", got, want)
}

func (w *world) checkCounts(t *rapid.T) {
	const day = 24 * time.Hour
	counts, err := w.Counts(t.Context(), modelLinks)
	must(t, err)
	trends, err := w.Trends(t.Context(), modelLinks, 2, link.At(w.now))
	must(t, err)
	for i, ref := range modelLinks {
		ofLink, today := w.where(func(e event) bool { return e.LinkRef == ref }), w.now.Truncate(day)
		equal(t, "the count", counts[i], ofLink.count())
		equal(t, "the trend", trends[i], []int64{ofLink.between(today.Add(-day), today).count().People, ofLink.between(today, today.Add(day)).count().People})
	}
}

func (w *world) checkLog(t *rapid.T, ref LinkRef, q Query, want model) {
	limit := max(rapid.SampledFrom([]int{1, 7, 100, 1000}).Draw(t, "limit"), len(want)/12)
	log := w.log(ref, LogQuery{From: q.From, To: q.To, TZ: q.TZ}, limit)
	equal(t, "the log being newest first", slices.IsSortedFunc(log, func(a, b Click) int { return b.Time.Compare(a.Time) }), true)
	surplus := map[Click]int{}
	for _, c := range log {
		c.Time = c.Time.UTC()
		surplus[c]++
	}
	for _, e := range want {
		surplus[e.Click]--
	}
	maps.DeleteFunc(surplus, func(_ Click, n int) bool { return n == 0 })
	equal(t, "the log's surplus", surplus, map[Click]int{})
}

func TestLedgerAgreesWithAListOfClicks(t *testing.T) {
	t.Parallel()
	runs := 0
	rapid.Check(t, func(t *rapid.T) {
		if runs++; onPostgres(t) && runs > 12 {
			return // a new database takes long
		}
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		s := pick(random, scenes...)
		zone, err := ParseZone(s.zone)
		must(t, err)
		w := &world{zone: zone, anchor: instant(s.at), random: random}
		w.rig = newRig(t, w.anchor.Add(time.Duration(rapid.IntRange(0, 60).Draw(t, "hours"))*time.Hour+37*time.Second))
		steps := []func(*rapid.T){w.cutBatch, w.cutBatch, w.foldSome, w.ask, w.applyLate, w.replay, w.wait}
		w.cutBatch(t)
		for range rapid.IntRange(8, 24).Draw(t, "steps") {
			pick(random, steps...)(t)
		}
		w.ask(t)
		for w.Region = range 2 {
			w.foldAll()
		}
		w.ask(t)
	})
}
