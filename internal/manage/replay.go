package manage

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"hop/internal/link"
	"hop/internal/store"
)

const (
	// MaxIdempotencyKey is the longest idempotency key, in bytes.
	MaxIdempotencyKey = 255
	idempotencyWindow = 24 * time.Hour
)

// newOnce returns nil for an empty key. Requests are compared by meaning, not
// by how their JSON was laid out. Their passwords must have been hashed.
func newOnce(actor Actor, key string, requests []NewLink) (*store.Once, error) {
	if key == "" {
		return nil, nil
	}
	if len(key) > MaxIdempotencyKey {
		return nil, link.Errorf(link.Invalid, "Idempotency-Key", "the key is %d bytes long, and the limit is %d", len(key), MaxIdempotencyKey)
	}
	body, err := json.Marshal(requests)
	if err != nil {
		return nil, link.Errorf(link.Invalid, "", "the request cannot be stored: %v", err)
	}
	keyHash, bodyHash := sha256.Sum256(fmt.Appendf(nil, "%d/%s", actor.Workspace, key)), sha256.Sum256(body)
	now := link.Now()
	return &store.Once{Key: keyHash[:16], Fingerprint: bodyHash[:16], Now: now, ExpiresAt: now.Add(idempotencyWindow)}, nil
}

// replay returns the links that a key has made, as they are now, or nil if it has made none.
func (s *Service) replay(ctx context.Context, db *store.Store, actor Actor, requests []NewLink, once *store.Once) ([]Result, error) {
	receipt, err := db.Receipt(ctx, once)
	if receipt == nil {
		return nil, err
	}
	if !bytes.Equal(receipt.Fingerprint, once.Fingerprint) {
		return nil, link.Errorf(link.KeyReused, "Idempotency-Key", "this key was used for a different request in the last 24 hours; use a new key for each new request")
	}
	if len(receipt.Names) != len(requests) {
		return nil, link.Errorf(link.Conflict, "Idempotency-Key", "the regions have changed since this batch was made; list the links to see what it has made")
	}
	names := make([]store.Name, len(requests))
	for i, name := range receipt.Names {
		if name != "" {
			domain, err := s.domain(ctx, requests[i].Domain)
			if err != nil {
				return nil, err
			}
			names[i] = store.Name{Domain: domain.ID, Name: name}
		}
	}
	links, err := db.Links(ctx, names)
	if err != nil {
		return nil, err
	}
	guard, results := loopGuard{Service: s}, make([]Result, len(requests))
	defer guard.release()
	for i, l := range links {
		switch {
		case l == nil || l.Workspace != actor.Workspace:
			links[i], results[i].Err = nil, s.refuseAgain(ctx, actor, requests[i], &guard)
			if kind := link.KindOf(results[i].Err); kind == link.Unavailable || kind == "" {
				return nil, results[i].Err
			}
		case l.Deleted:
			links[i], results[i].Err = nil, deleted(l)
		}
	}
	return results, s.fill(ctx, results, links, receipt.Reused, slices.Repeat([]bool{true}, len(links)))
}

// refuseAgain returns why a link of a batch was refused. A receipt does not keep the reason.
func (s *Service) refuseAgain(ctx context.Context, actor Actor, request NewLink, guard *loopGuard) error {
	draft, err := s.draft(ctx, actor, request, guard)
	if err != nil {
		return err
	}
	if draft.Alias {
		if inUse, err := s.Store.InUse(ctx, draft.Key()); inUse || err != nil {
			return cmp.Or(err, taken(draft))
		}
	}
	return link.Errorf(link.Invalid, "", "this link was refused when the batch was first sent; send it again with a new idempotency key")
}
