package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// fleet is an operator's connections to the databases of an installation.
type fleet struct {
	ctx context.Context
	err error
	// installation keeps apart the slots of several on one server.
	installation string
	regions      regions
	// entry is the database that the operator has named.
	entry *site
	sites []*site
}

func (f *fleet) connect(r Region) (*site, error) {
	config, err := parsePrimary(r.url)
	if err != nil {
		return nil, err
	}
	config.ConnConfig.ConnectTimeout = max(config.ConnConfig.ConnectTimeout, probeTimeout)
	config.ConnConfig.RuntimeParams["application_name"] = "hop region"
	conn, err := pgx.ConnectConfig(f.ctx, config.ConnConfig)
	if err != nil {
		return nil, err
	}
	s := &site{r, &postgresConn{conn: conn}, f.ctx, &f.err}
	f.sites = append(f.sites, s)
	return s, s.script(f.ctx, `SET statement_timeout = 0; SET synchronous_commit = on`)
}

var errUnused = errors.New("no hop server has used this database")

// openFleet connects to one region's database, and reads what the others are.
func openFleet(ctx context.Context, url string) (f *fleet, err error) {
	f = &fleet{ctx: ctx}
	if f.entry, err = f.connect(Region{url: url}); err != nil {
		return f, err
	}
	if !f.entry.has(`pg_class WHERE oid = to_regclass('regions')`) && f.err == nil {
		return f, errUnused
	}
	f.entry.try(func() error {
		lineage, err := readLineage(ctx, f.entry)
		if f.installation, f.entry.Number = lineage.ID, int(lineage.Counters[homeCounter]); err == nil {
			f.regions, err = readRegions(ctx, f.entry)
		}
		return err
	})
	return f, f.err
}

// openActiveFleet is openFleet for a --database that must be an active region's.
func openActiveFleet(ctx context.Context, url string) (*fleet, error) {
	f, err := openFleet(ctx, url)
	if err != nil {
		return f, fmt.Errorf("--database: %w", err)
	}
	if f.regions.numbered(f.entry.Number).State != Active {
		return f, errors.New("--database is not that of an active region")
	}
	return f, nil
}

func (f *fleet) close() {
	for _, s := range f.sites {
		s.close()
	}
}

// active returns every active region but some.
func (f *fleet) active(except ...int) regions {
	return slices.DeleteFunc(slices.Clone(f.regions), func(r Region) bool { return r.State != Active || slices.Contains(except, r.Number) })
}

// others connects to every active region but some, by their stored URLs. If that leaves only the
// entry, it is taken as the operator has named it: it may have been restored at another address.
func (f *fleet) others(except ...int) (sites []*site, err error) {
	for _, r := range f.active(except...) {
		if r.Number == f.entry.Number && len(f.active(except...)) == 1 {
			f.entry.State, f.entry.First = r.State, r.First
			return []*site{f.entry}, nil
		}
		s, err := f.connect(r)
		if err != nil {
			return nil, fmt.Errorf("region %d does not answer, and this needs every other region; after a change of URL, run `hop region address`: %w", r.Number, err)
		}
		sites = append(sites, s)
	}
	return sites, nil
}

// refuseCopy keeps a command that is given a restored database from changing the regions
// whose URLs that has stored. No backup has the slots that those read.
func (f *fleet) refuseCopy(except ...int) error {
	for _, r := range f.active(except...) {
		if r.Number != f.entry.Number && !f.entry.has(slot+` AND database = current_database()`, channel(f.installation, f.entry.Number, r.Number)) && f.err == nil {
			return fmt.Errorf("this database lacks the slot that region %d reads, so it is a copy of region %d's, or has been cut off for good; "+
				"give another region's, or part it from all the others with `hop region retire --lost`", r.Number, f.entry.Number)
		}
	}
	return f.err
}

// firstAmong fails if the first region is not active, which an interrupted retirement leaves behind.
func (f *fleet) firstAmong(sites []*site) (*site, error) {
	for _, s := range sites {
		if s.First {
			return s, nil
		}
	}
	for _, r := range f.regions {
		if r.First {
			return nil, fmt.Errorf("region %d is %s; finish retiring it first", r.Number, r.State)
		}
	}
	return nil, errors.New("no region is the first; see `hop region status`")
}

// spreadTimeout is how long a command waits for replication that should be up to date.
const spreadTimeout = time.Minute

// spread waits until all that one region has committed shows in the others.
func (f *fleet) spread(from *site, to []*site) {
	for _, other := range to {
		if other == from || f.err != nil {
			continue
		}
		ctx, cancel := context.WithTimeout(f.ctx, spreadTimeout)
		if err := awaitPulse(ctx, from, from.Number, other); err != nil {
			f.err = fmt.Errorf("region %d has not caught up with region %d; see `hop region status` and PostgreSQL's log there: %w", other.Number, from.Number, err)
		}
		cancel()
	}
}

// exclude keeps other commands from changing the regions, for as long as this one is connected.
func (f *fleet) exclude(sites []*site) {
	for _, s := range sites {
		if !s.has(`pg_try_advisory_lock($1) AS locked WHERE locked`, regionsLock) && f.err == nil {
			f.err = fmt.Errorf("another `hop region` command is at work on region %d; wait for it", s.Number)
		}
	}
}
