package rest

import (
	"cmp"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"

	"hop/internal/manage"
	"hop/internal/shlink"
)

type visit struct {
	Date shlink.Time `json:"date"`
	// Referer is only a host, and UserAgent only the names of a browser and a system.
	Referer      string    `json:"referer"`
	UserAgent    string    `json:"userAgent"`
	PotentialBot bool      `json:"potentialBot"`
	VisitedURL   string    `json:"visitedUrl"`
	Location     *location `json:"visitLocation"`
}

type location struct {
	CountryCode string `json:"countryCode"`
	CountryName string `json:"countryName"`
	CityName    string `json:"cityName"`
	// Clients expect the rest, which hop does not know.
	RegionName string  `json:"regionName"`
	Timezone   string  `json:"timezone"`
	Latitude   float64 `json:"latitude"`
	Longitude  float64 `json:"longitude"`
	IsEmpty    bool    `json:"isEmpty"`
}

func visitOf(_ int, c manage.LoggedClick) visit {
	v := visit{shlink.Time(c.Time), c.Referrer, strings.TrimSpace(c.Browser + " " + c.System), c.Bot, c.ShortURL, nil}
	if region, err := language.ParseRegion(c.Country); err == nil {
		v.Location = &location{CountryCode: c.Country, CountryName: display.English.Regions().Name(region), CityName: c.City}
	}
	return v
}

func summaryOf(t manage.Tally) shlink.VisitsSummary {
	return shlink.VisitsSummary{Total: t.People + t.Bots, NonBots: t.People, Bots: t.Bots}
}

func (s *server) linkVisits(c *call) error {
	return replyVisits(c, func(q manage.VisitQuery) (manage.Counted[manage.LoggedClick], error) {
		return s.service.LinkVisits(c.Context(), c.actor, s.ref(c), q)
	})
}

// groupVisits lists the visits of the tag or domain in the path, or else all.
func (s *server) groupVisits(c *call) error {
	host := s.host(cmp.Or(c.PathValue("domain"), c.params.Get("domain")))
	return replyVisits(c, func(q manage.VisitQuery) (manage.Counted[manage.LoggedClick], error) {
		return s.service.GroupVisits(c.Context(), c.actor, c.PathValue("tag"), host, q)
	})
}

func replyVisits(c *call, find func(manage.VisitQuery) (manage.Counted[manage.LoggedClick], error)) error {
	dates, datesErr := c.dates()
	span, err := c.span(manage.MaxSpan, manage.MaxSpan)
	if err = cmp.Or(datesErr, err); err != nil {
		return err
	}
	found, err := find(manage.VisitQuery{Dates: dates, HideBots: c.params.Flag("excludeBots"), Span: span})
	if err != nil {
		return err
	}
	return reply(c, struct {
		Visits shlink.Page[visit] `json:"visits"`
	}{pageOf(found, span, visitOf)})
}

func (s *server) overview(c *call) error {
	tally, err := s.service.WorkspaceTally(c.Context(), c.actor)
	if err != nil {
		return err
	}
	unknown, err := s.service.UnknownTally(c.Context(), c.actor)
	if err != nil {
		return err
	}
	var body struct {
		Visits struct {
			NonOrphan shlink.VisitsSummary `json:"nonOrphanVisits"`
			Orphan    shlink.VisitsSummary `json:"orphanVisits"`
		} `json:"visits"`
	}
	body.Visits.NonOrphan, body.Visits.Orphan = summaryOf(tally), summaryOf(unknown)
	return reply(c, body)
}
