package doctor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"hop/internal/server"
	"hop/internal/store"
)

func checkPostgres(ctx context.Context, e *exam) {
	if !server.IsDatabaseURL(e.Database) {
		return
	}
	db, err := store.InspectPostgres(ctx, e.Database)
	switch {
	case errors.Is(err, store.ErrNewer):
		e.problem(upgrade, "%v", err)
	case err != nil:
		e.problem("Start PostgreSQL, or correct --database: it must name the primary, and a user that owns hop's tables.", "PostgreSQL cannot be used: %v", err)
		return
	case db.Version < store.OldestPostgres:
		e.problem(fmt.Sprintf("Upgrade to PostgreSQL %d or later.", store.OldestPostgres), "PostgreSQL %d is too old.", db.Version)
	case db.Encoding != "UTF8" && db.Encoding != "SQL_ASCII":
		e.problem("Create the database with ENCODING 'UTF8'.", "The encoding %s cannot hold every name.", db.Encoding)
	case !db.Used:
		e.warn("Check the database's name in --database. For a new installation, `hop serve` makes the tables.", "The database has none of hop's tables.")
	default:
		e.ok("PostgreSQL %d answers, and has %d connections left.", db.Version, db.FreeConnections)
	}
	if !db.Fsync {
		e.problem("Set fsync = on.", "fsync is off, so a power loss can lose acknowledged links.")
	}
	if db.Standbys > 0 && !db.Synchronous {
		e.warn("Name the standbys in synchronous_standby_names and keep synchronous_commit on, or never promote one.",
			"No standby is synchronous, so a failover can lose links and issue a code twice.")
	}
	if db.FreeConnections < store.NodeConnections {
		e.warn("Raise max_connections, or put PgBouncer in front.", "Only %d connections are left, and a node opens up to %d.", max(db.FreeConnections, 0), store.NodeConnections)
	}
	if db.Skew > 5*time.Second {
		e.add(problemIf(db.Skew > time.Minute), "Run NTP on both machines; the nodes' clocks must be within a minute.", "This machine's clock and PostgreSQL's are %v apart.", db.Skew.Round(time.Second))
	}
	for _, slot := range db.IdleSlots {
		if slot.Lost {
			e.problem("Rebuild its standby, or retire its region with `hop region retire --lost`.", "The replication slot %s has lost log that its reader needs.", slot.Name)
		} else {
			e.warn("Bring its standby or region back. If that is gone for good, retire the region, or use pg_drop_replication_slot.",
				"Nothing reads the replication slot %s, which keeps %s of log and can fill the disk.", slot.Name, humanize.IBytes(uint64(max(slot.KeptBytes, 0))))
		}
	}
	checkRegions(e, db)
}

func checkRegions(e *exam, db store.Inspection) {
	if len(db.Regions) > 0 && db.Home != e.Region {
		e.problem(fmt.Sprintf("Start its nodes with --region %d.", db.Home), "This is the database of region %d, and --region is %d.", db.Home, e.Region)
	}
	for _, r := range db.Regions {
		here, lag := r.Number == db.Home, max(time.Since(r.Pulse.UTC()), 0).Round(100*time.Millisecond)
		switch {
		case r.State == store.Retired && here:
			e.problem("Stop its nodes, and drop this database.", "Region %d has been retired, and another writes its links.", r.Number)
		case r.State != store.Active && r.State != store.Retired:
			e.add(problemIf(here || r.State == store.HandingOver), "Unless `hop region join` or `retire` is still running, run it again.", "Region %d is %s.", r.Number, r.State)
		case here || r.State == store.Retired:
		case !r.Receiving:
			e.problem("See `hop region status` and PostgreSQL's log. If the region is gone for good, retire it.", "Nothing is replicated from region %d.", r.Number)
		case r.Pulse == 0:
			e.warn("Start a node in that region.", "Region %d has sent no pulse yet.", r.Number)
		case lag > 10*time.Second:
			e.warn("See that a node runs there; `hop region status` measures the lag without one.", "The latest pulse from region %d is %v old.", r.Number, lag)
		default:
			e.ok("The latest pulse from region %d is %v old.", r.Number, lag)
		}
	}
}

func problemIf(grave bool) Level {
	if grave {
		return Problem
	}
	return Warning
}

func checkReplica(ctx context.Context, e *exam) {
	if e.Replica == "" {
		return
	}
	replica, err := store.OpenReplica(e.Replica)
	if err != nil {
		e.problem("Correct --replica; hop does not start with it.", "%v", err)
		return
	}
	defer replica.Close()
	switch standby, err := replica.IsStandby(ctx); {
	case err != nil:
		e.warn("Start the standby, or correct --replica.", "Lookups go to the primary, because the standby cannot be used: %v", err)
	case !standby:
		e.warn("Point --replica at a physical standby of --database, or leave it out.", "This server is no standby.")
	default:
		e.ok("The standby answers.")
	}
}
