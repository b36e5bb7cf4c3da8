package console

import (
	"io"
	"os"

	"hop/internal/link"
)

// spool is a temporary file that is written, and then read.
type spool struct {
	file *os.File
	size int64
	// err is the failure of a write, for showing.
	err error
}

func noRoom(cause error) error {
	return &link.Error{Kind: link.Unavailable, Detail: "the server cannot write to its temporary folder; its log has the cause", Cause: cause}
}

func newSpool() (*spool, error) {
	file, err := os.CreateTemp("", "hop-upload-")
	if err != nil {
		return nil, noRoom(err)
	}
	// Where an open file can be removed, not even a crash leaves it behind.
	_ = os.Remove(file.Name())
	return &spool{file: file}, nil
}

func (s *spool) Write(p []byte) (int, error) {
	n, err := s.file.Write(p)
	if s.size += int64(n); err != nil {
		s.err = noRoom(err)
	}
	return n, s.err
}

func (s *spool) contents() *io.SectionReader { return io.NewSectionReader(s.file, 0, s.size) }

func (s *spool) discard() { _, _ = s.file.Close(), os.Remove(s.file.Name()) }
