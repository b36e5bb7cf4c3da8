// Command bench measures hop beside nginx and prints a table of ratios. It
// needs Linux, two cores, and nginx, wrk and taskset on the PATH; the rows
// of a cluster also need PostgreSQL and Valkey. All traffic stays
// on loopback. docs/performance.md describes the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"syscall"
	"time"

	"hop/internal/testbed"
)

// The server and all it needs run on one core, and the load on the other.
const serverCore, loadCore = "0", "1"

type bench struct {
	dir      string
	rounds   int
	duration time.Duration
	profile  bool
	// finding and enduring name the database for another kind of run.
	finding, enduring string
	sizing            bool
	// cluster is that of the current row.
	cluster *cluster
}

func main() {
	var b bench
	flag.StringVar(&b.dir, "dir", "", "folder in which to keep the seeded databases for the next run (default: a temporary one)")
	flag.IntVar(&b.rounds, "rounds", 3, "alternating rounds of nginx and hop for each row")
	flag.DurationVar(&b.duration, "duration", 10*time.Second, "length of a round")
	flag.BoolVar(&b.profile, "profile", false, "write a CPU profile of each row into -dir, which slows hop a little")
	flag.StringVar(&b.finding, "find", "", "time lists and searches instead, on this database: sqlite or postgres")
	flag.StringVar(&b.enduring, "endure", "", "run a mixed load for half an hour instead, on this database: sqlite or postgres")
	flag.BoolVar(&b.sizing, "capacity", false, "measure bytes and replication on PostgreSQL instead")
	only := flag.String("rows", "", "run only the rows whose name matches this regular expression")
	flag.Parse()
	log.SetFlags(0)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.run(ctx, *only)
	stop()
	if err != nil {
		log.Fatal("bench: ", err)
	}
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

func (b *bench) run(ctx context.Context, only string) error {
	wanted, err := regexp.Compile("(?i)" + only)
	if err != nil {
		return err
	}
	for _, program := range []string{"nginx", "wrk", "taskset"} {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("%w; on Debian: apt-get install nginx-light wrk util-linux", err)
		}
	}
	if runtime.NumCPU() < 2 {
		return fmt.Errorf("this needs two cores and has %d", runtime.NumCPU())
	}
	if b.dir == "" {
		if b.dir, err = os.MkdirTemp("", "hop-bench"); err != nil {
			return err
		}
		defer os.RemoveAll(b.dir)
	}
	if err := os.MkdirAll(b.dir, 0o750); err != nil {
		return err
	}
	if out, err := exec.CommandContext(ctx, "go", "build", "-o", b.path("hop"), "hop/cmd/hop").CombinedOutput(); err != nil {
		return fmt.Errorf("building hop: %w\n%s", err, out)
	}
	own, err := testbed.SelfSigned()
	if err = errors.Join(err, os.WriteFile(b.path("own.pem"), own, 0o600)); err != nil {
		return err
	}
	db, known := map[string]database{"": sqlite, "sqlite": sqlite, "postgres": postgres}[b.finding+b.enduring]
	var table string
	switch {
	case !known:
		err = errors.New("give either -find or -endure, with sqlite or postgres")
	case b.sizing:
		table, err = b.capacity(ctx)
	case b.finding != "":
		table, err = b.find(ctx, db)
	case b.enduring != "":
		table, err = b.endure(ctx, db)
	default:
		table, err = b.rows(ctx, wanted)
	}
	fmt.Print(table)
	return err
}

func (b *bench) rows(ctx context.Context, wanted *regexp.Regexp) (string, error) {
	table := "| Work | hop, a second | Peer, a second | Ratio | Target | p99 in ms, hop / peer | Peak MB | Last round |\n" +
		"|---|--:|--:|--:|--:|--:|--:|---|\n"
	for _, w := range workloads {
		if wanted.MatchString(w.name) {
			line, err := b.measure(ctx, w)
			if errors.Is(err, testbed.ErrMissing) {
				log.Printf("%s: skipped: %v", w.name, err)
			} else if err != nil {
				return table, fmt.Errorf("%s: %w", w.name, err)
			}
			table += line
		}
	}
	return table, nil
}
