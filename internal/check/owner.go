package check

import (
	"fmt"
	"slices"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/manifest"
)

// pinnedRules are those whose findings `dormer pin` mends.
var pinnedRules = []string{"may-land-on-windows", "locked-out-of-windows", "may-land-on-linux", "locked-out-of-linux"}

// throughOwner ends the fix for a live workload that a tool keeps.
func (in *Input) throughOwner(w *Subject) string {
	owner, managed := (&cluster.Object{Meta: *w.Meta}).ManagingTool()
	switch {
	case !managed || in.Source(w.Meta.UID) != (manifest.Source{}):
		return ""
	case slices.Contains(pinnedRules, in.rule.Name):
		return fmt.Sprintf("\nIt is managed by %s: %s.\n%s", owner, owner.WhenItReverts(), owner.HowToPin())
	}
	return fmt.Sprintf("\nIt is managed by %s, so make the change there to make it last.", owner)
}
