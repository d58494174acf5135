package eks

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/pool"
	"dormer.dev/dormer/internal/platform/eks/resource"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/words"
)

const addOnUpdateReason = "The add-on keeps its version, its other values and any manual edits. " +
	"EKS may restart aws-node; running pods keep their network."

func (pl ipamPlanner) planAddOn(in steps.Input, p *plan.Plan) {
	current, err := inventory.ParseValues(pl.inv.AddOn.Values)
	if err != nil {
		p.Block(words.Sentence(err.Error()),
			"Fix the values. To see them, run: "+pl.inv.Cluster.EKSCommand("describe-addon")+" --addon-name "+inventory.VPCCNIAddOn)
		return
	}
	before, after := inventory.AddOnValues{}, inventory.AddOnValues{}
	var terraform []string
	for _, t := range pl.inv.CNISettings() {
		if inventory.ValueIsOn(pl.inv.AddOn.Values, t.AddOnValue) {
			continue
		}
		before[t.AddOnValue] = current[t.AddOnValue]
		after[t.AddOnValue] = cluster.JSON("true")
		if !strings.Contains(pl.inv.AddOnSchema, `"`+t.AddOnValue+`"`) {
			p.Block(fmt.Sprintf("%s %s has no value %s.", inventory.VPCCNIAddOn, pl.inv.AddOn.Version, t.AddOnValue),
				"Update the add-on first. dormer never changes its version.")
		}
		terraform = append(terraform, "    "+t.AddOnValue+` = "true"`)
	}
	off := slices.DeleteFunc(pl.inv.CNISettings(), pl.inv.IsOn)
	switch {
	case len(after) > 0 && pl.inv.Settings.Elsewhere(config.AddOn):
		pool.RequireTerraformChange(p,
			"The add-on "+inventory.VPCCNIAddOn+" does not turn on IP addresses for Windows pods, and is managed elsewhere.", fmt.Sprintf(
				"resource \"aws_eks_addon\" \"vpc_cni\" {\n  cluster_name = %q\n  addon_name   = %q\n  configuration_values = jsonencode({\n"+
					"    # Add these to your existing values, at the top level and not under env.\n%s\n  })\n}",
				pl.inv.Cluster.Name, inventory.VPCCNIAddOn, strings.Join(terraform, "\n")))
		return
	case len(after) == 0 && len(off) == 0 && !in.Ledger.IsUnfinished(addOnStep):
		return
	}
	step := pl.addOnStep(addOnStep, "Turn on IP addresses for Windows pods in the add-on "+inventory.VPCCNIAddOn, before, after)
	step.Tracking = plan.WhileRunning
	if len(after) == 0 {
		step.Description = "Update " + snapshot.VPCCNI.String() + " to match the add-on's values"
		step.Reason = whyAddresses
		step.Does = nil
	}
	for _, t := range off {
		step.Changes = append(step.Changes,
			plan.Change{Object: snapshot.VPCCNI.String() + ", data." + t.ConfigMapKey, Before: "false", After: "true"})
	}
	step.Access = snapshot.VPCCNI.Access("get", "patch")
	pl.aws.Then(p, step.Impact.Effect, step, func(ctx context.Context, run resource.Run) error {
		for name := range after {
			err := run.Ledger.RecordExternal(ctx, plan.ExternalChange{
				Step: addOnStep + "/" + name, Object: name + " of the add-on " + inventory.VPCCNIAddOn,
				Before: string(before[name]), After: string(after[name]),
			})
			if err != nil {
				return err
			}
		}
		if err := pl.setAddOnValues(ctx, run, after); err != nil {
			return err
		}
		return pl.correctKeys(ctx, run.Run)
	})
}

