package e2e

import (
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hop/internal/testbed"
)

func TestRegionJoinsAnInstallationThatIsInUse(t *testing.T) {
	drill(t)
	v := &rivalry{t: t, targets: map[string]string{}, minted: map[int]int{}, redirects: map[int]int{}}
	first := newRegion(t, 0).start(t)
	contains(t, "the status", first.Command(t, "status").OK(t), "one region")
	early := aliasIn(2, "early")
	first.Create(t, NewLink{URL: page, Alias: early, Title: "Spring sale"})
	first.Click(t, 7, early)
	second := first.Extend(t, 1)

	stops := []func(){v.start(first), v.start(second)}
	third := second.Extend(t, 2)
	v.run(time.Second, first, second)
	for _, stop := range stops {
		stop()
	}
	equal(t, "the slice of its codes", sliceOf(third.Create(t, NewLink{URL: page}).Code), 2)
	awaitAlike(t, first, second, third)
	equal(t, "a search", third.Search(t, "spring"), early)
	awaitTotal(t, "", 7+v.redirects[0]+v.redirects[1], first, second, third)
	equal(t, "the regions in the status", strings.Count(third.Command(t, "status", "--json").OK(t), `"state":"active"`), 3)
	if lag := third.Metric(t, `hop_replication_lag_seconds{region="1"}`); lag > patience.Seconds() {
		t.Errorf("the lag is %v seconds", lag)
	}

	t.Log("it has taken its slice over")
	defer cut(first, second)()
	third.Edit(t, early, Patch{URL: otherPage})
}

func TestJoinRefusals(t *testing.T) {
	drill(t)
	first, joiner := newRegion(t, 3), newRegion(t, 3)
	joiner.tryJoin(t, first).WantFailure(t, 1, "no hop server has used this database")
	first.start(t).Create(t, NewLink{URL: page})
	joiner.tryJoin(t, first).WantFailure(t, 1, "slice 3 is taken")
	Run(t, nil, "region", "join", "--database", first.address(), "--region", "4", "--peer", first.address()).WantFailure(t, 1, "an empty database")
	plain := testbed.NewPostgres(t).URL("postgres")
	Run(t, nil, "region", "join", "--database", plain, "--region", "4", "--peer", first.address()).WantFailure(t, 1, "wal_level = logical")
	joiner.Number = 16
	joiner.tryJoin(t, first).WantFailure(t, 2, "0 to 15")
	host, port, _ := net.SplitHostPort(first.network.Address)
	keywords := "port=" + port + " host=" + host + " user=hop password=secret dbname=postgres"
	Run(t, nil, "region", "join", "--database", joiner.address(), "--region", "4", "--peer", keywords).WantFailure(t, 2, "--peer must be a postgres:// URL")
	for _, command := range []string{"address", "status", "retire --region 3", "join --region 4 --peer " + first.address()} {
		Run(t, Env{"HOP_DATABASE=" + keywords}, strings.Fields("region "+command)...).WantFailure(t, 2, "--database must be a postgres:// URL")
	}
	equal(t, "what the refusals left", first.cluster.SQL(t, `SELECT (SELECT count(*) FROM regions) + (SELECT count(*) FROM pg_replication_slots)`), "0")

	joiner.Number = 4
	joiner.tryJoin(t, first).OK(t)
	joiner.tryJoin(t, first).WantFailure(t, 1, "has joined already")
	WantRefusal(t, joiner.cluster.config(t), "--region 4")
}

func TestRetiredRegionHandsOverAllThatItHas(t *testing.T) {
	first, second := twoRegions(t)
	code := second.Create(t, NewLink{URL: page}).Code
	second.Click(t, 5, code)
	second.Stop(t)
	contains(t, "the output", first.Command(t, "retire", "--region", "1").OK(t), "Region 0 has adopted")
	first.AwaitWriting(t, 1)
	first.Edit(t, code, Patch{URL: otherPage})
	first.Click(t, 2, code)
	awaitTotal(t, code, 7, first)
	WantRefusal(t, second.Config, "has been retired")
	newRegion(t, 1).tryJoin(t, first).WantFailure(t, 1, "never minted from again")
	for _, r := range []*Region{first, second} {
		equal(t, "slots and subscriptions", r.cluster.SQL(t, `SELECT (SELECT count(*) FROM pg_subscription) + (SELECT count(*) FROM pg_replication_slots)`), "0")
	}
}

