package manage

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"reflect"
	"slices"
	"time"

	"hop/internal/link"
)

// Field is one field of a Patch. The zero Field leaves the link's value as it
// is, and one that is set to a zero Value, as JSON null does, clears it.
type Field[T any] struct {
	Set   bool
	Value T
}

// Set returns a Field that sets value.
func Set[T any](value T) Field[T] { return Field[T]{true, value} }

// UnmarshalJSON is called only for a field that is present.
func (f *Field[T]) UnmarshalJSON(data []byte) error {
	f.Set = true
	return json.Unmarshal(data, &f.Value)
}

// MarshalJSON is the inverse of UnmarshalJSON.
func (f Field[T]) MarshalJSON() ([]byte, error) { return json.Marshal(f.Value) }

// Patch is a change to a link.
type Patch struct {
	URL            Field[string]      `json:"url,omitzero"`
	Title          Field[string]      `json:"title,omitzero"`
	Tags           Field[[]string]    `json:"tags,omitzero" doc:"Replaces all tags."`
	AddTags        []string           `json:"addTags,omitempty" doc:"Tags to add to those that the link has."`
	RemoveTags     []string           `json:"removeTags,omitempty" doc:"Tags to take off."`
	StartsAt       Field[*time.Time]  `json:"startsAt,omitzero"`
	ExpiresAt      Field[*time.Time]  `json:"expiresAt,omitzero" doc:"Clearing it revives an expired link."`
	RedirectStatus Field[int]         `json:"redirectStatus,omitzero"`
	ForwardQuery   Field[bool]        `json:"forwardQuery,omitzero" doc:"Add the visitor's query to the target."`
	ForwardPath    Field[bool]        `json:"forwardPath,omitzero" doc:"Also take paths below the link's name."`
	Rules          Field[[]link.Rule] `json:"rules,omitzero" doc:"Replaces all rules."`
	MaxClicks      Field[*int64]      `json:"maxClicks,omitzero" doc:"Clicks that have been spent stay spent, so raising it revives a link that has run out."`
	Password       Field[string]      `json:"password,omitzero" doc:"Visitors must give it first. Up to 256 characters."`
	FallbackURL    Field[string]      `json:"fallbackUrl,omitzero" doc:"Where visitors go once the link has expired or run out of clicks."`
	Disabled       Field[bool]        `json:"disabled,omitzero" doc:"A disabled link answers 410."`
}

// apply validates p and makes its changes to l. Its password has been hashed. It
// returns the targets that may now close a loop.
func (s *Service) apply(l *link.Link, p *Patch) (targets []link.Target, err error) {
	var old []string
	if l.Target != "" {
		old = slices.Collect(l.Targets())
	}
	if p.URL.Set {
		targets = make([]link.Target, 1)
		targets[0], err = s.parseTarget("url", p.URL.Value, old...)
		l.Target = targets[0].URL
	}
	if err == nil {
		err = s.applyExtras(l, p, old)
	}
	if err == nil && l.Extras != nil && (p.Rules.Set || p.FallbackURL.Set || p.ForwardPath.Set) {
		targets = s.targetsOf(l, "")
	}
	if err == nil && p.Title.Set {
		l.Title, err = link.ParseTitle(p.Title.Value)
	}
	if err == nil && p.Tags.Set {
		l.Tags, err = link.ParseTags(p.Tags.Value)
	}
	if err == nil && len(p.AddTags)+len(p.RemoveTags) > 0 {
		l.Tags, err = retag(l.Tags, p.AddTags, p.RemoveTags)
	}
	if err == nil && p.StartsAt.Set {
		l.StartsAt, err = link.ParseTime("startsAt", p.StartsAt.Value)
	}
	if err == nil && p.ExpiresAt.Set {
		l.ExpiresAt, err = link.ParseTime("expiresAt", p.ExpiresAt.Value)
	}
	if p.RedirectStatus.Set {
		l.Status = cmp.Or(p.RedirectStatus.Value, http.StatusFound)
	}
	if p.Disabled.Set {
		l.Disabled = p.Disabled.Value
	}
	return targets, cmp.Or(err, l.Check())
}

// parseTarget reads and screens a target. One that stays as it was is not refused
// for having been blocked since, so that the rest of its link can still be edited.
func (s *Service) parseTarget(field, raw string, old ...string) (link.Target, error) {
	target, err := s.Schemes.ParseTarget(raw)
	if err != nil || slices.Contains(old, target.URL) {
		return target, link.InField(field, err)
	}
	_, _, own := s.Domains.Latest().NameIn(target)
	return target, s.Screen.Admit(field, target.URL, own)
}

