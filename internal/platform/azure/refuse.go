package azure

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/windows"
	"dormer.dev/dormer/internal/words"
)

func refuseForeignSettings(p *plan.Plan, pool config.Pool) {
	if len(pool.Hosts) > 0 || !reflect.ValueOf(pool.EKS).IsZero() {
		p.Block(fmt.Sprintf("Pool %s has hosts or an eks block, and here Cluster API makes the machines.", pool.Name), "Take them out, and give the pool an azure block with its size.")
	}
}

// refuseNodeFields is for a pool whose bootstrap template is a worker class's.
func refuseNodeFields(c *config.Config, p *plan.Plan, pool config.Pool) {
	fields := c.EgressOf(pool).Fields()
	for _, field := range pool.NodeFields() {
		fields = append(fields, field.Name)
	}
	if len(fields) > 0 {
		p.Block(fmt.Sprintf("The machines of pool %s boot as their worker class says, so %s would not reach them.", pool.Name, words.List(fields)),
			"Set that up in the class's KubeadmConfigTemplate, and take it out of the file. Or set azure.standalone: true in the pool.")
	}
}

// isLeftToTool reports whether a tool applies the pool's MachineDeployment from an export, and blocks the plan if that is out of date.
func (k *Cluster) isLeftToTool(p *plan.Plan, pool config.Pool, g group) bool {
	own, isOwn := g.(ownGroup)
	live := groupOf(k.groups, k.Name, pool.Name)
	if !isOwn || live.Object == nil {
		return false
	}
	tool, taken := live.AdoptedBy()
	if taken && !live.HasContentOf(own.at(sizeOf(pool))) {
		p.Blockers = append(p.Blockers, plan.Blocker{
			Problem: fmt.Sprintf("Pool %s differs from the file, and %s is managed by %s, which would undo a change.", pool.Name, live.Ref, tool),
			Fix:     tool.HowToRefresh() + " The pool's objects are in the export's folder management.", Owned: true,
		})
		// The new export must not hold what Cluster API would accept and then not carry out.
		k.requireMachines(p, pool, g, own.replacesMachines() || sizeOf(pool).least > live.Is.Spec.Replicas)
	}
	return taken
}

// requireMachines blocks a change that Cluster API would accept, and then not carry out.
func (k *Cluster) requireMachines(p *plan.Plan, pool config.Pool, g group, newMachines bool) {
	if _, paused := k.object.Meta.Annotations["cluster.x-k8s.io/paused"]; paused || k.object.Is.Spec.Paused || k.object.Meta.DeletionTimestamp != nil {
		p.Block(fmt.Sprintf("%s is paused or being deleted, so Cluster API would not act on a change.", k.ref()), "If it is being moved, wait for that. Otherwise set its spec.paused to false.")
	}
	if !newMachines {
		return
	}
	plane := k.controlPlane.Is
	if plane.Status.Version != plane.Spec.Version {
		p.Block(fmt.Sprintf("The control plane is on its way to %s, and Cluster API makes no Machine meanwhile.", plane.Spec.Version), "Wait until it is there: "+k.controlPlanes.Named(k.Namespace, k.object.Is.Spec.ControlPlaneRef.Name).Kubectl("get"))
	}
	if entry, inTopology := g.(topologyGroup); inTopology {
		entry.requireKubeletFlags(p)
	}
	own, isOwn := g.(ownGroup)
	if !isOwn {
		return
	}
	if own.revision == config.AzureRevision {
		requireSecurity(p, pool)
	}
	k.requireZone(p, pool)
	own.requireRoomInUserData(p)
	requireVersion(p, pool, own.kubernetes, plane.Spec.Version, k.object.Is.Spec.Topology != nil)
	requireImage(p, pool, own.machine.Image, k.azure.Is.Spec.Location)
	k.requireSubnet(p, pool)
	if live := groupOf(k.groups, k.Name, pool.Name).Is.Spec.Template.Spec; live.Version != own.kubernetes && named(k.vmTemplates, live.InfrastructureRef.Name).Is.Spec.Template.Spec.Image == own.machine.Image {
		p.Block(fmt.Sprintf("Pool %s would go from %s to %s with the same image, and the kubelet is part of the image.", pool.Name, live.Version, own.kubernetes),
			"Name an image of the new version, or keep the pool's azure.version at "+live.Version+".")
	}
	own.noteIdentity(p)
	k.noteWeakerThanLinux(p, pool)
	if least, _ := pool.Azure.Sizes(); least == 0 && pool.Azure.Autoscaled() && isV1beta1(k.deployments) {
		p.Note("Before v1.22 the Azure provider does not tell the autoscaler a machine's size. For it to grow a pool from zero, annotate the MachineDeployment with capacity.cluster-autoscaler.kubernetes.io/cpu and /memory.")
	}
}

