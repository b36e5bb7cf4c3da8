package e2e

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

// limitFiles keeps the server from writing past the given size in any file,
// which to it is a full disk.
func (s *Server) limitFiles(t *testing.T, size int64) (lift func()) {
	t.Helper()
	pid := s.process.cmd.Process.Pid
	var old unix.Rlimit
	must(t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, nil, &old))
	must(t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: uint64(size), Max: old.Max}, nil))
	return func() { must(t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, &old, nil)) }
}

func TestFullDiskStopsOnlyWrites(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	writeOutage(t, s, "disk is full", func() func() {
		log, err := os.Stat(s.Path("hop.db-wal"))
		must(t, err)
		// There is room for a few writes, and then for less than one page.
		const frame = 24 + 4096
		return s.limitFiles(t, log.Size()+20*frame+100)
	})
}
