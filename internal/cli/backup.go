package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/alecthomas/kong"

	"hop/internal/backup"
	"hop/internal/datadir"
	"hop/internal/store"
)

// folderFlag is for a command that works on the data folder itself, and not through a server.
type folderFlag struct {
	Data datadir.Dir `env:"HOP_DATA" default:"${data}" type:"path" placeholder:"DIR" help:"The data folder (${default})."`
}

type backupCommand struct {
	Dest string `arg:"" help:"A new file, or a folder to put one in."`
	folderFlag
}

func (*backupCommand) Help() string {
	return "The server may be running. The file is private: it holds every link, and the hashes of keys and passwords. For a schedule, see --backup-dir of hop serve.\n\n" +
		examples("hop backup hop.zip", "hop backup /mnt/backups --data /var/lib/hop")
}

func (c *backupCommand) Run(ctx context.Context, out io.Writer) error {
	if c.Dest == "-" {
		return failf(exitUsage, "a backup is read back to verify it, so it cannot go to standard output; name a file")
	}
	if _, name := filepath.Split(c.Dest); name == "" {
		if err := os.MkdirAll(c.Dest, 0o700); err != nil {
			return err
		}
	}
	path, m, err := backup.Take(ctx, c.Data, kong.ExpandPath(c.Dest))
	if err == nil {
		_, err = fmt.Fprintf(out, "Wrote and verified %s: %s.\n", path, holdings(m.Counts))
	}
	return err
}

func holdings(n store.Counts) string {
	return counted(n.Links, "link", "") + ", " + counted(n.Keys, "key", "") + " and " + counted(n.People, "person", "people")
}
