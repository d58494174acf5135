//go:build full

package journey

import (
	"testing"

	"dormer.dev/dormer/lab/tools"
)

func TestMainJobOnOldest(t *testing.T) { mainJob(t, tools.Oldest) }
