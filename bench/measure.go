package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
)

// measure runs a workload and returns its line of the table. nginx always
// serves the hot links: it is the ruler.
func (b *bench) measure(ctx context.Context, w workload) (string, error) {
	d, err := b.dataset(ctx, w.links)
	if err != nil {
		return "", err
	}
	// Each row starts without clicks.
	for _, name := range []string{"clicks.db", "clicks.db-wal", "clicks.db-shm", "spool"} {
		if err := os.RemoveAll(filepath.Join(d.dir, name)); err != nil {
			return "", err
		}
	}
	nginx, err := b.startNginx(ctx, d)
	if err != nil {
		return "", err
	}
	defer nginx.stop()
	hop, err := b.startHop(ctx, d)
	if err != nil {
		return "", err
	}
	defer hop.stop()

	ruler := workload{pick: hot, status: http.StatusFound, reconnect: w.reconnect}
	var ours, theirs []round
	var shown, folded time.Duration
	for i := range b.rounds {
		n, err := b.load(ctx, nginx, ruler, d)
		if err != nil {
			return "", fmt.Errorf("nginx: %w", err)
		}
		// Otherwise the kernel would write nginx's log to disk during hop's round.
		if err := os.Truncate(b.path("access.log"), 0); err != nil {
			return "", err
		}
		var profiling sync.WaitGroup
		if b.profile && i == b.rounds-1 {
			profiling.Go(func() { b.saveProfile(ctx, hop, w) })
		}
		before, err := hop.tally(ctx, w.status)
		if err != nil {
			return "", err
		}
		h, err := b.load(ctx, hop, w, d)
		profiling.Wait()
		if err == nil {
			// This also keeps hop's background work out of nginx's next round.
			shown, folded, err = hop.verify(ctx, w.status, before, h.answers)
		}
		if err != nil {
			return "", err
		}
		log.Printf("%s: hop %v; nginx %v", w.name, h, n)
		ours, theirs = append(ours, h), append(theirs, n)
	}
	if err := checkTargets(ctx, hop, w, d); err != nil {
		return "", err
	}
	caughtUp := ""
	if w.status == http.StatusFound {
		caughtUp = fmt.Sprintf("%.1f s, %.1f s", shown.Seconds(), folded.Seconds())
	}
	h, n := median(ours), median(theirs)
	return fmt.Sprintf("| %s | %s | %s | %.2f | %g | %.2f ms | %.2f ms | %d MB | %s |\n", w.name,
		humanize.Comma(int64(h.rate)), humanize.Comma(int64(n.rate)), h.rate/n.rate, w.target,
		h.p99.Seconds()*1000, n.p99.Seconds()*1000, hop.peakMemory(), caughtUp), nil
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
