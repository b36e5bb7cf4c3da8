package transfer

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"hop/internal/link"
	"hop/internal/manage"
)

// remoteLink is a shortener's link on its way to being a Row.
type remoteLink struct {
	manage.Record
	// id tells it from the shortener's other links, and names it in messages.
	id    string
	fault string
	notes []string
	// complete, if set, gets what the listing lacks.
	complete func(context.Context) error
}

// readLinks decodes each link by itself, so that a bad one is a fault of its row only.
func readLinks[T any](items []json.RawMessage, read func(*T, *remoteLink)) []*remoteLink {
	links := make([]*remoteLink, len(items))
	for i, item := range items {
		var given T
		l := &remoteLink{}
		if err := json.Unmarshal(item, &given); err != nil {
			l.fault = fmt.Sprintf("this cannot be read: %.200s", strings.TrimPrefix(err.Error(), "json: "))
		} else if read(&given, l); l.Code == "" {
			l.fault = "this has no code"
		}
		if l.id = strings.TrimPrefix(l.Domain+"/"+l.Code, "/"); l.fault != "" {
			l.id, l.complete = string(item), nil
		}
		links[i] = l
	}
	return links
}

func (l *remoteLink) note(format string, args ...any) {
	l.notes = append(l.notes, fmt.Sprintf(format, args...))
}

// restrict records what has kept visitors out and cannot be carried over.
func (l *remoteLink) restrict(what string) {
	if !strings.Contains(l.Restriction, what) {
		l.Restriction = strings.TrimPrefix(l.Restriction+" and "+what, " and ")
	}
}

func (l *remoteLink) row(number int) Row {
	if l.fault != "" {
		return Row{Line: number, Fault: fmt.Sprintf("%.200s: %s", l.id, l.fault)}
	}
	l.fitTexts()
	l.fitTimes()
	row := Row{Line: number, Records: []manage.Record{l.Record}}
	for _, note := range l.notes {
		row.Notes = append(row.Notes, fmt.Sprintf("%.200s: %s", l.id, note))
	}
	return row
}

// fitTexts keeps a title or a tag from having the link refused.
func (l *remoteLink) fitTexts() {
	if _, err := link.ParseTitle(l.Title); err != nil {
		l.Title = fmt.Sprintf("%.*s", link.MaxTitle, strings.ReplaceAll(l.Title, "\x00", ""))
		l.note("its title is cut short (%v)", err)
	}
	var kept []string
	for _, tag := range l.Tags {
		if _, err := link.ParseTags(append(kept, tag)); err != nil {
			l.note("the tag %.40q is left out (%v)", tag, err)
		} else {
			kept = append(kept, tag)
		}
	}
	l.Tags = kept
}

// fitTimes takes out the times that hop refuses, without opening a link that was shut.
func (l *remoteLink) fitTimes() {
	drop := func(t **time.Time) (was time.Time, dropped bool) {
		if _, err := link.ParseTime("", *t); err != nil {
			was, dropped, *t = **t, true, nil
		}
		return was, dropped
	}
	drop(&l.UpdatedAt)
	if _, dropped := drop(&l.CreatedAt); dropped {
		l.note("its date is out of range, so it has today's")
	}
	if start, dropped := drop(&l.StartsAt); dropped && start.After(time.Now()) {
		l.restrict("a start in " + start.Format("2006"))
	}
	if end, dropped := drop(&l.ExpiresAt); dropped && end.Before(time.Now()) {
		l.restrict("an expiry in " + end.Format("2006"))
	}
	if l.StartsAt != nil && l.ExpiresAt != nil && !l.StartsAt.Before(*l.ExpiresAt) {
		l.StartsAt = nil
		l.restrict("a start after its expiry")
	}
}

// scalar is a JSON string, number or boolean, as text. Which of them a
// shortener sends depends on its version and its database. null is "".
type scalar string

// UnmarshalJSON implements json.Unmarshaler.
func (s *scalar) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(s)) != nil {
		*s = scalar(data)
	}
	return nil
}

// time takes one without a zone to be in UTC.
func (s scalar) time() (*time.Time, error) {
	return (&dateReader{zone: time.UTC}).read(s.cell())
}

// cell spells nothing as 0, which is no time, no clicks and false.
func (s scalar) cell() string { return cmp.Or(string(s), "0") }

// isSet takes whatever is not plainly false to be true.
func (s scalar) isSet() bool {
	set, err := readFlag(s.cell())
	return set || err != nil
}

// setHistory notes a date or a total that cannot be read.
func (l *remoteLink) setHistory(createdAt, total scalar) {
	var err error
	if l.CreatedAt, err = createdAt.time(); err != nil {
		l.note("its date, %.40q, cannot be read, so it has today's", createdAt)
	}
	if l.Clicks, err = readCount(total.cell()); err != nil {
		l.note("its clicks are left out: %v", err)
	}
}

// setDomain uses the host of the link's short URL, which names the default domain too.
func (l *remoteLink) setDomain(named *string, address string) {
	host, _ := link.SplitShortURL(address)
	l.Domain = cmp.Or(*cmp.Or(named, new(string)), host)
}

// pageOf fails unless the answer had a total, which shows that it is the product's list.
func (c *remoteClient) pageOf(links []*remoteLink, total scalar) (remotePage, error) {
	n, err := readCount(string(total))
	if err != nil || total == "" {
		return remotePage{}, c.wrongProduct(errNoList)
	}
	return remotePage{links, int(n)}, nil
}