func TestLostFirstRegionIsRetired(t *testing.T) {
	first, second := twoRegions(t)
	third := first.Extend(t, 2)
	edited := first.Create(t, NewLink{URL: page}).Code
	awaitAlike(t, first, second, third)
	wantSpread(t, edited, page, second.Server)

	t.Log("its last writes reach only one of the others")
	second.cluster.SQL(t, `ALTER SUBSCRIPTION `+second.cluster.SQL(t, `SELECT subname FROM pg_subscription WHERE subname LIKE '%\_0\_to\_1'`)+` DISABLE`)
	poll(t, "it receives nothing", func() bool { return second.Command(t, "status").Status != 0 })
	late := aliasIn(0, "late")
	first.Edit(t, edited, Patch{URL: otherPage})
	first.Create(t, NewLink{URL: page, Alias: late})
	poll(t, "the link arrives", func() bool { return third.API(t, http.MethodGet, linkPath(late), "").Status == http.StatusOK })
	first.Destroy(t)

	second.Command(t, "retire", "--region", "0").WantFailure(t, 1, "--lost")
	contains(t, "the output", second.Command(t, "retire", "--region", "0", "--lost").OK(t), "Region 1 has adopted")
	awaitOutcome(t, second.Server, edited, otherPage)
	awaitOutcome(t, second.Server, late, page)
	third.AwaitWriting(t, 0)
	third.Do(t, third.CreateRequest(NewLink{URL: otherPage, Alias: late})).Want(t, http.StatusConflict)
	third.Delete(t, late)
	third.Grant(t, NewKey{})
	awaitAlike(t, second, third)

	t.Log("if it comes back after all, it stops writing")
	first.Revive(t)
	poll(t, "it refuses", func() bool {
		return first.Do(t, first.CreateRequest(NewLink{URL: page})).Status == http.StatusServiceUnavailable
	})
}

func TestLastRegionCarriesOnAlone(t *testing.T) {
	first, second := twoRegions(t)
	third := first.Extend(t, 2)
	code := second.Create(t, NewLink{URL: page}).Code
	awaitAlike(t, first, second, third)
	first.Destroy(t)
	second.Destroy(t)
	third.Stop(t)
	restore := []string{"restore", "--database", third.address(), "--since", "1h"}
	Run(t, nil, restore...).WantFailure(t, 1, "one of several regions")
	third.Command(t, "retire", "--lost", "--region", "1").WantFailure(t, 1, "region 0 does not answer")
	third.Command(t, "retire", "--lost", "--region", "1,0").OK(t)
	equal(t, "the restore's exit status", Run(t, nil, restore...).Status, 0)
	third.Restart(t)
	third.Edit(t, code, Patch{URL: otherPage})
	third.Grant(t, NewKey{})
}

func TestRegionJoinsAfterARestore(t *testing.T) {
	drill(t)
	first := newRegion(t, 2).start(t)
	first.Create(t, NewLink{URL: page})
	first.Stop(t)
	equal(t, "the restore's exit status", Run(t, nil, "restore", "--database", first.address(), "--since", "1h").Status, 0)
	first.Restart(t)
	second := first.Extend(t, 0)
	const skipped = `SELECT next FROM counters WHERE name = 'id/0'`
	equal(t, "the joiner's counter is past what was skipped", second.cluster.SQL(t, `SELECT (`+skipped+`) >= `+first.cluster.SQL(t, skipped)), "t")
	equal(t, "the slice of its codes", sliceOf(second.Create(t, NewLink{URL: page}).Code), 0)
}

