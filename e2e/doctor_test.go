package e2e

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"hop/internal/testbed"
)

type finding struct{ Check, Level, Detail, Fix string }

type diagnosis []finding

// Doctor runs `hop doctor` with the server's settings and further flags, and checks what holds for every run.
func (s *Server) Doctor(t *testing.T, flags ...string) (d diagnosis) {
	t.Helper()
	r := Run(t, s.Env, slices.Concat([]string{"doctor", "--json", "--max-connections", "100"}, s.args()[1:], flags)...)
	status := 0
	for line := range strings.Lines(r.Stdout) {
		f := decode[finding](t, line)
		equal(t, "whether there is a fix for "+f.Detail, f.Fix != "", f.Level != "ok")
		if d = append(d, f); f.Level == "problem" {
			status = 1
		}
	}
	equal(t, "the exit status, with "+r.Stderr, r.Status, status)
	if text := r.Stdout + r.Stderr; strings.Contains(text, s.Key) || strings.Contains(text, "hunter2") {
		t.Errorf("a secret is in the output:\n%s", text)
	}
	return d
}

func (d diagnosis) has(level, detail, fix string) bool {
	return slices.ContainsFunc(d, func(f finding) bool {
		return f.Level == level && strings.Contains(f.Detail, detail) && strings.Contains(f.Fix, fix)
	})
}

func (d diagnosis) Want(t *testing.T, level, detail, fix string) diagnosis {
	t.Helper()
	if !d.has(level, detail, fix) {
		t.Errorf("there is no %s %q with the fix %q in %+v", level, detail, fix, d)
	}
	return d
}

// WantWell allows only findings that are ok, or that are about the test's own disk.
func (d diagnosis) WantWell(t *testing.T) diagnosis {
	t.Helper()
	for _, f := range d {
		if f.Level != "ok" && !strings.HasSuffix(f.Detail, " free.") {
			t.Errorf("unexpected: %+v", f)
		}
	}
	return d
}

// fingerprints has the mode, time and hash of everything in a folder.
func fingerprints(t *testing.T, dir string) map[string]string {
	t.Helper()
	prints := map[string]string{}
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			data, _ := os.ReadFile(path) // a folder has none
			prints[path] = fmt.Sprintf("%v %v %x", info.Mode(), info.ModTime(), sha256.Sum256(data))
		}
		return err
	}))
	return prints
}

func TestDoctorFindsAHealthySQLiteInstallationAndChangesNothing(t *testing.T) {
	t.Parallel()
	s := startWithMenu(t, "--backup-dir", t.TempDir())
	poll(t, "there is a backup", func() bool { return strings.Contains(s.Log(), "backed up") })
	s.Doctor(t).WantWell(t).Want(t, "ok", "It answers", "").Want(t, "ok", "The last backup", "").Want(t, "ok", "hop.db", "")
	contains(t, "the report", Run(t, Env{"HOP_DATA=" + s.Data, "HOP_JSON=1"}, "doctor").OK(t), "Fix: Set --backup-dir")

	for _, state := range []struct {
		name  string
		enter func(*testing.T)
	}{
		{"killed", s.Kill},
		{"stopped", func(t *testing.T) { s.Restart(t); s.Stop(t) }},
		{"stopped and backed up", func(t *testing.T) { s.Backup(t) }},
	} {
		state.enter(t)
		before := fingerprints(t, s.Data)
		s.Doctor(t).Want(t, "warning", "No server is running", "hop serve").Want(t, "ok", "hop.db", "").Want(t, "ok", "clicks.db", "").Want(t, "ok", "The last backup", "")
		if after := fingerprints(t, s.Data); !maps.Equal(before, after) {
			t.Errorf("%s: the folder was\n%v\nand is\n%v", state.name, before, after)
		}
	}

	home := t.TempDir()
	r := Run(t, Env{"XDG_DATA_HOME=" + home}, "doctor")
	contains(t, "the report", r.Stdout, filepath.Join(home, "hop"))
	equal(t, "the exit status", r.Status, 1)
	equal(t, "the number of files", len(namesIn(t, home)), 0)
}

