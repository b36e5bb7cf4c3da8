package store

import (
	"context"
	"net"
	"slices"
	"strconv"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// lastHost remembers which of a URL's hosts gave the latest connection, so that
// it is tried first. Otherwise, once the first host has gone silent, every new
// connection would wait out connectTimeout, which is longer than a lookup may take.
type lastHost struct {
	mu       sync.Mutex // guards endpoint
	endpoint endpoint
}

// endpoint is a host as the URL names it, and the address that answered for it.
type endpoint struct{ host, ip, port string }

// prefer is a pool's BeforeConnect. config is that connection's own copy.
func (l *lastHost) prefer(_ context.Context, config *pgx.ConnConfig) error {
	l.mu.Lock()
	last := l.endpoint
	l.mu.Unlock()
	hosts := append([]*pgconn.FallbackConfig{{Host: config.Host, Port: config.Port, TLSConfig: config.TLSConfig}}, config.Fallbacks...)
	hosts = toFront(hosts, func(h *pgconn.FallbackConfig) bool {
		return h.Host == last.host && strconv.Itoa(int(h.Port)) == last.port
	})
	config.Host, config.Port, config.TLSConfig, config.Fallbacks = hosts[0].Host, hosts[0].Port, hosts[0].TLSConfig, hosts[1:]

	lookup, names := config.LookupFunc, map[string]string{}
	config.LookupFunc = func(ctx context.Context, host string) ([]string, error) {
		ips, err := lookup(ctx, host)
		for _, ip := range ips {
			names[ip] = host
		}
		return toFront(ips, func(ip string) bool { return ip == last.ip }), err
	}
	config.AfterConnect = func(_ context.Context, conn *pgconn.PgConn) error {
		if ip, port, err := net.SplitHostPort(conn.Conn().RemoteAddr().String()); err == nil {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.endpoint = endpoint{names[ip], ip, port}
		}
		return nil
	}
	return nil
}

// toFront returns the items that match and then the others, each in their order.
func toFront[T any](items []T, match func(T) bool) []T {
	matching := slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !match(item) })
	return append(matching, slices.DeleteFunc(slices.Clone(items), match)...)
}
