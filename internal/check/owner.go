package check

import (
	"fmt"
	"slices"

	"dormer.dev/dormer/internal/cluster"
)

// pinnedRules are the rules whose findings `dormer pin` fixes.
var pinnedRules = []string{"may-land-on-windows", "locked-out-of-windows", "may-land-on-linux", "locked-out-of-linux"}

// ownerAdvice is appended to the fix for a live workload that a tool such as Helm or Flux manages.
func (in *Input) ownerAdvice(w *Subject) string {
	owner, managed := (&cluster.Object{Meta: *w.Meta}).ManagingTool()
	switch {
	case !managed || in.IsFromFile(w.Meta.UID):
		return ""
	case slices.Contains(pinnedRules, in.rule.Name):
		return fmt.Sprintf("\nIt is managed by %s: %s.\n%s", owner, owner.WhenItReverts(), owner.HowToPin())
	}
	return fmt.Sprintf("\nIt is managed by %s, so make the change there, or it will be reverted.", owner)
}
