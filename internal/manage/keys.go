package manage

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"slices"
	"strings"
	"time"

	"hop/internal/link"
	"hop/internal/store"
)

const (
	// A key is keyPrefix and 160 random bits in base 32. That many need no slow hash.
	keyPrefix  = "hop_"
	keyLength  = len(keyPrefix) + 32
	hintLength = len(keyPrefix) + 4
	// MaxRate is the highest rate limit, in creates a minute.
	MaxRate = 10_000_000
)

// NewKey is a request for an API key.
type NewKey struct {
	Name      string     `json:"name" doc:"Up to 200 characters. Links' histories show it." example:"Newsletter script"`
	Scopes    []Scope    `json:"scopes" doc:"Any of read, write, delete and admin. None implies another."`
	Workspace string     `json:"workspace,omitempty" doc:"A workspace's id. The default is the caller's."`
	RateLimit int64      `json:"rateLimit,omitempty" doc:"Creates a minute. The default is the caller's own, or the server's."`
	ExpiresAt *time.Time `json:"expiresAt,omitempty" nullable:"true" doc:"The default is the caller's own, or never."`
}

// Key is an API key.
type Key struct {
	ID        string     `json:"id"`
	Key       string     `json:"key,omitempty" doc:"The secret. Only the answer that creates the key has it."`
	Hint      string     `json:"hint" doc:"The secret's first characters."`
	Name      string     `json:"name"`
	Scopes    []Scope    `json:"scopes" nullable:"false"`
	Workspace string     `json:"workspace"`
	RateLimit int64      `json:"rateLimit" doc:"Creates a minute, or 0 for no limit."`
	ExpiresAt *time.Time `json:"expiresAt"`
	CreatedAt time.Time  `json:"createdAt"`
}

// KeyPage is a page of keys.
type KeyPage struct {
	Keys []*Key `json:"keys" nullable:"false"`
	Next
}

func (s *Service) viewKey(k store.APIKey) *Key {
	return &Key{
		ID: formatID(k.ID), Hint: k.Hint, Name: k.Name, Scopes: scopesOf(k), Workspace: formatID(k.Workspace),
		RateLimit: cmp.Or(k.RateLimit, s.KeyRate), ExpiresAt: optionalTime(k.ExpiresAt), CreatedAt: k.CreatedAt.UTC(),
	}
}

// CreateKey makes a key that can do no more, no faster and no longer than the actor's.
func (s *Service) CreateKey(ctx context.Context, actor Actor, request NewKey) (*Key, error) {
	if err := actor.Need(Admin); err != nil {
		return nil, err
	}
	key, err := s.draftKey(actor, request)
	if err != nil {
		return nil, err
	}
	secret := (keyPrefix + rand.Text() + rand.Text())[:keyLength]
	hash := sha256.Sum256([]byte(secret))
	key.Hint = secret[:hintLength]
	err = s.write(ctx, actor, 1, func(ctx context.Context) (err error) {
		if key.Workspace, err = s.workspace(ctx, actor, request.Workspace); err != nil {
			return err
		}
		if key.ID, err = s.Minter.ID(ctx); err != nil {
			return err
		}
		return s.Store.AddKey(ctx, key, hash[:])
	})
	if err != nil {
		return nil, err
	}
	view := s.viewKey(key)
	view.Key = secret
	return view, nil
}

func (s *Service) draftKey(actor Actor, request NewKey) (key store.APIKey, err error) {
	key.CreatedAt, key.RateLimit = link.Now(), cmp.Or(request.RateLimit, actor.rateLimit)
	if key.Name, err = link.ParseLabel("name", request.Name, MaxName); err != nil {
		return key, err
	}
	if key.Scopes, err = grant(actor, request.Scopes); err != nil {
		return key, err
	}
	key.ExpiresAt, err = link.ParseTime("expiresAt", request.ExpiresAt)
	key.ExpiresAt = cmp.Or(key.ExpiresAt, actor.expiresAt)
	switch rate := s.rateOf(actor); {
	case err != nil:
	case key.ExpiresAt != 0 && key.ExpiresAt <= key.CreatedAt:
		err = link.Errorf(link.Invalid, "expiresAt", "this time has passed; give one in the future")
	case key.RateLimit < 0 || key.RateLimit > MaxRate:
		err = link.Errorf(link.Invalid, "rateLimit", "the rate limit must be from 1 to %d creates a minute", MaxRate)
	case rate != 0 && key.RateLimit > rate:
		err = link.Errorf(link.Invalid, "rateLimit", "a key cannot grant more than its own %d creates a minute; give no more, or leave this out", rate)
	case actor.expiresAt != 0 && key.ExpiresAt > actor.expiresAt:
		err = link.Errorf(link.Invalid, "expiresAt", "a key cannot make one that outlasts it; give %s or earlier, or leave this out", actor.expiresAt.UTC().Format(time.RFC3339Nano))
	}
	return key, err
}

// grant returns scopes as they are stored.
func grant(actor Actor, scopes []Scope) (string, error) {
	if len(scopes) == 0 || slices.ContainsFunc(scopes, func(scope Scope) bool { return !slices.Contains(keyScopes, scope) }) {
		return "", link.Errorf(link.Invalid, "scopes", "give one or more of read, write, delete and admin")
	}
	var granted []string
	for _, scope := range keyScopes {
		if !slices.Contains(scopes, scope) {
			continue
		}
		if !actor.Can(scope) {
			return "", link.Errorf(link.Forbidden, "scopes", "a key cannot grant a scope that it lacks, and this one lacks %q", scope)
		}
		granted = append(granted, string(scope))
	}
	return strings.Join(granted, " "), nil
}

// Keys lists the keys of the actor's workspace that have not been revoked.
func (s *Service) Keys(ctx context.Context, actor Actor, p Page) (*KeyPage, error) {
	if err := actor.Need(Admin); err != nil {
		return nil, err
	}
	views, next, err := pageByID(ctx, p, func(ctx context.Context, from link.ID, limit int) ([]store.APIKey, error) {
		return s.Store.WorkspaceKeys(ctx, actor.Workspace, from, limit)
	}, s.viewKey, func(k store.APIKey) link.ID { return k.ID })
	return &KeyPage{views, next}, err
}

// RevokeKey ends a key for good. Doing so twice is not an error.
func (s *Service) RevokeKey(ctx context.Context, actor Actor, id string) error {
	if err := actor.Need(Admin); err != nil {
		return err
	}
	return s.write(ctx, actor, 1, func(ctx context.Context) error {
		key, err := s.findKey(ctx, actor, id)
		if err != nil {
			return err
		}
		// After a failure too, since the commit may have happened.
		defer s.revocations.Add(1)
		return s.Store.RevokeKey(ctx, key.ID, link.Now())
	})
}

func (s *Service) findKey(ctx context.Context, actor Actor, id string) (store.APIKey, error) {
	found, err := s.Store.KeysWithIDs(ctx, parseID(id))
	if err != nil {
		return store.APIKey{}, err
	}
	if len(found) == 0 || (found[0].Workspace != actor.Workspace && !actor.Can(Installation)) {
		return store.APIKey{}, link.Errorf(link.NotFound, "", "there is no key with that id; list the keys to see their ids")
	}
	return found[0], nil
}