func TestDoctorFindsFaultsOfSettings(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	closed, err := testbed.FreeAddress()
	must(t, err)
	for _, c := range []struct{ flags, level, detail, fix string }{
		{"--code-length 3", "problem", "--code-length must be", "does not start"},
		{"--base-url https://me:hunter2@example.com", "problem", "--base-url", "does not start"},
		{"--trusted-proxies everybody", "problem", "--trusted-proxies", "does not start"},
		{"--listen :8080", "warning", "lead to localhost", "--base-url"},
		{"--max-connections 2000000000", "warning", "open files", "LimitNOFILE"},
		{"--geoip " + s.Path("address"), "warning", "no city", "--geoip"},
		{"--feeds " + s.Path("none.txt"), "problem", "none.txt", "--feeds"},
		{"--backup-dir " + t.TempDir(), "warning", "no scheduled backup", "hop backup"},
		{"--backup-dir " + s.Path("address"), "problem", "address", "--backup-dir"},
		{"--database postgres://hop:hunter2@" + closed + "/hop", "problem", "PostgreSQL cannot be used", "Start PostgreSQL"},
		{"--database postgres://hop:hunter2@" + closed + "/hop", "warning", "HOP_ADMIN_KEY is not set", "all nodes"},
		{"--database postgres://hop:hunter2%@" + closed + "/hop", "problem", "not a valid URL", "--database"},
		{"--replica postgres://hop:hunter2@" + closed + "/hop", "warning", "standby cannot be used", "--replica"},
		{"--valkey redis://:hunter2@" + closed, "problem", "Valkey cannot be used", "Start Valkey"},
	} {
		if runtime.GOOS != "windows" || c.fix != "LimitNOFILE" {
			s.Doctor(t, strings.SplitN(c.flags, " ", 2)...).Want(t, c.level, c.detail, c.fix)
		}
	}
	several := s.Doctor(t, "--code-length=3", "--trusted-proxies=everybody", "--schemes=javascript", "--allow-hosts=a/b")
	for _, flag := range []string{"--code-length", "--trusted-proxies", "--schemes", "--allow-hosts"} {
		several.Want(t, "problem", flag, "does not start")
	}
}

func TestDoctorFindsFaultsOfTheFolder(t *testing.T) {
	t.Parallel()
	original := startWithMenu(t)
	original.Stop(t)
	write := func(name, text string) func(*testing.T, *Server) {
		return func(t *testing.T, s *Server) { must(t, os.WriteFile(s.Path(name), []byte(text), 0o600)) }
	}
	chmod := func(name string, mode fs.FileMode) func(*testing.T, *Server) {
		return func(t *testing.T, s *Server) { must(t, os.Chmod(s.Path(name), mode)) }
	}
	for _, c := range []struct {
		level, detail, fix string
		cause              func(*testing.T, *Server)
	}{
		{"problem", "run `hop restore` again", "does not start", write("restoring", "")},
		{"problem", "run `hop move` again", "does not start", write("moving", "")},
		{"problem", "open to other users", "chmod 600", chmod("admin.key", 0o644)},
		{"problem", "at least 24 characters", "delete it", write("admin.key", "short")},
		{"problem", "hop.db cannot be written", "chmod -R u+w", chmod("hop.db", 0o400)},
		{"problem", "belongs to user 0", "chown -R 1234", func(t *testing.T, s *Server) {
			if os.Chown(s.Data, 1234, 1234) != nil {
				t.Skip("only root can give a folder away")
			}
		}},
		{"problem", "clicks.db: the database is damaged", "hop restore", write("clicks.db", strings.Repeat("text ", 2000))},
		{"problem", "hop.db: the database is damaged", "hop restore", func(t *testing.T, s *Server) {
			data, err := os.ReadFile(s.Path("hop.db"))
			must(t, err)
			clear(data[len(data)/2:])
			write("hop.db", string(data))(t, s)
		}},
		{"problem", "a newer hop", "Upgrade hop", func(t *testing.T, s *Server) {
			execute(t, s.SQLite(t), `INSERT INTO links_schema (version_id, is_applied) VALUES (999, TRUE)`)
		}},
		{"warning", "write-ahead log of hop.db has 200 MiB", "Never delete", func(t *testing.T, s *Server) {
			write("hop.db-wal", "")(t, s)
			must(t, os.Truncate(s.Path("hop.db-wal"), 200<<20))
		}},
	} {
		t.Run(c.detail, func(t *testing.T) {
			s := &Server{Config: Config{Data: t.TempDir()}, Key: original.Key}
			must(t, os.CopyFS(s.Data, os.DirFS(original.Data)))
			chmod("admin.key", 0o600)(t, s)
			c.cause(t, s)
			s.Doctor(t).Want(t, c.level, c.detail, c.fix)
		})
	}
}

