package testbed

import (
	"fmt"
	"os/exec"
	"slices"
)

// PgBouncer pools connections to one PostgreSQL server in transaction mode.
type PgBouncer struct {
	*Server
	// prepares is whether it supports prepared statements, as it does from 1.21.
	prepares bool
}

// StartPgBouncer starts a pooler for every database of p.
func StartPgBouncer(p *Postgres, options Options) (*PgBouncer, error) {
	program, err := find("PgBouncer (pgbouncer in Debian)", "pgbouncer")
	if err != nil {
		return nil, err
	}
	version, err := exec.Command(program, "--version").Output()
	if err != nil {
		return nil, err
	}
	var major, minor int
	if _, err := fmt.Sscanf(string(version), "PgBouncer %d.%d", &major, &minor); err != nil {
		return nil, fmt.Errorf("reading the version in %q: %w", version, err)
	}
	s, err := newServer("pgbouncer", options)
	if err != nil {
		return nil, err
	}
	b := &PgBouncer{s, major > 1 || minor >= 21}
	config := []string{
		"[databases]", "* = host=127.0.0.1 port=" + portOf(p.Address),
		"[pgbouncer]", "listen_addr = 127.0.0.1", "listen_port = " + portOf(s.Address), "unix_socket_dir =",
		"auth_type = trust", "auth_file = users", "pool_mode = transaction", "max_client_conn = 500", "default_pool_size = 8",
		// A client that relies on its session then finds out at once.
		"server_round_robin = 1",
		"log_connections = 0", "log_disconnections = 0",
	}
	if b.prepares {
		config = append(config, "max_prepared_statements = 200")
	}
	s.command = []string{program, "pgbouncer.ini"}
	return b, s.launch(func() error {
		if err := s.write("users", `"hop" ""`); err != nil {
			return err
		}
		return s.write("pgbouncer.ini", slices.Concat(config, options.Settings)...)
	})
}

// URL turns the URL of a database into the one by which pgx reaches it through the pooler.
func (b *PgBouncer) URL(database string) string {
	if !b.prepares {
		database += "&default_query_exec_mode=cache_describe"
	}
	return Via(database, b.Address)
}
