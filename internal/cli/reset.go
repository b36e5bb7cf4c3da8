package cli

import (
	"context"
	"net/http"

	"hop/internal/manage"
)

type resetPasswordCommand struct {
	Email string `arg:"" help:"The address with which they sign in to the console."`
	sessionFlags
}

func (*resetPasswordCommand) Help() string {
	return "The link works once, for 24 hours. This needs the admin key, so it also lets in an administrator who has lost their password.\n\n" +
		examples("hop reset-password admin@example.com")
}

func (c *resetPasswordCommand) Run(ctx context.Context, s *session) error {
	// A second link replaces the first, so asking again does no harm.
	pass, err := call[manage.Pass](ctx, s.client, request{
		method: http.MethodPost, path: "/v1/password-resets", body: manage.NewReset{Email: c.Email}, repeatable: true,
	})
	if err != nil {
		return err
	}
	return s.result(pass.URL, pass)
}
