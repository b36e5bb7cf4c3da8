package backup

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"hop/internal/datadir"
	"hop/internal/pace"
	"hop/internal/store"
)

// retryPause is the longest wait after a backup that failed.
const retryPause = 5 * time.Minute

// Schedule keeps recent backups of a data folder in another folder.
type Schedule struct {
	Data     datadir.Dir
	Folder   string
	Interval time.Duration
	Keep     int

	// prefix starts the names of its files, and of no other installation's.
	prefix         string
	last, failures atomic.Int64
}

// Open finds the last backup, so that a restart neither delays the next nor brings it forward.
func (s *Schedule) Open(ctx context.Context) error {
	lineage, err := store.ReadLineage(ctx, string(s.Data))
	if err != nil {
		return err
	}
	// A folder that is away must not keep the server from starting. Run reports it.
	_ = s.FindLast(lineage.ID)
	return nil
}

// FindLast is Open for a caller that has the installation's id. It only lists the folder.
func (s *Schedule) FindLast(id string) error {
	s.prefix = "hop-auto-" + id + "-"
	times, err := s.own()
	if times = slices.DeleteFunc(times, time.Now().Before); len(times) > 0 {
		s.last.Store(times[len(times)-1].UnixMilli())
	}
	return err
}

// Age is the seconds since the last good backup began, or infinity.
func (s *Schedule) Age() float64 {
	if last := s.last.Load(); last != 0 {
		return time.Since(time.UnixMilli(last)).Seconds()
	}
	return math.Inf(1)
}

// Failures counts the backups that have failed.
func (s *Schedule) Failures() float64 { return float64(s.failures.Load()) }

// Run takes backups until ctx ends.
func (s *Schedule) Run(ctx context.Context) {
	for failed := false; ; {
		pause := min(time.Until(time.UnixMilli(s.last.Load()).Add(s.Interval)), s.Interval)
		if failed {
			pause = min(retryPause, s.Interval)
		}
		if !pace.Sleep(ctx, pause) {
			return
		}
		err := s.pass(ctx)
		if failed = err != nil; failed && ctx.Err() == nil {
			s.failures.Add(1)
			slog.Error("the backup failed, and will be tried again; earlier ones are kept", "error", err)
		}
	}
}

// pass takes a backup and, only if that is verified, deletes the oldest.
func (s *Schedule) pass(ctx context.Context) error {
	defer pace.Aside()()
	if err := os.MkdirAll(s.Folder, 0o700); err != nil {
		return fmt.Errorf("cannot create --backup-dir: %w", err)
	}
	earlier, err := s.own()
	if err != nil {
		return err
	}
	path, m, err := Take(ctx, s.Data, s.path(time.Now()))
	if err != nil {
		return err
	}
	s.last.Store(m.Time.UnixMilli())
	slog.Info("backed up", "file", path, "links", m.Links, "took", time.Since(m.Time).Round(time.Millisecond))
	for _, old := range earlier[:max(0, len(earlier)+1-s.Keep)] {
		err = errors.Join(err, os.Remove(s.path(old)))
	}
	if err != nil {
		slog.Warn("old backups cannot be deleted", "error", err)
	}
	return nil
}

func (s *Schedule) path(at time.Time) string {
	return filepath.Join(s.Folder, s.prefix+at.UTC().Format(stamp)+".zip")
}

// own returns the times of the files that this schedule has named, oldest first.
func (s *Schedule) own() (times []time.Time, err error) {
	entries, err := os.ReadDir(s.Folder)
	for _, entry := range entries {
		at, err := time.Parse(stamp+".zip", strings.TrimPrefix(entry.Name(), s.prefix))
		if err == nil && entry.Type().IsRegular() && entry.Name() == filepath.Base(s.path(at)) {
			times = append(times, at)
		}
	}
	return times, err
}
