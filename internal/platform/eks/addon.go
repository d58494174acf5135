package eks

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	ekssdk "github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/wait"
	"dormer.dev/dormer/internal/words"
)

var awsNode = cluster.DaemonSets.Named(metav1.NamespaceSystem, "aws-node")

const mayRestart = "The add-on keeps its version and all other values, and overwrites no one's edit. EKS may restart aws-node; running pods keep their network."

func (k *Cluster) planAddOn(b steps.Input, p *plan.Plan) {
	current, err := parseValues(k.AddOn.values)
	if err != nil {
		p.Block(words.Sentence(err.Error()), "Mend them: "+k.Cluster.eksCLI("describe-addon")+" --addon-name "+addOnName)
		return
	}
	before, after := values{}, values{}
	var terraform []string
	for _, t := range k.toggles() {
		if valueIsOn(k.AddOn.values, t.value) {
			continue
		}
		before[t.value], after[t.value] = current[t.value], cluster.JSON("true")
		if !strings.Contains(k.addOnSchema, `"`+t.value+`"`) {
			p.Block(fmt.Sprintf("%s %s has no value %s.", addOnName, k.AddOn.Version, t.value), "Update the add-on first. dormer never changes its version.")
		}
		terraform = append(terraform, "    "+t.value+` = "true"`)
	}
	off := slices.DeleteFunc(k.toggles(), k.isOn)
	switch {
	case len(after) > 0 && k.settings.Elsewhere(config.AddOn):
		handOver(p, "The add-on "+addOnName+" does not turn on addresses for Windows pods, and is managed elsewhere.", fmt.Sprintf(
			"resource \"aws_eks_addon\" \"vpc_cni\" {\n  cluster_name = %q\n  addon_name   = %q\n  configuration_values = jsonencode({\n    # Beside the values that you have, and not under env.\n%s\n  })\n}",
			k.Cluster.Name, addOnName, strings.Join(terraform, "\n")))
		return
	case len(after) == 0 && len(off) == 0 && !b.Ledger.IsUnfinished(addOnStep):
		return
	}
	step := k.addOnStep(addOnStep, "Turn on addresses for Windows pods in the add-on "+addOnName, before, after)
	step.Tracking = plan.WhileRunning
	if len(after) == 0 {
		step.Description, step.Reason, step.Does = "Bring "+snapshot.VPCCNI.String()+" in line with the add-on's values", whyAddresses, nil
	}
	for _, t := range off {
		step.Changes = append(step.Changes, plan.Change{Object: snapshot.VPCCNI.String() + ", data." + t.key, Before: "false", After: "true"})
	}
	step.Access = snapshot.VPCCNI.Access("get", "patch")
	then(p, step.Impact.Effect, step, func(ctx context.Context, run *plan.Run) error {
		for name := range after {
			err := run.Ledger.RecordExternal(ctx, plan.ExternalChange{Step: addOnStep + "/" + name, Object: name + " of the add-on " + addOnName, Before: string(before[name]), After: string(after[name])})
			if err != nil {
				return err
			}
		}
		if err := k.updateAddOn(ctx, run, after); err != nil {
			return err
		}
		return k.alignKeys(ctx, run)
	})
}

// addOnStep shows only the values that change: the others may hold a secret.
func (k *Cluster) addOnStep(id, description string, before, after values) *plan.Step {
	shown := func(v values) (text string) {
		for _, name := range slices.Sorted(maps.Keys(v)) {
			if v[name] != nil {
				text += name + ": " + string(v[name]) + "\n"
			}
		}
		return text
	}
	step := &plan.Step{ID: id, Description: description, Reason: mayRestart, Does: []impact.Operation{impact.Restart{DaemonSet: awsNode}}}
	if len(after) > 0 {
		step.Changes = []plan.Change{{Object: fmt.Sprintf("Add-on %s %s, its values", addOnName, k.AddOn.Version), Before: shown(before), After: shown(after)}}
	}
	return step
}

func (k *Cluster) awsNodePods() []snapshot.Pod {
	if set := k.seen.DaemonSet(awsNode.Namespace, awsNode.Name); set != nil {
		return k.seen.PodsOf(set.UID)
	}
	return nil
}

