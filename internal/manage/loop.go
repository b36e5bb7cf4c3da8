package manage

import (
	"context"

	"hop/internal/link"
)

// maxChain is how many short links a target may lead through. Browsers give
// up at twenty redirects.
const maxChain = 10

// loopGuard checks the links of one write. Call release after that write.
type loopGuard struct {
	*Service
	held bool
	// passed has the aliases that lead to short links and are about to be written.
	passed map[link.Key]*link.Link
}

func (g *loopGuard) release() {
	if g.held {
		<-g.chains
	}
}

// check refuses a target that would lead l's visitors back to l.
func (g *loopGuard) check(ctx context.Context, l *link.Link, target link.Target) error {
	if _, _, own := g.Domains.Latest().NameIn(target); !own {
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
	err := g.follow(ctx, l, target)
	if err == nil && l.Alias && g.passed[l.Key()] == nil {
		g.passed[l.Key()] = l
	}
	return err
}

// follow also passes through links that are disabled or expired, because
// they can come back without a new target.
func (g *loopGuard) follow(ctx context.Context, l *link.Link, target link.Target) error {
	for range maxChain + 1 {
		domain, name, own := g.Domains.Latest().NameIn(target)
		if !own {
			return nil
		}
		next, err := g.Store.Link(ctx, domain.ID, name)
		if err != nil {
			return err
		}
		if key := link.KeyOf(domain.ID, name); next == nil {
			// The name may be about to be created.
			if next = g.passed[key]; next == nil && key == l.Key() && (l.Alias || l.Name == name) {
				next = l
			}
		}
		if next == nil {
			return nil
		}
		if next.ID == l.ID {
			return link.Errorf(link.Invalid, "url", "this target leads back to the link itself, so visitors would go round in a loop; choose another")
		}
		// What is not a web URL, a tombstone's empty target too, ends the chain.
		target, _ = g.Schemes.ParseTarget(next.Target)
	}
	return link.Errorf(link.Invalid, "url", "this target leads through more than %d short links; point it at the last one's target", maxChain)
}
