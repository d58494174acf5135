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
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/pick"
	"dormer.dev/dormer/internal/platform/eks/resource"
	"dormer.dev/dormer/internal/words"
)

// defaultReservedMemory keeps pods from starving Windows itself, for which the kubelet reserves nothing.
const defaultReservedMemory = "1536Mi"

// Pool is one of the file, with all that it leaves out filled in.
type Pool struct {
	config.Pool
	inv *inventory.Inventory
	// resourceName names its role, its profile and its security group.
	resourceName string
	subnets      []inventory.Subnet
	// hasGroup is set where those are the subnets of a group that stays.
	hasGroup bool
	// image is the AMI for a new group, or empty if there is none. release is EKS's name for a stock one.
	image, release string
	tags           inventory.Tags
	egress         config.Egress
	// hopLimit is the limit for answers of the instance metadata service.
	hopLimit int
	// autoscaled is set where Cluster Autoscaler moves the count, whether or not the file says so.
	autoscaled bool
	// inEksctlFile is set where the user cannot add fields of dormer's.
	inEksctlFile bool
	// implied is set for the Linux pool that a new cluster gets where the file lists none.
	implied bool
}

// List returns the Linux pools, and then the Windows pools.
func List(inv *inventory.Inventory, c *config.Config) []Pool {
	var pools []Pool
	for _, listed := range inventory.AllPools(c) {
		p := Pool{Pool: listed, inv: inv, resourceName: inv.Cluster.NameFor(listed.Name), tags: inv.Cluster.OwnTags(listed.Name, c.EKS.Tags, listed.EKS.Tags)}
		p.EKS = p.EKS.WithDefaults()
		p.image, p.release = inv.ImageFor(listed)
		if p.IsLinux() {
			p.tags[inventory.LinuxTag] = "true"
		} else {
			p.egress = egressOf(inv, c, listed)
		}
		p.hopLimit, p.autoscaled, p.inEksctlFile = p.chooseHopLimit(), p.isAutoscaled(), c.Origin == config.EksctlFile || c.Origin == config.EksctlFlags
		p.implied = p.IsLinux() && len(c.EKS.LinuxPools) == 0
		p.subnets, p.hasGroup = p.chooseSubnets()
		pools = append(pools, p)
	}
	return pools
}

func (p Pool) roleName() string { return cmp.Or(inventory.LastPart(p.EKS.Role), p.resourceName) }

func (p Pool) IsLinux() bool { return p.Windows == 0 }

func (p Pool) isManaged() bool { return p.EKS.Group == config.Managed }

func (p Pool) IsManual() bool { return p.EKS.Group == config.Manual }

// isStock reports whether EKS picks the image and calls the bootstrap script, which leaves no way to pass kubelet flags.
func (p Pool) isStock() bool {
	return p.isManaged() && !p.EKS.OwnAMI() && p.EKS.ReservedMemory == "" && p.EKS.MaxPods == 0
}

// reservedMemory is the memory that the kubelet keeps for Windows, or empty.
func (p Pool) reservedMemory() string {
	if p.IsLinux() || p.isStock() {
		return ""
	}
	return cmp.Or(p.EKS.ReservedMemory, defaultReservedMemory)
}

// isAutoscaled also holds for any managed group with room to grow beside Cluster Autoscaler, since EKS tags each for it.
func (p Pool) isAutoscaled() bool {
	return p.EKS.Autoscaler || p.isManaged() && p.hasRoom() && p.inv.Runs("cluster-autoscaler")
}

// hasRoom reports whether the file lets the count move. The maximum of 1 that an empty group gets for EKS's sake is no such room.
func (p Pool) hasRoom() bool {
	size, minSize, maxSize := p.EKS.Sizes()
	return minSize < maxSize && (size > 0 || p.EKS.MaxSize != nil)
}

// keepsCount reports whether a count within the bounds stays: an autoscaler sets it, or the file gives only bounds.
func (p Pool) keepsCount() bool {
	return p.autoscaled || p.EKS.Size == nil && p.hasRoom()
}

