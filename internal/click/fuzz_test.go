package click

import (
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"slices"
	"testing"

	"hop/internal/link"
	"hop/internal/store"
)

func FuzzBatch(f *testing.F) {
	f.Add([]byte(pinnedBatch[:len(pinnedBatch)-crc32.Size]))
	f.Add([]byte("\x04\x01\x01\x01\xff\xff\xff\xff\xff\xff\xff\xff\x7f\x02\x01\x00"))
	f.Fuzz(func(t *testing.T, body []byte) {
		b, err := parseBatch(binary.LittleEndian.AppendUint32(slices.Clone(body), crc32.ChecksumIEEE(body)))
		if err != nil {
			return
		}
		again, err := parseBatch(b.encode())
		must(t, err)
		equal(t, "the batch", again, b)
		s := newSheets(nil)
		if _, _ = workspacePiles(s, b.entries); cap(s.decoded) > 4*len(body) {
			t.Fatalf("%d bytes take room for %d clicks", len(body), cap(s.decoded))
		}
	})
}

// A row that is accepted must survive being written again, and must not make a count negative.
func FuzzRow(f *testing.F) {
	const huge = "\xfc\xff\xff\xff\xff\xff\xff\xff\x7f"
	for _, seed := range []string{pinnedSheet, pinnedChunk, pinnedTally, "\x02\x00" + huge, "\x03\x16\x00" + huge + "\x00\x01" + huge + "\x00\x00\x00"} {
		f.Add([]byte(seed))
	}
	period, err := ParsePeriod(Query{From: "1970-01-01", To: "1970-01-01", Interval: "hour"}, instant("2024-01-01T00:00:00Z"))
	must(f, err)
	f.Fuzz(func(t *testing.T, data []byte) {
		r := newReport(period)
		tallier := tallier{counts: counts{values: r.values}}
		var runs []run
		if clicks, err := r.decode(nil, data); err == nil {
			again, err := r.decode(nil, r.encode(data[0], clicks))
			must(t, err)
			equal(t, "the clicks", again, clicks)
			data, runs = nil, appendRuns(nil, clicks)
		}
		tally, err := tallier.merge(store.Day, data, runs)
		if err != nil {
			return
		}
		must(t, r.addTally(store.Day, store.Rollup{Data: tally}, func(store.Bucket) {}))
		if s := r.stats(); s.Clicks < 0 || s.Bots < 0 || s.Scans < 0 || s.Visitors < 0 || s.Visitors > s.Clicks {
			t.Fatalf("%q gives %+v", tally, s)
		}
	})
}

func FuzzPeriod(f *testing.F) {
	zones := []string{"UTC", "America/Sao_Paulo", "Australia/Lord_Howe", "Pacific/Apia", "Asia/Kathmandu", "Africa/Monrovia", "America/St_Johns", "America/Havana"}
	f.Add("2018-11-03", "2018-11-05", byte(1), byte(2))
	f.Add("", "2024-04-07T09:00:30 11:00", byte(2), byte(1))
	f.Add("2011-12-29T23:59:00Z", "2011-12-31", byte(3), byte(2))
	f.Add("", "1970-01-02", byte(5), byte(0))
	f.Add("", "1970-01-02", byte(5), byte(2))
	f.Add("", "1970-01-02", byte(0), byte(2))
	f.Add("", "1970-01-01T00:00:00+05:00", byte(0), byte(0))
	f.Add("1972-01-01", "1972-01-10", byte(5), byte(1))
	now := instant("2024-04-07T00:00:00Z")
	f.Fuzz(func(t *testing.T, from, to string, zone, interval byte) {
		q := Query{From: from, To: to, TZ: zones[int(zone)%len(zones)], Interval: []string{"minute", "hour", "day"}[interval%3]}
		p, err := ParsePeriod(q, now)
		if err != nil {
			return
		}
		n := len(p.starts)
		if n == 0 || n > MaxBuckets || p.from >= p.to || p.starts[0] > p.from || p.starts[n-1] >= p.to ||
			!slices.IsSorted(p.starts) || len(slices.Compact(slices.Clone(p.starts))) != n {
			t.Fatalf("%+v gives minutes %d to %d in the buckets %d", q, p.from, p.to, p.starts)
		}
		if start, end, _ := parseRange(q, p.zone); (from != "" && timeOf(p.from) > link.At(start)) || (to != "" && timeOf(p.to) < link.At(end)) {
			t.Fatalf("%+v is narrowed to %v and %v", q, p.timeAt(p.from), p.timeAt(p.to))
		}
		_, err = json.Marshal(newReport(p).stats())
		must(t, err)
	})
}
