//go:build !linux && !darwin

package testbed

import (
	"fmt"
	"os/exec"
)

var errPlatform = fmt.Errorf("%w: servers are started only on Linux and macOS", ErrMissing)

func confine(*exec.Cmd) error { return errPlatform }
func handOver(string) error   { return errPlatform }
func freeze(int) []int        { return nil }
func thaw(int)                {}
func killFamily(int)          {}
func releaseSegment(int)      {}
