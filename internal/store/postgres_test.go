package store

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"hop/internal/link"
	"hop/internal/testbed"
)

func openPostgresAt(t *testing.T, url string) *Store {
	t.Helper()
	s, err := OpenPostgres(t.Context(), url)
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

func execute(t *testing.T, url, statement string) {
	t.Helper()
	_, err := testbed.SQL(url, statement)
	must(t, err)
}

// published leaves out the second row that each write has in the feed on Citus.
func published[T comparable](f *Feed, changes []T) []T {
	if f.store.sharded.Load() {
		return slices.Compact(changes)
	}
	return changes
}

// wantFeed checks which names the next read of the feed delivers.
func wantFeed(t *testing.T, f *Feed, want ...string) {
	t.Helper()
	var got []string
	must(t, f.Read(t.Context(), func(changes []link.Change) {
		for _, c := range changes {
			got = append(got, c.Key.Fold)
		}
	}))
	if slices.Sort(got); !slices.Equal(published(f, got), want) {
		t.Errorf("the feed has %q, want %q", got, want)
	}
}

func startFeed(t *testing.T, s *Store) (f *Feed, edits []link.Change) {
	t.Helper()
	f = s.Feed()
	all, err := f.Start(t.Context(), time.Hour, func(changes []link.Change) { edits = append(edits, changes...) })
	if must(t, err); !all {
		t.Error("the feed did not deliver all recent edits")
	}
	return f, edits
}

func TestFeedDeliversEachChangeOnceInAnyCommitOrder(t *testing.T) {
	s := openPostgresAt(t, testbed.Database(t))
	f, _ := startFeed(t, s)
	must(t, s.writer.pool.use(t.Context(), atomic, func(c session) error {
		slow := &tx{session: c, changes: []link.Change{{Key: link.KeyOf(1, "began first"), ID: 1, Version: 1}}}
		must(t, slow.finish(t.Context()))
		mustCreate(t, s, nil, newAlias(2, "Began-Second"))
		wantFeed(t, f, "began-second")
		wantFeed(t, f)
		return nil
	}))
	wantFeed(t, f, "began first")
	wantFeed(t, f)
}

func TestFeedStartsWithTheRecentEdits(t *testing.T) {
	s := openPostgresAt(t, testbed.Database(t))
	l := newAlias(7, "메뉴")
	mustCreate(t, s, nil, l, newAlias(8, "untouched"))
	l.Version++
	_, err := update(t, s, l)
	must(t, err)
	f, edits := startFeed(t, s)
	if want := []link.Change{{Key: l.Key(), ID: 7, Version: 2}}; !slices.Equal(published(f, edits), want) {
		t.Errorf("got %v, want %v", edits, want)
	}
	wantFeed(t, f)
}

// A server that takes over can hand out transaction numbers that the feed has passed.
func TestFeedGoesByTimeAfterAFailover(t *testing.T) {
	s := openPostgresAt(t, testbed.Database(t))
	f, _ := startFeed(t, s)
	f.at.next += 1000
	mustCreate(t, s, nil, newAlias(1, "after"))
	wantFeed(t, f, "after")
	wantFeed(t, f)
}

func TestFeedSaysWhenItsChangesHaveBeenSwept(t *testing.T) {
	url := testbed.Database(t)
	s := openPostgresAt(t, url)
	f, _ := startFeed(t, s)
	mustCreate(t, s, nil, newAlias(1, "old"))
	execute(t, url, `UPDATE changes SET at = at - 3 * 3600 * 1000`)
	mustCreate(t, s, nil, newAlias(2, "new"))
	_, err := s.SweepChanges(t.Context(), link.Now())
	must(t, err)
	behind := *f
	wantFeed(t, f, "new")
	behind.at.time -= (3 * time.Hour).Milliseconds()
	if err := behind.Read(t.Context(), func([]link.Change) {}); !errors.Is(err, link.ErrBehind) {
		t.Errorf("got %v, want ErrBehind", err)
	}
}

func TestPostgresSurvivesLosingIdleConnections(t *testing.T) {
	url := testbed.Database(t)
	s := openPostgresAt(t, url)
	mustCreate(t, s, nil, newAlias(1, "first"))
	wantLink(t, s, "first", 1)
	execute(t, url, `SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`)
	mustCreate(t, s, nil, newAlias(2, "second"))
	wantLink(t, s, "second", 2)
}

func TestPostgresCommitsDurablyWhateverItsDefault(t *testing.T) {
	url := testbed.Database(t)
	execute(t, url, `DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET synchronous_commit = off', current_database()); END $$`)
	var setting string
	must(t, openPostgresAt(t, url).write(t.Context(), func(ctx context.Context, c *tx) error {
		_, err := queryRow(ctx, c, `SELECT current_setting('synchronous_commit')`, nil, &setting)
		return err
	}))
	if setting != "on" {
		t.Errorf("synchronous_commit is %s", setting)
	}
}

func TestBrokenURLShowsNoPartOfItsPassword(t *testing.T) {
	for _, password := range []string{"a@secret", "1/secret", "a/secret", "a secret", "a%secret"} {
		_, err := OpenPostgres(t.Context(), "postgres://localhost:"+password+"@127.0.0.1:1/hop")
		if err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("with the password %q, the error is %v", password, err)
		}
	}
}
