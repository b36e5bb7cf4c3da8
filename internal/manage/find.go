package manage

import (
	"context"
	"slices"
	"strings"

	"hop/internal/link"
	"hop/internal/store"
)

// Ref names a link. An empty Domain is the default one. Code may also be a
// whole short URL.
type Ref struct{ Domain, Code string }

// Get returns a link.
func (s *Service) Get(ctx context.Context, actor Actor, ref Ref) (*Link, error) {
	l, err := s.read(ctx, actor, ref)
	if err != nil {
		return nil, err
	}
	return s.viewOne(ctx, l)
}

// read is find for an actor who needs to be allowed to read.
func (s *Service) read(ctx context.Context, actor Actor, ref Ref) (*link.Link, error) {
	if err := actor.Need(Read); err != nil {
		return nil, err
	}
	return s.find(ctx, actor, ref)
}

// find returns one of the actor's links. Another workspace's does not exist.
// A deleted link comes with its error.
func (s *Service) find(ctx context.Context, actor Actor, ref Ref) (*link.Link, error) {
	return s.findBy(ctx, actor, ref, s.Store.Link)
}

// findToWrite is find in the database of the link's own region, which it returns too.
func (s *Service) findToWrite(ctx context.Context, actor Actor, ref Ref) (l *link.Link, db *store.Store, err error) {
	l, err = s.findBy(ctx, actor, ref, func(ctx context.Context, domain link.ID, name string) (_ *link.Link, err error) {
		if db, err = s.Store.Of(name); err != nil {
			return nil, err
		}
		return db.Link(ctx, domain, name)
	})
	return l, db, err
}

// lookup returns the link that a name leads to, or nil.
type lookup func(ctx context.Context, domain link.ID, name string) (*link.Link, error)

func (s *Service) findBy(ctx context.Context, actor Actor, ref Ref, get lookup) (*link.Link, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	names := []string{ref.Code}
	if d, asked, ok := s.shortURL(ref.Code); ok {
		ref, names = Ref{d.Host, asked[len(asked)-1]}, asked
	}
	domain, err := s.domain(ctx, ref.Domain)
	var l *link.Link
	if err == nil {
		l, err = get.first(ctx, domain, names)
	}
	switch {
	case err != nil:
		return nil, err
	case l == nil || l.Workspace != actor.Workspace:
		return nil, link.Errorf(link.NotFound, "", "there is no link %.200q; check its spelling, letter case and domain", ref.Code)
	case l.Deleted:
		return l, deleted(l)
	}
	return l, nil
}

func deleted(l *link.Link) error {
	return link.Errorf(link.Gone, "", "the link %q was deleted for good; create one with another name", l.Name)
}

// shortURL takes a whole short URL apart.
func (s *Service) shortURL(text string) (domain *link.Domain, names []string, ok bool) {
	if !strings.Contains(text, "://") {
		return nil, nil, false
	}
	target, _ := s.Schemes.ParseTarget(text)
	return s.namesIn(target)
}

// namesIn returns the names that a visit to a short URL tries, in order. An
// imported code can end in what is otherwise trimmed.
func (s *Service) namesIn(target link.Target) (domain *link.Domain, names []string, ok bool) {
	domain, trimmed, ok := s.Domains.Latest().NameIn(target)
	if !ok {
		return nil, nil, false
	}
	whole := strings.TrimRight(string(link.AppendUnescaped(nil, domain.Local([]byte(target.Path)))), "/")
	return domain, slices.Compact([]string{whole, trimmed}), true
}

// first returns the link of the first name that has one, or nil.
func (get lookup) first(ctx context.Context, domain *link.Domain, names []string) (l *link.Link, err error) {
	for _, name := range names {
		if l == nil && err == nil && link.Possible([]byte(name)) {
			l, err = get(ctx, domain.ID, name)
		}
	}
	return l, err
}
