package transfer

import (
	"flag"
	"testing"
)

// TestMain makes the property tests repeat. -rapid.seed=0 tries new cases.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}
