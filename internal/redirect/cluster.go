package redirect

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"hop/internal/link"
)

const (
	// feedInterval is how often the feed is read when nobody waits for it, and
	// feedPace how often at most.
	feedInterval = 100 * time.Millisecond
	feedPace     = 2 * time.Millisecond
	// catchUpTimeout is how long a visitor waits for a read of the feed.
	catchUpTimeout = 1500 * time.Millisecond
)

// Feed delivers the changes of all nodes.
type Feed interface {
	// Start moves to the present, and calls visit with the edits of the given
	// time before it. It reports whether that was all of them.
	Start(ctx context.Context, edits time.Duration, visit func([]link.Change)) (all bool, err error)
	// Read calls visit with every change since the last successful call. If it
	// cannot, it returns link.ErrBehind.
	Read(ctx context.Context, visit func([]link.Change)) error
}

// SharedCache is a Mirror that the nodes fill.
type SharedCache interface {
	Mirror
	// Put does not wait, and may do nothing.
	Put(link.Copy)
}

// Cluster is what a Resolver needs when other nodes write too.
type Cluster struct {
	Feed        Feed
	Names       Names
	FilterBytes uint64
	// Shared and Replica are asked before the database, in that order. Either may be nil.
	Shared  SharedCache
	Replica Mirror
}

// follower keeps a Resolver in step with the other nodes.
type follower struct {
	Cluster
	edits  edits
	filter *filter
	wanted chan struct{}
	// lastRead is the link.Time at which the latest successful read began.
	lastRead atomic.Int64

	mu sync.Mutex // guards what follows
	// next is the read that has not started yet.
	next *feedRead
	// failure is the latest read's error.
	failure error
}

// feedRead is one read of the feed. err is set before done is closed.
type feedRead struct {
	done chan struct{}
	err  error
}

// Join makes r one node of a cluster. Call it before any other method.
func (r *Resolver) Join(ctx context.Context, cluster Cluster) error {
	f := &follower{
		Cluster: cluster, edits: edits{versions: map[link.ID]edit{}}, filter: newFilter(cluster.FilterBytes),
		wanted: make(chan struct{}, 1), next: &feedRead{done: make(chan struct{})},
	}
	r.cluster = f
	if err := r.startFeed(ctx); err != nil {
		return err
	}
	f.lastRead.Store(int64(link.Now()))
	if f.Replica != nil {
		r.first = r.startStage(mirrorLookups, (&mirrorStage{Resolver: r, mirror: f.Replica, next: r.first, hits: r.metrics.replicaHits, shares: true}).ask)
	}
	if f.Shared != nil {
		r.first = r.startStage(mirrorLookups, (&mirrorStage{Resolver: r, mirror: f.Shared, next: r.first, hits: r.metrics.sharedHits}).ask)
	}
	r.running.Go(r.follow)
	r.running.Go(func() { f.filter.maintain(r.ctx, f.Names, r.cache) })
	return nil
}

// FeedAge is how long ago the node last knew of every change.
func (r *Resolver) FeedAge() time.Duration {
	return time.Since(link.Time(r.cluster.lastRead.Load()).UTC())
}

// FilterReady reports whether unknown names are being kept from the database.
func (r *Resolver) FilterReady() bool { return r.cluster.filter.isReady() }

func (r *Resolver) startFeed(ctx context.Context) error {
	all, err := r.cluster.Feed.Start(ctx, link.CopyLifetime, r.Forget)
	if err == nil && !all {
		r.cluster.edits.distrust(link.Now())
	}
	return err
}

func (r *Resolver) follow() {
	f := r.cluster
	poll, prune := time.NewTicker(feedInterval), time.NewTicker(time.Minute)
	defer poll.Stop()
	defer prune.Stop()
	for {
		select {
		case <-f.wanted:
		case <-poll.C:
		case <-prune.C:
			f.edits.prune(link.Now())
		case <-r.ctx.Done():
			return
		}
		start := time.Now()
		f.mu.Lock()
		read := f.next
		f.next = &feedRead{done: make(chan struct{})}
		f.mu.Unlock()
		if read.err = r.readFeed(); read.err == nil {
			f.lastRead.Store(int64(link.At(start)))
		}
		f.mu.Lock()
		before := f.failure
		f.failure = read.err
		f.mu.Unlock()
		close(read.done)
		if before == nil && read.err != nil && r.ctx.Err() == nil {
			slog.Error("the database is away; cached links keep redirecting", "error", read.err)
		} else if before != nil && read.err == nil {
			slog.Info("the database is back")
		}
		time.Sleep(feedPace - time.Since(start))
	}
}

func (r *Resolver) readFeed() error {
	err := r.cluster.Feed.Read(r.ctx, r.Forget)
	if errors.Is(err, link.ErrBehind) {
		// The new position comes first: whatever is cached or loaded after it is covered by the feed.
		if err = r.startFeed(r.ctx); err == nil {
			slog.Warn("this node has missed too many changes, and empties its cache")
			r.cluster.filter.discard()
			r.forgetAll()
		}
	}
	return err
}

// catchUp returns once a read of the feed that began after the call has been
// applied. One read serves all who wait. While the feed is failing, so does catchUp.
func (f *follower) catchUp() error {
	f.mu.Lock()
	read, err := f.next, f.failure
	f.mu.Unlock()
	if err != nil {
		return err
	}
	select {
	case f.wanted <- struct{}{}:
	default:
	}
	select {
	case <-read.done:
		return read.err
	case <-time.After(catchUpTimeout):
		return context.DeadlineExceeded
	}
}

func (f *follower) note(d digest, c link.Change) {
	if c.Version > 1 {
		f.edits.note(c, link.Now())
	} else {
		f.filter.add(d)
	}
}

func (f *follower) share(c link.Copy) {
	if f.Shared != nil && len(c.Routes) > 0 {
		f.Shared.Put(c)
	}
}
