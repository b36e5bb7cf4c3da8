package testbed

import (
	"context"
	"net"
	"sync"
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
	p.work.Go(func() { p.forward(server, client); end() })
	p.work.Go(func() { p.forward(client, server); end() })
	<-ctx.Done()
}

func (p *Proxy) forward(to, from net.Conn) {
	buffer := make([]byte, 32<<10)
	for {
		n, readErr := from.Read(buffer)
		if !p.pass() {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil || readErr != nil {
			return
		}
	}
}
