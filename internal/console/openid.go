package console

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"hop/internal/link"
	"hop/internal/manage"
)

const (
	// flowCookie ties the provider's answer to the browser that asked.
	flowCookie      = "hop_oidc"
	flowLifetime    = 10 * time.Minute
	providerTimeout = 10 * time.Second
)

// OpenID names an OpenID Connect provider. Without an Issuer there is none.
type OpenID struct{ Issuer, ClientID, ClientSecret string }

// provider is discovered when it is first needed, so that hop starts while it is away.
type provider struct {
	OpenID
	callback   string
	discovered atomic.Pointer[oidc.Provider]
}

func newProvider(settings OpenID, callback string) *provider {
	if settings.Issuer == "" {
		return nil
	}
	return &provider{OpenID: settings, callback: callback}
}

func providerAway(cause error) error {
	return &link.Error{Kind: link.Unavailable, Detail: "the sign-in provider cannot be reached; try again shortly", Cause: cause}
}

func (p *provider) open(ctx context.Context) (*oidc.Provider, *oauth2.Config, error) {
	if p == nil {
		return nil, nil, link.Errorf(link.NotFound, "", "single sign-on is not set up here")
	}
	found := p.discovered.Load()
	if found == nil {
		var err error
		if found, err = oidc.NewProvider(ctx, p.Issuer); err != nil {
			return nil, nil, providerAway(err)
		}
		p.discovered.Store(found)
	}
	return found, &oauth2.Config{
		ClientID: p.ClientID, ClientSecret: p.ClientSecret, Endpoint: found.Endpoint(), RedirectURL: p.callback,
		Scopes: []string{oidc.ScopeOpenID, "email", "profile"},
	}, nil
}

func startOpenID(c *call) error {
	ctx, cancel := context.WithTimeout(c.r.Context(), providerTimeout)
	defer cancel()
	_, client, err := c.provider.open(ctx)
	if err != nil {
		return err
	}
	state, nonce, verifier := rand.Text(), rand.Text(), oauth2.GenerateVerifier()
	flow := url.Values{"state": {state}, "nonce": {nonce}, "verifier": {verifier}}
	// A cookie holds 4 KB.
	if next := c.Query.Get("next"); len(next) < 1000 {
		flow.Set("next", next)
	}
	c.setCookie(flowCookie, flow.Encode(), flowLifetime)
	return c.redirect(client.AuthCodeURL(state, oidc.Nonce(nonce), oauth2.S256ChallengeOption(verifier)))
}

func finishOpenID(c *call) error {
	flow, _ := url.ParseQuery(c.cookie(flowCookie))
	c.setCookie(flowCookie, "", -time.Second)
	if flow.Get("state") == "" || flow.Get("state") != c.Query.Get("state") {
		return link.Errorf(link.Invalid, "", "this sign-in was not started here, or took too long; start again")
	}
	if c.Query.Has("error") {
		return link.Errorf(link.Forbidden, "", "the provider has not signed you in")
	}
	ctx, cancel := context.WithTimeout(c.r.Context(), providerTimeout)
	defer cancel()
	identity, err := c.provider.identify(ctx, c.Query.Get("code"), flow)
	if link.KindOf(err) == "" && err != nil {
		slog.Warn("a sign-in by OpenID Connect failed", "error", err)
		err = link.Errorf(link.Forbidden, "", "the provider's answer could not be verified; the server's log has the cause")
	}
	if err != nil {
		return err
	}
	return c.enter(flow.Get("next"))(c.service.SignInAs(ctx, identity))
}

func (p *provider) identify(ctx context.Context, code string, flow url.Values) (id manage.Identity, err error) {
	found, client, err := p.open(ctx)
	if err != nil {
		return id, err
	}
	token, err := client.Exchange(ctx, code, oauth2.VerifierOption(flow.Get("verifier")))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.Response.StatusCode < http.StatusInternalServerError {
		return id, err
	} else if err != nil {
		return id, providerAway(err)
	}
	raw, _ := token.Extra("id_token").(string)
	verified, err := found.Verifier(&oidc.Config{ClientID: p.ClientID}).Verify(ctx, raw)
	if err != nil {
		return id, err
	}
	if verified.Nonce != flow.Get("nonce") {
		return id, link.Errorf(link.Forbidden, "", "the provider's answer belongs to another sign-in; start again")
	}
	var claims struct {
		Email, Name   string
		EmailVerified bool `json:"email_verified"`
	}
	// Some providers give the address only on request, or its flag as text.
	if verified.Claims(&claims) != nil || claims.Email == "" {
		info, err := found.UserInfo(ctx, oauth2.StaticTokenSource(token))
		if err != nil {
			return id, err
		}
		_ = info.Claims(&claims) // for the name, which one can do without
		claims.Email, claims.EmailVerified = info.Email, info.EmailVerified && info.Subject == verified.Subject
	}
	return manage.Identity{Issuer: p.Issuer, Subject: verified.Subject, Email: claims.Email, Name: claims.Name, EmailVerified: claims.EmailVerified}, nil
}
