// Package lifecycle plans the creation and the deletion of a whole EKS cluster, and exports a new cluster as Terraform.
package lifecycle

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/pick"
	"dormer.dev/dormer/internal/platform/eks/pool"
	"dormer.dev/dormer/internal/platform/eks/resource"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/verify"
	"dormer.dev/dormer/internal/words"
)

// Finder reads how far the creation or the deletion of a cluster has come.
type Finder struct {
	API *awsapi.Client
	// Settings holds the cluster's name, and how to connect to it.
	Settings config.EKS
	// Kubeconfig is the file that the command line names, if any.
	Kubeconfig string
}

const (
	clusterPolicy = "AmazonEKSClusterPolicy"
	dnsAddOn      = "coredns"
	// defaultZones is how many a new VPC spans, where the region has that many.
	defaultZones = 3
)

// Creation is a cluster that the file asks for, and as much of it as there is.
type Creation struct {
	// predicted holds what the cluster will be, from which its pools are judged and shown before anything is made.
	predicted *inventory.Inventory
	aws       resource.Binder
	pools     *pool.Planner
	config    *config.Config
	spec      config.NewEKS
	tags      inventory.Tags
	// kubeconfig is where the cluster's entry goes.
	kubeconfig kubeconfig

	// live is nil before the control plane is asked for.
	live  *inventory.Cluster
	found *inventory.Foundation
	// layout is nil in the user's own subnets.
	layout   *resource.Layout
	blockers []plan.Blocker
	notes    []string
	// apiSecurityGroup is the security group for eks.new.apiFrom. It has an ID once there is one.
	apiSecurityGroup inventory.SecurityGroup
}

// predictSecurityGroup adds the security group that EKS makes for a cluster, which admits all from itself.
func (n *Creation) predictSecurityGroup() {
	inv := n.predicted
	inv.SecurityGroups = append(inv.SecurityGroups, inventory.SecurityGroup{ID: inv.Cluster.SecurityGroup, Tagged: true, Ingress: []inventory.IngressRule{inventory.AllTraffic.From(inv.Cluster.SecurityGroup)}})
}

const unknown = "(known after " + controlPlaneStep + ")"

func (n *Creation) block(problem, fix string) {
	n.blockers = append(n.blockers, plan.Blocker{Problem: problem, Fix: fix})
}

// startOver is the fix for a creation that cannot go on.
func (n *Creation) startOver() string {
	return "start anew with `dormer remove --delete-cluster " + n.predicted.Cluster.Name + "`."
}

// predictLayout takes the network's IDs as they are now.
func (n *Creation) predictLayout() {
	inv := n.predicted
	inv.Subnets, inv.VPCCIDRs = n.layout.Predict(), []string{n.spec.VPCCIDR}
	inv.Cluster.VPC, inv.Cluster.Subnets = cmp.Or(n.layout.VPC.ID, "the new VPC"), inventory.SubnetIDs(inv.Subnets)
}

// Snapshot stands for the cluster in reports. Its ID is the ARN.
func (n *Creation) Snapshot() *snapshot.Snapshot { return n.predicted.Snapshot }

// input is for planners that see only AWS.
func (n *Creation) input() steps.Input {
	return steps.Input{Snapshot: n.Snapshot(), Config: n.config, Prober: &verify.Prober{}, NoVerify: true}
}

func (n *Creation) clusterRole() resource.Role {
	c := n.predicted.Cluster
	return resource.Role{
		Cluster: c, Name: c.ClusterRoleName(), Service: "eks.amazonaws.com", Description: "The control plane of " + c.ARN,
		Boundary: n.config.EKS.PermissionsBoundary, Policies: []string{clusterPolicy, inventory.ControllerPolicy}, Tags: n.tags,
	}
}

// apiAccess holds the rules that are still missing.
func (n *Creation) apiAccess() resource.SecurityGroup {
	var rules []resource.IngressRule
	for _, source := range n.spec.APIFrom {
		if !slices.Contains(n.apiSecurityGroup.Ingress, inventory.HTTPS.From(source)) {
			rules = append(rules, resource.IngressRule{IngressRule: inventory.HTTPS.From(source), Description: "The Kubernetes API"})
		}
	}
	return pool.NewSecurityGroup(n.predicted, n.predicted.Cluster.APISecurityGroupName(), n.tags, rules)
}

