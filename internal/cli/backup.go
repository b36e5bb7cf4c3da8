package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/alecthomas/kong"
	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"hop/internal/backup"
	"hop/internal/datadir"
	"hop/internal/link"
	"hop/internal/server"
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

func counted(n int64, one, many string) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(n), one, many)
}

func holdings(n store.Counts) string {
	return counted(n.Links, "link", "") + ", " + counted(n.Keys, "key", "") + " and " + counted(n.People, "person", "people")
}

type moveCommand struct {
	Database string `required:"" env:"HOP_DATABASE" placeholder:"URL" help:"The postgres:// URL of an empty database."`
	Region   int    `env:"HOP_REGION" help:"The server's --region, for the clicks that wait in its spool."`
	folderFlag
}

func (*moveCommand) Help() string {
	return "Stop the server first. Everything is copied and verified in one transaction. After that the folder serves only with --database.\n\n" +
		examples("hop move --database postgres://hop@db/hop")
}

func checkDatabaseURL(flag, url string) error {
	if !server.IsDatabaseURL(url) {
		return failf(exitUsage, "%s must be a postgres:// URL", flag)
	}
	return nil
}

func (c *moveCommand) Run(ctx context.Context, out io.Writer) error {
	if err := checkDatabaseURL("--database", c.Database); err != nil {
		return err
	}
	if c.Region < 0 || c.Region >= link.Slices {
		return failf(exitUsage, "--region must be from 0 to %d", link.Slices-1)
	}
	copied, err := backup.Move(ctx, c.Data, c.Database, c.Region)
	if err != nil {
		return err
	}
	text := "An earlier move had copied and verified everything.\n"
	if len(copied) > 0 {
		text = fmt.Sprintf("Copied %d tables, and verified the rows and checksum of each. Those with rows:\n", len(copied))
	}
	for _, t := range copied {
		if t.Rows > 0 {
			text += fmt.Sprintf("  %-18s %13s\n", t.Table, humanize.Comma(t.Rows))
		}
	}
	_, err = fmt.Fprintf(out, "%s\nStart hop with this --database. The SQLite files in %s stay, but hop no longer serves from them.\n", text, c.Data)
	return err
}
