package manage

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"hop/internal/link"
)

// MaxReason is the longest reason for a ruling, in characters.
const MaxReason = 1000

// Grounds is why, and since when, a ruling stands.
type Grounds struct {
	Reason    string    `json:"reason"`
	CreatedAt time.Time `json:"createdAt"`
}

func groundsOf(r link.Ruling) Grounds { return Grounds{r.Reason, r.At.UTC()} }

// rule stores an administrator's ruling on the subject that find returns. It
// holds on this node when rule returns.
func (s *Service) rule(ctx context.Context, actor Actor, r link.Ruling, find func(context.Context) (string, error)) (_ link.Ruling, err error) {
	if err := actor.Need(Installation); err != nil {
		return r, err
	}
	if r.Reason, err = link.ParseText("reason", r.Reason, MaxReason); err != nil {
		return r, err
	}
	r.At = link.Now()
	err = s.write(ctx, actor, 1, func(ctx context.Context) (err error) {
		if r.Subject, err = find(ctx); err != nil {
			return err
		}
		if r.Verdict == "" {
			standing, err := s.Store.RulingsOn(ctx, r.Subject)
			if !slices.ContainsFunc(standing, func(old link.Ruling) bool { return old.Source == r.Source }) {
				return cmp.Or(err, link.Errorf(link.NotFound, "", "there is no such entry for %.200q; list them to see what there is", r.Subject))
			}
		}
		if err := s.Store.Rule(ctx, r); err != nil {
			return err
		}
		return s.Screen.Refresh(ctx)
	})
	return r, err
}

// rulings returns a page of the sources' rulings, newest first.
func rulings[View any](ctx context.Context, s *Service, actor Actor, p Page, view func(link.Ruling) View, sources ...link.Source) ([]View, Next, error) {
	seq := int64(math.MaxInt64)
	size, err := open(p, &seq)
	if err = cmp.Or(actor.Need(Installation), err); err != nil {
		return nil, Next{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	var all []link.Ruling
	for _, source := range sources {
		found, err := s.Store.RulingsBy(ctx, source, seq, size+1)
		if err != nil {
			return nil, Next{}, err
		}
		all = append(all, found...)
	}
	slices.SortFunc(all, func(a, b link.Ruling) int { return cmp.Compare(b.Seq, a.Seq) })
	views, next := pageOf(all, size, view, func(r link.Ruling) int64 { return r.Seq })
	return views, next, nil
}
