package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/fragment"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/words"
)

// instanceRules check the instances, their groups and their network, which can only be read from AWS.
var instanceRules = []check.Rule{{
	Name: "eks-bootstrap-user-data", Severity: check.Error,
	Symptoms: check.NotReady | check.DNS, When: isEKS,
	Find:    withFacts(wrongUserData, inventory.PartInstances, inventory.PartUserData, inventory.PartNetwork),
	Summary: "A node's user data does not tell Start-EKSBootstrap.ps1 all that it needs",
	Why: "Without -APIServerEndpoint and -Base64ClusterCA a node in a private cluster never joins. " +
		"Without -ServiceCIDR and -DNSClusterIP the script guesses them, and Services and DNS fail.",
	Next: "aws ec2 describe-instance-attribute --attribute userData --instance-id ID",
}, {
	Name: "eks-instance-untagged", Severity: check.Error, Symptoms: check.NotReady, When: isEKS,
	Find:    withFacts(untaggedInstances, inventory.PartInstances, inventory.PartUserData),
	Summary: "A Windows instance lacks the cluster's tag",
	Why:     "An instance that is launched by hand or by your own Auto Scaling group joins only with the tag kubernetes.io/cluster/NAME.",
	Next:    "aws ec2 describe-tags --filters Name=resource-id,Values=ID",
}, {
	Name: "eks-security-groups", Severity: check.Error,
	Symptoms: check.NotReady | check.DNS, When: isEKS,
	Find:    withFacts(blockingSecurityGroups, inventory.PartInstances, inventory.PartNetwork),
	Summary: "A security group blocks traffic from Windows nodes to the control plane, CoreDNS or a VPC endpoint",
	Why: "The Linux nodes often have a security group other than the cluster's, as with the Terraform module. " +
		"Only inbound rules are checked.",
	Next: "aws ec2 describe-security-group-rules --filters Name=group-id,Values=GROUP",
}, {
	Name: "eks-missing-endpoints", Severity: check.Error,
	Symptoms: check.NotReady | check.Image, When: isEKS,
	Find:    withFacts(missingEndpoints, inventory.PartInstances, inventory.PartNetwork),
	Summary: "Nodes have no route to the internet, and the VPC lacks an endpoint that they need",
	Why: "A Windows node calls EC2 as it starts, and pulls from ECR, which stores layers in S3. " +
		"dormer cannot see endpoints in another VPC, so this is an error only while an instance has not joined.",
	Next: "aws ec2 describe-vpc-endpoints --filters Name=vpc-id,Values=VPC",
}, {
	Name: "eks-ami-private", Severity: check.Error, Symptoms: check.NotReady | check.Pending, When: isEKS,
	Find:    withFacts(privateImages, inventory.PartInstances, inventory.PartGroups, inventory.PartImages),
	Summary: "A Windows node group's AMI can no longer be launched",
	Why:     "Amazon makes its Windows AMIs private after four months. The nodes keep running, but the node group cannot replace or add any.",
	Next:    "aws ec2 describe-images --image-ids AMI",
}, {
	Name: "eks-ami-expiring", Severity: check.Warning, When: isEKS,
	Find:    withFacts(expiringImages, inventory.PartInstances, inventory.PartGroups, inventory.PartImages),
	Summary: "A Windows node group's AMI is over 90 days old, and Amazon will soon make it private",
	Why:     "After that, the node group cannot replace or add nodes. The AMI also lacks three months of security updates.",
	Next:    "aws ec2 describe-images --image-ids AMI --query 'Images[].CreationDate'",
}, {
	Name: "eks-certificate-authority-stale", Severity: check.Warning, Symptoms: check.NotReady, When: isEKS,
	Find:    withFacts(staleCAs, inventory.PartInstances, inventory.PartUserData, inventory.PartGroups),
	Summary: "The user data of Windows nodes lacks one of the cluster's certificate authorities",
	Why: "EKS adds a new certificate authority on request, or before the old one expires. " +
		"A node that does not trust it cannot reach the API server once it is in use.",
	Next: "aws eks describe-cluster --name CLUSTER --query cluster.certificateAuthority",
}, {
	Name: "eks-subnet-exhausted", Severity: check.Error, Symptoms: check.Pending, When: isEKS,
	Find:    withFacts(fullSubnets, inventory.PartInstances, inventory.PartNetwork),
	Summary: "A subnet of Windows nodes has run out of IP addresses",
	Why: "Each Windows pod gets an IP address from its node's subnet. " +
		"With prefix delegation, a node takes 16 at a time. With 1 to 15 free addresses, this is a warning.",
	Next: "aws ec2 describe-subnets --subnet-ids SUBNET --query 'Subnets[].AvailableIpAddressCount'",
}, {
	Name: "eks-node-group-unhealthy", Severity: check.Error, Symptoms: check.NotReady, When: isEKS,
	Find:    withFacts(unhealthyGroups, inventory.PartGroups),
	Summary: "EKS reports a health issue for a Windows node group",
	Why:     "The issue is not visible in Kubernetes. If another rule knows why instances do not join, that rule is reported instead.",
	Next:    "aws eks describe-nodegroup --cluster-name CLUSTER --nodegroup-name GROUP --query nodegroup.health",
}}

