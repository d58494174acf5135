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
	installReason  = "Each download is checked against its checksum, and the firewall is opened for the kubelet and VXLAN. "
	noRebootReason = "Windows is not restarted."
)

func (c *Cluster) prepareStep(h poolHost) *plan.Step {
	var files []string
	for _, download := range h.desired.Downloads {
		if h.Files != "" {
			download.URL = "from the mirror's folder: " + download.Path
		}
		files = append(files, strings.TrimSpace(download.URL+" "+download.SHA256)+"\n")
	}
	reason := "Windows may restart, if it lacks the Containers feature."
	if !h.pool.AllowReboot {
		reason = noRebootReason
	}
	changes := []plan.Change{
		{Object: "Downloads on " + h.Host.Address, After: strings.Join(files, "")},
		{Object: "Settings on " + h.Host.Address, After: h.desired.describeState() + h.desired.describeServices()},
	}
	return &plan.Step{
		ID: h.stepID(prepareKind), Target: h.target(), OnHost: true, Impact: plan.Impact{Effect: plan.Adds},
		Description: fmt.Sprintf("Install containerd %s and Kubernetes %s on %s",
			windows.ContainerdVersion, c.snapshot.NodeVersion(), h.Host.Address),
		Reason: installReason + reason + " A host whose Node was deleted loses its pods.",
		Inputs: []plan.Input{
			h.scriptInput(), {Name: "allowReboot", Value: strconv.FormatBool(h.pool.AllowReboot)},
		},
		Changes:   changes,
		Artifacts: h.desired.artifacts,
		Access:    slices.Concat(cluster.Pods.Named("", "").Access("list", "delete"), cluster.Nodes.Named("", "").Access("get")),
		Action: plan.ActionFunc(func(ctx context.Context, run *plan.Run) error {
			// From here on dormer changes the host, so `dormer remove` must be able to find it even without a Node.
			if err := run.Ledger.Begin(ctx, h.stepID(joinKind)); err != nil {
				return err
			}
			facts, err := h.Prepare(ctx, run.Wait, h.pool.AllowReboot)
			if err != nil {
				return err
			}
			if err := h.cleanUpDeletedNode(ctx, run, facts); err != nil {
				return err
			}
			// The file lists the host, so an earlier removal that failed is canceled.
			return run.Ledger.EndReset(ctx, h.Host.ID())
		}),
	}
}

// describePreparation updates a prepare step with what it will really do, once its host has been checked.
// step is nil if --until excluded it.
func describePreparation(in steps.Input, step *plan.Step, facts host.Facts) {
	switch {
	case step == nil:
		return
	case facts.Joined:
		step.Impact.Effect = plan.Changes
		step.Description = "Prepare " + facts.NodeName + " to register again, since its Node was deleted"
		step.Reason = "Its kubelet is stopped and its pod network is recreated, so it loses all pods that still run there. " + noRebootReason
	case facts.NeedsReboot:
		step.Reason = installReason + "Windows will restart, because it lacks the Containers feature."
	default:
		step.Reason = installReason + noRebootReason
	}
	if pods := in.Snapshot.PodsOn(facts.NodeName); len(pods) > 0 {
		step.Impact.Effect, step.Impact.Pods = plan.Restarts, len(pods)
		step.Reason += fmt.Sprintf(" dormer deletes the %s that the cluster still lists on %s.", words.Count(len(pods), "pod"), facts.NodeName)
	}
}
