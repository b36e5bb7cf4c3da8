package click

import (
	"bytes"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/prometheus/client_golang/prometheus"

	"hop/internal/link"
	"hop/internal/visitor"
)

var (
	person = visitor.Visit{
		Address: netip.MustParseAddr("81.2.69.142"), Referrer: []byte("https://www.example.org/private?x=1"),
		Agent: []byte("Mozilla/5.0 (X11; Linux x86_64; rv:133.0) Gecko/20100101 Firefox/133.0"),
	}
	menu = &link.Route{ID: 16, Workspace: 1, Domain: 1, Name: "menu"}
)

func drops(t *testing.T, registry *prometheus.Registry, reason string) int {
	families, err := registry.Gather()
	must(t, err)
	for _, family := range families {
		for _, m := range family.GetMetric() {
			if family.GetName() == "hop_clicks_dropped_total" && m.GetLabel()[0].GetValue() == reason {
				return int(m.GetCounter().GetValue())
			}
		}
	}
	t.Fatalf("there is no metric of drops for %q", reason)
	return 0
}

func TestFullBufferDropsAndCounts(t *testing.T) {
	t.Parallel()
	equal(t, "the size of a capture being at most captureBytes", unsafe.Sizeof(capture{}) <= captureBytes, true)
	registry := prometheus.NewRegistry()
	b := newBuffer(NewMetrics(registry))
	huge := visitor.Visit{Agent: make([]byte, 30_000), Referrer: make([]byte, 30_000)}
	const sent, largest = 120_000, captureBytes + visitor.MaxAgent + maxReferrer
	held := func() (clicks, size int) {
		for i := range b.lanes {
			size += b.lanes[i].size()
			for _, c := range b.lanes[i].list {
				if c.route != nil {
					clicks++
				}
			}
		}
		return clicks, size
	}
	for i := range uint64(sent) {
		b.Unknown(i, 1, []byte("typo"), huge, 1)
	}
	_, size := held()
	equal(t, "unknown names taking half", size >= bufferBytes/2 && size < bufferBytes/2+len(b.lanes)*largest, true)
	for i := range uint64(sent) {
		b.Click(i, menu, huge, 1)
	}
	clicks, size := held()
	equal(t, "the buffer being just full", size >= bufferBytes && size < bufferBytes+len(b.lanes)*largest, true)
	equal(t, "the drops", drops(t, registry, bufferFull), sent-clicks)
	b.lanes[0].swap(captures{})
	b.Click(0, menu, huge, 1)
	equal(t, "the clicks in an emptied lane", len(b.lanes[0].list), 1)
}

func TestSpoolIsBoundedAndSurvivesARestart(t *testing.T) {
	t.Parallel()
	dir, entries := t.TempDir(), entriesOf(repeated(3, linkNumber(1), noon, 0, ""))
	s, err := openSpool(dir, 12*blockSize)
	must(t, err)
	for i := range link.Time(12) {
		must(t, s.add(entries, 3, 100+i))
	}
	equal(t, "the spool being full", errors.Is(s.add(entries, 3, 200), errSpoolFull), true)
	s.remove(s.first(1)[0])
	must(t, s.add(entries, 3, 300))
	for _, name := range []string{"1-1-1-1.clicks.tmp", "1-1-1-1.clicks.bak", "notes.txt"} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte("x"), 0o600))
	}

	again, err := openSpool(dir, 12*blockSize)
	must(t, err)
	equal(t, "the batches, in order", again.first(100), s.first(100))
	equal(t, "the size and the oldest click", [2]int64{again.size(), int64(again.oldest())}, [2]int64{12 * blockSize, 101})
	equal(t, "the spool's id being new", again.next.Spool != s.next.Spool, true)
	equal(t, "the spool being still full", errors.Is(again.add(entries, 3, 400), errSpoolFull), true)
	for _, f := range again.first(100) {
		again.remove(f)
	}
	left, err := filepath.Glob(filepath.Join(dir, "*"))
	must(t, err)
	equal(t, "the files that are left", left, []string{filepath.Join(dir, "1-1-1-1.clicks.bak"), filepath.Join(dir, "notes.txt")})
	equal(t, "the size of an empty spool", again.size(), 0)
}

func TestVisitsBecomeStatistics(t *testing.T) {
	t.Parallel()
	r, dir := newRig(t, time.Now()), t.TempDir()
	recorder, err := NewRecorder(dir, 1<<30, visitor.Atlas{}, NewMetrics(prometheus.NewRegistry()))
	must(t, err)
	now := link.At(r.now)
	robot, prefetch := person, person
	robot.Agent, prefetch.Automatic = []byte("curl/8.5.0"), true
	var visitors sync.WaitGroup
	for connection := range uint64(4) {
		visitors.Go(func() {
			for range 2000 {
				for _, v := range []visitor.Visit{person, robot, prefetch} {
					recorder.Click(connection, menu, v, now)
					recorder.Unknown(connection, 1, []byte("mneu"), v, now)
				}
			}
		})
	}
	visitors.Wait()
	for i := range 3 * maxUnknownNames {
		recorder.Unknown(0, 1, fmt.Append(nil, "scan", i), person, now)
	}
	recorder.Close()
	for _, f := range recorder.spool.first(1000) {
		data, err := os.ReadFile(recorder.spool.path(f))
		must(t, err)
		for _, private := range [][]byte{person.Address.AsSlice(), []byte(person.Address.String()), []byte("private"), []byte("Mozilla")} {
			equal(t, fmt.Sprintf("the spool holding %q", private), bytes.Contains(data, private), false)
		}
	}
	must(t, NewWorker(r.Ledger, recorder).Drain(t.Context()))
	equal(t, "the spool's size", recorder.SpoolBytes(), 0)

	s := r.linkStats(RefOf(menu), Query{})
	equal(t, "clicks, bots and visitors", [3]int64{s.Clicks, s.Bots, s.Visitors}, [3]int64{8000, 16000, 1})
	equal(t, "the breakdowns", fmt.Sprint(s.Countries, s.Cities, s.Devices, s.Browsers, s.Systems, s.Referrers),
		"[{GB  8000}] [] [{desktop  8000}] [{Firefox  8000}] [{Linux  8000}] [{example.org  8000}]")
	equal(t, "the workspace's clicks", r.workspaceStats(Query{}).Clicks, 8000)
	unknown, err := r.UnknownNames(t.Context(), []link.ID{1}, r.period(Query{}), 10_000)
	must(t, err)
	equal(t, "the first unknown name", unknown[0], Leader{LinkRef{Domain: 1, Name: "mneu"}, 8000})
	equal(t, "the number of unknown names", len(unknown), limits[target])
}
