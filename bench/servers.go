package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"hop/internal/testbed"
)

const adminKey = "a-key-for-the-benchmark-only"

const browser = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"

var errUnavailable = errors.New("the server is unavailable")

// transport meets only the benchmark's own certificate.
var transport = &http.Transport{MaxIdleConnsPerHost: connections, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}

// server is a process that listens on loopback.
type server struct {
	url, secureURL string
	cmd            *exec.Cmd
	// greeting is the file with its standard output, and session its console's cookie.
	greeting *os.File
	session  string
}

// start runs a command on the server's core. command gets the addresses to listen on.
func start(ctx context.Context, command func(plain, secure string) ([]string, error)) (*server, error) {
	plain, plainErr := testbed.FreeAddress()
	secure, secureErr := testbed.FreeAddress()
	if err := errors.Join(plainErr, secureErr); err != nil {
		return nil, err
	}
	args, err := command(plain, secure)
	if err != nil {
		return nil, err
	}
	s := &server{url: "http://" + plain, secureURL: "https://" + secure, cmd: exec.Command("taskset", append([]string{"-c", serverCore}, args...)...)}
	s.cmd.Env, s.cmd.Stderr = append(os.Environ(), "HOP_ADMIN_KEY="+adminKey), os.Stderr
	if s.greeting, err = os.CreateTemp("", "hop-greeting"); err != nil {
		return nil, err
	}
	s.cmd.Stdout = s.greeting
	if err := s.cmd.Start(); err != nil {
		return nil, err
	}
	for range 200 {
		if _, _, err = s.get(ctx, "/healthz"); err == nil {
			return s, nil
		}
		time.Sleep(50 * time.Millisecond)
	}
	s.stop()
	return nil, fmt.Errorf("%s did not start: %w", args[0], err)
}

func (s *server) stop() {
	_ = s.cmd.Process.Signal(syscall.SIGTERM)
	_ = s.cmd.Wait()
	_ = s.greeting.Close()
	_ = os.Remove(s.greeting.Name())
}

func (s *server) get(ctx context.Context, path string) (http.Header, []byte, error) {
	return s.send(ctx, path, "")
}

// send posts a body, if there is one, unless the path starts with another method and a space.
func (s *server) send(ctx context.Context, path, content string) (http.Header, []byte, error) {
	method := http.MethodGet
	if content != "" {
		method = http.MethodPost
	}
	if other, rest, ok := strings.Cut(path, " "); ok {
		method, path = other, rest
	}
	request, err := http.NewRequestWithContext(ctx, method, s.url+path, strings.NewReader(content))
	if err != nil {
		return nil, nil, err
	}
	request.Header.Set("User-Agent", browser)
	request.Header.Set("Authorization", "Bearer "+adminKey)
	request.Header.Set("Cookie", s.session)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded") // the API reads JSON all the same
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode == http.StatusServiceUnavailable {
		err = fmt.Errorf("%s %s: %w: %.300s", method, path, errUnavailable, body)
	}
	return response.Header, body, err
}

// cpuTime is how long the process has spent on its core.
func (s *server) cpuTime() (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", s.cmd.Process.Pid))
	for _, thread := range threads {
		var ran time.Duration
		stat, _ := os.ReadFile(thread)
		_, _ = fmt.Sscan(string(stat), &ran)
		total += ran
	}
	return total
}

// The kinds of memory: the most that a process has had, and what it has now apart from mapped files.
const peakMemory, ownMemory = "VmHWM", "RssAnon"

func memory(p *os.Process, kind string) (megabytes int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Pid))
	_, _ = fmt.Sscanf(string(regexp.MustCompile(kind+`:\s*\d+`).Find(status)), kind+": %d", &megabytes)
	return megabytes * 1024 / 1e6
}

func (b *bench) startHop(ctx context.Context, d dataset, withTLS bool, flags ...string) (*server, error) {
	return start(ctx, func(address, secure string) ([]string, error) {
		if withTLS {
			flags = append(flags, "--https", secure, "--base-url", "https://localhost", "--tls-cert", b.path("own.pem"), "--tls-key", b.path("own.pem"))
		}
		return append([]string{b.path("hop"), "serve", "--listen", address, "--data", d.dir, "--log-level", "warn"}, flags...), nil
	})
}

// startNginx serves the hot links from a static map, with the default access log.
func (b *bench) startNginx(ctx context.Context, d dataset) (*server, error) {
	var links strings.Builder
	for i := range hotLinks {
		fmt.Fprintf(&links, "/%s %q;\n", d.code(i), targetOf(i))
	}
	return start(ctx, func(address, secure string) ([]string, error) {
		config := fmt.Sprintf(`daemon off; master_process off; pid nginx.pid; error_log stderr;
			events { worker_connections 16384; }
			http {
				access_log access.log; keepalive_requests 1000000000; map_hash_max_size 8192; map_hash_bucket_size 128;
				client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
				map $uri $target { %s }
				ssl_certificate own.pem; ssl_certificate_key own.pem; ssl_protocols TLSv1.3;
				server { listen %s backlog=4096; listen %s ssl backlog=4096; if ($target = "") { return 404; } return 302 $target; }
			}`, links.String(), address, secure)
		return []string{"nginx", "-p", b.dir, "-c", "nginx.conf", "-e", "stderr"}, os.WriteFile(b.path("nginx.conf"), []byte(config), 0o600)
	})
}
