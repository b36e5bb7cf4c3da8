package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Backup returns the path of a new backup, in a folder of its own.
func (s *Server) Backup(t *testing.T) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "hop.zip")
	s.CLI(t, "backup", file).OK(t)
	return file
}

// restoreElsewhere starts a server on a backup, as if the old machine were lost.
func restoreElsewhere(t *testing.T, file string, flags ...string) (s *Server, report string) {
	t.Helper()
	data := filepath.Join(t.TempDir(), "restored")
	report = Run(t, nil, append([]string{"restore", file, "--data", data}, flags...)...).OK(t)
	return Start(t, Config{Data: data}), report
}

// issued is every code that any copy of an installation has given out.
type issued map[string]bool

// mint creates links, none of which may get a code that was issued before.
func (known issued) mint(t *testing.T, s *Server, n int) (codes []string) {
	t.Helper()
	for _, l := range s.CreateAll(t, slices.Repeat([]NewLink{{URL: page}}, n)...) {
		if known[l.Code] {
			t.Fatalf("the code %s was issued twice", l.Code)
		}
		known[l.Code], codes = true, append(codes, l.Code)
	}
	return codes
}

// writeLoad creates links and visits them, at a bounded rate, until stop is called.
type writeLoad struct {
	mu    sync.Mutex
	links []Link
	stop  func()
}

func startWriteLoad(t *testing.T, s *Server) *writeLoad {
	load := &writeLoad{}
	var stopped atomic.Bool
	var workers sync.WaitGroup
	for worker := range 4 {
		workers.Go(func() {
			for i := 0; !stopped.Load(); i++ {
				created, err := s.Try(s.CreateRequest(NewLink{URL: fmt.Sprintf("%s/%d/%d", page, worker, i), Tags: []string{"load"}}))
				if err != nil || created.Status != http.StatusCreated {
					t.Errorf("a create under load gave %d %s: %v", created.Status, created.Body, err)
					return
				}
				l := decode[Link](t, created.Body)
				if visit, err := s.Try(Request{Path: "/" + l.Code}); err != nil || visit.outcome() != l.URL {
					t.Errorf("a visit under load gave %s: %v", visit.outcome(), err)
				}
				load.mu.Lock()
				load.links = append(load.links, l)
				load.mu.Unlock()
				time.Sleep(5 * time.Millisecond)
			}
		})
	}
	load.stop = func() {
		stopped.Store(true)
		workers.Wait()
	}
	t.Cleanup(load.stop)
	return load
}

func (load *writeLoad) acknowledged() int {
	load.mu.Lock()
	defer load.mu.Unlock()
	return len(load.links)
}

func TestG2RestoreDrillFromABackupTakenUnderLoad(t *testing.T) {
	drill(t)
	s, known := Start(t, Config{}), issued{}
	known.mint(t, s, 1000)
	load := startWriteLoad(t, s)
	poll(t, "clicks are being written", func() bool { return clusterClicks(t, s) > 0 })
	before, clicksBefore := load.acknowledged(), clusterClicks(t, s)
	file := s.Backup(t)
	during := load.acknowledged()
	eventually(t, "links are made after the backup", func() bool { return load.acknowledged() > during+100 })
	load.stop()
	s.Restart(t) // which takes blocks that the backup does not know of
	known.mint(t, s, 1000)
	s.Kill(t)
	must(t, os.RemoveAll(s.Data))

	restored, report := restoreElsewhere(t, file)
	contains(t, "the report", report, "can be claimed again")
	kept := 0
	for i, l := range load.links {
		known[l.Code] = true
		got := restored.Visit(t, l.Code).outcome()
		switch {
		case got == l.URL && i < during+4: // each worker may have had a link that it had not listed yet
			kept++
		case got != "404 Not Found" || i < before:
			t.Fatalf("link %d leads to %s; the backup ran from link %d to %d", i, got, before, during)
		}
	}
	equal(t, "the tag's count", restored.TagCounts(t, ""), fmt.Sprint("load:", kept))
	known.mint(t, restored, 1000)
	restored.Restart(t)
	// Each link had one visit before the backup at most, and has had one since.
	if clicks := clusterClicks(t, restored) - kept; clicks < clicksBefore || clicks > kept {
		t.Errorf("the backup has %d clicks, want %d to %d", clicks, clicksBefore, kept)
	}
	known.mint(t, restored, 1000)
	restored.Stop(t)

	// The same backup again, on a machine that knows nothing of the first restore.
	moved := filepath.Join(t.TempDir(), "copy.zip")
	must(t, os.Rename(file, moved))
	again, _ := restoreElsewhere(t, moved)
	known.mint(t, again, 1000)
	t.Logf("%d links were made during the backup, and %d lost after it", during-before, len(load.links)-kept)
}

func (s *Server) codeCounter(t *testing.T) (next int64) {
	t.Helper()
	db := s.SQLite(t)
	defer db.Close()
	must(t, db.QueryRowContext(t.Context(), `SELECT next FROM counters WHERE name = 'code/0/8'`).Scan(&next))
	return next
}