// updateAddOn merges changes into the values as they are at that moment, since an update replaces them all.
func (k *Cluster) updateAddOn(ctx context.Context, run *plan.Run, changes values) error {
	var live *addOn
	err := run.Wait.Until(ctx, func(ctx context.Context) (state wait.State, err error) {
		live, err = describeAddOn(ctx, k.api, k.Cluster.Name, addOnName)
		if live != nil && strings.HasSuffix(live.status, "ING") {
			state = wait.For("the add-on, which is " + live.status)
		}
		return state, err
	})
	if err != nil || len(changes) == 0 {
		return err
	} else if live == nil {
		return fmt.Errorf("the add-on %s no longer exists", addOnName)
	}
	merged, err := setValues(live.values, changes)
	if err != nil {
		return err
	}
	input := &ekssdk.UpdateAddonInput{
		ClusterName: &k.Cluster.Name, AddonName: new(addOnName), AddonVersion: &live.Version, ConfigurationValues: &merged, ResolveConflicts: ekstypes.ResolveConflictsPreserve,
	}
	if live.role != "" {
		// Left out, aws-node would fall back to its node's role.
		input.ServiceAccountRoleArn = &live.role
	}
	started, err := update(ctx, run, "the add-on", k.api.EKS.UpdateAddon, input)
	if err != nil {
		return err
	}
	if err := k.awaitUpdate(ctx, run, "the add-on", &ekssdk.DescribeUpdateInput{AddonName: new(addOnName), UpdateId: started.Update.Id}); err != nil {
		return err
	}
	return steps.NewRollout(awsNode, k.awsNodePods()).Do(ctx, run)
}

func (k *Cluster) awaitUpdate(ctx context.Context, run *plan.Run, what string, input *ekssdk.DescribeUpdateInput) error {
	input.Name = &k.Cluster.Name
	return run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		out, err := k.api.EKS.DescribeUpdate(ctx, input)
		if err != nil || out.Update.Status == ekstypes.UpdateStatusSuccessful {
			return wait.Done, err
		} else if out.Update.Status == ekstypes.UpdateStatusInProgress {
			// EKS ends it in the end, and takes longer for more nodes.
			return wait.State{For: "EKS to update " + what, PausesTimeout: true}, nil
		}
		reasons := distinct(out.Update.Errors, func(e ekstypes.ErrorDetail) string { return string(e.ErrorCode) + ": " + aws.ToString(e.ErrorMessage) })
		return wait.Done, fmt.Errorf("EKS's update of %s ended as %s (%s). Mend that, and run the command again", what, out.Update.Status, strings.Join(reasons, "; "))
	})
}

// alignKeys sets a key that someone once set by hand, which an update preserves.
func (k *Cluster) alignKeys(ctx context.Context, run *plan.Run) error {
	for _, t := range k.toggles() {
		live, err := run.Client.Get(ctx, snapshot.VPCCNI)
		switch {
		case err != nil:
			return err
		case live == nil:
			return fmt.Errorf("the add-on has not made %s. Update it once with --resolve-conflicts PRESERVE, and run the command again", snapshot.VPCCNI)
		case isOn(dataOf(live, t.key)):
			continue
		}
		if err := (steps.ReversiblePatch{Entry: keyStepPrefix + t.key, Edit: new(keyEdit(live, t))}).Do(ctx, run); err != nil {
			return err
		}
	}
	return nil
}

// restoreAddOn puts back each value that is still dormer's.
func (k *Cluster) restoreAddOn(b steps.Input, p *plan.Plan) {
	var entered []string
	var current values
	if k.AddOn != nil {
		current, _ = parseValues(k.AddOn.values)
	}
	ours, theirs := values{}, values{}
	for _, t := range []toggle{ipamSwitch, prefixSwitch} {
		change, found := b.Ledger.ExternalChangeOf(addOnStep + "/" + t.value)
		if !found {
			continue
		}
		entered = append(entered, change.Step)
		if bytes.Equal(current[t.value], []byte(change.After)) {
			ours[t.value], theirs[t.value] = current[t.value], nil
			if change.Before != "" {
				theirs[t.value] = []byte(change.Before)
			}
		}
	}
	if len(entered) == 0 {
		return
	}
	step := &plan.Step{ID: "restore/" + addOnStep, Description: "Forget the change to the add-on " + addOnName, Reason: "Its values are no longer dormer's.", Impact: plan.Impact{Effect: plan.Deletes}}
	if len(ours) > 0 {
		step = k.addOnStep(step.ID, "Put the values of the add-on "+addOnName+" back as they were", ours, theirs)
	}
	then(p, step.Impact.Effect, step, func(ctx context.Context, run *plan.Run) error {
		err := k.updateAddOn(ctx, run, theirs)
		for _, id := range entered {
			if err == nil {
				err = run.Ledger.Delete(ctx, id)
			}
		}
		return err
	})
}
