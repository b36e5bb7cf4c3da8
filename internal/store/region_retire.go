package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Retire takes regions out for good, and has the first region adopt their links.
// If one was the first, the region that url leads to becomes that. Unless they are
// said to be lost, they must answer, and then nothing that they have written is lost.
// Retire returns the adopter. After a failure, running it again goes on from there.
func Retire(ctx context.Context, url string, numbers []int, lost bool, tell func(string)) (adopter int, err error) {
	f, err := openActiveFleet(ctx, url)
	defer f.close()
	if err != nil {
		return 0, err
	}
	var leaving []Region
	for _, number := range numbers {
		switch r := f.regions.numbered(number); {
		case r.State == "":
			return 0, fmt.Errorf("there is no region %d; see `hop region status`", number)
		case number == f.entry.Number:
			return 0, fmt.Errorf("--database is that of region %d; name one that stays", number)
		case len(numbers) > 1 && !lost:
			return 0, errors.New("retire one region at a time, unless they are --lost")
		case r.First:
			// Only its successor may write what becomes of the others.
			leaving = slices.Insert(leaving, 0, r)
		default:
			leaving = append(leaving, r)
		}
	}
	if len(leaving) == 0 {
		return 0, errors.New("name a region to retire")
	}
	untouched := numbers
	if !lost {
		untouched = nil
	}
	if err := f.refuseCopy(untouched...); err != nil {
		return 0, err
	}
	survivors, err := f.others(numbers...)
	if err != nil {
		return 0, err
	}
	f.exclude(survivors)
	var leader *site
	if leaving[0].First {
		leader = survivors[slices.IndexFunc(survivors, func(s *site) bool { return s.Number == f.entry.Number })]
	} else if leader, err = f.firstAmong(survivors); err != nil {
		return 0, err
	}
	for i := 0; i < len(leaving) && err == nil; i++ {
		err = f.retire(leaving[i], lost, leader, survivors, tell)
	}
	return leader.Number, err
}

func (f *fleet) retire(leaving Region, lost bool, leader *site, survivors []*site, tell func(string)) (err error) {
	number := leaving.Number
	var old *site
	if leaving.State != Retired {
		if old, err = f.connect(leaving); err != nil && !lost && leaving.State != Joining {
			return fmt.Errorf("region %d does not answer (%w); if it is gone for good, with what it had not sent yet, add --lost", number, err)
		}
	}
	switch {
	case leaving.State == Joining || leaving.State == Retired:
	case old != nil && !lost:
		tell("waiting for its last writes")
		old.setState(number, HandingOver)
		f.spread(old, survivors)
	default:
		f.level(number, survivors, tell)
	}
	for _, s := range survivors {
		s.unsubscribe(channel(f.installation, number, s.Number))
	}
	if old != nil && !lost {
		for _, s := range survivors {
			old.unsubscribe(channel(f.installation, s.Number, number))
			old.dropSlot(channel(f.installation, number, s.Number))
		}
		if leaving.State != Joining {
			old.exec(`UPDATE regions SET state = $1`, string(Retired))
		}
	}
	if leaving.State == Joining {
		// It has minted nothing, so its slice is still free.
		leader.exec(`DELETE FROM regions WHERE region = $1`, number)
	} else {
		leader.exec(`UPDATE regions SET state = CASE WHEN region = $1 THEN $3 ELSE state END, url = CASE WHEN region = $1 THEN '' ELSE url END, first = (region = $2)`,
			number, leader.Number, string(Retired))
	}
	for _, s := range survivors {
		s.dropSlot(channel(f.installation, s.Number, number))
	}
	f.spread(leader, survivors)
	return f.err
}

// originFunctions are those that level needs, and that only a superuser may run by default.
var originFunctions = []string{
	"pg_replication_origin_progress", "pg_replication_origin_oid", "pg_replication_origin_create", "pg_replication_origin_drop",
	"pg_replication_origin_session_setup", "pg_replication_origin_session_reset",
}

// level gives all survivors as much of a lost region's writes as the one that got
// furthest. Otherwise the adopter could give away a name that another still holds.
func (f *fleet) level(lost int, survivors []*site, tell func(string)) {
	reached := make([]int64, len(survivors))
	for i, s := range survivors {
		if len(survivors) > 1 && s.has(`pg_proc WHERE proname = ANY ($1) AND NOT has_function_privilege(oid, 'EXECUTE')`, originFunctions) {
			f.err = fmt.Errorf("in the database of region %d, have a superuser run: GRANT EXECUTE ON FUNCTION %s TO %s",
				s.Number, strings.Join(originFunctions, ", "), s.conn.Config().User)
		}
		s.pause(channel(f.installation, lost, s.Number))
		s.try(func() error {
			seen, err := pulses(f.ctx, s)
			if reached[i] = seen[lost]; err != nil || len(survivors) == 1 {
				return err
			}
			// Without a subscription, an earlier run has levelled this one.
			reached[i] = 0
			_, err = queryRow(f.ctx, s, `SELECT (coalesce(pg_replication_origin_progress('pg_' || s.oid, TRUE), '0/0') - '0/0')::bigint FROM `+subscription,
				args{channel(f.installation, lost, s.Number)}, &reached[i])
			return err
		})
	}
	furthest := slices.Index(reached, slices.Max(reached))
	for i, s := range survivors {
		if reached[i] < reached[furthest] && s.has(subscription, channel(f.installation, lost, s.Number)) {
			tell(fmt.Sprintf("region %d got further with it than region %d, which now gets a copy", survivors[furthest].Number, s.Number))
			f.copyShares(lost, survivors[furthest], s)
		}
	}
}

// copyShares replaces a region's rows in one transaction, which is not replicated.
func (f *fleet) copyShares(region int, from, to *site) {
	all := slices.Clone(f.regions)
	all[slices.IndexFunc(all, func(r Region) bool { return r.Number == region })].State = Active
	const origin = `'hop_retire_' || current_database()`
	to.do(`SELECT pg_replication_origin_create(%s) WHERE pg_replication_origin_oid(%[1]s) IS NULL`, origin)
	to.do(`SELECT pg_replication_origin_session_setup(%s)`, origin)
	from.do(`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`)
	to.do(`BEGIN`)
	for _, s := range all.sharesOf(region) {
		to.do(`DELETE FROM %s WHERE %s`, s.table, s.where)
		to.try(func() error {
			out, in := io.Pipe()
			var both errgroup.Group
			both.Go(func() error {
				_, err := from.conn.PgConn().CopyTo(f.ctx, in, `COPY (SELECT * FROM `+s.table+` WHERE `+s.where+`) TO STDOUT (FORMAT binary)`)
				in.CloseWithError(err)
				return err
			})
			_, err := to.conn.PgConn().CopyFrom(f.ctx, out, `COPY `+s.table+` FROM STDIN (FORMAT binary)`)
			out.CloseWithError(err)
			return errors.Join(err, both.Wait())
		})
	}
	to.exec(publish, true, []byte(everything))
	to.do(`COMMIT`)
	from.do(`COMMIT`)
	to.do(`SELECT pg_replication_origin_session_reset()`)
	to.do(`SELECT pg_replication_origin_drop(%s)`, origin)
}
