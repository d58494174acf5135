package eks

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/version"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/windows"
	"dormer.dev/dormer/internal/words"
)

// refuseCluster blocks the plan for a cluster that cannot run Windows.
func (k *Cluster) refuseCluster(p *plan.Plan) {
	c := k.Cluster
	switch {
	case c.IPv6:
		p.Block(c.Name+" is an IPv6 cluster, and EKS has no Windows nodes for those.", "Run Windows workloads in an IPv4 cluster; the family cannot be changed.")
	case c.Outpost:
		p.Block(c.Name+" is a local cluster on an Outpost, and EKS has no Windows nodes for those.", "Use a cluster whose control plane runs in the region.")
	case c.Status != "ACTIVE" && c.Status != "UPDATING":
		p.Block(fmt.Sprintf("%s is %s.", c.Name, c.Status), "Wait until it is ACTIVE.")
	case c.dnsAddress() == "" || c.Firewall == "":
		p.Block(fmt.Sprintf("EKS names no Service range or no security group for %s.", c.Name), "Update the cluster to a current platform version.")
	}
	k.refuseVPC(p)
	if k.lacksWebhook {
		p.Block(fmt.Sprintf("%s does not exist, so no Windows pod would ask for an address.", webhook), restoreWebhook)
	}
	usesVPCCNI := slices.ContainsFunc(k.seen.Workloads(), func(w snapshot.Workload) bool { return w.IsDaemon() && w.Runs(vpcCNIImage) })
	if !usesVPCCNI && hasOrdinaryLinuxNodes(k.seen) && k.seen.DaemonSet(awsNode.Namespace, awsNode.Name) == nil {
		p.Block("The Linux nodes do not run the VPC CNI, and Windows pods on EKS reach only addresses of the VPC.", "dormer adds Windows nodes to EKS clusters that use the VPC CNI.")
	}
}

func (k *Cluster) refuseVPC(p *plan.Plan) {
	c := k.Cluster
	for _, attribute := range k.lacksDNS {
		flag := map[string]string{"enableDnsSupport": "--enable-dns-support", "enableDnsHostnames": "--enable-dns-hostnames"}[attribute]
		p.Block(fmt.Sprintf("%s has %s off, so a node cannot register under its name.", c.VPC, attribute), c.cli("ec2 modify-vpc-attribute")+" --vpc-id "+c.VPC+" "+flag)
	}
}

var (
	imageYear    = regexp.MustCompile(`^Windows_Server-(\d{4})-`)
	imageKubelet = regexp.MustCompile(`EKS_Optimized-(1\.[1-9]\d?)-`)
)

// refusePool blocks the plan for what AWS would refuse only halfway through, and reports whether it did.
func (k *Cluster) refusePool(p *plan.Plan, one pool) (refused bool) {
	block := func(problem, fix string) {
		refused = true
		p.Block("Pool "+one.Name+": "+problem, fix)
	}
	spec, c := one.EKS, k.Cluster
	if len(one.Hosts) > 0 {
		block("it lists hosts, and on EKS no node joins over SSH.", "Take them out. For instances of your own, set eks.group to manual, and see `dormer export user-data`.")
	}
	for _, field := range one.NodeFields() {
		block("it sets "+field.Name+", which is for kubeadm and Azure.", field.OnEKS)
	}
	if one.isStock() && !one.isLinux() && c.partition() != "aws" {
		block("EKS has managed Windows groups only in the commercial regions.", "Set eks.group to "+config.SelfManaged+".")
	}
	for _, key := range slices.Sorted(maps.Keys(one.Labels)) {
		if one.isManaged() && (strings.HasPrefix(key, "eks.amazonaws.com/") || len(key) > 63 || one.Labels[key] == "") {
			block("EKS gives a managed group no label "+key+"="+one.Labels[key]+".", "Use a name of up to 63 characters outside eks.amazonaws.com, and a value.")
		}
	}
	if wall := k.ownFirewall(one.Name); wall != nil && (wall.tags[linuxTag] != "") != one.isLinux() {
		block("it was made for the other operating system.", "Give this one another name, and take the old one out with `dormer remove --pool "+one.Name+"`.")
	}
	if !one.isLinux() {
		k.refuseImage(one, block)
	}
	for _, name := range spec.InstanceTypes {
		switch kind := k.types[name]; {
		case kind == nil:
			block(fmt.Sprintf("%s has no instance type %s.", c.Region, name), "Name another under eks.instanceTypes.")
		case one.isLinux():
			if other := k.types[spec.InstanceTypes[0]]; other != nil && other.x86 != kind.x86 {
				block(fmt.Sprintf("%s and %s differ in architecture, and a group has one image.", spec.InstanceTypes[0], name), "Give each architecture a pool.")
			}
		case !kind.x86 || strings.HasPrefix(name, "inf") || strings.HasPrefix(name, "trn"):
			block(fmt.Sprintf("Windows does not run on %s.", name), "Name an x86 type, such as "+config.DefaultInstanceType+", under eks.instanceTypes.")
		case k.podsOn(one, name) < 2:
			block(fmt.Sprintf("a %s has an address for only %s.", name, words.Count(k.podsOn(one, name), "pod")), "Name a larger type under eks.instanceTypes.")
		}
	}
	k.refuseZones(one, block)
	k.refuseReserve(p, one, block)
	for _, id := range spec.Subnets {
		if !slices.Contains(idsOf(one.subnets), id) {
			block(fmt.Sprintf("the cluster's VPC %s has no subnet %s.", c.VPC, id), "Correct eks.subnets.")
		}
	}
	for _, zone := range spec.Zones {
		if first(one.subnets, func(s subnet) bool { return s.Zone == zone }) == nil {
			block("the cluster has no subnet for it in "+zone+".", "Correct eks.zones, or name subnets under eks.subnets.")
		}
	}
	if spec.PublicSubnets && first(one.subnets, func(s subnet) bool { return s.public }) == nil {
		p.Note("Pool " + one.Name + " asks for public subnets, and the cluster has none, so it gets private ones.")
	}
	for _, s := range one.subnets {
		if s.public && s.Isolated && one.isManaged() {
			block(s.ID+" routes to an internet gateway and gives instances no public address, which EKS refuses.", "Name private subnets under eks.subnets.")
		} else if s.Isolated && !c.Private {
			block(s.ID+" has no route out, and the cluster's endpoint is public only.", c.cli("eks update-cluster-config")+" --name "+c.Name+" --resources-vpc-config endpointPrivateAccess=true")
		}
	}
	for _, id := range spec.SecurityGroups {
		if wall := k.firewall(id); wall == nil {
			block(fmt.Sprintf("the cluster's VPC %s has no security group %s.", c.VPC, id), "Correct eks.securityGroups.")
		} else if wall.Tagged && id != c.Firewall {
			block(fmt.Sprintf("%s has the tag %s, as the cluster's own security group does, and load balancers fail on a node with two such.", id, c.tag()), "Take it out of eks.securityGroups. dormer opens the way to the Linux nodes without it.")
		}
	}
	k.refuseWithoutAddOns(one, block)
	k.refuseLimits(p, one, block)
	k.refuseNames(p, one, block)
	if spec.KeyPair != "" && k.keyPairs[spec.KeyPair] == nil {
		block(fmt.Sprintf("%s has no key pair %q.", c.Region, spec.KeyPair), "Correct eks.keyPair.")
	}
	if size := len(k.userData(one, k.newGroup(one).Name)); size > mostUserData {
		block(fmt.Sprintf("its user data has %d bytes, and EC2 takes %d.", size, mostUserData), "Have eks.preBootstrapCommands fetch a script, or build it into an AMI.")
	}
	return refused
}

