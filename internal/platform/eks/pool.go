package eks

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/ownership"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

// defaultReserve keeps pods from starving Windows itself, for which the kubelet reserves nothing.
const defaultReserve = "1536Mi"

// pool is one of the file, with all that it leaves out filled in.
type pool struct {
	config.Pool
	// own names its role, its profile and its security group.
	own     string
	subnets []subnet
	// placed is set where those are the subnets of a group that stays.
	placed bool
	// image is the AMI for a new group, or empty if there is none. release is EKS's name for a stock one.
	image, release string
	tags           tags
	egress         config.Egress
	// hops is the limit for answers of the instance metadata service.
	hops int
	// autoscaled is set where Cluster Autoscaler moves the count, whether or not the file says so.
	autoscaled bool
	// inEksctlFile is set where the user cannot add fields of dormer's.
	inEksctlFile bool
	// implied is set for the Linux pool that a new cluster gets where the file lists none.
	implied bool
}

// linuxPools lists those of the file, as pools with no Windows release. A new cluster has at least one.
func linuxPools(c *config.Config) (pools []config.Pool) {
	for _, p := range c.EKS.LinuxPools {
		pools = append(pools, config.Pool{Name: p.Name, Labels: p.Labels, Taints: p.Taints, EKS: p.Machines()})
	}
	if len(pools) == 0 && c.EKS.New != nil {
		return []config.Pool{{Name: config.DefaultLinuxPool}}
	}
	return pools
}

// pools lists the Linux pools, and then the Windows ones.
func (k *Cluster) pools(c *config.Config) []pool {
	var pools []pool
	for _, listed := range slices.Concat(linuxPools(c), c.Pools) {
		p := pool{Pool: listed, own: k.Cluster.nameFor(listed.Name), tags: k.Cluster.ownTags(listed.Name, c.EKS.Tags, listed.EKS.Tags)}
		p.EKS = p.EKS.WithDefaults()
		if p.isLinux() {
			p.tags[linuxTag], p.release = "true", *cmp.Or(k.linuxReleases[k.linuxParameter(p.EKS)], new(""))
		} else if p.EKS.OwnAMI() {
			p.image = p.EKS.AMI
		} else if stock := k.stock[k.Cluster.parameter(listed)]; stock != nil {
			p.image, p.release = stock.id, stock.release
		}
		if !p.isLinux() {
			p.egress = k.egress(c, listed)
		}
		p.hops, p.autoscaled, p.inEksctlFile = k.hopsFor(p), k.isAutoscaled(p), c.Origin == config.EksctlFile || c.Origin == config.EksctlFlags
		p.implied = p.isLinux() && len(c.EKS.LinuxPools) == 0
		p.subnets, p.placed = k.place(p)
		pools = append(pools, p)
	}
	return pools
}

// subnetsFor takes those that the pool names. Otherwise it prefers the Linux nodes' to the cluster's own, and private ones to public ones.
func (k *Cluster) subnetsFor(spec config.EKSPool) []subnet {
	if len(spec.Subnets) > 0 {
		return k.subnets(spec.Subnets)
	}
	linux, own := k.linuxSubnets(), k.subnets(k.Cluster.Subnets)
	if k.Cluster.tags[foundationTag] != "" || k.Cluster.tags[exportTag] != "" {
		// All its subnets were meant for nodes, wherever those happen to run.
		linux = nil
	}
	among := func(subnets []subnet, fits func(subnet) bool) []subnet {
		return slices.DeleteFunc(slices.Clone(subnets), func(s subnet) bool { return !fits(s) || len(spec.Zones) > 0 && !slices.Contains(spec.Zones, s.Zone) })
	}
	public, private := func(s subnet) bool { return s.public && !s.Isolated }, func(s subnet) bool { return !s.public }
	choices := [][]subnet{
		among(linux, private), among(own, func(s subnet) bool { return !s.public && !s.Isolated }),
		among(linux, public), among(own, public), among(own, private), among(own, func(subnet) bool { return true }),
	}
	if spec.PublicSubnets {
		choices = append([][]subnet{among(own, public)}, choices...)
	}
	return *cmp.Or(first(choices, func(subnets []subnet) bool { return len(subnets) > 0 }), new([]subnet))
}

