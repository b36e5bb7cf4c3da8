package manage

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"hop/internal/link"
	"hop/internal/rules"
	"hop/internal/visitor"
)

// Visit describes a visitor. Every field may be empty.
type Visit struct {
	UserAgent string     `json:"userAgent,omitempty" doc:"Gives the system and the device and, with the address, the variant of a split."`
	Address   string     `json:"address,omitempty" doc:"An IP address, which gives the country."`
	System    string     `json:"system,omitempty" doc:"Such as iOS, instead of what the user agent says."`
	Device    string     `json:"device,omitempty" doc:"mobile, tablet or desktop, instead of what the user agent says."`
	Country   string     `json:"country,omitempty" doc:"Such as DE, instead of what the address says."`
	Language  string     `json:"language,omitempty" doc:"An Accept-Language header, such as de-AT,en;q=0.8."`
	Path      string     `json:"path,omitempty" doc:"What follows the link's name, such as /a/b."`
	Query     string     `json:"query,omitempty" doc:"Such as src=mail."`
	Time      *time.Time `json:"time,omitempty" doc:"The default is now."`
}

// Landing is where a visitor would go, and why.
type Landing struct {
	URL     string     `json:"url,omitempty" doc:"Absent if the visitor would get a page that says no."`
	State   link.State `json:"state" doc:"The link's state at that time."`
	Rule    string     `json:"rule,omitempty" doc:"A rule's name, default or fallback."`
	Variant string     `json:"variant,omitempty"`
	Reasons []string   `json:"reasons" nullable:"false" doc:"Each step, in words."`
}

// DryRun says where a visitor would land. It counts no click.
func (s *Service) DryRun(ctx context.Context, actor Actor, ref Ref, described Visit) (*Landing, error) {
	l, err := s.read(ctx, actor, ref)
	if err != nil {
		return nil, err
	}
	v, err := s.visitor(described)
	if err != nil {
		return nil, err
	}
	x, found := l.Has(), s.Screen.Link(&l.Route)
	landing := &Landing{State: l.State(v.Now).With(found)}
	say := func(when bool, format string, args ...any) bool {
		if when {
			landing.Reasons = append(landing.Reasons, fmt.Sprintf(format, args...))
		}
		return when
	}
	var path []byte
	if rest := strings.TrimPrefix(described.Path, "/"); len(link.TrimPasted(link.AppendUnescaped(nil, []byte(rest)))) > 0 {
		path = []byte("/" + rest)
	}
	ended := landing.State == link.Expired || landing.State == link.Exhausted
	switch {
	case say(len(path) > 0 && (!x.ForwardPath || rules.Climbs(path)), "The link does not forward this path, so the visitor gets 404."):
		return landing, nil
	case say(ended && x.FallbackURL != "", "The link is %s, so its fallback URL takes the visitor.", landing.State):
		landing.URL, landing.Rule = x.FallbackURL, rules.Fallback
		return landing, nil
	case say(landing.State != link.Active, "The link is %s.", landing.State):
		return landing, nil
	case say(rules.TooLong(x, path, v.Query), "The path and query are more than can be forwarded, so the visitor gets 414."):
		return landing, nil
	}
	for i, r := range x.Rules {
		unmet := rules.Unmet(x.Rules, i, v)
		if say(unmet == "", "Rule %q matches.", r.Name) {
			break
		}
		say(true, "Rule %q does not match: %s.", r.Name, whyNot(unmet, &r, v))
	}
	choice := rules.Choose(&l.Route, v)
	landing.URL, landing.Rule, landing.Variant = rules.Forward(x, choice.Target, path, v.Query), choice.Rule, choice.Variant
	say(choice.Rule == "" || choice.Rule == rules.Default, "The link's own target takes the visitor.")
	say(choice.Variant != "", "This address and user agent get variant %q.", choice.Variant)
	say(landing.URL != choice.Target, "The visitor's path or query is forwarded.")
	if further := s.Screen.Forwarded(choice.Target, landing.URL); further.Verdict != "" {
		found = further
	}
	if say(found.Verdict == link.Block, "The URL that this makes is blocked.") {
		return &Landing{State: link.Blocked, Reasons: landing.Reasons}, nil
	}
	if say(l.MaxClicks > 0 && described.UserAgent != "" && agentOf(described).Robot, "A click limit lets no robot through.") {
		return &Landing{State: landing.State, Reasons: landing.Reasons}, nil
	}
	say(found.Verdict == link.Warn, "A warning comes first.")
	say(x.Password != "", "The visitor has to give the password.")
	say(l.MaxClicks > 0, "The visit takes one of the %d clicks that are left.", l.MaxClicks-l.SpentClicks)
	return landing, nil
}

func whyNot(field string, r *link.Rule, v *rules.Visitor) string {
	notAmong := func(what, value string, wanted []string) string {
		return fmt.Sprintf("the %s is %s, and not %s", what, cmp.Or(value, "unknown"), strings.Join(wanted, " or "))
	}
	switch field {
	case "systems":
		return notAmong("system", v.System, r.Systems)
	case "devices":
		return notAmong("device", v.Device, r.Devices)
	case "countries":
		return notAmong("country", v.Country, r.Countries)
	case "languages":
		return "the visitor does not accept " + strings.Join(r.Languages, " or ") + ", or prefers another rule's language"
	case "query":
		return "the query does not have " + strings.Join(r.Query, " and ")
	case "from":
		return "it starts at " + r.From.Format(time.RFC3339)
	}
	return "it ended at " + r.Until.Format(time.RFC3339)
}

func agentOf(d Visit) visitor.Agent {
	return visitor.ParseAgent(d.UserAgent[:min(len(d.UserAgent), visitor.MaxAgent)])
}

func (s *Service) visitor(d Visit) (*rules.Visitor, error) {
	now, err := link.ParseTime("time", d.Time)
	v := &rules.Visitor{
		Languages: []byte(d.Language), Query: []byte(strings.TrimPrefix(d.Query, "?")), Agent: []byte(d.UserAgent), Now: cmp.Or(now, link.Now()),
	}
	if d.Address != "" {
		address, bad := netip.ParseAddr(d.Address)
		if v.Address = address.Unmap().WithZone(""); bad != nil {
			err = link.Errorf(link.Invalid, "address", "%.64q is not an IP address", d.Address)
		}
	}
	given := func(field, typed string, spell rules.Spelling, derived string) string {
		if typed != "" && spell(typed) == "" {
			err = link.Errorf(link.Invalid, field, "%.64q is not a %s that rules know; see /v1/docs", typed, field)
		}
		return cmp.Or(spell(typed), derived)
	}
	if strings.ContainsAny(d.Path, "?#") {
		err = link.Errorf(link.Invalid, "path", "a path has no ? or #; give the query in query")
	}
	agent := agentOf(d)
	v.System, v.Device = given("system", d.System, rules.Systems, agent.System), given("device", d.Device, rules.Devices, agent.Device)
	v.Country = given("country", d.Country, rules.Countries, s.Atlas.Find(v.Address, nil).Country)
	return v, err
}
