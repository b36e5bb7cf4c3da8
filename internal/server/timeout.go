package server

import (
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// How slow a client may be.
const (
	// readTimeout is for a whole request, from its first byte, unless its handler sets another deadline.
	readTimeout = 10 * time.Second
	// writeTimeout is for each write, so a long answer may take its time.
	writeTimeout = 30 * time.Second
	// idleTimeout is longer than that of common load balancers, so that they
	// close a connection first and never send on one that is closing.
	idleTimeout = 11 * time.Minute
)

// coarseClock is the time to within half a second. fasthttp's own timeouts read
// the real clock three times for each request, which is 3% of a redirect.
var coarseClock = sync.OnceValue(func() *atomic.Pointer[time.Time] {
	var clock atomic.Pointer[time.Time]
	clock.Store(new(time.Now()))
	go func() {
		for now := range time.Tick(500 * time.Millisecond) {
			clock.Store(&now)
		}
	}()
	return &clock
})

// timedConn cuts off slow clients.
type timedConn struct {
	net.Conn
	clock *atomic.Pointer[time.Time]
	// idle is set from an answer to the first byte of the next request.
	idle bool
}

func newTimedConn(c net.Conn) *timedConn {
	t := &timedConn{Conn: c, clock: coarseClock()}
	t.readWithin(readTimeout)
	return t
}

// readWithin ignores a failure, which means that the read will fail too.
func (c *timedConn) readWithin(d time.Duration) { _ = c.SetReadDeadline(c.clock.Load().Add(d)) }

func (c *timedConn) Read(p []byte) (int, error) {
	if !c.idle {
		return c.Conn.Read(p)
	}
	c.readWithin(idleTimeout)
	n, err := c.Conn.Read(p)
	c.idle = false
	c.readWithin(readTimeout)
	return n, err
}

func (c *timedConn) Write(p []byte) (int, error) {
	c.idle = true
	_ = c.SetWriteDeadline(c.clock.Load().Add(writeTimeout))
	return c.Conn.Write(p)
}
