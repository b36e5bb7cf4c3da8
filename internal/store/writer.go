package store

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"

	"hop/internal/link"
)

const (
	// writeTimeout covers the wait in the queue and the commit.
	writeTimeout = 1500 * time.Millisecond
	queueLength  = 4096
	// groupRows is the size at which a group takes no further job.
	groupRows = 4096
)

// tx is a transaction of the write lane.
type tx struct {
	session
	// changes are announced when the transaction ends.
	changes []link.Change
	// tags has how many links each tag has gained.
	tags map[tagKey]int64
	// shared is set on PostgreSQL.
	shared bool
	index  *termIndex
	// region is the database's own, and slices is what the transaction needs it to be the writer of.
	region int
	slices slicesMask
	// queued has the items of the tasks that it adds.
	queued map[Queue][]string
	followUps
}

// followUps says what tasks a written link causes.
type followUps struct {
	// services screen its targets.
	services []link.Source
	titles   bool
}

// job is one write. It can be run again after a rollback.
type job struct {
	// Either creation or run is set. Creations are kept as data, so that all
	// those of a group can share their statements.
	creation *Creation
	run      func(context.Context, *tx) error

	// unawaited is set if nobody is about to read here what another region has written.
	unawaited bool
	deadline  time.Time
	done      chan error
	// changes are those of its transaction, once it is done.
	changes []link.Change
}

// writer commits whatever has queued up during one commit as the next one, so
// that many writes share the cost of a flush to disk.
type writer struct {
	// Store is shared if other nodes write too. They learn of changes from the
	// feed, and only creations are grouped: those take their locks in one order.
	*Store
	pool    engine
	queue   chan *job
	running sync.WaitGroup

	mu     sync.RWMutex // held to send on queue, and to close it
	closed bool
}

func (s *Store) startWriter(pool engine, workers int) {
	s.followUps = cmp.Or(s.followUps, &followUps{})
	s.topology.Store(&topology{})
	s.writer = &writer{Store: s, pool: pool, queue: make(chan *job, queueLength)}
	for range workers {
		s.writer.running.Go(s.writer.work)
	}
}

// write runs fn in a transaction and returns nil once that is on disk. After
// an error fn may still be running, so what it sets must then not be read.
func (s *Store) write(ctx context.Context, fn func(context.Context, *tx) error) error {
	return s.submit(ctx, &job{run: fn})
}

func (s *Store) submit(ctx context.Context, j *job) error {
	err := s.writer.commitJob(ctx, j)
	if s.peer == nil {
		return err
	}
	if err == nil && !j.unawaited {
		s.peer.arrive(ctx, j.changes)
	}
	return s.peer.explain(err)
}

func (w *writer) commitJob(ctx context.Context, j *job) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout+w.peer.allowance())
	defer cancel()
	j.deadline, _ = ctx.Deadline()
	j.done = make(chan error, 1)
	if w.shared && j.creation == nil {
		w.commit([]*job{j})
		return explain(<-j.done)
	}
	if !w.enqueue(j) {
		return link.Errorf(link.Unavailable, "", "too many writes are waiting, and this one was not made; try again shortly")
	}
	select {
	case err := <-j.done:
		return explain(err)
	case <-ctx.Done():
		return explain(ctx.Err())
	}
}

func (w *writer) enqueue(j *job) bool {
	w.mu.RLock()
	defer w.mu.RUnlock()
	if w.closed {
		return false
	}
	select {
	case w.queue <- j:
		return true
	default:
		return false
	}
}

func (w *writer) work() {
	for first := range w.queue {
		// Requests that have been read but not yet run get to join this group.
		runtime.Gosched()
		if group := w.gather(first); len(group) > 0 {
			w.commit(group)
		}
	}
}

// gather takes what is waiting, except jobs whose callers have given up.
func (w *writer) gather(j *job) (group []*job) {
	now := time.Now()
	for rows := 0; j != nil; {
		if now.Before(j.deadline) {
			group = append(group, j)
			rows++
			if j.creation != nil {
				rows += len(j.creation.Links)
			}
		}
		j = nil
		if rows < groupRows {
			select {
			case j = <-w.queue:
			default:
			}
		}
	}
	return group
}

// commit runs a group in one transaction. If a job fails for a reason of its
// own, each runs again alone, so that it takes no other with it.
func (w *writer) commit(group []*job) {
	latest := slices.MaxFunc(group, func(a, b *job) int { return a.deadline.Compare(b.deadline) })
	ctx, cancel := context.WithDeadline(context.Background(), latest.deadline)
	defer cancel()
	t := tx{shared: w.shared, index: w.index, region: w.region, followUps: *w.followUps}
	var jobErr error
	err := w.pool.use(ctx, atomic, func(s session) error {
		t.session = s
		jobErr = runGroup(ctx, &t, group)
		if jobErr == nil && w.shared {
			return t.finish(ctx)
		}
		return jobErr
	})
	if err == nil && len(t.changes) > 0 && w.sharded.Load() {
		// A coordinator commits before its workers do, so a node that was quick to
		// read the feed may have cached the link as it was.
		err = w.pool.use(ctx, loose, func(s session) error { return statement(republish, feedRow(t.changes))(ctx, &tx{session: s}) })
	}
	if jobErr == nil && len(t.changes) > 0 {
		// A commit that reports a failure may have happened all the same.
		w.announce(t.changes)
	}
	if (jobErr != nil || errors.Is(err, errHandover)) && len(group) > 1 && ctx.Err() == nil {
		for i := range group {
			w.commit(group[i : i+1])
		}
		return
	}
	for _, j := range group {
		j.changes = t.changes
		j.done <- err
	}
}

func runGroup(ctx context.Context, t *tx, group []*job) error {
	var creations []*Creation
	for _, j := range group {
		if j.creation != nil {
			creations = append(creations, j.creation)
		} else if err := j.run(ctx, t); err != nil {
			return err
		}
	}
	if err := t.create(ctx, creations); err != nil {
		return err
	}
	if err := t.storeTasks(ctx); err != nil {
		return err
	}
	return t.storeTags(ctx)
}

func (w *writer) isClosed() bool {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return w.closed
}

func (w *writer) close() {
	w.mu.Lock()
	w.closed = true
	close(w.queue)
	w.mu.Unlock()
	w.running.Wait()
	w.pool.close()
}
