package store

import (
	"context"
	"testing"
	"time"

	"hop/internal/link"
	"hop/internal/testbed"
)

func awaitAnswer(t *testing.T, url, query, want string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ask(t, url, query) != want; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%s never gave %s", query, want)
		}
	}
}

func TestCitusWorkerLostBetweenThePhasesOfACommit(t *testing.T) {
	coordinator, worker := testbed.NewCitus(t, "citus.shard_count = 2", "citus.recover_2pc_interval = -1"), testbed.NewCitus(t)
	url, err := coordinator.NewDatabase()
	must(t, err)
	must(t, testbed.AddWorker(url, worker.Address))
	s, bucket := openPostgresAt(t, url), Bucket{Subject{1, "name"}, 0}

	// By itself, Citus would commit a write to one shard in one phase.
	rollups := []Rollup{{bucket, []byte("first")}}
	// Waiting for a standby that does not exist holds the coordinator after its own commit.
	ask(t, url, `ALTER SYSTEM SET synchronous_standby_names = 'absent'`)
	must(t, coordinator.Restart())
	written := make(chan error, 1)
	go func() {
		written <- s.WriteClicks(t.Context(), 0, func(c Clicks) error {
			return c.PutRollups(t.Context(), Day, rollups)
		})
	}()
	awaitAnswer(t, url, `SELECT count(*) FROM pg_stat_activity WHERE application_name = 'hop' AND wait_event = 'SyncRep'`, "1")
	worker.Kill()
	ask(t, url, `ALTER SYSTEM RESET synchronous_standby_names`, `SELECT pg_reload_conf()`)
	if err := <-written; link.KindOf(err) != link.Unavailable {
		t.Errorf("a write that its worker has not committed gives %v", err)
	}

	must(t, worker.Restart())
	read := func(patience time.Duration) (stored [][]byte, err error) {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		err = s.WriteClicks(ctx, 0, func(c Clicks) (err error) {
			stored, err = c.OwnRollups(ctx, Day, []Bucket{bucket})
			return err
		})
		return stored, err
	}
	if stored, err := read(time.Second); err == nil {
		t.Errorf("the roll-up is read as %q while its write is prepared", stored)
	}
	ask(t, url, `SELECT recover_prepared_transactions()`)
	stored, err := read(time.Minute)
	if must(t, err); string(stored[0]) != "first" {
		t.Errorf("the roll-up is %q", stored[0])
	}
}
