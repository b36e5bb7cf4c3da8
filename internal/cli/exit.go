package cli

import (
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
