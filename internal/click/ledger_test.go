package click

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"hop/internal/link"
	"hop/internal/store"
)

var noon = instant("2024-06-01T12:00:00Z")

func TestReferrersAreCappedAndALateRiserGetsIn(t *testing.T) {
	t.Parallel()
	r, ref := newRig(t, noon), linkNumber(1)
	var early []event
	for i := range limits[referrer] {
		early = append(early, repeated(5, ref, noon, 0, fmt.Sprintf("early%d.example", i))...)
	}
	r.add(append(early, repeated(500, ref, noon, 0, "big.example")...))
	r.foldAll()
	// No batch gives the riser as many clicks as the least of the early names has.
	for round := range 30 {
		events := repeated(3, ref, noon, 0, "riser.example")
		for i := range 150 {
			events = append(events, repeated(1, ref, noon, 0, fmt.Sprintf("spam%d-%d.example", round, i))...)
		}
		r.add(events)
		r.foldAll()
	}
	for _, stats := range []*Stats{r.linkStats(ref, Query{}), r.workspaceStats(Query{}), r.linkStats(ref, Query{To: "2024-06-02"})} {
		equal(t, "the leaders", stats.Referrers[:2], []Share{{Name: "big.example", Clicks: 500}, {Name: "riser.example", Clicks: 90}})
		equal(t, "the number of referrers", len(stats.Referrers), limits[referrer]+1)
		equal(t, "the last", stats.Referrers[limits[referrer]].Name, "other")
		var sum int64
		for _, share := range stats.Referrers {
			sum += share.Clicks
		}
		equal(t, "the clicks and the referrers' sum", [2]int64{stats.Clicks, sum}, [2]int64{5590, 5590})
	}
}

func TestLogPagesThroughClicksOfOneMillisecond(t *testing.T) {
	t.Parallel()
	r, ref := newRig(t, noon), linkNumber(1)
	events := repeated(2*logChunk+10, ref, noon, 0, "")
	for i := range events {
		events[i].Referrer, events[i].Rule = fmt.Sprintf("%05d.example", i/7), fmt.Sprint("rule ", i%7)
	}
	r.add(events[100:])
	r.foldAll()
	r.add(events[:100])
	log := r.log(ref, LogQuery{To: "2024-06-01"}, 1000)
	equal(t, "the number of clicks", len(log), len(events))
	for i, c := range log {
		equal(t, "a click", c, events[i].Click)
	}
}

func TestBadLogQueriesAreInvalid(t *testing.T) {
	t.Parallel()
	r := newRig(t, noon)
	for _, q := range []LogQuery{
		{Cursor: "next"}, {Cursor: "1.-1"}, {Cursor: "1.fffffffff"}, {TZ: "Nowhere"}, {From: "soon"}, {From: "2024-06-02", To: "2024-06-01"},
	} {
		_, _, err := r.Log(t.Context(), linkNumber(1), q, 10)
		equal(t, fmt.Sprintf("the error of %+v", q), link.KindOf(err), link.Invalid)
	}
}

func TestPruningLeavesStatisticsWhole(t *testing.T) {
	t.Parallel()
	now := time.Now().UTC().Truncate(time.Hour)
	const clicks, step = 40 * 24 * 3, 20 * time.Minute
	for name, c := range map[string]struct {
		retention   time.Duration
		bytes       int64
		least, most int
	}{
		"by age":       {10 * 24 * time.Hour, 1 << 30, 10 * 24 * 3, 10 * 24 * 3},
		"by size":      {90 * 24 * time.Hour, 50_000, 300, 500},
		"keeping none": {0, 1 << 30, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, ref := newRig(t, now), linkNumber(1)
			forever := r.LogRetention
			events := repeated(clicks, ref, now.Add(-clicks*step), step, "t.co")
			r.add(events)
			r.foldAll()
			q := Query{From: events[7].Time.Format(time.RFC3339), Interval: "hour", TZ: "Asia/Kathmandu"}
			before := []*Stats{r.linkStats(ref, q), r.workspaceStats(q)}
			equal(t, "clicks", before[0].Clicks, clicks-7)

			r.LogRetention, r.LogBytes = c.retention, c.bytes
			r.sweepAll()
			r.LogRetention = forever // so that the log shows all that is stored
			log := r.log(ref, LogQuery{}, 1000)
			if len(log) < c.least || len(log) > c.most {
				t.Fatalf("%d clicks are left, want %d to %d", len(log), c.least, c.most)
			}
			for i, c := range log {
				equal(t, "a click that is left", c, events[clicks-1-i].Click)
			}
			equal(t, "the statistics", []*Stats{r.linkStats(ref, q), r.workspaceStats(q)}, before)
			equal(t, "the total", r.total(ref), clicks)
		})
	}
}

