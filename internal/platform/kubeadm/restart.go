package kubeadm

import (
	"context"
	"slices"

	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/skew"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/words"
)

func (h poolHost) restartCause(in steps.Input) restartCause {
	if !h.isInPool() {
		return noRestartNeeded
	}
	cause := h.desired.restartCauseOf(h.node)
	// A node with newer programs has the defaults of a newer dormer, and a restart would revert them.
	if len(skew.Ahead(in.Snapshot, in.Config, h.node)) > 0 && (cause == newDefaults || skew.IsUpgrading(h.node)) {
		return noRestartNeeded
	}
	return cause
}

// finishesRestart reports whether an earlier run left the host's restart unfinished, and no upgrade is due that would finish it.
func (h poolHost) finishesRestart(in steps.Input) bool {
	if !skew.IsRestarting(h.node) {
		return false
	}
	older, newer := skew.Behind(in.Snapshot, in.Config, h.node), skew.Ahead(in.Snapshot, in.Config, h.node)
	return len(older) == 0 || len(newer) > 0 || skew.MixedControlPlane(in.Snapshot) != ""
}

// planEgressRestarts restarts the services of hosts whose mirror or proxy has changed. These steps come before the steps in the cluster,
// which may pull images through them. A node that is not Ready is included, because the old mirror or proxy may be the cause.
func (c *Cluster) planEgressRestarts(in steps.Input, p *plan.Plan, hosts []poolHost) {
	due := lists.Where(hosts, func(h poolHost) bool { return h.restartCause(in) == newMirrorOrProxy })
	if len(due) == 0 {
		return
	}
	// Unfinished upgrades come first, so that no other node is drained in the meantime.
	started, _ := dueForUpgrade(in, p, hosts)
	c.planRollout(in, p, started, slices.DeleteFunc(due, func(h poolHost) bool { return skew.IsUpgrading(h.node) }))
}

// wasDownBeforeEgressRestart reports whether a node whose mirror or proxy has changed was already not Ready. Its restart must not wait
// for it to be Ready, because its network pods may use images in the old mirror until their DaemonSets are updated.
func (h poolHost) wasDownBeforeEgressRestart(in steps.Input) bool {
	// An unfinished restart may itself be why the node is not Ready, unless the node never finished joining.
	downBefore := !skew.IsUpgrading(h.node) || in.Ledger.IsUnfinished(h.stepID(joinKind))
	return h.desired.restartCauseOf(h.node) == newMirrorOrProxy && !isReady(h.node) && downBefore
}

// dueForRestart lists the hosts whose services need new settings, and adds a note for those that must wait.
// It skips the hosts that are upgraded, because an upgrade applies the settings too.
func dueForRestart(in steps.Input, p *plan.Plan, hosts, upgraded []poolHost) []poolHost {
	var due []poolHost
	var waiting []string
	for _, h := range hosts {
		p.Satisfied(h.stepID(restartKind))
		switch cause := h.restartCause(in); {
		case cause == noRestartNeeded || isListed(upgraded, h.Host.ID()) || p.HasStep(h.stepID(restartKind), h.stepID(upgradeKind)):
		case cause == newDefaults && !in.RestartServices:
			waiting = append(waiting, h.node.Name)
		case !isReady(h.node):
			p.Notef("The kubelet of %s gets its new flags once the node is Ready again.", h.node.Name)
		default:
			due = append(due, h)
		}
	}
	if len(waiting) > 0 {
		p.Notef("Newer kubelet flags or containerd settings are waiting for %s. They need a drain and a restart of both services, "+
			"so they are applied with a node's next upgrade, or with `dormer apply %s`. `dormer plan %[2]s` shows them.",
			words.List(waiting), steps.RestartFlag)
	}
	return due
}

// lacksOnlyDefaults reports whether the host already has everything that the file sets, so that the restart can wait for the user's flag.
// This is known only on the host: the first release's label does not distinguish a new mirror or proxy from a new CA or image to pull.
func (u upgrade) lacksOnlyDefaults(pending []string) bool {
	sameLimits := u.desired.servicesOf(u.node).limits == u.desired.services.limits
	return u.settingsOnly && !u.input.RestartServices && sameLimits &&
		!slices.Contains(pending, "mirror") && !slices.Contains(pending, "proxy")
}

func (u upgrade) recordMirrorProxy(ctx context.Context, run *plan.Run) error {
	current := u.desired.servicesOf(u.node)
	current.mirrorProxy = u.desired.services.mirrorProxy
	return labelNode(ctx, run, u.node.Name, map[string]string{servicesLabel: current.String()})
}

func (u upgrade) settingsOnlyStep() *plan.Step {
	step := &plan.Step{
		ID: u.stepID(restartKind), Description: "Restart the kubelet and containerd of " + u.node.Name + " with new settings",
		Reason:  u.reason(),
		Inputs:  []plan.Input{u.scriptInput()},
		Changes: []plan.Change{u.servicesChange()},
	}
	if skew.IsUpgrading(u.node) {
		step.Description = "Finish restarting the kubelet and containerd of " + u.node.Name
		step.Reason = "An earlier run started this and did not finish."
	} else if u.IsDown {
		step.Reason = "The node is not Ready, perhaps because of its old mirror or proxy. " +
			"It is drained within disruption budgets, and this step does not wait for it to be Ready."
	}
	return step
}

func (h poolHost) servicesChange() plan.Change {
	return plan.Change{Object: "Services on " + h.Host.Address, After: h.desired.describeServices()}
}
