package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"dormer.dev/dormer/internal/addon"
	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/skew"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/steps/maintenance"
	"dormer.dev/dormer/internal/words"
)

// planUpgrades upgrades the hosts with outdated programs, and restarts the services of those that need new settings.
func (c *Cluster) planUpgrades(in steps.Input, p *plan.Plan, hosts []poolHost) {
	started, outdated := dueForUpgrade(in, p, hosts)
	upgraded := slices.DeleteFunc(slices.Concat(started, outdated), func(h poolHost) bool {
		return p.HasStep(h.stepID(upgradeKind)) || h.finishesRestart(in) && p.HasStep(h.stepID(restartKind))
	})
	c.planRollout(in, p, upgraded, dueForRestart(in, p, hosts, upgraded))
}

// planRollout downloads the programs to every host before any node is drained.
// It then upgrades or restarts one pool after another, up to maxUnavailable hosts at a time.
func (c *Cluster) planRollout(in steps.Input, p *plan.Plan, upgraded, restarted []poolHost) {
	for _, h := range upgraded {
		if !h.finishesRestart(in) {
			p.Add(c.stageStep(in, p, h))
		}
	}
	shared := &rollout{}
	// Pools are ordered by their first host, so that a pool with an unfinished upgrade comes first.
	for _, waiting := range lists.GroupBy(slices.Concat(upgraded, restarted), func(h poolHost) string { return h.pool.Name }) {
		pool := waiting[0].pool
		for len(waiting) > 0 {
			nodes := lists.Map(waiting, func(h poolHost) *corev1.Node { return h.node })
			before := p.Leaves()
			batch := maintenance.Batch(in, p, nodes, pool.MaxUnavailable)
			if len(batch) < min(pool.MaxUnavailable, len(waiting)) {
				p.Notef("Fewer hosts of pool %s are upgraded at once than its maxUnavailable allows, to keep its workloads available.",
					pool.Name)
			}
			for _, h := range waiting[:len(batch)] {
				work := upgrade{poolHost: h, input: in, addons: c.addons, rollout: shared}
				work.settingsOnly = isListed(restarted, h.Host.ID()) || h.finishesRestart(in)
				if work.settingsOnly {
					work.IsDown = h.wasDownBeforeEgressRestart(in)
				} else {
					work.installed = skew.Installed(h.desired.Downloads)
				}
				step := work.step()
				step.Needs = before
				step.Does = maintenance.UpgradeOperations(batch, h.node)
				p.Add(step)
			}
			waiting = waiting[len(batch):]
		}
	}
}

// dueForUpgrade lists the hosts with an unfinished upgrade and those with outdated programs. It adds a note for each node that it skips.
func dueForUpgrade(in steps.Input, p *plan.Plan, hosts []poolHost) (started, due []poolHost) {
	mixed := skew.MixedControlPlane(in.Snapshot)
	if mixed != "" {
		p.Notef("%s. Until all API servers are upgraded, no host is upgraded, and new hosts get v%s.",
			mixed, in.Snapshot.NodeVersion())
	}
	for _, h := range hosts {
		p.Satisfied(h.stepID(stageKind), h.stepID(upgradeKind))
		if !h.isInPool() {
			continue
		}
		switch newer := skew.Ahead(in.Snapshot, in.Config, h.node); {
		case h.finishesRestart(in):
			started = append(started, h)
		case len(newer) > 0:
			p.Notef("Node %s has %s %s, and this version of dormer would install the older %s, so the node is skipped.",
				h.node.Name, newer[0].Program, newer[0].Current, newer[0].Desired)
			if skew.IsUpgrading(h.node) {
				p.Notef("Node %s is cordoned for an upgrade that a newer dormer started. Finish it with that version.", h.node.Name)
			}
		case skew.IsUpgrading(h.node):
			started = append(started, h)
		case mixed != "" || len(skew.Behind(in.Snapshot, in.Config, h.node)) == 0:
		case !isReady(h.node):
			p.Notef("Node %s is out of date. It is not upgraded while it is not Ready, because the upgrade could not be verified.",
				h.node.Name)
		default:
			due = append(due, h)
		}
	}
	for _, pool := range in.Config.Pools {
		skew.NoteKubelets(in.Snapshot, in.Config, p, unlistedNodes(in, hosts, pool),
			fmt.Sprintf("dormer cannot log in to a host that is not in the file. Drain its node, "+
				"and run the script from `dormer export join-script --no-token --pool %s` there with -Action Upgrade -NodeName NODE.", pool.Name))
	}
	return started, due
}

