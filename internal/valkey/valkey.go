// Package valkey is the shared cache, the shared rates and the click queue, on Valkey or Redis.
// Nothing here is the only copy of anything, so the server may be away, or
// lose its data, at any time.
package valkey

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"log/slog"
	"net"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valkey-io/valkey-go"

	"hop/internal/link"
)

const (
	probeInterval = 500 * time.Millisecond
	timeout       = 2 * time.Second
	// maxFailures in a row open the circuit.
	maxFailures = 3
)

var errAway = errors.New("valkey is away")

// Client is a connection behind a circuit breaker. While the circuit is open
// every call returns at once, and only a background probe touches the server.
type Client struct {
	options valkey.ClientOption
	// prefix starts every key. It keeps installations apart on one server.
	prefix string
	// epoch is in the keys of copies alone, so a restore voids those and keeps the clicks.
	epoch string
	// live is nil while the circuit is open.
	live     atomic.Pointer[valkey.Client]
	failures atomic.Int32
	puts     chan link.Copy

	stop    context.CancelFunc
	running sync.WaitGroup
}

// Open connects to a single server, a cluster, or through Sentinel. It fails
// only for a malformed URL: a server that is away is tried again and again.
func Open(address, installation, epoch string) (*Client, error) {
	options, err := parseOptions(address)
	if err != nil {
		return nil, err
	}
	c := &Client{options: options, prefix: "hop:" + installation + ":", epoch: epoch, puts: make(chan link.Copy, putQueue)}
	ctx, stop := context.WithCancel(context.Background())
	c.stop = stop
	client, err := valkey.NewClient(options)
	if err != nil {
		client = nil
		slog.Warn("Valkey cannot be reached, and hop runs without it until it can", "error", err)
	} else {
		c.live.Store(new(client))
	}
	c.running.Go(func() { c.watch(ctx, client) })
	c.running.Go(func() { c.fill(ctx) })
	return c, nil
}

func parseOptions(address string) (valkey.ClientOption, error) {
	options, err := valkey.ParseURL(address)
	if err != nil {
		// The parser's message can repeat the password.
		return options, errors.New("this is not a valid URL; write redis://:password@host:6379, with special characters in the password percent-encoded")
	}
	options.DisableCache, options.DisableRetry, options.AlwaysPipelining = true, true, true
	options.PipelineMultiplex, options.ReadBufferEachConn, options.WriteBufferEachConn = -1, 64<<10, 64<<10
	options.Dialer.Timeout, options.ConnWriteTimeout = time.Second, timeout
	options.Sentinel.Dialer, options.Sentinel.TLSConfig = options.Dialer, options.TLSConfig
	options.Sentinel.Password = sentinelPassword(address)
	if options.TLSConfig != nil {
		options.DialCtxFn = dialTLS
	}
	return options, nil
}

// dialTLS takes a certificate for the URL's host, which a hosted cluster has on all its
// members, or one for the address that Sentinel or the cluster has named.
func dialTLS(ctx context.Context, address string, dialer *net.Dialer, config *tls.Config) (net.Conn, error) {
	conn, err := (&tls.Dialer{NetDialer: dialer, Config: config}).DialContext(ctx, "tcp", address)
	if _, otherName := errors.AsType[x509.HostnameError](err); !otherName {
		return conn, err
	}
	config = config.Clone()
	config.ServerName = ""
	return (&tls.Dialer{NetDialer: dialer, Config: config}).DialContext(ctx, "tcp", address)
}

func sentinelPassword(raw string) string {
	u, _ := url.Parse(raw) // it has been parsed once
	return u.Query().Get("sentinel_password")
}

// Close stops the background work and disconnects.
func (c *Client) Close() {
	c.stop()
	c.running.Wait()
}

// Up reports whether the circuit is closed.
func (c *Client) Up() bool { return c.live.Load() != nil }

// watch pings a live server, so that a visitor is seldom the one to find it
// dead. It replaces a failed client, which finds the current primary afresh.
func (c *Client) watch(ctx context.Context, client valkey.Client) {
	ticker := time.NewTicker(probeInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
		if client != nil && (!c.Up() || ctx.Err() != nil) {
			go client.Close() // it waits for a server that hangs
			client = nil
		}
		if ctx.Err() != nil {
			return
		}
		if client != nil {
			_ = c.call(ctx, probeInterval, func(ctx context.Context, v valkey.Client) error { return v.Do(ctx, v.B().Ping().Build()).Error() })
		} else if fresh, err := valkey.NewClient(c.options); err == nil {
			client = fresh
			c.failures.Store(0)
			c.live.Store(&fresh)
			slog.Info("Valkey is back")
		}
	}
}

// call runs fn unless the circuit is open, and counts its failure.
func (c *Client) call(ctx context.Context, limit time.Duration, fn func(context.Context, valkey.Client) error) error {
	live := c.live.Load()
	if live == nil {
		return errAway
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := fn(ctx, *live)
	refusal, refused := valkey.IsValkeyErr(err)
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
	// A server that refuses a command, as when it is full, is still worth reading from.
	case err == nil, refused && !refusal.IsLoading() && !strings.HasPrefix(refusal.Error(), "READONLY"):
		c.failures.Store(0)
	case refused || c.failures.Add(1) >= maxFailures:
		if c.live.CompareAndSwap(live, nil) {
			slog.Warn("Valkey is away, and hop runs without it until it is back", "error", err)
		}
	}
	return err
}
