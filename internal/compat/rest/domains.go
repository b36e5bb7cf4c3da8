package rest

import (
	"cmp"
	"strings"

	"hop/internal/link"
	"hop/internal/manage"
)

// defaultDomain stands for the default domain's host.
const defaultDomain = "DEFAULT"

// host returns a domain as package manage takes it.
func (s *server) host(domain string) string {
	if domain == defaultDomain {
		return s.service.Domains.Latest().Default().Host
	}
	return domain
}

// authorityOf returns the host and port of a base URL or a short URL.
func authorityOf(url string) string {
	_, rest, _ := strings.Cut(url, "://")
	authority, _, _ := strings.Cut(rest, "/")
	return authority
}

type redirects struct {
	BaseURL         *string `json:"baseUrlRedirect"`
	Regular404      *string `json:"regular404Redirect"`
	InvalidShortURL *string `json:"invalidShortUrlRedirect"`
}

func redirectsOf(d *manage.Domain) redirects {
	return redirects{orNull(d.RootURL), orNull(d.NotFoundURL), orNull(d.NotFoundURL)}
}

type domain struct {
	Domain    string    `json:"domain"`
	IsDefault bool      `json:"isDefault"`
	Redirects redirects `json:"redirects"`
}

func (s *server) listDomains(c *call) error {
	found, err := s.service.ListDomains(c.Context(), c.actor)
	if err != nil {
		return err
	}
	var body struct {
		Domains struct {
			Data []domain `json:"data"`
			// Default stays empty: no domain inherits redirects.
			Default redirects `json:"defaultRedirects"`
		} `json:"domains"`
	}
	body.Domains.Data = make([]domain, len(found.Domains))
	for i, d := range found.Domains {
		body.Domains.Data[i] = domain{authorityOf(d.BaseURL), d.Default, redirectsOf(d)}
	}
	return reply(c, body)
}

func (s *server) editDomain(c *call) error {
	body, err := decode[struct {
		Domain                                                       string
		BaseURLRedirect, Regular404Redirect, InvalidShortURLRedirect manage.Field[string]
	}](c)
	a, b := body.Regular404Redirect, body.InvalidShortURLRedirect
	switch {
	case err != nil:
		return err
	case a.Value != "" && b.Value != "" && a.Value != b.Value:
		return link.Errorf(link.Invalid, "regular404Redirect", "hop has one redirect for all that is not found; give the same URL as invalidShortUrlRedirect")
	}
	c.subject = subject{Authority: body.Domain}
	d, err := s.service.EditDomain(c.Context(), c.actor, s.host(body.Domain), manage.DomainPatch{
		RootURL: body.BaseURLRedirect, NotFoundURL: manage.Field[string]{Set: a.Set || b.Set, Value: cmp.Or(a.Value, b.Value)},
	})
	if err != nil {
		return err
	}
	return reply(c, redirectsOf(d))
}
