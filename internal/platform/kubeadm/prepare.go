package kubeadm

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/host"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/windows"
	"dormer.dev/dormer/internal/words"
)

const (
	installs  = "Each download is checked against its checksum, and the firewall is opened for the kubelet and VXLAN. "
	noRestart = "Windows is not restarted."
)

func (k *Cluster) prepareStep(b steps.Input, m member) *plan.Step {
	var files []string
	for _, download := range k.downloads(b.Config) {
		if m.Files != "" {
			download.URL = "from the mirror's folder: " + download.Path
		}
		files = append(files, strings.TrimSpace(download.URL+" "+download.SHA256)+"\n")
	}
	reason := "Windows may restart, if it lacks the Containers feature."
	if !m.pool.AllowReboot {
		reason = noRestart
	}
	changes := []plan.Change{
		{Object: "Downloads on " + m.Host.Address, After: strings.Join(files, "")},
		{Object: "Settings on " + m.Host.Address, After: m.setup.describeState() + m.setup.describeServices()},
	}
	return &plan.Step{
		ID: m.prepareStep(), Target: m.target(), OnHost: true, Impact: plan.Impact{Effect: plan.Adds},
		Description: fmt.Sprintf("Install containerd %s and Kubernetes %s on %s", windows.ContainerdVersion, k.snapshot.NodeVersion(), m.Host.Address),
		Reason:      installs + reason + " A host whose Node was deleted loses its pods.",
		Inputs:      []plan.Input{{Name: "script", Value: cluster.Digest(m.Script)}, {Name: "allowReboot", Value: strconv.FormatBool(m.pool.AllowReboot)}},
		Changes:     changes,
		Artifacts:   m.setup.artifacts,
		Access:      slices.Concat(cluster.Pods.Named("", "").Access("list", "delete"), cluster.Nodes.Named("", "").Access("get")),
		Action: plan.ActionFunc(func(ctx context.Context, run *plan.Run) error {
			// From here on the host holds something of dormer's, and `remove` must know of it without a Node.
			if err := run.Ledger.Begin(ctx, m.joinStep()); err != nil {
				return err
			}
			facts, err := m.Prepare(ctx, run.Wait, m.pool.AllowReboot)
			if err != nil {
				return err
			}
			if err := m.clearEarlierNode(ctx, run, facts); err != nil {
				return err
			}
			// The file lists the host, so a removal that failed is no longer wanted.
			return run.Ledger.EndReset(ctx, m.Host.ID())
		}),
	}
}

// describePreparation replaces what the step may do with what it will do, once its host has been checked. step is nil if --until left it out.
func describePreparation(b steps.Input, step *plan.Step, facts host.Facts) {
	switch {
	case step == nil:
		return
	case facts.Joined:
		step.Impact.Effect = plan.Changes
		step.Description = "Prepare " + facts.NodeName + " to register again, since its Node was deleted"
		step.Reason = "Its kubelet is stopped and its pod network is made anew, so it loses all pods that still run there. " + noRestart
	case facts.NeedsReboot:
		step.Reason = installs + "Windows will restart, because it lacks the Containers feature."
	default:
		step.Reason = installs + noRestart
	}
	if pods := b.Snapshot.PodsOn(facts.NodeName); len(pods) > 0 {
		step.Impact.Effect, step.Impact.Pods = plan.Restarts, len(pods)
		step.Reason += fmt.Sprintf(" dormer deletes the %s that the cluster still lists on %s.", words.Count(len(pods), "pod"), facts.NodeName)
	}
}
