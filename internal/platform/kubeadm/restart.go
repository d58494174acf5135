package kubeadm

import (
	"context"
	"fmt"
	"slices"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/skew"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/words"
)

func (m member) restartStep() string { return "restart/" + m.Host.ID() }

func (m member) restartCause(b steps.Input) restartCause {
	if !m.isInPool() {
		return noCause
	}
	cause := m.setup.causeFor(m.node)
	// A node with newer programs has a newer dormer's defaults, which this one would take back.
	if len(skew.Ahead(b.Snapshot, b.Config, m.node)) > 0 && (cause == newDefaults || skew.IsUpgrading(m.node)) {
		return noCause
	}
	return cause
}

// finishesRestart reports whether a run left the host's restart half done, and no upgrade is due that would finish it too.
func (m member) finishesRestart(b steps.Input) bool {
	if !skew.IsRestarting(m.node) {
		return false
	}
	lags, leads := skew.Behind(b.Snapshot, b.Config, m.node), skew.Ahead(b.Snapshot, b.Config, m.node)
	return len(lags) == 0 || len(leads) > 0 || skew.MixedControlPlane(b.Snapshot) != ""
}

// planNewRoutes restarts the hosts whose mirror or proxy has changed. It comes before the steps in the cluster, which may pull through them.
// It takes a node that is not Ready too, since the old route may be the reason.
func (k *Cluster) planNewRoutes(b steps.Input, p *plan.Plan, members []member) {
	due := slices.DeleteFunc(slices.Clone(members), func(m member) bool { return m.restartCause(b) != newRoute })
	if len(due) == 0 {
		return
	}
	// No other node is drained while one is half done.
	begun, _ := dueForUpgrade(b, p, members)
	k.planRoll(b, p, begun, slices.DeleteFunc(due, func(m member) bool { return skew.IsUpgrading(m.node) }))
}

// isDownBeforeNewRoute reports whether a node that is due for a new route is not Ready. Its restart cannot wait for it,
// since its network pods may name images in the old mirror until their DaemonSets have changed.
func (m member) isDownBeforeNewRoute(b steps.Input) bool {
	// A half-done restart may itself be the reason, unless the node has never finished its join.
	downBefore := !skew.IsUpgrading(m.node) || b.Ledger.IsUnfinished(m.joinStep())
	return m.setup.causeFor(m.node) == newRoute && snapshot.NotReady(m.node) != "" && downBefore
}

// dueForRestart lists the hosts whose services need other settings, and notes those that wait. An upgrade brings the settings with it.
func dueForRestart(b steps.Input, p *plan.Plan, members, upgraded []member) []member {
	var due []member
	var waiting []string
	for _, m := range members {
		p.Satisfied(m.restartStep())
		switch cause := m.restartCause(b); {
		case cause == noCause || isListed(upgraded, m.Host.ID()) || p.Step(m.restartStep()) != nil || p.Step(m.upgradeStep()) != nil:
		case cause == newDefaults && !b.RestartServices:
			waiting = append(waiting, m.node.Name)
		case snapshot.NotReady(m.node) != "":
			p.Note(fmt.Sprintf("The kubelet of %s gets its new flags once the node is Ready again.", m.node.Name))
		default:
			due = append(due, m)
		}
	}
	if len(waiting) > 0 {
		p.Note(fmt.Sprintf("Newer kubelet flags or containerd settings are waiting for %s. They take a drain and a restart of both services, "+
			"so they come with a node's next upgrade, or with `dormer apply %s`. `dormer plan %[2]s` shows them.", words.List(waiting), steps.RestartFlag))
	}
	return due
}

// lacksOnlyDefaults reports whether a host turns out to have all that the file asks for, so that the rest waits for the user's flag.
// The first release's label does not tell a new mirror or proxy from a new CA or image to pull.
func (u upgrade) lacksOnlyDefaults(pending []string) bool {
	sameLimits := u.setup.servicesOf(u.node).limits == u.setup.services.limits
	return u.settingsOnly && !u.basis.RestartServices && sameLimits && !slices.Contains(pending, "mirror") && !slices.Contains(pending, "proxy")
}

func (u upgrade) recordRoute(ctx context.Context, run *plan.Run) error {
	has := u.setup.servicesOf(u.node)
	has.route = u.setup.services.route
	return labelNode(ctx, run, u.node.Name, map[string]string{servicesLabel: has.String()})
}

func (u upgrade) settingsOnlyStep() *plan.Step {
	step := &plan.Step{
		ID: u.restartStep(), Description: "Restart the kubelet and containerd of " + u.node.Name + " with new settings",
		Reason: "It is drained within disruption budgets, and proved before it takes pods again. " +
			"If it does not come back, its old settings are put back and the roll stops.",
		Inputs:  []plan.Input{{Name: "script", Value: cluster.Digest(u.Script)}},
		Changes: []plan.Change{u.servicesChange()},
	}
	if skew.IsUpgrading(u.node) {
		step.Description, step.Reason = "Finish restarting the kubelet and containerd of "+u.node.Name, "An earlier run did not see it through."
	} else if u.IsDown {
		step.Reason = "It is not Ready, perhaps because of its old mirror or proxy. It is drained within disruption budgets, and this step does not wait for it."
	}
	return step
}

func (m member) servicesChange() plan.Change {
	return plan.Change{Object: "Services on " + m.Host.Address, After: m.setup.describeServices()}
}
