// Package server assembles hop from its settings, listens, and stops cleanly.
package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"time"

	"hop/internal/datadir"
)

// stopTimeout is how long a stop waits for requests that are under way.
const stopTimeout = 10 * time.Second

// Run serves until ctx ends, and then finishes what it has started. What the
// operator needs to know at the start goes to out, and the log to standard error.
func Run(ctx context.Context, settings Settings, version string, out io.Writer) error {
	if err := settings.check(); err != nil {
		return err
	}
	slog.SetDefault(newLogger(settings))

	dir := datadir.Dir(settings.Data)
	unlock, err := dir.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	keySource := "from HOP_ADMIN_KEY"
	if settings.AdminKey == "" {
		keySource = dir.KeyFile()
		if settings.AdminKey, err = dir.EnsureAdminKey(); err != nil {
			return err
		}
	}

	listener, err := listen(ctx, settings.Listen)
	if err != nil {
		return fmt.Errorf("cannot listen on %q; choose another address with --listen: %w", settings.Listen, err)
	}
	defer listener.Close()
	base, err := settings.base(listener.Addr())
	if err != nil {
		return err
	}
	n, err := startNode(ctx, settings, base, version)
	if err != nil {
		return err
	}
	defer n.stop()
	if err := dir.SetAddress(settings.localURL(listener.Addr())); err != nil {
		slog.Warn("client commands will need HOP_URL to find this server", "error", err)
	}

	dataFlag := ""
	if dir != datadir.Default() {
		dataFlag = fmt.Sprintf(" --data %q", dir)
	}
	fmt.Fprintf(out, `hop %s is listening on %s
  Short links  %s/
  Data         %s
  Admin key    %s

Shorten a link from another terminal:
  hop add%s https://example.com/long
`, version, settings.localURL(listener.Addr()), base.URL, dir, keySource, dataFlag)
	return serve(ctx, n, listener)
}

func serve(ctx context.Context, n *node, listener net.Listener) error {
	server := newHTTPServer(n.handler(), n.settings.MaxConnections)
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	slog.Info("stopping")
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	if err := server.ShutdownWithContext(ctx); errors.Is(err, context.DeadlineExceeded) {
		slog.Warn("some requests did not finish in time", "waited", stopTimeout)
	}
	return err
}

func newLogger(settings Settings) *slog.Logger {
	options := &slog.HandlerOptions{Level: settings.LogLevel}
	if settings.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}
