package manage

import (
	"context"
	"strings"

	"hop/internal/link"
)

// ParseBase reads a host, which gets https://, or a whole base URL.
func ParseBase(field, raw string) (link.Base, error) {
	if !strings.Contains(raw, "://") {
		raw = "https://" + strings.TrimSpace(raw)
	}
	base, err := link.ParseBase(raw)
	if err != nil {
		return base, link.Errorf(link.Invalid, field, "%v", err)
	}
	return base, nil
}

// hostOf returns a host as domains have it, or else something that none has.
func hostOf(typed string) string {
	if base, err := ParseBase("", typed); err == nil {
		return base.Host
	}
	return "?"
}

// NoSuchDomain is what an error says of a host that has not been added.
const NoSuchDomain = "is not a short domain here"

func noDomain(kind link.Kind, host string) error {
	return link.Errorf(kind, "domain", "%.200q %s; list the domains, or leave it out to use the default one", host, NoSuchDomain)
}

// knownDomain returns the domain with a host, removed or not, or the default one
// for none. It is nil if this node has not heard of it.
func (s *Service) knownDomain(typed string) *link.Domain {
	domains := s.Domains.Latest()
	if typed == "" {
		return domains.Default()
	}
	if d := domains.Named(typed); d != nil {
		return d
	}
	return domains.Named(hostOf(typed))
}

// domain is knownDomain, and also finds one that another node has just added.
func (s *Service) domain(ctx context.Context, typed string) (*link.Domain, error) {
	if d := s.knownDomain(typed); d != nil {
		return d, nil
	}
	if err := s.Domains.Refresh(ctx); err != nil {
		return nil, err
	}
	if d := s.knownDomain(typed); d != nil {
		return d, nil
	}
	return nil, noDomain(link.Invalid, typed)
}

// domainWithID returns a domain that the database is known to have.
func (s *Service) domainWithID(ctx context.Context, id link.ID) (*link.Domain, error) {
	if s.Domains.Latest().WithID(id) == nil {
		if err := s.Domains.Refresh(ctx); err != nil {
			return nil, err
		}
	}
	if d := s.Domains.Latest().WithID(id); d != nil {
		return d, nil
	}
	return nil, link.Errorf(link.Unavailable, "", "this link's domain is not known here yet; try again shortly")
}