func TestDoctorFindsFaultsOfARunningServer(t *testing.T) {
	t.Parallel()
	feed, backups := filepath.Join(t.TempDir(), "feed.txt"), t.TempDir()
	must(t, os.WriteFile(feed, []byte("evil.example\n"), 0o600))
	s := Start(t, Config{Flags: []string{"--feeds", feed, "--feed-interval", "1s", "--backup-dir", backups}})
	must(t, os.Remove(feed))
	poll(t, "the feed and the backup are stale", func() bool {
		d := s.Doctor(t, "--backup-interval", "1s")
		return d.has("warning", "was last read", "hop feeds") && d.has("warning", "over twice --backup-interval", "log")
	})

	s.Stop(t)
	must(t, os.WriteFile(s.Path("spool/1-1-1-5.clicks"), []byte("no batch"), 0o600))
	s.Doctor(t).Want(t, "warning", "wait in its spool: 1", "hop serve")
	s.Restart(t)
	awaitMetric(t, s, `hop_clicks_dropped_total{reason="damaged"}`, 5)
	s.Doctor(t).Want(t, "warning", "5 dropped", "--spool-size")

	silent := testbed.NewProxy(t, s.Address())
	silent.Hang()
	must(t, os.WriteFile(s.Path("address"), []byte("http://"+silent.Address), 0o600))
	s.Doctor(t, "--timeout", "500ms").Want(t, "problem", "does not answer", "restart")
}

func TestDoctorOnPostgres(t *testing.T) {
	drill(t)
	p, v := testbed.NewPostgres(t, "fsync = on"), testbed.NewValkey(t, "maxmemory-policy volatile-lru")
	c := &Cluster{Database: p.URL("postgres"), Flags: []string{"--valkey", v.URL()}}
	unstarted := &Server{Config: c.config(t), Key: chosenKey}
	unstarted.Doctor(t).Want(t, "warning", "none of hop's tables", "hop serve")
	equal(t, "tables", c.SQL(t, `SELECT count(*) FROM pg_tables WHERE schemaname = 'public'`), "0")

	s := StartCluster(t, 1, c.Database, c.Flags...).Nodes[0]
	s.Doctor(t).WantWell(t).Want(t, "ok", "connections left", "").Want(t, "ok", v.Address, "")
	s.Stop(t)
	wantNoWrite(t, s, c)

	_, err := v.Do("CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
	must(t, err)
	standby := testbed.NewStandby(t, p, false)
	c.SQL(t, `SELECT pg_create_physical_replication_slot('forgotten', TRUE)`, `INSERT INTO links_schema (version_id, is_applied) VALUES (999, TRUE)`)
	poll(t, "the standby is connected", func() bool { return c.SQL(t, `SELECT count(*) FROM pg_stat_replication`) == "1" })
	s.Doctor(t, "--replica", standby.URL("postgres")).Want(t, "ok", "The standby answers", "").
		Want(t, "warning", "allkeys-lru", "volatile-lru").
		Want(t, "warning", "No standby is synchronous", "synchronous_standby_names").
		Want(t, "warning", "slot forgotten", "pg_drop_replication_slot").
		Want(t, "problem", "a newer hop", "Upgrade hop")

	small := testbed.NewPostgres(t, "fsync = off", "max_connections = 15")
	s.Doctor(t, "--database", small.URL("postgres")).Want(t, "problem", "fsync is off", "fsync = on").Want(t, "warning", "connections are left", "max_connections")
	small.Pause()
	defer small.Resume()
	s.Doctor(t, "--database", small.URL("postgres"), "--timeout", "500ms").Want(t, "problem", "PostgreSQL cannot be used", "Start PostgreSQL")
}

// wantNoWrite checks that the doctor of a stopped node takes no transaction id in any database, as each write would.
func wantNoWrite(t *testing.T, s *Server, clusters ...*Cluster) {
	t.Helper()
	ids := func() (all string) {
		for _, c := range clusters {
			all += c.SQL(t, `SELECT pg_snapshot_xmax(pg_current_snapshot())`) + " "
		}
		return all
	}
	// Autovacuum and replication can take one too, so one quiet run is the proof.
	poll(t, "a run writes nothing", func() bool {
		before, files := ids(), fingerprints(t, s.Data)
		s.Doctor(t).Want(t, "ok", "connections left", "")
		return ids() == before && maps.Equal(files, fingerprints(t, s.Data))
	})
}

func TestDoctorInRegions(t *testing.T) {
	first, second := twoRegions(t)
	poll(t, "a pulse has arrived", func() bool { return second.Doctor(t).has("ok", "pulse from region 0", "") })
	second.Doctor(t, "--region", "2").Want(t, "problem", "database of region 1", "--region 1")
	first.Stop(t)
	second.Stop(t)
	wantNoWrite(t, second.Server, first.cluster, second.cluster)

	first.postgres.Kill()
	poll(t, "the loss shows", func() bool { return second.Doctor(t).has("problem", "Nothing is replicated from region 0", "retire") })
	second.cluster.SQL(t, `UPDATE regions SET state = 'joining' WHERE region = 1`)
	second.Doctor(t).Want(t, "problem", "Region 1 is joining", "run it again")
}
