// Package backup copies a SQLite installation into a file and back, makes a
// restored database safe to serve from, and moves an installation to PostgreSQL.
package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"hop/internal/datadir"
	"hop/internal/store"
)

const (
	// stamp is a time within a file's name.
	stamp = "20060102T150405Z"
	// scratchPrefix starts the folder in which a backup is made, beside its destination.
	scratchPrefix = ".hop-backup-"
)

// Take writes a verified backup of a data folder, which a server may be using,
// to a new file, or under a name of its own into a folder. After any failure there is no such file.
func Take(ctx context.Context, dir datadir.Dir, dest string) (path string, m Manifest, err error) {
	// A restore skips ahead from this time, so it must not be later than the copy.
	m = Manifest{Format: format, Time: time.Now().UTC()}
	if err := checkSource(dir, ""); err != nil {
		return "", m, err
	}
	if info, err := os.Stat(dest); err == nil && info.IsDir() {
		dest = filepath.Join(dest, "hop-"+m.Time.Format(stamp)+".zip")
	}
	if _, err := os.Lstat(dest); err == nil {
		return "", m, fmt.Errorf("%s exists, and a backup never overwrites a file; choose another name", dest)
	}
	if err := write(ctx, dir, dest, &m); err != nil {
		return "", m, fmt.Errorf("no backup was written to %s: %w", dest, err)
	}
	return dest, m, nil
}

// checkSource refuses a folder that holds no current installation.
func checkSource(dir datadir.Dir, except datadir.State) error {
	if err := dir.Usable(except); err != nil {
		return err
	}
	if !exists(dir.Path(store.LinksFile)) {
		return fmt.Errorf("%s has no %s; name a SQLite installation's folder with --data, or for PostgreSQL use its own tools", dir, store.LinksFile)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func write(ctx context.Context, dir datadir.Dir, dest string, m *Manifest) error {
	folder := filepath.Dir(dest)
	scratch, remove, err := newScratch(ctx, folder)
	if err != nil {
		return fmt.Errorf("choose a folder that exists and can be written to: %w", err)
	}
	defer remove()
	var size int64
	for _, file := range databases {
		if info, err := os.Stat(dir.Path(file)); err == nil {
			size += info.Size()
		}
	}
	// The copies and their compressed form exist side by side.
	if err := checkRoom(folder, size+size/2); err != nil {
		return err
	}
	if err := pack(ctx, dir, scratch, m); err != nil {
		return err
	}
	written, err := openArchive(scratch.Path(packed))
	if err != nil {
		return err
	}
	if err := errors.Join(written.verify(ctx), written.Close()); err != nil {
		return err
	}
	if err := os.Rename(scratch.Path(packed), dest); err != nil {
		return err
	}
	return datadir.Dir(folder).Sync()
}

// checkRoom keeps a copy from filling a disk that a server may be writing to.
func checkRoom(folder string, need int64) error {
	if free, known := FreeSpace(folder); known && free < uint64(need) {
		return fmt.Errorf("this needs about %s in %s, which has %s free; make room, or use another disk", humanize.IBytes(uint64(need)), folder, humanize.IBytes(free))
	}
	return nil
}

// newScratch makes a private folder within another. It removes those that killed
// backups have left, which are the ones that nobody has locked.
func newScratch(ctx context.Context, folder string) (scratch datadir.Dir, remove func(), err error) {
	entries, _ := os.ReadDir(folder) // a folder may allow only writing
	for _, entry := range entries {
		// A new one may be about to be locked.
		if info, err := entry.Info(); err == nil && entry.IsDir() && strings.HasPrefix(entry.Name(), scratchPrefix) && time.Since(info.ModTime()) > time.Minute {
			left := filepath.Join(folder, entry.Name())
			if unlock, err := datadir.Dir(left).Lock(ctx); err == nil {
				unlock()
				_ = os.RemoveAll(left)
			}
		}
	}
	path, err := os.MkdirTemp(folder, scratchPrefix)
	if err != nil {
		return "", nil, err
	}
	unlock, err := datadir.Dir(path).Lock(ctx)
	if err != nil {
		unlock = func() {} // some network drives have no locks
	}
	return datadir.Dir(path), func() {
		unlock()
		_ = os.RemoveAll(path)
	}, nil
}
