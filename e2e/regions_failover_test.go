package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"hop/internal/testbed"
)

// addStandby gives a region that has not started a standby, as docs/regions.md says.
func (r *Region) addStandby(t *testing.T) *testbed.Postgres {
	t.Helper()
	standby := testbed.NewStandby(t, r.postgres, true)
	r.cluster.SQL(t, `SELECT pg_create_physical_replication_slot('standby')`, `ALTER SYSTEM SET synchronized_standby_slots = 'standby'`, `SELECT pg_reload_conf()`)
	_, err := standby.SQL(`ALTER SYSTEM SET primary_slot_name = 'standby'`, `ALTER SYSTEM SET hot_standby_feedback = on`,
		`ALTER SYSTEM SET sync_replication_slots = on`, `SELECT pg_reload_conf()`)
	must(t, err)
	r.standbys = []string{standby.Address}
	r.cluster.Database = testbed.Via(r.cluster.Database, r.postgres.Address, standby.Address)
	return standby
}

// regionsWithAStandby is twoRegions, and returns once the second's standby can take over.
func regionsWithAStandby(t *testing.T) (first, second *Region, standby *testbed.Postgres) {
	t.Helper()
	drill(t)
	first, second = newRegion(t, 0).start(t), newRegion(t, 1)
	standby = second.addStandby(t)
	second.tryJoin(t, first).OK(t)
	first.AwaitWriting(t, 1)
	second.start(t)
	poll(t, "the standby has the slot", func() bool {
		// The primary does this by itself only every 15 seconds, and the reload ends a nap of up to 30.
		second.cluster.SQL(t, `SELECT pg_log_standby_snapshot()`)
		slots, err := standby.SQL(`SELECT pg_reload_conf(), count(*) FROM pg_replication_slots WHERE synced AND NOT temporary`)
		must(t, err)
		return slots == "t|1"
	})
	return first, second, standby
}

func TestARegionFailsOverToItsStandby(t *testing.T) {
	first, second, standby := regionsWithAStandby(t)
	codes := []string{second.Create(t, NewLink{URL: page}).Code}

	t.Log("a link arrives at the primary while its standby is away")
	standby.Kill()
	codes = append(codes, first.Create(t, NewLink{URL: page}).Code)
	time.Sleep(2 * time.Second) // for the primary to confirm it, if it would
	second.postgres.Kill()
	second.network.Close()
	must(t, standby.Restart())
	must(t, standby.Promote())

	for _, r := range []*Region{first, second} {
		r.AwaitWriting(t, 0)
		r.AwaitWriting(t, 1)
		codes = append(codes, r.Create(t, NewLink{URL: page}).Code)
	}
	for _, r := range []*Region{first, second} {
		for i, code := range codes {
			poll(t, fmt.Sprint("link ", i, " redirects in region ", r.Number), func() bool { return r.Visit(t, code).Status == http.StatusFound })
		}
	}
	awaitAlike(t, first, second)
}

func TestANewAddressFreesReplicationFromAHungPrimary(t *testing.T) {
	first, second, standby := regionsWithAStandby(t)
	second.postgres.Pause()
	must(t, standby.Promote())
	// This is where the worker is a minute later.
	first.cluster.SQL(t, `SELECT pg_terminate_backend(pid) FROM pg_stat_subscription`)
	poll(t, "it waits for the hung primary", func() bool {
		return first.cluster.SQL(t, `SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'LibpqwalreceiverConnect'`) == "1"
	})
	Run(t, nil, "region", "address", "--database", standby.URL("postgres")).OK(t)
	second.AwaitWriting(t, 1)
	awaitOutcome(t, first.Server, second.Create(t, NewLink{URL: page}).Code, page)
}

func TestStatusNamesARegionWhoseWritesAreHeldBack(t *testing.T) {
	first, second := twoRegions(t)
	second.cluster.SQL(t, `SELECT pg_create_physical_replication_slot('unread', TRUE)`, `ALTER SYSTEM SET synchronized_standby_slots = 'unread'`, `SELECT pg_reload_conf()`)
	poll(t, "the status fails", func() bool {
		r := first.Command(t, "status")
		return r.Status == 6 && strings.Contains(r.Stdout, "held back")
	})
}