func (c *Cluster) stageStep(in steps.Input, p *plan.Plan, h poolHost) *plan.Step {
	step := &plan.Step{
		ID: h.stepID(stageKind), Target: h.target(), OnHost: true, Impact: plan.Impact{Effect: plan.Adds},
		Description: fmt.Sprintf("Download the programs for Kubernetes v%s to %s", in.Snapshot.NodeVersion(), h.Host.Address),
		Reason:      "The downloads are verified by checksum and stored for the upgrade. The node keeps running unchanged.",
		Inputs:      []plan.Input{h.scriptInput()},
		Artifacts:   c.programFiles(artifact.SiteOf(in.Config, in.Snapshot)),
		Action: plan.ActionFunc(func(ctx context.Context, run *plan.Run) error {
			outdated, err := h.Stage(ctx, run.Wait)
			run.Output(outdatedOutput, strings.Join(outdated, " "))
			return err
		}),
	}
	// The downloads may need a new CA, and staging deletes the files that a restart has saved for its rollback.
	step.Needs = lists.Where([]string{h.stepID(settingsKind), h.stepID(restartKind)}, func(id string) bool { return p.HasStep(id) })
	return step
}

// outdatedOutput is the stage step's output. It lists the downloads and settings that differ from what the host runs.
const outdatedOutput = "programs to replace"

// upgrade drains a node and replaces its programs and settings. It rolls back if the node does not become healthy again.
type upgrade struct {
	poolHost
	input  steps.Input
	addons addon.List
	// settingsOnly is true for a restart that keeps the programs. installed is then empty.
	settingsOnly bool
	installed    string
	*rollout
}

// rollout is the state that the upgrades of one run share.
type rollout struct {
	// probing lets only one host be verified at a time, because each run of the probes deletes the probes of other runs.
	probing sync.Mutex
	// failed is set before a rollback starts, because the executor learns of the failure only minutes later.
	failed atomic.Bool
}

func (u upgrade) step() *plan.Step {
	step := u.programsStep()
	if u.settingsOnly {
		step = u.settingsOnlyStep()
	}
	step.OnHost = true
	step.Target = u.target()
	step.Action = u
	step.Access = slices.Concat(maintenance.UpgradeAccess(u.input, u.node), cluster.Nodes.Named("", u.node.Name).Access("patch"))
	if u.node.Spec.Unschedulable && !skew.IsUpgrading(u.node) {
		step.Reason += " It is already cordoned, and stays cordoned."
	}
	return step
}

func (u upgrade) reason() string {
	check := "is verified"
	if u.input.NoVerify {
		check = "must be Ready"
	}
	return fmt.Sprintf("The node is drained within disruption budgets, and %s before it is uncordoned. "+
		"If it fails, dormer restores its old %s and stops the rollout.", check, u.subject())
}

func (u upgrade) programsStep() *plan.Step {
	step := &plan.Step{
		ID: u.stepID(upgradeKind), Description: "Upgrade " + u.node.Name + " in place",
		Reason: u.reason(),
		Inputs: []plan.Input{{Name: outdatedOutput, From: u.stepID(stageKind)}},
	}
	if skew.IsUpgrading(u.node) {
		// The node's versions can change at any moment now, so the plan does not list them.
		step.Description = "Finish upgrading " + u.node.Name
		step.Reason = "An earlier run started this and did not finish."
		return step
	}
	difference := plan.Change{Object: "Programs on " + u.Host.Address}
	for _, program := range skew.Behind(u.input.Snapshot, u.input.Config, u.node) {
		name := strings.Replace(program.Program, "kubelet", "kubelet, kube-proxy and kubeadm", 1)
		difference.Before += name + " " + program.Current + "\n"
		difference.After += name + " " + program.Desired + "\n"
	}
	step.Changes = []plan.Change{difference}
	if u.desired.restartCauseOf(u.node) != noRestartNeeded {
		step.Changes = append(step.Changes, u.servicesChange())
	}
	return step
}

// pendingChanges lists what differs on the host itself, which may be more up to date than its Node.
func (u upgrade) pendingChanges(ctx context.Context, run *plan.Run) ([]string, error) {
	if u.settingsOnly {
		return u.StageSettings(ctx, run.Wait)
	}
	return strings.Fields(run.Inputs(outdatedOutput)[0]), nil
}

