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
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/pool"
	"dormer.dev/dormer/internal/platform/eks/resource"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/verify"
	"dormer.dev/dormer/internal/words"
)

// Finder reads how far the creation or the deletion of a cluster has come.
type Finder struct {
	API    *awsapi.Client
	Config *config.Config
	// Settings holds the cluster's name, and how to connect to it.
	Settings config.EKS
	// Kubeconfig is the file that the command line names, if any.
	Kubeconfig string
}

const (
	clusterPolicy = "AmazonEKSClusterPolicy"
	dnsAddOn      = "coredns"
	// defaultZones is the number of Availability Zones of a new VPC, if the region has that many.
	defaultZones = 3
)

// Creation plans the creation of a cluster, some of which may exist already.
type Creation struct {
	// predicted describes the cluster as it will be, so that its pools can be validated and shown before anything is created.
	predicted *inventory.Inventory
	aws       resource.Binder
	config    *config.Config
	spec      config.NewEKS
	tags      inventory.Tags
	// kubeconfig is where the cluster's entry goes.
	kubeconfig kubeconfig

	// live is nil until CreateCluster has been called.
	live  *inventory.Cluster
	found *inventory.CreatedResources
	// layout is nil if the cluster uses the user's own subnets.
	layout *resource.Layout
	// blockers and notes were found while reading.
	blockers []plan.Blocker
	notes    []string
	// apiSecurityGroup is the security group for eks.new.apiFrom. Its ID is empty until it exists.
	apiSecurityGroup inventory.SecurityGroup
}

// predictSecurityGroup adds the cluster security group that EKS creates, which allows all traffic from itself.
func (n *Creation) predictSecurityGroup() {
	inv := n.predicted
	inv.SecurityGroups = append(inv.SecurityGroups, inventory.SecurityGroup{
		ID: inv.Cluster.SecurityGroup, Tagged: true, Ingress: []inventory.IngressRule{inventory.AllTraffic.From(inv.Cluster.SecurityGroup)},
	})
}

const unknown = "(known after " + controlPlaneStep + ")"

func (n *Creation) block(problem, fix string) {
	n.blockers = append(n.blockers, plan.Blocker{Problem: problem, Fix: fix})
}

func addMessages(p *plan.Plan, blockers []plan.Blocker, notes []string) {
	for _, blocker := range blockers {
		p.Block(blocker.Problem, blocker.Fix)
	}
	for _, note := range notes {
		p.Note(note)
	}
}

func (n *Creation) linuxPools(inv *inventory.Inventory) []pool.Pool {
	return lists.Where(pool.List(inv, n.config), pool.Pool.IsLinux)
}

// startOver returns the fix for a creation that cannot continue.
func (n *Creation) startOver() string {
	return "start over with `dormer remove --delete-cluster " + n.predicted.Cluster.Name + "`."
}

// predictLayout copies the network, with the IDs that are known by now, into the predicted inventory.
func (n *Creation) predictLayout() {
	inv := n.predicted
	inv.Subnets = n.layout.Predict()
	inv.VPCCIDRs = []string{n.spec.VPCCIDR}
	inv.Cluster.VPC = cmp.Or(n.layout.VPC.ID, "the new VPC")
	inv.Cluster.Subnets = inventory.SubnetIDs(inv.Subnets)
}

// Snapshot stands for the cluster in reports. Its ID is the ARN.
func (n *Creation) Snapshot() *snapshot.Snapshot { return n.predicted.Snapshot }

// input returns the input for planners, which have no API server to read here.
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

// apiAccess returns the security group for eks.new.apiFrom, with only the rules that are still missing.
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
	controlPlane := resource.ControlPlane{Name: c.Name, Role: c.Role, Spec: n.spec, Subnets: c.Subnets, Tags: n.tags}
	if n.apiSecurityGroup.ID != "" {
		controlPlane.SecurityGroups = []string{n.apiSecurityGroup.ID}
	}
	return controlPlane
}

// networkAddOns returns the add-ons that must be installed first, because no node becomes Ready without them.
func (n *Creation) networkAddOns(name string) (cni, proxy resource.AddOn) {
	on := inventory.AddOnValues{}
	for _, t := range n.predicted.CNISettings() {
		on[t.AddOnValue] = cluster.JSON("true")
	}
	cni = resource.AddOn{Cluster: name, Name: inventory.VPCCNIAddOn, Values: string(cluster.JSON(on))}
	return cni, resource.AddOn{Cluster: name, Name: inventory.KubeProxyAddOn}
}

// refuse blocks the plan for what would stop the creation halfway.
func (n *Creation) refuse(p *plan.Plan) {
	inv := n.predicted
	addMessages(p, n.blockers, n.notes)
	pool.RefuseVPC(inv, p)
	if found := n.found.Role; found != nil && found.Tags[inventory.CreatedForTag] != inv.Cluster.ARN {
		p.Block("IAM has a role "+inventory.LastPart(found.ARN)+" that dormer did not create for this cluster.",
			"Delete it, or give the cluster another name.")
	}
	if n.live != nil && (n.live.Status == "FAILED" || n.live.Status == "DELETING") {
		p.Block(fmt.Sprintf("The cluster %s is %s.", n.live.Name, n.live.Status), words.Capital(n.startOver()))
	}
	if !slices.ContainsFunc(n.linuxPools(inv), func(np pool.Pool) bool {
		return np.Sizes.Desired > 0 && !slices.ContainsFunc(np.NodeTaints(), repelsCoreDNS)
	}) {
		p.Block("CoreDNS could not be scheduled on any Linux pool, and it does not run on Windows.",
			"Give one of eks.linuxPools a size of at least 1, and no taint other than CriticalAddonsOnly.")
	}
	if len(n.config.EKS.LinuxPools) == 0 {
		p.Note("The file names no Linux pool, so the cluster gets two Linux nodes. " +
			"CoreDNS needs Linux, and with two nodes DNS survives the loss of one. To choose other nodes, set eks.linuxPools.")
	}
}

// PlanExisting handles eks.new for a cluster that is ready.
// It sets the permissions boundary of the cluster role, and notes the other settings that differ.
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
	differing := lists.SortedSet([]string{
		words.If(spec.Version != "" && spec.Version != config.LatestVersion && spec.Version != c.Version, "version"),
		words.If(spec.Private == c.Public, "private"),
		words.If(spec.AuthenticationMode != "" && spec.AuthenticationMode != c.AuthMode, "authenticationMode"),
		words.If(spec.SupportType != "" && spec.SupportType != c.SupportType, "supportType"),
		words.If(len(spec.Logs) > 0 && words.JoinSorted(spec.Logs) != words.JoinSorted(c.Logs), "logs"),
	})
	if len(differing) > 0 {
		p.Notef("The cluster %s differs from eks.new in %s. That block applies only when a cluster is created; "+
			"change the control plane with the AWS CLI.", c.Name, words.List(differing))
	}
}

func repelsCoreDNS(taint corev1.Taint) bool {
	return taint.Key != "CriticalAddonsOnly" && taint.Effect != corev1.TaintEffectPreferNoSchedule
}

// logGroup returns nil if the configuration lets EKS create the log group.
func (n *Creation) logGroup() *resource.LogGroup {
	if n.spec.LogRetentionDays == 0 {
		return nil
	}
	return &resource.LogGroup{Name: n.predicted.Cluster.LogGroupName(), Days: n.spec.LogRetentionDays, Tags: n.tags}
}
