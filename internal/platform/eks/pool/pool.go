package pool

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/host"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/resource"
	"dormer.dev/dormer/internal/words"
)

// defaultReservedMemory keeps pods from starving Windows itself, for which the kubelet reserves nothing.
const defaultReservedMemory = "1536Mi"

// Pool is a pool of the configuration, with its defaults filled in and its subnets and AMI chosen.
type Pool struct {
	config.Pool
	// Sizes are those that the configuration asks for.
	Sizes inventory.Sizes
	inv   *inventory.Inventory
	// resourceName is the name of the pool's role, instance profile and security group.
	resourceName string
	subnets      []inventory.Subnet
	// hasGroup is set if the subnets are those of an existing group that is kept.
	hasGroup bool
	// image is the AMI for a new group, or "" if there is none. release is EKS's release version of a stock AMI.
	image, release string
	tags           inventory.Tags
	egress         config.Egress
	// hopLimit is the IMDS hop limit.
	hopLimit int
	// autoscaled is set if Cluster Autoscaler sets the desired size, whether or not the configuration says so.
	autoscaled bool
	// inEksctlFile is set if the pool comes from eksctl's file or flags, where the user cannot add dormer's fields.
	inEksctlFile bool
	// implied is set for the default Linux pool of a new cluster whose configuration lists none.
	implied bool
}

// List returns the Linux pools, and then the Windows pools.
func List(inv *inventory.Inventory, c *config.Config) []Pool {
	var pools []Pool
	for _, listed := range inventory.AllPools(c) {
		p := Pool{
			Pool: listed, inv: inv, resourceName: inv.Cluster.NameFor(listed.Name),
			tags: inv.Cluster.OwnTags(listed.Name, c.EKS.Tags, listed.EKS.Tags),
		}
		p.EKS = p.EKS.WithDefaults()
		p.Sizes.Desired, p.Sizes.Min, p.Sizes.Max = p.EKS.Sizes()
		p.image, p.release = inv.ImageFor(listed)
		if p.IsLinux() {
			p.tags[inventory.LinuxTag] = "true"
		} else {
			p.egress = egressOf(inv, c, listed)
		}
		p.hopLimit = p.chooseHopLimit()
		p.autoscaled = p.isAutoscaled()
		p.inEksctlFile = c.Origin == config.EksctlFile || c.Origin == config.EksctlFlags
		p.implied = p.IsLinux() && len(c.EKS.LinuxPools) == 0
		p.subnets, p.hasGroup = p.chooseSubnets()
		pools = append(pools, p)
	}
	return pools
}

func (p Pool) roleName() string { return cmp.Or(inventory.LastPart(p.EKS.Role), p.resourceName) }

// IsLinux reports whether the pool is one of eks.linuxPools.
func (p Pool) IsLinux() bool { return p.Windows == 0 }

func (p Pool) isManaged() bool { return p.EKS.Group == config.Managed }

// IsManual reports whether the user launches the pool's instances.
func (p Pool) IsManual() bool { return p.EKS.Group == config.Manual }

// isStock reports whether EKS chooses the AMI and calls the bootstrap script. Kubelet flags cannot be passed then.
func (p Pool) isStock() bool {
	return p.isManaged() && !p.EKS.OwnAMI() && p.EKS.ReservedMemory == "" && p.EKS.MaxPods == 0
}

// reservedMemory returns the memory that the kubelet reserves for Windows, or "".
func (p Pool) reservedMemory() string {
	if p.IsLinux() || p.isStock() {
		return ""
	}
	return cmp.Or(p.EKS.ReservedMemory, defaultReservedMemory)
}

// isAutoscaled is also true for any managed node group that can scale while Cluster Autoscaler runs, because EKS tags every one for it.
func (p Pool) isAutoscaled() bool {
	return p.EKS.Autoscaler || p.isManaged() && p.canScale() && p.inv.Runs("cluster-autoscaler")
}

// canScale reports whether the configuration allows more than one size.
// The maximum of 1 that EKS requires of an empty group does not count.
func (p Pool) canScale() bool {
	return p.Sizes.Min < p.Sizes.Max && (p.Sizes.Desired > 0 || p.EKS.MaxSize != nil)
}

// keepsDesiredSize reports whether any desired size between the minimum and the maximum is kept.
// That is so with an autoscaler, or without a size.
func (p Pool) keepsDesiredSize() bool {
	return p.autoscaled || p.EKS.Size == nil && p.canScale()
}

func (p Pool) services() []string {
	if p.EKS.SSM {
		return slices.Concat(inventory.NodeServices, inventory.SSMServices)
	}
	return inventory.NodeServices
}

