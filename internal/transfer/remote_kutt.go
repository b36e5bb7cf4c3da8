package transfer

import (
	"context"
	"encoding/json"
	"fmt"
	neturl "net/url"
	"strconv"

	"hop/internal/manage"
)

var kuttProduct = product{
	name: "Kutt", endings: []string{"/api/v2/links", "/api/v2", "/api"}, keyHeader: "X-API-Key",
	// Kutt has one order, newest first. It deletes links as they expire.
	listings: func(c *remoteClient) []listing { return []listing{c.listKutt, c.listKutt} },
}

type kuttLink struct {
	Address, Description scalar
	Link, Target         string
	Domain               *string
	// Password says only whether there is one.
	Password, Banned scalar
	// Kutt does not count robots.
	VisitCount scalar `json:"visit_count"`
	CreatedAt  scalar `json:"created_at"`
	UpdatedAt  scalar `json:"updated_at"`
	ExpireIn   scalar `json:"expire_in"`
}

func (c *remoteClient) listKutt(ctx context.Context, _, links int) (remotePage, error) {
	answer, err := getRemote[struct {
		Total scalar
		Data  []json.RawMessage
	}](ctx, c, "/api/v2/links", neturl.Values{"limit": {"50"}, "skip": {strconv.Itoa(links)}})
	if err != nil {
		return remotePage{}, err
	}
	return c.pageOf(readLinks(answer.Data, readKutt), answer.Total)
}

func readKutt(given *kuttLink, l *remoteLink) {
	l.Code, l.URL, l.Title = string(given.Address), given.Target, string(given.Description)
	l.setDomain(given.Domain, given.Link)
	l.setHistory(given.CreatedAt, given.VisitCount)
	l.UpdatedAt, _ = given.UpdatedAt.time() // without one it is the time of creation
	var err error
	if l.ExpiresAt, err = given.ExpireIn.time(); err != nil {
		l.restrict(fmt.Sprintf("the expiry %.40q", given.ExpireIn))
	}
	if given.Password.isSet() {
		l.restrict(manage.HasPassword)
	}
	if given.Banned.isSet() {
		l.restrict("a ban")
	}
}