func (p Pool) services() []string {
	if p.EKS.SSM {
		return slices.Concat(inventory.NodeServices, inventory.SSMServices)
	}
	return inventory.NodeServices
}

// podsOn is how many of a pool's pods an instance holds. Windows uses one network interface, whose first address is the node's.
func (p Pool) podsOn(name string) int {
	const inPrefix, defaultMaxPods = 16, 110
	kubeletLimit := cmp.Or(p.EKS.MaxPods, defaultMaxPods)
	kind := p.inv.InstanceTypes[name]
	if kind == nil {
		return 0
	} else if kind.Nitro && p.inv.UsesPrefixes() {
		return min((kind.Addresses-1)*inPrefix, kubeletLimit)
	}
	return min(kind.Addresses-1, kubeletLimit)
}

func (p Pool) DescribeCapacity() string {
	if p.IsLinux() {
		return "They run Amazon Linux 2023."
	}
	var each []string
	for _, name := range p.EKS.InstanceTypes {
		each = append(each, words.Count(p.podsOn(name), "pod")+" on each "+name)
	}
	if p.EKS.MaxPods > 0 {
		return "The addresses and maxPods allow " + words.List(each) + "."
	}
	return "There are addresses for " + words.List(each) + "."
}

// userData is that of the pool's instances. group is empty for those launched by hand.
func (p Pool) userData(group string) string {
	if p.IsLinux() {
		return ""
	} else if p.isStock() {
		return inventory.UserData(p.inv.Cluster, p.commands(), nil)
	}
	labels := p.NodeLabels()
	if group != "" {
		labels[config.GroupLabel] = group
	}
	if p.isManaged() {
		labels["eks.amazonaws.com/nodegroup"], labels["eks.amazonaws.com/capacityType"] = group, string(p.capacityType())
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

// desiredOptions is a group's tuning once the file is carried out. What the file never set stays, such as a process that someone suspended by hand.
func (p Pool) desiredOptions(t inventory.GroupOptions) inventory.GroupOptions {
	spec := p.EKS
	if spec.MaxUnavailable+spec.MaxUnavailablePercentage > 0 {
		t.MaxUnavailable, t.MaxUnavailablePercent = spec.MaxUnavailable, spec.MaxUnavailablePercentage
	}
	// EKS refuses a limit above the group's maximum, which would mean the same.
	_, _, maxSize := spec.Sizes()
	t.MaxUnavailable = min(t.MaxUnavailable, maxSize)
	if spec.CapacityRebalance != nil {
		t.CapacityRebalance = *spec.CapacityRebalance
	}
	if !p.isManaged() {
		t.Suspended = pick.Unique(slices.Concat(pick.Except(t.Suspended, t.Configured), spec.SuspendProcesses, []string{resource.ZoneRebalancing}))
		t.Configured = pick.Except(pick.Unique(spec.SuspendProcesses), []string{resource.ZoneRebalancing})
	}
	return t
}

func egressOf(inv *inventory.Inventory, c *config.Config, pool config.Pool) config.Egress {
	// Pods and nodes both have their addresses from the subnets.
	own := append([]string{inv.Cluster.ServiceCIDR, ".internal"}, pick.Distinct(inv.Subnets, func(s inventory.Subnet) string { return s.CIDR })...)
	// The endpoint of a cluster that is still to be made is a placeholder.
	apiServer := ".eks.amazonaws.com"
	if endpoint, err := url.Parse(inv.Cluster.Endpoint); err == nil && endpoint.Scheme == "https" {
		apiServer = endpoint.Hostname()
	}
	return c.EgressOf(pool, append(own, apiServer)...)
}

// commands are all that an instance runs before it joins. The user's come first, since they may make room for images.
func (p Pool) commands() []string {
	if script := host.BootScript(p.egress); script != "" {
		return append(slices.Clone(p.EKS.PreBootstrapCommands), script)
	}
	return p.EKS.PreBootstrapCommands
}
