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
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/verify"
	"dormer.dev/dormer/internal/words"
)

const moveStep = "flannel/vni"

const restartStops = "all its pods restart together, and until they are back, pod traffic between nodes stops, DNS included"

// move adds the step that takes the Linux nodes to a tunnel that Windows speaks.
// firstTime is set before the Windows side exists.
func move(b steps.Input, p *plan.Plan, in *Install, configMap *corev1.ConfigMap, conf netConf, firstTime bool) {
	s, wanted, live := b.Snapshot, conf.forWindows().Backend, cluster.Wrap(cluster.ConfigMaps, configMap)
	off := in.nodesOff(s, wanted.VNI)
	tunnel := fmt.Sprintf("VNI %d and UDP %d", wanted.VNI, Port)
	step := &plan.Step{ID: moveStep, Description: "Restart Flannel with " + tunnel}
	alteration := steps.ReversiblePatch{Entry: moveStep, Resumed: b.Ledger.IsUnfinished(moveStep) || in.isSplit(s)}
	// The port is known to be free, and unproved, only while every node is on the old tunnel.
	proof := network.PortCheck{Prober: b.Prober, Network: "Flannel", Namespace: in.set.Namespace, Port: Port, Wanted: b.CanProbe() && !alteration.Resumed, MayBeInUse: len(off) == 0}

	switch {
	case conf.Backend != wanted:
		text, err := withTunnel(configMap.Data[in.key], wanted)
		if err != nil {
			p.Block(fmt.Sprintf("%s of %s cannot be edited: %v.", in.key, in.ConfigMap, err), "Set Backend to "+tunnel+" yourself, and run dormer again.")
			return
		}
		edit := cluster.NewEdit(live, in.confPath(), cluster.JSON(text))
		if owner, owned := live.FieldOwner(edit.Path); owned {
			// It must be known before the owner's values change, since the restart cannot wait then.
			refuseDeadlock(b, p, in, alteration.Resumed)
			p.RequireOwnerChange(edit, fmt.Sprintf("Flannel must move to %s, and %s owns its configuration.", tunnel, owner), throughOwner(owner, wanted))
			return
		}
		alteration.Edit = &edit
		proof.Wanted = proof.Wanted && conf.Backend.Port != Port
		step.Description = "Move Flannel to " + tunnel
		step.Reason = "Windows speaks VXLAN on no lower VNI and no other port."
		p.Patches = append(p.Patches, plan.Patch{Edit: edit, Instructions: restartByHand(in)})
	case len(off) > 0 || alteration.Resumed || firstTime && in.startedBefore(s, configMap):
		if edit, entered := b.Ledger.EditOf(moveStep); entered && edit.IsAppliedTo(live) {
			alteration.Edit = &edit
		}
		proof.MayBeInUse, proof.OnlyPortInDoubt = true, len(off) == 0
		step.Reason = "Its configuration holds these values, but its pods read them only when they start."
		if proof.Wanted && proof.OnlyPortInDoubt {
			step.Reason += " If they turn out to hold the port already, nothing is restarted."
		}
		p.Note("Flannel's pods are older than its configuration. To restart them by hand instead: " + restartByHand(in))
	default:
		p.Satisfied(moveStep)
		return
	}
	alteration.Before = proof
	step.Access = verify.UDPAccess(in.set.Namespace)
	if proof.Wanted {
		step.Reason += fmt.Sprintf(" UDP %d between the nodes is proved first.", Port)
	}
	if b.CanProbe() && alteration.Edit != nil {
		step.Reason += " The old values go back if Linux fails afterwards."
	}
	restartWith(b, p, in, step, alteration, live)
}

