package pool

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/version"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/windows"
	"dormer.dev/dormer/internal/words"
)

// RefuseVPC blocks the plan if the VPC's DNS attributes keep nodes from registering.
func RefuseVPC(inv *inventory.Inventory, p *plan.Plan) {
	c := inv.Cluster
	for _, attribute := range inv.DisabledDNSAttributes {
		flag := map[string]string{"enableDnsSupport": "--enable-dns-support", "enableDnsHostnames": "--enable-dns-hostnames"}[attribute]
		p.Block(fmt.Sprintf("%s has %s off, so a node cannot register under its name.", c.VPC, attribute),
			c.Command("ec2 modify-vpc-attribute")+" --vpc-id "+c.VPC+" "+flag)
	}
}

// blockFunc blocks the plan with a problem and its fix.
type blockFunc func(problem, fix string)

// refusePool blocks the plan for anything that AWS would reject only halfway through, and reports whether it did.
func refusePool(p *plan.Plan, np Pool) (refused bool) {
	block := func(problem, fix string) {
		refused = true
		p.Block("Pool "+np.Name+": "+problem, fix)
	}
	spec, c := np.EKS, np.inv.Cluster
	if len(np.Hosts) > 0 {
		block("it lists hosts, and on EKS nodes do not join over SSH.",
			"Remove them. To launch instances yourself, set eks.group to manual, and see `dormer export user-data`.")
	}
	for _, field := range np.NodeFields() {
		block("it sets "+field.Name+", which is for kubeadm and Azure.", field.OnEKS)
	}
	if np.isStock() && !np.IsLinux() && c.Partition() != "aws" {
		block("EKS offers managed Windows node groups only in the commercial regions.", "Set eks.group to "+config.SelfManaged+".")
	}
	for _, key := range slices.Sorted(maps.Keys(np.Labels)) {
		if np.isManaged() && (strings.HasPrefix(key, "eks.amazonaws.com/") || len(key) > 63 || np.Labels[key] == "") {
			block("a managed node group cannot have the label "+key+"="+np.Labels[key]+".",
				"Use a name of up to 63 characters outside eks.amazonaws.com, and a value.")
		}
	}
	if sg := np.inv.OwnSecurityGroup(np.Name); sg != nil && (sg.Tags[inventory.LinuxTag] != "") != np.IsLinux() {
		block("it was created for the other operating system.",
			"Give this one another name, and remove the old one with `dormer remove --pool "+np.Name+"`.")
	}
	if !np.IsLinux() {
		refuseImage(np, block)
	}
	for _, name := range spec.InstanceTypes {
		switch kind := np.inv.InstanceTypes[name]; {
		case kind == nil:
			block(fmt.Sprintf("%s has no instance type %s.", c.Region, name), "Name another under eks.instanceTypes.")
		case np.IsLinux():
			if other := np.inv.InstanceTypes[spec.InstanceTypes[0]]; other != nil && other.X86 != kind.X86 {
				block(fmt.Sprintf("%s and %s differ in architecture, and a node group has only one AMI.", spec.InstanceTypes[0], name),
					"Give each architecture a pool.")
			}
		case !kind.X86 || strings.HasPrefix(name, "inf") || strings.HasPrefix(name, "trn"):
			block(fmt.Sprintf("Windows does not run on %s.", name),
				"Name an x86 type, such as "+config.DefaultInstanceType+", under eks.instanceTypes.")
		case np.podsOn(name) < 2:
			block(fmt.Sprintf("a %s has IP addresses for only %s.", name, words.Count(np.podsOn(name), "pod")),
				"Name a larger type under eks.instanceTypes.")
		}
	}
	refuseZones(np, block)
	refuseReservedMemory(p, np, block)
	for _, id := range spec.Subnets {
		if !slices.Contains(inventory.SubnetIDs(np.subnets), id) {
			block(fmt.Sprintf("the cluster's VPC %s has no subnet %s.", c.VPC, id), "Correct eks.subnets.")
		}
	}
	for _, zone := range spec.Zones {
		if !slices.Contains(inventory.ZonesOf(np.subnets), zone) {
			block("the cluster has no subnet for it in "+zone+".", "Correct eks.zones, or name subnets under eks.subnets.")
		}
	}
	if spec.PublicSubnets && !slices.ContainsFunc(np.subnets, func(s inventory.Subnet) bool { return s.Public }) {
		p.Note("Pool " + np.Name + " asks for public subnets, and the cluster has none, so it gets private ones.")
	}
	for _, s := range np.subnets {
		if s.Public && s.Isolated && np.isManaged() {
			block(s.ID+" routes to an internet gateway but gives instances no public IP address, which EKS rejects.",
				"Name private subnets under eks.subnets.")
		} else if s.Isolated && !c.Private {
			block(s.ID+" has no route to the internet, and the cluster's endpoint is public only.",
				c.Command("eks update-cluster-config")+" --name "+c.Name+" --resources-vpc-config endpointPrivateAccess=true")
		}
	}
	for _, id := range spec.SecurityGroups {
		if sg := np.inv.SecurityGroup(id); sg == nil {
			block(fmt.Sprintf("the cluster's VPC %s has no security group %s.", c.VPC, id), "Correct eks.securityGroups.")
		} else if sg.Tagged && id != c.SecurityGroup {
			block(fmt.Sprintf("%s has the tag %s, as the cluster's own security group does, and load balancers fail on a node with two such "+
				"security groups.", id, c.KubernetesTag()), "Remove it from eks.securityGroups. dormer allows traffic to the Linux nodes without it.")
		}
	}
	refuseWithoutAddOns(np, block)
	refuseLimits(p, np, block)
	refuseNames(p, np, block)
	if spec.KeyPair != "" && np.inv.KeyPairs[spec.KeyPair] == nil {
		block(fmt.Sprintf("%s has no key pair %q.", c.Region, spec.KeyPair), "Correct eks.keyPair.")
	}
	if size := len(np.userData(np.newGroup().Name)); size > inventory.MaxUserData {
		block(fmt.Sprintf("its user data has %d bytes, and EC2 allows %d.", size, inventory.MaxUserData),
			"Have eks.preBootstrapCommands fetch a script, or build it into an AMI.")
	}
	return refused
}

