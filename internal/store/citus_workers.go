package store

import (
	"context"
	"sync"
	"time"

	"hop/internal/link"
)

const (
	// A lookup asks all workers together, and then each apart. Both fit in the time
	// that the lookups behind it may wait, or a hung worker would fail those too.
	allWorkersTimeout = 250 * time.Millisecond
	workerTimeout     = 500 * time.Millisecond
	workerRest        = 500 * time.Millisecond
)

// workers remembers which of Citus's workers fail lookups, so that those on the others go on.
type workers struct {
	mu sync.Mutex // guards down
	// down has the failure of each such worker's group.
	down map[int]error
	// turns has a *sync.Mutex for each group, held to ask it apart. So one that
	// hangs holds one connection, and not all.
	turns sync.Map
}

func (w *workers) set(group int, err error) (changed bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, was := w.down[group]
	if delete(w.down, group); err != nil {
		if w.down == nil {
			w.down = map[int]error{}
		}
		w.down[group] = err
	}
	return was != (err != nil)
}

func (w *workers) state(group int) (anyDown bool, failure error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.down) > 0, w.down[group]
}

// routesOnShards is Routes, where one lookup that fails would take all of its batch with it.
func (s *Store) routesOnShards(ctx context.Context, keys []link.Key) ([][]link.Route, error) {
	if anyDown, _ := s.workers.state(0); !anyDown {
		limited, cancel := context.WithTimeout(ctx, allWorkersTimeout)
		defer cancel()
		if found, err := routesFrom(limited, s.visitors, keys); err == nil {
			return found, nil
		}
	}
	groups, err := list(ctx, s.visitors, `SELECT groupid FROM pg_dist_placement WHERE shardid = get_shard_id_for_distribution_column('links', $1::text) LIMIT 1`,
		func(group *int) args { return args{group} }, listsOf(keys, func(k link.Key) args { return args{k.Fold} })...)
	if err != nil || len(groups) != len(keys) {
		// The table may not have been distributed yet.
		return routesFrom(ctx, s.visitors, keys)
	}
	places := map[int][]int{}
	for i, group := range groups {
		places[group] = append(places[group], i)
	}
	found, failures := make([][]link.Route, len(keys)), make(link.Failures, len(keys))
	var asking sync.WaitGroup
	for group, places := range places {
		asking.Go(func() {
			some := make([]link.Key, len(places))
			for n, i := range places {
				some[n] = keys[i]
			}
			routes, err := s.askWorker(ctx, group, some)
			for n, i := range places {
				if failures[i] = err; err == nil {
					found[i] = routes[n]
				}
			}
		})
	}
	asking.Wait()
	return found, failures.OrNil()
}

func (s *Store) askWorker(ctx context.Context, group int, keys []link.Key) ([][]link.Route, error) {
	turn, _ := s.workers.turns.LoadOrStore(group, new(sync.Mutex))
	turn.(*sync.Mutex).Lock()
	defer turn.(*sync.Mutex).Unlock()
	if _, err := s.workers.state(group); err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, workerTimeout)
	defer cancel()
	found, err := routesFrom(limited, s.visitors, keys)
	if err != nil && ctx.Err() == nil && s.workers.set(group, err) {
		go s.awaitWorker(group, keys[:1])
	}
	return found, err
}

// awaitWorker tries a worker again until it answers, or its shard has moved, without a visitor waiting for that.
func (s *Store) awaitWorker(group int, keys []link.Key) {
	defer s.workers.set(group, nil)
	for !s.writer.isClosed() {
		ctx, cancel := context.WithTimeout(context.Background(), 2*workerRest)
		_, err := routesFrom(ctx, s.readers, keys)
		if cancel(); err == nil {
			return
		}
		time.Sleep(workerRest)
	}
}
