package manage

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/maypok86/otter/v2"

	"hop/internal/link"
	"hop/internal/store"
)

// Scope is something that a key may do in its workspace. None implies another.
type Scope string

// The scopes.
const (
	Read   Scope = "read"
	Write  Scope = "write"
	Delete Scope = "delete"
	// Admin manages the workspace's keys.
	Admin Scope = "admin"
	// Installation manages workspaces, domains and verdicts. Only the admin key and administrators have it.
	Installation Scope = "installation"
)

var keyScopes = []Scope{Read, Write, Delete, Admin}

const (
	// adminKeyID stands for the admin key, which is not stored.
	adminKeyID link.ID = 1
	// keyLifetime is how long a node goes by what it has read of a key.
	keyLifetime = 400 * time.Millisecond
	// failuresPerMinute is how many unknown keys an address may send.
	failuresPerMinute = 60
)

// Actor is who asks for an operation.
type Actor struct {
	// Key is the id of a key or of a person.
	Workspace, Key link.ID
	Scopes         []Scope

	address   netip.Addr
	rateLimit int64
	expiresAt link.Time
}

// Can reports whether the actor has a scope.
func (a Actor) Can(scope Scope) bool { return slices.Contains(a.Scopes, scope) }

// Need returns an error unless the actor has a scope.
func (a Actor) Need(scope Scope) error {
	switch {
	case a.Can(scope):
		return nil
	case scope == Installation:
		return link.Errorf(link.Forbidden, "", "only the installation's administrators can do this, or the admin key")
	}
	return link.Errorf(link.Forbidden, "", "this needs the scope %q, which your key or role lacks", scope)
}

// Credentials is what a request says of its sender.
type Credentials struct {
	Key     string
	Address netip.Addr
	// Workspace is the id of the one to act in. Empty means the key's own.
	Workspace string
}

// Authenticate returns the holder of an API key.
func (s *Service) Authenticate(ctx context.Context, c Credentials) (Actor, error) {
	if c.Key == "" {
		return Actor{}, link.Errorf(link.Unauthorized, "", "this needs an API key; send it as Authorization: Bearer KEY")
	}
	actor, err := s.holder(ctx, c)
	if actor.address = c.Address; err == nil {
		actor.Workspace, err = s.workspace(ctx, actor, c.Workspace)
	}
	return actor, err
}

func (s *Service) holder(ctx context.Context, c Credentials) (Actor, error) {
	hash := sha256.Sum256([]byte(c.Key))
	if subtle.ConstantTimeCompare(hash[:], s.adminKey[:]) == 1 {
		return Actor{Workspace: link.DefaultWorkspace, Key: adminKeyID, Scopes: adminScopes}, nil
	}
	var key store.APIKey
	var err error
	if len(c.Key) == keyLength && strings.HasPrefix(c.Key, keyPrefix) {
		key, err = s.keys.Get(ctx, keyLookup{hash, s.revocations.Load()}, otter.LoaderFunc[keyLookup, store.APIKey](s.loadKey))
	}
	switch {
	case err != nil:
		return Actor{}, err
	case key.ID == 0:
		// Only a key that has been found wrong counts, or is held to the count.
		if wait := s.Rates.Take(ctx, s.Rates.Bucket("failures", c.Address), 1, failuresPerMinute); wait > 0 {
			return Actor{}, tooFast(wait, "this API key is not valid, and too many such have come from this address")
		}
		return Actor{}, link.Errorf(link.Unauthorized, "", "this API key is not valid; check that it is whole and meant for this server")
	case key.RevokedAt != 0:
		return Actor{}, link.Errorf(link.Unauthorized, "", "this API key has been revoked; ask for a new one")
	case s.Screen.Suspended(key.ID, key.Workspace):
		return Actor{}, link.Errorf(link.Forbidden, "", "this key, or its workspace, has been suspended; ask the administrator")
	case key.ExpiresAt != 0 && key.ExpiresAt <= link.Now():
		return Actor{}, link.Errorf(link.Unauthorized, "", "this API key expired at %s; ask for a new one", key.ExpiresAt.UTC().Format(time.RFC3339))
	}
	return Actor{Workspace: key.Workspace, Key: key.ID, Scopes: scopesOf(key), rateLimit: key.RateLimit, expiresAt: key.ExpiresAt}, nil
}

var adminScopes = append(slices.Clone(keyScopes), Installation)

func scopesOf(key store.APIKey) (scopes []Scope) {
	for scope := range strings.FieldsSeq(key.Scopes) {
		scopes = append(scopes, Scope(scope))
	}
	return scopes
}

// keyLookup has the node's count of revocations, so that one outdates all that
// has been read or is being read.
type keyLookup struct {
	hash        [sha256.Size]byte
	revocations int64
}

func newKeyCache() *otter.Cache[keyLookup, store.APIKey] {
	return otter.Must(&otter.Options[keyLookup, store.APIKey]{
		MaximumSize: 1 << 14, ExpiryCalculator: otter.ExpiryWriting[keyLookup, store.APIKey](keyLifetime),
	})
}

// loadKey gives up so early that a revocation is never missed for a second.
func (s *Service) loadKey(ctx context.Context, lookup keyLookup) (store.APIKey, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Second-keyLifetime)
	defer cancel()
	return s.Store.KeyWithHash(ctx, lookup.hash[:])
}
