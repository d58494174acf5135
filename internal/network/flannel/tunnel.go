package flannel

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/network"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/verify"
	"dormer.dev/dormer/internal/words"
)

const tunnelStep = "flannel/vni"

const restartImpact = "all its pods restart together, and until they are back, pod traffic between nodes stops, DNS included"

// planTunnel adds the step that changes the Linux nodes to a VNI and a port that Windows supports.
// firstTime is set before the Windows side exists.
func planTunnel(in steps.Input, p *plan.Plan, linux *installation, configMap *corev1.ConfigMap, conf netConf, firstTime bool) {
	s, desired, live := in.Snapshot, conf.forWindows().Backend, cluster.Wrap(cluster.ConfigMaps, configMap)
	outdated := linux.nodesWithOtherVNI(s, desired.VNI)
	tunnel := fmt.Sprintf("VNI %d and UDP %d", desired.VNI, vxlanPort)
	step := &plan.Step{ID: tunnelStep, Description: "Restart Flannel with " + tunnel}
	patch := steps.ReversiblePatch{Entry: tunnelStep, Resumed: in.Ledger.IsUnfinished(tunnelStep) || linux.isSplit(s)}
	// Flannel may already use the new port, unless some node still reports the old VNI.
	portCheck := network.PortCheck{
		Prober: in.Prober, Network: "Flannel", Namespace: linux.set.Namespace, Port: vxlanPort,
		Enabled: in.CanProbe() && !patch.Resumed, MayBeInUse: len(outdated) == 0,
	}

	switch {
	case conf.Backend != desired:
		text, err := withTunnel(configMap.Data[linux.key], desired)
		if err != nil {
			p.Block(fmt.Sprintf("%s of %s cannot be edited: %v.", linux.key, linux.configMapRef, err),
				"Set Backend to "+tunnel+" yourself, and run dormer again.")
			return
		}
		edit := cluster.NewEdit(live, linux.confPath(), cluster.JSON(text))
		if owner, owned := live.FieldOwner(edit.Path); owned {
			// The user must learn of a deadlock before changing the owner's values, because the restart has to follow at once.
			refuseDeadlock(in, p, linux, patch.Resumed)
			p.RequireOwnerChange(edit, fmt.Sprintf("Flannel must move to %s, and %s owns its configuration.", tunnel, owner),
				ownerInstructions(owner, desired))
			return
		}
		patch.Edit = &edit
		portCheck.Enabled = portCheck.Enabled && conf.Backend.Port != vxlanPort
		step.Description = "Move Flannel to " + tunnel
		step.Reason = "Windows does not support VXLAN with a lower VNI or on another port."
		p.Patches = append(p.Patches, plan.Patch{Edit: edit, Instructions: restartByHand(linux)})
	case len(outdated) > 0 || patch.Resumed || firstTime && linux.startedBefore(s, configMap):
		if edit, recorded := in.Ledger.EditOf(tunnelStep); recorded && edit.IsAppliedTo(live) {
			patch.Edit = &edit
		}
		portCheck.MayBeInUse, portCheck.SkipIfInUse = true, len(outdated) == 0
		step.Reason = "Flannel's configuration has these values, but its pods read them only when they start."
		if portCheck.Enabled && portCheck.SkipIfInUse {
			step.Reason += " If they already use the port, nothing is restarted."
		}
		p.Note("Flannel's pods are older than its configuration. To restart them by hand instead: " + restartByHand(linux))
	default:
		p.Satisfied(tunnelStep)
		return
	}
	patch.Before = portCheck
	step.Access = verify.UDPAccess(linux.set.Namespace)
	if portCheck.Enabled {
		step.Reason += fmt.Sprintf(" UDP %d between the nodes is verified first.", vxlanPort)
	}
	if in.CanProbe() && patch.Edit != nil {
		step.Reason += " dormer restores the old values if Linux pod traffic fails afterwards."
	}
	restartWith(in, p, linux, step, patch, live)
}