// refuseReservedMemory blocks a new group whose kubelet would leave no memory for pods.
// For a manual pool it looks at the nodes first, because their instance type need not be in the configuration.
func refuseReservedMemory(p *plan.Plan, np Pool, block blockFunc) {
	if np.reservedMemory() == "" || np.hasGroup {
		return
	}
	reserve := apiresource.MustParse(np.reservedMemory())
	leavesRoom := func(memory *apiresource.Quantity) bool {
		return memory.Value() > reserve.Value()+platform.EvictionMemory
	}
	hasRoom := func(node *corev1.Node) bool { return leavesRoom(node.Status.Capacity.Memory()) }
	if np.IsManual() && slices.ContainsFunc(np.inv.NodesOfPool(np.Name), hasRoom) {
		block = func(problem, _ string) {
			p.Note("Pool " + np.Name + ": " + problem +
				" Name the type of its instances under eks.instanceTypes, which `dormer export user-data` uses.")
		}
	}
	for _, name := range np.EKS.InstanceTypes {
		memory := cmp.Or(np.inv.InstanceTypes[name], &inventory.InstanceType{}).Capacity.Memory()
		if !memory.IsZero() && !leavesRoom(memory) {
			block(fmt.Sprintf("a %s has %s of memory, and with %s reserved for Windows no pod would fit.", name, memory, np.reservedMemory()),
				"Name a larger type under eks.instanceTypes, or lower eks.reservedMemory.")
		}
	}
}

func refuseImage(np Pool, block blockFunc) {
	found, visible := np.inv.Images[np.image]
	year := inventory.ImageYear.FindStringSubmatch(found.Name)
	kubelet := inventory.ImageKubelet.FindStringSubmatch(found.Name)
	switch {
	case !np.needsGroup():
		// The nodes keep running, whatever has happened to their AMI.
	case np.image == "" && np.Windows == windows.Server2025 && np.inv.Snapshot.Version.Minor() < 35:
		block("EKS has Windows Server 2025 from Kubernetes 1.35 on, and the cluster runs "+np.inv.Cluster.Version+".",
			"Use 2022, or a newer Kubernetes.")
	case np.image == "":
		block("Amazon publishes no AMI at "+np.inv.Cluster.ImageParameter(np.Pool)+".", "Use another release, or name an AMI under eks.ami.")
	case !visible:
		block(fmt.Sprintf("this account cannot see %s in %s. Amazon makes its Windows AMIs private after four months.",
			np.image, np.inv.Cluster.Region), "Name another AMI under eks.ami, or remove that setting to use the newest.")
	case !found.Windows:
		block(np.image+" is not a Windows AMI.", "Correct eks.ami.")
	case year != nil && year[1] != fmt.Sprint(np.Windows):
		block(fmt.Sprintf("%s is Windows Server %s, and the pool says %d.", np.image, year[1], np.Windows), "Correct windows or eks.ami.")
	case kubelet != nil && version.MustParseGeneric(kubelet[1]).Minor() > np.inv.Snapshot.Version.Minor():
		block(fmt.Sprintf("%s has the kubelet of Kubernetes %s, and no node may be newer than the cluster, which runs %s.",
			np.image, kubelet[1], np.inv.Cluster.Version), "Upgrade the cluster first, or correct eks.ami.")
	case found.VolumeSize > np.EKS.VolumeSize:
		block(fmt.Sprintf("%s needs a volume of %d GiB.", np.image, found.VolumeSize), "Raise eks.volumeSize.")
	}
}

// refuseZones blocks a new group with a subnet whose zone lacks its instance types.
func refuseZones(np Pool, block blockFunc) {
	if np.hasGroup || np.IsManual() {
		return
	}
	for _, s := range np.subnets {
		missing := np.inv.TypesMissingIn(s.Zone, np.EKS)
		if len(missing) == 0 {
			continue
		}
		field := "eks.subnets"
		if len(np.EKS.Zones) > 0 {
			field = "eks.zones"
		}
		block(fmt.Sprintf("%s is in %s, which does not offer %s.", s.ID, s.Zone, words.List(missing)),
			fmt.Sprintf("%s is offered in %s. Choose among those with %s, or name another type under eks.instanceTypes.",
				missing[0], words.List(lists.SortedSet(np.inv.OfferedZones[missing[0]])), field))
	}
}

