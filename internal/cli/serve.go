package cli

import (
	"context"
	"io"
	"os"
	"strings"

	"github.com/alecthomas/kong"

	"hop/internal/server"
)

// nameVariables gives each of the server's flags its environment variable, also where doctor takes it.
func nameVariables(parser *kong.Kong) error {
	for _, command := range parser.Model.Children {
		for _, flag := range command.Flags {
			if command.Name == "serve" || (command.Name == "doctor" && !flag.Tag.Has("own")) {
				flag.Envs = []string{"HOP_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))}
				flag.Tag.Envs = flag.Envs
			}
		}
	}
	return nil
}

type serveCommand struct{ server.Settings }

func (*serveCommand) Help() string {
	return "HOP_ADMIN_KEY sets the administrator's API key. Without it, the first start makes one and keeps it in the data folder.\n\n" +
		"HOP_SAFE_BROWSING_KEY turns on screening by Google Safe Browsing. HOP_CLASSIFIER_KEY is the key for --classifier.\n\n" +
		"HOP_OIDC_SECRET is the client secret for --oidc-issuer.\n\n" +
		examples("hop serve", "hop serve --listen :8080 --base-url https://go.example.com")
}

func (c *serveCommand) Run(ctx context.Context, out io.Writer) error {
	return server.Run(ctx, withKeys(c.Settings), version(), out)
}

// withKeys adds the settings that are no flags.
func withKeys(s server.Settings) server.Settings {
	s.AdminKey = strings.TrimSpace(os.Getenv("HOP_ADMIN_KEY"))
	s.ClassifierKey = strings.TrimSpace(os.Getenv("HOP_CLASSIFIER_KEY"))
	s.SafeBrowsingKey = strings.TrimSpace(os.Getenv("HOP_SAFE_BROWSING_KEY"))
	s.OIDCSecret = strings.TrimSpace(os.Getenv("HOP_OIDC_SECRET"))
	return s
}