func (k *Cluster) linuxSubnets() []subnet {
	return k.subnets(distinct(k.instances(isLinuxNode), func(i instance) string { return i.Subnet }))
}

// poolNames lists the pools of the file, and all of which anything is left. The security group is made first and deleted last.
func (k *Cluster) poolNames(c *config.Config) []string {
	names := slices.Concat(distinct(slices.Concat(linuxPools(c), c.Pools), func(p config.Pool) string { return p.Name }),
		distinct(k.Firewalls, func(wall firewall) string { return wall.Pool }), distinct(k.Groups, func(g group) string { return g.Pool }),
		distinct(k.templates, func(t template) string { return t.Pool }))
	for _, node := range ownership.PoolNodes(k.seen) {
		names = append(names, node.Labels[config.PoolLabel])
	}
	return distinct(names, same)
}

// Pools lists the Windows pools of which anything is left.
func (k *Cluster) Pools(c *config.Config) []string {
	return slices.DeleteFunc(k.poolNames(config.Empty()), func(name string) bool { return k.isLinuxPool(c, name) })
}

// isLinuxPool goes by the file, and for a pool that has left it, by its security group.
func (k *Cluster) isLinuxPool(c *config.Config, name string) bool {
	wall := k.ownFirewall(name)
	return wall != nil && wall.tags[linuxTag] != "" || slices.ContainsFunc(linuxPools(c), func(p config.Pool) bool { return p.Name == name })
}

// nodesIn lists the nodes of a pool, of either system.
func (k *Cluster) nodesIn(pool string) (nodes []*corev1.Node) {
	for i := range k.seen.Nodes {
		if k.seen.Nodes[i].Labels[config.PoolLabel] == pool {
			nodes = append(nodes, &k.seen.Nodes[i])
		}
	}
	return nodes
}

func (p pool) roleName() string { return cmp.Or(lastPart(p.EKS.Role), p.own) }

func (p pool) isLinux() bool   { return p.Windows == 0 }
func (p pool) isManaged() bool { return p.EKS.Group == config.Managed }
func (p pool) isManual() bool  { return p.EKS.Group == config.Manual }

// isStock reports whether EKS picks the image and calls the bootstrap script, which leaves no way to pass kubelet flags.
func (p pool) isStock() bool {
	return p.isManaged() && !p.EKS.OwnAMI() && p.EKS.ReservedMemory == "" && p.EKS.MaxPods == 0
}

// reserve is the memory that the kubelet keeps for Windows, or empty.
func (p pool) reserve() string {
	if p.isLinux() || p.isStock() {
		return ""
	}
	return cmp.Or(p.EKS.ReservedMemory, defaultReserve)
}

// isAutoscaled also holds for any managed group with room to grow beside Cluster Autoscaler, since EKS tags each for it.
func (k *Cluster) isAutoscaled(p pool) bool {
	return p.EKS.Autoscaler || p.isManaged() && p.hasRoom() && k.runs("cluster-autoscaler")
}

// hasRoom reports whether the file lets the count move. The maximum of 1 that an empty group gets for EKS's sake is no such room.
func (p pool) hasRoom() bool {
	size, least, most := p.EKS.Sizes()
	return least < most && (size > 0 || p.EKS.MaxSize != nil)
}

func (k *Cluster) runs(program string) bool {
	return slices.ContainsFunc(k.seen.Workloads(), func(w snapshot.Workload) bool { return w.Runs(program) })
}

// keepsCount reports whether a count within the bounds stays: an autoscaler sets it, or the file gives only bounds.
func (p pool) keepsCount() bool {
	return p.autoscaled || p.EKS.Size == nil && p.hasRoom()
}

func (p pool) services() []string {
	if p.EKS.SSM {
		return slices.Concat(nodeServices, ssmServices)
	}
	return nodeServices
}

