package click

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"hop/internal/link"
	"hop/internal/store"
)

// These bytes are in users' databases and spools. A change needs a new format byte.
const (
	pinnedPerson = "\x01\x03\x00GB" + "\x02\x0a\x01GB/London" + "\x03\x07\x02mobile" + "\x04\x07\x03Safari" +
		"\x05\x04\x04iOS" + "\x06\x05\x05t.co" + "\x07\x0b\x06g 1 1 menu"
	pinnedRobot = "\x17" + "\x00\x00\x00\x00\x00\x00\x07"
	pinnedSheet = "\x01\x07" + "\x80\xa6\x1d" + "\x04\x03\x02\x01" + pinnedPerson + pinnedRobot
	pinnedChunk = "\x02\x07" + "\x80\xa6\x1d" + pinnedPerson + pinnedRobot
	pinnedTally = "\x03" + "\x03\x00\x01\x01" + "\x44" + "\x03\x00GB\x01\x00" + "\x0a\x01GB/London\x01\x00" + "\x07\x02mobile\x01\x00" +
		"\x07\x03Safari\x01\x00" + "\x04\x04iOS\x01\x00" + "\x05\x05t.co\x01\x00" + "\x0b\x06g 1 1 menu\x01\x00" + "\x04\x04\x03\x02\x01"
	pinnedBatch = "\x04\xac\x02\x09" + "\x01\x02\x4e" + pinnedSheet + "\x94\x72\x44\x41"
)

var pinnedLink = LinkRef{16, 1, 1, "menu"}

func TestStoredFormatsArePinned(t *testing.T) {
	t.Parallel()
	quoted := func(what string, got []byte, want string) {
		t.Helper()
		if string(got) != want {
			t.Errorf("%s is\n%q, want\n%q", what, got, want)
		}
	}
	entries := entriesOf([]event{
		{pinnedLink, Click{link.Time(120_000).UTC(), false, "GB", "London", "mobile", "Safari", "iOS", "t.co", false, "", ""}, 0x01020304},
		{pinnedLink, Click{Time: link.Time(119_995).UTC(), Bot: true}, 0},
	})
	quoted("a sheet", entries[0].Data, pinnedSheet)
	quoted("a batch", batch{store.BatchID{Spool: 300, Sequence: 9}, entries}.encode(), pinnedBatch)

	s := newSheets(nil)
	clicks, err := s.decode(nil, []byte(pinnedSheet))
	must(t, err)
	quoted("a chunk of the log", s.encode(sheetWithoutVisitors, clicks), pinnedChunk)
	tally, err := (&tallier{counts: counts{values: s.values}}).merge(store.Day, nil, appendRuns(nil, clicks))
	must(t, err)
	quoted("a tally", tally, pinnedTally)

	var set visitorSet
	set.becomeSketch()
	set.add(0x0021_0000)
	quoted("a sketch", set.appendTo(nil), "\x00\x00\x04"+string(make([]byte, 4093)))

	equal(t, "the subjects", []store.Subject{LinkRef{ID: 2083, Name: "Menu"}.subject(), workspaceSubject(3, 12), unknownSubject(12)},
		[]store.Subject{{ID: 2<<48 | 2083, Name: "menu"}, {ID: 3, Name: "/12"}, {ID: 12, Name: "/unknown"}})
}

func TestSheetsRoundTrip(t *testing.T) {
	t.Parallel()
	spell := func(s *sheets, clicks []click) (lines []string) {
		for _, c := range clicks {
			line := fmt.Sprint(c.at, c.bot, c.visitor)
			for _, id := range c.values {
				line += fmt.Sprintf(" %q", s.keys[id])
			}
			lines = append(lines, line)
		}
		return lines
	}
	rapid.Check(t, func(t *rapid.T) {
		writer, reader := newSheets(nil), newSheets(nil)
		// Nothing of one sheet may be left over in the next.
		for _, format := range []byte{sheetWithVisitors, sheetWithoutVisitors, sheetWithVisitors} {
			clicks := make([]click, rapid.IntRange(0, 60).Draw(t, "clicks"))
			for i := range clicks {
				c := &clicks[i]
				c.at, c.bot = link.Time(rapid.Int64Range(0, 1<<44).Draw(t, "at")), rapid.Bool().Draw(t, "bot")
				if format == sheetWithVisitors && !c.bot {
					c.visitor = rapid.Uint32().Draw(t, "visitor")
				}
				for d := range dimensions {
					if n := rapid.IntRange(0, 300).Draw(t, "name"); n > 0 {
						c.values[d] = writer.of(d, fmt.Sprintf("%*d", n, n))
					}
				}
			}
			got, err := reader.decode(nil, writer.encode(format, clicks))
			must(t, err)
			equal(t, "the clicks", spell(reader, got), spell(writer, clicks))
		}
	})
}

