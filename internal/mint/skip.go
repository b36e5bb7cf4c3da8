package mint

import (
	"errors"
	"fmt"
	"time"

	"hop/internal/link"
)

const (
	// TopRate is more links a second than hop can create on SQLite.
	TopRate = 200_000
	// skipMargin covers clocks that disagree, and the blocks that nodes held.
	skipMargin = 2 * link.ClockSlack
	// lastSkippedID keeps ids below 2^48, which statistics need, with 2^40 to spare.
	lastSkippedID = 1<<48/link.Slices - 1<<40
)

// Why Skip can refuse.
var (
	ErrClock = errors.New("this machine's clock is behind")
	ErrNoIDs = errors.New("skipping that far would use up the ids of links")
)

func idCounter(region int) string           { return fmt.Sprintf("id/%d", region) }
func codeCounter(region, length int) string { return fmt.Sprintf("code/%d/%d", region, length) }

// Counters has the first number of each counter that has not been leased. An absent one is at zero.
type Counters map[string]int64

// Mark says that no counter was further than this at some time.
type Mark struct {
	At       time.Time `json:"at"`
	Counters Counters  `json:"counters"`
}

// Skip returns counters beyond every number that can have been used since a
// backup, at up to rate links a second, in any region and for any length.
//
// The result grows with the clock faster than a server can mint, so restoring a
// backup again leads past all that followed its earlier restores. It does not lead
// past the restore of an older backup, which skipped further: that takes a mark
// among later. Marks from before the backup are ignored, because the backup
// either descends from them or shows that they were never served.
func Skip(now time.Time, rate int64, backup Mark, later ...Mark) (Counters, error) {
	skipped := Counters{}
	for _, mark := range append([]Mark{backup}, later...) {
		if mark.At.Before(backup.At.Add(-skipMargin)) {
			continue
		}
		if mark.At.After(now.Add(link.ClockSlack)) {
			return nil, fmt.Errorf("%w: it shows %s, and the data is from %s", ErrClock, now.UTC().Format(time.RFC3339), mark.At.UTC().Format(time.RFC3339))
		}
		links := float64(rate) * (now.Sub(mark.At).Seconds() + skipMargin.Seconds())
		for region := range link.Slices {
			if float64(mark.Counters[idCounter(region)])+links > lastSkippedID {
				return nil, ErrNoIDs
			}
			// However low the rate, a node that was started once took two blocks.
			pass := func(counter string, numbers, block int64) {
				skipped[counter] = max(skipped[counter], mark.Counters[counter]+numbers+2*block)
			}
			pass(idCounter(region), int64(links), idBlock)
			for length := MinLength; length <= MaxLength; length++ {
				pass(codeCounter(region, length), int64(links)*link.Slices, codeBlock)
			}
		}
	}
	return skipped, nil
}

// Shortest returns the least length of which every region has codes left.
func (c Counters) Shortest() int {
	length := MinLength
	for region := range link.Slices {
		for length < MaxLength && uint64(c[codeCounter(region, length)]) >= newPermutation(Key{}, length).size() {
			length++
		}
	}
	return length
}
