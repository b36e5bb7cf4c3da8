package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hop/internal/testbed"
)

// runTool runs a program that came with a server.
func runTool(t *testing.T, p *testbed.Postgres, name string, args ...string) {
	t.Helper()
	if output, err := exec.CommandContext(t.Context(), p.Program(name), args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", name, err, output)
	}
}

func TestG2RestoredPostgresRepeatsNoCodeAndIgnoresValkeysCopies(t *testing.T) {
	drill(t)
	p, v := testbed.NewPostgres(t), testbed.NewValkey(t)
	database, err := p.NewDatabase()
	must(t, err)
	step := func(flags ...string) Result {
		return Run(t, Env{"HOP_DATABASE=" + database}, append([]string{"restore"}, flags...)...)
	}
	step("--since", "1h").WantFailure(t, 1, "restore it with PostgreSQL's own tools first")
	step().WantFailure(t, 2, "needs --since")

	s, known := StartCluster(t, 1, database, "--valkey", v.URL()).Nodes[0], issued{}
	edited := known.mint(t, s, 10)[0]
	dump, since := filepath.Join(t.TempDir(), "hop.dump"), time.Now().Format(time.RFC3339)
	runTool(t, p, "pg_dump", "--format=custom", "--file", dump, database)
	s.Edit(t, edited, Patch{URL: otherPage})
	s.Restart(t) // which takes blocks that the dump does not know of
	lost := known.mint(t, s, 200)[0]
	s.Visit(t, edited).WantRedirect(t, otherPage)
	s.Visit(t, lost).WantRedirect(t, page)
	poll(t, "Valkey has both links", func() bool {
		keys, err := v.Do("KEYS", "*")
		return err == nil && strings.Contains(keys, strings.ToLower(edited)) && strings.Contains(keys, strings.ToLower(lost))
	})
	step("--since", since).WantFailure(t, 1, "stop them all")

	for range 2 {
		s.Stop(t)
		runTool(t, p, "pg_restore", "--clean", "--if-exists", "--single-transaction", "--dbname", database, dump)
		contains(t, "the report", step("--since", since).OK(t), "No code is issued twice")
		s.Restart(t)
		awaitMetric(t, s, "hop_valkey_up", 1)
		s.Visit(t, edited).WantRedirect(t, page)
		s.Visit(t, lost).Want(t, http.StatusNotFound)
		known.mint(t, s, 200)
	}
}

func TestNodeThatARestoreCannotSeeStopsByItself(t *testing.T) {
	drill(t)
	database := testbed.Database(t)
	s := Start(t, Config{Env: Env{"HOP_DATABASE=" + database, "PGAPPNAME=unseen"}})
	Run(t, nil, "restore", "--database", database, "--since", "1m").OK(t)
	equal(t, "the node's exit status", s.process.wait(t), 1)
	contains(t, "its log", s.Log(), "the database has been restored")
}

func TestMoveTakesAWholeInstallationToPostgres(t *testing.T) {
	drill(t)
	database := testbed.Database(t)
	s, known := startWithMenu(t, "--base-url", "https://short.example"), issued{}
	admin := s.FirstAdmin(t)
	tenant, _ := s.Tenant(t)
	tenant.Create(t, NewLink{URL: otherPage, Alias: "theirs"})
	codes := known.mint(t, s, 300)
	s.Delete(t, codes[0])
	s.AddDomain(t, NewDomain{Host: "b.example"})
	retried := NewLink{URL: "https://example.com/größe", Title: "Winter catalogue", Tags: []string{"print"}, Domain: "b.example", IdempotencyKey: "once"}
	first := s.Create(t, retried)
	s.API(t, http.MethodPost, "/v1/blocklist", `{"host": "bad.example"}`).Want(t, http.StatusCreated)
	found, file := s.Search(t, "winter"), s.Backup(t)
	s.CLI(t, "move", "--database", database).WantFailure(t, 1, "another hop server is using")
	withSpooledClicks(t, s)

	moved := s.CLI(t, "move", "--database", database) // which may warn that the server has fsync off
	equal(t, "the exit status", moved.Status, 0)
	contains(t, "the report", moved.Stdout, "verified")
	WantRefusal(t, s.Config, "has moved to PostgreSQL")
	s.CLI(t, "backup", t.TempDir()).WantFailure(t, 1, "has moved to PostgreSQL")
	s.CLI(t, "move", "--database", database).WantFailure(t, 1, "has moved to PostgreSQL")
	// This is how a crash just after the commit leaves the folder.
	must(t, os.Rename(s.Path("moved"), s.Path("moving")))
	WantRefusal(t, s.Config, "run `hop move` again")
	contains(t, "the report", s.CLI(t, "move", "--database", database).OK(t), "An earlier move")

	node := StartCluster(t, 1, database).Nodes[0]
	node.WantClicks(t, "menu", 12)
	equal(t, "the session holding", admin.At(node).SignedIn(t), true)
	node.NewDesk().SignIn(t, "admin@example.com", usualPassphrase).Want(t, http.StatusSeeOther)
	equal(t, "the tenant's links", node.As(tenant.Key).Listed(t, ""), "theirs")
	contains(t, "the search before the move", found, first.Code)
	equal(t, "the search", node.Search(t, "winter"), found)
	equal(t, "the tags", node.TagCounts(t, ""), "print:1")
	equal(t, "the retried create", node.Create(t, retried).Code, first.Code)
	node.Do(t, node.CreateRequest(NewLink{URL: "https://bad.example/"})).Want(t, http.StatusBadRequest)
	equal(t, "a link being reused", node.Create(t, NewLink{URL: page, Reuse: true}).Reused, true)
	node.Visit(t, codes[0]).Want(t, http.StatusGone)
	visitAll(t, node, codes[1:])
	known.mint(t, node, 300)
	node.Click(t, 3, "menu")
	node.AwaitClicks(t, "menu", 15)
	node.Stop(t)

	other := startWithMenu(t)
	other.Stop(t)
	other.CLI(t, "move", "--database", database).WantFailure(t, 1, "create an empty database")
	other.Restart(t)
	other.Visit(t, "menu").WantRedirect(t, page)

	// The way back is a backup from before the move.
	s.CLI(t, "restore", file, "--replace").OK(t)
	s.Restart(t)
	known.mint(t, s, 300)
}
