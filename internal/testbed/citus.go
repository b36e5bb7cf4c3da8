package testbed

import (
	"fmt"
	"net"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// NewCitus is NewPostgres with Citus loaded. Without Citus it always skips the
// test, because .ci/run has no package to install it from.
func NewCitus(t T, settings ...string) *Postgres {
	t.Helper()
	if !hasCitus() {
		t.Skip("the postgres on PATH lacks the Citus extension; see docs/shards.md")
	}
	return NewPostgres(t, append([]string{
		"shared_preload_libraries = 'citus'", "citus.node_conninfo = 'sslmode=disable'", "wal_level = logical",
		"citus.recover_2pc_interval = 1s",
	}, settings...)...)
}

func hasCitus() bool {
	program, err := find(installPostgres, "postgres")
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	if err != nil {
		return false
	}
	share, _ := exec.Command(filepath.Join(filepath.Dir(program), "pg_config"), "--sharedir").Output()
	found, _ := filepath.Glob(filepath.Join(strings.TrimSpace(string(share)), "extension", "citus.control"))
	return len(found) > 0
}

// citusWorkers returns the addresses of the workers of the database at a URL, or none if it lacks Citus.
func citusWorkers(database string) ([]string, error) {
	if has, err := SQL(database, "SELECT to_regclass('pg_dist_node') IS NOT NULL"); has != "t" {
		return nil, err
	}
	workers, err := SQL(database, "SELECT nodename || ':' || nodeport FROM pg_dist_node WHERE groupid <> 0 ORDER BY groupid")
	return strings.Fields(workers), err
}

// SkipOnCitus skips a test that cannot hold if the database at a URL has Citus.
func SkipOnCitus(t T, database, reason string) {
	t.Helper()
	workers, err := citusWorkers(database)
	if check(t, err); len(workers) > 0 {
		t.Skip("on Citus, " + reason)
	}
}

// adding is held to add a worker. Citus then rewrites the roles, which a server's databases share.
var adding sync.Mutex

// AddWorker makes a server a worker of the database at a URL. It creates that database there.
func AddWorker(database, worker string) error {
	u, err := url.Parse(database)
	if err != nil {
		return err
	}
	name := u.Path[1:]
	u.Path = "/postgres"
	if _, err := SQL(Via(u.String(), worker), "CREATE DATABASE "+name); err != nil {
		return err
	}
	if _, err := SQL(Via(database, worker), "CREATE EXTENSION citus"); err != nil {
		return err
	}
	adding.Lock()
	defer adding.Unlock()
	host, port, _ := net.SplitHostPort(worker)
	_, err = SQL(database, "CREATE EXTENSION IF NOT EXISTS citus",
		fmt.Sprintf("SELECT citus_set_coordinator_host('%s', %s)", u.Hostname(), u.Port()), fmt.Sprintf("SELECT citus_add_node('%s', %s)", host, port))
	return err
}
