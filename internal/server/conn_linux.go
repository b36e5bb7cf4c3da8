package server

import (
	"io"
	"net"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// leanConn is a TCP connection that does less for each request than
// net.TCPConn: it joins the runtime's poller only when it first has to wait,
// touches a timer only when it waits and its deadline has really moved, and
// calls recv and send without the scheduler's bookkeeping, since they cannot block.
//
// Close may be called from any goroutine. Everything else belongs to one
// goroutine at a time, which is how fasthttp uses a connection.
type leanConn struct {
	local       net.Addr
	remote      net.TCPAddr
	read, write direction

	// mu is held while fd is in use outside the poller, so that Close cannot
	// free the number for another file in the middle of a call.
	mu     sync.Mutex
	fd     int
	closed bool
	file   *os.File // owns fd once the connection has joined the poller
	poll   syscall.RawConn
}

// direction is the state of reading, or of writing.
type direction struct {
	call uintptr
	// deadline is what was asked for, and armed what the poller was last told.
	deadline, armed time.Time
	// try is made once, so that a transfer does not allocate a closure.
	try    func(fd uintptr) bool
	buffer []byte
	n      int
	errno  syscall.Errno
}

var oneCore = runtime.GOMAXPROCS(0) == 1

// deadlineSlack is how much too early a wait may time out.
const deadlineSlack = time.Second

// attempt transfers what it can, and reports false if it has to wait.
func (d *direction) attempt(fd uintptr) bool {
	for {
		n, _, errno := unix.RawSyscall6(d.call, fd,
			uintptr(unsafe.Pointer(unsafe.SliceData(d.buffer))), uintptr(len(d.buffer)), unix.MSG_NOSIGNAL, 0, 0)
		if errno != unix.EINTR {
			d.n, d.errno = int(n), errno
			return errno != unix.EAGAIN
		}
	}
}

// transfer does one recv or send, waiting if need be.
func (c *leanConn) transfer(d *direction, buffer []byte) (int, error) {
	d.buffer = buffer
	var err error
	// A read from a connection that has waited before will most likely wait
	// again, and the poller makes an attempt of its own.
	if waits := d == &c.read && c.poll != nil; waits {
		err = c.await(d)
	} else if done, attemptErr := c.attemptOrJoin(d); attemptErr != nil {
		err = attemptErr
	} else if !done {
		err = c.await(d)
	}
	d.buffer = nil
	if err == nil && d.errno != 0 {
		err = d.errno
	}
	if err != nil {
		return 0, &net.OpError{Op: "transfer", Net: "tcp", Err: err}
	}
	return d.n, nil
}

// attemptOrJoin makes an attempt, and if that has to wait, prepares for waiting.
func (c *leanConn) attemptOrJoin(d *direction) (done bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return false, net.ErrClosed
	}
	if done = d.attempt(uintptr(c.fd)); !done && c.file == nil {
		c.file = os.NewFile(uintptr(c.fd), "connection")
		c.read.try, c.write.try = c.read.attempt, c.write.attempt
		c.poll, err = c.file.SyscallConn()
	}
	return done, err
}

func (c *leanConn) await(d *direction) (err error) {
	moved := d.deadline.Sub(d.armed)
	rearm := moved < 0 || moved > deadlineSlack
	if rearm {
		d.armed = d.deadline
	}
	if d == &c.read {
		if rearm {
			_ = c.file.SetReadDeadline(d.armed) // fails only if closed, as the wait then does
		}
		err = c.poll.Read(d.try)
	} else {
		if rearm {
			_ = c.file.SetWriteDeadline(d.armed)
		}
		err = c.poll.Write(d.try)
	}
	if err != nil && !os.IsTimeout(err) {
		return net.ErrClosed
	}
	return err
}

func (c *leanConn) Read(p []byte) (int, error) {
	c.read.call = unix.SYS_RECVFROM
	n, err := c.transfer(&c.read, p)
	if n == 0 && err == nil && len(p) > 0 {
		return 0, io.EOF
	}
	return n, err
}

func (c *leanConn) Write(p []byte) (written int, err error) {
	c.write.call = unix.SYS_SENDTO
	if oneCore && c.poll != nil {
		// The other requests that are ready run first. Then all the answers go
		// out together, and neither our code nor the kernel's is pushed out of
		// the processor's cache by the other.
		runtime.Gosched()
	}
	for written < len(p) && err == nil {
		var n int
		n, err = c.transfer(&c.write, p[written:])
		written += n
	}
	return written, err
}

func (c *leanConn) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return net.ErrClosed
	}
	c.closed = true
	if c.file != nil {
		return c.file.Close()
	}
	return unix.Close(c.fd)
}

func (c *leanConn) LocalAddr() net.Addr  { return c.local }
func (c *leanConn) RemoteAddr() net.Addr { return &c.remote }

func (c *leanConn) SetDeadline(t time.Time) error {
	c.read.deadline, c.write.deadline = t, t
	return nil
}

func (c *leanConn) SetReadDeadline(t time.Time) error {
	c.read.deadline = t
	return nil
}

func (c *leanConn) SetWriteDeadline(t time.Time) error {
	c.write.deadline = t
	return nil
}
