package steps

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/plan"
)

// RequireRecord refuses --restore if dormer has changed someone else's object and the ledger has lost the old value. object may be nil.
func (in Input) RequireRecord(p *plan.Plan, object *cluster.Object) {
	if object == nil || object.IsOwn() || !wasEdited(object.Meta.ManagedFields) {
		return
	}
	if !slices.ContainsFunc(in.Ledger.Entries, func(entry plan.Entry) bool { return entry.Edit.Object == object.Ref }) {
		p.Block(fmt.Sprintf("dormer changed %s and cannot restore it, because %s no longer has the old value.", object.Ref, plan.LedgerRef),
			"Restore the ledger from a backup. Or leave out --restore, and then reverse the change by hand. This shows dormer's fields:\n"+
				object.Ref.Kubectl("get")+" -o yaml --show-managed-fields")
	}
}

// wasEdited reports whether an edit by dormer is still in place. It relies on Undo, which removes dormer from managedFields.
func wasEdited(entries []metav1.ManagedFieldsEntry) bool {
	return slices.ContainsFunc(entries, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == cluster.Manager && entry.Operation == metav1.ManagedFieldsOperationUpdate
	})
}

// requireLedger calls RequireRecord for the pins. It also notes an empty ledger, since a change in a cloud account leaves no other trace.
func (in Input) requireLedger(p *plan.Plan) {
	for i := range in.Snapshot.DaemonSets {
		if set := &in.Snapshot.DaemonSets[i]; wasEdited(set.ManagedFields) {
			in.RequireRecord(p, cluster.Wrap(cluster.DaemonSets, set))
		}
	}
	if len(in.Ledger.Entries)+len(in.Ledger.External) == 0 {
		p.Notef("%s records no change, so --restore reverses none. "+
			"If that ledger was deleted, dormer cannot restore the changes that it recorded.", plan.LedgerRef)
	}
}
