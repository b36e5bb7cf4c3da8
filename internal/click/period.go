package click

import (
	"cmp"
	"strings"
	"time"
	_ "time/tzdata" // for machines without a zone database

	"hop/internal/link"
	"hop/internal/store"
)

// MaxBuckets is the longest series.
const MaxBuckets = 10_000

// Query asks for statistics, in a user's words. Every field may be empty.
type Query struct {
	From     string `query:"from" json:"from,omitempty" doc:"RFC 3339, or a date, which means the start of that day in tz. The default is 30 days, 48 hours or 60 minutes before to, by interval."`
	To       string `query:"to" json:"to,omitempty" doc:"RFC 3339, not included; or a date, included whole. The default is now."`
	Interval string `query:"interval" json:"interval,omitempty" doc:"minute, hour or day (the default)."`
	TZ       string `query:"tz" json:"tz,omitempty" doc:"An IANA time zone such as Europe/Paris. The default is UTC."`
}

// Period is a checked Query.
type Period struct {
	// from and to are minutes, and to is not included.
	from, to int64
	interval string
	zone     *time.Location
	// starts has the first minute of each bucket of the series.
	starts []int64
}

// ParseZone returns the IANA time zone with the given name, or UTC for none.
func ParseZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return nil, link.Errorf(link.Invalid, "tz", "%.64q is not a time zone; use an IANA name such as Europe/Paris or UTC", name)
	}
	return zone, nil
}

// ParsePeriod widens a range to what roll-ups can tell: whole minutes within
// the last two days, and whole quarter hours before.
func ParsePeriod(q Query, now time.Time) (p Period, err error) {
	p.interval = cmp.Or(q.Interval, "day")
	buckets, ok := map[string]int{"minute": 60, "hour": 48, "day": 30}[p.interval]
	if !ok {
		return p, link.Errorf(link.Invalid, "interval", "%.64q is not an interval; use minute, hour or day", q.Interval)
	}
	if p.zone, err = ParseZone(q.TZ); err != nil {
		return p, err
	}
	from, to, err := parseRange(q, p.zone)
	if err != nil {
		return p, err
	}
	if to.IsZero() {
		to = now.Truncate(time.Minute).Add(time.Minute)
	}
	// In some zone such a range would end in a year that RFC 3339 cannot write.
	if to.Year() >= 9999 {
		return p, link.Errorf(link.Invalid, "to", "to must be before the year 9999; leave it out to mean now")
	}
	if from.IsZero() {
		from = to
		for range buckets {
			from = p.bucketOf(from.Add(-time.Millisecond))
		}
	}
	if !from.Before(to) {
		return p, link.Errorf(link.Invalid, "from", "from must be before to, which is %s", to.In(p.zone).Format(time.RFC3339))
	}
	precision := func(t time.Time) int64 {
		if now.Sub(t) > minuteHistory {
			return store.Quarter
		}
		return store.Minute
	}
	p.from = startOf(minuteOf(link.At(from)), precision(from))
	p.to = startOf(minuteOf(link.At(to.Add(-time.Nanosecond))), precision(to)) + precision(to)
	for t := p.bucketOf(timeOf(p.from).UTC()); minuteOf(link.At(t)) < p.to; t = p.bucketAfter(t) {
		if p.starts = append(p.starts, minuteOf(link.At(t))); len(p.starts) > MaxBuckets {
			return p, link.Errorf(link.Invalid, "interval",
				"this range has too many buckets: more than %d %ss; shorten it, or choose a longer interval", MaxBuckets, p.interval)
		}
	}
	return p, nil
}

// parseRange returns a zero time for an end that is not given.
func parseRange(q Query, zone *time.Location) (from, to time.Time, err error) {
	if from, err = parseInstant("from", q.From, 0, zone); err == nil {
		to, err = parseInstant("to", q.To, 1, zone)
	}
	return from, to, err
}

// parseInstant reads a time, or a date, which it moves on by the given days.
func parseInstant(field, text string, days int, zone *time.Location) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	// An offset's + arrives as a space when a client has not escaped it.
	t, err := time.Parse(time.RFC3339, strings.ReplaceAll(text, " ", "+"))
	if date, dateErr := time.Parse(time.DateOnly, text); dateErr == nil {
		t, err = midnight(date.AddDate(0, 0, days), zone), nil
	}
	if err != nil || t.Year() < 1970 {
		return t, link.Errorf(link.Invalid, field, "%.64q is not a time from 1970 on; write 2030-06-01 or 2030-06-01T09:00:00Z", text)
	}
	return t, nil
}

// midnight returns the first instant of a date in a zone. Where clocks change
// at midnight, 00:00 may be skipped or come twice.
func midnight(date time.Time, zone *time.Location) time.Time {
	year, month, day := date.Date()
	t := time.Date(year, month, day, 0, 0, 0, 0, zone)
	start, end := t.ZoneBounds()
	switch {
	case t.Day() != day && t.Hour() != 0:
		return end
	case t.Day() == day && t.Sub(start) < 3*time.Hour && start.Add(-time.Second).Day() == day:
		before := start.Add(-time.Second)
		return start.Add(-time.Duration(before.Hour()*3600+before.Minute()*60+before.Second()+1) * time.Second)
	}
	return t
}

// bucketOf returns the start of the bucket that t falls in.
func (p Period) bucketOf(t time.Time) time.Time {
	t = t.Truncate(time.Minute).In(p.zone)
	switch p.interval {
	case "day":
		return midnight(t, p.zone)
	case "hour":
		// Where clocks change by half an hour, an hour starts at the change.
		// ZoneBounds alone would not do: it may report a new year as a change.
		hour := t.Add(-time.Duration(t.Minute()) * time.Minute)
		if hour.Minute() != 0 {
			hour, _ = t.ZoneBounds()
		}
		return hour
	}
	return t
}

func (p Period) bucketAfter(start time.Time) time.Time {
	step := map[string]time.Duration{"minute": time.Minute, "hour": 30 * time.Minute, "day": 13 * time.Hour}[p.interval]
	for t := start.Add(step); ; t = t.Add(step) {
		if next := p.bucketOf(t); next.After(start) {
			return next
		}
	}
}

func (p Period) timeAt(minute int64) time.Time { return timeOf(minute).UTC().In(p.zone) }
