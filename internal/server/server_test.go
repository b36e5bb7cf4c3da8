//go:build unix

package server

import (
	"os/exec"
	"testing"
)

func TestAShellReadsAQuotedPathAsItWas(t *testing.T) {
	const path = `/data/it's "$HOME" \ größe*`
	out, err := exec.CommandContext(t.Context(), "sh", "-c", "printf %s "+forShell(path)).Output()
	if must(t, err); string(out) != path {
		t.Errorf("the shell reads %s", out)
	}
}
