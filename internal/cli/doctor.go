package cli

import (
	"context"
	"fmt"
	"os"
	"time"

	"hop/internal/doctor"
	"hop/internal/server"
)

// doctorCommand's own flags have no environment variable.
type doctorCommand struct {
	JSON    bool          `own:"" help:"Print JSON, one finding a line."`
	Timeout time.Duration `own:"" default:"10s" help:"How long each check may take."`
	server.Settings
}

func (*doctorCommand) Help() string {
	return "Run it as the server's user, with the server's flags and HOP_ variables. It changes nothing, and the server may be running or not. " +
		"The exit status is 1 if there is a problem, and 0 if there are only warnings.\n\n" +
		examples("hop doctor", "hop doctor --data /var/lib/hop --backup-dir /mnt/backups --json")
}

func (c *doctorCommand) Run(ctx context.Context) error {
	if c.Timeout <= 0 {
		return failf(exitUsage, "--timeout must be more than 0, such as 30s")
	}
	findings := doctor.Run(ctx, withKeys(c.Settings), c.Timeout)
	if ctx.Err() != nil {
		return failf(exitUnavailable, "interrupted before the checks were done")
	}
	p, levels := newPrinter(os.Stdout, c.JSON), map[doctor.Level]int64{}
	for _, f := range findings {
		levels[f.Level]++
		err := p.result(fmt.Sprintf("%-8s %-9s %s", f.Level, f.Check, f.Detail), f)
		if err == nil && f.Fix != "" {
			err = p.done(fmt.Sprintf("%18s %s", "Fix:", f.Fix))
		}
		if err != nil {
			return err
		}
	}
	summary := counted(levels[doctor.Problem], "problem", "") + " and " + counted(levels[doctor.Warning], "warning", "")
	if levels[doctor.Problem] > 0 {
		return failf(exitFailed, "found %s", summary)
	}
	return p.done("Found " + summary + ".")
}
