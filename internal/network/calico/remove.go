package calico

import (
	"fmt"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
)

// Keeps picks the objects that DeleteOwn must leave to Remove, since the operator may still need them.
func (*Provider) Keeps(object *cluster.Object) bool {
	data, _ := object.Lookup(dataPath)
	return object.Ref == v1Store.ipamRef() || object.Ref == v3Store.ipamRef() || object.Ref == endpointRef && data != nil
}

// undoOrder is the reverse of Plan's, which keeps the Installation valid after each step.
var undoOrder = []string{windowsStep, serviceRangeStep, endpointStep, dnsStep, affinityStep, bgpStep, encapsulationStep}

func reachesLinux(step string) bool {
	return step == endpointStep || step == dnsStep || step == bgpStep || step == encapsulationStep
}

// Remove adds the steps that undo Plan, once the nodes are gone. What would interrupt Linux is reversed only
// with restore, or if its step was cut off. Call it after DeleteOwn and before CleanUp; without Calico it adds nothing.
func (f *Provider) Remove(b steps.Input, p *plan.Plan, restore bool) {
	if restore {
		b.RequireRecord(p, f.installation.Object)
		b.RequireRecord(p, f.endpoint.Object)
	}
	stays := f.whyWindowsStays(b)
	for _, id := range undoOrder {
		edit, entered := b.Ledger.EditOf(id)
		if id == endpointStep {
			edit.Before = f.previousEndpoint(b)
		}
		switch resumed := b.Ledger.IsUnfinished(id); {
		case !entered:
		case stays != "":
			p.Note("Calico keeps its settings for Windows, because " + stays + ".")
		case restore || resumed || !reachesLinux(id):
			f.undo(b, p, steps.ReversiblePatch{Entry: id, Edit: &edit, Reverse: true, Resumed: resumed})
		}
	}
	if stays == "" && f.ipam.Object != nil && f.ipam.IsOwn() {
		steps.Delete(p, &plan.Step{ID: steps.RestoreStep.ID(affinityStep), Description: "Let nodes borrow pod addresses again", Impact: plan.Impact{Effect: plan.Deletes}}, []*cluster.Object{f.ipam.Object})
	}
	if _, entered := b.Ledger.EditOf(endpointStep); !entered && f.endpoint.Object != nil && f.endpoint.IsOwn() && f.Keeps(f.endpoint.Object) {
		p.Note(fmt.Sprintf("%s stays, because Calico on Linux uses it.", endpointRef))
	}
	if p.Step(steps.RestoreStep.ID(windowsStep)) != nil {
		p.Note("The operator does not delete its Windows DaemonSet, which has no pods without Windows nodes. To be rid of it: " + windowsAgentRef.Kubectl("delete"))
	}
}

// whyWindowsStays is empty unless Windows must stay on, and with it all that the operator demands for that.
func (f *Provider) whyWindowsStays(b steps.Input) string {
	if !f.installation.Is.isOnWindows() {
		return ""
	}
	edit, entered := b.Ledger.EditOf(windowsStep)
	nodes, _ := f.installation.Lookup(windowsNodesPath)
	switch {
	case len(steps.ForeignNodes(b.Snapshot)) > 0:
		return "the cluster has Windows nodes that dormer did not add"
	case !entered || !edit.IsOwnedIn(f.installation.Object):
		return "someone else has turned its Windows data plane on"
	case nodes != nil && !isOperators(f.installation.Object, windowsNodesPath):
		return "someone else has set " + strings.Join(windowsNodesPath, ".") + ", which is invalid without them"
	}
	return ""
}

func (f *Provider) undo(b steps.Input, p *plan.Plan, alteration steps.ReversiblePatch) {
	edit, id := alteration.Edit, steps.RestoreStep.ID(alteration.Entry)
	field := edit.Field() + " of " + edit.Object.String()
	objects := []*cluster.Object{f.installation.Object, f.ipam.Object, f.endpoint.Object}
	i := slices.IndexFunc(objects, func(o *cluster.Object) bool { return o != nil && o.Ref == edit.Object })
	// IPIP without BGP is no valid Installation, and has no routes.
	withoutBGP := alteration.Entry == encapsulationStep && !f.installation.Is.usesBGP() && strings.Contains(string(edit.Before), "IPIP") && !f.turnsBGPOn(b, p)
	switch {
	case withoutBGP:
		p.Note("Calico's pools stay on VXLAN, because IPIP needs BGP, and someone else has turned that off.")
	case alteration.Entry == dnsStep && f.keepsNamedEndpoint(b, p):
		p.Note("calico-node keeps its node's resolver, because " + endpointRef.String() + " stays, and gives the API server by name.")
	case i < 0 || !alteration.Resumed && !edit.IsOwnedIn(objects[i]):
		p.Then(&plan.Step{
			ID: id, Description: "Forget the change to " + field, Reason: "The field is no longer dormer's, so it is left as it is.",
			Impact: plan.Impact{Effect: plan.Deletes}, Access: edit.Object.Access("get", "patch"), Action: alteration,
		})
	case reachesLinux(alteration.Entry):
		f.alter(b, p, outage(id, "Put back "+field, ""), alteration, objects[i])
	default:
		f.alter(b, p, &plan.Step{ID: id, Description: "Put back " + field}, alteration, objects[i])
	}
}

func (f *Provider) keepsNamedEndpoint(b steps.Input, p *plan.Plan) bool {
	endpoint := endpointIn(f.endpoint.Is.Data)
	if endpoint == "" || !isName(endpoint) {
		return false
	}
	edit, _ := b.Ledger.EditOf(endpointStep)
	return p.Step(steps.RestoreStep.ID(endpointStep)) == nil || !edit.IsOwnedIn(f.endpoint.Object)
}

func (f *Provider) turnsBGPOn(b steps.Input, p *plan.Plan) bool {
	edit, _ := b.Ledger.EditOf(bgpStep)
	return p.Step(steps.RestoreStep.ID(bgpStep)) != nil && edit.IsOwnedIn(f.installation.Object)
}
