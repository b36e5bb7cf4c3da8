package click

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"hop/internal/link"
	"hop/internal/store"
)

// Click is a single click. What is not known is empty, and of a robot only the time is.
type Click struct {
	Time     time.Time `json:"time"`
	Bot      bool      `json:"bot"`
	Country  string    `json:"country"`
	City     string    `json:"city"`
	Device   string    `json:"device"`
	Browser  string    `json:"browser"`
	System   string    `json:"system"`
	Referrer string    `json:"referrer"`
	Scan     bool      `json:"scan" doc:"Whether it came from the link's QR code."`
	Rule     string    `json:"rule,omitempty"`
	Variant  string    `json:"variant,omitempty"`
}

// LogQuery asks for single clicks, in a user's words. Every field may be empty.
type LogQuery struct {
	From   string `query:"from" doc:"RFC 3339, or a date, which means the start of that day in tz."`
	To     string `query:"to" doc:"RFC 3339, not included; or a date, included whole."`
	TZ     string `query:"tz" doc:"The IANA time zone of dates and of the answer's times. The default is UTC."`
	Cursor string `query:"cursor" doc:"nextCursor of the page before."`
}

// window is the clicks from one time up to and including another, less the
// first skip of those at that last time.
type window struct {
	from, until link.Time
	skip        int
}

const (
	cursorFormat = "%x.%x"
	// maxSkip is more clicks than a link can get in a millisecond.
	maxSkip = 1 << 20
)

func (l *Ledger) parseWindow(q LogQuery, zone *time.Location) (w window, err error) {
	from, to, err := parseRange(Query{From: q.From, To: q.To}, zone)
	if err != nil {
		return w, err
	}
	now := link.Now()
	// The hour allows for a node whose clock is ahead.
	w = window{from: max(link.At(from), now.Add(-l.LogRetention)), until: now.Add(time.Hour)}
	if !to.IsZero() {
		if !from.Before(to) {
			return w, link.Errorf(link.Invalid, "from", "from must be before to")
		}
		w.until = min(w.until, link.At(to)-1)
	}
	if q.Cursor != "" {
		var at link.Time
		if _, err := fmt.Sscanf(q.Cursor, cursorFormat, &at, &w.skip); err != nil || w.skip < 0 || w.skip > maxSkip {
			return w, link.Errorf(link.Invalid, "cursor", "this is not a cursor; pass nextCursor on unchanged")
		}
		w.until = min(w.until, at)
	}
	return w, nil
}

// Log returns up to limit of a link's single clicks, newest first, and the
// cursor of the next page if there is one.
func (l *Ledger) Log(ctx context.Context, ref LinkRef, q LogQuery, limit int) (page []Click, next string, err error) {
	zone, err := ParseZone(q.TZ)
	if err != nil {
		return nil, "", err
	}
	w, err := l.parseWindow(q, zone)
	if err != nil {
		return nil, "", err
	}
	n := &newest{sheets: newSheets(nil), window: w, size: w.skip + limit + 1}
	if l.LogRetention > 0 {
		if err := l.Store.ReadClicks(ctx, func(tx store.Clicks) error { return n.read(ctx, tx, ref) }); err != nil {
			return nil, "", err
		}
	}
	n.trim()
	clicks := n.clicks
	if len(clicks) == n.size {
		clicks = clicks[:n.size-1]
		last := clicks[len(clicks)-1].at
		next = fmt.Sprintf(cursorFormat, last, len(clicks)-slices.IndexFunc(clicks, func(c click) bool { return c.at == last }))
	}
	page = make([]Click, 0, len(clicks))
	for i, c := range clicks {
		if i >= w.skip || c.at != w.until {
			_, cityName, _ := strings.Cut(n.name(c.values[city]), "/")
			ruleName, variantName, _ := strings.Cut(n.name(c.values[variant]), "\n")
			page = append(page, Click{
				c.at.UTC().In(zone), c.bot, n.name(c.values[country]), cityName,
				n.name(c.values[device]), n.name(c.values[browser]), n.name(c.values[system]), n.name(c.values[referrer]),
				c.values[scan] != 0, ruleName, variantName,
			})
		}
	}
	return page, next, nil
}

// newest keeps the newest clicks of a window, out of chunks that may overlap in time.
type newest struct {
	*sheets
	window
	size   int
	clicks []click
}

func (n *newest) read(ctx context.Context, tx store.Clicks, ref LinkRef) error {
	if err := journaled(ctx, tx, n.sheets, []LinkRef{ref}, func(_ int, clicks []click) { n.add(clicks) }); err != nil {
		return err
	}
	first, found, err := tx.FirstLogDay(ctx)
	// A chunk that holds a click ends within that click's quarter.
	until := timeOf(startOf(minuteOf(n.until), store.Quarter)+store.Quarter) - 1
	wanted := func(lastAt link.Time) bool { return lastAt >= n.from }
	var chunk []click
	for day := startOf(minuteOf(n.until), store.Day); found && err == nil && day >= first && wanted(timeOf(day+store.Day)); day -= store.Day {
		err = tx.Log(ctx, store.Bucket{Subject: ref.subject(), Start: day}, n.until, until, wanted, func(data []byte) (err error) {
			chunk, err = n.decode(chunk[:0], data)
			n.add(chunk)
			return err
		})
	}
	return err
}

func (n *newest) add(clicks []click) {
	for _, c := range clicks {
		if n.from <= c.at && c.at <= n.until {
			n.clicks = append(n.clicks, c)
		}
	}
	if len(n.clicks) >= 2*n.size {
		n.trim()
	}
}

// trim sorts the clicks and keeps size of them. Once there are that many,
// older ones are of no interest. Clicks of one millisecond are ordered by what
// they hold, so that every page agrees on their order.
func (n *newest) trim() {
	slices.SortFunc(n.clicks, func(a, b click) int {
		if a.at != b.at {
			return cmp.Compare(b.at, a.at)
		}
		for d := range dimensions {
			// Only a click in the journal names its link.
			if d != target && a.values[d] != b.values[d] {
				return strings.Compare(n.keys[a.values[d]], n.keys[b.values[d]])
			}
		}
		return 0
	})
	if len(n.clicks) >= n.size {
		n.clicks = n.clicks[:n.size]
		n.from = n.clicks[n.size-1].at
	}
}
