package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	gosync "sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"hop/internal/link"
)

const (
	// arrivalWait is how long a forwarded write waits to be replicated back.
	arrivalWait = 700 * time.Millisecond
	// probeTimeout allows for a new connection across the world.
	probeTimeout = 3 * time.Second
	// A forwarded write gets the time for roundTrips, as many as a new connection, a wait
	// for another write and its own statements take, of at most longestTrip each.
	roundTrips  = 24
	longestTrip = 500 * time.Millisecond
)

// topology is what a node knows of the other databases. It never changes.
type topology struct {
	regions regions
	peers   map[int]*peer
}

// peer is another region's database, to which this node forwards the writes that are that region's.
type peer struct {
	*Store
	home *Store
	url  string
	// away is set while probes fail, so that a write need not wait to find out.
	away, probing gosync.Bool
	// trip is how long a probe takes, in nanoseconds.
	trip gosync.Int64
}

// allowance is what distance adds to the time limit of a write. It is 0 for nil, the node's own region.
func (p *peer) allowance() time.Duration {
	if p == nil || p.away.Load() {
		return 0
	}
	return roundTrips * time.Duration(p.trip.Load())
}

// Allowance is the most that distance adds to the time limit of a write.
func (s *Store) Allowance() (most time.Duration) {
	for _, p := range s.topology.Load().peers {
		most = max(most, p.allowance())
	}
	return most
}

func (s *Store) openPeer(r Region) (*peer, error) {
	config, err := parsePrimary(r.url)
	if err != nil {
		return nil, err
	}
	// Each round trip counts, so statements are not prepared, and connections are made ahead.
	config.ConnConfig.DefaultQueryExecMode, config.ConnConfig.ConnectTimeout = pgx.QueryExecModeExec, probeTimeout
	config.MinIdleConns = 1
	p := &peer{Store: &Store{shared: true, index: postgresIndex, region: r.Number, followUps: s.followUps}, home: s, url: r.url}
	p.peer = p
	p.trip.Store(int64(longestTrip))
	// If the network is cut, this node's locks must go before that region's own writes give up waiting for them.
	begin := idleLimit("1s") + "; SET LOCAL transaction_timeout = '15s'; SET LOCAL synchronous_commit = on"
	p.pools = []*postgresPool{newPostgresPool(config, readConnections, begin), newPostgresPool(config, writeConnections, begin)}
	p.readers = peerEngine{p.pools[0], p}
	p.clickReaders, p.clickWriter = p.readers, p.readers
	p.startWriter(p.pools[1], createWorkers)
	return p, nil
}

func (p *peer) close() {
	p.writer.close()
	p.readers.close()
}

// peerEngine names its region in an outage.
type peerEngine struct {
	engine
	peer *peer
}

func (e peerEngine) use(ctx context.Context, access access, fn func(session) error) error {
	return e.peer.explain(e.engine.use(ctx, access, fn))
}

func (p *peer) explain(err error) error {
	if err = explain(err); link.KindOf(err) != link.Unavailable || errors.Is(err, ErrAway) {
		return err
	}
	return &link.Error{
		Kind: link.Unavailable, Cause: errors.Join(ErrAway, errors.Unwrap(err)),
		Detail: fmt.Sprintf("region %d writes this, and does not answer; try again when it is back", p.region),
	}
}

