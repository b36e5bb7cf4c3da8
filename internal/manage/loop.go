package manage

import (
	"context"
	"slices"

	"hop/internal/link"
)

// maxChain is how many short links a target may lead through. Browsers give
// up at twenty redirects.
const maxChain = 10

// maxLookups bounds the check of one link, whose chains can branch at every rule.
const maxLookups = 1000

// loopGuard checks the links of one write. Call release after that write.
type loopGuard struct {
	*Service
	held    bool
	lookups int
	// passed has the aliases that lead to short links and are about to be written.
	passed map[link.Key]*link.Link
}

func (g *loopGuard) release() {
	if g.held {
		<-g.chains
	}
}

// check refuses targets of which one would lead l's visitors back to l.
func (g *loopGuard) check(ctx context.Context, l *link.Link, targets []link.Target) error {
	if !slices.ContainsFunc(targets, func(t link.Target) bool { _, _, own := g.Domains.Latest().NameIn(t); return own }) {
		return nil
	}
	if !g.held {
		select {
		case g.chains <- struct{}{}:
			g.held, g.passed = true, map[link.Key]*link.Link{}
		case <-ctx.Done():
			return link.Errorf(link.Unavailable, "", "too many links to other short links are being written; try again shortly")
		}
	}
	g.lookups = 0
	err := g.follow(ctx, l, targets, maxChain)
	if err == nil && l.Alias && g.passed[l.Key()] == nil {
		g.passed[l.Key()] = l
	}
	return err
}

// follow also passes through links that are disabled or expired, because
// they can come back without a new target.
func (g *loopGuard) follow(ctx context.Context, l *link.Link, targets []link.Target, room int) error {
	for _, target := range targets {
		next, err := g.reached(ctx, l, target)
		switch {
		case err != nil:
		case next == nil:
		case next.ID == l.ID:
			err = link.Errorf(link.Invalid, "url", "a target leads back to the link itself, so visitors would go round in a loop; choose another")
		case room == 0 || g.lookups > maxLookups:
			err = link.Errorf(link.Invalid, "url", "a target leads through more than %d short links; point it at the last one's target", maxChain)
		default:
			err = g.follow(ctx, l, g.targetsOf(next), room-1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// reached returns the link that a visit to a target would reach once l is written, or nil.
func (g *loopGuard) reached(ctx context.Context, l *link.Link, target link.Target) (*link.Link, error) {
	domain, whole, own := g.Domains.Latest().NameIn(target)
	if !own {
		return nil, nil
	}
	for _, name := range slices.AppendSeq([]string{whole}, link.Parents(whole)) {
		g.lookups++
		next, err := g.Store.Link(ctx, domain.ID, name)
		if err != nil {
			return nil, err
		}
		key := link.KeyOf(domain.ID, name)
		if next == nil {
			// The name may be about to be created.
			next = g.passed[key]
		}
		if (next != nil && next.ID == l.ID) || (next == nil && key == l.Key() && (l.Alias || l.Name == name)) {
			next = l
		}
		if next != nil && (name == whole || next.Has().ForwardPath) {
			return next, nil
		}
	}
	return nil, nil
}

// targetsOf gives the zero Target, which leads nowhere, for a tombstone's.
func (s *Service) targetsOf(l *link.Link) (targets []link.Target) {
	for _, url := range slices.Compact(slices.Sorted(l.Targets())) {
		target, _ := s.Schemes.ParseTarget(url)
		targets = append(targets, target)
	}
	return targets
}
