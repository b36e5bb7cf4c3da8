package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"

	"github.com/dustin/go-humanize"

	"hop/internal/backup"
)

// Free space below which writes are about to fail, and below which that is worth a warning.
const (
	noRoom     = 64 << 20
	littleRoom = 1 << 30
)

func checkFolder(_ context.Context, e *exam) {
	if _, err := os.ReadDir(e.Data); err != nil {
		e.problem("Run this as the server's user, with its --data. For a new installation, `hop serve` makes the folder.", "The data folder cannot be read: %v", err)
		return
	}
	if err := e.dir.Usable(""); err != nil && e.Database == "" {
		e.problem("Run the command that this names; hop does not start until then.", "%v", err)
	}
	checkAccess(e)
	switch free, known := backup.FreeSpace(e.Data); {
	case !known:
		e.ok("%s exists.", e.Data)
	case free < noRoom:
		e.problem("Make room on that disk; without it writes fail and clicks are lost.", "%s has only %s free.", e.Data, humanize.IBytes(free))
	case free < littleRoom:
		e.warn("Make room on that disk, or lower --click-log-size.", "%s has only %s free.", e.Data, humanize.IBytes(free))
	default:
		e.ok("%s has %s free.", e.Data, humanize.IBytes(free))
	}
}

func checkKey(_ context.Context, e *exam) {
	if e.AdminKey == "" && e.Database != "" {
		e.warn("Give all nodes one HOP_ADMIN_KEY.", "HOP_ADMIN_KEY is not set, so each node of the cluster has an admin key of its own.")
	}
	file := e.dir.KeyFile()
	info, err := os.Stat(file)
	if err == nil && e.AdminKey == "" {
		_, err = e.dir.AdminKey()
	}
	switch {
	case e.AdminKey != "":
		e.ok("The admin key is HOP_ADMIN_KEY.")
	case errors.Is(err, fs.ErrNotExist): // the next start makes one
	case err != nil:
		e.problem("Let the server's user read the file, or delete it and restart.", "%v", err)
	case info.Mode()&0o077 != 0 && runtime.GOOS != "windows":
		e.problem(fmt.Sprintf("Run `chmod 600 %s`. If somebody may have read it, delete it and restart.", file), "%s is open to other users (mode %04o).", file, info.Mode().Perm())
	default:
		e.ok("The admin key is in %s.", file)
	}
}
