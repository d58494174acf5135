package workflow

import (
	"cmp"
	"slices"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/windows"
)

// NoTaint is the value of --taint for nodes without any taint.
const NoTaint = "none"

// AssumedNodes are the flags that describe the Windows nodes which a command assumes where it sees none.
type AssumedNodes struct {
	Release windows.Release
	Taints  []string
}

// pools are those of the configuration, or the one that `init` would write, with the flags applied to them.
func (a AssumedNodes) pools(c *config.Config) []config.Pool {
	pools := slices.Clone(c.Pools)
	if len(pools) == 0 {
		pools = []config.Pool{{Name: "win", Windows: windows.Server2022, Taints: []string{config.DefaultTaint}}}
	}
	for i := range pools {
		pools[i].Windows = cmp.Or(a.Release, pools[i].Windows)
		if a.Taints != nil {
			pools[i].Taints = slices.DeleteFunc(slices.Clone(a.Taints), func(taint string) bool { return taint == NoTaint })
		}
	}
	return pools
}