// podsOn returns how many of the pool's pods fit on an instance type.
// Windows uses one network interface, whose first address is the node's.
func (p Pool) podsOn(name string) int {
	const inPrefix, defaultMaxPods = 16, 110
	kubeletLimit := cmp.Or(p.EKS.MaxPods, defaultMaxPods)
	kind := p.inv.InstanceTypes[name]
	if kind == nil {
		return 0
	}
	if kind.Nitro && p.inv.UsesPrefixes() {
		return min((kind.Addresses-1)*inPrefix, kubeletLimit)
	}
	return min(kind.Addresses-1, kubeletLimit)
}

// DescribeCapacity says how many pods fit on each of the pool's nodes.
func (p Pool) DescribeCapacity() string {
	if p.IsLinux() {
		return "They run Amazon Linux 2023."
	}
	each := lists.Map(p.EKS.InstanceTypes, func(name string) string { return words.Count(p.podsOn(name), "pod") + " on each " + name })
	if p.EKS.MaxPods > 0 {
		return "The IP addresses and maxPods allow " + words.List(each) + "."
	}
	return "There are IP addresses for " + words.List(each) + "."
}

// userData returns the user data of the pool's instances. group is empty for instances that are launched by hand.
func (p Pool) userData(group string) string {
	if p.IsLinux() {
		return ""
	}
	if p.isStock() {
		return inventory.UserData(p.inv.Cluster, p.commands(), nil)
	}
	labels := p.NodeLabels()
	if group != "" {
		labels[config.GroupLabel] = group
	}
	if p.isManaged() {
		labels[nodeGroupLabel] = group
		labels["eks.amazonaws.com/capacityType"] = string(p.capacityType())
	}
	kubelet := []string{"--node-labels=" + strings.Join(config.LabelPairs(labels), ","), "--system-reserved=memory=" + p.reservedMemory()}
	if p.EKS.MaxPods > 0 {
		kubelet = append(kubelet, "--max-pods="+strconv.Itoa(p.EKS.MaxPods))
	}
	if len(p.Taints) > 0 {
		kubelet = append(kubelet, "--register-with-taints="+strings.Join(p.Taints, ","))
	}
	return inventory.UserData(p.inv.Cluster, p.commands(), kubelet)
}

func (p Pool) capacityType() ekstypes.CapacityTypes {
	if p.EKS.Spot {
		return ekstypes.CapacityTypesSpot
	}
	return ekstypes.CapacityTypesOnDemand
}

func (p Pool) instanceTags() inventory.Tags {
	return inventory.Tags{"Name": p.inv.Cluster.Name + "-" + p.Name}.With(p.tags).With(inventory.Tags{p.inv.Cluster.KubernetesTag(): "owned"})
}

// desiredOptions returns a group's options after an apply.
// It keeps what the configuration never set, such as a process that was suspended by hand.
func (p Pool) desiredOptions(t inventory.GroupOptions) inventory.GroupOptions {
	spec := p.EKS
	if spec.MaxUnavailable+spec.MaxUnavailablePercentage > 0 {
		t.MaxUnavailable = spec.MaxUnavailable
		t.MaxUnavailablePercent = spec.MaxUnavailablePercentage
	}
	// EKS rejects a limit above the group's maximum size, which has the same effect.
	t.MaxUnavailable = min(t.MaxUnavailable, p.Sizes.Max)
	if spec.CapacityRebalance != nil {
		t.CapacityRebalance = *spec.CapacityRebalance
	}
	if !p.isManaged() {
		t.Suspended = lists.SortedSet(slices.Concat(lists.Without(t.Suspended, t.Configured...),
			spec.SuspendProcesses, []string{resource.ZoneRebalancing}))
		t.Configured = lists.Without(lists.SortedSet(spec.SuspendProcesses), resource.ZoneRebalancing)
	}
	return t
}

func egressOf(inv *inventory.Inventory, c *config.Config, pool config.Pool) config.Egress {
	// Pods and nodes both get their addresses from the subnets.
	own := append([]string{inv.Cluster.ServiceCIDR, ".internal"}, inventory.CIDRsOf(inv.Subnets)...)
	// The endpoint of a cluster that does not exist yet is a placeholder.
	apiServer := ".eks.amazonaws.com"
	if endpoint, err := url.Parse(inv.Cluster.Endpoint); err == nil && endpoint.Scheme == "https" {
		apiServer = endpoint.Hostname()
	}
	return c.EgressOf(pool, append(own, apiServer)...)
}

// commands returns what an instance runs before it joins. The user's commands come first, because they may free disk space for images.
func (p Pool) commands() []string {
	if script := host.BootScript(p.egress); script != "" {
		return append(slices.Clone(p.EKS.PreBootstrapCommands), script)
	}
	return p.EKS.PreBootstrapCommands
}
