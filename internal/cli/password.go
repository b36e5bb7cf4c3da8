package cli

import (
	"context"
	"fmt"
	"os"

	"golang.org/x/term"
)

// askPassword gets a link's password. It is never an argument, which other
// users of the machine could read.
func askPassword(ctx context.Context) (string, error) {
	if password := os.Getenv("HOP_LINK_PASSWORD"); password != "" {
		return password, checkUTF8("HOP_LINK_PASSWORD", password)
	}
	input := int(os.Stdin.Fd())
	state, err := term.GetState(input)
	if err != nil {
		return "", failf(exitUsage, "--password takes no value and has no terminal to ask on; set HOP_LINK_PASSWORD")
	}
	fmt.Fprint(os.Stderr, "Password for the link: ")
	defer fmt.Fprintln(os.Stderr)
	// A read cannot be interrupted, so nothing waits for this goroutine.
	var typed []byte
	done := make(chan error, 1)
	go func() {
		var err error
		typed, err = term.ReadPassword(input)
		done <- err
	}()
	select {
	case <-ctx.Done():
		_ = term.Restore(input, state) // fails only if the terminal is gone
		return "", errInterrupted
	case err := <-done:
		if err != nil || len(typed) == 0 {
			return "", failf(exitUsage, "no password was given, so nothing was done")
		}
		return string(typed), checkUTF8("the password", string(typed))
	}
}
