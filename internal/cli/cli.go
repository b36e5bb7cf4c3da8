// Package cli is the command line. `hop serve` runs the server, and the other
// commands are clients of its HTTP API.
package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"unicode"

	"github.com/alecthomas/kong"

	"hop/internal/datadir"
	"hop/internal/server"
)

// Exit statuses.
const (
	exitFailed = 1
	exitUsage  = 2
)

type commands struct {
	Serve   serveCommand   `cmd:"" help:"Run the server."`
	Add     addCommand     `cmd:"" help:"Shorten a URL and print the short link."`
	Stats   statsCommand   `cmd:"" help:"Show the clicks of a link, or of all links."`
	Version versionCommand `cmd:"" help:"Print hop's version."`
}

// Main runs the process's command line and returns its exit status.
func Main() int {
	// Compose files and unit files often set a variable to nothing to mean "unset".
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "HOP_") && value == "" {
			_ = os.Unsetenv(name)
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)

	parser := kong.Must(&commands{},
		kong.Name("hop"), kong.Description("hop turns long URLs into short links that work for good."),
		kong.Vars{"data": string(datadir.Default())},
		kong.BindTo(ctx, (*context.Context)(nil)), kong.BindTo(os.Stdout, (*io.Writer)(nil)),
		kong.PostBuild(nameVariables), kong.ConfigureHelp(kong.HelpOptions{Compact: true}))
	args := os.Args[1:]
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "hop: %s; see hop --help\n", printable(err.Error()))
		return exitUsage
	}
	if err := command.Run(); err != nil {
		fmt.Fprintf(os.Stderr, "hop: %s\n", printable(err.Error()))
		return exitFailed
	}
	return 0
}

// nameVariables gives each of the server's flags its environment variable.
func nameVariables(parser *kong.Kong) error {
	for _, command := range parser.Model.Children {
		for _, flag := range command.Flags {
			if command.Name == "serve" {
				flag.Envs = []string{"HOP_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))}
				flag.Tag.Envs = flag.Envs
			}
		}
	}
	return nil
}

// printable keeps text from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

type serveCommand struct{ server.Settings }

func (*serveCommand) Help() string {
	return "HOP_ADMIN_KEY sets the administrator's API key. Without it, the first start makes one and keeps it in the data folder."
}

func (c *serveCommand) Run(ctx context.Context, out io.Writer) error {
	c.AdminKey = strings.TrimSpace(os.Getenv("HOP_ADMIN_KEY"))
	return server.Run(ctx, c.Settings, version(), out)
}

type versionCommand struct{}

func (versionCommand) Run(out io.Writer) error {
	_, err := fmt.Fprintln(out, "hop", version())
	return err
}

// version is what the go command recorded: a tag, or a commit.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return "devel"
}
