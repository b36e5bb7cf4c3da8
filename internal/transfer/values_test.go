package transfer

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestTagsSurviveACell(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tags := rapid.SliceOfN(awkwardText, 0, 4).Draw(t, "tags")
		if got := readTags(writeTags(tags)); !slices.Equal(got, tags) {
			t.Fatalf("%q is written as %q, and read as %q", tags, writeTags(tags), got)
		}
	})
}

func TestTagsInEachSpelling(t *testing.T) {
	for _, cell := range []string{"a b,c", "a b, c,", "a b|c", "a b; c", "a b\nc", `["a b", "c"]`, `['a b', 'c']`} {
		if got := readTags(cell); !slices.Equal(got, []string{"a b", "c"}) {
			t.Errorf("%q gives %q", cell, got)
		}
	}
}

func TestCountsInEachSpelling(t *testing.T) {
	for _, cell := range []string{"1234567", "1,234,567", "1.234.567", "1 234 567", "1\u202f234\u202f567", "1'234'567", "12,34,567", "1234567.0", "1.234.567,00"} {
		if got, err := readCount(cell); got != 1234567 || err != nil {
			t.Errorf("%q gives %d, %v", cell, got, err)
		}
	}
	for _, cell := range []string{"1.5", "1,23", "1.2K", "1.2E+06", "#REF!", "99999999999999999999"} {
		if got, err := readCount(cell); err == nil {
			t.Errorf("%q gives %d, want an error", cell, got)
		}
	}
}

func TestDatesInEachSpelling(t *testing.T) {
	zone := time.FixedZone("", 5*3600+45*60)
	spellings := []struct {
		layout string
		order  DateOrder
		keeps  time.Duration
	}{
		{time.RFC3339, "", time.Second}, {"2006-01-02T15:04:05-0700", "", time.Second}, {time.DateTime, "", time.Second},
		{"2006-01-02 15:04:05.000 -07:00", "", time.Second}, {time.RFC1123Z, "", time.Second}, {"2006/1/2 15:04", "", time.Minute},
		{"Jan 2, 2006 3:04 pm", "", time.Minute}, {"January 2, 2006 at 3:04:05\u202fPM", "", time.Second}, {"2-Jan-06 15:04", "", time.Minute},
		{"1/2/2006 3:04:05 PM", MonthFirst, time.Second}, {"01-02-06 15:04", MonthFirst, time.Minute},
		{"02/01/2006 15:04", DayFirst, time.Minute}, {"2.1.2006, 15:04:05", DayFirst, time.Second},
	}
	rapid.Check(t, func(t *rapid.T) {
		at := time.Unix(rapid.Int64Range(1e9, 3e9).Draw(t, "time"), 0).In(zone)
		check := func(cell string, order DateOrder, want time.Time) {
			if got, err := (&dateReader{order: order, zone: zone}).read(cell); err != nil || !got.Equal(want) {
				t.Fatalf("%q gives %v, %v; want %v", cell, got, err, want)
			}
		}
		s := rapid.SampledFrom(spellings).Draw(t, "spelling")
		check(at.Format(s.layout), s.order, at.Truncate(s.keeps))
		check(at.UTC().Format("2006-01-02 15:04:05 -0700 MST"), "", at)
		check(strconv.FormatInt(at.Unix(), 10), "", at)
		check(strconv.FormatInt(at.UnixMilli(), 10), "", at)
		days := float64(at.Unix()-time.Date(1899, 12, 30, 0, 0, 0, 0, zone).Unix()) / 86400
		check(strconv.FormatFloat(days, 'f', 7, 64), "", at)
	})
}

func TestWhatIsNoDateIsRefused(t *testing.T) {
	for _, cell := range []string{"soon", "2025", "2025-02-30", "31/02/2025", "02/13/2025", "202501311430", "1.7E+09", "2025-01-31 10:00 PST"} {
		if got, err := (&dateReader{order: DayFirst, zone: time.UTC}).read(cell); err == nil {
			t.Errorf("%q gives %v, want an error", cell, got)
		}
	}
}
