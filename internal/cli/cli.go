// Package cli is the command line. `hop serve` runs the server; doctor, backup,
// restore and move work on its data; and the other commands are clients of its HTTP API.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/alecthomas/kong"

	"hop/internal/datadir"
)

type commands struct {
	Serve         serveCommand         `cmd:"" help:"Run the server."`
	Add           addCommand           `cmd:"" help:"Shorten URLs and print their short links."`
	Ls            lsCommand            `cmd:"" help:"List or search links."`
	Show          showCommand          `cmd:"" help:"Show a link, and who changed it."`
	Edit          editCommand          `cmd:"" help:"Change a link's target or options."`
	Disable       disableCommand       `cmd:"" help:"Switch links off."`
	Enable        enableCommand        `cmd:"" help:"Switch links on again."`
	Rm            rmCommand            `cmd:"" help:"Delete links for good."`
	Import        importCommand        `cmd:"" help:"Bring links in from a file or another shortener."`
	Export        exportCommand        `cmd:"" help:"Write all links out, as JSON Lines or CSV."`
	Stats         statsCommand         `cmd:"" help:"Show the clicks of a link, a tag, a domain or all links."`
	Try           tryCommand           `cmd:"" help:"Say where a visitor would land, and why."`
	QR            qrCommand            `cmd:"" help:"Draw a link's QR code."`
	Tag           tagCommands          `cmd:"" help:"List, rename and remove tags."`
	Key           keyCommands          `cmd:"" help:"Make, list and revoke API keys."`
	Domain        domainCommands       `cmd:"" help:"Add, list, change and remove short domains."`
	Workspace     workspaceCommands    `cmd:"" help:"Make, list and rename workspaces."`
	ResetPassword resetPasswordCommand `cmd:"" help:"Print a link with which somebody chooses a new password."`
	Blocklist     blocklistCommands    `cmd:"" help:"Block, list and unblock hosts."`
	Feeds         feedsCommand         `cmd:"" help:"Show how the feeds of bad hosts and URLs stand."`
	Verdict       verdictCommands      `cmd:"" help:"Allow, warn of or block targets."`
	Report        reportCommands       `cmd:"" help:"Review visitors' reports of abuse."`
	Suspension    suspensionCommands   `cmd:"" help:"Take down all that a key or a workspace has made."`
	Doctor        doctorCommand        `cmd:"" help:"Say what is wrong with an installation, and how to fix it."`
	Backup        backupCommand        `cmd:"" help:"Write a verified copy of a SQLite installation to a file."`
	Restore       restoreCommand       `cmd:"" help:"Bring a backup back, or make a restored PostgreSQL database safe to use."`
	Move          moveCommand          `cmd:"" help:"Move a SQLite installation to PostgreSQL."`
	Region        regionCommands       `cmd:"" help:"Join, watch and retire regions."`
	Completion    completionCommand    `cmd:"" help:"Print the completion script for bash, zsh or fish."`
	Complete      completeCommand      `cmd:"" name:"__complete" hidden:""`
	Version       versionCommand       `cmd:"" help:"Print hop's version."`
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

	err := run(ctx, os.Args[1:])
	if err != nil {
		warn("%v", err)
	}
	return exitStatus(err)
}

func newParser(ctx context.Context, data datadir.Dir) *kong.Kong {
	return kong.Must(&commands{},
		kong.Name("hop"), kong.Description("hop turns long URLs into short links that work for good."),
		kong.Vars{"data": string(data)},
		kong.BindTo(ctx, (*context.Context)(nil)), kong.BindTo(os.Stdout, (*io.Writer)(nil)),
		kong.PostBuild(nameVariables), kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}))
}

func run(ctx context.Context, args []string) error {
	if len(args) == 0 {
		args = []string{"--help"}
	}
	if err := checkUTF8("the command line", strings.Join(args, " ")); err != nil {
		return err
	}
	command, err := newParser(ctx, datadir.Default()).Parse(args)
	if err != nil {
		name := "hop"
		if e, ok := errors.AsType[*kong.ParseError](err); ok && e.Context.Selected() != nil {
			name = e.Context.Selected().FullPath()
		}
		return failf(exitUsage, "%w; see %s --help", err, name)
	}
	// A command gets a session if it, or its group, embeds sessionFlags.
	for node := command.Selected(); node != nil; node = node.Parent {
		if flags, ok := node.Target.Addr().Interface().(opener); ok {
			s, err := flags.open(ctx)
			if err != nil {
				return err
			}
			command.Bind(s)
		}
	}
	return command.Run()
}

// checkUTF8 refuses broken bytes. The parser and JSON would replace them, and a
// link would lead elsewhere or have another password.
func checkUTF8(what, text string) error {
	if !utf8.ValidString(text) {
		return failf(exitUsage, "%s is not valid UTF-8; check your terminal's encoding", what)
	}
	return nil
}

// examples lays out command lines for a command's help.
func examples(lines ...string) string {
	return "Examples:\n\n    " + strings.Join(lines, "\n    ")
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
