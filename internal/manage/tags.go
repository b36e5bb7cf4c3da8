package manage

import (
	"context"
	"slices"

	"hop/internal/link"
	"hop/internal/search"
	"hop/internal/store"
)

// rewriteBatch is how many links one transaction of a long change takes.
const rewriteBatch = 500

// Tag is a tag that links have.
type Tag struct {
	Name  string `json:"name"`
	Links int64  `json:"links" doc:"How many links have it."`
}

// TagPage is a page of tags.
type TagPage struct {
	Tags []Tag `json:"tags" nullable:"false"`
	Next
}

// TagName is a tag's new name.
type TagName struct {
	Name string `json:"name" doc:"If that tag exists, the two are merged."`
}

// Tags lists the workspace's tags by name.
func (s *Service) Tags(ctx context.Context, actor Actor, p Page) (*TagPage, error) {
	if err := actor.Need(Read); err != nil {
		return nil, err
	}
	var from string
	size, err := open(p, &from)
	if _, bad := link.ParseTag("", from); err == nil && from != "" && bad != nil {
		err = errCursor
	}
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	found, err := s.Store.Tags(ctx, actor.Workspace, from, size+1)
	views, next := pageOf(found, size, func(t store.Tag) Tag { return Tag(t) }, func(t store.Tag) string { return t.Name })
	return &TagPage{views, next}, err
}

// tag returns a tag that no link has with a count of zero.
func (s *Service) tag(ctx context.Context, actor Actor, name string) (*Tag, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	found, err := s.Store.Tags(ctx, actor.Workspace, name, 1)
	if len(found) == 0 || found[0].Name != name {
		return &Tag{Name: name}, err
	}
	return new(Tag(found[0])), nil
}

// RenameTag renames a tag on every link. If it fails halfway, asking again finishes it.
func (s *Service) RenameTag(ctx context.Context, actor Actor, name string, to TagName) (*Tag, error) {
	if err := actor.Need(Write); err != nil {
		return nil, err
	}
	renamed, err := link.ParseTag("name", to.Name)
	if err == nil {
		err = s.replaceTag(ctx, actor, name, renamed)
	}
	if err != nil {
		return nil, err
	}
	return s.tag(ctx, actor, renamed)
}

// RemoveTag takes a tag off every link. If it fails halfway, asking again finishes it.
func (s *Service) RemoveTag(ctx context.Context, actor Actor, name string) error {
	if err := actor.Need(Delete); err != nil {
		return err
	}
	return s.replaceTag(ctx, actor, name)
}

func (s *Service) replaceTag(ctx context.Context, actor Actor, name string, with ...string) error {
	name, err := link.ParseTag("tag", name)
	if err != nil {
		return err
	}
	switch tag, err := s.tag(ctx, actor, name); {
	case err != nil:
		return err
	case tag.Links == 0:
		return link.Errorf(link.NotFound, "", "no link has the tag %q", name)
	case slices.Contains(with, name):
		return nil
	}
	_, err = s.rewriteAll(ctx, actor, search.Filter{Workspace: actor.Workspace, Tag: name}, func(l *link.Link) {
		l.Tags = replaced(l.Tags, []string{name}, with)
	})
	return err
}

// rewriteAll changes every link of a filter, a batch at a time, so that the filter
// no longer finds it. It returns how many it changed.
func (s *Service) rewriteAll(ctx context.Context, actor Actor, filter search.Filter, change func(*link.Link)) (changed int, err error) {
	for before := int64(0); ; {
		limited, cancel := context.WithTimeout(ctx, searchTimeout)
		links, err := s.Store.Newest(limited, filter, before, rewriteBatch)
		if cancel(); err != nil || len(links) == 0 {
			return changed, err
		}
		revisions := make([]store.Revision, len(links))
		for i, old := range links {
			l := *old
			change(&l)
			revisions[i] = revise(old, &l, actor.Key)
		}
		var stored int
		if err := s.write(ctx, actor, len(links), func(ctx context.Context) (err error) {
			stored, err = s.Store.Update(ctx, revisions...)
			return err
		}); err != nil {
			return changed, err
		}
		// A link that was edited meanwhile is read again.
		if changed += stored; stored == len(links) {
			before = links[len(links)-1].Seq()
		}
	}
}