// groupSettings is a digest of all that a node keeps from its launch, but for a stock image's date.
// Its tags count too, though a change to them replaces no node: see isMadeFrom.
// It goes by the file and not by what is looked up, and must stay the same in every release: a new one replaces the nodes.
func (k *Cluster) groupSettings(p pool) string {
	spec := p.EKS
	settings := tags{
		"group": spec.Group, "windows": fmt.Sprint(p.Windows), "image": spec.AMI, "types": strings.Join(spec.InstanceTypes, " "),
		"subnets": sorted(spec.Subnets), "securityGroups": sorted(spec.SecurityGroups), "role": spec.Role, "keyPair": spec.KeyPair,
		"volume": fmt.Sprint(spec.VolumeSize, " ", spec.VolumeType, " ", spec.KMSKey), "reserved": spec.ReservedMemory,
		"commands": strings.Join(spec.PreBootstrapCommands, "\x00"), "labels": tags(p.Labels).String(), "taints": sorted(p.Taints), "tags": p.tags.String(),
		"egress": p.egress.Digest, "zones": sorted(spec.Zones), "public": strconv.FormatBool(spec.PublicSubnets),
		"spot": strconv.FormatBool(spec.Spot), "prefixes": strconv.FormatBool(k.usesPrefixes() && !p.isLinux()), "autoscaler": strconv.FormatBool(spec.Autoscaler && !p.isManaged()),
	}
	if spec.MaxPods > 0 {
		settings["maxPods"] = strconv.Itoa(spec.MaxPods)
	}
	if !spec.OwnAMI() {
		settings["image"] = spec.Edition + " " + k.Cluster.Version
	}
	// What is unset does not count, so that a setting can be added later.
	maps.DeleteFunc(settings, func(_, value string) bool { return value == "" || value == "false" })
	return "v1-" + cluster.Digest(cluster.JSON(settings))
}

// newGroup is the group that the pool would get today. Its name follows from what it is made of.
func (k *Cluster) newGroup(p pool) group {
	settings := k.groupSettings(p)
	name := k.groupName(p, k.Cluster.ARN+" "+settings+" "+p.image)
	return group{mark: mark{true, p.Name}, Name: name, Managed: p.isManaged(), Role: p.roleName(), settings: settings, release: p.image}
}

func (k *Cluster) usesPrefixes() bool { return k.settings.PrefixDelegation || k.isOn(prefixSwitch) }

// podsOn is how many of a pool's pods an instance holds. Windows uses one network interface, whose first address is the node's.
func (k *Cluster) podsOn(p pool, name string) int {
	const inPrefix, defaultMaxPods = 16, 110
	kubeletLimit := cmp.Or(p.EKS.MaxPods, defaultMaxPods)
	kind := k.types[name]
	if kind == nil {
		return 0
	} else if kind.nitro && k.usesPrefixes() {
		return min((kind.addresses-1)*inPrefix, kubeletLimit)
	}
	return min(kind.addresses-1, kubeletLimit)
}

func (k *Cluster) density(p pool) string {
	if p.isLinux() {
		return "They run Amazon Linux 2023."
	}
	var each []string
	for _, name := range p.EKS.InstanceTypes {
		each = append(each, words.Count(k.podsOn(p, name), "pod")+" on each "+name)
	}
	if p.EKS.MaxPods > 0 {
		return "The addresses and maxPods allow " + words.List(each) + "."
	}
	return "There are addresses for " + words.List(each) + "."
}

// userData is that of the pool's instances. group is empty for those launched by hand.
func (k *Cluster) userData(p pool, group string) string {
	if p.isLinux() {
		return ""
	} else if p.isStock() {
		return userData(k.Cluster, p.commands(), nil)
	}
	labels := p.NodeLabels()
	if group != "" {
		labels[config.GroupLabel] = group
	}
	if p.isManaged() {
		labels["eks.amazonaws.com/nodegroup"], labels["eks.amazonaws.com/capacityType"] = group, string(p.capacityType())
	}
	kubelet := []string{"--node-labels=" + strings.Join(config.LabelPairs(labels), ","), "--system-reserved=memory=" + p.reserve()}
	if p.EKS.MaxPods > 0 {
		kubelet = append(kubelet, "--max-pods="+strconv.Itoa(p.EKS.MaxPods))
	}
	if len(p.Taints) > 0 {
		kubelet = append(kubelet, "--register-with-taints="+strings.Join(p.Taints, ","))
	}
	return userData(k.Cluster, p.commands(), kubelet)
}
