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
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/skew"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/steps/maintenance"
	"dormer.dev/dormer/internal/words"
)

func (m member) stageStep() string   { return "stage/" + m.Host.ID() }
func (m member) upgradeStep() string { return "upgrade/" + m.Host.ID() }

// planUpgrades upgrades the hosts that lag, and restarts those whose services need other settings.
func (k *Cluster) planUpgrades(b steps.Input, p *plan.Plan, members []member) {
	begun, lagging := dueForUpgrade(b, p, members)
	upgraded := slices.DeleteFunc(slices.Concat(begun, lagging), func(m member) bool {
		return p.Step(m.upgradeStep()) != nil || m.finishesRestart(b) && p.Step(m.restartStep()) != nil
	})
	k.planRoll(b, p, upgraded, dueForRestart(b, p, members, upgraded))
}

// planRoll has every host fetch its files before any is drained. Then it takes each pool in turn, up to maxUnavailable hosts at a time.
func (k *Cluster) planRoll(b steps.Input, p *plan.Plan, upgraded, restarted []member) {
	for _, m := range upgraded {
		if !m.finishesRestart(b) {
			p.Add(k.stageStep(b, p, m))
		}
	}
	due := slices.Concat(upgraded, restarted)
	shared := &roll{}
	// In the order of their first hosts, so that one with a half-done host comes first.
	var pools []config.Pool
	for _, m := range due {
		if !slices.ContainsFunc(pools, func(pool config.Pool) bool { return pool.Name == m.pool.Name }) {
			pools = append(pools, m.pool)
		}
	}
	for _, pool := range pools {
		waiting := slices.DeleteFunc(slices.Clone(due), func(m member) bool { return m.pool.Name != pool.Name })
		for len(waiting) > 0 {
			var nodes []*corev1.Node
			for _, m := range waiting {
				nodes = append(nodes, m.node)
			}
			before, batch := p.Leaves(), maintenance.Batch(b, p, nodes, pool.MaxUnavailable)
			if len(batch) < min(pool.MaxUnavailable, len(waiting)) {
				p.Note(fmt.Sprintf("Fewer hosts of pool %s are upgraded at once than its maxUnavailable allows, to keep its workloads available.", pool.Name))
			}
			for _, m := range waiting[:len(batch)] {
				work := upgrade{member: m, basis: b, addons: k.addons, roll: shared, settingsOnly: isListed(restarted, m.Host.ID()) || m.finishesRestart(b)}
				if work.settingsOnly {
					work.IsDown = m.isDownBeforeNewRoute(b)
				} else {
					work.installed = skew.Installed(k.downloads(b.Config))
				}
				step := work.step()
				step.Needs, step.Does = before, maintenance.UpgradeOperations(batch, m.node)
				p.Add(step)
			}
			waiting = waiting[len(batch):]
		}
	}
}

// dueForUpgrade lists the hosts that a run left half done and those that lag, and notes the lagging nodes that it skips.
func dueForUpgrade(b steps.Input, p *plan.Plan, members []member) (begun, due []member) {
	mixed := skew.MixedControlPlane(b.Snapshot)
	if mixed != "" {
		p.Note(fmt.Sprintf("%s. Until all API servers are there, no host's upgrade begins, and new hosts get v%s.", mixed, b.Snapshot.NodeVersion()))
	}
	for _, m := range members {
		p.Satisfied(m.stageStep(), m.upgradeStep())
		if !m.isInPool() {
			continue
		}
		switch leads := skew.Ahead(b.Snapshot, b.Config, m.node); {
		case m.finishesRestart(b):
			begun = append(begun, m)
		case len(leads) > 0:
			p.Note(fmt.Sprintf("Node %s has %s %s, and this dormer would install the older %s, so its programs are left as they are.", m.node.Name, leads[0].Program, leads[0].Current, leads[0].Desired))
			if skew.IsUpgrading(m.node) {
				p.Note(fmt.Sprintf("Node %s is cordoned for an upgrade that a newer dormer began. Finish it with that one.", m.node.Name))
			}
		case skew.IsUpgrading(m.node):
			begun = append(begun, m)
		case mixed != "" || len(skew.Behind(b.Snapshot, b.Config, m.node)) == 0:
		case snapshot.NotReady(m.node) != "":
			p.Note(fmt.Sprintf("Node %s lags, and is not upgraded while it is not Ready, since nothing could show that the upgrade worked.", m.node.Name))
		default:
			due = append(due, m)
		}
	}
	for _, pool := range b.Config.Pools {
		unlisted := slices.DeleteFunc(b.NodesOf(pool.Name), func(node *corev1.Node) bool { _, listed := memberOf(members, node); return listed })
		skew.NoteKubelets(b.Snapshot, b.Config, p, unlisted, fmt.Sprintf("The file does not say how to reach such a host: drain its node, "+
			"and run the script from `dormer export join-script --no-token --pool %s` there with -Action Upgrade -NodeName NODE.", pool.Name))
	}
	return begun, due
}

