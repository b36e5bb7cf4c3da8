package store

import (
	"context"
	"os"
	"sync"
	"time"
)

const (
	// checkpointPages is the length at which a commit stops to copy the
	// write-ahead log into the database.
	checkpointPages = 16384
	walLimit        = checkpointPages * 4096 * 5 / 4
)

// startCheckpoints copies the log into the database in the background. That
// leaves little for a commit to copy, which on a slow disk could otherwise take
// longer than writes may wait.
func startCheckpoints(path string) (stop func()) {
	db := openSQLiteFile(path, checkpointer)
	done := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for {
			// The pause lets a commit finish the job, and start the log afresh.
			select {
			case <-time.After(time.Second):
				// What fails here, a commit will meet and report.
				_, _ = db.ExecContext(context.Background(), "PRAGMA wal_checkpoint(PASSIVE)")
			case <-done:
				return
			}
		}
	})
	return func() {
		close(done)
		running.Wait()
		_ = db.Close()
	}
}

// trimLog bounds the write-ahead log. An automatic checkpoint never waits for
// readers, so while they overlap without a gap the log would grow for ever.
func (p *sqlitePool) trimLog(ctx context.Context, c *sqliteConn) {
	if info, err := os.Stat(p.path + "-wal"); err == nil && info.Size() > LargeLog {
		// A reader that stays, such as a backup, must not fail the write.
		_, _ = exec(ctx, c, "PRAGMA busy_timeout(20)")
		_, _ = exec(ctx, c, "PRAGMA wal_checkpoint(RESTART)")
		_, _ = exec(context.WithoutCancel(ctx), c, "PRAGMA busy_timeout(500)")
	}
}
