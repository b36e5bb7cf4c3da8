package manage

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"hop/internal/link"
	"hop/internal/store"
)

const (
	// MaxIdempotencyKey is the longest idempotency key, in bytes.
	MaxIdempotencyKey = 255
	idempotencyWindow = 24 * time.Hour
)

// NewLink is a request for a link.
type NewLink struct {
	URL            string     `json:"url" doc:"The target. Without a scheme it gets https://. Up to 8,192 bytes." example:"https://example.com/a/long/page"`
	Alias          *string    `json:"alias,omitempty" nullable:"true" doc:"A name of your choice, which matches in any letter case. Without one, a code is generated."`
	Domain         string     `json:"domain,omitempty" doc:"The short domain's host. The default is the server's own."`
	Title          string     `json:"title,omitempty" doc:"Up to 1,024 characters."`
	Tags           []string   `json:"tags,omitempty" doc:"Up to 50 tags of up to 100 characters. They are stored in lower case."`
	StartsAt       *time.Time `json:"startsAt,omitempty" nullable:"true" doc:"Until then the link answers 404."`
	ExpiresAt      *time.Time `json:"expiresAt,omitempty" nullable:"true" doc:"From then on the link answers 410."`
	RedirectStatus int        `json:"redirectStatus,omitempty" doc:"302 (the default), 307, 301 or 308. The last two cannot go with expiresAt."`
}

// Create makes a link. With an idempotency key, asking again within a day
// returns the same link.
func (s *Service) Create(ctx context.Context, actor Actor, request NewLink, idempotencyKey string) (*Link, error) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	once, err := newOnce(actor, idempotencyKey, request)
	if err != nil {
		return nil, err
	}
	for {
		created, err := s.create(ctx, actor, request, once)
		if created != nil {
			return s.view(created), nil
		}
		// What was valid at the first try may not be now, such as an expiry that
		// has passed, so a refusal is also checked against the key.
		if once != nil && link.KindOf(err) != link.Unavailable {
			if earlier, err := s.replay(ctx, actor, request, once); earlier != nil || err != nil {
				return earlier, err
			}
		}
		if err != nil {
			return nil, err
		}
		// The request that held the key was refused, and has let go of it.
	}
}

// create returns neither a link nor an error if the key is in use.
func (s *Service) create(ctx context.Context, actor Actor, request NewLink, once *store.Once) (*link.Link, error) {
	l, target, err := s.draft(actor, request)
	if err != nil {
		return nil, err
	}
	if l.ID, err = s.Minter.ID(ctx); err != nil {
		return nil, err
	}
	if !l.Alias {
		if l.Name, err = s.Minter.Code(ctx); err != nil {
			return nil, err
		}
	}
	release, err := s.refuseLoop(ctx, &l.Route, target)
	if err != nil {
		return nil, err
	}
	defer release()
	creation := &store.Creation{Links: []*link.Link{l}, Once: once, Recode: s.codeInHand}
	if err := s.Store.Create(ctx, creation); err != nil || creation.Repeat {
		return nil, err
	}
	if !creation.Stored[0] {
		return nil, link.Errorf(link.Taken, "alias", "%q is taken, in this or another letter case, and names are never reused; choose another alias", l.Name)
	}
	s.share(l)
	return l, nil
}

// draft validates a request.
func (s *Service) draft(actor Actor, request NewLink) (*link.Link, link.Target, error) {
	now := link.Now()
	l := &link.Link{Route: link.Route{Workspace: actor.Workspace, Version: 1}, CreatedAt: now, UpdatedAt: now}
	target, err := s.apply(l, Patch{
		URL: Set(request.URL), Title: Set(request.Title), Tags: Set(request.Tags),
		StartsAt: Set(request.StartsAt), ExpiresAt: Set(request.ExpiresAt), RedirectStatus: Set(request.RedirectStatus),
	})
	if err == nil {
		l.Domain, err = s.domain(request.Domain)
	}
	if err == nil && request.Alias != nil {
		l.Alias = true
		l.Name, err = link.ParseAlias(*request.Alias)
	}
	if err == nil && l.State(now) == link.Expired {
		err = link.Errorf(link.Invalid, "expiresAt", "%s has passed; give a time in the future", l.ExpiresAt.UTC().Format(time.RFC3339))
	}
	return l, target, err
}

// codeInHand mints without waiting for a lease.
func (s *Service) codeInHand() (string, error) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return s.Minter.Code(ctx)
}

// newOnce returns nil for an empty key. Requests are compared by meaning, not
// by how their JSON was laid out.
func newOnce(actor Actor, key string, request NewLink) (*store.Once, error) {
	if key == "" {
		return nil, nil
	}
	if len(key) > MaxIdempotencyKey {
		return nil, link.Errorf(link.Invalid, "Idempotency-Key", "the key is %d bytes long, and the limit is %d", len(key), MaxIdempotencyKey)
	}
	body, err := json.Marshal(request)
	if err != nil {
		return nil, link.Errorf(link.Invalid, "", "the request cannot be stored: %v", err)
	}
	keyHash, bodyHash := sha256.Sum256(fmt.Appendf(nil, "%d/%s", actor.Workspace, key)), sha256.Sum256(body)
	now := link.Now()
	return &store.Once{Key: keyHash[:16], Fingerprint: bodyHash[:16], Now: now, ExpiresAt: now.Add(idempotencyWindow)}, nil
}

// replay returns the link that a key has made, or nil if it has made none.
func (s *Service) replay(ctx context.Context, actor Actor, request NewLink, once *store.Once) (*Link, error) {
	receipt, err := s.Store.Receipt(ctx, once)
	if receipt == nil {
		return nil, err
	}
	if !bytes.Equal(receipt.Fingerprint, once.Fingerprint) {
		return nil, link.Errorf(link.KeyReused, "Idempotency-Key", "this key was used for a different request in the last 24 hours; use a new key for each new link")
	}
	return s.Get(ctx, actor, Ref{Domain: request.Domain, Code: receipt.Names[0]})
}
