package server

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// leanPair returns both ends of a connection that has not had to wait yet.
func leanPair(t *testing.T) (*leanConn, wire) {
	t.Helper()
	l, err := listen(t.Context(), "127.0.0.1:0")
	must(t, err)
	defer l.Close()
	client := dialWire(t, l)
	client.send("hello") // the listener accepts once there is something to read
	accepted, err := l.Accept()
	must(t, err)
	t.Cleanup(func() { _ = accepted.Close() })
	c := accepted.(*timedConn).Conn.(*leanConn)
	must(t, unix.SetsockoptInt(c.fd, unix.SOL_SOCKET, unix.SO_SNDBUF, 64<<10))
	wantNext(t, c, "hello")
	return c, client
}

// overflow is more than a connection's buffers hold.
const overflow = 8 << 20

// blockers are calls that wait for as long as the peer does nothing.
var blockers = map[string]func(net.Conn) error{
	"Read":  func(c net.Conn) error { _, err := c.Read(make([]byte, 1)); return err },
	"Write": func(c net.Conn) error { _, err := c.Write(make([]byte, overflow)); return err },
}

func startCall(c net.Conn, call func(net.Conn) error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- call(c) }()
	return done
}

// startBlocked returns once call has found that it has to wait.
func startBlocked(t *testing.T, c *leanConn, call func(net.Conn) error) <-chan error {
	t.Helper()
	done := startCall(c, call)
	for joined := false; !joined; runtime.Gosched() {
		if len(done) > 0 {
			t.Fatalf("the call did not wait: %v", <-done)
		}
		c.mu.Lock()
		joined = c.file != nil
		c.mu.Unlock()
	}
	return done
}

func TestLeanConnWritesEverythingToASlowReader(t *testing.T) {
	c, client := leanPair(t)
	sent := make([]byte, overflow)
	_, _ = rand.NewChaCha8([32]byte{}).Read(sent)
	var n int
	done := startBlocked(t, c, func(c net.Conn) (err error) {
		n, err = c.Write(sent)
		return errors.Join(err, c.Close())
	})
	got, err := io.ReadAll(client)
	must(t, errors.Join(err, receive(t, done)))
	if n != len(sent) || !bytes.Equal(got, sent) {
		t.Errorf("wrote %d of %d bytes, and the %d that came are equal: %v", n, len(sent), len(got), bytes.Equal(got, sent))
	}
}

func TestLeanConnReadsUntilEOF(t *testing.T) {
	c, client := leanPair(t)
	var got []byte
	done := startBlocked(t, c, func(c net.Conn) (err error) {
		got, err = io.ReadAll(c)
		return err
	})
	client.send("late")
	must(t, client.Close())
	if err := receive(t, done); string(got) != "late" || err != nil {
		t.Errorf("read %q, %v", got, err)
	}
}

func TestLeanConnDeadlineEndsAWait(t *testing.T) {
	for name, call := range blockers {
		t.Run(name, func(t *testing.T) {
			c, _ := leanPair(t)
			must(t, c.SetDeadline(time.Now().Add(10*time.Millisecond)))
			err := receive(t, startCall(c, call))
			if e, ok := errors.AsType[net.Error](err); !ok || !e.Timeout() || !errors.Is(err, os.ErrDeadlineExceeded) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestLeanConnDeadlineCanBeMoved(t *testing.T) {
	for name, later := range map[string]time.Time{"extended": time.Now().Add(time.Hour), "cleared": {}} {
		t.Run(name, func(t *testing.T) {
			c, client := leanPair(t)
			for range 2 {
				must(t, c.SetReadDeadline(time.Now()))
				if err := receive(t, startCall(c, blockers["Read"])); !errors.Is(err, os.ErrDeadlineExceeded) {
					t.Fatalf("got %v", err)
				}
				must(t, c.SetReadDeadline(later))
				client.send("more")
				wantNext(t, c, "more")
			}
		})
	}
}

func TestLeanConnCloseEndsAWait(t *testing.T) {
	for name, call := range blockers {
		t.Run(name, func(t *testing.T) {
			c, _ := leanPair(t)
			done := startBlocked(t, c, call)
			must(t, c.Close())
			if err := receive(t, done); !errors.Is(err, net.ErrClosed) {
				t.Errorf("got %v", err)
			}
		})
	}
}

// The descriptor's number may belong to another file by now.
func TestClosedLeanConnLeavesItsDescriptorAlone(t *testing.T) {
	c, _ := leanPair(t)
	must(t, c.Close())
	for _, err := range []error{blockers["Read"](c), blockers["Write"](c), c.Close()} {
		if !errors.Is(err, net.ErrClosed) {
			t.Errorf("got %v", err)
		}
	}
}

func TestLeanConnWriteFailsWhenThePeerLeaves(t *testing.T) {
	c, client := leanPair(t)
	done := startBlocked(t, c, blockers["Write"])
	must(t, client.Close())
	if err := receive(t, done); !errors.Is(err, unix.ECONNRESET) && !errors.Is(err, unix.EPIPE) {
		t.Errorf("got %v", err)
	}
}

func TestOptimisticConnOverlooksNoRequest(t *testing.T) {
	c, client := leanPair(t)
	c.optimistic = true
	first := startBlocked(t, c, blockers["Read"])
	client.send("1")
	must(t, <-first)
	for _, pipelined := range []bool{true, false, true, true, false} {
		if pipelined {
			// The poller hears of this while nobody waits, and not again.
			client.send("next")
			time.Sleep(10 * time.Millisecond)
		} else {
			time.AfterFunc(2*rescueAfter, func() { client.send("next") })
		}
		c.drained, c.wary = true, 0
		_, err := c.Write([]byte("answer"))
		must(t, err)
		must(t, c.SetReadDeadline(time.Now().Add(time.Minute)))
		if wantNext(t, c, "next"); !pipelined && c.wary == 0 {
			t.Error("the next request of a client that pauses would cost a timer again")
		}
	}
}
