package calico

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/words"
)

// operatorManager is the operator's name in managedFields, where it shows for each default that it writes back.
const operatorManager = "operator"

// setting is one field that Windows needs, and the step that sets it.
type setting struct {
	*plan.Step
	object *cluster.Object
	path   []string
	value  json.RawMessage
	// previous, if set, is the value to restore instead of the one that the field has now.
	previous json.RawMessage
	// satisfied is set if the field already has an acceptable value.
	satisfied bool
	// before is a check that runs before the write, and beforeReason describes it in the plan.
	before       plan.ActionFunc
	beforeReason string
	// manualCheck says what to do beforehand, for users who make the change themselves.
	manualCheck string
}

func addition(id, description, reason string) *plan.Step {
	return &plan.Step{ID: id, Description: description, Reason: reason, Impact: plan.Impact{Effect: plan.Adds}}
}

// outage is a step that changes Calico on the Linux nodes.
func outage(id, description, reason string) *plan.Step {
	restart := impact.Restart{DaemonSet: linuxAgentRef, Interrupts: "Calico changes on every Linux node, which can interrupt pod traffic"}
	return &plan.Step{ID: id, Description: description, Reason: reason, Does: []impact.Operation{restart}}
}

func restartsLinux(step *plan.Step) bool { return len(step.Does) > 0 }

// set adds the setting's step, unless it is done or the field's owner must do it.
func (cal *Provider) set(in steps.Input, p *plan.Plan, s setting) {
	patch := steps.ReversiblePatch{Entry: s.ID, Resumed: in.Ledger.IsUnfinished(s.ID)}
	switch recorded, found := in.Ledger.EditOf(s.ID); {
	case !s.satisfied:
		edit := cluster.NewEdit(s.object, s.path, s.value)
		exported := plan.Patch{
			Edit: edit, Instructions: strings.TrimSpace(s.Description + ". " + s.Reason + " " + s.manualCheck), Last: s.ID == windowsStep,
		}
		if owner, owned := ownerOf(s.object, s.path); owned {
			p.RequireOwnerChange(edit, fmt.Sprintf("%s of %s must change, and %s owns it.", edit.Field(), edit.Object, owner),
				strings.TrimSpace(s.Reason+" "+s.manualCheck)+"\n"+ownerInstructions(owner, edit))
			p.Patches[len(p.Patches)-1].Last = exported.Last
			return
		}
		patch.Edit = &edit
		if s.before != nil {
			patch.Before, s.Reason = s.before, strings.TrimSpace(s.Reason+" "+s.beforeReason)
		}
		if s.ID != endpointStep {
			p.Patches = append(p.Patches, exported)
		}
	case !patch.Resumed:
		p.Satisfied(s.ID)
		return
	case found && recorded.IsAppliedTo(s.object):
		patch.Edit = &recorded
	}
	if patch.Edit != nil && s.previous != nil {
		// Reverting deletes the whole object, so the record must be the same whether or not an interrupted run has created it.
		patch.Edit.Before, patch.Edit.Existing = s.previous, 0
	}
	if s.satisfied {
		s.Reason = "An earlier run was interrupted before the operator had applied the change."
	} else if restartsLinux(s.Step) && in.CanProbe() {
		s.Reason += " dormer restores the old value if Linux pod traffic fails afterwards."
	}
	cal.addPatchStep(in, p, s.Step, patch, s.object)
}

// addPatchStep adds a step that edits an object and waits for the operator.
func (cal *Provider) addPatchStep(in steps.Input, p *plan.Plan, step *plan.Step, patch steps.ReversiblePatch, live *cluster.Object) {
	if restartsLinux(step) {
		if down := steps.NotReadyLinuxNodes(in.Snapshot); len(down) > 0 {
			p.Block(fmt.Sprintf("Calico must change on every Linux node, but it cannot on a node that is not Ready: %s.", words.List(down)),
				"Fix or delete each such node first.")
		}
		if cal.linuxAgent != nil {
			patch.Before = in.CheckAdmission(step, cal.linuxAgent, patch.Before)
		}
		if in.CanProbe() {
			patch.Prober = in.Prober
			step.Artifacts = artifact.LinuxProbe(in.Config)
		}
	}
	reconciled := cal.newOperatorWait(in.Snapshot, step, patch)
	patch.Settle = reconciled
	if patch.Entry == endpointStep && patch.Edit != nil {
		patch.Write = endpointWriter{*patch.Edit, reconciled}.write
	}
	patch.Attach(step, live)
	step.Access = append(step.Access, reconciled.access()...)
	if patch.Entry == endpointStep {
		step.Access = append(step.Access, endpointRef.Access("create", "delete")...)
	}
	p.Then(step)
}

// isOperatorDefault reports whether nobody but the operator and dormer is known to have set a field.
// A default that dormer has restored has no manager at all.
func isOperatorDefault(object *cluster.Object, path []string) bool {
	entries := object.Meta.ManagedFields
	return len(entries) > 0 && !slices.ContainsFunc(entries, func(entry metav1.ManagedFieldsEntry) bool {
		return cluster.Manages(entry, path) && entry.Manager != operatorManager && entry.Manager != cluster.Manager
	})
}

// ownerOf finds the tool that owns a field. A default that the operator has set has no such owner, except in the pools: by filling
// in one default, the operator takes the whole list from whoever wrote it.
func ownerOf(object *cluster.Object, path []string) (cluster.Owner, bool) {
	owner, owned := object.FieldOwner(path)
	isDefault := object.Ref == installationRef && isOperatorDefault(object, path) && !slices.Equal(path, poolsPath)
	return owner, owned && (owner.Tool == cluster.Operator || !isDefault)
}

// ownerInstructions says how to make an edit with the tool that owns the field.
func ownerInstructions(owner cluster.Owner, edit cluster.Edit) string {
	const again = "\nThen run `dormer apply` again."
	indented := func(value json.RawMessage) string {
		return "\n  " + strings.ReplaceAll(strings.TrimSpace(cluster.YAML(value)), "\n", "\n  ")
	}
	inSource := "In its source, set:" + indented(edit.MergePatch())
	if edit.Object != installationRef {
		return inSource + again
	}
	// The operator's chart copies this key into the Installation's spec.
	values := indented(cluster.Nest(append([]string{"installation"}, edit.Path[1:]...), edit.After))
	switch owner.Tool {
	case cluster.Helm:
		return fmt.Sprintf("Set this in the release's values, or in the valuesTemplate of the HelmChartProxy that installs it:%s\n"+
			"For example: helm upgrade %s CHART --version CURRENT -n %s --reuse-values -f FILE\n"+
			"Helm 4 needs --force-conflicts for a field in which the operator has filled in defaults.%s",
			values, owner.Name, owner.Namespace, again)
	case cluster.FluxHelm:
		return "Set under spec.values:" + values + again
	}
	return inSource + "\nIf that is the operator's chart, the same goes under the value installation, instead of spec." + again
}
