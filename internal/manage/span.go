package manage

import (
	"time"

	"hop/internal/link"
)

const (
	// MaxOffset is the last position at which a Span can start.
	MaxOffset = 1_000_000
	// MaxSpan is the most tags or clicks in a Span. Links have MaxPage.
	MaxSpan = 10_000
)

// Span asks for a part of a list by position, for clients that page by number.
// Unlike a Page it costs more the further it lies, and shifts as the list changes.
type Span struct{ Offset, Limit int }

// Counted is a Span of a list, and the list's length.
type Counted[T any] struct {
	Items []T
	Total int
}

func (p Span) end() int { return p.Offset + p.Limit }

func (p Span) check(longest int) error {
	if p.Limit < 1 || p.Limit > longest {
		return link.Errorf(link.Invalid, "limit", "the limit must be from 1 to %d", longest)
	}
	if p.Offset < 0 || p.Offset > MaxOffset {
		return link.Errorf(link.Invalid, "page", "a page starts within the first %d items; narrow the list by date", MaxOffset)
	}
	return nil
}

func cut[T any](all []T, p Span) Counted[T] {
	return Counted[T]{all[min(p.Offset, len(all)):min(p.end(), len(all))], len(all)}
}

// Dates is a stretch of time without its end. A zero time leaves that side open.
type Dates struct{ From, To time.Time }

func (d Dates) has(t time.Time) bool { return !t.Before(d.From) && (d.To.IsZero() || t.Before(d.To)) }

// directed turns an ascending comparison round if need be.
func directed[T any](ascending bool, compare func(a, b T) int) func(a, b T) int {
	if ascending {
		return compare
	}
	return func(a, b T) int { return compare(b, a) }
}
