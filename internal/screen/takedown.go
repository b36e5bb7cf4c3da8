package screen

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"hop/internal/link"
)

// pending is the version of a link whose region has not applied its takedown yet.
const pending = math.MaxInt64

// Takedown returns the subject of a ruling on one link: its id, its domain's and its name.
func Takedown(r *link.Route) string { return fmt.Sprint(r.ID, " ", r.Domain, " ", r.Name) }

// ParseTakedown returns the id, and the rest.
func ParseTakedown(subject string) (id link.ID, name string) {
	number, name, _ := strings.Cut(subject, " ")
	id, _ = strconv.ParseInt(number, 10, 64)
	return id, name
}

// TakenDown reports whether a link has a takedown that its region has not applied yet.
func (s *Screen) TakenDown(id link.ID) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.takedowns[id] == pending
}

// HasTakedowns reports whether any link has.
func (s *Screen) HasTakedowns() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, version := range s.takedowns {
		if version == pending {
			return true
		}
	}
	return false
}
