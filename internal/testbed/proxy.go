package testbed

import (
	"context"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Proxy forwards TCP connections to one server, and can stand for a network
// that drops packets. It is safe for concurrent use.
type Proxy struct {
	// Address is the host and port to use in place of the server's.
	Address string

	target string
	ctx    context.Context
	close  context.CancelFunc
	work   sync.WaitGroup
	delay  atomic.Int64

	// mu guards healed, which is closed while traffic flows.
	mu     sync.Mutex
	healed chan struct{}
}

// StartProxy starts forwarding to a host and port.
func StartProxy(target string) (*Proxy, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &Proxy{Address: l.Addr().String(), target: target, healed: make(chan struct{})}
	close(p.healed)
	p.ctx, p.close = context.WithCancel(context.Background())
	context.AfterFunc(p.ctx, func() { _ = l.Close() })
	p.work.Go(func() {
		for {
			client, err := l.Accept()
			if err != nil {
				return
			}
			p.work.Go(func() { p.serve(client) })
		}
	})
	return p, nil
}

// Hang holds back everything in both directions, the closing of a connection
// too. New connections open, and hear nothing.
func (p *Proxy) Hang() {
	p.mu.Lock()
	defer p.mu.Unlock()
	select {
	case <-p.healed:
		p.healed = make(chan struct{})
	default:
	}
}

// Heal delivers what was held back, late, as retransmission would.
func (p *Proxy) Heal() {
	p.mu.Lock()
	defer p.mu.Unlock()
	select {
	case <-p.healed:
	default:
		close(p.healed)
	}
}

// Delay makes everything take so long in each direction.
func (p *Proxy) Delay(d time.Duration) { p.delay.Store(int64(d)) }

// Close ends every connection.
func (p *Proxy) Close() {
	p.close()
	p.work.Wait()
}

// pass waits while the proxy hangs, and reports whether it is still open.
func (p *Proxy) pass() bool {
	p.mu.Lock()
	healed := p.healed
	p.mu.Unlock()
	select {
	case <-healed:
		return true
	case <-p.ctx.Done():
		return false
	}
}

func (p *Proxy) serve(client net.Conn) {
	defer client.Close()
	if !p.pass() {
		return
	}
	server, err := new(net.Dialer).DialContext(p.ctx, "tcp", p.target)
	if err != nil {
		return
	}
	defer server.Close()
	ctx, end := context.WithCancel(p.ctx)
	defer end()
	p.work.Go(func() { p.forward(ctx, server, client); end() })
	p.work.Go(func() { p.forward(ctx, client, server); end() })
	<-ctx.Done()
}

// packet is what one read gave. The last of a connection has no data.
type packet struct {
	data []byte
	due  time.Time
}

func (p *Proxy) forward(ctx context.Context, to, from net.Conn) {
	underWay := make(chan packet, 256)
	p.work.Go(func() {
		buffer := make([]byte, 32<<10)
		defer close(underWay)
		for n := -1; n != 0; {
			n, _ = from.Read(buffer) // TCP reports an end by itself, with no data
			select {
			case underWay <- packet{slices.Clone(buffer[:n]), time.Now().Add(time.Duration(p.delay.Load()))}:
			case <-ctx.Done():
				return
			}
		}
	})
	for next := range underWay {
		if time.Sleep(time.Until(next.due)); !p.pass() {
			return
		}
		if _, err := to.Write(next.data); err != nil {
			return
		}
	}
}