func restartWith(in steps.Input, p *plan.Plan, linux *installation, step *plan.Step, patch steps.ReversiblePatch, live *cluster.Object) {
	if down := steps.NotReadyLinuxNodes(in.Snapshot); len(down) > 0 {
		p.Block(fmt.Sprintf("Flannel must restart on every Linux node, but it cannot on a node that is not Ready: %s.", words.List(down)),
			"Fix or delete each such node first. Otherwise its pods lose their connection to the other nodes.")
	}
	if in.CanProbe() {
		patch.Prober = in.Prober
		step.Artifacts = artifact.LinuxProbe(in.Config)
	}
	refuseDeadlock(in, p, linux, patch.Resumed)
	patch.Before = in.CheckAdmission(step, linux.set, patch.Before)
	patch.Settle = restart{linux, snapshot.Names(linux.nodes(in.Snapshot))}
	patch.Attach(step, live)
	step.Does = []impact.Operation{impact.Restart{DaemonSet: linux.ref(), Together: true, Interrupts: restartImpact}}
	step.Access = append(step.Access, cluster.Pods.Named(linux.set.Namespace, "").Access("list", "delete")...)
	p.Then(step)
}

func ownerInstructions(owner cluster.Owner, desired backend) string {
	const then = "\nThen run `dormer apply --allow-outage` at once, which restarts Flannel on all nodes together. " +
		"If a Flannel pod restarts before that, its node loses its connection to the others."
	const first = "Open UDP 4789 between all nodes. "
	values := fmt.Sprintf("  flannel:\n    vni: %d\n    backendPort: %d", desired.VNI, vxlanPort)
	plain := fmt.Sprintf(`"VNI": %d and "Port": %d under "Backend" in net-conf.json`, desired.VNI, vxlanPort)
	switch owner.Tool {
	case cluster.Helm:
		return fmt.Sprintf("%sAdd to the release's values:\n%s\n"+
			"For example: helm upgrade %s CHART --version CURRENT -n %s --reuse-values --set flannel.vni=%d --set flannel.backendPort=%d%s",
			first, values, owner.Name, owner.Namespace, desired.VNI, vxlanPort, then)
	case cluster.FluxHelm:
		return first + "Add under spec.values:\n" + values + then
	case cluster.ArgoCD:
		return first + "In its source, set " + plain + ". For Flannel's chart, the values are:\n" + values + then
	}
	return first + "In its source, set " + plain + "." + then
}

func restartByHand(linux *installation) string {
	return fmt.Sprintf("Open UDP %d between all nodes first. With the new values in place, delete all pods of %s at once: "+
		"pod traffic between nodes stops until they are back.", vxlanPort, linux.ref())
}

// Remove adds the step that restores the old VNI and port. Without restore, it
// does so only after an interrupted change, which may have left Linux broken.
func (f Provider) Remove(in steps.Input, p *plan.Plan, restore bool) {
	if restore && slices.ContainsFunc(in.Snapshot.Own, f.Keeps) {
		in.RefuseRestoreWithForeignNodes(p)
	}
	edit, recorded := in.Ledger.EditOf(tunnelStep)
	patch := steps.ReversiblePatch{Entry: tunnelStep, Reverse: true, Resumed: in.Ledger.IsUnfinished(tunnelStep)}
	if recorded {
		patch.Edit = &edit
	}
	if patch.Resumed || restore && recorded {
		revertTunnel(in, p, patch)
	}
	if linux := findInstallation(in.Snapshot); restore && linux != nil {
		if configMap, _, err := linux.conf(in.Snapshot); err == nil {
			in.RequireRecord(p, cluster.Wrap(cluster.ConfigMaps, configMap))
		}
	}
}

func revertTunnel(in steps.Input, p *plan.Plan, patch steps.ReversiblePatch) {
	step := &plan.Step{ID: steps.RestoreStep.ID(tunnelStep), Description: "Restore Flannel's old VNI and port"}
	if linux := findInstallation(in.Snapshot); linux != nil {
		configMap, conf, err := linux.conf(in.Snapshot)
		own := err == nil && patch.Edit != nil && patch.Edit.IsOwnedIn(cluster.Wrap(cluster.ConfigMaps, configMap))
		// If the pods run with other values than the ConfigMap has, the next one that restarts is cut off from the rest.
		if own || err == nil && (patch.Resumed || len(linux.nodesWithOtherVNI(in.Snapshot, conf.Backend.VNI)) > 0) {
			patch.Resumed = patch.Resumed || linux.isSplit(in.Snapshot)
			if !own {
				step.Description = "Restart Flannel with the values in its ConfigMap"
			}
			restartWith(in, p, linux, step, patch, cluster.Wrap(cluster.ConfigMaps, configMap))
			return
		}
	}
	step.Description = "Forget the change to Flannel"
	step.Reason = "Flannel no longer has the values that dormer set, so dormer does not change it."
	step.Impact.Effect, step.Action = plan.Deletes, patch
	p.Then(step)
}
