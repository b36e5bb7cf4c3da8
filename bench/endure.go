package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"
)

const (
	enduranceTime = 30 * time.Minute
	samples       = 10
)

// habit is what some of the users do, so many times a second.
type habit struct {
	rate    rate.Limit
	clients int
	act     func() error
}

// endure runs a steady, mixed load, and samples what the server holds.
func (b *bench) endure(ctx context.Context, db database) (string, error) {
	// The small cache is full before the first sample.
	w := workload{links: million, database: db, batch: 1, flags: []string{"--cache-size", "32MiB"}}
	hop, d, stop, err := b.prepare(ctx, w)
	if err != nil {
		return "", err
	}
	defer stop()
	if err := hop.signIn(ctx); err != nil {
		return "", err
	}
	var redirects, requests, refused atomic.Int64
	users, running := errgroup.WithContext(ctx)
	running, end := context.WithTimeout(running, enduranceTime)
	defer end()
	for _, h := range habits(ctx, hop, d, &redirects) {
		pace := rate.NewLimiter(h.rate, h.clients)
		for range h.clients {
			users.Go(func() (err error) {
				for err == nil && pace.Wait(running) == nil {
					requests.Add(1)
					if err = h.act(); errors.Is(err, errUnavailable) {
						refused.Add(1)
						log.Print(err)
						err = nil
					}
				}
				return err
			})
		}
	}
	table := "| Minute | Requests | Of those 503 | Own memory, MB | Open files | Write-ahead log, MB | Spool, MB |\n|--:|--:|--:|--:|--:|--:|--:|\n"
	for i := 1; running.Err() == nil; i++ {
		select {
		case <-time.After(enduranceTime / samples):
		case <-running.Done():
		}
		files, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", hop.cmd.Process.Pid))
		logged := megabytes(d.dir, "*-wal")
		if db != sqlite {
			logged, _ = number(b.cluster.url, `SELECT sum(size) / 1e6 FROM pg_ls_waldir()`) // the load fails too
		}
		line := fmt.Sprintf("| %.0f | %d | %d | %d | %d | %.0f | %.1f |\n",
			float64(i)*(enduranceTime/samples).Minutes(), requests.Load(), refused.Load(), memory(hop.cmd.Process, ownMemory), len(files), logged, megabytes(d.dir, "spool/*"))
		log.Print(line)
		table += line
	}
	if err := users.Wait(); err != nil {
		return table, err
	}
	note, err := hop.verify(ctx, workload{status: http.StatusFound}, tally{}, int(redirects.Load()))
	return table + fmt.Sprintf("\n%d redirects; %s\n", redirects.Load(), note), err
}

func habits(ctx context.Context, hop *server, d dataset, redirects *atomic.Int64) []habit {
	call := func(path, body, want string) error {
		_, answer, err := hop.send(ctx, path, body)
		if err == nil && !strings.Contains(string(answer), want) {
			err = fmt.Errorf("%s gives %.300s", path, answer)
		}
		return err
	}
	newLink := func() string { return fmt.Sprintf(`{"url":%q,"tags":["t%d"]}`, targetOf(rand.Int()), rand.N(100)) }
	popular := func() string { return "/v1/links/" + string(d.code(zipf())) }
	return []habit{
		{3000, 32, func() error {
			i := zipf()
			header, _, err := hop.get(ctx, "/"+string(d.code(i)))
			if err != nil {
				return err
			}
			if redirects.Add(1); header.Get("Location") != targetOf(i) {
				return fmt.Errorf("%s leads to %q", d.code(i), header.Get("Location"))
			}
			return nil
		}},
		{50, 2, func() error { return call("/"+string(randomCode()), "", "") }},
		{100, 8, func() error { return call("/v1/links", newLink(), "shortUrl") }},
		{0.1, 1, func() error {
			return call("/v1/links:batch", `{"links":[`+strings.Repeat(newLink()+",", 499)+newLink()+`]}`, `"status":201`)
		}},
		{20, 2, func() error {
			return call("PATCH "+popular(), fmt.Sprintf(`{"title":"Edit %d"}`, rand.N(1000)), "shortUrl")
		}},
		{5, 2, func() error { return call(fmt.Sprintf("/v1/links?q=topic%dx", rand.N(1000)), "", "links") }},
		{5, 2, func() error { return call(popular()+"/stats", "", "series") }},
		{1, 1, func() error { return call(popular()+"/qr?format=png", "", "PNG") }},
		{1, 1, func() error { return hop.openPage(ctx, []string{"links", "overview"}[rand.N(2)]) }},
	}
}

func megabytes(dir, pattern string) (sum float64) {
	paths, _ := filepath.Glob(filepath.Join(dir, pattern))
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			sum += float64(info.Size()) / 1e6
		}
	}
	return sum
}
