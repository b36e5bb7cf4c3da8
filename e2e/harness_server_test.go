package e2e

import (
	"cmp"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// Config is how a server is started. The zero Config is a first start with
// default settings. The nodes of a cluster are Servers with the same Flags.
type Config struct {
	// Data is the data folder; by default a new one.
	Data string
	// Listen is the address; by default a new one at each start.
	Listen string
	Flags  []string
	Env    Env
}

// Server is a running `hop serve`. Its Config may be changed before a Restart.
type Server struct {
	Config
	// URL is where it listens, such as http://127.0.0.1:41234. A Restart may change it.
	URL string
	// Key is the administrator's.
	Key string

	process *process
	client  *http.Client
}

func (c Config) args() []string {
	return slices.Concat([]string{"serve", "--listen", cmp.Or(c.Listen, "127.0.0.1:0"), "--data", c.Data}, c.Flags)
}

// Start returns a server that is ready for requests and ends with the test.
func Start(t *testing.T, config Config) *Server {
	t.Helper()
	if config.Data == "" {
		config.Data = filepath.Join(t.TempDir(), "data")
	}
	s := &Server{Config: config}
	s.Restart(t)
	return s
}

// WantRefusal checks that a server does not start, and gives the reason.
func WantRefusal(t *testing.T, config Config, reason string) {
	t.Helper()
	if config.Data == "" {
		config.Data = t.TempDir()
	}
	Run(t, config.Env, config.args()...).WantFailure(t, 1, reason)
}

var listening = regexp.MustCompile(`listening on (http://\S+)\n`)

// Restart starts the server again on its folder, after a Stop if it is running.
func (s *Server) Restart(t *testing.T) {
	t.Helper()
	if s.process != nil && s.process.running() {
		s.Stop(t)
	}
	s.attach(t, spawn(t, s.Env, s.args()...))
}

// attach waits until a process that was started with s's Config listens.
func (s *Server) attach(t *testing.T, p *process) {
	t.Helper()
	var address []string
	eventually(t, "the server listens", func() bool {
		address = listening.FindStringSubmatch(p.stdout.String())
		return address != nil || !p.running()
	})
	if address == nil {
		t.Fatal("the server exited at its start")
	}
	s.process, s.URL, s.Key, s.client = p, address[1], s.adminKey(t), newClient()
	t.Cleanup(s.client.CloseIdleConnections)
}

func (s *Server) adminKey(t *testing.T) string {
	t.Helper()
	for _, variable := range s.Env {
		if key, ok := strings.CutPrefix(variable, "HOP_ADMIN_KEY="); ok && key != "" {
			return key
		}
	}
	key, err := os.ReadFile(s.Path("admin.key"))
	must(t, err)
	return strings.TrimSpace(string(key))
}

// Stop asks the server to stop, and checks that it does so cleanly.
func (s *Server) Stop(t *testing.T) {
	t.Helper()
	s.Terminate(t)
	s.Wait(t)
}

// Terminate is the first half of Stop.
func (s *Server) Terminate(t *testing.T) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no SIGTERM")
	}
	s.client.CloseIdleConnections()
	must(t, s.process.cmd.Process.Signal(syscall.SIGTERM))
}

// Wait is the second half of Stop.
func (s *Server) Wait(t *testing.T) {
	t.Helper()
	equal(t, "the server's exit status", s.process.wait(t), 0)
}

// Kill is kill -9. It returns when the process is gone.
func (s *Server) Kill(t *testing.T) {
	t.Helper()
	must(t, s.process.cmd.Process.Kill())
	s.process.wait(t)
}

// Path returns the path of a file in the data folder.
func (s *Server) Path(name string) string { return filepath.Join(s.Data, name) }

// Address is the server's host and port.
func (s *Server) Address() string { return strings.TrimPrefix(s.URL, "http://") }

// Output is the standard output since the last start.
func (s *Server) Output() string { return s.process.stdout.String() }

// Log is the standard error since the last start.
func (s *Server) Log() string { return s.process.stderr.String() }

// CLI runs a client command that finds the server through its data folder.
func (s *Server) CLI(t *testing.T, args ...string) Result {
	t.Helper()
	return Run(t, Env{"HOP_DATA=" + s.Data}, args...)
}
