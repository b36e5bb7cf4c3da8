package limit

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"hop/internal/link"
)

const (
	// share is how many links one client may have in the writer's queue.
	share = 4000
	// minWeight keeps one client's single writes to a quarter of that queue.
	minWeight = 4
	// patience is how long a write waits behind its own client's others.
	patience = 8 * time.Second
)

// Turns makes a client's writes beyond its share wait in a line of their own.
// The zero value is ready for use.
type Turns struct {
	mu    sync.Mutex // guards lines and their fields
	lines map[link.ID]*line
}

type line struct {
	room  *semaphore.Weighted
	users int
	// healthy ends when a write finds the database away. Those behind it would
	// only meet the same, one after the other.
	healthy context.Context
	fail    context.CancelCauseFunc
}

// Do runs a write of n links when the client has room for it.
func (t *Turns) Do(client link.ID, n int, write func() error) (err error) {
	l, healthy := t.join(client)
	weight, held := int64(min(max(n, minWeight), share)), false
	defer func() {
		// Those who wait must hear of a failure before they get the room.
		if t.leave(healthy, client, l, err); held {
			l.room.Release(weight)
		}
	}()
	if held = l.room.TryAcquire(weight); !held {
		waiting, cancel := context.WithTimeoutCause(healthy, patience, &link.Error{
			Kind: link.RateLimited, RetryAfter: time.Second,
			Detail: "too many of this key's writes are waiting, and this one was not made; send fewer at once",
		})
		defer cancel()
		if held = l.room.Acquire(waiting, weight) == nil; !held {
			return context.Cause(waiting)
		}
	}
	return write()
}

func (t *Turns) join(client link.ID) (*line, context.Context) {
	t.mu.Lock()
	defer t.mu.Unlock()
	l := t.lines[client]
	if l == nil {
		if t.lines == nil {
			t.lines = map[link.ID]*line{}
		}
		l = &line{room: semaphore.NewWeighted(share)}
		t.lines[client] = l
	}
	if l.users++; l.healthy == nil {
		l.healthy, l.fail = context.WithCancelCause(context.Background())
	}
	return l, l.healthy
}

func (t *Turns) leave(healthy context.Context, client link.ID, l *line, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if l.healthy == healthy && link.KindOf(err) == link.Unavailable {
		l.fail(err)
		l.healthy = nil
	}
	if l.users--; l.users == 0 {
		delete(t.lines, client)
	}
}
