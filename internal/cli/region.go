package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"hop/internal/link"
	"hop/internal/server"
	"hop/internal/store"
)

type regionCommands struct {
	Join    regionJoinCommand    `cmd:"" help:"Make an empty database a further region of a running installation."`
	Status  regionStatusCommand  `cmd:"" help:"Show each region, and how far this one lags behind it."`
	Retire  regionRetireCommand  `cmd:"" help:"Take a region out for good, and adopt its links."`
	Address regionAddressCommand `cmd:"" help:"Tell the other regions the new URL of this one's database."`
}

// RegionDatabase is the flag that all these commands have.
type RegionDatabase struct {
	Database string `required:"" env:"HOP_DATABASE" placeholder:"URL" help:"The postgres:// URL of this region's database."`
}

// Validate is called by the parser, beside the command's own.
func (f RegionDatabase) Validate() error { return checkDatabaseURL("--database", f.Database) }

func tellStep(step string) { warn("%s", step) }

type regionJoinCommand struct {
	RegionDatabase
	Region int    `required:"" env:"HOP_REGION" placeholder:"N" help:"The new region's slice of the code space, 0 to 15."`
	Peer   string `required:"" env:"HOP_PEER" placeholder:"URL" help:"The database of any region of the installation."`
}

func (*regionJoinCommand) Help() string {
	return "The regions' databases and nodes reach each other by these URLs, which are stored. If the command is interrupted, run it again.\n\n" +
		examples("hop region join --database postgres://hop:secret@db.eu/hop --region 1 --peer postgres://hop:secret@db.us/hop")
}

func (c *regionJoinCommand) Validate() error {
	return cmp.Or(checkRegion(c.Region), checkDatabaseURL("--peer", c.Peer))
}

func (c *regionJoinCommand) Run(ctx context.Context, out io.Writer) error {
	if err := store.Join(ctx, c.Database, c.Region, c.Peer, tellStep); err != nil {
		return err
	}
	_, err := fmt.Fprintf(out, "Region %d has joined. Start its nodes with this --database, --region %[1]d, and the others' --base-url and HOP_ADMIN_KEY.\n", c.Region)
	return err
}

type regionStatusCommand struct {
	RegionDatabase
	JSON bool `help:"Print JSON, one region a line."`
}

func (*regionStatusCommand) Help() string {
	return "The exit status is 6 if a region does not answer, lags by over ten seconds, or replication from it or to it is not running.\n\n" +
		examples("hop region status --database postgres://hop@db.us/hop")
}

func (c *regionStatusCommand) Run(ctx context.Context) error {
	statuses, err := store.Regions(ctx, c.Database)
	p := newPrinter(os.Stdout, c.JSON)
	if err != nil {
		return fmt.Errorf("--database: %w", err)
	} else if len(statuses) == 0 {
		return p.done("This installation has one region. Add another with `hop region join`.")
	}
	var trouble error
	for _, s := range statuses {
		if fault := faultOf(s); fault != "" {
			trouble = failf(exitUnavailable, "region %d: %s", s.Number, fault)
		}
	}
	regions := table[store.RegionStatus]{heads: []string{"REGION", "STATE", "LAG", "UNSENT", "NOTE"}, fixed: 4, cells: regionRow}
	return errors.Join(regions.on(p)(statuses), trouble)
}

// stalledSeconds is five times the lag of a region that is well.
const stalledSeconds = 10

func faultOf(s store.RegionStatus) string {
	switch {
	case s.Here || s.State == store.Retired:
	case !s.Answers:
		return "it does not answer"
	case !s.Receiving && s.Conflicts > 0:
		return "replication from it has met a conflict; see PostgreSQL's log here"
	case !s.Receiving:
		return "nothing is being received from it"
	case !s.Sending:
		return "it is not receiving from here"
	case s.State == store.Active && s.LagSeconds > stalledSeconds:
		return "its writes are late, or held back; see PostgreSQL's log there"
	}
	return ""
}

func ofPeer(s store.RegionStatus, text string) string {
	if s.Here || s.State == store.Retired {
		return ""
	}
	return text
}

func regionRow(s store.RegionStatus) []string {
	state, note := string(s.State), faultOf(s)
	if s.First {
		state += ", first"
	}
	if s.Here {
		note = "this region"
	}
	lag := time.Duration(s.LagSeconds * float64(time.Second)).Round(time.Millisecond)
	return []string{strconv.Itoa(s.Number), state, ofPeer(s, lag.String()), ofPeer(s, humanize.IBytes(uint64(max(s.UnsentBytes, 0)))), note}
}

type regionRetireCommand struct {
	RegionDatabase
	Region []int `required:"" placeholder:"N" help:"The region to retire. Of those that are lost, name all at once."`
	Lost   bool  `help:"It will never come back. What it had not sent to any other region is given up."`
}

func (*regionRetireCommand) Help() string {
	return "Stop that region's nodes first. The first region adopts its links; if it was the first, the region of --database becomes that.\n\n" +
		examples("hop region retire --database postgres://hop@db.us/hop --region 1 --lost")
}

func (c *regionRetireCommand) Run(ctx context.Context, out io.Writer) error {
	adopter, err := store.Retire(ctx, c.Database, c.Region, c.Lost, tellStep)
	if err == nil {
		_, err = fmt.Fprintf(out, "Done. Region %d has adopted the links.\n", adopter)
	}
	return err
}

type regionAddressCommand struct {
	RegionDatabase
	Peer []string `sep:"none" placeholder:"URL" help:"The new URL of another region's database, if that has changed too. Repeat it for each."`
}

func (c *regionAddressCommand) Validate() (err error) {
	for _, url := range c.Peer {
		err = cmp.Or(err, checkDatabaseURL("--peer", url))
	}
	return err
}

func (*regionAddressCommand) Help() string {
	return examples("hop region address --database postgres://hop:new-password@db.eu/hop")
}

func (c *regionAddressCommand) Run(ctx context.Context, out io.Writer) error {
	regions, err := store.Readdress(ctx, c.Database, c.Peer)
	for i := 0; i < len(regions) && err == nil; i++ {
		_, err = fmt.Fprintf(out, "The others now reach region %d by its new URL.\n", regions[i])
	}
	return err
}

func checkRegion(number int) error {
	if number < 0 || number >= link.Slices {
		return failf(exitUsage, "--region must be from 0 to %d", link.Slices-1)
	}
	return nil
}

func checkDatabaseURL(flag, url string) error {
	if !server.IsDatabaseURL(url) {
		return failf(exitUsage, "%s must be a postgres:// URL", flag)
	}
	return nil
}
