package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
)

// How many names a command works on at a time.
const (
	inTurn = 1
	// sideBySide is for many names whose order does not matter. They then share the server's waits for its disk.
	sideBySide = 32
)

// each does something for every name, also after one has failed, unless the rest
// would fail too. It confirms them in order. If all fail alike, the exit status is that of each.
func each(ctx context.Context, names []string, atOnce int, do func(name string) (confirm func() error, err error)) error {
	failed, statuses, status := 0, map[int]bool{}, 0
	for group := range slices.Chunk(names, atOnce) {
		confirms, errs := make([]func() error, len(group)), make([]error, len(group))
		var working sync.WaitGroup
		for i, name := range group {
			working.Go(func() { confirms[i], errs[i] = do(name) })
		}
		working.Wait()
		var halt error
		for i, err := range errs {
			if err == nil {
				err = confirms[i]()
			}
			status = exitStatus(err)
			switch statuses[status] = true; {
			case err == nil:
			case len(names) == 1:
				return err
			case status == exitUnavailable || answered(err, http.StatusUnauthorized) || ctx.Err() != nil:
				halt = cmp.Or(halt, fmt.Errorf("stopped at %s: %w", group[i], err))
			default:
				warn("%s: %v", group[i], err)
				failed++
			}
		}
		if halt != nil {
			return halt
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

// removeEach sends a DELETE for each name, and confirms it with a verb.
func (s *session) removeEach(ctx context.Context, names []string, atOnce int, verb string, about func(name string) request) error {
	return each(ctx, names, atOnce, func(name string) (func() error, error) {
		r := about(name)
		r.method = http.MethodDelete
		answer, err := s.send(ctx, r)
		if err == nil && len(answer) > 0 {
			err = s.notHop()
		}
		return func() error { return s.done(verb + " " + name) }, err
	})
}
