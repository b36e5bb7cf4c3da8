package main

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"time"

	"hop/internal/link"
)

const connections = 64

//go:embed load.lua
var script []byte

// round is the outcome of one run of wrk.
type round struct {
	answers int
	rate    float64
	p99     time.Duration
	// busy is the share of the time that the server ran. Well below 1, wrk or
	// the disk set the pace.
	busy float64
}

// load runs wrk against a server, with a fresh draw of the workload's codes.
func (b *bench) load(ctx context.Context, s *server, w workload, d dataset) (r round, err error) {
	var codes []byte
	for range int(b.duration.Seconds() * 300_000) {
		if w.pick != nil {
			codes = append(codes, d.code(w.pick())...)
		} else {
			codes = append(codes, randomCode()...)
		}
	}
	if err := errors.Join(
		os.WriteFile(b.path("load.lua"), script, 0o600),
		os.WriteFile(b.path("codes"), codes, 0o600),
		os.WriteFile(b.path("visitors"), visitors(w.reconnect), 0o600),
	); err != nil {
		return r, err
	}
	url, before := s.url, s.cpuTime()
	if w.secure {
		url = s.secureURL
	}
	out, err := exec.CommandContext(ctx, "taskset", "-c", loadCore, "wrk", "-t1", fmt.Sprint("-c", w.connections()),
		fmt.Sprintf("-d%.0fs", b.duration.Seconds()), "--timeout", "10s", "-s", b.path("load.lua"), url, "--",
		b.path("codes"), b.path("visitors"), strconv.Itoa(w.status), targetPrefix, adminKey, strconv.Itoa(w.batch)).CombinedOutput()
	_, result, _ := bytes.Cut(out, []byte("\nresult "))
	var micros, p99, refused, failed int
	if _, scanErr := fmt.Sscan(string(result), &r.answers, &micros, &p99, &refused, &failed); err != nil || scanErr != nil {
		return r, fmt.Errorf("wrk: %w\n%s", errors.Join(err, scanErr), out)
	}
	if w.status >= http.StatusBadRequest {
		refused = r.answers - refused
	}
	if wrong := refused + failed; wrong > 0 {
		return r, fmt.Errorf("%d answers were wrong or missing\n%s", wrong, out)
	}
	r.rate, r.p99 = float64(r.answers*max(w.batch, 1))/float64(micros)*1e6, time.Duration(p99)*time.Microsecond
	r.busy = float64((s.cpuTime() - before).Microseconds()) / float64(micros)
	return r, nil
}

func (r round) String() string {
	if r.answers == 0 {
		return fmt.Sprintf("%.0f a second", r.rate)
	}
	return fmt.Sprintf("%.0f a second, p99 %v, %.0f%% busy", r.rate, r.p99, 100*r.busy)
}

// randomCode looks like a scanner's guess. It is no number, and lies outside
// the slice that the links were minted from, so it cannot hit one by chance.
func randomCode() []byte {
	const alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	for {
		code := make([]byte, codeLength)
		for i := range code {
			code[i] = alphabet[rand.N(len(alphabet))]
		}
		if code[0] > '9' && link.Slice(bytes.ToLower(code)) != 0 {
			return code
		}
	}
}

// visitors returns the headers of 8,000 browsers behind a proxy on loopback,
// with 400 user agents and 300 referrers among them.
func visitors(reconnect bool) []byte {
	agents := []string{
		"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%d.0.0.0 Safari/537.36",
		"Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.%d Mobile/15E148 Safari/604.1",
		"Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%d.0.0.0 Mobile Safari/537.36",
		"Mozilla/5.0 (Macintosh; Intel Mac OS X 10.15; rv:140.0) Gecko/20100101 Firefox/%d.0",
	}
	var blocks []byte
	for range 8000 {
		blocks = fmt.Appendf(blocks, "Host: localhost\r\nUser-Agent: %s\r\n"+
			"Accept: text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8\r\n"+
			"Accept-Language: en-US,en;q=0.9\r\nAccept-Encoding: gzip, deflate, br\r\n"+
			"Referer: https://site%d.example.org/page\r\nX-Forwarded-For: %d.%d.%d.%d\r\n",
			fmt.Sprintf(agents[rand.N(len(agents))], 50+rand.N(100)), rand.N(300),
			11+rand.N(100), rand.N(256), rand.N(256), rand.N(256))
		if reconnect {
			blocks = append(blocks, "Connection: close\r\n"...)
		}
		blocks = append(blocks, "\r\n"...)
	}
	return blocks
}
