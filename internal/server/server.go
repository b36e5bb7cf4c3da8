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
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/valyala/fasthttp"

	"hop/internal/datadir"
	"hop/internal/manage"
)

// stopTimeout is how long a stop waits for requests that are under way.
const stopTimeout = 10 * time.Second

// Run serves until ctx ends, and then finishes what it has started. What the
// operator needs to know at the start goes to out, and the log to standard error.
func Run(ctx context.Context, given Settings, version string, out io.Writer) error {
	settings, faults := given.Check()
	if faults != nil {
		return errors.Join(faults...)
	}
	slog.SetDefault(newLogger(given))

	dir := datadir.Dir(settings.Data)
	unlock, err := dir.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if settings.Database == "" {
		if err := dir.Usable(""); err != nil {
			return err
		}
	}
	keySource := "from HOP_ADMIN_KEY"
	if settings.AdminKey == "" {
		if keySource = dir.KeyFile(); settings.Database != "" {
			keySource += " (for this node only; give all nodes one HOP_ADMIN_KEY)"
		}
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
	doors := []door{{listener, n.handler()}}
	if settings.HTTPS != "" {
		secure, err := listen(ctx, settings.HTTPS)
		if err != nil {
			return fmt.Errorf("cannot listen on %q; choose another address with --https: %w", settings.HTTPS, err)
		}
		defer secure.Close()
		if secure.tls, err = n.startHTTPS(ctx, listener.Addr(), secure.Addr()); err != nil {
			return err
		}
		doors = []door{{listener, n.toHTTPS(doors[0].handler)}, {secure, doors[0].handler}}
	}
	if err := dir.SetAddress(settings.localURL(listener.Addr())); err != nil {
		slog.Warn("client commands will need HOP_URL to find this server", "error", err)
	}

	greet(ctx, out, n, settings.localURL(listener.Addr()), keySource)
	return serve(ctx, n, doors)
}

func greet(ctx context.Context, out io.Writer, n *node, url, keySource string) {
	data := n.settings.Data
	if n.settings.Database != "" {
		data = "PostgreSQL, and " + data
	}
	text := fmt.Sprintf("hop %s is listening on %s\n  Short links  %s/\n  Data         %s\n  Admin key    %s\n", n.version, url, n.base.URL, data, keySource)
	if n.settings.HTTPS != "" {
		text += "  HTTPS        " + n.settings.HTTPS + "\n"
		url = strings.TrimSuffix(n.base.URL, n.base.Path)
	}
	if n.settings.servesAPI() {
		dataFlag := ""
		if datadir.Dir(n.settings.Data) != datadir.Default() {
			dataFlag = " --data " + forShell(n.settings.Data)
		}
		text += "  Console      " + url + n.base.Path + "/admin/\n"
		if token, err := n.service.SetupToken(ctx); err != nil {
			slog.Warn("cannot tell whether the console has been set up", "error", err)
		} else if token != "" {
			text += "\nSet up the console's first administrator with this link, which works once:\n  " + url + n.base.Path + manage.JoinPath + token + "\n"
		}
		text += "\nShorten a link from another terminal:\n  hop add" + dataFlag + " https://example.com/long\n"
	}
	fmt.Fprint(out, text)
}

// forShell quotes a path for a command that is there to be pasted.
func forShell(path string) string {
	if runtime.GOOS == "windows" {
		return `"` + path + `"`
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}

// door is a port, and what answers on it.
type door struct {
	listener net.Listener
	handler  fasthttp.RequestHandler
}

func serve(ctx context.Context, n *node, doors []door) error {
	servers, failed := make([]*fasthttp.Server, len(doors)), make(chan error, len(doors))
	for i, d := range doors {
		servers[i] = newHTTPServer(d.handler, n.settings.MaxConnections)
		go func() { failed <- servers[i].Serve(d.listener) }()
	}
	var err error
	select {
	case err = <-failed:
	case err = <-n.failed:
	case <-ctx.Done():
	}
	n.stopping.Store(true)
	slog.Info("stopping")
	time.Sleep(time.Duration(n.settings.StopDelay))
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	var stopping sync.WaitGroup
	for _, server := range servers {
		stopping.Go(func() {
			if err := server.ShutdownWithContext(ctx); errors.Is(err, context.DeadlineExceeded) {
				slog.Warn("some requests did not finish in time", "waited", stopTimeout)
			}
		})
	}
	stopping.Wait()
	return err
}

func newLogger(settings Settings) *slog.Logger {
	options := &slog.HandlerOptions{Level: settings.LogLevel}
	if settings.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}
