package steps

import (
	"context"
	"slices"

	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/skew"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/verify"
	"dormer.dev/dormer/internal/words"
)

// The steps that verify.
const (
	verifyStep       = "verify"
	verifyFirstStep  = "verify/first"
	verifyJoinedStep = "verify/joined"
)

// NodeOutput is the output in which a step that adds a node gives its name.
const NodeOutput = "node"

// AddNodes adds steps that each add a node, and returns all nodes for VerifyNodes. One node is verified before the others join.
// rejoining names the nodes that have already joined, and whose step only has to finish.
func (in Input) AddNodes(p *plan.Plan, joins []*plan.Step, rejoining []string) []plan.Input {
	var nodes []plan.Input
	var ready []string
	anyJoined := false
	for _, pool := range in.Config.Pools {
		for _, node := range in.NodesOf(pool.Name) {
			nodes = append(nodes, plan.Input{Name: NodeOutput, Value: node.Name})
			if slices.Contains(rejoining, node.Name) {
				continue
			}
			anyJoined = true
			if snapshot.IsReady(node) && !skew.IsUpgrading(node) {
				ready = append(ready, node.Name)
			}
		}
	}
	p.Satisfied(verifyJoinedStep, verifyFirstStep)
	var prerequisites []string
	if len(joins) > 0 && anyJoined && in.Ledger.IsUnfinished(verifyStep) && !in.NoVerify {
		// An earlier run may have added a node without verifying it.
		// The ready nodes are not inputs, because a change in readiness would then change the plan.
		joined := in.probeStep(verifyJoinedStep, func(context.Context, *plan.Run) ([]string, error) { return ready, nil })
		joined.Description = "Verify scheduling, DNS and traffic on the nodes that have joined"
		joined.Needs = joins[0].Needs
		p.Add(joined)
		prerequisites = []string{joined.ID}
	}
	for i, join := range joins {
		join.Needs = slices.Concat(prerequisites, join.Needs)
		added := plan.Input{Name: NodeOutput, From: join.ID}
		nodes = append(nodes, added)
		p.Add(join)
		if i > 0 || len(joins) == 1 {
			continue
		}
		prerequisites = []string{join.ID}
		if !in.NoVerify {
			first := in.probeStep(verifyFirstStep, fromInputs)
			first.Inputs = []plan.Input{added}
			first.Needs = prerequisites
			prerequisites = []string{first.ID}
			p.Add(first)
		}
	}
	return nodes
}

// VerifyNodes is VerifyAll for nodes that are known by name or by the step that adds them.
func (in Input) VerifyNodes(p *plan.Plan, nodes []plan.Input) {
	in.VerifyAll(p, len(nodes) > 0, fromInputs).Inputs = nodes
}

// NodePicker names the nodes to verify when the probes run, for a platform whose nodes come and go by themselves.
type NodePicker func(ctx context.Context, run *plan.Run) ([]string, error)

// VerifyFirst verifies the existing nodes before more are added, if any of them are new or were never verified.
func (in Input) VerifyFirst(p *plan.Plan, moreFollow, anyNew bool, pick NodePicker) {
	p.Satisfied(verifyFirstStep)
	if moreFollow && !in.NoVerify && (anyNew || in.Ledger.IsUnfinished(verifyStep)) {
		p.Then(in.probeStep(verifyFirstStep, pick))
	}
}

// VerifyAll ends a plan with the step that verifies every node.
// It adds the step if the plan does anything, or if an earlier run was interrupted.
func (in Input) VerifyAll(p *plan.Plan, anyNodes bool, pick NodePicker) *plan.Step {
	last := in.probeStep(verifyStep, pick)
	last.Description = "Verify scheduling, DNS and traffic on every node of the pools"
	last.Tracking = plan.UntilDone
	// Every plan that probes a Windows node has this step, so only this step describes the probes.
	last.Reason = describeProbes(in.Config.Verify.Skip)
	p.Satisfied(verifyStep)
	if !in.NoVerify && anyNodes && (len(p.Steps) > 0 || in.Ledger.IsUnfinished(verifyStep)) {
		p.Then(last)
	}
	return last
}

func describeProbes(skipped []string) string {
	pods := "pods, a Secret,"
	services := "Services that open NodePorts on all nodes"
	if slices.Contains(skipped, string(verify.SecretVolume)) {
		pods = "pods"
	}
	if slices.Contains(skipped, string(verify.LinuxToWindowsNodePort)) {
		services = "Services"
	}
	return "Probes are " + pods + " and " + services + ". They are deleted afterwards."
}

func fromInputs(_ context.Context, run *plan.Run) ([]string, error) {
	return run.Inputs(NodeOutput), nil
}

func (in Input) probeStep(id string, pick NodePicker) *plan.Step {
	return &plan.Step{
		ID: id, Impact: plan.Impact{Effect: plan.Adds}, Access: in.Prober.Access(),
		Artifacts:   artifact.Probes(in.Config, in.Snapshot.IsEKS()),
		Description: "Verify scheduling, DNS and traffic on one node",
		Reason:      "The other nodes join only if this passes.",
		Action: plan.ActionFunc(func(ctx context.Context, run *plan.Run) error {
			nodes, err := pick(ctx, run)
			if err != nil || len(nodes) == 0 {
				return err
			}
			return in.RunProbes(ctx, run, nodes)
		}),
	}
}

// RunProbes runs the probes on nodes, cordoned or not.
func (in Input) RunProbes(ctx context.Context, run *plan.Run, nodes []string) error {
	result, err := in.Prober.Windows(ctx, run.Wait, nodes, in.Config.Verify)
	if err != nil {
		return err
	}
	in.Verified(result)
	if !result.Passed && !result.IsPartial() {
		return result.Err()
	}
	// No check has failed. A cluster that cannot pull images or has strict policies must still get its nodes.
	report := func(gap, fix string) {
		run.Say(gap)
		if run.Step.ID == verifyStep {
			run.Note(gap + " " + fix)
		}
	}
	if count := result.LackingLinuxImage(); count > 0 {
		gap := words.Count(count, "check") + " could not be tried without a Linux probe image."
		report("Traffic between Windows and Linux pods was not verified: "+gap, verify.LinuxImageFix)
	}
	if blocked := result.BlockedChecks(); len(blocked) > 0 {
		report("Restrictions in the cluster kept "+words.List(blocked)+" from being tried.", "`dormer verify` shows why, and what to change.")
	}
	if skipped := result.SkippedChecks(); len(skipped) > 0 {
		report("Verification skipped "+words.List(skipped)+".", "To run a check, remove it from verify.skip.")
	}
	return nil
}
