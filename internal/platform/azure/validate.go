package azure

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/windows"
	"dormer.dev/dormer/internal/words"
)

func refuseOtherPlatforms(p *plan.Plan, pool config.Pool) {
	if len(pool.Hosts) > 0 || !reflect.ValueOf(pool.EKS).IsZero() {
		p.Block(fmt.Sprintf("Pool %s has hosts or an eks block, but Cluster API creates the machines of this cluster.", pool.Name),
			"Remove those fields, and give the pool an azure block with its size.")
	}
}

// refuseNodeFields blocks the node settings of a pool that uses a worker class, because the class owns the bootstrap template.
func refuseNodeFields(cfg *config.Config, p *plan.Plan, pool config.Pool) {
	fields := cfg.EgressOf(pool).Fields()
	for _, field := range pool.NodeFields() {
		fields = append(fields, field.Name)
	}
	if len(fields) > 0 {
		p.Block(fmt.Sprintf("The machines of pool %s are configured by their worker class, so %s would have no effect.",
			pool.Name, words.List(fields)),
			"Configure that in the class's KubeadmConfigTemplate, and remove it from the file. Or set azure.standalone: true in the pool.")
	}
}

// isManagedByTool reports whether a tool such as Flux applies the pool's MachineDeployment from an export.
// It blocks the plan if that export is out of date.
func (c *Cluster) isManagedByTool(p *plan.Plan, pool config.Pool, d poolDeployment) bool {
	standalone, isStandalone := d.(standaloneDeployment)
	live := c.deploymentOf(pool.Name)
	if !isStandalone || live.Object == nil {
		return false
	}
	tool, adopted := live.AdoptedBy()
	if adopted && !live.HasContentOf(standalone.at(sizeOf(pool))) {
		p.Blockers = append(p.Blockers, plan.Blocker{
			Problem: fmt.Sprintf("Pool %s differs from the file, and %s is managed by %s, which would undo a change.", pool.Name, live.Ref, tool),
			Fix:     tool.HowToRefresh() + " The pool's objects are in the export's \"management\" folder.", Owned: true,
		})
		// The new export must not contain a change that Cluster API would accept and then ignore.
		c.requireMachines(p, pool, d, standalone.replacesMachines() || sizeOf(pool).minSize > live.Is.Spec.Replicas)
	}
	return adopted
}

// requireMachines blocks a change that Cluster API would accept, and then ignore.
func (c *Cluster) requireMachines(p *plan.Plan, pool config.Pool, d poolDeployment, newMachines bool) {
	paused := c.object.Is.Spec.Paused || metav1.HasAnnotation(c.object.Meta, "cluster.x-k8s.io/paused")
	if paused || c.object.Meta.DeletionTimestamp != nil {
		p.Block(fmt.Sprintf("%s is paused or being deleted, so Cluster API would not act on a change.", c.ref()),
			"If it is being moved, wait until the move has finished. Otherwise set its spec.paused to false.")
	}
	if !newMachines {
		return
	}
	plane := c.controlPlane.Is
	if plane.Status.Version != plane.Spec.Version {
		ref := c.controlPlanes.Named(c.Namespace, c.object.Is.Spec.ControlPlaneRef.Name)
		p.Block(fmt.Sprintf("The control plane has not reached version %s yet, and Cluster API creates no Machine until it has.",
			plane.Spec.Version), "Wait for the control plane. To see its progress, run: "+ref.Kubectl("get"))
	}
	if entry, inTopology := d.(topologyDeployment); inTopology {
		entry.requireKubeletFlags(p)
	}
	standalone, isStandalone := d.(standaloneDeployment)
	if !isStandalone {
		return
	}
	if standalone.revision == config.AzureRevision {
		requireSecurity(p, pool)
	}
	c.requireZone(p, pool)
	standalone.requireRoomInUserData(p)
	requireVersion(p, pool, standalone.kubernetes, plane.Spec.Version, c.object.Is.Spec.Topology != nil)
	requireImage(p, pool, standalone.machine.Image, c.azureCluster.Is.Spec.Location)
	c.requireSubnet(p, pool)
	live := c.machineSpecOf(pool.Name)
	if live.Version != standalone.kubernetes && c.vmOf(live).Image == standalone.machine.Image {
		p.Block(fmt.Sprintf("Pool %s would go from %s to %s with the same image, but the kubelet is part of the image.",
			pool.Name, live.Version, standalone.kubernetes),
			"Name an image of the new version, or keep the pool's azure.version at "+live.Version+".")
	}
	standalone.noteIdentity(p)
	c.noteWeakerThanLinux(p, pool)
	if s := sizeOf(pool); s.autoscaled && s.minSize == 0 && isV1beta1(c.deployments) {
		p.Note("Before v1.22 the Azure provider does not tell the autoscaler a machine's size. " +
			"To let it scale a pool up from zero, annotate the MachineDeployment with capacity.cluster-autoscaler.kubernetes.io/cpu and /memory.")
	}
}

