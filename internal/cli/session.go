package cli

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"

	"hop/internal/datadir"
)

// sessionFlags holds the flags of every command that talks to a server.
type sessionFlags struct {
	JSON      bool   `help:"Print JSON. Lists have one item a line."`
	Workspace string `short:"w" env:"HOP_WORKSPACE" placeholder:"ID|NAME" help:"The workspace in which the admin key is to act."`
	Server    string `env:"HOP_URL" placeholder:"URL" help:"The server to use, with its key in HOP_KEY. The default is the one running on --data."`
	Data      string `env:"HOP_DATA" default:"${data}" type:"path" placeholder:"DIR" help:"The local server's data folder (${default})."`
}

// session is what such a command works with.
type session struct {
	*client
	printer
}

type opener interface {
	open(context.Context) (*session, error)
}

func (f sessionFlags) open(ctx context.Context) (*session, error) {
	url, key, err := f.locate()
	if err != nil {
		return nil, err
	}
	c := newClient(url, key)
	c.workspace, err = c.workspaceID(ctx, f.Workspace)
	return &session{c, newPrinter(os.Stdout, f.JSON)}, err
}

// locate never gives the local admin key to a server that was named by URL.
func (f sessionFlags) locate() (url, key string, err error) {
	key = strings.TrimSpace(os.Getenv("HOP_KEY"))
	if url = strings.TrimRight(strings.TrimSpace(f.Server), "/"); url != "" {
		if !strings.HasPrefix(url, "http://") && !strings.HasPrefix(url, "https://") {
			err = failf(exitUsage, "the server's URL, %q, must start with https:// or http://", f.Server)
		} else if key == "" {
			err = failf(exitNotAllowed, "set HOP_KEY to an API key for %s", url)
		}
		return url, key, err
	}
	dir := datadir.Dir(f.Data)
	if url, err = dir.Address(); err != nil {
		return "", "", &failure{err, exitUnavailable}
	}
	if key = cmp.Or(key, strings.TrimSpace(os.Getenv("HOP_ADMIN_KEY"))); key == "" {
		if key, err = dir.AdminKey(); errors.Is(err, fs.ErrNotExist) {
			err = failf(exitNotAllowed, "the local server was started with HOP_ADMIN_KEY; set HOP_KEY to that key")
		}
	}
	return url, key, err
}
