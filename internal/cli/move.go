package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"

	"hop/internal/backup"
)

type moveCommand struct {
	Database string `required:"" env:"HOP_DATABASE" placeholder:"URL" help:"The postgres:// URL of an empty database."`
	Region   int    `env:"HOP_REGION" help:"The server's --region, for the clicks that wait in its spool."`
	folderFlag
}

func (*moveCommand) Help() string {
	return "Stop the server first. Everything is copied and verified in one transaction. After that the folder serves only with --database.\n\n" +
		examples("hop move --database postgres://hop@db/hop")
}

func (c *moveCommand) Run(ctx context.Context, out io.Writer) error {
	if err := cmp.Or(checkDatabaseURL("--database", c.Database), checkRegion(c.Region)); err != nil {
		return err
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
