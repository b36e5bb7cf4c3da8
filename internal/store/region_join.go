package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// oldestForRegions has crc32, with which a publication tells the slices apart.
const oldestForRegions = 18

// Join makes an empty database a further region of the installation that peerURL
// leads to, while that is in use. It calls tell with each step. After a failure,
// running it again goes on from there.
func Join(ctx context.Context, url string, number int, peerURL string, tell func(string)) error {
	f, err := openFleet(ctx, peerURL)
	defer f.close()
	if err != nil {
		return fmt.Errorf("--peer: %w", err)
	}
	joiner, err := f.connect(Region{Number: number, State: Joining, url: url})
	if err != nil {
		return fmt.Errorf("--database: %w", err)
	}
	founding := len(f.regions) == 0
	if founding {
		f.found(peerURL)
	} else if err := f.refuseCopy(number); err != nil {
		return fmt.Errorf("--peer: %w", err)
	}
	peers, err := f.others(number)
	if err != nil {
		return err
	}
	f.exclude(peers)
	resumed, err := f.checkJoin(joiner, peers)
	if err != nil {
		return err
	}
	leader, err := f.firstAmong(peers)
	if err != nil {
		return err
	}
	if !resumed {
		if err := f.prepare(joiner, leader); err != nil {
			return err
		}
	}
	if founding {
		f.record(leader)
	}
	leader.exec(`UPDATE regions SET url = $2 WHERE region = $1`, leader.Number, leader.url)
	leader.exec(`INSERT INTO regions VALUES ($1, $2, FALSE, $3) ON CONFLICT (region) DO UPDATE SET url = $3`, number, string(Joining), url)
	if f.regions.numbered(number).State != HandingOver {
		f.fill(joiner, peers, tell)
	}
	if f.err == nil {
		tell(fmt.Sprintf("handing slice %d over", number))
	}
	all := slices.Concat(peers, []*site{joiner})
	for _, s := range all {
		f.spread(s, all)
	}
	// No region may get the new writer's changes to a link before the old one's.
	leader.setState(number, HandingOver)
	f.spread(leader, all)
	leader.setState(number, Active)
	f.spread(leader, all)
	return f.err
}

// found describes an installation of one database as regions. It is the one that has
// minted most. Any other number under which its nodes have counted clicks is retired.
func (f *fleet) found(url string) {
	f.entry.try(func() error {
		used, err := scanAll(f.ctx, f.entry, `
			SELECT region FROM (
				(SELECT substr(name, 4)::bigint AS region, next FROM counters WHERE name LIKE 'id/%' ORDER BY 2 DESC, 1 LIMIT 1)
				UNION ALL SELECT region, 0 FROM click_log_size UNION ALL SELECT DISTINCT region, 0 FROM click_journal) AS used
			GROUP BY region ORDER BY max(next) DESC, region`, func(n *int) args { return args{n} }, nil)
		for _, number := range used {
			f.regions = append(f.regions, Region{Number: number, State: Retired})
		}
		if err == nil && len(used) == 0 {
			return errUnused
		} else if err == nil {
			f.regions[0] = Region{used[0], Active, true, url}
		}
		return err
	})
}

// record stores what found has made.
func (f *fleet) record(leader *site) {
	leader.do(`BEGIN`)
	leader.exec(`INSERT INTO counters VALUES ($1, $2)`, homeCounter, leader.Number)
	for _, r := range f.regions {
		leader.exec(`INSERT INTO regions VALUES ($1, $2, $3, $4)`, r.Number, string(r.State), r.First, r.url)
	}
	leader.publish()
	leader.do(`COMMIT`)
}

// checkJoin changes nothing. It reports whether this join has been started before.
func (f *fleet) checkJoin(joiner *site, peers []*site) (resumed bool, err error) {
	for _, s := range append(peers, joiner) {
		name := fmt.Sprintf("the database of region %d", s.Number)
		switch {
		case s.has(`pg_extension WHERE extname = 'citus'`):
			return false, fmt.Errorf("%s has Citus, and a subscription does not deliver into distributed tables; let one Citus cluster take the writes, and run redirect nodes on its standbys elsewhere", name)
		case s.has(`pg_settings WHERE name = 'server_version_num' AND setting::int < $1`, oldestForRegions*10000):
			return false, fmt.Errorf("%s is older than PostgreSQL %d, which regions need", name, oldestForRegions)
		case s.has(`pg_settings WHERE name = 'wal_level' AND setting <> 'logical'`):
			return false, fmt.Errorf("%s cannot be subscribed to; set wal_level = logical, and restart it", name)
		case s.has(`pg_settings WHERE name = 'max_logical_replication_workers' AND setting::int <= $1`, len(peers)):
			return false, fmt.Errorf("%s has too few workers; set max_logical_replication_workers to at least %d, and restart it", name, len(peers)+2)
		case s.has(`pg_roles WHERE rolname = current_user AND NOT rolsuper AND NOT (rolreplication AND pg_has_role('pg_create_subscription', 'USAGE'))`):
			return false, fmt.Errorf("in %s, the user needs REPLICATION and the role pg_create_subscription", name)
		}
	}
	for _, r := range f.regions {
		if r.Number != joiner.Number && (r.State == Joining || r.State == HandingOver) {
			return false, fmt.Errorf("region %d is %s; finish that, or retire it, first", r.Number, r.State)
		}
	}
	migrated := joiner.has(`pg_class WHERE oid = to_regclass('regions')`)
	if migrated && joiner.has(`counters WHERE name = $1 AND next = $2`, homeCounter, joiner.Number) {
		lineage, _ := readLineage(f.ctx, joiner) // without one, it is not this installation's
		resumed = lineage.ID == f.installation
	}
	switch state := f.regions.numbered(joiner.Number).State; {
	case f.err != nil:
		return false, f.err
	case state == Retired:
		return false, fmt.Errorf("slice %d was that of a retired region, and is never minted from again; choose another number", joiner.Number)
	case state == Active && resumed:
		return false, fmt.Errorf("region %d has joined already; start its nodes", joiner.Number)
	case state == Active, state != "" && !resumed:
		return false, fmt.Errorf("slice %d is taken by a region that is %s; choose another number", joiner.Number, state)
	case resumed && state == "" && joiner.has(`links`):
		return false, errors.New("--database has links from a join that was given up; create an empty database")
	case !resumed && migrated && (joiner.has(`links`) || joiner.has(`api_keys`) || joiner.has(`people`) || joiner.has(`regions`)):
		return false, errors.New("--database holds links, keys or people; a region starts from an empty database")
	case !resumed && joiner.has(`pg_stat_activity WHERE datname = current_database() AND application_name = 'hop'`):
		return false, errors.New("hop nodes are connected to --database; start them when it has joined")
	}
	return resumed, f.err
}

