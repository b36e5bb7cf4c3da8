package e2e

import (
	"context"
	"os"
	"os/exec"
	"testing"

	"hop/internal/testbed"
)

func TestShlinksOwnClientWorks(t *testing.T) {
	const scenario = "testdata/shlink-sdk.mjs"
	node, sdk := testbed.Program(t, "nodejs", "node"), os.Getenv("HOP_TEST_SHLINK_SDK")
	if sdk == "" {
		stop := t.Skip
		if os.Getenv("HOP_TEST_REQUIRE_SERVERS") == "1" {
			stop = t.Fatal
		}
		stop("HOP_TEST_SHLINK_SDK is not set to the folder of the npm package @shlinkio/shlink-js-sdk")
	}
	// This also keeps `go test` from reusing a result after the scenario has changed.
	_, err := os.Stat(scenario)
	must(t, err)
	onEachDatabase(t, func(t *testing.T, s *Server) {
		s.AddDomain(t, NewDomain{Host: "other.example"})
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		client := exec.CommandContext(ctx, node, scenario, sdk)
		client.Env = append(os.Environ(), "HOP_URL="+s.URL, "HOP_KEY="+s.Key)
		if output, err := client.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
	})
}