// refuseWithoutAddOns blocks a new Linux pool whose nodes would have no pod network or no Services.
func refuseWithoutAddOns(np Pool, block blockFunc) {
	if !np.IsLinux() || len(np.inv.MissingAddOns) == 0 || len(np.inv.GroupsOf(np.Name)) > 0 {
		return
	}
	commands := lists.Distinct(np.inv.MissingAddOns, func(name string) string {
		return np.inv.Cluster.EKSCommand("create-addon") + " --addon-name " + name
	})
	block("its nodes need "+words.List(np.inv.MissingAddOns)+
		", which the cluster does not run. Auto Mode and Fargate provide them only to their own nodes.",
		strings.Join(commands, "\n"))
}

// These are AWS's limits. Each quota can be raised up to the maximum next to it.
const (
	maxManagedTypes = 20
	maxScalingTypes = 40
	maxTags         = 50

	securityGroupQuota, maxSecurityGroups = 5, 16
	policyQuota, maxPolicies              = 10, 25
)

// refuseLimits blocks a pool that exceeds a fixed limit, and adds a note if it exceeds a default quota.
func refuseLimits(p *plan.Plan, np Pool, block blockFunc) {
	r := rollout{Pool: np, group: np.newGroup()}
	tagCount := max(len(np.instanceTags()), len(r.groupTags()))
	maxTypes := maxManagedTypes
	if !np.isManaged() && !np.IsManual() {
		tagCount = max(tagCount, len(r.autoScalingGroup(inventory.TemplateRef{}).Tags))
		maxTypes = maxScalingTypes
	}
	if types := len(np.EKS.InstanceTypes); types > maxTypes && !np.IsManual() {
		block(fmt.Sprintf("it has %d instance types, and AWS allows %d for this kind of pool.", types, maxTypes), "Shorten eks.instanceTypes.")
	}
	if tagCount > maxTags {
		block(fmt.Sprintf("it has %d tags, including dormer's own, and AWS allows %d.", tagCount, maxTags),
			fmt.Sprintf("Remove %d from eks.tags, in the file or in the pool.", tagCount-maxTags))
	}
	switch securityGroups := len(np.sharedSecurityGroups()) + 1; {
	case securityGroups > maxSecurityGroups:
		block(fmt.Sprintf("it has %d security groups, including the cluster's and its own, and EC2 allows %d.",
			securityGroups, maxSecurityGroups), "Shorten eks.securityGroups.")
	case securityGroups > securityGroupQuota && np.needsGroup():
		p.Notef("Pool %s has %d security groups, including the cluster's and its own. "+
			"Its instances start only if the account's quota of security groups for each network interface has been raised from %d.",
			np.Name, securityGroups, securityGroupQuota)
	}
	if np.EKS.Role != "" {
		return
	}
	work := np.policyChanges()
	switch policies := len(np.ownRole().Policies) + len(work.attach) - len(work.detach); {
	case policies > maxPolicies:
		block(fmt.Sprintf("its role would have %d policies, and IAM allows %d.", policies, maxPolicies), "Shorten eks.policies.")
	case policies > policyQuota && len(work.attach) > 0:
		p.Notef("The role of pool %s gets %d policies. That works only if the account's quota of managed policies for each role "+
			"is above %d.", np.Name, policies, policyQuota)
	}
}

// refuseNames blocks a pool that is about to use a missing or unusable resource. It does not check resources that are already in use.
func refuseNames(p *plan.Plan, np Pool, block blockFunc) {
	if np.EKS.Role == "" {
		for _, policy := range np.policyChanges().attach {
			refuseName(np.inv, p, np.inv.Cluster.PolicyARN(policy), "eks.policies", block)
		}
		if np.inv.LacksBoundary(np.ownRole()) {
			RefuseBoundary(np.inv, p)
		}
	}
	if np.needsGroup() {
		refuseName(np.inv, p, np.EKS.KMSKey, "eks.kmsKey", block)
	}
	own := np.inv.OwnSecurityGroup(np.Name)
	for _, source := range np.EKS.RDPFrom {
		if own == nil || !slices.Contains(own.Ingress, remoteDesktop.From(source)) {
			refuseName(np.inv, p, source, "eks.rdpFrom", block)
		}
	}
}

// RefuseBoundary blocks the plan if the permissions boundary does not exist.
func RefuseBoundary(inv *inventory.Inventory, p *plan.Plan) {
	refuseName(inv, p, inv.Settings.PermissionsBoundary, "eks.permissionsBoundary", p.Block)
}

func refuseName(inv *inventory.Inventory, p *plan.Plan, name, field string, block blockFunc) {
	switch found := inv.Lookups[name]; {
	case found.Problem != "":
		block(found.Problem, "Correct "+field+".")
	case found.Unread != nil:
		p.Notef("dormer has not checked %q in %s. %s.", name, field, found.Unread)
	}
}