func restartWith(b steps.Input, p *plan.Plan, in *Install, step *plan.Step, alteration steps.ReversiblePatch, live *cluster.Object) {
	if down := steps.NotReadyLinuxNodes(b.Snapshot); len(down) > 0 {
		p.Block(fmt.Sprintf("Flannel must restart on every Linux node, and %s cannot take part: not Ready.", words.List(down)),
			"A node that is left out is cut off from the others. Mend or delete it first.")
	}
	if b.CanProbe() {
		alteration.Prober = b.Prober
		step.Artifacts = artifact.LinuxProbe(b.Config)
	}
	refuseDeadlock(b, p, in, alteration.Resumed)
	nodes := in.nodes(b.Snapshot)
	alteration.Before = b.CheckAdmission(step, in.set, alteration.Before)
	alteration.Settle = restart{in, nodes}
	alteration.Attach(step, live)
	step.Does = []impact.Operation{impact.Restart{DaemonSet: in.ref(), Together: true, Interrupts: restartStops}}
	step.Access = append(step.Access, cluster.Pods.Named(in.set.Namespace, "").Access("list", "delete")...)
	p.Then(step)
}

func throughOwner(owner cluster.Owner, wanted backend) string {
	const then = "\nThen run `dormer apply --allow-outage` straight away: it restarts Flannel on all nodes together. A pod that restarts by itself before that is cut off."
	const first = "Open UDP 4789 between all nodes. "
	values := fmt.Sprintf("  flannel:\n    vni: %d\n    backendPort: %d", wanted.VNI, Port)
	plain := fmt.Sprintf(`"VNI": %d and "Port": %d under "Backend" in net-conf.json`, wanted.VNI, Port)
	switch owner.Tool {
	case cluster.Helm:
		return fmt.Sprintf("%sAdd to the release's values:\n%s\nFor example: helm upgrade %s CHART --version CURRENT -n %s --reuse-values --set flannel.vni=%d --set flannel.backendPort=%d%s",
			first, values, owner.Name, owner.Namespace, wanted.VNI, Port, then)
	case cluster.FluxHelm:
		return first + "Add under spec.values:\n" + values + then
	case cluster.ArgoCD:
		return first + "In its source, set " + plain + ". For Flannel's chart, the values are:\n" + values + then
	}
	return first + "In its source, set " + plain + "." + then
}

func restartByHand(in *Install) string {
	return fmt.Sprintf("Open UDP %d between all nodes first. With the new values in place, delete all pods of %s at once: pod traffic between nodes stops until they are back.", Port, in.ref())
}

// Remove adds the step that puts the old tunnel back. Without restore, that
// is only for a move that was cut off, which may have left Linux broken.
func (f Provider) Remove(b steps.Input, p *plan.Plan, restore bool) {
	if restore && slices.ContainsFunc(b.Snapshot.Own, f.Keeps) {
		b.RefuseRestoreWithForeignNodes(p)
	}
	edit, entered := b.Ledger.EditOf(moveStep)
	alteration := steps.ReversiblePatch{Entry: moveStep, Reverse: true, Resumed: b.Ledger.IsUnfinished(moveStep)}
	if entered {
		alteration.Edit = &edit
	}
	if alteration.Resumed || restore && entered {
		moveBack(b, p, alteration)
	}
	if in := Find(b.Snapshot); restore && in != nil {
		if configMap, _, err := in.conf(b.Snapshot); err == nil {
			b.RequireRecord(p, cluster.Wrap(cluster.ConfigMaps, configMap))
		}
	}
}

func moveBack(b steps.Input, p *plan.Plan, alteration steps.ReversiblePatch) {
	step := &plan.Step{ID: steps.RestoreStep.ID(moveStep), Description: "Put Flannel's old VNI and port back"}
	if in := Find(b.Snapshot); in != nil {
		configMap, conf, err := in.conf(b.Snapshot)
		own := err == nil && alteration.Edit != nil && alteration.Edit.IsOwnedIn(cluster.Wrap(cluster.ConfigMaps, configMap))
		// Pods that run with other values than their ConfigMap's split the cluster at their next restart.
		if own || err == nil && (alteration.Resumed || len(in.nodesOff(b.Snapshot, conf.Backend.VNI)) > 0) {
			alteration.Resumed = alteration.Resumed || in.isSplit(b.Snapshot)
			if !own {
				step.Description = "Restart Flannel with what its ConfigMap holds"
			}
			restartWith(b, p, in, step, alteration, cluster.Wrap(cluster.ConfigMaps, configMap))
			return
		}
	}
	step.Description, step.Reason = "Forget the change to Flannel", "Its values are no longer dormer's, so it is left as it is."
	step.Impact.Effect, step.Action = plan.Deletes, alteration
	p.Then(step)
}
