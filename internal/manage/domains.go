package manage

import (
	"context"
	"strings"
	"time"

	"hop/internal/click"
	"hop/internal/link"
)

// MaxDomains is how many domains an installation can have, removed ones included.
const MaxDomains = 10_000

// NewDomain is a request for a short domain.
type NewDomain struct {
	Host        string `json:"host" doc:"A host, which gets https://, or a whole base URL such as https://example.com/go/." example:"go.example.com"`
	Workspace   string `json:"workspace,omitempty" doc:"The id of the only workspace that can make links on it. Without one, all can."`
	RootURL     string `json:"rootUrl,omitempty" doc:"Where the bare domain leads."`
	NotFoundURL string `json:"notFoundUrl,omitempty" doc:"Where unknown names lead."`
}

// DomainPatch is a change to a domain.
type DomainPatch struct {
	BaseURL     Field[string] `json:"baseUrl,omitzero" doc:"Another scheme, port or path for the same host."`
	Workspace   Field[string] `json:"workspace,omitzero" doc:"Links that other workspaces have made stay theirs."`
	RootURL     Field[string] `json:"rootUrl,omitzero"`
	NotFoundURL Field[string] `json:"notFoundUrl,omitzero"`
}

// Domain is a short domain.
type Domain struct {
	Host        string `json:"host"`
	BaseURL     string `json:"baseUrl" doc:"The start of its short URLs."`
	Default     bool   `json:"default"`
	Workspace   string `json:"workspace,omitempty" doc:"Absent if it is shared."`
	RootURL     string `json:"rootUrl,omitempty"`
	NotFoundURL string `json:"notFoundUrl,omitempty"`
}

// DomainList is all domains that an actor can use.
type DomainList struct {
	Domains []*Domain `json:"domains" nullable:"false"`
}

func viewDomain(d *link.Domain) *Domain {
	view := &Domain{Host: d.Host, BaseURL: d.URL, Default: d.ID == link.DefaultDomain, RootURL: d.RootURL, NotFoundURL: d.NotFoundURL}
	if d.Workspace != 0 {
		view.Workspace = formatID(d.Workspace)
	}
	return view
}

// ListDomains returns the domains that the actor can make links on, and all to
// the installation's administrator.
func (s *Service) ListDomains(ctx context.Context, actor Actor) (*DomainList, error) {
	if err := actor.Need(Read); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	err := s.Domains.Refresh(ctx)
	list := &DomainList{[]*Domain{}}
	for _, d := range s.Domains.Latest().All {
		if d.OpenTo(actor.Workspace) || (!d.Removed && actor.Can(Installation)) {
			list.Domains = append(list.Domains, viewDomain(d))
		}
	}
	return list, err
}

// AddDomain adds a domain, or brings a removed one back with its links.
func (s *Service) AddDomain(ctx context.Context, actor Actor, request NewDomain) (*Domain, error) {
	if err := actor.Need(Installation); err != nil {
		return nil, err
	}
	base, err := ParseBase("host", request.Host)
	if err != nil {
		return nil, err
	}
	p := DomainPatch{Set(base.URL), Set(request.Workspace), Set(request.RootURL), Set(request.NotFoundURL)}
	return s.changeDomain(ctx, actor, base.Host, p, func(d *link.Domain, freshID link.ID) error {
		switch {
		case d.ID != 0 && !d.Removed:
			return link.Errorf(link.Conflict, "host", "%s is a short domain already; edit it instead", base.Host)
		case d.ID == 0 && len(s.Domains.Latest().All) >= MaxDomains:
			return link.Errorf(link.Invalid, "host", "an installation has at most %d domains", MaxDomains)
		case d.ID == 0:
			d.ID = freshID
		}
		d.Removed = false
		return nil
	})
}

// EditDomain changes a domain.
func (s *Service) EditDomain(ctx context.Context, actor Actor, host string, p DomainPatch) (*Domain, error) {
	if err := actor.Need(Installation); err != nil {
		return nil, err
	}
	return s.changeDomain(ctx, actor, hostOf(host), p, func(d *link.Domain, _ link.ID) error {
		switch {
		case d.ID == 0 || d.Removed:
			return noDomain(link.NotFound, host)
		case d.ID == link.DefaultDomain && p.BaseURL.Set:
			return link.Errorf(link.Invalid, "baseUrl", "the default domain's base URL is the server's setting --base-url")
		}
		return nil
	})
}

// RemoveDomain makes a domain answer 410. Its links are kept.
func (s *Service) RemoveDomain(ctx context.Context, actor Actor, host string) error {
	if err := actor.Need(Installation); err != nil {
		return err
	}
	_, err := s.changeDomain(ctx, actor, hostOf(host), DomainPatch{}, func(d *link.Domain, _ link.ID) error {
		switch d.ID {
		case 0:
			return noDomain(link.NotFound, host)
		case link.DefaultDomain:
			return link.Errorf(link.Invalid, "host", "the default domain cannot be removed; change it with the server's setting --base-url")
		}
		d.Removed = true
		return nil
	})
	return err
}

