package e2e

import (
	"bytes"
	"context"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Env is a list of NAME=value, added to an environment without any HOP_ variable.
type Env []string

// process is one run of the binary.
type process struct {
	cmd            *exec.Cmd
	stdout, stderr output
	exited         chan struct{}
}

// output can be read while the process writes it.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// fault also matches a panic that was recovered and logged.
var fault = regexp.MustCompile(`WARNING: DATA RACE|panic: |fatal error: `)

// spawn starts the binary. It is killed when the test ends, and a race report
// or a panic in its standard error then fails the test.
func spawn(t *testing.T, env Env, args ...string) *process {
	t.Helper()
	return spawnReading(t, nil, env, args...)
}

// spawnReading is spawn with a standard input.
func spawnReading(t *testing.T, stdin io.Reader, env Env, args ...string) *process {
	t.Helper()
	noteSources()
	ctx, kill := context.WithCancel(context.Background())
	p := &process{cmd: exec.CommandContext(ctx, binary, args...), exited: make(chan struct{})}
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = stdin, &p.stdout, &p.stderr
	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "HOP_") })
	// The user's own data folder is out of reach, and the race detector does not
	// sleep for a second at each exit.
	p.cmd.Env = slices.Concat(inherited, Env{"XDG_DATA_HOME=" + t.TempDir(), "GORACE=atexit_sleep_ms=0"}, env)
	if err := p.cmd.Start(); err != nil {
		kill()
		t.Fatal(err)
	}
	go func() {
		_ = p.cmd.Wait() // the status is in ProcessState
		close(p.exited)
	}()
	t.Cleanup(func() {
		kill()
		<-p.exited
		if log := p.stderr.String(); fault.MatchString(log) {
			t.Errorf("hop %q raced or panicked:\n%s", args, log)
		} else if t.Failed() && log != "" {
			t.Logf("standard error of hop %q:\n%s", args, log)
		}
	})
	return p
}

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// wait returns the exit status.
func (p *process) wait(t *testing.T) int {
	t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		t.Fatalf("hop %q did not exit", p.cmd.Args[1:])
	}
	return p.cmd.ProcessState.ExitCode()
}

// Result is what a command left behind.
type Result struct {
	Stdout, Stderr string
	Status         int
}

// Run runs a command of the binary to its end.
func Run(t *testing.T, env Env, args ...string) Result {
	t.Helper()
	return spawn(t, env, args...).result(t)
}

// result waits for the end of a command.
func (p *process) result(t *testing.T) Result {
	t.Helper()
	status := p.wait(t)
	return Result{p.stdout.String(), p.stderr.String(), status}
}

// OK returns the output of a command that must have succeeded.
func (r Result) OK(t *testing.T) string {
	t.Helper()
	if r.Status != 0 || r.Stderr != "" {
		t.Fatalf("the command failed: %+v", r)
	}
	return strings.TrimSuffix(r.Stdout, "\n")
}

// WantFailure checks that a command failed, gave the reason, and printed no result.
func (r Result) WantFailure(t *testing.T, status int, reason string) {
	t.Helper()
	equal(t, "exit status", r.Status, status)
	equal(t, "standard output", r.Stdout, "")
	contains(t, "standard error", r.Stderr, reason)
}