// An upgrade migrates one region after another. Rows with a column that a region lacks wait for it.
func TestReplicationWaitsForAMigration(t *testing.T) {
	first, second := twoRegions(t)
	const migration = `ALTER TABLE links ADD note TEXT NOT NULL DEFAULT ''`
	first.cluster.SQL(t, migration)
	ahead, behind := first.Create(t, NewLink{URL: page}).Code, second.Create(t, NewLink{URL: page}).Code
	awaitOutcome(t, first.Server, behind, page)
	time.Sleep(spread)
	second.Visit(t, ahead).Want(t, http.StatusNotFound)
	second.cluster.SQL(t, migration)
	awaitOutcome(t, second.Server, ahead, page)
	awaitAlike(t, first, second)
}

func TestRegionsGetNewAddresses(t *testing.T) {
	first, second := twoRegions(t)
	move := func(regions ...*Region) {
		for _, r := range regions {
			r.network.Close()
			r.network = testbed.NewProxy(t, r.postgres.Address)
		}
	}
	move(second)
	second.Command(t, "address").OK(t)
	first.AwaitWriting(t, 1)
	awaitAlike(t, first, second)

	move(first, second)
	second.Command(t, "address").WantFailure(t, 1, "region 0 does not answer")
	second.Command(t, "address", "--peer", second.address()).WantFailure(t, 1, "a further active region")
	second.Command(t, "address", "--peer", first.address()).OK(t)
	first.AwaitWriting(t, 1)
	second.AwaitWriting(t, 0)
	awaitAlike(t, first, second)
}

func TestARestoredRegionLeavesTheLiveOnesAlone(t *testing.T) {
	first, second := twoRegions(t)
	code := second.Create(t, NewLink{URL: page}).Code
	awaitAlike(t, first, second)
	restored, dump := newRegion(t, 0), filepath.Join(t.TempDir(), "hop.dump")
	runTool(t, first.postgres, "pg_dump", "--format=custom", "--file", dump, first.cluster.Database)
	runTool(t, first.postgres, "pg_restore", "--clean", "--if-exists", "--single-transaction", "--dbname", restored.cluster.Database, dump)

	restored.Command(t, "retire", "--region", "1").WantFailure(t, 1, "a copy")
	restored.Command(t, "address").WantFailure(t, 1, "a copy")
	third := newRegion(t, 2)
	third.tryJoin(t, restored).WantFailure(t, 1, "a copy")
	restored.Command(t, "retire", "--region", "1", "--lost").OK(t)
	Run(t, nil, "restore", "--database", restored.address(), "--since", "1h").OK(t)
	third.tryJoin(t, restored).OK(t)
	restored.start(t).Edit(t, code, Patch{URL: otherPage})
	awaitOutcome(t, third.start(t).Server, code, otherPage)

	equal(t, "the live regions", first.cluster.SQL(t, `SELECT region, state FROM regions ORDER BY 1`), "0|active\n1|active")
	second.Create(t, NewLink{URL: page})
	awaitAlike(t, first, second)
	first.Visit(t, code).WantRedirect(t, page)
}

func TestNodeThatCannotUseAPeersURLSaysSoAndServes(t *testing.T) {
	first, _ := twoRegions(t)
	code := first.Create(t, NewLink{URL: page}).Code
	first.cluster.SQL(t, `UPDATE regions SET url = replace(url, 'sslmode=disable', 'sslmode=verify-full&sslrootcert=missing.pem') WHERE region = 1`)
	first.Stop(t)
	first.Restart(t)
	first.Visit(t, code).WantRedirect(t, page)
	poll(t, "the log has the cause", func() bool { return strings.Contains(first.Log(), "cannot use a region's URL") })
}

func TestInterruptedRetirementOfTheFirstRegionIsFinishedFirst(t *testing.T) {
	first, second := twoRegions(t)
	joiner := newRegion(t, 2)
	joiner.tryJoin(t, first).OK(t)
	first.cluster.SQL(t, `UPDATE regions SET state = 'handing over' WHERE first`)
	poll(t, "the state arrives", func() bool { return second.cluster.SQL(t, `SELECT state FROM regions WHERE first`) != "active" })
	second.Command(t, "retire", "--region", "2").WantFailure(t, 1, "region 0 is handing over")
	first.tryJoin(t, second).WantFailure(t, 1, "region 0 is handing over")
	second.Command(t, "retire", "--region=").WantFailure(t, 1, "name a region")
	second.Command(t, "retire", "--region", "0").OK(t)
}
