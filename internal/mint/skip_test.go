package mint

import (
	"errors"
	"maps"
	"testing"
	"time"

	"pgregory.net/rapid"

	"hop/internal/link"
)

var newYear = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// history is an installation that is served from one folder at a time.
type history struct {
	now time.Time
	// live is the served folder's counters, and used has the end of all that any folder has leased.
	live, used Counters
	backups    []Mark
}

// serve starts a server, which takes two blocks, and mints at up to half of TopRate.
func (h *history) serve(t *rapid.T) {
	region, length := rapid.IntRange(0, link.Slices-1).Draw(t, "region"), rapid.IntRange(MinLength, MaxLength).Draw(t, "length")
	millis := rapid.Int64Range(400, 86_400_000).Draw(t, "milliseconds")
	links := millis * rapid.Int64Range(0, TopRate/2).Draw(t, "rate") / 1000
	lease := func(counter string, n int64) {
		if h.live[counter] < h.used[counter] {
			t.Fatalf("%s is at %d, and has been used up to %d", counter, h.live[counter], h.used[counter])
		}
		h.live[counter] += n
		h.used[counter] = h.live[counter]
	}
	lease(idCounter(region), links+2*idBlock)
	// Any length from the chosen one on may be the one that has codes left.
	for ; length <= MaxLength; length++ {
		lease(codeCounter(region, length), links*link.Slices*5/4+2*codeBlock)
	}
	h.now = h.now.Add(time.Duration(millis) * time.Millisecond)
}

func (h *history) backUp(*rapid.T) { h.backups = append(h.backups, Mark{h.now, maps.Clone(h.live)}) }

func (h *history) restore(t *rapid.T, clock time.Time, backup Mark, later ...Mark) {
	skipped, err := Skip(clock, TopRate, backup, later...)
	if err != nil {
		t.Fatal(err)
	}
	h.live = skipped
	for counter, used := range h.used {
		if skipped[counter] < used {
			t.Fatalf("the restore puts %s at %d, and it has been used up to %d", counter, skipped[counter], used)
		}
	}
}

func newHistory(t *rapid.T) *history {
	h := &history{now: newYear, live: Counters{}, used: Counters{}}
	h.serve(t)
	h.backUp(t)
	return h
}

func TestOneBackupCanBeRestoredAgainAndAgainWithNothingButTheClock(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := newHistory(t)
		t.Repeat(map[string]func(*rapid.T){"serve": h.serve, "restore": func(t *rapid.T) { h.restore(t, h.now, h.backups[0]) }})
	})
}

func TestBackupsCanBeRestoredInAnyOrderWithAMarkOfTheLastRestore(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := newHistory(t)
		var note Mark
		t.Repeat(map[string]func(*rapid.T){"serve": h.serve, "back up": h.backUp, "restore": func(t *rapid.T) {
			clock := h.now.Add(time.Duration(rapid.Int64Range(-int64(link.ClockSlack), 0).Draw(t, "lag")))
			mark := note
			if rapid.Bool().Draw(t, "the folder is readable") {
				mark = Mark{clock, h.live}
			}
			backup := rapid.SampledFrom(h.backups).Draw(t, "backup")
			h.restore(t, clock, backup, mark)
			note = Mark{clock, maps.Clone(h.live)}
		}})
	})
}

func TestSkipKeepsIDsWithinWhatStatisticsHold(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		backup := Mark{newYear, Counters{idCounter(3): rapid.Int64Range(0, 1<<44).Draw(t, "ids")}}
		age := time.Duration(rapid.Int64Min(0).Draw(t, "age"))
		skipped, err := Skip(newYear.Add(age), rapid.Int64Min(1).Draw(t, "rate"), backup)
		if err != nil && !errors.Is(err, ErrNoIDs) {
			t.Fatal(err)
		}
		for counter, next := range skipped {
			if next <= backup.Counters[counter] {
				t.Fatalf("%s went to %d", counter, next)
			}
		}
		if next := skipped[idCounter(3)]; (next+1<<39)*link.Slices >= 1<<48 {
			t.Fatalf("the ids went to %d", next)
		}
	})
}

func TestSkipRefusesAClockThatIsBehind(t *testing.T) {
	if _, err := Skip(newYear.Add(-61*time.Second), TopRate, Mark{At: newYear}); !errors.Is(err, ErrClock) {
		t.Errorf("the error is %v", err)
	}
}

func TestTheAgeOfABackupDecidesTheShortestCode(t *testing.T) {
	const day = 24 * time.Hour
	for age, want := range map[time.Duration]int{2 * time.Minute: 5, 3 * time.Minute: 6, 4 * time.Hour: 6, 5 * time.Hour: 7, 12 * day: 7, 13 * day: 8, 800 * day: 9} {
		skipped, err := Skip(newYear.Add(age), TopRate, Mark{At: newYear})
		if err != nil || skipped.Shortest() != want {
			t.Errorf("after %v the shortest code has %d characters, want %d: %v", age, skipped.Shortest(), want, err)
		}
	}
}
