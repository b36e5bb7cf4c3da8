// Package testbed runs real PostgreSQL, Valkey, PgBouncer and nginx servers for
// tests and benchmarks, and breaks them on request.
//
// Each server listens on loopback, keeps its files in a temporary folder and
// runs as an unprivileged user. Server and folder go when it is closed, or when
// the program that started it dies.
//
// The Start functions return errors. Tests use the New functions and Database,
// which skip the test if a program is missing and clean up after it.
package testbed

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"
)

// patience bounds every wait.
const patience = 60 * time.Second

// ErrMissing means that a server cannot run on this machine as it is.
var ErrMissing = errors.New("a server is not installed")

// Options changes how a server runs.
type Options struct {
	// Prefix goes before the server's command, such as taskset -c 0. It must
	// replace itself with that command.
	Prefix []string
	// Settings are further lines for the server's configuration file.
	Settings []string
}

// find returns the path of the first of the named programs that is installed.
func find(install string, names ...string) (string, error) {
	versions, _ := filepath.Glob("/usr/lib/postgresql/[1-9][0-9]/bin")
	slices.Reverse(versions)
	for _, dir := range slices.Concat([]string{""}, versions, []string{"/usr/sbin", "/usr/bin"}) {
		for _, name := range names {
			if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
				return path, nil
			}
		}
	}
	return "", fmt.Errorf("%w: %s is not on PATH; install %s, or run .ci/run", ErrMissing, names[0], install)
}

// claims holds the UDP twin of each port that was handed out, which tells other
// programs that use this package to keep off it.
var claims struct {
	sync.Mutex
	held []net.PacketConn
}

// FreeAddress returns a loopback address that stays free while its server is
// down: the port is below those that systems give to outgoing connections.
func FreeAddress() (string, error) {
	claims.Lock()
	defer claims.Unlock()
	var last error
	for range 100 {
		address := "127.0.0.1:" + strconv.Itoa(12000+rand.N(20000))
		claim, err := net.ListenPacket("udp", address)
		if err != nil {
			last = err
			continue
		}
		l, err := net.Listen("tcp", address)
		if err != nil {
			last = cmp.Or(claim.Close(), err)
			continue
		}
		claims.held = append(claims.held, claim)
		return address, l.Close()
	}
	return "", fmt.Errorf("finding a free port: %w", last)
}

func portOf(address string) string {
	_, port, _ := net.SplitHostPort(address)
	return port
}

// await polls until check returns nil.
func await(what string, check func() error) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		err := check()
		if err == nil {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("gave up waiting until %s: %w", what, err)
		}
	}
}
