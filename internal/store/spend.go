package store

import (
	"context"
	"maps"
	"slices"
	"sync"

	"hop/internal/link"
)

// maxSpending is how many visitors may wait for their click to be counted.
const maxSpending = 20_000

// spender counts the clicks on links with a limit. One transaction at a time takes
// all that are waiting, so visitors hold at most one place in the write lane.
type spender struct {
	mu      sync.Mutex // guards what follows
	waiting []*spend
	running bool
}

// spend is one visitor's wish for a click.
type spend struct {
	ctx   context.Context
	route *link.Route
	done  chan struct{}
	// These are set before done is closed.
	granted bool
	err     error
}

// Spend takes one of a link's remaining clicks, in the link's own region, and reports whether there was
// one. After an error the click may have been taken all the same.
func (s *Store) Spend(ctx context.Context, route *link.Route) (bool, error) {
	s, err := s.Of(route.Name)
	if err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout+s.peer.allowance())
	defer cancel()
	wish, q := &spend{ctx: ctx, route: route, done: make(chan struct{})}, &s.spender
	q.mu.Lock()
	full := len(q.waiting) >= maxSpending
	if !full {
		q.waiting = append(q.waiting, wish)
	}
	if !q.running {
		q.running = true
		go s.spendAll()
	}
	q.mu.Unlock()
	if full {
		return false, link.Errorf(link.Unavailable, "", "too many clicks are waiting to be counted; try again shortly")
	}
	select {
	case <-wish.done:
		return wish.granted, wish.err
	case <-ctx.Done():
		return false, explain(ctx.Err())
	}
}

func (s *Store) spendAll() {
	for q := &s.spender; ; {
		q.mu.Lock()
		n := min(len(q.waiting), groupRows)
		wishes := slices.Clone(q.waiting[:n])
		q.waiting, q.running = slices.Delete(q.waiting, 0, n), n > 0
		if q.mu.Unlock(); n == 0 {
			return
		}
		byLink := map[link.ID][]*spend{}
		for _, wish := range wishes {
			if wish.ctx.Err() == nil {
				byLink[wish.route.ID] = append(byLink[wish.route.ID], wish)
			}
		}
		groups := slices.SortedFunc(maps.Values(byLink), func(a, b []*spend) int {
			return compareKeys(a[0].route.Key(), b[0].route.Key(), a[0].route.ID, b[0].route.ID)
		})
		var granted []int64
		err := s.submit(context.Background(), &job{unawaited: true, run: func(ctx context.Context, t *tx) (err error) {
			granted, err = t.spend(ctx, groups)
			return err
		}})
		for i, group := range groups {
			for place, wish := range group {
				wish.granted, wish.err = err == nil && int64(place) < granted[i], err
				close(wish.done)
			}
		}
	}
}

// spend returns how many of each link's wishes it has granted. The last click
// makes a new version of the link, which every cache hears of. A tombstone has
// lost its limit, and grants none to a node that has not heard of the deletion.
func (t *tx) spend(ctx context.Context, groups [][]*spend) ([]int64, error) {
	const theLink = ` WHERE fold = $1 AND domain_id = $2 AND id = $3`
	lists := listsOf(groups, func(g []*spend) args {
		t.writes(g[0].route.Key().Fold)
		return append(keyArgs(g[0].route.Key()), g[0].route.ID)
	})
	lock := ""
	if t.shared {
		lock = " FOR UPDATE"
	}
	granted := make([]int64, len(groups))
	var updates []args
	err := t.queryEach(ctx, `SELECT max_clicks, spent_clicks, version FROM links`+theLink+` AND NOT deleted`+lock, lists, func(i int, r row) error {
		var limit, spent, version int64
		err := r.Scan(&limit, &spent, &version)
		// A limit that has just been lifted counts nothing.
		if granted[i] = int64(len(groups[i])); limit > 0 {
			granted[i] = min(granted[i], max(limit-spent, 0))
		}
		if route := groups[i][0].route; limit > 0 && granted[i] > 0 {
			if spent += granted[i]; spent == limit {
				version++
				t.changes = append(t.changes, link.Change{Key: route.Key(), ID: route.ID, Version: version})
			}
			updates = append(updates, append(lists[i], spent, version))
		}
		return err
	})
	if err == nil {
		_, err = t.execEach(ctx, `UPDATE links SET spent_clicks = $4, version = $5`+theLink, updates)
	}
	return granted, err
}
