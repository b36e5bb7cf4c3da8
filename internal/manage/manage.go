// Package manage is the write lane. Each operation, with its validation and
// its permissions, is written here once for every interface.
package manage

import (
	"cmp"
	"context"
	"crypto/sha256"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"

	"hop/internal/click"
	"hop/internal/directory"
	"hop/internal/limit"
	"hop/internal/link"
	"hop/internal/mint"
	"hop/internal/password"
	"hop/internal/screen"
	"hop/internal/store"
	"hop/internal/visitor"
)

const (
	// writeTimeout is how long a write may take, from its turn, before it fails.
	writeTimeout = 1800 * time.Millisecond
	// readTimeout bounds a read by key, and searchTimeout any other.
	readTimeout   = 2 * time.Second
	searchTimeout = 20 * time.Second
)

// Config is what a Service works with.
type Config struct {
	Store   *store.Store
	Minter  *mint.Minter
	Clicks  *click.Ledger
	Domains *directory.Directory
	Schemes link.Schemes
	Screen  *screen.Screen
	Atlas   visitor.Atlas
	// Share, if set, is given links that have been written, for the shared cache.
	Share func(link.Copy)
	// Settle is how long other nodes take to learn of a domain.
	Settle time.Duration

	Rates *limit.Rates
	// OpenDomains are the email domains whose people join the first workspace, in
	// OpenRole, when an OpenID provider has verified their address.
	OpenDomains []string
	OpenRole    Role
	// Components reports on all but the database.
	Components func() []Component

	// KeyRate and AddressRate are creates a minute, or zero for no limit.
	KeyRate, AddressRate int64
}

// Service carries out operations. It is safe for concurrent use.
type Service struct {
	Config
	adminKey [sha256.Size]byte
	keys     *otter.Cache[keyLookup, store.APIKey]
	// revocations counts those of this node.
	revocations atomic.Int64
	created     atomic.Int64
	turns       limit.Turns
	hasher      *password.Hasher
	// gate checks people's passwords, apart from those that the write lane hashes.
	gate *password.Hasher
	// chains is held from a loop check to the write that relies on it, so that
	// two edits cannot each close half of a loop.
	chains chan struct{}
}

// New returns a Service whose administrator has the given key.
func New(config Config, adminKey string) *Service {
	return &Service{
		Config: config, adminKey: sha256.Sum256([]byte(adminKey)), keys: newKeyCache(),
		hasher: password.NewHasher(), gate: password.NewHasher(), chains: make(chan struct{}, 1),
	}
}

// Created is how many links this node has made.
func (s *Service) Created() int64 { return s.created.Load() }

// write runs a write of about n links in the actor's turn.
func (s *Service) write(ctx context.Context, actor Actor, n int, write func(context.Context) error) error {
	var away error
	err := s.turns.Do(actor.Key, n, func() error {
		ctx, cancel := context.WithTimeout(ctx, writeTimeout+s.Store.Allowance())
		defer cancel()
		err := write(ctx)
		if isAway(err) {
			// That says nothing of the writes that wait behind this one.
			away, err = err, nil
		}
		return err
	})
	return cmp.Or(err, away)
}

func (s *Service) share(l *link.Link) {
	if s.Share != nil {
		s.Share(link.Copy{Routes: []link.Route{l.Route}, AsOf: l.UpdatedAt})
	}
}
