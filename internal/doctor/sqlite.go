package doctor

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"os"
	"time"

	"github.com/dustin/go-humanize"

	"hop/internal/backup"
	"hop/internal/store"
)

const upgrade = "Upgrade hop, or restore a backup from before the upgrade."

func checkSQLite(ctx context.Context, e *exam) {
	if _, err := os.Stat(e.Data); err != nil || e.Database != "" {
		return
	}
	for _, file := range []string{store.LinksFile, store.ClicksFile} {
		info, err := os.Stat(e.dir.Path(file))
		if errors.Is(err, fs.ErrNotExist) {
			e.warn("If the server uses PostgreSQL, give its --database. If the file is lost, use `hop restore`; a start makes an empty one.", "There is no %s.", file)
			continue
		}
		if log, err := os.Stat(e.dir.Path(file + "-wal")); err == nil && log.Size() > store.LargeLog {
			e.warn("End the program that keeps reading the database, or wait for the backup. Never delete the log.",
				"The write-ahead log of %s has %s, which slows every write.", file, humanize.IBytes(uint64(log.Size())))
		}
		start := time.Now()
		if err == nil {
			err = store.InspectFile(ctx, e.Data, file)
		}
		switch {
		case err == nil:
			e.ok("%s (%s) passed the quick check in %v.", file, humanize.IBytes(uint64(info.Size())), time.Since(start).Round(time.Millisecond))
		case errors.Is(err, store.ErrDamaged):
			e.problem("Stop the server, check the disk, and run `hop restore FILE --replace` with the latest backup.", "%s: %v", file, err)
		case errors.Is(err, store.ErrNewer):
			e.problem(upgrade, "%s: %v", file, err)
		case ctx.Err() != nil:
			e.warn("Raise --timeout; the check reads the whole file.", "The quick check of %s did not finish in time.", file)
		default:
			e.warn("Run this again as the server's user, while the server runs.", "%s could not be checked: %v", file, err)
		}
	}
}

func checkBackups(ctx context.Context, e *exam) {
	if e.Database != "" {
		return
	}
	id, err := store.InspectID(ctx, e.Data)
	if err != nil {
		return // checkSQLite says why
	}
	if e.BackupDir == "" {
		e.warn("Set --backup-dir to a folder on another disk, unless you run `hop backup` yourself.", "No backups are scheduled.")
		return
	}
	const fix = "Keep the server running, and look in its log for why backups fail. `hop backup` takes one now."
	schedule := &backup.Schedule{Folder: e.BackupDir}
	err = schedule.FindLast(id)
	switch age := schedule.Age(); {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		e.problem("Make --backup-dir a folder that the server's user can read and write.", "%v", err)
	case math.IsInf(age, 1):
		e.warn(fix, "%s has no scheduled backup of this installation.", e.BackupDir)
	case age > 2*time.Duration(e.BackupInterval).Seconds():
		e.warn(fix, "The last backup is %v old, over twice --backup-interval.", seconds(age))
	default:
		e.ok("The last backup is %v old.", seconds(age))
	}
}

func seconds(n float64) time.Duration { return time.Duration(n) * time.Second }
