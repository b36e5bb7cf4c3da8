package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"hop/internal/link"
)

// RegionState is where a region stands. The values are stored.
type RegionState string

// The states.
const (
	// Joining is a region that is being filled. The first region still writes its slice.
	Joining RegionState = "joining"
	// HandingOver is a region whose slice nobody writes, until all regions have its last writes.
	HandingOver RegionState = "handing over"
	Active      RegionState = "active"
	// Retired is a region whose slice the first region has adopted.
	Retired RegionState = "retired"
)

// Region is one of the databases of an installation.
type Region struct {
	Number int         `json:"region"`
	State  RegionState `json:"state"`
	// First is set for the one that writes all that no other does.
	First bool `json:"first"`
	url   string
}

// regions is empty for an installation that has only ever had one database.
type regions []Region

// Nobody is the writer of what is being handed over.
const Nobody = -1

// common stands in for the slice of workspaces, keys, people and domains.
const common = link.Slices

// slicesMask has a bit for each slice, and one for common.
type slicesMask uint32

func sliceOf(name string) int { return link.Slice([]byte(link.Fold(name))) }

const selectRegions = `SELECT region, state, first, url FROM regions ORDER BY region`

func readRegions(ctx context.Context, c session) (regions, error) {
	return scanAll(ctx, c, selectRegions, regionFields, nil)
}

func regionFields(r *Region) args { return args{&r.Number, (*string)(&r.State), &r.First, &r.url} }

// numbered returns a Region without a State if there is none.
func (all regions) numbered(number int) Region {
	return first(slices.DeleteFunc(slices.Clone(all), func(r Region) bool { return r.Number != number }))
}

// writerOf returns the region that writes a slice's links, and the rows that bear that number as their region.
func (all regions) writerOf(slice int) int {
	writer := Region{}
	for _, r := range all {
		if r.Number == slice && (r.State == Active || r.State == HandingOver) {
			writer = r
			break
		} else if r.First {
			writer = r
		}
	}
	if writer.State != Active {
		return Nobody
	}
	return writer.Number
}

// ErrAway is among the causes of a failure that is due to another region.
var ErrAway = errors.New("the region that writes this is away")

var errHandover = &link.Error{Kind: link.Unavailable, Cause: ErrAway, Detail: "this is being handed over to another region; try again shortly"}

// finish appends a transaction's changes to the feed, and checks that its region
// writes all that it has written. Having read the regions, it holds up a
// handover until it ends. On SQLite there is one process, which needs neither.
func (t *tx) finish(ctx context.Context) error {
	query, values := `SELECT region, state, first, '' FROM regions`, args(nil)
	if len(t.changes) > 0 {
		query, values = `WITH published AS (`+publish+`) `+query, feedRow(t.changes)
	} else if t.slices == 0 {
		return nil
	}
	all, err := scanAll(ctx, t, query, regionFields, values)
	for slice := 0; slice <= common && len(all) > 0; slice++ {
		if t.slices&(1<<slice) != 0 && regions(all).writerOf(slice) != t.region {
			return errHandover
		}
	}
	return err
}

// writes notes that the transaction writes the link with a folded name.
func (t *tx) writes(fold string) {
	if t.shared {
		t.slices |= 1 << link.Slice([]byte(fold))
	}
}

// homeCounter holds the number of a database's own region, once there are several.
const homeCounter = "region"

func readHome(ctx context.Context, c session) (home int, found bool, err error) {
	found, err = queryRow(ctx, c, `SELECT next FROM counters WHERE name = $1`, args{homeCounter}, &home)
	return home, found, err
}

// Settle makes the Store that of a node of a region. Call it before the first write.
func (s *Store) Settle(ctx context.Context, region int) error {
	if s.region = region; !s.shared {
		return nil
	}
	err := run(ctx, s.readers, loose, func(c session) error {
		home, found, err := readHome(ctx, c)
		if !found {
			return err
		}
		all, err := readRegions(ctx, c)
		switch state := all.numbered(home).State; {
		case err != nil:
			return err
		case home != region:
			return fmt.Errorf("this is the database of region %d; start its nodes with --region %[1]d", home)
		case state == Retired:
			return fmt.Errorf("region %d has been retired, and another writes its links; drop this database", home)
		case state != Active:
			return fmt.Errorf("region %d is in the middle of joining or retiring; run that command again to finish it", home)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.Survey(ctx)
}

// Writer returns the region that writes the link with a name, or Nobody.
func (s *Store) Writer(name string) int {
	if all := s.regions(); len(all) > 0 {
		return all.writerOf(sliceOf(name))
	}
	return s.region
}

// Region returns the Store's own region.
func (s *Store) Region() int { return s.region }

// In returns a region's database. A write to another's returns once it shows here too, if that is soon.
func (s *Store) In(region int) (*Store, error) {
	if region == s.region {
		return s, nil
	}
	p := s.topology.Load().peers[region]
	if p == nil {
		return nil, errHandover
	}
	if p.away.Load() {
		return nil, p.explain(context.DeadlineExceeded)
	}
	return p.Store, nil
}

// Of returns the database that writes the link with a name.
func (s *Store) Of(name string) (*Store, error) { return s.In(s.Writer(name)) }

func (s *Store) regions() regions { return s.topology.Load().regions }

// HasRegions reports whether a further region has ever joined.
func (s *Store) HasRegions() bool { return len(s.regions()) > 0 }

// IsFirst reports whether this is the first region, or the only one.
func (s *Store) IsFirst() bool {
	return len(s.regions()) == 0 || s.regions().writerOf(common) == s.region
}

// Keepers returns, for each region that has counted clicks, the region that keeps them now.
func (s *Store) Keepers() map[int]int {
	keepers, all := map[int]int{s.region: s.region}, s.regions()
	for _, r := range all {
		keepers[r.Number] = all.writerOf(r.Number)
	}
	return keepers
}

// writeCommon is write in the first region.
func (s *Store) writeCommon(ctx context.Context, fn func(context.Context, *tx) error) (err error) {
	db := s
	if !s.IsFirst() {
		if db, err = s.In(s.regions().writerOf(common)); err != nil {
			return err
		}
	}
	return db.write(ctx, func(ctx context.Context, t *tx) error {
		t.slices |= 1 << common
		return fn(ctx, t)
	})
}

// changeCommon is change in the first region.
func (s *Store) changeCommon(ctx context.Context, query string, values ...any) error {
	return s.writeCommon(ctx, statement(query, values))
}