func groupRef(g inventory.Group) cluster.Ref {
	if g.Managed {
		return nodeGroups.Named("", g.Name)
	}
	return scalingGroups.Named("", g.Name)
}

// launcherOf returns what the user must change to fix an instance: its group, or the instance itself if it has none.
func launcherOf(f *inventory.Facts, i inventory.Instance) cluster.Ref {
	if i.Group == "" {
		return ec2Instances.Named("", i.ID)
	}
	found := lists.Find(f.Groups, func(g *inventory.Group) bool { return g.AutoScalingGroup == i.Group })
	if found == nil {
		return scalingGroups.Named("", i.Group)
	}
	return groupRef(*found)
}

func byLauncher(i inventory.Instance) string { return cmp.Or(i.Group, i.ID) }

func anyUnjoined(instances []inventory.Instance) bool {
	return slices.ContainsFunc(instances, func(i inventory.Instance) bool { return i.Node == "" })
}

// guessedServiceCIDR returns the Service CIDR that the bootstrap script assumes for a node in the subnet.
func guessedServiceCIDR(s inventory.Subnet) string {
	if strings.HasPrefix(s.CIDR, "10.") {
		return "172.20.0.0/16"
	}
	return "10.100.0.0/16"
}

func wrongUserData(in *check.Input, f *inventory.Facts) {
	c := f.Cluster
	for _, instances := range windowsInstancesBy(f, byLauncher) {
		object := launcherOf(f, instances[0])
		userData := instances[0].Bootstrap
		fix := fmt.Sprintf("Replace the instances with ones that call Start-EKSBootstrap.ps1 with "+
			"-EKSClusterName %s -APIServerEndpoint %s -Base64ClusterCA CA -ServiceCIDR %s -DNSClusterIP %s",
			c.Name, c.Endpoint, c.ServiceCIDR, c.DNSAddress())
		if userData == nil {
			continue
		}
		if object.Type == nodeGroups {
			fix += fmt.Sprintf("\nWith a stock AMI, EKS makes that call. In that case, add this to the launch template's user data: "+
				"[Environment]::SetEnvironmentVariable('SERVICE_IPV4_CIDR', '%s', 'Machine')", c.ServiceCIDR)
		}
		if problem := userDataProblem(f, userData, instances, object.Type == nodeGroups); problem != "" {
			report(in, object, instances, fmt.Sprintf("The user data of %s %s.", namesOf(instances), problem), fix)
		}
	}
}

