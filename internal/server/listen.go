package server

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"time"

	"golang.org/x/time/rate"
)

func listen(ctx context.Context, address string) (*patientListener, error) {
	// Idle connections are closed by a timeout, so keep-alive probes would only
	// cost system calls.
	config := net.ListenConfig{KeepAlive: -1}
	config.SetMultipathTCP(false)
	l, err := config.Listen(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	tuned, err := tuneListener(l)
	if err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return &patientListener{Listener: tuned, logging: rate.Sometimes{Interval: time.Minute}}, nil
}

// patientListener waits out failures such as running out of file descriptors,
// at which fasthttp would stop serving.
type patientListener struct {
	net.Listener
	logging rate.Sometimes
	// tls, if set, is spoken on each connection.
	tls *tls.Config
}

func (l *patientListener) Accept() (net.Conn, error) {
	for {
		c, err := l.Listener.Accept()
		if err == nil {
			if l.tls != nil {
				c = &secureConn{Conn: tls.Server(c, l.tls)}
			}
			return newTimedConn(c), nil
		}
		if errors.Is(err, net.ErrClosed) {
			return nil, err
		}
		l.logging.Do(func() { slog.Error("cannot accept connections; check the limit on open files", "error", err) })
		time.Sleep(10 * time.Millisecond)
	}
}
