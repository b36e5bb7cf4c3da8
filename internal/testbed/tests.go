package testbed

import (
	"errors"
	"net/url"
	"os"
	"slices"
	"sync"
)

// T is the part of testing.TB that this package uses.
type T interface {
	Helper()
	Cleanup(func())
	Failed() bool
	Fatal(...any)
	Skip(...any)
	Logf(string, ...any)
}

// quick suits tests, which kill processes but never the machine.
var quick = []string{"fsync = off", "full_page_writes = off", "shared_buffers = 32MB"}

// check skips the test for a missing server, unless HOP_TEST_REQUIRE_SERVERS=1,
// and fails it for any other error.
func check(t T, err error) {
	t.Helper()
	if errors.Is(err, ErrMissing) && os.Getenv("HOP_TEST_REQUIRE_SERVERS") != "1" {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// Program returns the path of a program that comes with the given Debian package.
func Program(t T, install, name string) string {
	t.Helper()
	path, err := find(install, name)
	check(t, err)
	return path
}

// adopt closes a server when the test ends, and shows its log if that failed.
func adopt(t T, s *Server) {
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("log of %s on %s:\n%s", s.command[0], s.Address, s.Log())
		}
		s.Close()
	})
}

// shared lives as long as the program.
var shared = sync.OnceValues(func() (*Postgres, error) { return StartPostgres(Options{Settings: quick}) })

// Database returns the URL of an empty database that is dropped when the test
// ends. It is on the server that HOP_TEST_POSTGRES names, or else on one that
// all tests of the program share. If that URL's database has Citus, so has this one, with the same workers.
func Database(t T) string {
	t.Helper()
	server := os.Getenv("HOP_TEST_POSTGRES")
	if server == "" {
		p, err := shared()
		check(t, err)
		server = p.URL("postgres")
	}
	u, err := url.Parse(server)
	check(t, err)
	name := newName("hop_test")
	_, err = SQL(server, "CREATE DATABASE "+name)
	check(t, err)
	var workers []string
	if os.Getenv("HOP_TEST_POSTGRES") != "" {
		workers, err = citusWorkers(server)
		check(t, err)
	}
	t.Cleanup(func() {
		for _, address := range append([]string{u.Host}, workers...) {
			_, err := SQL(Via(server, address), "DROP DATABASE IF EXISTS "+name+" WITH (FORCE)")
			check(t, err)
		}
	})
	u.Path = "/" + name
	for _, worker := range workers {
		check(t, AddWorker(u.String(), worker))
	}
	return u.String()
}

// NewPostgres starts a server for a test that breaks it. Settings are lines of postgresql.conf.
func NewPostgres(t T, settings ...string) *Postgres {
	t.Helper()
	p, err := StartPostgres(Options{Settings: slices.Concat(quick, settings)})
	check(t, err)
	adopt(t, p.Server)
	return p
}

// NewStandby is StartStandby for a test.
func NewStandby(t T, primary *Postgres, synchronous bool) *Postgres {
	t.Helper()
	p, err := primary.StartStandby(synchronous)
	check(t, err)
	adopt(t, p.Server)
	return p
}

// NewPgBouncer is StartPgBouncer for a test.
func NewPgBouncer(t T, p *Postgres) *PgBouncer {
	t.Helper()
	b, err := StartPgBouncer(p, Options{})
	check(t, err)
	adopt(t, b.Server)
	return b
}

// NewValkey is StartValkey for a test. Settings are lines of valkey.conf.
func NewValkey(t T, settings ...string) *Valkey {
	t.Helper()
	v, err := StartValkey(Options{Settings: settings})
	check(t, err)
	adopt(t, v.Server)
	return v
}

// NewSentinel is StartSentinel for a test.
func NewSentinel(t T) *Sentinel {
	t.Helper()
	s, err := StartSentinel(Options{})
	check(t, err)
	t.Cleanup(s.Close)
	return s
}

// NewValkeyCluster is StartValkeyCluster for a test.
func NewValkeyCluster(t T) *ValkeyCluster {
	t.Helper()
	c, err := StartValkeyCluster(Options{})
	check(t, err)
	t.Cleanup(c.Close)
	return c
}

// NewNginx is StartNginx for a test.
func NewNginx(t T, nodes ...string) *Nginx {
	t.Helper()
	return newNginx(t, nodes)
}

// NewCache starts nginx as a shared cache, which goes by what the node's answers allow.
func NewCache(t T, node string) *Nginx {
	t.Helper()
	return newNginx(t, []string{node}, "proxy_cache_path cache keys_zone=hop:1m; proxy_cache hop; proxy_cache_lock on;")
}

func newNginx(t T, nodes []string, settings ...string) *Nginx {
	t.Helper()
	n, err := StartNginx(nodes, Options{Settings: settings})
	check(t, err)
	adopt(t, n.Server)
	return n
}

// NewProxy is StartProxy for a test.
func NewProxy(t T, target string) *Proxy {
	t.Helper()
	p, err := StartProxy(target)
	check(t, err)
	t.Cleanup(p.Close)
	return p
}
