package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"hop/internal/manage"
)

type keyCommands struct {
	Add    keyAddCommand    `cmd:"" help:"Make a key and print it, this once."`
	Ls     keyLsCommand     `cmd:"" help:"List the workspace's keys."`
	Revoke keyRevokeCommand `cmd:"" help:"End keys for good. Their links stay."`
	sessionFlags
}

type keyAddCommand struct {
	Name      string         `arg:"" help:"Who or what will use it. Links' histories show this."`
	Scope     []manage.Scope `short:"s" default:"read,write" placeholder:"SCOPE" suggest:"read,write,delete,admin" help:"Any of read, write, delete and admin; none implies another. The default is ${default}."`
	RateLimit int64          `placeholder:"N" help:"Creates a minute, if not the server's default."`
	Expires   moment         `placeholder:"WHEN" help:"When the key stops working: a date, a time, or a time from now such as 90d."`
}

func (*keyAddCommand) Help() string {
	return examples("hop key add newsletter", "hop key add dashboard --scope read --expires 90d --workspace Marketing")
}

func (c *keyAddCommand) Run(ctx context.Context, s *session) error {
	key, err := call[manage.Key](ctx, s.client, request{
		method: http.MethodPost, path: "/v1/keys", body: manage.NewKey{Name: c.Name, Scopes: c.Scope, RateLimit: c.RateLimit, ExpiresAt: c.Expires.time},
	})
	if err != nil {
		return err
	}
	if s.width > 0 {
		warn("keep this key now, because it cannot be shown again; its id is %s", key.ID)
	}
	return s.result(key.Key, key)
}

var keyTable = table[*manage.Key]{
	heads: []string{"ID", "KEY", "SCOPES", "RATE", "CREATED", "EXPIRES", "NAME"}, fixed: 6,
	cells: func(k *manage.Key) []string {
		scopes, rate := strings.ReplaceAll(strings.Trim(fmt.Sprint(k.Scopes), "[]"), " ", ","), "unlimited"
		if k.RateLimit > 0 {
			rate = humanize.Comma(k.RateLimit) + "/min"
		}
		return []string{k.ID, k.Hint + "…", scopes, rate, localTime(&k.CreatedAt, time.DateOnly), cmp.Or(localTime(k.ExpiresAt, exactTime), "never"), k.Name}
	},
}

type keyLsCommand struct{}

func (*keyLsCommand) Help() string { return examples("hop key ls --workspace Marketing") }

func (*keyLsCommand) Run(ctx context.Context, s *session) error {
	return listing[manage.KeyPage, *manage.Key]{
		path: "/v1/keys", items: func(p manage.KeyPage) ([]*manage.Key, manage.Next) { return p.Keys, p.Next },
	}.print(ctx, s, keyTable)
}

type keyRevokeCommand struct {
	IDs []string `arg:"" name:"id" help:"The keys' ids, as hop key ls shows them."`
}

func (*keyRevokeCommand) Help() string { return examples("hop key revoke 4112") }

func (c *keyRevokeCommand) Run(ctx context.Context, s *session) error {
	return s.removeEach(ctx, c.IDs, inTurn, "revoked", func(id string) request { return request{path: pathOf("keys", id)} })
}
