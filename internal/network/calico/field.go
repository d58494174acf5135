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
	in    *cluster.Object
	path  []string
	value json.RawMessage
	// previous, if set, is what to go back to in place of what the field holds now.
	previous json.RawMessage
	// met is set where the field will do as it is.
	met bool
	// before runs ahead of the write, and proof says so in the plan. first is for those who write by hand.
	before       plan.ActionFunc
	proof, first string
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
func (f *Provider) set(b steps.Input, p *plan.Plan, s setting) {
	alteration := steps.ReversiblePatch{Entry: s.ID, Resumed: b.Ledger.IsUnfinished(s.ID)}
	switch entered, found := b.Ledger.EditOf(s.ID); {
	case !s.met:
		edit := cluster.NewEdit(s.in, s.path, s.value)
		patch := plan.Patch{Edit: edit, Instructions: strings.TrimSpace(s.Description + ". " + s.Reason + " " + s.first), Last: s.ID == windowsStep}
		if owner, owned := ownerOf(s.in, s.path); owned {
			p.RequireOwnerChange(edit, fmt.Sprintf("%s of %s must change, and %s owns it.", edit.Field(), edit.Object, owner), strings.TrimSpace(s.Reason+" "+s.first)+"\n"+throughOwner(owner, edit))
			p.Patches[len(p.Patches)-1].Last = patch.Last
			return
		}
		alteration.Edit = &edit
		if s.before != nil {
			alteration.Before, s.Reason = s.before, strings.TrimSpace(s.Reason+" "+s.proof)
		}
		if s.ID != endpointStep {
			p.Patches = append(p.Patches, patch)
		}
	case !alteration.Resumed:
		p.Satisfied(s.ID)
		return
	case found && entered.IsAppliedTo(s.in):
		alteration.Edit = &entered
	}
	if alteration.Edit != nil && s.previous != nil {
		// The object goes with the field, so the record is the same whether or not a run that was cut off has left it.
		alteration.Edit.Before, alteration.Edit.Existing = s.previous, 0
	}
	if s.met {
		s.Reason = "An earlier run was cut off before the operator had carried it out."
	} else if restartsLinux(s.Step) && b.CanProbe() {
		s.Reason += " The old value goes back if Linux fails afterwards."
	}
	f.alter(b, p, s.Step, alteration, s.in)
}

// alter adds a step that edits an object and waits for the operator.
func (f *Provider) alter(b steps.Input, p *plan.Plan, step *plan.Step, alteration steps.ReversiblePatch, live *cluster.Object) {
	if restartsLinux(step) {
		if down := steps.NotReadyLinuxNodes(b.Snapshot); len(down) > 0 {
			p.Block(fmt.Sprintf("Calico must change on every Linux node, and %s cannot take part: not Ready.", words.List(down)), "Mend or delete it first.")
		}
		if agent := b.Snapshot.DaemonSet(namespace, linuxAgentRef.Name); agent != nil {
			alteration.Before = b.CheckAdmission(step, agent, alteration.Before)
		}
		if b.CanProbe() {
			alteration.Prober = b.Prober
			step.Artifacts = artifact.LinuxProbe(b.Config)
		}
	}
	settled := f.newSettle(b.Snapshot, step, alteration)
	alteration.Settle = settled
	if alteration.Entry == endpointStep && alteration.Edit != nil {
		alteration.Write = endpointWriter{*alteration.Edit, settled}.write
	}
	alteration.Attach(step, live)
	step.Access = append(step.Access, settled.access()...)
	if alteration.Entry == endpointStep {
		step.Access = append(step.Access, endpointRef.Access("create", "delete")...)
	}
	p.Then(step)
}

// isOperators reports whether nobody but the operator and dormer is known to have set a field.
// A default that dormer has put back has no manager at all.
func isOperators(object *cluster.Object, path []string) bool {
	entries := object.Meta.ManagedFields
	return len(entries) > 0 && !slices.ContainsFunc(entries, func(entry metav1.ManagedFieldsEntry) bool {
		return cluster.Manages(entry, path) && entry.Manager != operatorManager && entry.Manager != cluster.Manager
	})
}

// ownerOf does not hold the operator's defaults for a tool's own. The pools are the exception: by filling
// in one default, the operator takes the whole list from whoever wrote it.
func ownerOf(object *cluster.Object, path []string) (cluster.Owner, bool) {
	owner, owned := object.FieldOwner(path)
	isDefault := object.Ref == installationRef && isOperators(object, path) && !slices.Equal(path, poolsPath)
	return owner, owned && (owner.Tool == cluster.Operator || !isDefault)
}

// throughOwner words an edit for the tool that owns its field.
func throughOwner(owner cluster.Owner, edit cluster.Edit) string {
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
		return fmt.Sprintf("Set this in the release's values, or in the valuesTemplate of the HelmChartProxy that installs it:%s\nFor example: helm upgrade %s CHART --version CURRENT -n %s --reuse-values -f FILE\n"+
			"Helm 4 needs --force-conflicts for a field in which the operator has filled in defaults.%s",
			values, owner.Name, owner.Namespace, again)
	case cluster.FluxHelm:
		return "Set under spec.values:" + values + again
	}
	return inSource + "\nIf that is the operator's chart, the same goes under the value installation, in place of spec." + again
}
