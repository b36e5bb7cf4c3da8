package testbed

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// guardScript outlives this program. Each line it reads lists the processes
// that are running; when its input ends, it kills them and removes the folder.
const guardScript = `while read -r line; do pids=$line; done
if [ -n "$pids" ]; then kill -KILL $pids; sleep 1; fi
rm -rf "$1"`

// Server is a program with a folder and an address, both of which it keeps
// when it restarts. Its methods must not be called concurrently.
type Server struct {
	// Address is the host and port.
	Address string

	dir     string
	options Options
	command []string
	// ready returns nil once the server answers.
	ready func() error

	guard   *exec.Cmd
	toGuard io.WriteCloser

	process *os.Process
	exited  chan struct{}
}

func newServer(name string, options Options) (s *Server, err error) {
	s = &Server{options: options}
	s.ready = func() error { return accepts(s.Address) }
	if s.Address, err = FreeAddress(); err != nil {
		return nil, err
	}
	if s.dir, err = os.MkdirTemp("", "hop-"+name+"-"); err != nil {
		return nil, err
	}
	if err := errors.Join(handOver(s.dir), s.startGuard()); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Server) startGuard() (err error) {
	s.guard = exec.Command("sh", "-c", guardScript, "guard", s.dir)
	if err := confine(s.guard); err != nil {
		return err
	}
	if s.toGuard, err = s.guard.StdinPipe(); err != nil {
		return err
	}
	return s.guard.Start()
}

// entrust tells the guard which processes to kill if this program dies.
func (s *Server) entrust(pids ...int) {
	_, _ = fmt.Fprintln(s.toGuard, strings.Trim(fmt.Sprint(pids), "[]"))
}

func (s *Server) path(name string) string { return filepath.Join(s.dir, name) }

// write makes a file that belongs to the server's user.
func (s *Server) write(name string, lines ...string) error {
	if err := os.WriteFile(s.path(name), []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
		return err
	}
	return handOver(s.path(name))
}

// prepare returns a command that runs in the folder as the server's user.
func (s *Server) prepare(args ...string) (*exec.Cmd, error) {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = s.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "LC_ALL=C"}
	return cmd, confine(cmd)
}

// run runs one of the server's tools to its end.
func (s *Server) run(args ...string) error {
	cmd, err := s.prepare(args...)
	if err != nil {
		return err
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", args[0], err, output)
	}
	return nil
}

// Restart kills the server if it is running, starts it, and waits until it answers.
func (s *Server) Restart() error {
	s.Kill()
	cmd, err := s.prepare(slices.Concat(s.options.Prefix, s.command)...)
	if err != nil {
		return err
	}
	log, err := os.OpenFile(s.path("log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	s.process, s.exited = cmd.Process, exited
	s.entrust(s.PID())
	go func() {
		_ = cmd.Wait() // the log says why
		close(exited)
	}()
	err = await(s.command[0]+" answers", func() error {
		if !s.running() {
			return nil
		}
		return s.ready()
	})
	if err == nil && !s.running() {
		err = fmt.Errorf("%s exited at its start", s.command[0])
	}
	if err != nil {
		return fmt.Errorf("%w\n%s", err, s.Log())
	}
	return nil
}

func accepts(address string) error {
	c, err := net.DialTimeout("tcp", address, time.Second)
	if err != nil {
		return err
	}
	return c.Close()
}

func (s *Server) running() bool {
	select {
	case <-s.exited:
		return false
	default:
		return s.process != nil
	}
}

// PID is the id of the server's first process.
func (s *Server) PID() int { return s.process.Pid }

// Pause stops the server and its children with SIGSTOP. Connections stay open,
// and nothing is answered.
func (s *Server) Pause() {
	if s.running() {
		s.entrust(freeze(s.PID())...)
	}
}

// Resume undoes Pause.
func (s *Server) Resume() {
	if s.running() {
		s.entrust(s.PID())
		thaw(s.PID())
	}
}

// Kill is kill -9 for the server and its children.
func (s *Server) Kill() {
	if s.running() {
		killFamily(s.PID())
		<-s.exited
	}
	if s.process != nil {
		s.entrust()
	}
}

// Close kills the server and removes its files.
func (s *Server) Close() {
	s.Kill()
	if s.toGuard != nil {
		_ = s.toGuard.Close()
		_ = s.guard.Wait()
	}
	_ = os.RemoveAll(s.dir)
}

// Log is the end of what the server has printed.
func (s *Server) Log() string {
	text, _ := os.ReadFile(s.path("log"))
	return string(text[max(0, len(text)-3000):])
}

// Printed is how often the server has printed a text.
func (s *Server) Printed(text string) int {
	all, _ := os.ReadFile(s.path("log"))
	return bytes.Count(all, []byte(text))
}

// launch configures and starts a new server, and closes it if either fails.
func (s *Server) launch(configure func() error) error {
	err := configure()
	if err == nil {
		err = s.Restart()
	}
	if err != nil {
		s.Close()
	}
	return err
}
