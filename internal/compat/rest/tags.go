package rest

import (
	"cmp"

	"hop/internal/link"
	"hop/internal/manage"
	"hop/internal/shlink"
)

type tagInfo struct {
	Tag            string               `json:"tag"`
	ShortURLsCount int64                `json:"shortUrlsCount"`
	VisitsSummary  shlink.VisitsSummary `json:"visitsSummary"`
}

func (s *server) listTags(c *call) error {
	return replyTags(s, c, map[string]manage.TagKey{"tag": manage.ByName}, false, func(_ int, t manage.TalliedTag) string { return t.Name })
}

func (s *server) tagStats(c *call) error {
	keys := map[string]manage.TagKey{"tag": manage.ByName, "shortUrlsCount": manage.ByLinks, "visits": manage.ByRequests, "nonBotVisits": manage.ByPeople}
	return replyTags(s, c, keys, true, func(_ int, t manage.TalliedTag) tagInfo { return tagInfo{t.Name, t.Links, summaryOf(t.Tally)} })
}

func replyTags[View any](s *server, c *call, keys map[string]manage.TagKey, tally bool, view func(int, manage.TalliedTag) View) error {
	order, orderErr := orderOf(c, keys, "tag-ASC")
	span, err := c.span(manage.MaxSpan, manage.MaxSpan)
	if err = cmp.Or(orderErr, err); err != nil {
		return err
	}
	found, err := s.service.TagSpan(c.Context(), c.actor, manage.TagQuery{Containing: c.params.Get("searchTerm"), Order: order, Tally: tally}, span)
	if err != nil {
		return err
	}
	return reply(c, struct {
		Tags shlink.Page[View] `json:"tags"`
	}{pageOf(found, span, view)})
}

func (s *server) renameTag(c *call) error {
	body, err := decode[struct{ OldName, NewName string }](c)
	if err != nil {
		return err
	}
	c.subject = subject{Tag: body.OldName, OldName: body.OldName, NewName: body.NewName}
	return c.done(s.service.RenameTagApart(c.Context(), c.actor, body.OldName, body.NewName))
}

// deleteTags passes over a tag that no link has.
func (s *server) deleteTags(c *call) error {
	tags, err := link.ParseTags(c.params.List("tags"))
	for _, tag := range tags {
		if err := s.service.RemoveTag(c.Context(), c.actor, tag); err != nil && link.KindOf(err) != link.NotFound {
			return err
		}
	}
	return c.done(err)
}
