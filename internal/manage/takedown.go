package manage

import (
	"context"
	"math"
	"strconv"

	"hop/internal/link"
	"hop/internal/screen"
	"hop/internal/store"
)

// takeDown disables a link whose own region is away. It does so by a ruling, which
// any region can write, and which the link's region turns into an edit when it gets it.
func (s *Service) takeDown(ctx context.Context, actor Actor, ref Ref) (*Link, error) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	l, err := s.find(ctx, actor, ref)
	if err == nil {
		err = s.ruleOn(ctx, l, link.Block, actor.Key)
	}
	if err != nil {
		return nil, err
	}
	return s.viewOne(ctx, l)
}

// ruleOn stores a takedown by an author or, without a verdict, the version from which the link's own state holds again.
func (s *Service) ruleOn(ctx context.Context, l *link.Link, verdict link.Verdict, authorOrVersion int64) error {
	err := s.Store.Rule(ctx, link.Ruling{
		Source: link.ByTakedown, Subject: screen.Takedown(&l.Route), Verdict: verdict, Reason: strconv.FormatInt(authorOrVersion, 10), At: link.Now(),
	})
	if err != nil {
		return err
	}
	return s.Screen.Refresh(ctx)
}

// ApplyTakedowns disables those of this region's links that others have taken down meanwhile.
func (s *Service) ApplyTakedowns(ctx context.Context) error {
	for seq := int64(math.MaxInt64); s.Screen.HasTakedowns(); {
		rulings, err := s.Store.RulingsBy(ctx, link.ByTakedown, seq, rewriteBatch)
		for i := 0; err == nil && i < len(rulings); i++ {
			seq, err = rulings[i].Seq-1, s.applyTakedown(ctx, rulings[i])
		}
		if err != nil || len(rulings) < rewriteBatch {
			return err
		}
	}
	return nil
}

func (s *Service) applyTakedown(ctx context.Context, r link.Ruling) error {
	_, rest := screen.ParseTakedown(r.Subject)
	name := store.ParseName(rest)
	if s.Store.Writer(name.Name) != s.Store.Region() {
		return nil
	}
	old, err := s.Store.Link(ctx, name.Domain, name.Name)
	if old == nil {
		return err
	}
	l := new(*old)
	if !l.Disabled && !l.Deleted {
		l.Disabled = true
		// If the link has been edited meanwhile, the next pass reads it again.
		if stored, err := s.Store.Update(ctx, revise(old, l, parseID(r.Reason))); stored == 0 {
			return err
		}
	}
	return s.ruleOn(ctx, l, "", l.Version)
}
