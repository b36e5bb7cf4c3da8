package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"
)

// prepare starts hop on a workload's links, without clicks.
func (b *bench) prepare(ctx context.Context, w workload) (hop *server, d dataset, stop func(), err error) {
	flags, release := w.flags, func() {}
	if w.database == sqlite {
		if d, err = b.dataset(ctx, w.links); err == nil && w.creates() {
			// The other rows must find the links that were seeded, and no more.
			seeded := d.dir
			d.dir, release = b.path("scratch"), func() { _ = os.RemoveAll(b.path("scratch")) }
			err = os.CopyFS(d.dir, os.DirFS(seeded))
			syscall.Sync() // or the first commit would wait for the whole copy
		}
	} else if b.cluster, err = b.startCluster(ctx, w.links); err == nil {
		d, flags, release = b.cluster.dataset, append(flags, "--database", b.cluster.url), b.cluster.close
		if w.database == postgresAndValkey {
			flags = append(flags, "--valkey", b.cluster.valkey.URL())
		}
	}
	for _, name := range []string{"clicks.db", "clicks.db-wal", "clicks.db-shm", "spool"} {
		if err == nil {
			err = os.RemoveAll(filepath.Join(d.dir, name))
		}
	}
	if err == nil {
		hop, err = b.startHop(ctx, d, w.secure, flags...)
	}
	if err != nil {
		release()
		return nil, d, nil, err
	}
	return hop, d, func() { hop.stop(); release() }, nil
}

// measure runs a workload and returns its line of the table.
func (b *bench) measure(ctx context.Context, w workload) (string, error) {
	if w.screened {
		flags, stop, err := b.screening()
		defer stop()
		if err != nil {
			return "", err
		}
		w.flags = flags
	}
	hop, d, stop, err := b.prepare(ctx, w)
	if err != nil {
		return "", err
	}
	defer stop()
	if w.ruled {
		return b.compareRuled(ctx, w, d, hop)
	}
	if w.statement != "" {
		return b.compare(ctx, w, d, hop, "pgbench", func() (round, error) { return b.pgbench(ctx, b.cluster, w.statement) })
	}
	nginx, err := b.startNginx(ctx, d)
	if err != nil {
		return "", err
	}
	defer nginx.stop()
	nginxRound := func() (round, error) {
		// Otherwise the kernel would write nginx's log to disk during hop's round.
		defer func() { _ = os.Truncate(b.path("access.log"), 0) }()
		// nginx always serves the hot links: it is the ruler.
		return b.load(ctx, nginx, workload{pick: hot, status: http.StatusFound, reconnect: w.reconnect, secure: w.secure, open: w.open}, d)
	}
	if w.imported > 0 {
		return b.compareImport(ctx, w, d, hop, nginxRound)
	}
	return b.compare(ctx, w, d, hop, "nginx", nginxRound)
}

// compare runs alternating rounds of the peer and of hop.
func (b *bench) compare(ctx context.Context, w workload, d dataset, hop *server, peer string, peerRound func() (round, error)) (string, error) {
	var ours, theirs []round
	var note string
	for i := range b.rounds {
		p, err := peerRound()
		if err != nil {
			return "", fmt.Errorf("%s: %w", peer, err)
		}
		if w.database == sqlite {
			if err := warm(d); err != nil {
				return "", err
			}
		}
		before, err := hop.tally(ctx, w)
		if err != nil {
			return "", err
		}
		var profiling sync.WaitGroup
		if b.profile && i == b.rounds-1 {
			profiling.Go(func() { b.saveProfile(ctx, hop, w) })
		}
		h, err := b.loadBeside(ctx, hop, w, d)
		if profiling.Wait(); err != nil {
			return "", err
		}
		// This also keeps hop's background work out of the peer's next round.
		if note, err = hop.verify(ctx, w, before, h.answers); err != nil {
			return "", err
		}
		log.Printf("%s: hop %v; %s %v; %s", w.name, h, peer, p, note)
		ours, theirs = append(ours, h), append(theirs, p)
	}
	if err := checkTargets(ctx, hop, w, d); err != nil {
		return "", err
	}
	return w.line(hop, median(ours), peer, median(theirs), note), nil
}

// loadBeside is load with the workload's further client, if it has one.
func (b *bench) loadBeside(ctx context.Context, hop *server, w workload, d dataset) (round, error) {
	var ended atomic.Bool
	var client errgroup.Group
	client.Go(func() (err error) {
		for w.beside != "" && err == nil && !ended.Load() {
			_, _, err = hop.get(ctx, w.beside)
		}
		return err
	})
	r, err := b.load(ctx, hop, w, d)
	ended.Store(true)
	return r, errors.Join(err, client.Wait())
}

// line returns a workload's line of the table.
func (w workload) line(hop *server, h round, peer string, p round, note string) string {
	p99 := fmt.Sprintf("%.1f", h.p99.Seconds()*1000)
	if p.p99 > 0 {
		p99 += fmt.Sprintf(" / %.1f", p.p99.Seconds()*1000)
	}
	target := "none"
	if w.target > 0 {
		target = fmt.Sprint(w.target)
	}
	return fmt.Sprintf("| %s | %s | %s %s | %.2f | %s | %s | %d | %s |\n", w.name, humanize.Comma(int64(h.rate)),
		peer, humanize.Comma(int64(p.rate)), h.rate/p.rate, target, p99, memory(hop.cmd.Process, peakMemory), note)
}

// median takes the rate and the p99 each from its own middle round.
func median(rounds []round) (m round) {
	slices.SortFunc(rounds, func(a, b round) int { return cmp.Compare(a.rate, b.rate) })
	m.rate = rounds[len(rounds)/2].rate
	slices.SortFunc(rounds, func(a, b round) int { return cmp.Compare(a.p99, b.p99) })
	m.p99 = rounds[len(rounds)/2].p99
	return m
}

// checkTargets does for a sample what wrk cannot: it pairs an answer with its request.
func checkTargets(ctx context.Context, hop *server, w workload, d dataset) error {
	if w.secure {
		hop = &server{url: hop.secureURL}
	}
	for n := 0; n < 1000 && w.pick != nil; n++ {
		i := w.pick()
		header, _, err := hop.get(ctx, "/"+string(d.code(i)))
		if err != nil {
			return err
		}
		if got := header.Get("Location"); got != targetOf(i) {
			return fmt.Errorf("%s leads to %q instead of %q", d.code(i), got, targetOf(i))
		}
	}
	return nil
}

func (b *bench) saveProfile(ctx context.Context, hop *server, w workload) {
	_, profile, err := hop.get(ctx, fmt.Sprintf("/metrics/profile?seconds=%.0f", b.duration.Seconds()))
	if err == nil {
		err = os.WriteFile(b.path(strings.NewReplacer(" ", "-", ",", "").Replace(w.name)+".prof"), profile, 0o600)
	}
	if err != nil {
		log.Print("no profile: ", err)
	}
}
