package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"testing"
	"time"
)

// Load is visitors and authors who use a cluster at a steady pace, and record
// all that they see.
type Load struct {
	cluster *Cluster
	// doors are where requests go: the nodes, or one load balancer.
	doors []*Server
	// warm links are in every node's memory, and are never edited.
	warm []*story

	stop    context.CancelFunc
	clients sync.WaitGroup

	// mu guards history while the clients run.
	mu sync.Mutex
	history
}

// StartLoad returns when the load is under way. It goes to the given URLs, by default the nodes'.
func (c *Cluster) StartLoad(t *testing.T, urls ...string) *Load {
	t.Helper()
	l := &Load{cluster: c}
	if l.balanced = len(urls) > 0; !l.balanced {
		for _, s := range c.Nodes {
			urls = append(urls, s.URL)
		}
	}
	for _, url := range urls {
		door := &Server{URL: url, Key: chosenKey, client: newClient()}
		t.Cleanup(door.client.CloseIdleConnections)
		l.doors = append(l.doors, door)
	}
	ctx, stop := context.WithTimeout(t.Context(), 4*patience)
	l.stop = stop
	t.Cleanup(func() { stop(); l.clients.Wait() })

	for i := range 20 {
		s := l.create(t.Context(), i%len(l.doors), fmt.Sprint("warm-", i))
		if s == nil {
			t.Fatalf("a create failed: %+v", l.calls[len(l.calls)-1])
		}
		l.warm = append(l.warm, s)
	}
	// The feed evicts a new link once more, when it brings the create.
	time.Sleep(spread)
	for i := range len(c.Nodes) * len(l.warm) {
		l.visit(i%len(l.doors), l.warm[i/len(c.Nodes)], cached)
	}

	stream := 0
	every := func(pause time.Duration, act func(*rand.Rand)) {
		stream++
		random := seeded(t, stream)
		l.clients.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(pause) {
				act(random)
			}
		})
	}
	for i := range c.Nodes {
		door := i % len(l.doors)
		// Each kind has its own visitor, so that one who waits holds up no other.
		every(10*time.Millisecond, func(r *rand.Rand) { l.visit(door, l.warm[r.IntN(len(l.warm))], cached) })
		every(10*time.Millisecond, func(r *rand.Rand) { l.visit(door, l.recent(r), existing) })
		every(100*time.Millisecond, func(r *rand.Rand) { l.visit(door, &story{code: unknownCode(r)}, unknown) })
		every(40*time.Millisecond, l.author(t.Context(), i))
	}
	l.clients.Go(func() { l.watchStalls(ctx) })
	l.Run(t, 500*time.Millisecond)
	return l
}

// unknownCode is one of 62⁷, so no test has made it.
func unknownCode(random *rand.Rand) string {
	const digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	code := make([]byte, 7)
	for i := range code {
		code[i] = digits[random.IntN(len(digits))]
	}
	return string(code)
}

// author returns one step of someone who makes links and edits only their own.
func (l *Load) author(ctx context.Context, id int) func(*rand.Rand) {
	var own []*story
	return func(random *rand.Rand) {
		door := random.IntN(len(l.doors))
		if len(own) == 0 || random.IntN(2) == 0 {
			if s := l.create(ctx, door, fmt.Sprintf("author-%d-%d", id, len(own))); s != nil {
				own = append(own, s)
				l.visit((door+1)%len(l.doors), s, existing)
			}
			return
		}
		s := own[len(own)-1-random.IntN(min(len(own), 10))]
		target := fmt.Sprintf("%s/%s/%d", page, s.key, len(s.revisions))
		patch, r := Patch{URL: target, Disabled: new(random.IntN(4) == 0)}, &revision{outcome: target, begun: time.Now()}
		if *patch.Disabled {
			r.outcome = gone
		}
		l.record(func() { s.revisions = append(s.revisions, r) })
		if last, ok := l.insist(ctx, door, l.doors[0].EditRequest(s.code, patch), http.StatusOK); ok {
			l.record(func() { r.acknowledged, r.door = last.end, last.door })
			l.visit(last.door, s, existing)
		}
	}
}

func (s *story) request() NewLink { return NewLink{URL: page + "/" + s.key, IdempotencyKey: s.key} }

func (l *Load) create(ctx context.Context, door int, key string) *story {
	s, begun := &story{key: key}, time.Now()
	last, ok := l.insist(ctx, door, l.doors[0].CreateRequest(s.request()), http.StatusCreated)
	var made Link
	if !ok || json.Unmarshal([]byte(last.body), &made) != nil {
		return nil
	}
	s.code, s.revisions = made.Code, []*revision{{s.request().URL, begun, last.end, last.door}}
	l.record(func() { l.stories = append(l.stories, s) })
	return s
}

