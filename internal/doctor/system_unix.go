//go:build unix

package doctor

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// checkAccess reports the first file that the server could not write. It takes
// the folder's owner for the server's user, so that root can run it too.
func checkAccess(e *exam) {
	paths := []string{e.Data}
	for _, pattern := range []string{"*.db", "*.db-*", "admin.key", "lock", "spool", "spool/*", "feeds", "feeds/*"} {
		names, _ := fs.Glob(os.DirFS(e.Data), pattern) // the patterns are valid
		for _, name := range names {
			paths = append(paths, e.dir.Path(name))
		}
	}
	var owner uint32
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			continue // the spool's files come and go
		}
		uid := info.Sys().(*syscall.Stat_t).Uid
		if path == e.Data {
			owner = uid
		}
		switch err := unix.Access(path, unix.W_OK); {
		// In a folder of root's, such as a container's volume, the server may be anybody.
		case uid != owner && owner != 0 && info.Mode()&0o022 == 0:
			e.problem(fmt.Sprintf("Run `chown -R %d %s`, and run hop's commands as that user.", owner, e.Data), "%s belongs to user %d, and the folder to user %d.", path, uid, owner)
		case path != e.dir.KeyFile() && (info.Mode()&0o222 == 0 || (err != nil && !os.IsNotExist(err))):
			e.problem(fmt.Sprintf("Run this as the server's user. If it is, run `chmod -R u+w %s`, and see that the disk is not mounted read-only.", e.Data), "%s cannot be written.", path)
		default:
			continue
		}
		return
	}
}

// openFiles returns this process's limit, which Go has raised as it does the server's.
func openFiles() (limit float64, known bool) {
	var r unix.Rlimit
	err := unix.Getrlimit(unix.RLIMIT_NOFILE, &r)
	return float64(r.Cur), err == nil
}
