package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
)

// A State is a file whose presence says that a folder's SQLite files must not be used.
type State string

const (
	// Restoring is set while a restore exchanges the files.
	Restoring State = "restoring"
	// Moving is set while it is unknown whether PostgreSQL has taken over.
	Moving State = "moving"
	// Moved is set once it has.
	Moved State = "moved"
)

// Set durably gives the folder a state, with a line of text.
func (d Dir) Set(state State, text string) error {
	if err := WriteFile(d.Path(string(state)), []byte(text+"\n")); err != nil {
		return err
	}
	return d.Sync()
}

// Get reports whether the folder has a state. One that cannot be read counts as set.
func (d Dir) Get(state State) (text string, set bool) {
	text, err := d.readLine(d.Path(string(state)))
	return text, !errors.Is(err, fs.ErrNotExist)
}

// Clear ends a state, after all that was renamed under it is on disk.
func (d Dir) Clear(state State) error {
	if err := d.Sync(); err != nil {
		return err
	}
	if err := os.Remove(d.Path(string(state))); err != nil {
		return err
	}
	return d.Sync()
}

// Usable explains why the folder's SQLite files must not be used, unless that
// is only for the state that the caller is going to end.
func (d Dir) Usable(except State) error {
	if _, err := os.ReadDir(string(d)); err != nil {
		return fmt.Errorf("cannot read the data folder; name it with --data: %w", err)
	}
	for _, s := range []struct {
		state  State
		advice string
	}{
		{Restoring, "a restore into %s did not finish; run `hop restore` again"},
		{Moved, "the data in %s has moved to PostgreSQL, and the two would issue the same codes; use --database, or go back with `hop restore --replace`"},
		{Moving, "a move of %s to PostgreSQL did not finish; run `hop move` again with the same database"},
	} {
		if _, set := d.Get(s.state); set && s.state != except {
			return fmt.Errorf(s.advice, d)
		}
	}
	return nil
}

// Sync puts the folder's list of files on disk. Windows has no way to ask for that.
func (d Dir) Sync() error {
	if runtime.GOOS == "windows" {
		return nil
	}
	f, err := os.Open(string(d))
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