// subject names what the step replaces, for messages.
func (u upgrade) subject() string {
	if u.settingsOnly {
		return "settings"
	}
	return "programs"
}

// kubelet returns the version that the node must report afterwards.
func (u upgrade) kubelet() *version.Version {
	if u.settingsOnly {
		return snapshot.KubeletVersion(u.node)
	}
	return u.input.Snapshot.NodeVersion()
}

func (u upgrade) recordServices(ctx context.Context, run *plan.Run) error {
	return labelNode(ctx, run, u.node.Name, map[string]string{servicesLabel: u.desired.services.String()})
}

func (u upgrade) Do(ctx context.Context, run *plan.Run) error {
	name, started := u.node.Name, skew.IsUpgrading(u.node)
	outdated, err := u.pendingChanges(ctx, run)
	if err != nil {
		return err
	}
	if len(outdated) == 0 && !started {
		run.Say("the host has these " + u.subject() + " already")
		if err := u.waitForNode(ctx, run, u.kubelet()); err != nil {
			return err
		}
		if err := u.recordServices(ctx, run); err != nil || u.settingsOnly {
			return err
		}
		return maintenance.RecordInstalled(ctx, run, name, u.installed)
	}
	if !started && u.lacksOnlyDefaults(outdated) {
		run.Say("the host has this mirror and proxy already")
		return u.recordMirrorProxy(ctx, run)
	}
	if u.failed.Load() {
		return fmt.Errorf("%s was not changed, because another host has failed", name)
	}
	run.Say("draining " + name)
	if err := maintenance.StartUpgrade(ctx, run, u.input, name, u.settingsOnly); err != nil {
		// This run has not changed the host yet, so the node can be uncordoned unless an earlier run changed it.
		if started {
			return fmt.Errorf("%w\n%s stays cordoned, because an earlier run started its upgrade", err, name)
		}
		if ctx.Err() == nil {
			err = errors.Join(err, maintenance.FinishUpgrade(ctx, run, name, ""))
		}
		return err
	}
	if len(outdated) > 0 {
		run.Say("replacing " + words.List(outdated))
	}
	err = u.replace(ctx, run)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		u.failed.Store(true)
		return u.rollBack(ctx, run, err)
	}
	if err := u.recordServices(ctx, run); err != nil {
		return err
	}
	return maintenance.FinishUpgrade(ctx, run, name, u.installed)
}

func (u upgrade) replace(ctx context.Context, run *plan.Run) error {
	onHost := u.Upgrade
	if u.settingsOnly {
		onHost = u.Restart
	}
	if err := onHost(ctx, run.Wait); err != nil {
		return err
	}
	if err := u.waitForNode(ctx, run, u.kubelet()); err != nil || u.input.NoVerify || u.IsDown {
		return err
	}
	u.probing.Lock()
	defer u.probing.Unlock()
	return u.input.RunProbes(ctx, run, []string{u.node.Name})
}

func (u upgrade) rollBack(ctx context.Context, run *plan.Run, cause error) error {
	name := u.node.Name
	err := u.Rollback(ctx, run.Wait)
	if err == nil {
		// If an earlier run started the upgrade, the Node may no longer report the old version.
		var was *version.Version
		if !skew.IsUpgrading(u.node) {
			was = snapshot.KubeletVersion(u.node)
		}
		err = u.waitForNode(ctx, run, was)
	}
	if err == nil {
		err = maintenance.FinishUpgrade(ctx, run, name, "")
	}
	if err != nil {
		return fmt.Errorf("%w\nRolling %s back failed too, and it stays cordoned: %w\n`dormer check --hosts` may show the cause. "+
			"The next apply resumes this upgrade first", cause, name, err)
	}
	return fmt.Errorf("%w\n%s is back on its old %s, and the rollout has stopped", cause, name, u.subject())
}

// waitForNode waits until the node is Ready and runs its add-ons. If kubelet is not nil, the node must also report that version.
// It does not wait for a node that was already down.
func (u upgrade) waitForNode(ctx context.Context, run *plan.Run, kubelet *version.Version) error {
	if u.IsDown {
		return nil
	}
	if err := waitForReady(ctx, run, u.node.Name, kubelet); err != nil {
		return err
	}
	return waitForNetwork(ctx, run, u.node.Name, u.addons)
}