// refuseReserve blocks a new group whose kubelet would keep all memory from pods.
// A manual pool is judged by its nodes first, since their type need not be in the file.
func (k *Cluster) refuseReserve(p *plan.Plan, one pool, block func(problem, fix string)) {
	if one.reserve() == "" || one.placed {
		return
	}
	reserve := resource.MustParse(one.reserve())
	leavesRoom := func(memory *resource.Quantity) bool { return memory.Value() > reserve.Value()+platform.EvictionMemory }
	if one.isManual() && slices.ContainsFunc(k.nodesIn(one.Name), func(node *corev1.Node) bool { return leavesRoom(node.Status.Capacity.Memory()) }) {
		block = func(problem, _ string) {
			p.Note("Pool " + one.Name + ": " + problem + " Name the type of its instances under eks.instanceTypes, which `dormer export user-data` goes by.")
		}
	}
	for _, name := range one.EKS.InstanceTypes {
		memory := cmp.Or(k.types[name], &instanceType{}).capacity.Memory()
		if !memory.IsZero() && !leavesRoom(memory) {
			block(fmt.Sprintf("a %s has %s of memory, and with %s reserved for Windows no pod would fit.", name, memory, one.reserve()),
				"Name a larger type under eks.instanceTypes, or lower eks.reservedMemory.")
		}
	}
}

func (k *Cluster) refuseImage(one pool, block func(problem, fix string)) {
	found, visible := k.Images[one.image]
	year, kubelet := imageYear.FindStringSubmatch(found.Name), imageKubelet.FindStringSubmatch(found.Name)
	switch current, _ := k.currentGroup(one); {
	case current != nil:
		// Its nodes run, whatever has become of their image.
	case one.image == "" && one.Windows == windows.Server2025 && k.seen.Version.Minor() < 35:
		block("EKS has Windows Server 2025 from Kubernetes 1.35 on, and the cluster runs "+k.Cluster.Version+".", "Use 2022, or a newer Kubernetes.")
	case one.image == "":
		block("Amazon publishes no image at "+k.Cluster.parameter(one.Pool)+".", "Use another release, or name an image under eks.ami.")
	case !visible:
		block(fmt.Sprintf("this account cannot see %s in %s. Amazon makes its Windows images private after four months.", one.image, k.Cluster.Region), "Name another under eks.ami, or leave that out for the newest.")
	case !found.Windows:
		block(one.image+" is no Windows image.", "Correct eks.ami.")
	case year != nil && year[1] != fmt.Sprint(one.Windows):
		block(fmt.Sprintf("%s is Windows Server %s, and the pool says %d.", one.image, year[1], one.Windows), "Correct windows or eks.ami.")
	case kubelet != nil && version.MustParseGeneric(kubelet[1]).Minor() > k.seen.Version.Minor():
		block(fmt.Sprintf("%s has the kubelet of Kubernetes %s, and no node may be newer than the cluster, which runs %s.", one.image, kubelet[1], k.Cluster.Version), "Upgrade the cluster first, or correct eks.ami.")
	case found.size > one.EKS.VolumeSize:
		block(fmt.Sprintf("%s needs a volume of %d GiB.", one.image, found.size), "Raise eks.volumeSize.")
	}
}
