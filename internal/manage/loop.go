package manage

import (
	"context"

	"hop/internal/link"
)

// maxChain is how many short links a target may lead through. Browsers give
// up at twenty redirects.
const maxChain = 10

// refuseLoop checks that giving r this target would not lead visitors back to
// r. The caller writes r, and then calls release.
func (s *Service) refuseLoop(ctx context.Context, r *link.Route, target link.Target) (release func(), err error) {
	if _, own := s.Base.NameIn(target); !own {
		return func() {}, nil
	}
	select {
	case s.chains <- struct{}{}:
	case <-ctx.Done():
		return nil, link.Errorf(link.Unavailable, "", "too many links to other short links are being written; try again shortly")
	}
	release = func() { <-s.chains }
	if err := s.followChain(ctx, r, target); err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// followChain also passes through links that are disabled or expired, because
// they can come back without a new target.
func (s *Service) followChain(ctx context.Context, r *link.Route, target link.Target) error {
	for range maxChain + 1 {
		name, own := s.Base.NameIn(target)
		if !own {
			return nil
		}
		next, err := s.Store.Link(ctx, link.DefaultDomain, name)
		if err != nil {
			return err
		}
		loops := next != nil && next.ID == r.ID
		if next == nil {
			// r may be about to be created under this name.
			loops = link.KeyOf(link.DefaultDomain, name) == r.Key() && (r.Alias || r.Name == name)
		}
		if loops {
			return link.Errorf(link.Invalid, "url", "this target leads back to the link itself, so visitors would go round in a loop; choose another")
		}
		if next == nil {
			return nil
		}
		// What is not a web URL, a tombstone's empty target too, ends the chain.
		target, _ = s.Schemes.ParseTarget(next.Target)
	}
	return link.Errorf(link.Invalid, "url", "this target leads through more than %d short links; point it at the last one's target", maxChain)
}