func (n *Creation) controlPlane() resource.ControlPlane {
	c := n.predicted.Cluster
	plane := resource.ControlPlane{Name: c.Name, Role: c.Role, Spec: n.spec, Subnets: c.Subnets, Tags: n.tags}
	if n.apiSecurityGroup.ID != "" {
		plane.SecurityGroups = []string{n.apiSecurityGroup.ID}
	}
	return plane
}

// networkAddOns come before any node, which is not Ready without them.
func (n *Creation) networkAddOns(name string) []resource.AddOn {
	on := inventory.AddOnValues{}
	for _, t := range n.predicted.CNISettings() {
		on[t.AddOnValue] = cluster.JSON("true")
	}
	return []resource.AddOn{{Cluster: name, Name: inventory.VPCCNIAddOn, Values: string(cluster.JSON(on))}, {Cluster: name, Name: inventory.KubeProxyAddOn, Values: ""}}
}

// refuse blocks the plan for what would stop the creation halfway.
func (n *Creation) refuse(p *plan.Plan) {
	inv := n.predicted
	p.Blockers = append(p.Blockers, n.blockers...)
	for _, note := range n.notes {
		p.Note(note)
	}
	pool.RefuseVPC(inv, p)
	if found := n.found.Role; found != nil && found.Tags[inventory.CreatedForTag] != inv.Cluster.ARN {
		p.Block("IAM has a role "+inventory.LastPart(found.ARN)+" that dormer did not make for this cluster.", "Delete it, or give the cluster another name.")
	}
	if n.live != nil && (n.live.Status == "FAILED" || n.live.Status == "DELETING") {
		p.Block(fmt.Sprintf("The cluster %s is %s.", n.live.Name, n.live.Status), words.Capital(n.startOver()))
	}
	if !slices.ContainsFunc(pool.List(inv, n.config), func(np pool.Pool) bool {
		size, _, _ := np.EKS.Sizes()
		return np.IsLinux() && size > 0 && !slices.ContainsFunc(np.NodeTaints(), repelsCoreDNS)
	}) {
		p.Block("No Linux pool would take CoreDNS, and it does not run on Windows.", "Give one of eks.linuxPools a size of at least 1, and no taint but CriticalAddonsOnly.")
	}
	if len(n.config.EKS.LinuxPools) == 0 {
		p.Note("The file names no Linux pool, so the cluster gets two Linux nodes. CoreDNS does not run on Windows, and with two, DNS outlives the loss of one. eks.linuxPools takes their place.")
	}
}

// PlanExisting keeps the role of a ready cluster within the file's boundary, and says which other settings differ from the file.
func PlanExisting(inv *inventory.Inventory, planner *pool.Planner, p *plan.Plan) {
	spec, c := inv.Settings.New, inv.Cluster
	if spec == nil {
		return
	}
	p.Satisfied(creationSteps...)
	if found := inv.Roles[c.ClusterRoleName()]; found != nil && found.Tags[inventory.CreatedForTag] == c.ARN && inv.LacksBoundary(found) {
		pool.RefuseBoundary(inv, p)
		step := &plan.Step{ID: roleStep, Description: "Set the permissions boundary of the control plane's role"}
		planner.Roles.PlanBoundary(p, step, found)
	}
	differing := pick.Unique([]string{
		pick.If(spec.Version != "" && spec.Version != config.LatestVersion && spec.Version != c.Version, "version"),
		pick.If(spec.Private == c.Public, "private"),
		pick.If(spec.AuthenticationMode != "" && spec.AuthenticationMode != c.AuthMode, "authenticationMode"),
		pick.If(spec.SupportType != "" && spec.SupportType != c.SupportType, "supportType"),
		pick.If(len(spec.Logs) > 0 && pick.JoinSorted(spec.Logs) != pick.JoinSorted(c.Logs), "logs"),
	})
	if len(differing) > 0 {
		p.Note(fmt.Sprintf("The cluster %s differs from eks.new in %s. That block counts only while a cluster is created; "+
			"change the control plane with the AWS CLI.", c.Name, words.List(differing)))
	}
}

func repelsCoreDNS(taint corev1.Taint) bool {
	return taint.Key != "CriticalAddonsOnly" && taint.Effect != corev1.TaintEffectPreferNoSchedule
}

// logGroup is nil where the file leaves the group to EKS.
func (n *Creation) logGroup() *resource.LogGroup {
	if n.spec.LogRetentionDays == 0 {
		return nil
	}
	return &resource.LogGroup{Name: n.predicted.Cluster.LogGroupName(), Days: n.spec.LogRetentionDays, Tags: n.tags}
}