// rows counts a link's roll-ups of a span in the hour from noon.
func (r *rig) rows(ref LinkRef, span int64) (n int) {
	var buckets []store.Bucket
	for start := minuteOf(link.At(noon)); start < minuteOf(link.At(noon))+60; start += span {
		buckets = append(buckets, store.Bucket{Subject: ref.subject(), Start: start})
	}
	must(r.t, r.Store.ReadClicks(r.t.Context(), func(tx store.Clicks) error {
		return tx.Rollups(r.t.Context(), span, buckets, func(store.Rollup) error {
			n++
			return nil
		})
	}))
	return n
}

func TestMinutesAreSweptAfterTwoDays(t *testing.T) {
	t.Parallel()
	r, ref := newRig(t, noon), linkNumber(1)
	r.add(repeated(60, ref, noon, time.Minute, ""))
	r.foldAll()
	for _, c := range []struct{ hours, minutes int }{{48, 60}, {50, 0}} {
		r.now = noon.Add(time.Duration(c.hours) * time.Hour)
		r.sweepAll()
		equal(t, "the minutes and quarters", [2]int{r.rows(ref, store.Minute), r.rows(ref, store.Quarter)}, [2]int{c.minutes, 4})
	}
}

func TestEraseForgetsOneLink(t *testing.T) {
	t.Parallel()
	r, ref, neighbour := newRig(t, noon.Add(time.Hour)), linkNumber(1), linkNumber(1+parts)
	r.add(slices.Concat(repeated(60, ref, noon, time.Minute, ""), repeated(3, ref, noon.AddDate(0, 0, -3), 0, ""), repeated(40, neighbour, noon, 0, "")))
	r.foldAll()
	// These are still in the journal.
	r.add(slices.Concat(repeated(5, ref, noon, 0, ""), repeated(2, neighbour, noon, 0, "")))
	must(t, r.Erase(t.Context(), ref))
	r.foldAll()
	left := func(ref LinkRef) [4]int {
		return [4]int{int(r.total(ref)), int(r.linkStats(ref, Query{}).Clicks), len(r.log(ref, LogQuery{To: "2024-06-01"}, 100)), r.rows(ref, store.Quarter)}
	}
	equal(t, "the link's total, clicks, log and quarters", left(ref), [4]int{})
	equal(t, "those of its neighbour", left(neighbour), [4]int{42, 42, 42, 1})
	equal(t, "the workspace's clicks", r.workspaceStats(Query{}).Clicks, 110)
}

func TestBatchThatPassesItsChecksumCanStillBeDamaged(t *testing.T) {
	t.Parallel()
	r := newRig(t, noon)
	data := batch{entries: []store.JournalEntry{{Clicks: 3, Data: []byte("rubbish")}}}.encode()
	// With any other error the worker would try it for ever.
	if _, err := r.apply(t.Context(), newSheets(nil), data, 0, link.At(noon)); !errors.Is(err, errDamaged) {
		t.Error(err)
	}
}

func TestDamagedRowsHoldUpNoOtherClicks(t *testing.T) {
	t.Parallel()
	r, ref := newRig(t, noon), linkNumber(1)
	must(t, r.Store.WriteClicks(t.Context(), r.Region, func(tx store.Clicks) error {
		day := store.Bucket{Subject: workspaceSubject(1, 1), Start: startOf(minuteOf(link.At(noon)), store.Day)}
		must(t, tx.PutRollups(t.Context(), store.Day, []store.Rollup{{Bucket: day, Data: []byte{tallyFormat, 99}}}))
		return tx.AppendJournal(t.Context(), []store.JournalEntry{{Part: ref.part(), Clicks: 3, Data: []byte("rubbish")}}, link.At(noon))
	}))
	r.add(repeated(50, ref, noon.Add(-time.Hour), time.Second, ""))
	r.foldAll()
	equal(t, "the clicks lost", r.lost, 3)
	equal(t, "the link's clicks", r.linkStats(ref, Query{}).Clicks, 50)
	equal(t, "the workspace's clicks", r.workspaceStats(Query{}).Clicks, 50)
}
