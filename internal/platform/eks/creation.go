package eks

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/verify"
	"dormer.dev/dormer/internal/words"
)

const (
	clusterPolicy = "AmazonEKSClusterPolicy"
	dnsAddOn      = "coredns"
	proxyAddOn    = "kube-proxy"
	// defaultZones is how many a new VPC spans, where the region has that many.
	defaultZones = 3
)

// Creation is a cluster that the file asks for, and as much of it as there is.
type Creation struct {
	// foreseen holds what the cluster will be, from which its pools are judged and shown before anything is made.
	foreseen *Cluster
	config   *config.Config
	spec     config.NewEKS
	tags     tags
	// kubeconfig is where the cluster's entry goes.
	kubeconfig kubeconfig

	// live is nil before the control plane is asked for.
	live  *clusterFacts
	found *foundation
	// layout is nil in the user's own subnets.
	layout   *layout
	blockers []plan.Blocker
	notes    []string
	// apiFirewall is the security group for eks.new.apiFrom. It has an ID once there is one.
	apiFirewall firewall
}

// ReadCreation gives nil unless the file asks for a new cluster that is not ready for its Windows side.
func (a *Account) ReadCreation(ctx context.Context, c *config.Config) (*Creation, error) {
	if c.EKS.New == nil {
		return nil, nil
	}
	live, err := a.describeAny(ctx)
	switch {
	case isMissingCluster(err):
		return a.readCreation(ctx, c, nil)
	case err != nil || live.tags[readyTag] != "" || live.tags[exportTag] != "":
		return nil, err
	case live.tags[foundationTag] != live.ARN:
		return nil, fmt.Errorf("%s has a cluster %s already, and dormer did not create it. To add Windows nodes to that one, take eks.new out, or use `dormer eksctl create nodegroup`; for a new one, choose another name", live.Region, live.Name)
	}
	return a.readCreation(ctx, c, &live)
}

func (a *Account) describeAny(ctx context.Context) (clusterFacts, error) {
	api, err := a.connect(ctx)
	if err != nil {
		return clusterFacts{}, err
	}
	return describeAnyCluster(ctx, api, a.Settings.Cluster)
}

func (a *Account) readCreation(ctx context.Context, c *config.Config, live *clusterFacts) (*Creation, error) {
	facts, err := identify(ctx, a.api, a.Settings.Cluster)
	if err != nil {
		return nil, err
	}
	n := &Creation{config: c, spec: c.EKS.New.WithDefaults(), live: live, tags: tags{}.with(c.EKS.Tags).with(tags{foundationTag: facts.ARN}), kubeconfig: a.kubeconfig(c)}
	if live != nil {
		n.spec.Version = live.Version
	} else if err := n.chooseVersion(ctx, a.api, facts); err != nil {
		return nil, err
	}
	facts.Version, facts.Status, facts.AuthMode, facts.Private, facts.Public = n.spec.Version, "ACTIVE", n.spec.AuthenticationMode, true, !n.spec.Private
	facts.Role, facts.Firewall = facts.roleARN(facts.clusterRoleName()), "the cluster's security group"
	facts.Endpoint, facts.CA, facts.ServiceCIDR, facts.dns = unknown, unknown, cmp.Or(n.spec.ServiceCIDR, unknown), unknown
	k := newCluster(newReader(a.api, facts, snapshot.CloudOnly(facts.ARN, facts.Version)), c)
	n.foreseen = k
	if err := n.readExported(ctx); err != nil {
		return nil, awsapi.Explain(err)
	}
	readNetwork := n.readLayout
	if len(n.spec.Subnets) > 0 {
		readNetwork = n.readSubnets
	}
	n.found, err = readFoundation(ctx, a.api, facts)
	if err != nil {
		return nil, awsapi.Explain(err)
	}
	for _, wall := range n.found.firewalls {
		n.apiFirewall = newFirewall(facts, wall)
	}
	if err := cmp.Or(readNetwork(ctx), k.readChoices(ctx, c)); err != nil {
		return nil, awsapi.Explain(err)
	}
	k.foreseeFirewall()
	k.together(ctx, k.poolReadings(c)...)
	return n, k.failure()
}

// foreseeFirewall adds the security group that EKS makes for a cluster, which admits all from itself.
func (k *Cluster) foreseeFirewall() {
	k.Firewalls = append(k.Firewalls, firewall{ID: k.Cluster.Firewall, Tagged: true, Ingress: []opening{everything.from(k.Cluster.Firewall)}})
}

const unknown = "(known after " + controlPlaneStep + ")"

