package rest

import (
	"cmp"
	"slices"

	"hop/internal/link"
	"hop/internal/manage"
	"hop/internal/shlink"
)

var linkKeys = map[string]manage.LinkKey{
	"dateCreated": manage.ByCreation, "shortCode": manage.ByCode, "longUrl": manage.ByTarget, "title": manage.ByTitle,
	"visits": manage.ByClicks, "nonBotVisits": manage.ByClicks,
}

func (s *server) listLinks(c *call) error {
	if c.params.Get("apiKeyName") != "" {
		return link.Errorf(link.Invalid, "apiKeyName", "hop does not list links by the key that made them; use a tag or a workspace")
	}
	with, withErr := c.tagSet("tags")
	without, withoutErr := c.tagSet("excludeTags")
	created, datesErr := c.dates()
	order, orderErr := orderOf(c, linkKeys, "dateCreated-DESC")
	span, err := c.span(10, manage.MaxPage)
	if err = cmp.Or(withErr, withoutErr, datesErr, orderErr, err); err != nil {
		return err
	}
	found, err := s.service.LinkSpan(c.Context(), c.actor, manage.Selection{
		Q: c.params.Get("searchTerm"), Domain: s.host(c.params.Get("domain")), With: with, Without: without, Created: created,
		HideExpired: c.params.Flag("excludePastValidUntil"), HideExhausted: c.params.Flag("excludeMaxVisitsReached"),
	}, order, span)
	if err != nil {
		return err
	}
	tallies, err := s.service.Tallies(c.Context(), found.Items...)
	if err != nil {
		return err
	}
	return reply(c, shlink.ShortURLList{ShortURLs: pageOf(found, span, func(i int, l *manage.Link) shlink.ShortURL { return s.view(l, tallies[i]) })})
}

func (c *call) tagSet(name string) (manage.TagSet, error) {
	mode := c.params.Get(name + "Mode")
	if !slices.Contains([]string{"", "any", "all"}, mode) {
		return manage.TagSet{}, link.Errorf(link.Invalid, name+"Mode", "%.64q is not a mode; use any or all", mode)
	}
	return manage.TagSet{Names: c.params.List(name), All: mode == "all"}, nil
}