func (k *Cluster) stageStep(b steps.Input, p *plan.Plan, m member) *plan.Step {
	step := &plan.Step{
		ID: m.stageStep(), Target: m.target(), OnHost: true, Impact: plan.Impact{Effect: plan.Adds},
		Description: fmt.Sprintf("Fetch the programs for Kubernetes v%s to %s", b.Snapshot.NodeVersion(), m.Host.Address),
		Reason:      "They are checked against their checksums and put aside. The node goes on as it is.",
		Inputs:      []plan.Input{{Name: "script", Value: cluster.Digest(m.Script)}},
		Artifacts:   k.programFiles(artifact.SiteOf(b.Config, b.Snapshot)),
		Action: plan.ActionFunc(func(ctx context.Context, run *plan.Run) error {
			outdated, err := m.Stage(ctx, run.Wait)
			run.Output(outdatedOutput, strings.Join(outdated, " "))
			return err
		}),
	}
	// The downloads may need a new CA. And staging clears what a restart has saved for its rollback.
	for _, id := range []string{m.settingsStep(), m.restartStep()} {
		if p.Step(id) != nil {
			step.Needs = append(step.Needs, id)
		}
	}
	return step
}

// outdatedOutput names the downloads and settings that differ from what a host runs.
const outdatedOutput = "programs to replace"

// upgrade drains a node, replaces its programs and settings, and puts the old ones back if it does not return.
type upgrade struct {
	member
	basis  steps.Input
	addons addon.List
	// settingsOnly leaves the programs as they are, and then installed is empty.
	settingsOnly bool
	installed    string
	*roll
}

// roll is what the hosts of one run share.
type roll struct {
	// probing lets one host be proved at a time, since each run of probes clears away the others'.
	probing sync.Mutex
	// failed is set before a rollback, which the executor hears of only minutes later.
	failed atomic.Bool
}

func (u upgrade) step() *plan.Step {
	step := u.programsStep()
	if u.settingsOnly {
		step = u.settingsOnlyStep()
	}
	step.OnHost, step.Target, step.Action = true, u.target(), u
	step.Access = slices.Concat(maintenance.UpgradeAccess(u.basis, u.node), cluster.Nodes.Named("", u.node.Name).Access("patch"))
	if u.basis.NoVerify {
		step.Reason = strings.Replace(step.Reason, "proved", "must be Ready", 1)
	}
	if u.node.Spec.Unschedulable && !skew.IsUpgrading(u.node) {
		step.Reason += " It is cordoned now, and stays so."
	}
	return step
}

func (u upgrade) programsStep() *plan.Step {
	step := &plan.Step{
		ID: u.upgradeStep(), Description: "Upgrade " + u.node.Name + " in place",
		Reason: "It is drained within disruption budgets, and proved before it takes pods again. " +
			"If it does not come back, its old programs are put back and the roll stops.",
		Inputs: []plan.Input{{Name: outdatedOutput, From: u.stageStep()}},
	}
	if skew.IsUpgrading(u.node) {
		// What the node reports may change by the second, and so stays out of the plan.
		step.Description, step.Reason = "Finish upgrading "+u.node.Name, "An earlier run did not see it through."
		return step
	}
	difference := plan.Change{Object: "Programs on " + u.Host.Address}
	for _, lag := range skew.Behind(u.basis.Snapshot, u.basis.Config, u.node) {
		name := strings.Replace(lag.Program, "kubelet", "kubelet, kube-proxy and kubeadm", 1)
		difference.Before += name + " " + lag.Current + "\n"
		difference.After += name + " " + lag.Desired + "\n"
	}
	step.Changes = []plan.Change{difference}
	if u.setup.causeFor(u.node) != noCause {
		step.Changes = append(step.Changes, u.servicesChange())
	}
	return step
}

