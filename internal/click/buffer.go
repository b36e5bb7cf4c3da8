package click

import (
	"errors"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"hop/internal/link"
	"hop/internal/pace"
	"hop/internal/visitor"
)

const (
	// bufferBytes bounds the clicks that wait in memory, unparsed. As much again
	// can be in the hands of the parser.
	bufferBytes = 48 << 20
	// wakeBytes is the size at which a lane is emptied without waiting for the
	// clock, while it is still in the processor's cache.
	wakeBytes    = 256 << 10
	captureBytes = 56
	maxReferrer  = 300
)

var errBufferFull = errors.New("clicks arrive faster than this node can parse them")

// capture is a request as the redirect leaves it. Its texts follow each other
// in its lane's text.
type capture struct {
	route   *link.Route // nil for an unknown name
	domain  link.ID
	at      link.Time
	address [16]byte
	country [2]byte
	// The lengths of the texts. A click's name is that of its rule and variant.
	agent, referrer, name uint16
	automatic, scan       bool
}

func (c *capture) addr() netip.Addr { return netip.AddrFrom16(c.address).Unmap() }

type captures struct {
	list []capture
	text []byte
}

func (c *captures) size() int { return len(c.list)*captureBytes + len(c.text) }

// lane is a part of the buffer. Connections are spread over one for each core,
// so that they seldom meet at a lock.
type lane struct {
	mu sync.Mutex
	captures
	_ [64]byte // keeps lanes on separate cache lines
}

// Buffer takes clicks from the redirect. It never blocks: when it is full it
// drops the click and counts the drop.
type Buffer struct {
	lanes   []lane
	wake    chan struct{}
	metrics *Metrics
	// last is the time of the latest request.
	last atomic.Int64
}

func newBuffer(metrics *Metrics) *Buffer {
	return &Buffer{lanes: make([]lane, pace.Cores()), wake: make(chan struct{}, 1), metrics: metrics}
}

// Click records a visit to a link over the connection with the given number.
func (b *Buffer) Click(connection uint64, route *link.Route, v visitor.Visit, now link.Time) {
	var name []byte
	if v.Rule != "" {
		var buffer [64]byte
		name = append(append(append(buffer[:0], v.Rule...), '\n'), v.Variant...)
	}
	if !b.add(connection, capture{route: route, at: now, scan: v.Scan}, &v, name) {
		b.metrics.dropped(bufferFull, 1, errBufferFull)
	}
}

// Unknown records a visit to a name that leads nowhere.
func (b *Buffer) Unknown(connection uint64, domain link.ID, name []byte, v visitor.Visit, now link.Time) {
	if len(name) <= link.MaxName && link.Possible(name) && !v.Automatic {
		v.Referrer = nil
		b.add(connection, capture{domain: domain, at: now}, &v, name)
	}
}

func (b *Buffer) add(connection uint64, c capture, v *visitor.Visit, name []byte) bool {
	agent, referrer := v.Agent[:min(len(v.Agent), visitor.MaxAgent)], v.Referrer[:min(len(v.Referrer), maxReferrer)]
	c.agent, c.referrer, c.name = uint16(len(agent)), uint16(len(referrer)), uint16(len(name))
	c.address, c.automatic = v.Address.As16(), v.Automatic
	if len(v.Country) == len(c.country) {
		c.country = [2]byte(v.Country)
	}
	if b.last.Load() != int64(c.at) {
		b.last.Store(int64(c.at))
	}

	l := &b.lanes[connection%uint64(len(b.lanes))]
	l.mu.Lock()
	before := l.size()
	// Unknown names leave half of the room to clicks.
	room := before*len(b.lanes) < bufferBytes/2 || (c.route != nil && before*len(b.lanes) < bufferBytes)
	if room {
		l.list = append(l.list, c)
		l.text = append(append(append(l.text, agent...), referrer...), name...)
	}
	filled := before < wakeBytes && l.size() >= wakeBytes
	l.mu.Unlock()
	if filled {
		select {
		case b.wake <- struct{}{}:
		default:
		}
	}
	return room
}

// swap returns what a lane holds, and gives it the memory of spare.
func (l *lane) swap(spare captures) captures {
	if cap(spare.text) > 8*wakeBytes {
		spare = captures{}
	}
	clear(spare.list)
	l.mu.Lock()
	defer l.mu.Unlock()
	taken := l.captures
	l.captures = captures{spare.list[:0], spare.text[:0]}
	return taken
}

// quietFor reports whether no visitor has come for the given time.
func (b *Buffer) quietFor(d time.Duration) bool { return link.Time(b.last.Load()).Add(d) < link.Now() }

// Visited reports whether a visitor has come in the last minute.
func (b *Buffer) Visited() bool { return !b.quietFor(time.Minute) }

func (b *Buffer) busy() bool { return !b.quietFor(50 * time.Millisecond) }