// arrive waits for what the peer has committed so far to show at home. The write
// holds without that, so a failure is none of the caller's.
func (p *peer) arrive(ctx context.Context, changes []link.Change) {
	wait := arrivalWait + p.allowance()/4
	if deadline, ok := ctx.Deadline(); ok {
		wait = min(wait, time.Until(deadline)*3/4)
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	_ = awaitPulse(ctx, p.readers, p.region, p.home.readers)
	p.home.announce(changes)
}

// awaitPulse returns when all that a region has committed before the call shows in some databases.
func awaitPulse(ctx context.Context, from engine, region int, to ...engine) error {
	var sent int64
	err := run(ctx, from, loose, func(c session) (err error) {
		sent, err = tick(ctx, c, pulseClock, region, 1)
		return err
	})
	for pause := time.Millisecond; err == nil && len(to) > 0; pause = min(pause*3/2, 50*time.Millisecond) {
		var seen link.Progress
		if seen, err = pulses(ctx, to[0]); seen[region] >= sent {
			to = to[1:]
		} else {
			time.Sleep(pause)
		}
	}
	return err
}

func pulses(ctx context.Context, db engine) (seen link.Progress, err error) {
	err = run(ctx, db, loose, func(c session) error {
		seen, err = readClock(ctx, c, pulseClock)
		return err
	})
	return seen, err
}

// Survey learns of regions and shards that have come or gone, and of the peers
// that are away. Call it several times a second, but never twice at once.
func (s *Store) Survey(ctx context.Context) error {
	all, err := list(ctx, s.readers, selectRegions, regionFields, nil)
	if err = cmp.Or(err, s.surveyShards(ctx)); err != nil {
		return err
	}
	old, fresh := s.topology.Load(), &topology{all, map[int]*peer{}}
	for _, r := range all {
		if r.Number == s.region || r.State != Active {
			continue
		}
		p := old.peers[r.Number]
		if p == nil || p.url != r.url {
			if p, err = s.openPeer(r); err != nil {
				if old.regions.numbered(r.Number) != r {
					slog.Error("this node cannot use a region's URL, so writes to that region fail; check that it has the files that the URL names", "region", r.Number)
				}
				continue
			}
		}
		if fresh.peers[r.Number] = p; p.probing.CompareAndSwap(false, true) {
			go p.probe(context.WithoutCancel(ctx))
		}
	}
	s.topology.Store(fresh)
	for number, p := range old.peers {
		if fresh.peers[number] != p {
			go p.close()
		}
	}
	return nil
}

// probe also keeps a region that comes back after it was given up from writing what another has adopted.
func (p *peer) probe(ctx context.Context) {
	defer p.probing.Store(false)
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	start := time.Now()
	states, err := list(ctx, p.readers, `SELECT region, state, first, '' FROM regions WHERE region = $1`, regionFields, args{int64(p.home.region)})
	if took, before := int64(min(time.Since(start), longestTrip)), p.trip.Load(); err == nil {
		// One slow probe moves it only a little.
		p.trip.Store(min(took, before*7/8+took/8))
	}
	if was := p.away.Swap(err != nil); err != nil && !was {
		slog.Warn("a region is away; its links keep redirecting, and writes to them fail", "region", p.region, "error", err)
	} else if err == nil && was {
		slog.Info("a region is back", "region", p.region)
	}
	if first(states).State == Retired && p.home.regions().numbered(p.home.region).State != Retired {
		slog.Error("this region has been retired, and takes no more writes; stop its nodes")
		_ = p.home.change(ctx, `UPDATE regions SET state = $1`, string(Retired)) // the next probe tries again
	}
}

func (s *Store) closePeers() {
	var closing sync.WaitGroup
	for _, p := range s.topology.Load().peers {
		closing.Go(p.close)
	}
	closing.Wait()
}

// Pulse lets the other regions see that they are up to date with this one. It
// returns, for each of them, the time up to which this one has their writes.
func (s *Store) Pulse(ctx context.Context) (map[int]link.Time, error) {
	peers, known := s.topology.Load().peers, map[int]link.Time{}
	if len(peers) == 0 {
		return known, nil
	}
	seen, err := pulses(ctx, s.readers)
	if err != nil {
		return nil, err
	}
	for number := range peers {
		known[number] = link.Time(seen[number])
	}
	// One node's pulse serves for all.
	if age := int64(link.Now()) - seen[s.region]; age > 500 || age < -500 {
		err = awaitPulse(ctx, s.writer.pool, s.region)
	}
	return known, err
}
