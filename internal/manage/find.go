package manage

import (
	"context"
	"strings"
	"time"

	"hop/internal/link"
)

// readTimeout bounds a read of one link.
const readTimeout = 2 * time.Second

// Ref names a link. An empty Domain is the default one. Code may also be a
// whole short URL.
type Ref struct{ Domain, Code string }

// Get returns a link.
func (s *Service) Get(ctx context.Context, actor Actor, ref Ref) (*Link, error) {
	l, err := s.find(ctx, actor, ref)
	if err != nil {
		return nil, err
	}
	return s.viewWithClicks(ctx, l)
}

// find returns one of the actor's links. Another workspace's does not exist.
// A deleted link comes with its error.
func (s *Service) find(ctx context.Context, actor Actor, ref Ref) (*link.Link, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	if strings.Contains(ref.Code, "://") {
		target, _ := s.Schemes.ParseTarget(ref.Code)
		if name, own := s.Base.NameIn(target); own {
			ref.Code = name
		}
	}
	domain, err := s.domain(ref.Domain)
	var l *link.Link
	if err == nil && link.Possible([]byte(ref.Code)) {
		l, err = s.Store.Link(ctx, domain, ref.Code)
	}
	switch {
	case err != nil:
		return nil, err
	case l == nil || l.Workspace != actor.Workspace:
		return nil, link.Errorf(link.NotFound, "", "there is no link %.200q; check its spelling and letter case", ref.Code)
	case l.Deleted:
		return l, link.Errorf(link.Gone, "", "the link %q was deleted for good; create one with another name", l.Name)
	}
	return l, nil
}

// domain returns the short domain with the given host.
func (s *Service) domain(host string) (link.ID, error) {
	if host != "" {
		if base, err := link.ParseBase("http://" + host); err != nil || base.Host != s.Base.Host {
			return 0, link.Errorf(link.Invalid, "domain", "%.200q is not a short domain here; leave it out to use %s", host, s.Base.Host)
		}
	}
	return link.DefaultDomain, nil
}
