package server

import (
	"errors"
	"net"
	"os"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"hop/internal/pace"
)

// leanListener accepts connections with one system call each, where package
// net makes four.
type leanListener struct {
	net.Listener
	file    *os.File // the same socket, in a form that can be waited on
	poll    syscall.RawConn
	closed  atomic.Bool
	oneCore bool
}

func tuneListener(l net.Listener) (net.Listener, error) {
	tcp, ok := l.(*net.TCPListener)
	if !ok {
		return l, nil
	}
	file, err := tcp.File()
	if err != nil {
		return nil, err
	}
	poll, err := file.SyscallConn()
	if err != nil {
		return nil, err
	}
	var optionErr error
	err = poll.Control(func(fd uintptr) {
		optionErr = errors.Join(
			// Accepted sockets inherit this.
			unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NODELAY, 1),
			// Accept once the request is there, so that the first read need not wait.
			unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_DEFER_ACCEPT, 1))
	})
	return &leanListener{Listener: l, file: file, poll: poll, oneCore: pace.Cores() == 1}, errors.Join(err, optionErr)
}

func (l *leanListener) Accept() (net.Conn, error) {
	var fd int
	var peer syscall.Sockaddr
	var acceptErr error
	err := l.poll.Read(func(listener uintptr) bool {
		for {
			fd, peer, acceptErr = syscall.Accept4(int(listener), unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC)
			if !errors.Is(acceptErr, unix.EINTR) && !errors.Is(acceptErr, unix.ECONNABORTED) {
				return !errors.Is(acceptErr, unix.EAGAIN)
			}
		}
	})
	if err != nil && l.closed.Load() {
		return nil, net.ErrClosed
	}
	if err = errors.Join(err, acceptErr); err != nil {
		return nil, err
	}
	c := &leanConn{fd: fd, local: l.Addr(), optimistic: l.oneCore}
	switch peer := peer.(type) {
	case *syscall.SockaddrInet4:
		c.remote = net.TCPAddr{IP: peer.Addr[:], Port: peer.Port}
	case *syscall.SockaddrInet6:
		c.remote = net.TCPAddr{IP: peer.Addr[:], Port: peer.Port}
	}
	return c, nil
}

func (l *leanListener) Close() error {
	l.closed.Store(true)
	return errors.Join(l.file.Close(), l.Listener.Close())
}
