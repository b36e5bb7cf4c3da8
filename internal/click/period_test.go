package click

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"hop/internal/link"
)

func TestPeriods(t *testing.T) {
	t.Parallel()
	now := instant("2024-11-20T12:34:56Z")
	const la = "America/Los_Angeles"
	for q, want := range map[Query]string{
		{}:                                       "2024-10-22T00:00:00Z 2024-11-20T12:35:00Z 30",
		{Interval: "hour"}:                       "2024-11-18T13:00:00Z 2024-11-20T12:35:00Z 48",
		{Interval: "minute"}:                     "2024-11-20T11:35:00Z 2024-11-20T12:35:00Z 60",
		{TZ: "Asia/Kathmandu"}:                   "2024-10-22T00:00:00+05:45 2024-11-20T18:20:00+05:45 30",
		{"2024-03-10", "2024-03-10", "hour", la}: "2024-03-10T00:00:00-08:00 2024-03-11T00:00:00-07:00 23",
		{"2024-11-03", "2024-11-03", "hour", la}: "2024-11-03T00:00:00-07:00 2024-11-04T00:00:00-08:00 25",
		{"2018-11-04", "2018-11-04", "hour", "America/Sao_Paulo"}: "2018-11-04T01:00:00-02:00 2018-11-05T00:00:00-02:00 23",
		{"2024-11-03", "2024-11-03", "hour", "America/Havana"}:    "2024-11-03T00:00:00-04:00 2024-11-04T00:00:00-05:00 25",
		// Samoa had no 30 December.
		{"2011-12-29", "2011-12-31", "day", "Pacific/Apia"}: "2011-12-29T00:00:00-10:00 2012-01-01T00:00:00+14:00 2",
		// Where a zone's table has ended, Go reports each new year as a change of the clocks.
		{"2040-01-01", "2040-01-01", "hour", "Australia/Adelaide"}:     "2040-01-01T00:00:00+10:30 2040-01-02T00:00:00+10:30 24",
		{"2024-06-01T09:07:00 02:00", "2024-06-01T07:31:00Z", "", ""}:  "2024-06-01T07:00:00Z 2024-06-01T07:45:00Z 1",
		{"2024-11-20T09:07:30Z", "2024-11-20T09:09:01Z", "minute", ""}: "2024-11-20T09:07:00Z 2024-11-20T09:10:00Z 3",
		{"2024-11-19T00:00:00Z", "2024-11-25T22:40:00Z", "minute", ""}: "2024-11-19T00:00:00Z 2024-11-25T22:40:00Z 10000",
	} {
		p, err := ParsePeriod(q, now)
		if err != nil {
			t.Errorf("%+v gives %v", q, err)
		} else if got := fmt.Sprint(p.timeAt(p.from).Format(time.RFC3339), " ", p.timeAt(p.to).Format(time.RFC3339), " ", len(p.starts)); got != want {
			t.Errorf("%+v gives %s, want %s", q, got, want)
		}
	}
}

func TestBadPeriodsSayWhatIsWrong(t *testing.T) {
	t.Parallel()
	for q, want := range map[Query]string{
		{Interval: "week"}:                     `interval: "week" is not an interval`,
		{TZ: "Mars/Olympus"}:                   `tz: "Mars/Olympus" is not a time zone`,
		{TZ: "Local"}:                          `tz: "Local" is not a time zone`,
		{TZ: "../UTC"}:                         `tz: "../UTC" is not a time zone`,
		{TZ: "America"}:                        `tz: "America" is not a time zone`,
		{From: "yesterday"}:                    `from: "yesterday" is not a time`,
		{From: "1969-12-31"}:                   `from: "1969-12-31" is not a time from 1970 on`,
		{To: "2024-02-30"}:                     `to: "2024-02-30" is not a time`,
		{To: "2024-06-01T09:00:00"}:            `to: "2024-06-01T09:00:00" is not a time`,
		{To: "9999-12-31"}:                     "to: to must be before the year 9999",
		{From: "2024-06-02", To: "2024-06-01"}: "from: from must be before to",
		{From: "2030-01-01"}:                   "from: from must be before to",
		{From: "1970-01-01"}:                   "interval: this range has too many buckets",
		{"2024-11-19T00:00:00Z", "2024-11-25T22:41:00Z", "minute", ""}: "interval: this range has too many buckets: more than 10000 minutes",
	} {
		_, err := ParsePeriod(q, instant("2024-11-20T12:34:56Z"))
		if e, ok := errors.AsType[*link.Error](err); !ok || e.Kind != link.Invalid || !strings.HasPrefix(e.Field+": "+e.Detail, want) {
			t.Errorf("%+v gives %v, want %s", q, err, want)
		}
	}
}
