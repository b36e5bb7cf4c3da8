package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"hop/internal/api"
	"hop/internal/link"
)

// Exit statuses.
const (
	exitFailed = iota + 1
	exitUsage
	exitNotFound
	exitNotAllowed
	exitConflict
	exitUnavailable
)

var exitOf = map[int]int{
	http.StatusNotFound: exitNotFound, http.StatusGone: exitNotFound,
	http.StatusUnauthorized: exitNotAllowed, http.StatusForbidden: exitNotAllowed,
	http.StatusConflict:        exitConflict,
	http.StatusTooManyRequests: exitUnavailable, http.StatusRequestTimeout: exitUnavailable,
	http.StatusBadGateway: exitUnavailable, http.StatusServiceUnavailable: exitUnavailable, http.StatusGatewayTimeout: exitUnavailable,
}

// failure is an error with an exit status of its own.
type failure struct {
	error
	status int
}

func (f *failure) Unwrap() error { return f.error }

func failf(status int, format string, args ...any) error {
	return &failure{fmt.Errorf(format, args...), status}
}

func exitStatus(err error) int {
	if err == nil {
		return 0
	}
	if f, ok := errors.AsType[*failure](err); ok {
		return f.status
	}
	if p, ok := errors.AsType[*api.Problem](err); ok && exitOf[p.Status] != 0 {
		return exitOf[p.Status]
	}
	return exitFailed
}

// warn writes a line to standard error.
func warn(format string, args ...any) {
	// PostgreSQL's driver gives each host that it has tried a line.
	fmt.Fprintln(os.Stderr, "hop:", link.Printable(strings.ReplaceAll(fmt.Sprintf(format, args...), "\n\t", " ")))
}

// each does something for every name, also after one has failed, unless the
// server is away. If all fail alike, the exit status is that of each.
func each(ctx context.Context, names []string, do func(name string) error) error {
	if len(names) == 1 {
		return do(names[0])
	}
	failed, statuses, status := 0, map[int]bool{}, 0
	for _, name := range names {
		err := do(name)
		if status = exitStatus(err); status == exitUnavailable || (err != nil && ctx.Err() != nil) {
			return fmt.Errorf("stopped at %s: %w", name, err)
		}
		if statuses[status] = true; err != nil {
			warn("%s: %v", name, err)
			failed++
		}
	}
	if failed == 0 {
		return nil
	}
	if len(statuses) > 1 {
		status = exitFailed
	}
	return failf(status, "%d of %d failed", failed, len(names))
}