// prepare gives the joiner the schema, the secrets and no rows.
func (f *fleet) prepare(joiner, leader *site) error {
	s, err := OpenPostgres(f.ctx, joiner.url)
	if err != nil {
		return fmt.Errorf("--database: %w", err)
	}
	s.Close()
	for _, schema := range []string{"links_schema", "clicks_schema"} {
		var version int64
		joiner.try(func() error {
			_, err := queryRow(f.ctx, joiner, `SELECT max(version_id) FROM `+schema, nil, &version)
			return err
		})
		if !leader.has(schema+` HAVING max(version_id) = $1`, version) && f.err == nil {
			return errors.New("the installation runs another release of hop; join with that one")
		}
	}
	joiner.do(`BEGIN; DELETE FROM secrets; DELETE FROM counters`)
	for _, r := range replicated {
		joiner.do(`DELETE FROM %s`, r.table)
	}
	for _, name := range []string{CodeKey, InstallationSecret} {
		var value []byte
		leader.try(func() error {
			_, err := queryRow(f.ctx, leader, `SELECT value FROM secrets WHERE name = $1`, args{name}, &value)
			return err
		})
		joiner.exec(`INSERT INTO secrets VALUES ($1, $2)`, name, value)
	}
	// Its slice may have been minted from, or a restore may have skipped codes of it.
	leader.try(func() error {
		lineage, err := readLineage(f.ctx, leader)
		for name, next := range lineage.Counters {
			if name != homeCounter {
				joiner.exec(`INSERT INTO counters VALUES ($1, $2)`, name, next)
			}
		}
		return err
	})
	joiner.exec(`INSERT INTO counters VALUES ($1, $2)`, homeCounter, joiner.Number)
	joiner.publish()
	joiner.do(`COMMIT`)
	return f.err
}

// fill subscribes the joiner and its peers to each other. Each peer holds all
// rows, so the joiner copies from each only those that it writes.
func (f *fleet) fill(joiner *site, peers []*site, tell func(string)) {
	for _, peer := range peers {
		name := channel(f.installation, peer.Number, joiner.Number)
		if !joiner.has(subscription, name) {
			peer.do(`DROP PUBLICATION IF EXISTS %s; CREATE PUBLICATION %[1]s WITH (publish = 'insert, update, delete')`, rowsOfJoins)
			for _, s := range f.regions.sharesOf(peer.Number) {
				peer.do(`ALTER PUBLICATION %s ADD TABLE %s WHERE (%s)`, rowsOfJoins, s.table, s.where)
			}
		}
		joiner.subscribe(name, peer, rowsOfJoins, true)
		f.awaitCopy(joiner, name, func(tables int) { tell(fmt.Sprintf("copying from region %d: %d tables to go", peer.Number, tables)) })
		joiner.do(`ALTER SUBSCRIPTION %s SET PUBLICATION %s WITH (copy_data = FALSE)`, name, allRows)
		peer.subscribe(channel(f.installation, joiner.Number, peer.Number), joiner, allRows, false)
	}
	joiner.do(`ANALYZE`)
}

func (f *fleet) awaitCopy(joiner *site, name string, tell func(tables int)) {
	var told time.Time
	for tables, failedBefore := 1, -1; tables > 0 && f.err == nil; time.Sleep(50 * time.Millisecond) {
		joiner.try(func() error {
			var failed int
			_, err := queryRow(f.ctx, joiner, `
				SELECT (SELECT count(*) FROM pg_subscription_rel WHERE srsubid = s.oid AND srsubstate <> 'r'), sync_error_count + apply_error_count
				FROM `+subscription+` JOIN pg_stat_subscription_stats ON subid = s.oid`, args{name}, &tables, &failed)
			if failedBefore < 0 {
				failedBefore = failed
			} else if err == nil && failed > failedBefore+3 {
				err = errors.New("the copy keeps failing, and PostgreSQL's log there says why; mend that, and run this again")
			}
			return err
		})
		if time.Since(told) > 10*time.Second && f.err == nil {
			told = time.Now()
			tell(tables)
		}
	}
}
