package testbed

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const installPostgres = "PostgreSQL 15 or later (postgresql in Debian and conda-forge)"

// Postgres is a PostgreSQL server. Its superuser is hop, with no password.
type Postgres struct {
	*Server
	// bin is the folder of its programs.
	bin string
}

// StartPostgres starts a new server with PostgreSQL's own defaults, fsync included.
func StartPostgres(options Options) (*Postgres, error) {
	return startPostgres(options, func(p *Postgres) error {
		return p.run(p.Program("initdb"), "--pgdata=data", "--username=hop", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
	})
}

// StartStandby starts a streaming standby of p. If it is synchronous, p
// acknowledges a commit only when the standby has it on disk.
func (p *Postgres) StartStandby(synchronous bool) (*Postgres, error) {
	name := newName("standby")
	standby, err := startPostgres(p.options, func(s *Postgres) error {
		err := s.run(p.Program("pg_basebackup"), "--pgdata=data", "--checkpoint=fast", "--no-sync", "--no-manifest", "--dbname="+p.URL("postgres"))
		if err != nil {
			return err
		}
		if err := s.write("data/standby.signal"); err != nil {
			return err
		}
		return s.write("data/postgresql.auto.conf", fmt.Sprintf("primary_conninfo = '%s&application_name=%s'", p.URL("postgres"), name))
	})
	if err != nil {
		return nil, err
	}
	state := "async"
	if synchronous {
		state = "sync"
		_, err = p.SQL("ALTER SYSTEM SET synchronous_standby_names = '"+name+"'", "SELECT pg_reload_conf()")
	}
	if err == nil {
		err = p.awaitAnswer("SELECT sync_state FROM pg_stat_replication WHERE state = 'streaming' AND application_name = '"+name+"'", state)
	}
	if err != nil {
		standby.Close()
		return nil, err
	}
	return standby, nil
}

// startPostgres starts a server on the data folder that fill makes.
func startPostgres(options Options, fill func(*Postgres) error) (*Postgres, error) {
	program, err := find(installPostgres, "postgres")
	if err != nil {
		return nil, err
	}
	if program, err = filepath.EvalSymlinks(program); err != nil {
		return nil, err
	}
	s, err := newServer("postgres", options)
	if err != nil {
		return nil, err
	}
	p := &Postgres{s, filepath.Dir(program)}
	s.command, s.ready = []string{program, "-D", "data"}, p.started
	return p, s.launch(func() error {
		if err := fill(p); err != nil {
			return err
		}
		return s.write("data/postgresql.conf", slices.Concat([]string{
			"listen_addresses = '127.0.0.1'", "port = " + portOf(s.Address), "unix_socket_directories = ''",
			"max_connections = 300", "wal_keep_size = 256MB",
			// What a killed server leaves behind is then in its folder.
			"dynamic_shared_memory_type = mmap",
		}, options.Settings)...)
	})
}

// started reads the server's state where pg_ctl does.
func (p *Postgres) started() error {
	text, err := os.ReadFile(p.path("data/postmaster.pid"))
	if err != nil {
		return err
	}
	lines := strings.Split(string(text), "\n")
	if len(lines) < 8 || lines[0] != fmt.Sprint(p.PID()) || strings.TrimSpace(lines[7]) != "ready" {
		return fmt.Errorf("its state is %q", lines)
	}
	// A killed server would leave its segment behind until the machine restarts.
	var key, segment int
	if _, err := fmt.Sscan(lines[6], &key, &segment); err == nil {
		releaseSegment(segment)
	}
	return nil
}

// Program returns the path of a program that came with the server, such as pgbench.
func (p *Postgres) Program(name string) string { return filepath.Join(p.bin, name) }

// URL is the URL of one of the server's databases. It has a query.
func (p *Postgres) URL(database string) string {
	return "postgres://hop@" + p.Address + "/" + database + "?sslmode=disable"
}

// NewDatabase makes an empty database and returns its URL.
func (p *Postgres) NewDatabase() (string, error) {
	name := newName("hop")
	_, err := p.SQL("CREATE DATABASE " + name)
	return p.URL(name), err
}

// SQL runs statements in the server's own database, as the function SQL does.
func (p *Postgres) SQL(statements ...string) (string, error) {
	return SQL(p.URL("postgres"), statements...)
}

// PauseReplay makes a standby lag: it receives changes but does not show them.
func (p *Postgres) PauseReplay() error {
	if _, err := p.SQL("SELECT pg_wal_replay_pause()"); err != nil {
		return err
	}
	return p.awaitAnswer("SELECT pg_get_wal_replay_pause_state()", "paused")
}

// ResumeReplay undoes PauseReplay.
func (p *Postgres) ResumeReplay() error {
	_, err := p.SQL("SELECT pg_wal_replay_resume()")
	return err
}

// CatchUp waits until a standby shows all that its primary has committed so far.
func (p *Postgres) CatchUp(primary *Postgres) error {
	position, err := primary.SQL("SELECT pg_current_wal_flush_lsn()")
	if err != nil {
		return err
	}
	return p.awaitAnswer("SELECT pg_last_wal_replay_lsn() >= '"+position+"'", "t")
}

// Promote turns a standby into a primary.
func (p *Postgres) Promote() error {
	if _, err := p.SQL("SELECT pg_promote(wait => false)"); err != nil {
		return err
	}
	return p.awaitAnswer("SELECT pg_is_in_recovery()", "f")
}

func (p *Postgres) awaitAnswer(query, want string) error {
	return await(query+" gives "+want, func() error {
		got, err := p.SQL(query)
		if err == nil && got != want {
			err = fmt.Errorf("it gives %q", got)
		}
		return err
	})
}

// SQL runs statements in one session on the database at a URL. It returns their
// rows, one to a line, with | between columns.
func SQL(database string, statements ...string) (string, error) {
	psql, err := find(installPostgres, "psql")
	if err != nil {
		return "", err
	}
	args := []string{"--no-psqlrc", "--no-password", "--quiet", "--no-align", "--tuples-only", "--set=ON_ERROR_STOP=1", "--dbname=" + database}
	for _, statement := range statements {
		args = append(args, "--command="+statement)
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var complaint strings.Builder
	cmd := exec.CommandContext(ctx, psql, args...)
	cmd.Stderr = &complaint
	rows, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%q: %w: %s", statements, err, &complaint)
	}
	return strings.TrimSpace(string(rows)), nil
}

// Via returns a server's URL with other addresses in it: those of a proxy, a
// standby, or a primary and its standby.
func Via(serverURL string, addresses ...string) string {
	u, err := url.Parse(serverURL)
	if err != nil {
		return serverURL // whoever connects will say what is wrong with it
	}
	u.Host = strings.Join(addresses, ",")
	return u.String()
}

func newName(prefix string) string { return prefix + "_" + strings.ToLower(rand.Text()[:12]) }
