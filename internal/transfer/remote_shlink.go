package transfer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	neturl "net/url"
	"slices"
	"strconv"
	"time"

	"hop/internal/link"
	"hop/internal/manage"
	routing "hop/internal/rules"
	"hop/internal/shlink"
)

var shlinkProduct = product{
	name: "Shlink", endings: []string{"/rest/v3/short-urls", "/rest/v3", "/rest/v2", "/rest"}, keyHeader: "X-Api-Key",
	listings: func(c *remoteClient) []listing {
		s := &shlinkServer{remoteClient: c, api: "/rest/v3"}
		return []listing{s.list("dateCreated-ASC"), s.list("shortCode-ASC")}
	},
}

type shlinkServer struct {
	*remoteClient
	// api is settled by the first request. Shlink has had version 3 since 3.3.
	api string
}

// shlinkLink is a link of any version. A nil field is one that the version lacks.
type shlinkLink struct {
	shlink.ShortURL
	VisitsSummary    *shlink.VisitsSummary `json:"visitsSummary"`
	ForwardQuery     *bool                 `json:"forwardQuery"`
	HasRedirectRules *bool                 `json:"hasRedirectRules"`
	// These two went in 4.0, which brought rules. HasRedirectRules came in 4.3.
	VisitsCount    *int64            `json:"visitsCount"`
	DeviceLongURLs map[string]string `json:"deviceLongUrls"`
}

type shlinkList struct {
	ShortURLs struct {
		Data       []json.RawMessage
		Pagination struct{ TotalItems scalar }
	}
}

func (s *shlinkServer) list(order string) listing {
	return func(ctx context.Context, pages, _ int) (remotePage, error) {
		parameters := neturl.Values{"page": {strconv.Itoa(pages + 1)}, "itemsPerPage": {"500"}, "orderBy": {order}}
		answer, err := getRemote[shlinkList](ctx, s.remoteClient, s.api+"/short-urls", parameters)
		if errors.Is(err, errNoSuchPath) && !s.found {
			s.api = "/rest/v2"
			answer, err = getRemote[shlinkList](ctx, s.remoteClient, s.api+"/short-urls", parameters)
		}
		if err != nil {
			return remotePage{}, err
		}
		return s.pageOf(readLinks(answer.ShortURLs.Data, s.read), answer.ShortURLs.Pagination.TotalItems)
	}
}

func (s *shlinkServer) read(given *shlinkLink, l *remoteLink) {
	l.Code, l.URL, l.Title, l.Tags = given.ShortCode, given.LongURL, *cmp.Or(given.Title, new(string)), given.Tags
	l.setDomain(given.Domain, given.ShortURL.ShortURL)
	l.CreatedAt, l.StartsAt, l.ExpiresAt = (*time.Time)(&given.DateCreated), (*time.Time)(given.Meta.ValidSince), (*time.Time)(given.Meta.ValidUntil)
	// Before there was a choice, Shlink always passed the query on.
	l.ForwardQuery = given.ForwardQuery == nil || *given.ForwardQuery

	all := *cmp.Or(given.VisitsCount, new(int64))
	visits := cmp.Or(given.VisitsSummary, &shlink.VisitsSummary{Total: all, NonBots: all})
	l.Clicks = visits.NonBots
	if limit := given.Meta.MaxVisits; limit != nil {
		// Robots use up a limit in Shlink.
		l.setLimit(*limit, visits.Total)
	}

	for _, device := range slices.Sorted(maps.Keys(given.DeviceLongURLs)) {
		if target := given.DeviceLongURLs[device]; target != "" {
			l.addRule("the target for "+strconv.Quote(device), shlink.Rule{LongURL: target, Conditions: []shlink.Condition{{Type: shlink.Device, MatchValue: &device}}})
		}
	}
	mayHaveRules := given.VisitsCount == nil && given.DeviceLongURLs == nil
	if *cmp.Or(given.HasRedirectRules, &mayHaveRules) {
		l.complete = func(ctx context.Context) error { return s.getRules(ctx, given, l) }
	}
}

func (l *remoteLink) setLimit(limit, used int64) {
	if limit < 1 {
		l.restrict(fmt.Sprintf("a limit of %d visits", limit))
		return
	}
	if l.MaxClicks, l.SpentClicks = &limit, min(used, limit); limit > manage.MaxClickLimit {
		l.MaxClicks = new(int64(manage.MaxClickLimit))
		l.note("its limit of %d visits is lowered to %d", limit, *l.MaxClicks)
	}
}

func (s *shlinkServer) getRules(ctx context.Context, given *shlinkLink, l *remoteLink) error {
	parameters := neturl.Values{}
	if given.Domain != nil {
		parameters.Set("domain", *given.Domain)
	}
	list, err := getRemote[shlink.RuleList](ctx, s.remoteClient, s.api+"/short-urls/"+given.ShortCode+"/redirect-rules", parameters)
	switch {
	case errors.Is(err, errNoSuchPath) || (err == nil && list.RedirectRules == nil):
		l.fault = "Shlink does not give its redirect rules, so it is left out; it may have just been deleted"
	case err != nil:
		return fmt.Errorf("the rules of %.200s: %w", l.id, err)
	}
	slices.SortStableFunc(list.RedirectRules, func(a, b shlink.Rule) int { return cmp.Compare(a.Priority, b.Priority) })
	for i, rule := range list.RedirectRules {
		// One without conditions never matches.
		if len(rule.Conditions) > 0 {
			l.addRule(fmt.Sprint("rule ", i+1), rule)
		}
	}
	return nil
}

// chosenByVisitor has the conditions that anyone can meet or avoid, so that they keep nobody out.
var chosenByVisitor = []shlink.ConditionType{shlink.Device, shlink.Language, "browser", shlink.QueryValue, shlink.QueryAnyValue, shlink.QueryValueless}

// addRule leaves the rule's target for the server to judge, which knows its schemes and its blocklist.
func (l *remoteLink) addRule(name string, given shlink.Rule) {
	rule, err := shlink.ToRule(given)
	if err == nil {
		_, err = routing.Parse(append(l.Rules, rule), func(_, target string) (string, error) { return target, nil })
	}
	if err == nil {
		l.Rules = append(l.Rules, rule)
		return
	}
	if e, ok := errors.AsType[*link.Error](err); ok {
		err = errors.New(e.Detail)
	}
	l.note("%.60s, to %.200q, is left out: %v", name, given.LongURL, err)
	if slices.ContainsFunc(given.Conditions, func(c shlink.Condition) bool { return !slices.Contains(chosenByVisitor, c.Type) }) {
		l.restrict("a rule that may keep visitors out")
	}
}