// retag returns tags as they are stored, with some taken off and then some added.
func retag(tags, add, remove []string) ([]string, error) {
	add, err := link.ParseTags(add)
	if err != nil {
		return nil, link.InField("addTags", err)
	}
	if remove, err = link.ParseTags(remove); err != nil {
		return nil, link.InField("removeTags", err)
	}
	return link.ParseTags(replaced(tags, remove, add))
}

func replaced(tags, old, with []string) []string {
	kept := slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return slices.Contains(old, tag) })
	return slices.Compact(slices.Sorted(slices.Values(append(kept, with...))))
}

// Edit changes a link.
func (s *Service) Edit(ctx context.Context, actor Actor, ref Ref, p Patch) (*Link, error) {
	err := actor.Need(Write)
	if err == nil {
		p.Password.Value, err = s.hashPassword(ctx, p.Password.Value, "")
	}
	if err != nil {
		return nil, err
	}
	var view *Link
	err = s.write(ctx, actor, 1, func(ctx context.Context) error {
		l, err := s.rewrite(ctx, actor, ref, func(l *link.Link) ([]link.Target, error) { return s.apply(l, &p) })
		if err == nil && p.Disabled.Set && s.Screen.TakenDown(l.ID) {
			err = s.ruleOn(ctx, l, "", l.Version)
		}
		if err == nil {
			view, err = s.viewOne(ctx, l)
		}
		return err
	})
	if isAway(err) && reflect.DeepEqual(p, Patch{Disabled: Set(true)}) {
		return s.takeDown(ctx, actor, ref)
	}
	return view, err
}

// EditEach is Edit for a page of links, which share their waits for the disk. It returns each one's error.
func (s *Service) EditEach(ctx context.Context, actor Actor, refs []Ref, p Patch) []error {
	errs := make([]error, len(refs))
	together(len(refs), func(i int) { _, errs[i] = s.Edit(ctx, actor, refs[i], p) })
	return errs
}

// Delete leaves a tombstone, which keeps the name and nothing that described
// the link. Deleting a link twice is not an error.
func (s *Service) Delete(ctx context.Context, actor Actor, ref Ref) error {
	if err := actor.Need(Delete); err != nil {
		return err
	}
	err := s.write(ctx, actor, 1, func(ctx context.Context) error {
		_, err := s.rewrite(ctx, actor, ref, func(l *link.Link) ([]link.Target, error) {
			bury(l)
			return nil, nil
		})
		return err
	})
	if link.KindOf(err) == link.Gone {
		return nil
	}
	return err
}

// bury keeps the paths that a link has forwarded from other workspaces, like its name.
func bury(l *link.Link) {
	l.Deleted, l.Target, l.Title, l.Tags, l.MaxClicks = true, "", "", nil, 0
	l.SetExtras(link.Extras{ForwardPath: l.Has().ForwardPath})
}

// edit changes a link, and returns the targets that may now close a loop.
type edit func(*link.Link) ([]link.Target, error)

// rewrite stores what an edit makes of a link, starting over whenever another
// write gets in first.
func (s *Service) rewrite(ctx context.Context, actor Actor, ref Ref, change edit) (l *link.Link, err error) {
	for l == nil && err == nil {
		l, err = s.tryRewrite(ctx, actor, ref, change)
	}
	return l, err
}

func (s *Service) tryRewrite(ctx context.Context, actor Actor, ref Ref, change edit) (*link.Link, error) {
	old, db, err := s.findToWrite(ctx, actor, ref)
	if link.KindOf(err) == link.Gone {
		err = cmp.Or(db.Confirm(ctx, old), err)
	}
	if err != nil {
		return nil, err
	}
	l := new(*old)
	targets, err := change(l)
	if err != nil {
		return nil, err
	}
	if reflect.DeepEqual(l, old) {
		return old, db.Confirm(ctx, old)
	}
	guard := loopGuard{Service: s}
	defer guard.release()
	if err := guard.check(ctx, l, targets); err != nil {
		return nil, err
	}
	revision := revise(old, l, actor.Key)
	revision.Screen = true
	if stored, err := s.Store.Update(ctx, revision); stored == 0 {
		return nil, err
	}
	s.share(l)
	return l, nil
}
