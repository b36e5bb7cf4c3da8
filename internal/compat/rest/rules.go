package rest

import (
	"hop/internal/manage"
	"hop/internal/shlink"
)

func (s *server) getRules(c *call) error {
	l, err := s.service.Get(c.Context(), c.actor, s.ref(c))
	if err != nil {
		return err
	}
	return replyRules(c, l)
}

func (s *server) setRules(c *call) error {
	body, err := decode[shlink.RuleList](c)
	if err != nil {
		return err
	}
	rules, err := shlink.ToRules(body.RedirectRules)
	if err != nil {
		return err
	}
	l, err := s.service.Edit(c.Context(), c.actor, s.ref(c), manage.Patch{Rules: manage.Set(rules)})
	if err != nil {
		return err
	}
	return replyRules(c, l)
}

func replyRules(c *call, l *manage.Link) error {
	rules, err := shlink.FromRules(l.Rules)
	if err != nil {
		return err
	}
	return reply(c, shlink.RuleList{DefaultLongURL: l.URL, RedirectRules: rules})
}