// requireRoomInUserData catches what Azure refuses only when it makes the VM.
func (g ownGroup) requireRoomInUserData(p *plan.Plan) {
	// Azure takes 64 KB. Cluster API adds azure.json and kubeadm's configuration, and indents each line.
	const room = 56 << 10
	// dormer has just encoded it.
	written, _ := snapshot.Decode[template[bootstrapSpec]](g.bootstrap)
	if slices.ContainsFunc(written.Is.Spec.Template.Spec.Files, func(f file) bool { return len(f.Content) > largestFile }) {
		p.Block(fmt.Sprintf("A setting of pool %s is longer than the 10 KB that Cluster API takes for one file.", g.pool.Name),
			"Split the longest item of preJoinCommands, or build it into the image.")
	} else if size := len(cluster.YAML(g.bootstrap.JSON)); size > room {
		p.Block(fmt.Sprintf("The scripts of pool %s take %d KB of a VM's user data, which has room for %d KB.", g.pool.Name, size>>10, room>>10),
			"Shorten preJoinCommands or extraCAs, or build them into the image.")
	}
}

// requireVersion is Cluster API's own preflight check, which fails only after the objects are accepted.
func requireVersion(p *plan.Plan, pool config.Pool, ours, theirs string, identical bool) {
	own, err := version.ParseSemantic(ours)
	plane, failed := version.ParseSemantic(theirs)
	if err != nil || failed != nil || own.Minor() != plane.Minor() || identical && !own.EqualTo(plane) {
		p.Block(fmt.Sprintf("Pool %s is at %s and the control plane at %s, so Cluster API would make no Machine for it.", pool.Name, ours, theirs),
			fmt.Sprintf("Set the pool's azure.version to %s, with an image of that version. To upgrade, upgrade the control plane first.", theirs))
	}
}

func requireImage(p *plan.Plan, pool config.Pool, image vmImage, location string) {
	switch {
	case !pool.Azure.Image.IsReference():
	case pool.Windows == windows.Server2019:
		p.Block("Cluster API no longer publishes an image of Windows Server 2019.", "Use 2022 or 2025 in pool "+pool.Name+", or name your own image under azure.image.")
	default:
		p.Note(referenceWarning(image.ComputeGallery, location))
	}
}

func (k *Cluster) nodeSubnets() (names []string) {
	for _, subnet := range k.azure.Is.Spec.NetworkSpec.Subnets {
		if subnet.Role == "node" || subnet.Role == "cluster" {
			names = append(names, subnet.Name)
		}
	}
	return names
}

// requireSubnet catches what the provider admits, and fails at only when it makes the VM.
func (k *Cluster) requireSubnet(p *plan.Plan, pool config.Pool) {
	if names, chosen := k.nodeSubnets(), pool.Azure.Subnet; chosen == "" && len(names) > 1 || chosen != "" && !slices.Contains(names, chosen) {
		p.Block(fmt.Sprintf("Pool %s names none of the cluster's subnets for nodes: %s.", pool.Name, strings.Join(names, ", ")), "Set the pool's azure.subnet to one of them.")
	}
}

// refuseDeletionUnderTool blocks the deletion of an exported object that a tool would put back.
func refuseDeletionUnderTool(p *plan.Plan, live *cluster.Object) {
	if tool, taken := live.AdoptedBy(); taken {
		p.Block(fmt.Sprintf("%s is managed by %s, which would put it back.", live.Ref, tool),
			"Delete it from that source, and wait until the tool has deleted it from the management cluster. Then run this command again for the rest.")
	}
}
