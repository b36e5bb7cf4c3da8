package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
)

// writeImport writes rows as another shortener exports them: newest first, with
// random codes, and clicks on three links in four. Unnamed rows have only a URL.
func writeImport(path string, rows int, named bool) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out, at := bufio.NewWriter(file), time.Now().UTC()
	if named {
		fmt.Fprintln(out, "Short URL,Long URL,Title,Tags,Created,Clicks")
	}
	for i := range rows {
		if !named {
			fmt.Fprintln(out, targetOf(i))
			continue
		}
		at = at.Add(-rand.N(time.Minute))
		l := linkOf(i, rows)
		fmt.Fprintf(out, "old.example/%s%05s,%s,%s,%s,%s,%d\n", randomCode()[:3], strconv.FormatInt(int64(i)*zipfStride%(36*36*36*36*36), 36), l.Target, l.Title,
			append(l.Tags, "")[0], at.Format(time.DateTime), min(rand.N(4), 1)*int(1/(rand.Float64()+1e-5)))
	}
	return errors.Join(out.Flush(), file.Close())
}

// client runs one of hop's commands on the load's core. It returns how long that took, and its peak memory in MB.
func (b *bench) client(ctx context.Context, hop *server, out io.Writer, args ...string) (took time.Duration, megabytes int, err error) {
	cmd := exec.CommandContext(ctx, "taskset", append([]string{"-c", loadCore, b.path("hop")}, args...)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "HOP_URL="+hop.url, "HOP_KEY="+adminKey), out, os.Stderr
	start := time.Now()
	ended := make(chan error, 1)
	if err := cmd.Start(); err != nil {
		return 0, 0, err
	}
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case <-time.After(100 * time.Millisecond):
			// The figure that comes with the exit status includes this program's own memory.
			megabytes = max(megabytes, memory(cmd.Process, peakMemory))
		case err := <-ended:
			if err != nil {
				return 0, 0, fmt.Errorf("hop %s: %w", args[0], err)
			}
			return time.Since(start), megabytes, nil
		}
	}
}

// visit follows a hot link every two milliseconds until ctx ends, and returns the p99.
func visit(ctx context.Context, hop *server, d dataset) (p99 time.Duration, err error) {
	var times []time.Duration
	for ticks := time.Tick(2 * time.Millisecond); ctx.Err() == nil || len(times) == 0; <-ticks {
		i, start := hot(), time.Now()
		header, _, err := hop.get(context.WithoutCancel(ctx), "/"+string(d.code(i)))
		if got := header.Get("Location"); got != targetOf(i) {
			return 0, errors.Join(err, fmt.Errorf("during the import, %s led to %q", d.code(i), got))
		}
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	return times[len(times)*99/100], nil
}

type lineCounter int

func (c *lineCounter) Write(p []byte) (int, error) {
	*c += lineCounter(bytes.Count(p, []byte("\n")))
	return len(p), nil
}

// compareImport imports a file once, between two rounds of nginx, and then exports everything.
func (b *bench) compareImport(ctx context.Context, w workload, d dataset, hop *server, nginxRound func() (round, error)) (string, error) {
	defer os.Remove(b.path("import.csv"))
	if err := writeImport(b.path("import.csv"), w.imported, !w.unnamed); err != nil {
		return "", err
	}
	before, err := nginxRound()
	if err != nil {
		return "", err
	}
	var beside sync.WaitGroup
	var p99 time.Duration
	var visitErr error
	visiting, stop := context.WithCancel(ctx)
	beside.Go(func() { p99, visitErr = visit(visiting, hop, d) })
	if b.profile {
		defer time.AfterFunc(time.Duration(w.imported)*time.Second/50_000, func() { b.saveProfile(ctx, hop, w) }).Stop()
	}
	took, memory, err := b.client(ctx, hop, os.Stderr, "import", b.path("import.csv"), "--map-domain", "old.example=127.0.0.1")
	stop()
	if beside.Wait(); err != nil || visitErr != nil {
		return "", errors.Join(err, visitErr)
	}
	var lines lineCounter
	exported, _, err := b.client(ctx, hop, &lines, "export")
	if err == nil && int(lines) != w.links+w.imported {
		err = fmt.Errorf("%d links were exported instead of %d", lines, w.links+w.imported)
	}
	after, nginxErr := nginxRound()
	note := fmt.Sprintf("client %d MB; export %s a second", memory, humanize.Comma(int64(float64(lines)/exported.Seconds())))
	ours := round{rate: float64(w.imported) / took.Seconds(), p99: p99}
	return w.line(hop, ours, "nginx", round{rate: (before.rate + after.rate) / 2}, note), errors.Join(err, nginxErr)
}

func importing(name string, rows int, unnamed bool, db database) workload {
	w := workload{name: name, links: tagged, imported: rows, unnamed: unnamed, status: http.StatusOK, database: db}
	if db == sqlite {
		w.target = 0.25
	}
	return w
}
