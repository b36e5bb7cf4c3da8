package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// openInput opens a file, or standard input for "-", so that it can be read more
// than once. What comes through a pipe is kept in a temporary file.
func openInput(name string) (file *os.File, size int64, release func(), err error) {
	if file = os.Stdin; name != "-" {
		if file, err = os.Open(name); err != nil {
			return nil, 0, nil, err
		}
	}
	source := file
	if info, err := source.Stat(); err == nil && info.Mode().IsRegular() {
		return source, info.Size(), func() { _ = source.Close() }, nil
	} else if err == nil && info.IsDir() {
		return nil, 0, nil, errors.Join(fmt.Errorf("%s is a folder; name one file", name), source.Close())
	}
	defer source.Close()
	if file, err = os.CreateTemp("", "hop-import-"); err != nil {
		return nil, 0, nil, err
	}
	// Where an open file can be removed, not even a kill or a broken pipe leaves it behind.
	_ = os.Remove(file.Name())
	release = func() { _, _ = file.Close(), os.Remove(file.Name()) }
	if size, err = io.Copy(file, source); err != nil {
		release()
		return nil, 0, nil, fmt.Errorf("cannot read %s: %w", name, err)
	}
	return file, size, release, nil
}

func sameFile(file *os.File, name string) bool {
	a, errA := file.Stat()
	b, errB := os.Stat(name)
	return errA == nil && errB == nil && os.SameFile(a, b)
}

// writeWhole writes a private file that replaces the named one only once it is
// whole. For "-" it writes to standard output.
func writeWhole(name string, write func(io.Writer) error) error {
	if name == "-" {
		return write(os.Stdout)
	}
	var file *os.File
	info, err := os.Stat(name)
	special := err == nil && !info.Mode().IsRegular()
	if special {
		file, err = os.OpenFile(name, os.O_WRONLY, 0)
	} else {
		// A symbolic link stays one.
		if target, err := filepath.EvalSymlinks(name); err == nil {
			name = target
		}
		file, err = os.CreateTemp(filepath.Dir(name), "."+filepath.Base(name)+"-")
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", name, errors.Unwrap(err))
	}
	if err = write(file); special {
		return errors.Join(err, file.Close())
	}
	defer os.Remove(file.Name())
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), name)
}
