package mcp

import (
	"bytes"
	"context"
	"errors"
	"log"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"hop/internal/link"
	"hop/internal/manage"
)

func TestServersFaultsAreLoggedAndNotShown(t *testing.T) {
	const cause = "the disk is on fire"
	defer log.SetOutput(log.Writer())
	for name, fail := range map[string]func() error{
		"error": func() error { return errors.New(cause) },
		"panic": func() error { panic(cause) },
		"outage": func() error {
			return &link.Error{Kind: link.Unavailable, Detail: "try again", Cause: errors.New(cause)}
		},
	} {
		t.Run(name, func(t *testing.T) {
			var logged bytes.Buffer
			log.SetOutput(&logged)
			server := sdk.NewServer(&sdk.Implementation{Name: "hop"}, nil)
			add(server, tool{name: name}, func(context.Context, manage.Actor, LinkRef) (*manage.Link, error) { return nil, fail() })
			near, far := sdk.NewInMemoryTransports()
			if _, err := server.Connect(t.Context(), far, nil); err != nil {
				t.Fatal(err)
			}
			session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), near, nil)
			if err != nil {
				t.Fatal(err)
			}
			defer session.Close()
			result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: name, Arguments: LinkRef{Code: "a"}})
			if err != nil {
				t.Fatal(err)
			}
			if text := result.Content[0].(*sdk.TextContent).Text; !result.IsError || !strings.Contains(text, "urn:hop:") || strings.Contains(text, cause) {
				t.Errorf("the agent is told: %s", text)
			}
			// Outages share one line a second.
			if name != "outage" && !strings.Contains(logged.String(), cause) {
				t.Errorf("the log has: %s", &logged)
			}
		})
	}
}