func TestG2NewerBackupIsRestoredPastAnOlderOne(t *testing.T) {
	t.Parallel()
	s := startWithMenu(t)
	file := s.Backup(t)
	s.Stop(t)
	older, report := restoreElsewhere(t, file, "--since", "30d")
	contains(t, "the report", report, "at least 8 characters")
	equal(t, "a new code's length", len(older.Create(t, NewLink{URL: page}).Code), 8)
	older.Stop(t)
	used := older.codeCounter(t)

	byNote, _ := restoreElsewhere(t, file)
	older.CLI(t, "restore", s.Backup(t), "--replace").OK(t)
	if noted, replaced := byNote.codeCounter(t), older.codeCounter(t); noted <= used || replaced <= used {
		t.Errorf("numbers up to %d were used, and restores go on from %d by the note and %d by the replaced folder", used, noted, replaced)
	}
}

func TestRestoreSaysWhatWasLostAndKeepsTheOldData(t *testing.T) {
	t.Parallel()
	s, known := Start(t, Config{}), issued{}
	codes, key := known.mint(t, s, 10), s.Grant(t, NewKey{})
	file := s.Backup(t)
	known.mint(t, s, 4)
	s.Create(t, NewLink{URL: page, Alias: "late"})
	s.Edit(t, codes[0], Patch{URL: otherPage})
	s.Edit(t, codes[1], Patch{Disabled: new(true)})
	for _, code := range codes[2:5] {
		s.Delete(t, code)
	}
	s.API(t, http.MethodDelete, "/v1/keys/"+key.ID, "").Want(t, http.StatusNoContent)
	s.API(t, http.MethodPost, "/v1/blocklist", `{"host": "bad.example"}`).Want(t, http.StatusCreated)

	s.CLI(t, "restore", file, "--replace").WantFailure(t, 1, "another hop server is using")
	s.Kill(t) // which leaves all of that in the log
	s.CLI(t, "restore", file).WantFailure(t, 1, "add --replace")
	report := s.CLI(t, "restore", file, "--replace").OK(t)
	for _, want := range []string{
		"10 links, 1 key and 0 people", " 5 links created", " 1 of them aliases", " 2 links edited", " 1 of them disabled", " 3 links deleted", " 1 keys revoked", " 1 verdicts",
	} {
		contains(t, "the report", report, want)
	}
	adminKey := s.Key
	s.Restart(t)
	equal(t, "the admin key", s.Key, adminKey)
	visitAll(t, s, codes)
	known.mint(t, s, 100)
	equal(t, "the links that were moved aside", s.aside(t).storedLinks(t), 15)
}

// aside is the only folder that a restore has moved data to.
func (s *Server) aside(t *testing.T) *Server {
	t.Helper()
	found, err := filepath.Glob(s.Path("replaced-*"))
	if err != nil || len(found) != 1 {
		t.Fatalf("the replaced folders are %q: %v", found, err)
	}
	return &Server{Config: Config{Data: found[0]}}
}

func TestRestoreReplacesADatabaseThatCannotBeRead(t *testing.T) {
	t.Parallel()
	s := startWithMenu(t)
	file := s.Backup(t)
	s.Stop(t)
	must(t, os.WriteFile(s.Path("hop.db"), []byte("what is left of a database"), 0o600))
	s.CLI(t, "backup", t.TempDir()).WantFailure(t, 1, "no backup was written")
	contains(t, "the report", s.CLI(t, "restore", file, "--replace").OK(t), "Revoked keys")
	s.Restart(t)
	s.Visit(t, "menu").WantRedirect(t, page)
	old, err := os.ReadFile(s.aside(t).Path("hop.db"))
	must(t, err)
	equal(t, "the old file", string(old), "what is left of a database")
}

func TestInterruptedRestoreIsRefusedUntilItIsRunAgain(t *testing.T) {
	t.Parallel()
	s := startWithMenu(t)
	file := s.Backup(t)
	s.Create(t, NewLink{URL: page, Alias: "late"})
	s.Kill(t)
	// This is how a crash leaves the folder after the first file has been moved.
	must(t, os.WriteFile(s.Path("restoring"), []byte("replaced-1\n"), 0o600))
	must(t, os.Mkdir(s.Path("replaced-1"), 0o700))
	must(t, os.Rename(s.Path("hop.db-wal"), s.Path("replaced-1/hop.db-wal")))
	WantRefusal(t, s.Config, "run `hop restore` again")
	s.CLI(t, "backup", t.TempDir()).WantFailure(t, 1, "run `hop restore` again")
	contains(t, "the report", s.CLI(t, "restore", file).OK(t), " 1 links created")

	// And this, just before the end.
	must(t, os.WriteFile(s.Path("restoring"), []byte("replaced-1\n"), 0o600))
	contains(t, "the report", s.CLI(t, "restore", file).OK(t), " 1 links created")
	s.Restart(t)
	equal(t, "the links, and those moved aside", [2]int{s.storedLinks(t), s.aside(t).storedLinks(t)}, [2]int{1, 2})
}