func userDataProblem(f *inventory.Facts, userData *inventory.Bootstrap, instances []inventory.Instance, managed bool) string {
	c, subnets := f.Cluster, f.SubnetsOf(instances)
	differs := func(passed, right string) bool {
		return passed != "" && passed != inventory.Computed && !strings.EqualFold(passed, right)
	}
	cannotFindCluster := len(f.SubnetsWithoutAccess("eks", subnets)) > 0 && (userData.Endpoint == "" || !userData.CA)
	subnet, guessesWrong := lists.Lookup(subnets, func(s inventory.Subnet) bool { return guessedServiceCIDR(s) != c.ServiceCIDR })
	switch unjoined := anyUnjoined(instances); {
	case unjoined && !userData.Calls && !managed:
		return "does not call Start-EKSBootstrap.ps1"
	case unjoined && userData.Calls && !userData.PowerShell:
		return "is not inside <powershell> tags, so it does not run"
	case unjoined && differs(userData.Cluster, c.Name):
		return "names the cluster " + userData.Cluster
	case unjoined && differs(strings.TrimSuffix(userData.Endpoint, "/"), c.Endpoint):
		return "names another endpoint, " + userData.Endpoint
	case unjoined && userData.Calls && cannotFindCluster:
		return "does not pass both the endpoint and the CA, and from a subnet without internet access the script cannot ask EKS for them"
	case differs(userData.ServiceCIDR, c.ServiceCIDR):
		return fmt.Sprintf("passes the Service CIDR %s, and the cluster's is %s", userData.ServiceCIDR, c.ServiceCIDR)
	case differs(userData.DNS, c.DNSAddress()):
		return fmt.Sprintf("passes the DNS address %s, and the cluster's is %s", userData.DNS, c.DNSAddress())
	case userData.ServiceCIDR == "" && guessesWrong && (userData.Calls || managed):
		return fmt.Sprintf("passes no Service CIDR, so the script guesses %s, and the cluster's is %s",
			guessedServiceCIDR(subnet), c.ServiceCIDR)
	}
	return ""
}

func untaggedInstances(in *check.Input, f *inventory.Facts) {
	for _, instances := range windowsInstancesBy(f, byLauncher) {
		instances = slices.DeleteFunc(instances, func(i inventory.Instance) bool { return i.Tagged || i.Node != "" })
		if len(instances) > 0 {
			ids := inventory.InstanceIDs(instances)
			fix := fmt.Sprintf("%s --resources %s --tags %s", f.Cluster.Command("ec2 create-tags"),
				words.Arguments(ids), words.Shell("Key="+f.Cluster.KubernetesTag()+",Value=owned"))
			if instances[0].Group != "" {
				fix += "\nGive the Auto Scaling group that tag too, and propagate it at launch."
			}
			report(in, launcherOf(f, instances[0]), instances,
				fmt.Sprintf("Without the tag %s, %s cannot join.", f.Cluster.KubernetesTag(), namesOf(instances)), fix)
		}
	}
}

func blockingSecurityGroups(in *check.Input, f *inventory.Facts) {
	var dnsNodes []string
	if dns := in.ClusterDNS(); dns != nil {
		for _, pod := range in.Pods {
			if pod.Owner == cluster.Deployments.Named(dns.Namespace, dns.Name) {
				dnsNodes = append(dnsNodes, pod.Node)
			}
		}
	}
	linux := f.LinuxPeers(func(i inventory.Instance) bool { return len(dnsNodes) == 0 || slices.Contains(dnsNodes, i.Node) })
	reported := map[string]bool{}
	for _, instances := range windowsInstancesBy(f, func(i inventory.Instance) string { return strings.Join(i.SecurityGroups, " ") }) {
		own := inventory.Peer{
			Description: "the kubelet, so `kubectl logs` and `exec` fail", SecurityGroups: instances[0].SecurityGroups,
			Required: []inventory.Traffic{inventory.KubeletAPI}, ToAllow: inventory.KubeletAPI,
		}
		reportBlocked := func(to inventory.Peer, from inventory.Origin, source, message string) *check.Finding {
			target := f.RuleTarget(to)
			if f.Allows(to.SecurityGroups, from, to.Required...) || f.UsesPrefixLists(to.SecurityGroups) || reported[target+source] {
				return &check.Finding{}
			}
			reported[target+source] = true
			ports := "all"
			if to.ToAllow != inventory.AllTraffic {
				ports = fmt.Sprint(to.ToAllow.Protocol, " --port ", to.ToAllow.Port)
			}
			return report(in, securityGroups.Named("", target), instances, message+to.Description+".",
				fmt.Sprintf("%s --group-id %s --source-group %s --protocol %s",
					f.Cluster.Command("ec2 authorize-security-group-ingress"), words.Shell(target), words.Shell(source), ports))
		}
		peers := slices.Concat(linux, f.EndpointPeers([]string{"ec2", "ecr.api", "ecr.dkr"}))
		if f.Cluster.Private {
			// Without a private endpoint, nodes use the public one, to which security groups do not apply.
			peers = append(peers, f.ControlPlane())
		}
		for _, to := range peers {
			reportBlocked(to, inventory.Origin{SecurityGroups: own.SecurityGroups, CIDRs: inventory.CIDRsOf(f.SubnetsOf(instances))},
				f.RuleTarget(own), "It blocks traffic from "+namesOf(instances)+" to ")
		}
		reportBlocked(own, inventory.Origin{
			SecurityGroups: f.ControlPlane().SecurityGroups, CIDRs: inventory.CIDRsOf(f.SubnetsByID(f.Cluster.Subnets)),
		}, f.Cluster.SecurityGroup, "On "+namesOf(instances)+" it blocks traffic from the control plane to ").Symptoms = 0
	}
}

