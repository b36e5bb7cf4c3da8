package valkey

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/valkey-io/valkey-go"

	"hop/internal/link"
)

const (
	putQueue = 1 << 14
	putBatch = 256
	// copyFormat is part of each key. It changes whenever link.Route gains a
	// field, so that nodes of two releases never read each other's copies.
	copyFormat = "2"
)

func (c *Client) key(k link.Key) string {
	return c.prefix + "link" + copyFormat + ":" + c.epoch + ":" + strconv.FormatInt(k.Domain, 10) + ":" + k.Fold
}

// Copies returns what the cache has for each key. While the circuit is open that is nothing.
func (c *Client) Copies(ctx context.Context, keys []link.Key) ([]link.Copy, error) {
	copies := make([]link.Copy, len(keys))
	err := c.call(ctx, timeout, func(ctx context.Context, v valkey.Client) error {
		gets := make(valkey.Commands, len(keys))
		for i, k := range keys {
			gets[i] = v.B().Get().Key(c.key(k)).Build()
		}
		for i, result := range v.DoMulti(ctx, gets...) {
			data, err := result.AsBytes()
			if err != nil && !valkey.IsValkeyNil(err) {
				return err
			}
			if err == nil {
				copies[i] = parseCopy(data)
			}
		}
		return nil
	})
	if errors.Is(err, errAway) {
		err = nil
	}
	return copies, err
}

// parseCopy returns an empty copy for a damaged one, so that the database is asked.
func parseCopy(data []byte) (c link.Copy) {
	if json.Unmarshal(data, &c) != nil {
		return link.Copy{}
	}
	for i := range c.Routes {
		if slices.ContainsFunc(c.Routes[i].Has().Rules, leadsNowhere) {
			return link.Copy{}
		}
	}
	return c
}

// leadsNowhere reports whether a rule lacks what a redirect relies on: a target, or weights to draw by.
func leadsNowhere(r link.Rule) bool {
	return r.URL == "" && (slices.ContainsFunc(r.Split, func(v link.Variant) bool { return v.Weight == nil }) ||
		!slices.ContainsFunc(r.Split, func(v link.Variant) bool { return *v.Weight > 0 }))
}

// Put stores a copy soon, unless too many are waiting.
func (c *Client) Put(fresh link.Copy) {
	if c.Up() {
		select {
		case c.puts <- fresh:
		default:
		}
	}
}

func (c *Client) fill(ctx context.Context) {
	for {
		var copies []link.Copy
		select {
		case first := <-c.puts:
			copies = append(copies, first)
		case <-ctx.Done():
			return
		}
		for len(copies) < putBatch && len(c.puts) > 0 {
			copies = append(copies, <-c.puts)
		}
		// A copy that is not stored costs a lookup, and a stale one is recognised by its reader.
		_ = c.call(ctx, timeout, func(ctx context.Context, v valkey.Client) error {
			commands := make(valkey.Commands, len(copies))
			for i, fresh := range copies {
				commands[i] = c.store(v, fresh)
			}
			return v.DoMulti(ctx, commands...)[0].Error()
		})
	}
}

func (c *Client) store(v valkey.Client, fresh link.Copy) valkey.Completed {
	key, life := c.key(fresh.Routes[0].Key()), lifetime(fresh, link.Now())
	data, err := json.Marshal(fresh)
	if life <= 0 || err != nil {
		return v.B().Del().Key(key).Build()
	}
	return v.B().Set().Key(key).Value(valkey.BinaryString(data)).Px(life).Build()
}

// lifetime is staggered, so that links that were cached together do not all go
// together, and ends no later than any of the links does.
func lifetime(c link.Copy, now link.Time) time.Duration {
	end := c.AsOf.Add(link.CopyLifetime - rand.N(link.CopyLifetime/2))
	for i := range c.Routes {
		if expiry := c.Routes[i].ExpiresAt; expiry != 0 {
			end = min(end, expiry)
		}
	}
	return time.Duration(end-now) * time.Millisecond
}
