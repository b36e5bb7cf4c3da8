package server

import (
	"context"
	"errors"
	"time"

	"hop/internal/backup"
	"hop/internal/datadir"
	"hop/internal/store"
)

func (n *node) startBackups(ctx context.Context) error {
	if n.settings.BackupDir == "" {
		return nil
	}
	schedule := &backup.Schedule{
		Data: datadir.Dir(n.settings.Data), Folder: n.settings.BackupDir,
		Interval: time.Duration(n.settings.BackupInterval), Keep: n.settings.BackupKeep,
	}
	if err := schedule.Open(ctx); err != nil {
		return err
	}
	n.gauge("hop_backup_age_seconds", "Time since the last verified backup began.", schedule.Age)
	n.counter("hop_backup_failures_total", "Scheduled backups that failed.", schedule.Failures)
	n.background(ctx, schedule.Run)
	return nil
}

var errRestored = errors.New("the database has been restored, so all that this node had cached is void; start it again")

// watchEpoch ends a node that `hop restore` could not see, such as one that was cut off.
func (n *node) watchEpoch(ctx context.Context) (err error) {
	if n.settings.Database == "" {
		return nil
	}
	if n.epoch, err = n.store.Secret(ctx, store.Epoch); err != nil {
		return err
	}
	n.follow(ctx, func(ctx context.Context) error {
		current, err := n.store.InEpoch(ctx, n.epoch)
		if err == nil && !current {
			select {
			case n.failed <- errRestored:
			default:
			}
		}
		return err
	})
	return nil
}
