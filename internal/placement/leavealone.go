package placement

import (
	"slices"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
)

// IsListed reports whether an entry of leaveAlone names a workload.
func IsListed(leaveAlone []string, workload cluster.Ref) bool {
	return slices.ContainsFunc(leaveAlone, func(entry string) bool {
		listed, valid := config.ParseLeaveAlone(entry)
		return valid && listed.Has(workload.Type.Kind, workload.Namespace, workload.Name)
	})
}
