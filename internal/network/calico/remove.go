package calico

import (
	"strings"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
)

// Keeps reports whether the operator may still need an object, so that only Remove may delete it.
func (*Provider) Keeps(object *cluster.Object) bool {
	data, _ := object.Lookup(dataPath)
	return object.Ref == v1Store.ipamRef() || object.Ref == v3Store.ipamRef() || object.Ref == endpointRef && data != nil
}

// undoOrder is the reverse of Plan's, which keeps the Installation valid after each step.
var undoOrder = []string{windowsStep, serviceCIDRStep, endpointStep, dnsStep, affinityStep, bgpStep, encapsulationStep}

func affectsLinux(step string) bool {
	return step == endpointStep || step == dnsStep || step == bgpStep || step == encapsulationStep
}

// Remove adds the steps that undo Plan, once the nodes are gone. A change that would interrupt Linux is reverted only
// with restore, or if its step was interrupted.
func (cal *Provider) Remove(in steps.Input, p *plan.Plan, restore bool) {
	if restore {
		in.RequireRecord(p, cal.installation.Object)
		in.RequireRecord(p, cal.endpoint.Object)
	}
	stays := cal.whyWindowsStays(in)
	for _, id := range undoOrder {
		edit, recorded := in.Ledger.EditOf(id)
		if id == endpointStep {
			edit.Before = cal.previousEndpoint(in)
		}
		switch resumed := in.Ledger.IsUnfinished(id); {
		case !recorded:
		case stays != "":
			p.Note("Calico keeps its settings for Windows, because " + stays + ".")
		case restore || resumed || !affectsLinux(id):
			cal.undo(in, p, steps.ReversiblePatch{Entry: id, Edit: &edit, Reverse: true, Resumed: resumed})
		}
	}
	if stays == "" && isOwn(cal.ipam.Object) {
		steps.Delete(p, &plan.Step{
			ID: steps.RestoreStep.ID(affinityStep), Description: "Let nodes borrow pod addresses again", Impact: plan.Impact{Effect: plan.Deletes},
		}, []*cluster.Object{cal.ipam.Object})
	}
	if _, recorded := in.Ledger.EditOf(endpointStep); !recorded && isOwn(cal.endpoint.Object) && cal.Keeps(cal.endpoint.Object) {
		p.Notef("%s stays, because Calico on Linux uses it.", endpointRef)
	}
	if p.HasStep(steps.RestoreStep.ID(windowsStep)) {
		p.Note("The operator does not delete its Windows DaemonSet, which has no pods without Windows nodes. To delete it: " +
			windowsAgentRef.Kubectl("delete"))
	}
}

// whyWindowsStays says why the Windows data plane, and every setting that it needs, must stay. It is empty if they can go.
func (cal *Provider) whyWindowsStays(in steps.Input) string {
	if !cal.installation.Is.isOnWindows() {
		return ""
	}
	edit, recorded := in.Ledger.EditOf(windowsStep)
	nodes, _ := cal.installation.Lookup(windowsNodesPath)
	switch {
	case len(steps.ForeignNodes(in.Snapshot)) > 0:
		return "the cluster has Windows nodes that dormer did not add"
	case !recorded || !edit.IsOwnedIn(cal.installation.Object):
		return "someone else has turned its Windows data plane on"
	case nodes != nil && !isOperatorDefault(cal.installation.Object, windowsNodesPath):
		return "someone else has set " + strings.Join(windowsNodesPath, ".") + ", which is invalid without them"
	}
	return ""
}

func (cal *Provider) undo(in steps.Input, p *plan.Plan, patch steps.ReversiblePatch) {
	edit, id := patch.Edit, steps.RestoreStep.ID(patch.Entry)
	field := edit.Field() + " of " + edit.Object.String()
	objects := []*cluster.Object{cal.installation.Object, cal.ipam.Object, cal.endpoint.Object}
	live := lists.First(objects, func(o *cluster.Object) bool { return o != nil && o.Ref == edit.Object })
	// IPIP without BGP is not a valid Installation, and has no routes.
	withoutBGP := patch.Entry == encapsulationStep && !cal.installation.Is.usesBGP() &&
		strings.Contains(string(edit.Before), "IPIP") && !restores(in, p, bgpStep, cal.installation.Object)
	switch {
	case withoutBGP:
		p.Note("Calico's pools stay on VXLAN, because IPIP needs BGP, and someone else has turned that off.")
	case patch.Entry == dnsStep && cal.keepsNamedEndpoint(in, p):
		p.Note("calico-node keeps its node's resolver, because " + endpointRef.String() + " stays, and has a DNS name for the API server.")
	case live == nil || !patch.Resumed && !edit.IsOwnedIn(live):
		p.Then(&plan.Step{
			ID: id, Description: "Forget the change to " + field,
			Reason: "The field no longer has the value that dormer set, so dormer does not change it.",
			Impact: plan.Impact{Effect: plan.Deletes}, Access: edit.Object.Access("get", "patch"), Action: patch,
		})
	case affectsLinux(patch.Entry):
		cal.addPatchStep(in, p, outage(id, "Restore "+field, ""), patch, live)
	default:
		cal.addPatchStep(in, p, &plan.Step{ID: id, Description: "Restore " + field}, patch, live)
	}
}

func (cal *Provider) keepsNamedEndpoint(in steps.Input, p *plan.Plan) bool {
	endpoint := endpointIn(cal.endpoint.Is.Data)
	return endpoint != "" && isName(endpoint) && !restores(in, p, endpointStep, cal.endpoint.Object)
}

// restores reports whether the plan so far reverts the edit that a step made to an object.
func restores(in steps.Input, p *plan.Plan, step string, object *cluster.Object) bool {
	edit, _ := in.Ledger.EditOf(step)
	return p.HasStep(steps.RestoreStep.ID(step)) && edit.IsOwnedIn(object)
}
