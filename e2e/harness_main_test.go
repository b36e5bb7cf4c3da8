package e2e

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"
)

// patience bounds every wait. It turns a hang into a failure, and is no
// statement about speed.
const patience = 30 * time.Second

// binary is the path of the program under test.
var binary string

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// raceDetector reports whether the tests, and so the binary, are built with it.
func raceDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return info != nil && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func buildAndRun(m *testing.M) error {
	dir, err := os.MkdirTemp("", "hop-e2e-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if binary = filepath.Join(dir, "hop"); runtime.GOOS == "windows" {
		binary += ".exe"
	}
	build := exec.CommandContext(context.Background(), "go", "build", "-buildvcs=false", "-race="+strconv.FormatBool(raceDetector()), "-o", binary, "hop/cmd/hop")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building hop: %w\n%s", err, output)
	}
	defer stopChromium()
	m.Run()
	return nil
}

// noteSources keeps `go test` from reusing a result after the program has
// changed: its cache knows only the files that are looked at while tests run.
var noteSources = sync.OnceFunc(func() {
	for _, root := range []string{"../cmd", "../internal", "../go.mod"} {
		_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
			_, _ = os.Stat(path)
			return nil
		})
	}
})

// seeded returns one of many independent, repeatable streams of random numbers.
func seeded(t *testing.T, stream int) *rand.Rand {
	t.Helper()
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("HOP_TEST_SEED"), "1"), 10, 64)
	must(t, err)
	return rand.New(rand.NewPCG(seed, uint64(stream)))
}

// corpus returns a file of public test data, or skips the test.
func corpus(t *testing.T, name string) []byte {
	t.Helper()
	dir := os.Getenv("HOP_TEST_CORPUS")
	if dir == "" {
		t.Skip("HOP_TEST_CORPUS is not set")
	}
	data, err := os.ReadFile(filepath.Join(dir, name))
	must(t, err)
	return data
}
