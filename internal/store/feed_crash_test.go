package store

import (
	"context"
	"os"
	"strconv"
	"testing"
	"time"

	"hop/internal/link"
	"hop/internal/testbed"
)

func TestFeedRepeatsNothingAfterAFailedRead(t *testing.T) {
	s := openPostgresAt(t, testbed.Database(t))
	f, _ := startFeed(t, s)
	mustCreate(t, s, nil, newAlias(1, "seen"))
	wantFeed(t, f, "seen")
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if f.Read(ended, func([]link.Change) {}) == nil {
		t.Fatal("the read did not fail")
	}
	mustCreate(t, s, nil, newAlias(2, "unseen"))
	wantFeed(t, f, "unseen")
}

// When one of its processes dies, a server recovers without changing its start time.
func TestFeedGoesByTimeAfterACrash(t *testing.T) {
	server := testbed.NewPostgres(t)
	s := openPostgresAt(t, server.URL("postgres"))
	f, _ := startFeed(t, s)
	mustCreate(t, s, nil, newAlias(1, "before"))
	wantFeed(t, f, "before")

	const query = `SELECT pid FROM pg_stat_activity WHERE backend_type = 'checkpointer'`
	old, err := server.SQL(query)
	must(t, err)
	pid, err := strconv.Atoi(old)
	must(t, err)
	checkpointer, err := os.FindProcess(pid)
	must(t, err)
	must(t, checkpointer.Kill())
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		now, err := server.SQL(query)
		if err == nil && now != old && now != "" {
			break
		}
		if time.Now().After(deadline) {
			t.Fatal("the server did not recover:", err)
		}
	}
	wantFeed(t, f, "before")
	wantFeed(t, f)
}
