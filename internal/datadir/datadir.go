// Package datadir looks after the data folder: its lock, and the files through
// which client commands find the local server.
package datadir

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/adrg/xdg"
	"github.com/gofrs/flock"
)

// MinAdminKey is the length of the shortest admin key.
const MinAdminKey = 24

// Dir is a data folder.
type Dir string

// Default is hop's folder within the user's data folder.
func Default() Dir { return Dir(filepath.Join(xdg.DataHome, "hop")) }

// Path returns the path of a file in the folder.
func (d Dir) Path(name string) string { return filepath.Join(string(d), name) }

// KeyFile is where a generated admin key is kept.
func (d Dir) KeyFile() string { return d.Path("admin.key") }

// Lock creates the folder and takes it for this process, until unlock is
// called or the process ends.
func (d Dir) Lock(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the data folder; choose another with --data: %w", err)
	}
	// A client holds the lock for an instant, to see whether a server does.
	ctx, cancel := context.WithTimeout(ctx, 300*time.Millisecond)
	defer cancel()
	lock := flock.New(d.Path("lock"))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another hop server is using %s; stop it, or choose another folder with --data", d)
	} else if err != nil {
		return nil, fmt.Errorf("cannot lock the data folder: %w", err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// SetAddress records the URL at which this machine reaches the server.
func (d Dir) SetAddress(url string) error {
	if known, _ := d.readLine(d.Path("address")); known == url {
		return nil // which lets a server start on a full disk
	}
	return WriteFile(d.Path("address"), []byte(url+"\n"))
}

// Address returns the URL of the server that is running on the folder. The
// address of a stopped one may be another program's by now, and is not returned.
func (d Dir) Address() (string, error) {
	lock := flock.New(d.Path("lock"), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	_ = lock.Unlock()
	if free || errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("no hop server is running on %s; start one with `hop serve`, or set HOP_URL and HOP_KEY", d)
	}
	if err != nil {
		return "", err
	}
	return d.readLine(d.Path("address"))
}

// AdminKey returns the generated admin key.
func (d Dir) AdminKey() (string, error) {
	key, err := d.readLine(d.KeyFile())
	if err == nil && (len(key) < MinAdminKey || strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' })) {
		err = fmt.Errorf("%s must hold one line of plain text: a key of at least %d characters; delete it, and the next start makes a new key", d.KeyFile(), MinAdminKey)
	}
	return key, err
}

// EnsureAdminKey returns the generated admin key, making one if there is none.
func (d Dir) EnsureAdminKey() (string, error) {
	key, err := d.AdminKey()
	if errors.Is(err, fs.ErrNotExist) {
		key = "hop_" + rand.Text()
		err = WriteFile(d.KeyFile(), []byte(key+"\n"))
	}
	return key, err
}

func (Dir) readLine(path string) (string, error) {
	text, err := os.ReadFile(path)
	return strings.Trim(string(text), " \t\r\n\ufeff"), err
}

// WriteFile writes a private file that, after a crash, is whole or absent.
func WriteFile(path string, data []byte) error {
	f, err := os.OpenFile(path+".tmp", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		_ = os.Remove(f.Name())
		return err
	}
	return os.Rename(f.Name(), path)
}
