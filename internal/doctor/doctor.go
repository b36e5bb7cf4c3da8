// Package doctor reads an installation, and says what is wrong and how to fix
// it. No check may write or create anything, or put a secret into a finding.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"hop/internal/datadir"
	"hop/internal/server"
)

// checks are in the order of the report. One that does not apply finds nothing.
var checks = []struct {
	name string
	run  func(context.Context, *exam)
}{
	{"settings", checkSettings},
	{"feeds", checkFeeds},
	{"geoip", checkGeoIP},
	{"folder", checkFolder},
	{"key", checkKey},
	{"sqlite", checkSQLite},
	{"backups", checkBackups},
	{"postgres", checkPostgres},
	{"replica", checkReplica},
	{"valkey", checkValkey},
	{"server", checkServer},
}

// Level is how bad a finding is.
type Level string

// The levels. With a Problem hop does not start, fails its users, or can lose data.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Problem Level = "problem"
)

// Finding is one thing that a check has seen.
type Finding struct {
	Check  string `json:"check"`
	Level  Level  `json:"level"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// exam is one run of one check.
type exam struct {
	server.Settings
	dir   datadir.Dir
	check string

	mu       sync.Mutex // guards findings, which are read while a check that hangs is still running
	findings []Finding
}

func (e *exam) ok(format string, args ...any)           { e.add(OK, "", format, args...) }
func (e *exam) warn(fix, format string, args ...any)    { e.add(Warning, fix, format, args...) }
func (e *exam) problem(fix, format string, args ...any) { e.add(Problem, fix, format, args...) }

func (e *exam) add(level Level, fix, format string, args ...any) {
	detail := strings.Join(strings.Fields(fmt.Sprintf(format, args...)), " ") // drivers' errors have several lines
	e.mu.Lock()
	defer e.mu.Unlock()
	e.findings = append(e.findings, Finding{e.check, level, detail, fix})
}

// Run runs all checks at once, for the timeout and at most a second more.
func Run(ctx context.Context, settings server.Settings, timeout time.Duration) []Finding {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	found := make([][]Finding, len(checks))
	var running sync.WaitGroup
	for i, check := range checks {
		running.Go(func() {
			e, done := &exam{Settings: settings, dir: datadir.Dir(settings.Data), check: check.name}, make(chan struct{})
			go func() {
				defer close(done)
				check.run(ctx, e)
			}()
			select {
			case <-done:
			case <-time.After(timeout + time.Second): // no context ends a read from a disk that hangs
				e.warn("Raise --timeout, or see whether a disk hangs.", "The check did not finish in %v.", timeout)
			}
			e.mu.Lock()
			defer e.mu.Unlock()
			found[i] = slices.Clone(e.findings)
		})
	}
	running.Wait()
	return slices.Concat(found...)
}
