package manage

import (
	"context"

	"hop/internal/click"
	"hop/internal/link"
)

// Tally counts the redirects of people and of robots.
type Tally = click.Count

// Tallies returns all redirects so far, for distinct links that the Service has returned.
func (s *Service) Tallies(ctx context.Context, links ...*Link) ([]Tally, error) {
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	tallies, err := s.Clicks.Counts(ctx, refsOfViews(links))
	for i, l := range links {
		// Only this has the clicks that a link was imported with.
		tallies[i].People = l.Clicks
	}
	return tallies, err
}

// WorkspaceTally returns all redirects of the workspace so far.
func (s *Service) WorkspaceTally(ctx context.Context, actor Actor) (Tally, error) {
	if err := actor.Need(Read); err != nil {
		return Tally{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	all, _ := s.statsDomains(actor, 0)
	return s.Clicks.WorkspaceCount(ctx, actor.Workspace, all)
}

// UnknownTally returns how often people have asked for unknown names, where the actor may see that.
func (s *Service) UnknownTally(ctx context.Context, actor Actor) (Tally, error) {
	if err := actor.Need(Read); err != nil {
		return Tally{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	_, own := s.statsDomains(actor, 0)
	return s.Clicks.UnknownCount(ctx, own)
}

// tallyTags fills in the tags' clicks. It reads each link's once, however many of the tags it has.
func (s *Service) tallyTags(ctx context.Context, actor Actor, tags []TalliedTag) error {
	var links int64
	names := make([]string, len(tags))
	for i, t := range tags {
		names[i], links = t.Name, links+t.Links
	}
	if links > MaxTagStats {
		return link.Errorf(link.Invalid, "", "this counts the clicks of tags on up to %d links at once; ask for a smaller page, in the order of names", MaxTagStats)
	}
	var refs []click.LinkRef
	// members has the places in refs of each tag's links.
	places, members := map[link.ID]int{}, make([][]int, len(tags))
	err := s.Store.Tagged(ctx, actor.Workspace, names, func(tag int, id, domain link.ID, name string) {
		place, known := places[id]
		if !known {
			place, places[id] = len(refs), len(refs)
			refs = append(refs, click.LinkRef{ID: id, Workspace: actor.Workspace, Domain: domain, Name: name})
		}
		members[tag] = append(members[tag], place)
	})
	if err != nil {
		return err
	}
	counts, err := s.Clicks.Counts(ctx, refs)
	for i := range tags {
		for _, place := range members[i] {
			tags[i].Add(counts[place])
		}
	}
	return err
}

func refsOfViews(links []*Link) []click.LinkRef {
	refs := make([]click.LinkRef, len(links))
	for i, l := range links {
		refs[i] = l.ref
	}
	return refs
}