// differences asks the host, which may have what its Node does not say yet.
func (u upgrade) differences(ctx context.Context, run *plan.Run) ([]string, error) {
	if u.settingsOnly {
		return u.StageSettings(ctx, run.Wait)
	}
	return strings.Fields(run.Inputs(outdatedOutput)[0]), nil
}

// subject is what the step replaces.
func (u upgrade) subject() string {
	if u.settingsOnly {
		return "settings"
	}
	return "programs"
}

// kubelet is the version that the node must report afterwards.
func (u upgrade) kubelet() *version.Version {
	if u.settingsOnly {
		return snapshot.KubeletVersion(u.node)
	}
	return u.basis.Snapshot.NodeVersion()
}

func (u upgrade) recordServices(ctx context.Context, run *plan.Run) error {
	return labelNode(ctx, run, u.node.Name, map[string]string{servicesLabel: u.setup.services.String()})
}

func (u upgrade) Do(ctx context.Context, run *plan.Run) error {
	name, begun := u.node.Name, skew.IsUpgrading(u.node)
	outdated, err := u.differences(ctx, run)
	if err != nil {
		return err
	}
	if len(outdated) == 0 && !begun {
		run.Say("the host has these " + u.subject() + " already")
		if err := u.await(ctx, run, u.kubelet()); err != nil {
			return err
		}
		if err := u.recordServices(ctx, run); err != nil || u.settingsOnly {
			return err
		}
		return maintenance.RecordInstalled(ctx, run, name, u.installed)
	}
	if !begun && u.lacksOnlyDefaults(outdated) {
		run.Say("the host has this mirror and proxy already")
		return u.recordRoute(ctx, run)
	}
	if u.failed.Load() {
		return fmt.Errorf("%s was not touched, because another host has failed", name)
	}
	run.Say("draining " + name)
	takeOut := maintenance.StartUpgrade
	if u.settingsOnly {
		takeOut = maintenance.StartRestart
	}
	if err := takeOut(ctx, run, u.basis, name); err != nil {
		// Only an earlier run can have touched the host.
		if begun {
			return fmt.Errorf("%w\n%s stays cordoned, since an earlier run began its upgrade", err, name)
		} else if ctx.Err() == nil {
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
	if err := u.await(ctx, run, u.kubelet()); err != nil || u.basis.NoVerify || u.IsDown {
		return err
	}
	u.probing.Lock()
	defer u.probing.Unlock()
	return u.basis.RunProbes(ctx, run, []string{u.node.Name})
}

func (u upgrade) rollBack(ctx context.Context, run *plan.Run, cause error) error {
	name := u.node.Name
	err := u.Rollback(ctx, run.Wait)
	if err == nil {
		// An earlier run's snapshot knew the old version, and this one's may not.
		var was *version.Version
		if !skew.IsUpgrading(u.node) {
			was = snapshot.KubeletVersion(u.node)
		}
		err = u.await(ctx, run, was)
	}
	if err == nil {
		err = maintenance.FinishUpgrade(ctx, run, name, "")
	}
	if err != nil {
		return fmt.Errorf("%w\nRolling %s back failed too, and it stays cordoned: %w\n`dormer check --hosts` may say why. The next apply takes up its upgrade first", cause, name, err)
	}
	return fmt.Errorf("%w\n%s is back on its old %s, and the roll has stopped", cause, name, u.subject())
}

// await returns once the node is Ready with its kube-proxy, and with that kubelet unless it is nil. It does not wait for one that was down.
func (u upgrade) await(ctx context.Context, run *plan.Run, kubelet *version.Version) error {
	if u.IsDown {
		return nil
	}
	if err := awaitReady(ctx, run, u.node.Name, kubelet); err != nil {
		return err
	}
	return awaitNetwork(ctx, run, u.node.Name, u.addons)
}
