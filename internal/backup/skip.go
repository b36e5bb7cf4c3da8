package backup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"hop/internal/datadir"
	"hop/internal/mint"
	"hop/internal/store"
)

// Gap bounds what an installation can have issued that its backup does not know of.
type Gap struct {
	// Since is no later than the backup.
	Since time.Time
	// Rate is the most links that were created in a second.
	Rate int64
}

// Skipped is how a restore has moved the counters.
type Skipped struct {
	Gap
	mint.Mark
	// Shortest is the least length that codes can now have, if that has grown.
	Shortest int
}

// skip moves on from a backup's counters, and from any later marks.
func (s *Skipped) skip(backup mint.Counters, later ...mint.Mark) (_ map[string]int64, err error) {
	s.At = time.Now()
	s.Counters, err = mint.Skip(s.At, s.Rate, mint.Mark{At: s.Since, Counters: backup}, later...)
	switch {
	case errors.Is(err, mint.ErrClock):
		return nil, fmt.Errorf("%w; set the clock or, if the other one was wrong, give the backup's true time with --since", err)
	case errors.Is(err, mint.ErrNoIDs):
		return nil, fmt.Errorf("%w; give the most links that you have ever created in a second with --rate, such as --rate 1000", err)
	case s.Counters.Shortest() > backup.Shortest():
		s.Shortest = s.Counters.Shortest()
	}
	return s.Counters, err
}

// AfterPostgres is the step between restoring a PostgreSQL database and starting nodes on it.
func AfterPostgres(ctx context.Context, url string, gap Gap) (Skipped, error) {
	s := Skipped{Gap: gap}
	err := store.ReopenPostgres(ctx, url, func(l store.Lineage) (map[string]int64, error) { return s.skip(l.Counters) })
	return s, err
}

// A note is a file beside the backups with the mark of an installation's last
// restore. It outlasts the loss of the folder that was restored into.
type note string

func noteFor(backup, installation string) note {
	return note(filepath.Join(filepath.Dir(backup), "hop-restored-"+installation+".json"))
}

// read returns the zero Mark if there is no note.
func (n note) read() (mark mint.Mark, err error) {
	text, err := os.ReadFile(string(n))
	if err == nil {
		err = json.Unmarshal(text, &mark)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return mark, fmt.Errorf("cannot read %s, the note of an earlier restore (%w); delete it, and give the time of the oldest backup that was ever restored with --since", n, err)
	}
	return mark, nil
}

func (n note) write(mark mint.Mark) error {
	text, err := json.Marshal(mark)
	if err != nil {
		return err
	}
	return datadir.WriteFile(string(n), text)
}
