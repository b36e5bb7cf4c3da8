// Package manage is the write lane. Each operation, with its validation and
// its permissions, is written here once for every interface.
package manage

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"time"

	"hop/internal/click"
	"hop/internal/link"
	"hop/internal/mint"
	"hop/internal/store"
)

// writeTimeout is how long a write may take in all before it fails.
const writeTimeout = 1800 * time.Millisecond

// Config is what a Service works with.
type Config struct {
	Store   *store.Store
	Minter  *mint.Minter
	Clicks  *click.Ledger
	Base    link.Base
	Schemes link.Schemes
	// Share, if set, is given each link that has been written, for the shared cache.
	Share func(link.Copy)
}

// Service carries out operations. It is safe for concurrent use.
type Service struct {
	Config
	adminKey [sha256.Size]byte
	// chains is held from a loop check to the write that relies on it, so that
	// two edits cannot each close half of a loop.
	chains chan struct{}
}

// New returns a Service whose administrator has the given key.
func New(config Config, adminKey string) *Service {
	return &Service{Config: config, adminKey: sha256.Sum256([]byte(adminKey)), chains: make(chan struct{}, 1)}
}

func (s *Service) share(l *link.Link) {
	if s.Share != nil {
		s.Share(link.Copy{Routes: []link.Route{l.Route}, AsOf: l.UpdatedAt})
	}
}

// Actor is who asks for an operation.
type Actor struct {
	Workspace link.ID
}

// Authenticate returns the holder of an API key.
func (s *Service) Authenticate(_ context.Context, key string) (Actor, error) {
	if key == "" {
		return Actor{}, link.Errorf(link.Unauthorized, "", "this needs an API key; send it as Authorization: Bearer KEY")
	}
	if hash := sha256.Sum256([]byte(key)); subtle.ConstantTimeCompare(hash[:], s.adminKey[:]) != 1 {
		return Actor{}, link.Errorf(link.Unauthorized, "", "this API key is not valid; check that it is whole and meant for this server")
	}
	return Actor{Workspace: link.DefaultWorkspace}, nil
}
