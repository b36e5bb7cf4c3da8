package manage

import (
	"context"
	"fmt"
	"slices"
	"unicode/utf8"

	"hop/internal/link"
	"hop/internal/password"
	"hop/internal/rules"
)

const (
	// MaxClickLimit is the highest click limit.
	MaxClickLimit = 1_000_000_000
	// maxPasswords is how many different passwords a batch can have. Each takes a slow hash.
	maxPasswords = 20
)

// applyExtras validates and makes the changes that only a campaign link has. p's
// password has been hashed. old has the link's targets before the patch.
func (s *Service) applyExtras(l *link.Link, p *Patch, old []string) (err error) {
	x := *l.Has()
	checkTarget := func(field, raw string) (string, error) {
		target, err := s.parseTarget(field, raw, old...)
		return target.URL, err
	}
	setIf(p.ForwardQuery.Set, &x.ForwardQuery, p.ForwardQuery.Value)
	setIf(p.ForwardPath.Set, &x.ForwardPath, p.ForwardPath.Value)
	setIf(p.Password.Set, &x.Password, p.Password.Value)
	setIf(p.FallbackURL.Set, &x.FallbackURL, p.FallbackURL.Value)
	if p.FallbackURL.Value != "" {
		x.FallbackURL, err = checkTarget("fallbackUrl", x.FallbackURL)
	}
	if err == nil && p.Rules.Set {
		x.Rules, err = rules.Parse(p.Rules.Value, checkTarget)
	}
	if limit := p.MaxClicks.Value; limit != nil && (*limit < 1 || *limit > MaxClickLimit) {
		err = link.Errorf(link.Invalid, "maxClicks", "a click limit is from 1 to %d; use null for none", MaxClickLimit)
	} else if limit != nil {
		l.MaxClicks = *limit
	} else if p.MaxClicks.Set {
		l.MaxClicks = 0
	}
	if l.SetExtras(x); err == nil && len(x.Rules) > 0 && len(x.String()) > link.MaxExtras {
		err = link.Errorf(link.Invalid, "rules", "a link's rules take at most %d KiB as JSON; use fewer, or shorter URLs", link.MaxExtras>>10)
	}
	return err
}

// hashPassword returns "" for no password.
func (s *Service) hashPassword(ctx context.Context, typed, seed string) (string, error) {
	switch n := utf8.RuneCountInString(typed); {
	case n == 0:
		return "", nil
	case n > password.Max:
		return "", link.Errorf(link.Invalid, "password", "this is %d characters long, and the limit is %d", n, password.Max)
	}
	return s.hasher.Hash(ctx, typed, seed)
}

// hashPasswords returns the requests with hashes for passwords. That takes too
// long to be done in a turn at the write lane. With an idempotency key a retry
// gets the same hashes, so a receipt needs no quick hash of a password.
func (s *Service) hashPasswords(ctx context.Context, actor Actor, requests []NewLink, idempotencyKey string) ([]NewLink, error) {
	var typed []string
	for i := range requests {
		if p := requests[i].Password; p != "" && !slices.Contains(typed, p) {
			if typed = append(typed, p); len(typed) > maxPasswords {
				return nil, link.Errorf(link.Invalid, "links", "a batch has at most %d different passwords, because each takes a slow hash; split it", maxPasswords)
			}
		}
	}
	hashed := requests
	if len(typed) > 0 {
		hashed = slices.Clone(requests)
	}
	for n, p := range typed {
		var seed string
		if idempotencyKey != "" {
			seed = fmt.Sprintf("%x/%d/%d/%s", s.Rates.Secret, actor.Workspace, n, idempotencyKey)
		}
		hash, err := s.hashPassword(ctx, p, seed)
		if err != nil && link.KindOf(err) != link.Invalid {
			return nil, err
		}
		for i := range requests {
			if requests[i].Password == p {
				hashed[i].Password, hashed[i].refusal = hash, err
			}
		}
	}
	return hashed, nil
}