// requireRoomInUserData blocks user data that is too large. Azure would refuse it only when it creates the VM.
func (d standaloneDeployment) requireRoomInUserData(p *plan.Plan) {
	// Azure allows 64 KB. Cluster API adds azure.json and kubeadm's configuration, and indents each line.
	const room = 56 << 10
	// Decoding cannot fail, because dormer has just encoded the template.
	written, _ := snapshot.Decode[template[bootstrapSpec]](d.bootstrap)
	if slices.ContainsFunc(written.Is.Spec.Template.Spec.Files, func(f file) bool { return len(f.Content) > maxFileSize }) {
		p.Block(fmt.Sprintf("A setting of pool %s is longer than the 10 KB that Cluster API allows for one file.", d.pool.Name),
			"Split the longest item of preJoinCommands, or build it into the image.")
	} else if size := len(cluster.YAML(d.bootstrap.JSON)); size > room {
		p.Block(fmt.Sprintf("The scripts of pool %s take %d KB of a VM's user data, which has room for %d KB.", d.pool.Name, size>>10, room>>10),
			"Shorten preJoinCommands or extraCAs, or build them into the image.")
	}
}

// requireVersion repeats Cluster API's own preflight check, which fails only after the objects are accepted.
func requireVersion(p *plan.Plan, pool config.Pool, poolVersion, planeVersion string, identical bool) {
	own, err := version.ParseSemantic(poolVersion)
	plane, planeErr := version.ParseSemantic(planeVersion)
	if err != nil || planeErr != nil || own.Minor() != plane.Minor() || identical && !own.EqualTo(plane) {
		p.Block(fmt.Sprintf("Pool %s has version %s and the control plane has %s, so Cluster API would create no Machine for it.",
			pool.Name, poolVersion, planeVersion),
			fmt.Sprintf("Set the pool's azure.version to %s, with an image of that version. To upgrade, upgrade the control plane first.",
				planeVersion))
	}
}

func requireImage(p *plan.Plan, pool config.Pool, image vmImage, location string) {
	switch {
	case !pool.Azure.Image.IsReference():
	case pool.Windows == windows.Server2019:
		p.Block("Cluster API no longer publishes an image of Windows Server 2019.",
			"Use 2022 or 2025 in pool "+pool.Name+", or name your own image under azure.image.")
	default:
		p.Note(referenceWarning(image.ComputeGallery, location))
	}
}

func (c *Cluster) nodeSubnets() (names []string) {
	for _, subnet := range c.azureCluster.Is.Spec.NetworkSpec.Subnets {
		if subnet.Role == "node" || subnet.Role == "cluster" {
			names = append(names, subnet.Name)
		}
	}
	return names
}

// requireSubnet blocks a missing or unknown subnet. The Azure provider would accept it, and fail only when it creates the VM.
func (c *Cluster) requireSubnet(p *plan.Plan, pool config.Pool) {
	names := c.nodeSubnets()
	if chosen := pool.Azure.Subnet; chosen == "" && len(names) > 1 || chosen != "" && !slices.Contains(names, chosen) {
		p.Block(fmt.Sprintf("Pool %s does not name one of the cluster's node subnets: %s.", pool.Name, strings.Join(names, ", ")),
			"Set the pool's azure.subnet to one of them.")
	}
}

// refuseDeletionIfManaged blocks the deletion of an exported object that a tool would create again.
func refuseDeletionIfManaged(p *plan.Plan, live *cluster.Object) {
	if tool, adopted := live.AdoptedBy(); adopted {
		p.Block(fmt.Sprintf("%s is managed by %s, which would create it again.", live.Ref, tool),
			"Delete it from that tool's source, and wait until the tool has deleted it from the management cluster. "+
				"Then run this command again to remove the rest.")
	}
}