// insist repeats a write, on one node after another, until it is acknowledged.
func (l *Load) insist(ctx context.Context, door int, r Request, status int) (call, bool) {
	for deadline := time.Now().Add(patience); ctx.Err() == nil && time.Now().Before(deadline); door++ {
		if c := l.send(door%len(l.doors), r, call{kind: writing}); c.status == status {
			return c, true
		}
		time.Sleep(50 * time.Millisecond)
	}
	l.record(func() { l.abandoned++ })
	return call{}, false
}

func (l *Load) visit(door int, s *story, kind callKind) {
	l.send(door, Request{Path: "/" + s.code}, call{kind: kind, story: s})
}

func (l *Load) send(door int, r Request, c call) call {
	c.door, c.path, c.start = door, r.Path, time.Now()
	response, err := l.doors[door].Try(r)
	c.end, c.err = time.Now(), err
	if err == nil {
		c.status, c.outcome, c.retryAfter = response.Status, response.outcome(), response.Header.Get("Retry-After")
		if c.kind == writing {
			c.body = response.Body
		}
	}
	l.record(func() { l.calls = append(l.calls, c) })
	return c
}

func (l *Load) record(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
}

// recent picks a link, mostly among those that are still being edited.
func (l *Load) recent(random *rand.Rand) *story {
	l.mu.Lock()
	defer l.mu.Unlock()
	among := len(l.stories)
	if random.IntN(4) > 0 {
		among = min(among, 30)
	}
	return l.stories[len(l.stories)-1-random.IntN(among)]
}

// watchStalls measures how long the machine keeps a ready goroutine waiting.
func (l *Load) watchStalls(ctx context.Context) {
	const nap = 10 * time.Millisecond
	for ctx.Err() == nil {
		start := time.Now()
		time.Sleep(nap)
		l.record(func() { l.stall = max(l.stall, time.Since(start)-nap) })
	}
}

// Run lets the load go on for some time, and on a slow machine until it has done some work.
func (l *Load) Run(t *testing.T, d time.Duration) {
	t.Helper()
	calls := func() (n int) {
		l.record(func() { n = len(l.calls) })
		return n
	}
	enough := calls() + 100
	time.Sleep(d)
	eventually(t, "the load has made progress", func() bool { return calls() >= enough })
}

// WithoutDatabase takes the database away for longer than a write may take. The
// outage is over when every node has taken a write and read the feed.
func (l *Load) WithoutDatabase(t *testing.T, takeAway, bringBack func()) {
	t.Helper()
	o := outage{door: everyDoor, begun: time.Now()}
	takeAway()
	o.total.start = time.Now()
	l.Run(t, 3*time.Second)
	for _, s := range l.cluster.Nodes {
		s.Do(t, Request{Path: "/readyz"}).Want(t, http.StatusOK)
	}
	o.total.end = time.Now()
	bringBack()
	back := time.Now()
	for door, s := range l.cluster.Nodes {
		poll(t, "the node has recovered", func() (wrote bool) {
			l.record(func() { wrote = l.served(door, writing, back) && l.served(door, unknown, back) })
			return wrote && s.Metric(t, "hop_feed_age_seconds") < spread.Seconds()
		})
	}
	o.over = time.Now()
	t.Logf("every node had recovered %v after the database", o.over.Sub(back).Round(time.Millisecond))
	l.record(func() { l.outages = append(l.outages, o) })
}

// WithoutNode kills a node, and starts it again on its folder.
func (l *Load) WithoutNode(t *testing.T, door int) {
	t.Helper()
	o := outage{door: door, begun: time.Now()}
	l.cluster.Nodes[door].Kill(t)
	l.Run(t, 1500*time.Millisecond)
	l.cluster.Nodes[door].Restart(t)
	o.over = time.Now()
	l.record(func() { l.outages = append(l.outages, o) })
}

// Finish runs the load a little longer and stops it. It then checks the
// history, and what the cluster was left with.
func (l *Load) Finish(t *testing.T) {
	t.Helper()
	l.Run(t, spread+200*time.Millisecond)
	l.stop()
	l.clients.Wait()
	time.Sleep(spread)
	for _, s := range l.stories {
		for door := range l.doors {
			l.visit(door, s, existing)
		}
	}
	for _, violation := range l.violations() {
		t.Error(violation)
	}
	t.Log(l.summary())
	for i, s := range l.stories {
		node := l.cluster.Nodes[i%len(l.cluster.Nodes)]
		equal(t, "the code for a repeat of "+s.key, node.Create(t, s.request()).Code, s.code)
	}
	equal(t, "the number of stored links", l.cluster.SQL(t, `SELECT count(*) FROM links`), fmt.Sprint(len(l.stories)))
	least, most := l.clicks()
	total := l.cluster.AwaitClicks(t, least)
	if total < least || total > most {
		t.Errorf("%d clicks are counted, want from %d to %d", total, least, most)
	}
	t.Logf("%d clicks are counted, and from %d to %d were due", total, least, most)
}
