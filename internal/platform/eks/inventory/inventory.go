// Package inventory holds what dormer knows about an EKS cluster, as plain data with query methods, and the Reader that fills it.
// Planners and rules decide from that data. Only the Reader and the Describe functions have a client.
package inventory

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

// Inventory is all that planners know about a cluster. It is plain data, with no client.
type Inventory struct {
	Facts
	Snapshot *snapshot.Snapshot
	// AllGroups also has the Linux groups that dormer did not create.
	AllGroups []Group
	Settings  config.EKS

	// These are nil if the cluster has no such ConfigMap.
	AWSAuth, VPCCNI *cluster.Object
	LacksWebhook    bool
	// MissingAddOns lists the add-ons that a Linux pool needs and the cluster does not run.
	MissingAddOns []string
	// AddOnSchema is the configuration schema of the installed version of the VPC CNI add-on.
	AddOnSchema           string
	DisabledDNSAttributes []string
	VPCCIDRs              []string
	OwnRules              []OwnRule
	Templates             []LaunchTemplate

	// These have the AMIs, instance types and key pairs that the configuration names, as far as they exist.
	stockImages   map[string]*stockImage
	InstanceTypes map[string]*InstanceType
	KeyPairs      map[string]*struct{}
	// Lookups has the result for each policy, KMS key and security group that the configuration names.
	Lookups map[string]Lookup
	// OfferedZones has the zones of each instance type. linuxReleases has the newest release for each SSM parameter.
	OfferedZones  map[string][]string
	linuxReleases map[string]*string
	// Skipped has a note for each of these lookups that AWS denied.
	Skipped []string
	// ExportedSubnets are the subnets of a cluster that Terraform created. An export knows them only as references.
	ExportedSubnets []Subnet
}

// Part is a part of the facts. AWS may deny reading one part and allow the others.
type Part string

// The values are stored in bundles.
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

// Facts is what AWS reports about a cluster.
// Planners and rules decide from it, and a bundle stores the fields that cannot contain a secret.
type Facts struct {
	// Unread says why a part is missing.
	Unread  map[Part]string `json:"unread,omitempty"`
	Cluster Cluster         `json:"cluster"`
	AddOn   *AddOn          `json:"addOn,omitempty"`

	Instances []Instance `json:"instances,omitempty"`
	Groups    []Group    `json:"groups,omitempty"`
	// Images leaves out the AMIs that the account cannot see.
	Images map[string]Image `json:"images,omitempty"`

	// The keys of Roles and Profiles are their names. The key of an access entry is the name of its role.
	Roles         map[string]*Role            `json:"roles,omitempty"`
	Profiles      map[string]*InstanceProfile `json:"profiles,omitempty"`
	AccessEntries map[string]*AccessEntry     `json:"entries,omitempty"`

	Network
}

// Ownership is what dormer's tags say about a resource.
type Ownership struct {
	// Own is set if dormer created the resource for this cluster.
	Own  bool   `json:"own,omitempty"`
	Pool string `json:"pool,omitempty"`
}

// OwnedBy is the ownership of what dormer created for a pool, or for all pools if the name is empty.
func OwnedBy(pool string) Ownership { return Ownership{Own: true, Pool: pool} }

// LastPart returns what follows the last slash, such as the name in an ARN.
func LastPart(arn string) string { return arn[strings.LastIndex(arn, "/")+1:] }

// NodesOfPool lists the nodes of a Linux or Windows pool.
func (inv *Inventory) NodesOfPool(pool string) (nodes []*corev1.Node) {
	for i := range inv.Snapshot.Nodes {
		if inv.Snapshot.Nodes[i].Labels[config.PoolLabel] == pool {
			nodes = append(nodes, &inv.Snapshot.Nodes[i])
		}
	}
	return nodes
}

// NodesOn lists the Nodes of the instances that have joined.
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
	return lists.Where(nodes, func(node *corev1.Node) bool { return node.Labels[config.GroupLabel] == group })
}

// Runs reports whether a workload in the cluster runs the program.
func (inv *Inventory) Runs(program string) bool {
	return slices.ContainsFunc(inv.Snapshot.Workloads(), func(w snapshot.Workload) bool { return w.Runs(program) })
}

// HasOrdinaryLinuxNodes reports whether there is a Linux node that needs the aws-node and kube-proxy DaemonSets.
// Auto Mode, Fargate and hybrid nodes do not.
func HasOrdinaryLinuxNodes(s *snapshot.Snapshot) bool {
	return slices.ContainsFunc(s.NodesOf(corev1.Linux), func(node *corev1.Node) bool {
		kind := node.Labels["eks.amazonaws.com/compute-type"]
		return kind == "" || kind == "ec2"
	})
}

// LacksDaemon reports whether kube-system has no DaemonSet of this name, and no other DaemonSet runs the image.
func LacksDaemon(s *snapshot.Snapshot, name, image string) bool {
	return s.DaemonSet(AWSNode.Namespace, name) == nil &&
		!slices.ContainsFunc(s.Workloads(), func(w snapshot.Workload) bool { return w.IsDaemon() && w.Runs(image) })
}

// missingAddOns returns nothing if there is an ordinary Linux node, because something must then be doing the add-ons' work.
func missingAddOns(s *snapshot.Snapshot) []string {
	if HasOrdinaryLinuxNodes(s) {
		return nil
	}
	return lists.SortedSet([]string{
		words.If(LacksDaemon(s, AWSNode.Name, VPCCNIImage), VPCCNIAddOn),
		words.If(LacksDaemon(s, KubeProxyAddOn, KubeProxyAddOn), KubeProxyAddOn),
	})
}
