package backup

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"hop/internal/datadir"
	"hop/internal/store"
)

const (
	// format changes whenever an older hop would misread a backup.
	format       = 1
	manifestName = "manifest.json"
	spoolFolder  = "spool"
	// maxManifest has room for over a million batches of clicks, which is five times the default spool.
	maxManifest = 256 << 20
	// packed is the archive's name until it is verified.
	packed = "backup.zip"
)

var (
	databases = []string{store.ClicksFile, store.LinksFile}
	// spooled matches a finished batch of clicks, and nothing that leads out of the spool.
	spooled = regexp.MustCompile(`^` + spoolFolder + `/[0-9a-f-]+\.clicks$`)
)

// Manifest describes a backup, which is a ZIP file.
type Manifest struct {
	Format int `json:"hopBackup"`
	// Time is just before the copy began.
	Time time.Time `json:"time"`
	store.Counts
	Files []File `json:"files"`
}

// File is a file of the data folder.
type File struct {
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}

// pour copies until ctx ends, and describes what it copied.
func pour(ctx context.Context, name string, to io.Writer, from io.Reader) (file File, err error) {
	hash := sha256.New()
	for err == nil {
		var n int64
		if err = ctx.Err(); err == nil {
			n, err = io.CopyN(io.MultiWriter(to, hash), from, 4<<20)
		}
		file.Size += n
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return File{name, file.Size, hex.EncodeToString(hash.Sum(nil))}, err
}

// create writes a new private file through to the disk.
func create(path string, fill func(io.Writer) error) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err = fill(f); err == nil {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}

// archive is an open backup whose manifest is sound.
type archive struct {
	*zip.ReadCloser
	Manifest
	path string
}

func openArchive(path string) (*archive, error) {
	r, err := zip.OpenReader(path)
	if _, unread := errors.AsType[*fs.PathError](err); unread {
		return nil, fmt.Errorf("name a file that `hop backup` wrote: %w", err)
	} else if err != nil {
		return nil, fmt.Errorf("%s is not a backup of hop's, or is cut short; name a whole file that `hop backup` wrote", path)
	}
	a := &archive{ReadCloser: r, path: path}
	if err := a.readManifest(); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return a, nil
}

func (a *archive) readManifest() error {
	// The reader fails on a file that unpacks to more than its stated size.
	if info, err := fs.Stat(a, manifestName); err == nil && uint64(info.Size()) > maxManifest {
		return a.damaged(manifestName, fmt.Errorf("it is larger than the limit of %d MiB", maxManifest>>20))
	}
	// fs.ReadFile would allocate whatever size a damaged archive claims.
	var text []byte
	entry, err := a.Open(manifestName)
	if err == nil {
		defer entry.Close()
		text, err = io.ReadAll(io.LimitReader(entry, maxManifest))
	}
	if err == nil {
		err = json.Unmarshal(text, &a.Manifest)
	}
	switch {
	case a.Format > format:
		return fmt.Errorf("a newer hop wrote %s; upgrade hop", a.path)
	case errors.Is(err, fs.ErrNotExist), err == nil && a.Format != format:
		return fmt.Errorf("%s is not a backup of hop's; name a file that `hop backup` wrote", a.path)
	case err != nil:
		return a.damaged(manifestName, err)
	}
	for _, name := range databases {
		if !slices.ContainsFunc(a.Files, func(f File) bool { return f.Name == name }) {
			return a.damaged(name, fs.ErrNotExist)
		}
	}
	for _, f := range a.Files {
		if !slices.Contains(databases, f.Name) && !spooled.MatchString(f.Name) {
			return a.damaged(f.Name, errors.New("no backup has such a file"))
		}
	}
	return nil
}

func (a *archive) damaged(name string, cause error) error {
	return fmt.Errorf("%s is damaged (%s: %w); use another copy of it, or an earlier backup", a.path, name, cause)
}

// read copies a file out, and fails unless it is what the manifest says.
func (a *archive) read(ctx context.Context, want File, to io.Writer) error {
	entry, err := a.Open(want.Name)
	if err != nil {
		return a.damaged(want.Name, err)
	}
	defer entry.Close()
	got, err := pour(ctx, want.Name, to, io.LimitReader(entry, want.Size+1))
	if _, ofDisk := errors.AsType[*fs.PathError](err); ofDisk || ctx.Err() != nil {
		return err
	}
	if err == nil && got != want {
		err = errors.New("wrong checksum")
	}
	if err != nil {
		return a.damaged(want.Name, err)
	}
	return nil
}

func (a *archive) verify(ctx context.Context) error {
	for _, f := range a.Files {
		if err := a.read(ctx, f, io.Discard); err != nil {
			return err
		}
	}
	return nil
}

// extract verifies the files as it writes them into a new folder.
func (a *archive) extract(ctx context.Context, into datadir.Dir) error {
	var size int64
	for _, f := range a.Files {
		size += f.Size
	}
	if err := checkRoom(filepath.Dir(string(into)), size); err != nil {
		return err
	}
	if err := os.MkdirAll(into.Path(spoolFolder), 0o700); err != nil {
		return err
	}
	for _, f := range a.Files {
		if err := create(into.Path(f.Name), func(to io.Writer) error { return a.read(ctx, f, to) }); err != nil {
			return err
		}
	}
	return datadir.Dir(into.Path(spoolFolder)).Sync()
}