func TestBatchesAndRefsRoundTrip(t *testing.T) {
	t.Parallel()
	number := rapid.Int64Min(0)
	entry := rapid.Custom(func(t *rapid.T) store.JournalEntry {
		return store.JournalEntry{Part: number.Draw(t, "part"), Clicks: number.Draw(t, "clicks"), Data: rapid.SliceOfN(rapid.Byte(), 1, 200).Draw(t, "data")}
	})
	rapid.Check(t, func(t *rapid.T) {
		b := batch{store.BatchID{Spool: number.Draw(t, "spool"), Sequence: number.Draw(t, "sequence")}, rapid.SliceOfN(entry, 1, 5).Draw(t, "entries")}
		got, err := parseBatch(b.encode())
		must(t, err)
		equal(t, "the batch", got, b)
		ref := LinkRef{number.Draw(t, "id"), number.Draw(t, "workspace"), number.Draw(t, "domain"), rapid.String().Draw(t, "name")}
		equal(t, "the link", parseRef(string(ref.appendKey(nil)[1:])), ref)
	})
}

// damages returns data cut short at each byte, and with each bit flipped.
func damages(data string) (all [][]byte) {
	for i := range len(data) {
		all = append(all, []byte(data[:i]))
		for bit := range 8 {
			flipped := []byte(data)
			flipped[i] ^= 1 << bit
			all = append(all, flipped)
		}
	}
	return all
}

func TestEveryDamageToABatchIsNoticed(t *testing.T) {
	t.Parallel()
	for _, data := range damages(pinnedBatch) {
		if _, err := parseBatch(data); !errors.Is(err, errDamaged) {
			t.Errorf("%q gives %v", data, err)
		}
	}
}

// Rows have no checksum, so damage may pass for other clicks. It must not crash the server.
func TestDamagedRowsNeverPanic(t *testing.T) {
	t.Parallel()
	period, err := ParsePeriod(Query{From: "1970-01-01", To: "1970-01-01", Interval: "hour"}, instant("2024-01-01T00:00:00Z"))
	must(t, err)
	for _, data := range slices.Concat(damages(pinnedSheet), damages(pinnedChunk), damages(pinnedTally), [][]byte{[]byte("\x01\x00\x05")}) {
		r := newReport(period)
		tallier := tallier{counts: counts{values: r.values}}
		if piles, err := workspacePiles(r.sheets, []store.JournalEntry{{Clicks: 2, Data: data}}); err == nil {
			for _, p := range split(piles, store.Quarter) {
				_, _ = tallier.merge(store.Quarter, nil, p.runs)
			}
			r.addClicks(r.decoded)
		}
		_, _ = tallier.merge(store.Day, data, nil)
		_ = r.addTally(store.Day, store.Rollup{Data: data}, func(store.Bucket) {})
		r.stats()
	}
}

func TestDamagedRowsAreErrors(t *testing.T) {
	t.Parallel()
	for what, data := range map[string]string{
		"nothing": "", "another format": "\x09\x07", "too many dimensions": "\x01\x0a", "half a click": pinnedSheet[:20],
		"a value that was never named": "\x02\x01\x00\x05", "an unknown dimension": "\x02\x01\x00\x01\x01\x09",
		"a time before 1970": "\x02\x00\x06", "an endless number": "\x02\x00\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff",
	} {
		if _, err := newSheets(nil).decode(nil, []byte(data)); !errors.Is(err, errDamaged) {
			t.Errorf("a sheet with %s gives %v", what, err)
		}
	}
	for what, data := range map[string]string{
		"half of it": pinnedTally[:30], "a slot past the day": "\x03\x03\x60\x01\x01\x00\x00", "half a name": "\x03\x00\x02\x05\x00\x00",
	} {
		if _, err := (&tallier{counts: counts{values: newValues()}}).merge(store.Day, []byte(data), nil); !errors.Is(err, errDamaged) {
			t.Errorf("a tally with %s gives %v", what, err)
		}
	}
}
