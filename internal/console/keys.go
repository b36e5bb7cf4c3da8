package console

import (
	"cmp"
	"net/url"

	"hop/internal/manage"
)

func showKeys(c *call) error {
	if c.Fault == nil {
		c.form = url.Values{"scopes": {string(manage.Read), string(manage.Write)}}
	}
	return show[*manage.KeyPage](c, "keys")(c.service.Keys(c.r.Context(), c.Actor, c.paging()))
}

func addKey(c *call) error {
	r := &reader{call: c}
	request := manage.NewKey{Name: c.Value("name"), ExpiresAt: r.time("expiresAt", c.Value("expiresAt")), RateLimit: *cmp.Or(r.number("rateLimit"), new(int64))}
	for _, scope := range c.form["scopes"] {
		request.Scopes = append(request.Scopes, manage.Scope(scope))
	}
	if r.err != nil {
		return r.err
	}
	key, err := c.service.CreateKey(c.r.Context(), c.Actor, request)
	if err != nil {
		return err
	}
	c.Secret = &secret{"Your new key", key.Key, "Copy it now. It is not shown again."}
	return errShow
}

func revokeKey(c *call) error {
	q := question{Title: "Revoke this key?", Subject: c.Value("label"), Button: "Revoke for good", Text: "Whatever uses it stops working at once. Its links stay."}
	return c.confirmed(q, func() error { return c.done("revoked", c.service.RevokeKey(c.r.Context(), c.Actor, c.Value("id"))) })
}