func missingEndpoints(in *check.Input, f *inventory.Facts) {
	nodes := f.InstancesWhere(func(i inventory.Instance) bool { return i.Windows && i.Running || in.Assumes() && i.Node != "" })
	var names, isolated []string
	for _, service := range inventory.NodeServices {
		if subnets := f.SubnetsWithoutAccess(service, f.SubnetsOf(nodes)); len(subnets) > 0 {
			names = append(names, f.Cluster.ServiceName(service))
			isolated = append(isolated, inventory.SubnetIDs(subnets)...)
		}
	}
	if len(names) == 0 {
		return
	}
	stuck := slices.DeleteFunc(nodes, func(i inventory.Instance) bool {
		return i.Node != "" || len(f.SubnetsWithoutAccess("ec2", f.SubnetsByID([]string{i.Subnet}))) == 0
	})
	subnets := lists.SortedSet(isolated)
	finding := report(in, vpcs.Named("", f.Cluster.VPC), stuck,
		fmt.Sprintf("There is no route to the internet from %s, and no VPC endpoint for %s.", words.List(subnets), strings.Join(names, ", ")),
		"Create them, with private DNS and a security group that allows the nodes. "+
			"The one for S3 is a gateway endpoint. With eks.endpoints: create, `dormer apply` creates them.")
	if len(stuck) == 0 {
		downgrade(finding)
	}
}

func hasPrivateImage(g inventory.Group, f *inventory.Facts) bool {
	_, visible := f.Images[g.Image]
	namesPrivateAMI := func(i inventory.HealthIssue) bool { return fragment.PrivateAMI.In(i.Message) }
	return g.Image != "" && !visible || slices.ContainsFunc(g.Issues, namesPrivateAMI)
}

func privateImages(in *check.Input, f *inventory.Facts) {
	for _, g := range f.Groups {
		g.Image = imageOf(f, g)
		if g.Linux || !hasPrivateImage(g, f) {
			continue
		}
		fix := newImageFix(f, g, "Remove eks.ami or set it to a current AMI. Then `dormer apply` replaces the nodes.")
		message := fmt.Sprintf("%s is private or deleted, so it cannot launch instances.", strings.TrimSpace("Its AMI "+g.Image))
		in.Report(groupRef(g), nil, message, fix).Now = len(f.InstancesOf(g)) < g.Sizes.Desired
	}
}

func fullSubnets(in *check.Input, f *inventory.Facts) {
	const prefix = 16
	for _, instances := range windowsInstancesBy(f, func(i inventory.Instance) string { return i.Subnet }) {
		for _, s := range f.SubnetsOf(instances) {
			if s.Free >= prefix {
				continue
			}
			finding := report(in, vpcSubnets.Named("", s.ID), instances,
				fmt.Sprintf("It has %d free IP addresses, and each pod on %s needs one.", s.Free, namesOf(instances)),
				"Move the Windows nodes to a larger subnet. To make room for one, add a CIDR block to the VPC.")
			if s.Free > 0 {
				downgrade(finding)
			}
		}
	}
}