// changeDomain stores a domain as first prepare, and then p, leave it.
func (s *Service) changeDomain(ctx context.Context, actor Actor, host string, p DomainPatch, prepare func(d *link.Domain, freshID link.ID) error) (*Domain, error) {
	err := s.write(ctx, actor, 1, func(ctx context.Context) error {
		// The checks for loops must know of other nodes' changes.
		if err := s.Domains.Refresh(ctx); err != nil {
			return err
		}
		patch, err := s.parseDomainPatch(ctx, host, p)
		if err != nil {
			return err
		}
		id, err := s.Minter.ID(ctx)
		if err != nil {
			return err
		}
		change := func(d *link.Domain) error {
			defer patch(d)
			return prepare(d, id)
		}
		if err := s.forgetUnknownNames(ctx, host, change); err != nil {
			return err
		}
		stored := host
		if host == s.Domains.Latest().Default().Host {
			stored = ""
		}
		if err := s.Store.ChangeDomain(ctx, stored, change); err != nil {
			return err
		}
		return s.Domains.Refresh(ctx)
	})
	if err != nil {
		return nil, err
	}
	// Until then another node would take a new host for the default domain.
	time.Sleep(s.Settle)
	return viewDomain(s.Domains.Latest().Named(host)), nil
}

// forgetUnknownNames comes before a change that may give a domain a new owner, who
// would see them. They are often misspellings of other workspaces' links.
func (s *Service) forgetUnknownNames(ctx context.Context, host string, change func(*link.Domain) error) error {
	old := s.Domains.Latest().Named(host)
	if old == nil {
		return nil
	}
	changed := *old
	if err := change(&changed); err != nil || changed.Workspace == 0 || changed.Workspace == old.Workspace {
		return err
	}
	return s.inEachLedger(func(clicks *click.Ledger) error { return clicks.EraseUnknown(ctx, old.ID) })
}

func (s *Service) parseDomainPatch(ctx context.Context, host string, p DomainPatch) (apply func(*link.Domain), err error) {
	var want link.Domain
	if want.Base = s.baseOf(host); p.BaseURL.Set {
		if want.Base, err = ParseBase("baseUrl", p.BaseURL.Value); err == nil && want.Host != host {
			err = link.Errorf(link.Invalid, "baseUrl", "a domain's host never changes; add %s as another domain", want.Host)
		}
	}
	if err == nil && p.Workspace.Value != "" {
		w, findErr := s.findWorkspace(ctx, p.Workspace.Value, link.Invalid)
		want.Workspace, err = w.ID, findErr
	}
	if err == nil {
		want.RootURL, err = s.parseFallback("rootUrl", p.RootURL.Value, want.Base)
	}
	if err == nil {
		want.NotFoundURL, err = s.parseFallback("notFoundUrl", p.NotFoundURL.Value, want.Base)
	}
	apply = func(d *link.Domain) {
		setIf(p.BaseURL.Set, &d.Base, want.Base)
		setIf(p.Workspace.Set, &d.Workspace, want.Workspace)
		setIf(p.RootURL.Set, &d.RootURL, want.RootURL)
		setIf(p.NotFoundURL.Set, &d.NotFoundURL, want.NotFoundURL)
	}
	if err == nil && p.BaseURL.Set {
		err = s.checkNewBase(want.Base, apply)
	}
	return apply, err
}

// checkNewBase is parseFallback from the other side: it refuses a base that holds
// a place where a domain sends visitors. apply makes the change to base's own domain.
func (s *Service) checkNewBase(base link.Base, apply func(*link.Domain)) error {
	for _, d := range s.Domains.Latest().All {
		if d.Host == base.Host {
			d = new(*d)
			apply(d)
		}
		if fallback := d.SendsTo(base); fallback != "" {
			return link.Errorf(link.Invalid, "", "%s sends visitors to %.200s, which would be on a short domain and could send them round in a loop; change its rootUrl or notFoundUrl first", d.Host, fallback)
		}
	}
	return nil
}

func setIf[T any](set bool, field *T, value T) {
	if set {
		*field = value
	}
}

// baseOf returns the zero Base for an unknown host.
func (s *Service) baseOf(host string) link.Base {
	if d := s.Domains.Latest().Named(host); d != nil {
		return d.Base
	}
	return link.Base{}
}

// parseFallback checks where a domain with the given base sends visitors who
// have no link. A short domain's own addresses could send them straight back.
func (s *Service) parseFallback(field, raw string, own link.Base) (string, error) {
	if raw == "" {
		return "", nil
	}
	target, err := s.parseTarget(field, raw)
	if err != nil {
		return "", err
	}
	if own.Holds(target) || s.baseOf(strings.TrimSuffix(target.Host, ".")).Holds(target) {
		return "", link.Errorf(link.Invalid, field, "this is on a short domain, and could send visitors round in a loop; give the page itself")
	}
	return target.URL, nil
}
