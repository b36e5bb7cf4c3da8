package server

import (
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"hop/internal/pace"
)

// leanConn is a TCP connection that does less for each request than
// net.TCPConn: it joins the runtime's poller only when it first has to wait,
// touches a timer only when it waits and its deadline has really moved, and
// calls recv and send without the scheduler's bookkeeping, since they cannot block.
//
// Close may be called from any goroutine, and so may the write with which TLS
// closes. Everything else belongs to one goroutine at a time, which is how
// fasthttp uses a connection.
type leanConn struct {
	local       net.Addr
	remote      net.TCPAddr
	read, write direction
	// optimistic allows awaitRequest. drained says that the last read left
	// nothing behind, and answered that a write has followed it.
	optimistic, drained bool
	answered            atomic.Bool
	// rescue is set while the poller has awaitRequest's deadline, and rewarded once a request has come before it.
	rescue, rewarded bool
	// wary is for how many more requests awaitRequest stays out of use.
	wary int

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
	// skip makes the next attempt wait without trying.
	skip bool
}

const (
	// deadlineSlack is how much too early a wait may time out.
	deadlineSlack = time.Second
	// rescueAfter is the longest that awaitRequest can overlook data.
	rescueAfter = 50 * time.Millisecond
	// waryRequests spares a client that pauses for longer a timer and a wake-up with each request.
	waryRequests = 32
)

// attempt transfers what it can, and reports false if it has to wait.
func (d *direction) attempt(fd uintptr) bool {
	if d.skip {
		d.skip = false
		return false
	}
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
		if !c.awaitRequest() {
			err = c.await(d)
		}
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

// awaitRequest saves the recv that finds nothing just after an answer, by
// waiting first. The poller only reports data that comes from now on, so what a
// client has pipelined can be overlooked; the wait therefore soon gives up, and
// reports false. With several threads that would also happen to quick clients.
func (c *leanConn) awaitRequest() bool {
	if !c.optimistic || !c.drained || !c.answered.Load() || pace.Crowded() {
		return false
	}
	if c.wary > 0 {
		c.wary--
		return false
	}
	if !c.rescue {
		c.rescue, c.rewarded = c.file.SetReadDeadline(time.Now().Add(rescueAfter)) == nil, false
	}
	c.read.skip = true
	err := c.poll.Read(c.read.try)
	c.read.skip = false
	if c.rewarded = c.rewarded || err == nil; !c.rewarded {
		c.wary = waryRequests
	}
	return err == nil
}

func (c *leanConn) await(d *direction) (err error) {
	moved := d.deadline.Sub(d.armed)
	rearm := moved < 0 || moved > deadlineSlack
	if rearm {
		d.armed = d.deadline
	}
	if d == &c.read {
		if rearm || c.rescue {
			c.rescue = false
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
	c.drained = n < len(p)
	c.answered.Store(false)
	if n == 0 && err == nil && len(p) > 0 {
		return 0, io.EOF
	}
	return n, err
}

func (c *leanConn) Write(p []byte) (written int, err error) {
	c.write.call = unix.SYS_SENDTO
	c.answered.Store(true)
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