// stopsJoining reports whether a finding in AWS explains why an instance has not joined.
func stopsJoining(other *check.Finding) bool {
	return other.Now && other.Object.Type.APIVersion == "" &&
		other.Rule != "eks-node-group-unhealthy" && other.Symptoms.Has(check.NotReady)
}

func unhealthyGroups(in *check.Input, f *inventory.Facts) {
	for _, g := range f.Groups {
		if len(g.Issues) == 0 {
			continue
		}
		problem := g.Issues[0]
		fix := "Fix the issue that EKS reports. A node group whose creation failed must be deleted and created again."
		if g.Own && problem.Code != "NodeCreationFailure" {
			fix = words.Sentence(problem.Fix()) + " Then run `dormer apply`."
		}
		in.Report(groupRef(g), nil, "It is "+g.Status+".", fix).WithEvidence(problem.String()).Unless = func(other *check.Finding) bool {
			return other.Rule == "eks-ami-private" && other.Object == groupRef(g) || problem.Code == "NodeCreationFailure" && stopsJoining(other)
		}
	}
}

// imageOf returns the AMI that a group launches. If EKS chooses it, that is the AMI of the newest instance.
func imageOf(f *inventory.Facts, g inventory.Group) string {
	instances := f.InstancesOf(g)
	if g.Image != "" || !g.Managed || len(instances) == 0 {
		return g.Image
	}
	return slices.MaxFunc(instances, func(a, b inventory.Instance) int { return a.Launched.Compare(b.Launched) }).Image
}

// newImageFix says how to give a group a current AMI. forOwn is the fix for a group that dormer created.
func newImageFix(f *inventory.Facts, g inventory.Group, forOwn string) string {
	switch {
	case g.Own:
		return forOwn
	case g.Managed:
		return updateCommand(f.Cluster, g.Name) + "\nIf its launch template names the AMI, create a version with a current AMI first."
	}
	return "Put a current AMI in a new version of its launch template, and update the Auto Scaling group to use that version."
}

// updateCommand returns the command that makes EKS replace the nodes of a managed node group.
func updateCommand(c inventory.Cluster, group string) string {
	return c.EKSCommand("update-nodegroup-version") + " --nodegroup-name " + words.Shell(group)
}

func expiringImages(in *check.Input, f *inventory.Facts) {
	const day, old = 24 * time.Hour, 90
	if in.Time.IsZero() {
		in.SkipMissing("when it was read")
		return
	}
	for _, g := range f.Groups {
		id := imageOf(f, g)
		found := f.Images[id]
		if days := int(in.Time.Sub(found.Published) / day); !found.Published.IsZero() && days >= old {
			in.Report(groupRef(g), nil, fmt.Sprintf("Its AMI %s is %d days old. Amazon makes it private around %s.", id, days, found.PrivateFrom()),
				newImageFix(f, g, "Set the pool's eks.ami to "+config.LatestAMI+" or to a current AMI, and run `dormer apply`."))
		}
	}
}

func staleCAs(in *check.Input, f *inventory.Facts) {
	const effect = " lacks a certificate authority that the cluster has now."
	for _, g := range f.Groups {
		if !g.StaleCA {
			continue
		}
		fix := "Pass the cluster's current certificateAuthority.data as -Base64ClusterCA in a new version of its launch template, " +
			"and replace its instances."
		if g.Own {
			fix = "Run `dormer apply`, which replaces the nodes."
		}
		in.Report(groupRef(g), nil, "The user data of its launch template"+effect, fix)
	}
	for _, instances := range windowsInstancesBy(f, byLauncher) {
		object := launcherOf(f, instances[0])
		stale := slices.DeleteFunc(instances, func(i inventory.Instance) bool { return i.Bootstrap == nil || !i.Bootstrap.StaleCA })
		if len(stale) == 0 || slices.ContainsFunc(f.Groups, func(g inventory.Group) bool { return g.StaleCA && groupRef(g) == object }) {
			continue
		}
		fix := "Replace the instances with ones that get the cluster's current certificateAuthority.data as -Base64ClusterCA."
		if object.Type == nodeGroups {
			fix = updateCommand(f.Cluster, object.Name)
		}
		downgrade(report(in, object, stale, "The user data of "+namesOf(stale)+effect, fix))
	}
}
