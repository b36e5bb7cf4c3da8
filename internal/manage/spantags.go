package manage

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"hop/internal/link"
)

// maxListedTags is how many tags a workspace can have for them to be listed by position.
const maxListedTags = 100_000

// TagKey is what tags are sorted by.
type TagKey int

// The keys. The last two need TagQuery.Tally.
const (
	ByName TagKey = iota
	ByLinks
	ByPeople
	ByRequests
)

// TagQuery asks for tags by position.
type TagQuery struct {
	// Containing is a part of their names.
	Containing string
	Order      Order[TagKey]
	// Tally asks for their clicks too.
	Tally bool
}

// TalliedTag is a tag with all clicks on the links that have it now.
type TalliedTag struct {
	Tag
	Tally
}

// TagSpan finds tags by position. Equals are in the order of their names.
func (s *Service) TagSpan(ctx context.Context, actor Actor, q TagQuery, span Span) (page Counted[TalliedTag], err error) {
	part, err := link.ParseText("q", q.Containing, link.MaxTag)
	if err := cmp.Or(actor.Need(Read), span.check(MaxSpan), err); err != nil {
		return page, err
	}
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	stored, err := s.Store.Tags(ctx, actor.Workspace, "", maxListedTags+1)
	if len(stored) > maxListedTags {
		return page, link.Errorf(link.Invalid, "", "this lists up to %d tags, and the workspace has more; use /v1/tags", maxListedTags)
	}
	var tags []TalliedTag
	part = link.FoldTag(part)
	for _, t := range stored {
		if strings.Contains(t.Name, part) {
			tags = append(tags, TalliedTag{Tag: Tag(t)})
		}
	}
	byClicks := q.Order.By == ByPeople || q.Order.By == ByRequests
	if err == nil && q.Tally && byClicks {
		err = s.tallyTags(ctx, actor, tags)
	}
	slices.SortStableFunc(tags, directed(q.Order.Ascending, func(a, b TalliedTag) int {
		return [...]int{
			ByName: strings.Compare(a.Name, b.Name), ByLinks: cmp.Compare(a.Links, b.Links),
			ByPeople: cmp.Compare(a.People, b.People), ByRequests: cmp.Compare(a.People+a.Bots, b.People+b.Bots),
		}[q.Order.By]
	}))
	if page = cut(tags, span); err == nil && q.Tally && !byClicks {
		err = s.tallyTags(ctx, actor, page.Items)
	}
	return page, err
}

// RenameTagApart is RenameTag, but refuses a name that is in use when it starts.
func (s *Service) RenameTagApart(ctx context.Context, actor Actor, name, to string) error {
	old, oldErr := link.ParseTag("tag", name)
	renamed, err := link.ParseTag("name", to)
	if err := cmp.Or(actor.Need(Write), oldErr, err); err != nil {
		return err
	}
	switch other, err := s.tag(ctx, actor, renamed); {
	case err != nil:
		return err
	case other.Links > 0 && renamed != old:
		return link.Errorf(link.Conflict, "name", "the tag %q exists; choose another name, or merge the two through /v1/tags", renamed)
	}
	return s.replaceTag(ctx, actor, old, renamed)
}
