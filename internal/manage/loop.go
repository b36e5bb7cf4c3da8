package manage

import (
	"context"
	"fmt"
	"net/url"
	"slices"

	"hop/internal/link"
	"hop/internal/rules"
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
	// passed has the links that lead to short links and are about to be written.
	passed map[link.Key][]*link.Link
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
			g.held, g.passed = true, map[link.Key][]*link.Link{}
		case <-ctx.Done():
			return link.Errorf(link.Unavailable, "", "too many links to other short links are being written; try again shortly")
		}
	}
	g.lookups = 0
	for _, target := range targets {
		if err := g.follow(ctx, l, target, maxChain); link.KindOf(err) == link.Invalid {
			return link.InField(fieldOf(l, target.URL), err)
		} else if err != nil {
			return err
		}
	}
	g.passed[l.Key()] = append(g.passed[l.Key()], l)
	return nil
}

// follow also passes through links that are disabled or expired, because
// they can come back without a new target.
func (g *loopGuard) follow(ctx context.Context, l *link.Link, target link.Target, room int) error {
	next, rest, err := g.reached(ctx, l, target)
	switch {
	case next == nil:
		return err
	case next.ID == l.ID:
		return link.Errorf(link.Invalid, "", "this target leads back to the link itself, so visitors would go round in a loop; choose another")
	case room == 0 || g.lookups > maxLookups:
		return link.Errorf(link.Invalid, "", "this target leads through more than %d short links; point it at the last one's target", maxChain)
	}
	for _, onward := range g.targetsOf(next, rest) {
		if err := g.follow(ctx, l, onward, room-1); err != nil {
			return err
		}
	}
	return nil
}

// fieldOf names the first of a link's fields that has a target.
func fieldOf(l *link.Link, target string) string {
	if target == l.Target {
		return "url"
	}
	for i, r := range l.Has().Rules {
		if r.URL == target {
			return fmt.Sprintf("rules[%d].url", i)
		}
		if j := slices.IndexFunc(r.Split, func(v link.Variant) bool { return v.URL == target }); j >= 0 {
			return fmt.Sprintf("rules[%d].split[%d].url", i, j)
		}
	}
	return "fallbackUrl"
}

// reached returns the link that a visit to a target would reach once l is written, or
// nil, and the raw path below its name.
func (g *loopGuard) reached(ctx context.Context, l *link.Link, target link.Target) (*link.Link, string, error) {
	domain, names, own := g.namesIn(target)
	if !own {
		return nil, "", nil
	}
	whole := names[len(names)-1]
	for i, name := range slices.AppendSeq(names, link.Parents(whole)) {
		if !link.Possible([]byte(name)) {
			continue
		}
		g.lookups++
		next, err := g.Store.Link(ctx, domain.ID, name)
		if err != nil {
			return nil, "", err
		}
		key := link.KeyOf(domain.ID, name)
		answers := func(l *link.Link) bool { return l.Alias || l.Name == name }
		// The name may be about to be created.
		if i := slices.IndexFunc(g.passed[key], answers); next == nil && i >= 0 {
			next = g.passed[key][i]
		}
		if (next != nil && next.ID == l.ID) || (next == nil && key == l.Key() && answers(l)) {
			next = l
		}
		if next != nil && i < len(names) {
			return next, "", nil
		} else if next != nil && next.Has().ForwardPath {
			return next, (&url.URL{Path: whole[len(name):]}).EscapedPath(), nil
		}
	}
	return nil, "", nil
}

// targetsOf returns where a visit with a raw path below a link's name can go. It
// gives the zero Target, which leads nowhere, for a tombstone's.
func (s *Service) targetsOf(l *link.Link, rest string) (targets []link.Target) {
	var urls []string
	for stored := range l.Targets() {
		urls = append(urls, rules.Forward(l.Has(), stored, []byte(rest), nil))
	}
	// Nothing is forwarded to a fallback.
	if fallback := l.Has().FallbackURL; fallback != "" {
		urls = append(urls, fallback)
	}
	slices.Sort(urls)
	for _, raw := range slices.Compact(urls) {
		target, _ := s.Schemes.ParseTarget(raw)
		targets = append(targets, target)
	}
	return targets
}
