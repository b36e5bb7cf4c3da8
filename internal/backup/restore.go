package backup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"hop/internal/datadir"
	"hop/internal/mint"
	"hop/internal/store"
)

// staging is where a backup is unpacked and made ready, within the data folder.
const staging = "restore.tmp"

// replaced is all that belongs to the data in a folder. A log that stayed would corrupt the restored database.
var replaced = []string{
	store.LinksFile + "-wal", store.LinksFile + "-shm", store.LinksFile, store.ClicksFile + "-wal", store.ClicksFile + "-shm", store.ClicksFile,
	spoolFolder, string(datadir.Moving), string(datadir.Moved),
}

// Restored is the outcome of a restore.
type Restored struct {
	Manifest
	Skipped
	// Aside has the data that was replaced, if there was any.
	Aside datadir.Dir
	// Lost is set if that was readable, and of the same installation.
	Lost *store.Losses
	// Unnoted says why no note could be left beside the backup.
	Unnoted error
}

// Restore makes a data folder hold a backup. It moves data that is there aside
// if replace is set, and else refuses. gap.Since matters if it is before the backup's time.
// If it is interrupted, the folder is as it was, or refused by servers until Restore is run again.
func Restore(ctx context.Context, file string, dir datadir.Dir, replace bool, gap Gap) (r Restored, err error) {
	a, err := openArchive(file)
	if err != nil {
		return r, err
	}
	defer a.Close()
	unlock, err := dir.Lock(ctx)
	if err != nil {
		return r, err
	}
	defer unlock()
	if r.Manifest, r.Gap = a.Manifest, gap; gap.Since.IsZero() || a.Time.Before(gap.Since) {
		r.Since = a.Time
	}

	old := dir
	name, resumed := dir.Get(datadir.Restoring)
	if resumed {
		if name != "" {
			r.Aside = datadir.Dir(dir.Path(filepath.Base(name)))
		}
		if err := vacate(dir, r.Aside); err != nil {
			return r, err
		}
		old = r.Aside
	} else if slices.ContainsFunc(replaced, func(name string) bool { return exists(dir.Path(name)) }) {
		if !replace {
			return r, fmt.Errorf("%s holds data; add --replace to move that aside, or choose an empty folder with --data", dir)
		}
		name = "replaced-" + time.Now().UTC().Format("20060102T150405.000Z")
		r.Aside = datadir.Dir(dir.Path(name))
	}

	ready := datadir.Dir(dir.Path(staging))
	if err := os.RemoveAll(string(ready)); err != nil {
		return r, err
	}
	defer os.RemoveAll(string(ready))
	if err := r.prepare(ctx, a, ready, old); err != nil {
		return r, fmt.Errorf("nothing was restored: %w", err)
	}
	if err := dir.Set(datadir.Restoring, name); err != nil {
		return r, err
	}
	if err := install(dir, ready, r.Aside); err != nil {
		return r, fmt.Errorf("the restore did not finish; remove the cause, and run it again: %w", err)
	}
	return r, nil
}

// prepare turns a backup into files that can be served from.
func (r *Restored) prepare(ctx context.Context, a *archive, ready, old datadir.Dir) error {
	if err := a.extract(ctx, ready); err != nil {
		return err
	}
	backup, err := store.ReadLineage(ctx, string(ready))
	if err != nil {
		return err
	}
	note := noteFor(a.path, backup.ID)
	noted, err := note.read()
	if err != nil {
		return err
	}
	marks := []mint.Mark{noted}
	// What is being replaced may well be damaged, and then the clock has to do.
	if r.Aside != "" {
		if later, err := store.ReadLineage(ctx, string(old)); err == nil && later.ID == backup.ID {
			marks = append(marks, mint.Mark{At: time.Now(), Counters: later.Counters})
			// After a move the files lack all that PostgreSQL has taken since.
			if lost, err := store.Lost(ctx, string(ready), string(old)); err == nil && old.Usable("") == nil {
				r.Lost = &lost
			}
		}
	}
	err = store.ReopenSQLite(ctx, string(ready), func(l store.Lineage) (map[string]int64, error) { return r.skip(l.Counters, marks...) })
	if err == nil {
		r.Unnoted = note.write(r.Mark)
	}
	return errors.Join(err, ctx.Err())
}

// vacate empties a folder of its data, and can be repeated after any
// interruption: a file that aside has already, or that has no aside to go
// to, came from a restore and has never been served from.
func vacate(dir, aside datadir.Dir) error {
	if aside != "" {
		if err := os.MkdirAll(string(aside), 0o700); err != nil {
			return err
		}
	}
	for _, name := range replaced {
		var err error
		if aside == "" || exists(aside.Path(name)) {
			err = os.RemoveAll(dir.Path(name))
		} else if exists(dir.Path(name)) {
			err = errors.Join(os.Rename(dir.Path(name), aside.Path(name)), aside.Sync())
		}
		if err != nil {
			return err
		}
	}
	return dir.Sync()
}

func install(dir, ready, aside datadir.Dir) error {
	if err := vacate(dir, aside); err != nil {
		return err
	}
	for _, name := range replaced {
		if exists(ready.Path(name)) {
			if err := os.Rename(ready.Path(name), dir.Path(name)); err != nil {
				return err
			}
		}
	}
	return dir.Clear(datadir.Restoring)
}