// addOnStep returns a step that updates the add-on. It shows only the values that change, because the others may contain a secret.
func (pl ipamPlanner) addOnStep(id, description string, before, after inventory.AddOnValues) *plan.Step {
	shown := func(v inventory.AddOnValues) (text string) {
		for _, name := range slices.Sorted(maps.Keys(v)) {
			if v[name] != nil {
				text += name + ": " + string(v[name]) + "\n"
			}
		}
		return text
	}
	step := &plan.Step{
		ID: id, Description: description, Reason: addOnUpdateReason, Does: []impact.Operation{impact.Restart{DaemonSet: inventory.AWSNode}},
	}
	if len(after) > 0 {
		object := fmt.Sprintf("Add-on %s %s, its values", inventory.VPCCNIAddOn, pl.inv.AddOn.Version)
		step.Changes = []plan.Change{{Object: object, Before: shown(before), After: shown(after)}}
	}
	return step
}

// correctKeys corrects the ConfigMap keys that someone set by hand, because an update of the add-on preserves those.
func (pl ipamPlanner) correctKeys(ctx context.Context, run *plan.Run) error {
	for _, t := range pl.inv.CNISettings() {
		live, err := run.Client.Get(ctx, snapshot.VPCCNI)
		switch {
		case err != nil:
			return err
		case live == nil:
			return fmt.Errorf("the add-on has not created %s. Update it once with --resolve-conflicts PRESERVE, and run the command again",
				snapshot.VPCCNI)
		case inventory.IsOn(inventory.DataOf(live, t.ConfigMapKey)):
			continue
		}
		if err := (steps.ReversiblePatch{Entry: keyStep.ID(t.ConfigMapKey), Edit: new(keyEdit(live, t))}).Do(ctx, run); err != nil {
			return err
		}
	}
	return nil
}

// restoreAddOn restores each add-on value that nobody has changed since dormer set it.
func (pl ipamPlanner) restoreAddOn(in steps.Input, p *plan.Plan) {
	var recorded []string
	var current inventory.AddOnValues
	if pl.inv.AddOn != nil {
		current, _ = inventory.ParseValues(pl.inv.AddOn.Values)
	}
	applied, previous := inventory.AddOnValues{}, inventory.AddOnValues{}
	for _, t := range []inventory.CNISetting{inventory.WindowsIPAM, inventory.PrefixDelegation} {
		change, found := in.Ledger.ExternalChangeOf(addOnStep + "/" + t.AddOnValue)
		if !found {
			continue
		}
		recorded = append(recorded, change.Step)
		if bytes.Equal(current[t.AddOnValue], []byte(change.After)) {
			applied[t.AddOnValue] = current[t.AddOnValue]
			previous[t.AddOnValue] = nil
			if change.Before != "" {
				previous[t.AddOnValue] = []byte(change.Before)
			}
		}
	}
	if len(recorded) == 0 {
		return
	}
	step := &plan.Step{
		ID: steps.RestoreStep.ID(addOnStep), Description: "Forget the change to the add-on " + inventory.VPCCNIAddOn,
		Reason: "Someone has changed its values since dormer set them.", Impact: plan.Impact{Effect: plan.Deletes},
	}
	if len(applied) > 0 {
		step = pl.addOnStep(step.ID, "Restore the previous values of the add-on "+inventory.VPCCNIAddOn, applied, previous)
	}
	pl.aws.Then(p, step.Impact.Effect, step, func(ctx context.Context, run resource.Run) error {
		err := pl.setAddOnValues(ctx, run, previous)
		for _, id := range recorded {
			if err == nil {
				err = run.Ledger.Delete(ctx, id)
			}
		}
		return err
	})
}

// setAddOnValues updates the add-on, and waits for the rollout of aws-node.
func (pl ipamPlanner) setAddOnValues(ctx context.Context, run resource.Run, changes inventory.AddOnValues) error {
	if err := resource.UpdateAddOn(ctx, run, pl.inv.Cluster, changes); err != nil || len(changes) == 0 {
		return err
	}
	var pods []snapshot.Pod
	if set := pl.inv.Snapshot.DaemonSet(inventory.AWSNode.Namespace, inventory.AWSNode.Name); set != nil {
		pods = pl.inv.Snapshot.PodsOf(set.UID)
	}
	return steps.NewRollout(inventory.AWSNode, pods).Do(ctx, run.Run)
}
