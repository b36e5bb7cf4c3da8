package manage

import (
	"context"

	"hop/internal/link"
	"hop/internal/screen"
)

// NewBlockedHost is a request to block a host.
type NewBlockedHost struct {
	Host   string `json:"host" doc:"A name or an address. Its subdomains are blocked too." example:"evil.example"`
	Reason string `json:"reason,omitempty" doc:"Up to 1,000 characters, for other administrators."`
}

// BlockedHost is an entry of the blocklist.
type BlockedHost struct {
	Host string `json:"host" doc:"As a browser reads it."`
	Grounds
}

// Blocklist is a page of blocked hosts.
type Blocklist struct {
	Hosts []*BlockedHost `json:"hosts" nullable:"false"`
	Next
}

func viewHost(r link.Ruling) *BlockedHost { return &BlockedHost{r.Subject, groundsOf(r)} }

// BlockHost refuses new links to a host, and takes down those that exist.
func (s *Service) BlockHost(ctx context.Context, actor Actor, request NewBlockedHost) (*BlockedHost, error) {
	r, err := s.rule(ctx, actor, link.Ruling{Source: link.ByBlocklist, Verdict: link.Block, Reason: request.Reason},
		func(context.Context) (string, error) { return screen.ParseHost(request.Host) })
	return viewHost(r), err
}

// UnblockHost undoes BlockHost.
func (s *Service) UnblockHost(ctx context.Context, actor Actor, host string) error {
	_, err := s.rule(ctx, actor, link.Ruling{Source: link.ByBlocklist}, func(context.Context) (string, error) { return screen.ParseHost(host) })
	return err
}

// BlockedHosts lists the blocklist.
func (s *Service) BlockedHosts(ctx context.Context, actor Actor, p Page) (*Blocklist, error) {
	views, next, err := rulings(ctx, s, actor, p, viewHost, link.ByBlocklist)
	return &Blocklist{views, next}, err
}
