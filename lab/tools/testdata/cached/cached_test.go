// Package cached is the test that TestDisableTestCache runs.
package cached

import (
	"log"
	"os"
	"testing"

	"dormer.dev/dormer/lab/tools"
)

func TestMain(m *testing.M) {
	if os.Getenv("DISABLE_TEST_CACHE") == "true" {
		if err := tools.DisableTestCache(); err != nil {
			log.Fatal(err)
		}
	}
	m.Run()
}

func TestNothing(*testing.T) {}
