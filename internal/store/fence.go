package store

import (
	"context"
	"slices"
	"strings"

	"hop/internal/link"
)

// errNamesBelow refuses to let a link forward paths.
var errNamesBelow = link.Errorf(link.Conflict, "forwardPath", "another workspace has links below this name, so it cannot forward paths; choose another name")

// nests reports whether a link could lie below a forwarding one, or above others.
func nests(l *link.Link) bool { return l.Has().ForwardPath || strings.Contains(l.Name, "/") }

// fenceLock is the same for all links that could nest in each other.
func fenceLock(l *link.Link) string {
	top, _, _ := strings.Cut(link.Fold(l.Name), "/")
	return top
}

// fenced reports whether storing l would put one workspace's name below
// another's forwarding link. The transaction must hold l's fenceLock.
func (t *tx) fenced(ctx context.Context, l *link.Link) (fenced bool, err error) {
	var parents []link.Key
	for parent := range link.Parents(link.Fold(l.Name)) {
		parents = append(parents, link.Key{Domain: l.Domain, Fold: parent})
	}
	found, err := routes(ctx, t, parents)
	for _, routes := range found {
		for i := range routes {
			fenced = fenced || (routes[i].Has().ForwardPath && routes[i].Workspace != l.Workspace)
		}
	}
	if err != nil || fenced || !l.Has().ForwardPath {
		return fenced, err
	}
	// 0 is the character after the slash.
	fold := link.Fold(l.Name)
	return queryRow(ctx, t, `SELECT 1 FROM links WHERE fold > $1 AND fold < $2 AND domain_id = $3 AND workspace_id <> $4 AND NOT deleted LIMIT 1`,
		args{fold + "/", fold + "0", l.Domain, l.Workspace}, new(int))
}

// checkFence refuses a revision that makes a link forward paths over another workspace's.
func (t *tx) checkFence(ctx context.Context, r Revision) error {
	if r.Old.Has().ForwardPath || !r.New.Has().ForwardPath {
		return nil
	}
	if err := t.lock(ctx, []string{fenceLock(r.New)}); err != nil {
		return err
	}
	fenced, err := t.fenced(ctx, r.New)
	if fenced {
		return errNamesBelow
	}
	return err
}

// withinFences returns those of some new links that no fence keeps out.
func (t *tx) withinFences(ctx context.Context, links []pendingLink) (within []pendingLink, err error) {
	// earlier has the links that have been let in, and that the database does not show yet.
	earlier, within := map[link.Key][]*link.Link{}, make([]pendingLink, 0, len(links))
	mixed := slices.ContainsFunc(links, func(p pendingLink) bool { return p.link().Workspace != links[0].link().Workspace })
	for _, p := range links {
		if l := p.link(); nests(l) {
			fenced, err := t.fenced(ctx, l)
			if err != nil {
				return nil, err
			}
			top := link.Key{Domain: l.Domain, Fold: fenceLock(l)}
			for _, other := range earlier[top] {
				fenced = fenced || (other.Workspace != l.Workspace && (holds(other, l) || holds(l, other)))
			}
			if fenced {
				continue
			}
			if mixed {
				earlier[top] = append(earlier[top], l)
			}
		}
		within = append(within, p)
	}
	return within, nil
}

func holds(above, below *link.Link) bool {
	return above.Has().ForwardPath && strings.HasPrefix(link.Fold(below.Name), link.Fold(above.Name)+"/")
}