func (n *Creation) block(problem, fix string) {
	n.blockers = append(n.blockers, plan.Blocker{Problem: problem, Fix: fix})
}

// startAnew is the fix for a creation that cannot go on.
func (n *Creation) startAnew() string {
	return "start anew with `dormer remove --delete-cluster " + n.foreseen.Cluster.Name + "`."
}

func (n *Creation) readLayout(ctx context.Context) error {
	k := n.foreseen
	usable, err := usableZones(ctx, k.api)
	if err != nil {
		return err
	} else if len(usable) < 2 {
		return fmt.Errorf("%s has fewer than the two zones that EKS needs", k.Cluster.Region)
	}
	if len(n.spec.Zones) == 0 {
		n.spec.Zones, err = n.chooseZones(ctx, usable)
	}
	if err != nil {
		return err
	}
	for _, zone := range n.spec.Zones {
		if !slices.Contains(usable, zone) {
			n.block(fmt.Sprintf("EKS cannot use %s in this account.", zone), "Choose eks.new.zones among "+words.List(usable)+".")
		}
	}
	n.layout = newLayout(k.Cluster.Name, n.spec, n.tags)
	if strays := n.layout.recognise(n.found); len(strays) > 0 {
		n.block("An earlier run made "+words.List(strays)+" for another network than the file now describes.", "Put the file back, or "+n.startAnew())
	}
	n.foreseeLayout()
	return nil
}

// foreseeLayout takes the network's IDs as they are now.
func (n *Creation) foreseeLayout() {
	k := n.foreseen
	k.Subnets, k.vpcRanges = n.layout.foresee(), []string{n.spec.VPCCIDR}
	k.Cluster.VPC, k.Cluster.Subnets = cmp.Or(n.layout.vpc.id, "the new VPC"), idsOf(k.Subnets)
}

// readSubnets reads the VPC of the user's own subnets.
func (n *Creation) readSubnets(ctx context.Context) error {
	k := n.foreseen
	found, err := describeSubnets(ctx, k.api, filter("subnet-id", n.spec.Subnets...))
	if err != nil {
		return err
	}
	for _, id := range n.spec.Subnets {
		if first(found, func(s ec2types.Subnet) bool { return aws.ToString(s.SubnetId) == id }) == nil {
			return fmt.Errorf("eks.new.subnets: this AWS account has no subnet %s in %s", id, k.Cluster.Region)
		}
	}
	for _, s := range found {
		if slices.Contains(zonesWithoutEKS, aws.ToString(s.AvailabilityZoneId)) {
			n.block(fmt.Sprintf("%s lies in %s, where EKS places no control plane.", aws.ToString(s.SubnetId), aws.ToString(s.AvailabilityZone)), "Take it out of eks.new.subnets.")
		}
	}
	vpcs := distinct(found, func(s ec2types.Subnet) string { return aws.ToString(s.VpcId) })
	if len(vpcs) > 1 {
		return fmt.Errorf("eks.new.subnets: they lie in %s, and a cluster has one VPC", words.List(vpcs))
	}
	k.Cluster.VPC, k.Cluster.Subnets = vpcs[0], n.spec.Subnets
	if err := cmp.Or(k.readNetwork(ctx), k.readVPC(ctx)); err != nil {
		return err
	}
	if zones := distinct(k.subnets(n.spec.Subnets), func(s subnet) string { return s.Zone }); len(zones) < 2 {
		n.block("All of eks.new.subnets lie in "+zones[0]+", and EKS needs two zones.", "Add a subnet in another zone.")
	}
	for _, source := range n.spec.APIFrom {
		if !isRange(source) && k.firewall(source) == nil {
			n.block(fmt.Sprintf("%s has no security group %s.", vpcs[0], source), "Correct eks.new.apiFrom. For a bastion in another VPC, give its range.")
		}
	}
	if len(n.found.vpcs) > 0 {
		n.block("An earlier run made the VPC "+aws.ToString(n.found.vpcs[0].VpcId)+", and the file now names other subnets.", "Put the file back, or "+n.startAnew())
	}
	return nil
}

// Snapshot stands for the cluster in reports. Its ID is the ARN.
func (n *Creation) Snapshot() *snapshot.Snapshot { return n.foreseen.seen }

// basis is for planners that see only AWS.
func (n *Creation) basis() steps.Input {
	return steps.Input{Snapshot: n.Snapshot(), Config: n.config, Prober: &verify.Prober{}, NoVerify: true}
}

func (n *Creation) clusterRole() iamRole {
	c := n.foreseen.Cluster
	return iamRole{
		of: c, name: c.clusterRoleName(), service: "eks.amazonaws.com", description: "The control plane of " + c.ARN,
		boundary: n.config.EKS.PermissionsBoundary, policies: []string{clusterPolicy, controllerPolicy}, tags: n.tags,
	}
}

