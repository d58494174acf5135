// Package inventory holds what dormer knows about an EKS cluster, as plain data with query methods, and the Reader that fills it.
// Planners and rules decide from that data. Only the Reader and the Describe functions have a client.
package inventory

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/platform/eks/pick"
	"dormer.dev/dormer/internal/snapshot"
)

// Inventory is all that planners know about a cluster. It is plain data, with no client.
type Inventory struct {
	Facts
	Snapshot *snapshot.Snapshot
	// AllGroups includes other people's Linux groups.
	AllGroups []Group
	Settings  config.EKS

	// These are nil where the cluster has none.
	AWSAuth, VPCCNI *cluster.Object
	LacksWebhook    bool
	// MissingAddOns lists those that a Linux pool would need, and that the cluster's own nodes do without.
	MissingAddOns []string
	// AddOnSchema is that of the installed version.
	AddOnSchema           string
	DisabledDNSAttributes []string
	VPCCIDRs              []string
	OwnRules              []OwnRule
	Templates             []LaunchTemplate

	// These hold what the file names, as far as it exists.
	stockImages   map[string]*stockImage
	InstanceTypes map[string]*InstanceType
	KeyPairs      map[string]*struct{}
	// Lookups holds the policies, KMS keys and security groups that may be missing or unfit.
	Lookups map[string]Lookup
	// OfferedZones holds the zones of each instance type, and linuxReleases Amazon's newest release by its parameter.
	OfferedZones  map[string][]string
	linuxReleases map[string]*string
	// Skipped says which of these AWS would not tell.
	Skipped []string
	// ExportedSubnets are the subnets of a cluster that Terraform made, which an export knows only by reference.
	ExportedSubnets []Subnet
}

// Part is a share of the facts that can be denied by itself.
type Part string

const (
	PartCluster       Part = "cluster"
	PartAddOn         Part = "addOn"
	PartInstances     Part = "instances"
	PartUserData      Part = "userData"
	PartRoles         Part = "roles"
	PartAccessEntries Part = "entries"
	PartNetwork       Part = "network"
	PartGroups        Part = "groups"
	PartImages        Part = "images"
)

// Facts is what AWS says of a cluster. Planners and rules decide from it, and a
// bundle stores it, less the fields that could hold a secret.
type Facts struct {
	// Unread says why a part is missing.
	Unread  map[Part]string `json:"unread,omitempty"`
	Cluster Cluster         `json:"cluster"`
	AddOn   *AddOn          `json:"addOn,omitempty"`

	Instances []Instance `json:"instances,omitempty"`
	Groups    []Group    `json:"groups,omitempty"`
	// Images lacks those that the account cannot see.
	Images map[string]Image `json:"images,omitempty"`

	// Roles and Profiles go by name, and Entries by the name of their role.
	Roles         map[string]*Role            `json:"roles,omitempty"`
	Profiles      map[string]*InstanceProfile `json:"profiles,omitempty"`
	AccessEntries map[string]*AccessEntry     `json:"entries,omitempty"`

	Network
}

// Ownership is what dormer's tags say of a resource.
type Ownership struct {
	// Own is set for what dormer made for this cluster.
	Own  bool   `json:"own,omitempty"`
	Pool string `json:"pool,omitempty"`
}

// OwnedBy is the ownership of what dormer created for a pool, or for all pools if the name is empty.
func OwnedBy(pool string) Ownership { return Ownership{Own: true, Pool: pool} }

// LastPart is the name in an ARN.
func LastPart(arn string) string { return arn[strings.LastIndex(arn, "/")+1:] }

// NodesOfPool lists the nodes of a pool, of either system.
func (inv *Inventory) NodesOfPool(pool string) (nodes []*corev1.Node) {
	for i := range inv.Snapshot.Nodes {
		if inv.Snapshot.Nodes[i].Labels[config.PoolLabel] == pool {
			nodes = append(nodes, &inv.Snapshot.Nodes[i])
		}
	}
	return nodes
}

func (inv *Inventory) NodesOn(instances []Instance) (nodes []*corev1.Node) {
	for _, i := range instances {
		if node := inv.Snapshot.Node(i.Node); node != nil {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// NodesOfGroup lists the nodes that carry a group's label.
func NodesOfGroup(nodes []*corev1.Node, group string) []*corev1.Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(node *corev1.Node) bool { return node.Labels[config.GroupLabel] != group })
}

func (inv *Inventory) Runs(program string) bool {
	return slices.ContainsFunc(inv.Snapshot.Workloads(), func(w snapshot.Workload) bool { return w.Runs(program) })
}

// HasOrdinaryLinuxNodes leaves out the nodes of Auto Mode and Fargate and hybrid nodes, which run neither aws-node nor kube-proxy's DaemonSet.
func HasOrdinaryLinuxNodes(s *snapshot.Snapshot) bool {
	return slices.ContainsFunc(s.NodesOf(corev1.Linux), func(node *corev1.Node) bool {
		kind := node.Labels["eks.amazonaws.com/compute-type"]
		return kind == "" || kind == "ec2"
	})
}

// missingAddOns is empty beside an ordinary Linux node, which shows that something does their work.
func missingAddOns(s *snapshot.Snapshot) []string {
	if HasOrdinaryLinuxNodes(s) {
		return nil
	}
	lacks := func(name, image string) bool {
		return s.DaemonSet(AWSNode.Namespace, name) == nil &&
			!slices.ContainsFunc(s.Workloads(), func(w snapshot.Workload) bool { return w.IsDaemon() && w.Runs(image) })
	}
	return pick.Unique([]string{pick.If(lacks(AWSNode.Name, VPCCNIImage), VPCCNIAddOn), pick.If(lacks(KubeProxyAddOn, KubeProxyAddOn), KubeProxyAddOn)})
}
