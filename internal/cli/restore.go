package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/xhit/go-str2duration/v2"

	"hop/internal/backup"
	"hop/internal/mint"
)

type restoreCommand struct {
	File     string   `arg:"" optional:"" type:"path" help:"A file that hop backup wrote."`
	Replace  bool     `help:"Move the data that is in the folder aside."`
	Database string   `env:"HOP_DATABASE" placeholder:"URL" help:"In place of a file: a PostgreSQL database that has just been restored."`
	Since    pastTime `placeholder:"TIME" help:"When the backup began, or any time before: 2030-06-01T09:00:00Z, or 36h for so long ago. A file knows its own time."`
	Rate     *int64   `placeholder:"N" help:"More links than were ever created in a second (200000)."`
	folderFlag
}

func (*restoreCommand) Help() string {
	return "Stop every server first. A restore skips all codes that can have been issued since the backup, so that none is issued twice.\n\n" +
		"Restore PostgreSQL with its own tools, and then run this with --database before any node starts.\n\n" +
		examples("hop restore hop.zip", "hop restore hop.zip --replace", "hop restore --database postgres://hop@db/hop --since 2030-06-01T03:00:00Z")
}

// pastTime needs its zone: a guess that is too late would let codes repeat.
type pastTime struct{ at time.Time }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *pastTime) UnmarshalText(text []byte) (err error) {
	if ago, err := str2duration.ParseDuration(string(text)); err == nil {
		p.at = time.Now().Add(-ago)
	} else if p.at, err = time.Parse(time.RFC3339, string(text)); err != nil {
		return fmt.Errorf("%q is not a time with its zone; write 2030-06-01T09:00:00Z, or 36h or 2d for so long ago", text)
	}
	if p.at.After(time.Now()) {
		return fmt.Errorf("%q is in the future; check it, and this machine's clock", text)
	}
	return nil
}

func (c *restoreCommand) Run(ctx context.Context, out io.Writer) (err error) {
	gap := backup.Gap{Since: c.Since.at, Rate: mint.TopRate}
	if c.Rate != nil {
		gap.Rate = *c.Rate
	}
	var lines []string
	switch {
	case gap.Rate < 1:
		return failf(exitUsage, "--rate must be at least 1")
	case (c.File == "") == (c.Database == ""):
		return failf(exitUsage, "name either a backup file for SQLite, or a restored PostgreSQL database with --database or HOP_DATABASE")
	case c.File != "":
		lines, err = c.restoreFile(ctx, gap)
	case gap.Since.IsZero():
		return failf(exitUsage, "--database needs --since: when the backup began, or any time before")
	default:
		lines, err = c.afterPostgres(ctx, gap)
	}
	if err == nil {
		_, err = fmt.Fprintln(out, strings.Join(lines, "\n"))
	}
	return err
}

func (c *restoreCommand) restoreFile(ctx context.Context, gap backup.Gap) ([]string, error) {
	r, err := backup.Restore(ctx, c.File, c.Data, c.Replace, gap)
	if err != nil {
		return nil, err
	}
	if r.Unnoted != nil {
		warn("no note of this restore could be left beside the backup (%v); if you restore a newer backup into another folder, add --since %s", r.Unnoted, r.Since.UTC().Format(time.RFC3339))
	}
	lines := []string{fmt.Sprintf("Restored %s into %s.", holdings(r.Counts), c.Data)}
	if r.Aside != "" {
		lines = append(lines, fmt.Sprintf("The data that was there is now in %s.", r.Aside))
	}
	if _, err := os.Stat(c.Data.KeyFile()); err != nil {
		lines = append(lines, "A backup has no admin key. Set HOP_ADMIN_KEY, or the next start makes a new one.")
	}
	lines = append(lines, "", lostSince(r.Time))
	if l := r.Lost; l != nil {
		lines = append(lines, "The data that was replaced had these changes:")
		for _, loss := range []struct {
			n    int64
			what string
		}{
			{l.Created, "links created"}, {l.Aliases, "of them aliases, which anybody can now claim"},
			{l.Edited, "links edited"}, {l.Disabled, "of them disabled, which work again"}, {l.Deleted, "links deleted, which are back"},
			{l.KeysMade, "keys made"}, {l.KeysRevoked, "keys revoked, which work again"}, {l.People, "people added"},
			{l.Rulings, "verdicts, blocked hosts and suspensions, which are undone"},
		} {
			lines = append(lines, fmt.Sprintf("%11s %s", humanize.Comma(loss.n), loss.what))
		}
		lines = append(lines, "Old passwords and removed members may be back too.")
	} else {
		lines = append(lines, uncountedLosses)
	}
	return append(lines, skipped(r.Skipped)...), nil
}

func (c *restoreCommand) afterPostgres(ctx context.Context, gap backup.Gap) ([]string, error) {
	if err := checkDatabaseURL("--database", c.Database); err != nil {
		return nil, err
	}
	s, err := backup.AfterPostgres(ctx, c.Database, gap)
	return append([]string{"Nodes can now be started. They will ignore what Valkey has cached.", "", lostSince(gap.Since), uncountedLosses}, skipped(s)...), err
}

const uncountedLosses = "Aliases made since then can be claimed again by anybody. Revoked keys, old passwords, and links that\n" +
	"were deleted or taken down may be back: revoke them and take them down again."

func lostSince(t time.Time) string {
	return fmt.Sprintf("All changes and clicks since %s (%v ago) are lost.", localTime(&t, exactTime), max(0, time.Since(t).Round(time.Second)))
}

func skipped(s backup.Skipped) []string {
	lines := []string{"", fmt.Sprintf("No code is issued twice: hop skips all that %s a second could have used.", counted(s.Rate, "link", ""))}
	if s.Shortest > 0 {
		lines = append(lines, fmt.Sprintf("That uses up the shorter codes. New ones have at least %d characters, whatever --code-length says.", s.Shortest))
	}
	return lines
}