// apiAccess holds the rules that are still missing.
func (n *Creation) apiAccess() securityGroup {
	var rules []rule
	for _, source := range n.spec.APIFrom {
		if !slices.Contains(n.apiFirewall.Ingress, https.from(source)) {
			rules = append(rules, rule{opening: https.from(source), why: "The Kubernetes API"})
		}
	}
	return n.foreseen.securityGroup(n.foreseen.Cluster.apiFirewallName(), n.tags, rules)
}

func (n *Creation) controlPlane() controlPlane {
	c := n.foreseen.Cluster
	plane := controlPlane{name: c.Name, role: c.Role, spec: n.spec, subnets: c.Subnets, tags: n.tags}
	if n.apiFirewall.ID != "" {
		plane.firewalls = []string{n.apiFirewall.ID}
	}
	return plane
}

// networkAddOns come before any node, which is not Ready without them.
func (n *Creation) networkAddOns(name string) []newAddOn {
	on := values{}
	for _, t := range n.foreseen.toggles() {
		on[t.value] = cluster.JSON("true")
	}
	return []newAddOn{{name, addOnName, string(cluster.JSON(on))}, {name, proxyAddOn, ""}}
}

// refuse blocks the plan for what would stop the creation halfway.
func (n *Creation) refuse(p *plan.Plan) {
	k := n.foreseen
	p.Blockers = append(p.Blockers, n.blockers...)
	for _, note := range n.notes {
		p.Note(note)
	}
	k.refuseVPC(p)
	if found := n.found.role; found != nil && found.tags[foundationTag] != k.Cluster.ARN {
		p.Block("IAM has a role "+lastPart(found.ARN)+" that dormer did not make for this cluster.", "Delete it, or give the cluster another name.")
	}
	if n.live != nil && (n.live.Status == "FAILED" || n.live.Status == "DELETING") {
		p.Block(fmt.Sprintf("The cluster %s is %s.", n.live.Name, n.live.Status), words.Capital(n.startAnew()))
	}
	if !slices.ContainsFunc(k.pools(n.config), func(one pool) bool {
		size, _, _ := one.EKS.Sizes()
		return one.isLinux() && size > 0 && !slices.ContainsFunc(one.NodeTaints(), keepsDNSOff)
	}) {
		p.Block("No Linux pool would take CoreDNS, and it does not run on Windows.", "Give one of eks.linuxPools a size of at least 1, and no taint but CriticalAddonsOnly.")
	}
	if len(n.config.EKS.LinuxPools) == 0 {
		p.Note("The file names no Linux pool, so the cluster gets two Linux nodes. CoreDNS does not run on Windows, and with two, DNS outlives the loss of one. eks.linuxPools takes their place.")
	}
}

// planCreated keeps the role of a ready cluster within the file's boundary, and says which other settings differ from the file.
func (k *Cluster) planCreated(p *plan.Plan) {
	spec, c := k.settings.New, k.Cluster
	if spec == nil {
		return
	}
	p.Satisfied(creationSteps...)
	if found := k.Roles[c.clusterRoleName()]; found != nil && found.tags[foundationTag] == c.ARN && k.lacksBoundary(found) {
		k.refuseBoundary(p)
		step := &plan.Step{ID: roleStep, Description: "Set the permissions boundary of the control plane's role", Reason: boundaryReason}
		step.Changes = []plan.Change{k.boundaryChange(found)}
		then(p, plan.Changes, step, func(ctx context.Context, run *plan.Run) error { return k.setBoundary(ctx, run, found) })
	}
	differing := distinct([]string{
		when(spec.Version != "" && spec.Version != config.LatestVersion && spec.Version != c.Version, "version"),
		when(spec.Private == c.Public, "private"),
		when(spec.AuthenticationMode != "" && spec.AuthenticationMode != c.AuthMode, "authenticationMode"),
		when(spec.SupportType != "" && spec.SupportType != c.support, "supportType"),
		when(len(spec.Logs) > 0 && sorted(spec.Logs) != sorted(c.logs), "logs"),
	}, same)
	if len(differing) > 0 {
		p.Note(fmt.Sprintf("The cluster %s differs from eks.new in %s. That block counts only while a cluster is created; "+
			"change the control plane with the AWS CLI.", c.Name, words.List(differing)))
	}
}

func keepsDNSOff(taint corev1.Taint) bool {
	return taint.Key != "CriticalAddonsOnly" && taint.Effect != corev1.TaintEffectPreferNoSchedule
}
