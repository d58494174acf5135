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
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/pick"
	"dormer.dev/dormer/internal/words"
)

// instanceRules read what only AWS shows of instances, their groups and their network.
var instanceRules = []check.Rule{{
	Name: "eks-bootstrap-user-data", Severity: check.Error, Symptoms: []check.Symptom{check.NotReady, check.DNS}, When: isEKS, Find: wrongUserData,
	Summary: "A node's user data does not tell Start-EKSBootstrap.ps1 all that it needs",
	Why:     "Without -APIServerEndpoint and -Base64ClusterCA a node in a private cluster never joins. Without -ServiceCIDR and -DNSClusterIP the script guesses them, and Services and DNS fail.",
	Next:    "aws ec2 describe-instance-attribute --attribute userData --instance-id ID",
}, {
	Name: "eks-instance-untagged", Severity: check.Error, Symptoms: stopsNodes, When: isEKS, Find: untaggedInstances,
	Summary: "A Windows instance lacks the cluster's tag",
	Why:     "An instance that is launched by hand or by a group of your own joins only with the tag kubernetes.io/cluster/NAME.",
	Next:    "aws ec2 describe-tags --filters Name=resource-id,Values=ID",
}, {
	Name: "eks-security-groups", Severity: check.Error, Symptoms: []check.Symptom{check.NotReady, check.DNS}, When: isEKS, Find: blockingSecurityGroups,
	Summary: "A security group keeps Windows nodes from the control plane, CoreDNS or a VPC endpoint",
	Why:     "The Linux nodes often have a security group other than the cluster's, as with the Terraform module. Only inbound rules are judged.",
	Next:    "aws ec2 describe-security-group-rules --filters Name=group-id,Values=GROUP",
}, {
	Name: "eks-missing-endpoints", Severity: check.Error, Symptoms: []check.Symptom{check.NotReady, check.Image}, When: isEKS, Find: missingEndpoints,
	Summary: "Nodes have no route out, and the VPC lacks an endpoint that they need",
	Why:     "A Windows node calls EC2 as it starts, and pulls from ECR, whose layers lie in S3. Endpoints in another VPC do not show, so this is an error only while an instance has not joined.",
	Next:    "aws ec2 describe-vpc-endpoints --filters Name=vpc-id,Values=VPC",
}, {
	Name: "eks-ami-private", Severity: check.Error, Symptoms: []check.Symptom{check.NotReady, check.Pending}, When: isEKS, Find: privateImages,
	Summary: "A Windows group's AMI can no longer be launched",
	Why:     "Amazon makes its Windows images private after four months. The nodes run on, and the group can replace none and add none.",
	Next:    "aws ec2 describe-images --image-ids AMI",
}, {
	Name: "eks-ami-expiring", Severity: check.Warning, When: isEKS, Find: expiringImages,
	Summary: "A Windows group's AMI is over 90 days old, and Amazon will soon make it private",
	Why:     "From then on the group can replace no node and add none. The image also lacks three months of security updates.",
	Next:    "aws ec2 describe-images --image-ids AMI --query 'Images[].CreationDate'",
}, {
	Name: "eks-certificate-authority-stale", Severity: check.Warning, Symptoms: []check.Symptom{check.NotReady}, When: isEKS, Find: staleCAs,
	Summary: "The user data of Windows nodes lacks one of the cluster's certificate authorities",
	Why:     "EKS adds a successor authority, on request or before the old one expires. A node that does not trust it loses the API server once it signs.",
	Next:    "aws eks describe-cluster --name CLUSTER --query cluster.certificateAuthority",
}, {
	Name: "eks-subnet-exhausted", Severity: check.Error, Symptoms: stopsPods, When: isEKS, Find: fullSubnets,
	Summary: "A subnet of Windows nodes has run out of addresses",
	Why:     "Each Windows pod takes an address of its node's subnet, and with prefix delegation a block of 16. Under 16 free addresses this is a warning.",
	Next:    "aws ec2 describe-subnets --subnet-ids SUBNET --query 'Subnets[].AvailableIpAddressCount'",
}, {
	Name: "eks-node-group-unhealthy", Severity: check.Error, Symptoms: stopsNodes, When: isEKS, Find: unhealthyGroups,
	Summary: "EKS reports a health issue for a Windows node group",
	Why:     "It shows nowhere in Kubernetes. Where another rule knows why instances do not join, that one is reported instead.",
	Next:    "aws eks describe-nodegroup --cluster-name CLUSTER --nodegroup-name GROUP --query nodegroup.health",
}}

func groupRef(g inventory.Group) cluster.Ref {
	if g.Managed {
		return nodeGroups.Named("", g.Name)
	}
	return scalingGroups.Named("", g.Name)
}

// launcherOf is what to change for an instance: its group, if it has one.
func launcherOf(f *inventory.Facts, i inventory.Instance) cluster.Ref {
	if i.Group == "" {
		return ec2Instances.Named("", i.ID)
	}
	found := pick.First(f.Groups, func(g inventory.Group) bool { return g.AutoScalingGroup == i.Group })
	if found == nil {
		return scalingGroups.Named("", i.Group)
	}
	return groupRef(*found)
}

func byLauncher(i inventory.Instance) string { return cmp.Or(i.Group, i.ID) }

func subnetsOf(f *inventory.Facts, instances []inventory.Instance) []inventory.Subnet {
	return f.SubnetsByID(pick.Distinct(instances, func(i inventory.Instance) string { return i.Subnet }))
}

func anyUnjoined(instances []inventory.Instance) bool {
	return slices.ContainsFunc(instances, func(i inventory.Instance) bool { return i.Node == "" })
}

// guessedServiceCIDR is the Service range that the bootstrap script assumes for a node in the subnet.
func guessedServiceCIDR(s inventory.Subnet) string {
	if strings.HasPrefix(s.CIDR, "10.") {
		return "172.20.0.0/16"
	}
	return "10.100.0.0/16"
}

func wrongUserData(in *check.Input) {
	f := requireFacts(in, inventory.PartInstances, inventory.PartUserData, inventory.PartNetwork)
	if f == nil {
		return
	}
	c := f.Cluster
	for _, these := range windowsInstancesBy(f, byLauncher) {
		object, response := launcherOf(f, these[0]), these[0].Bootstrap
		fix := fmt.Sprintf("Replace the instances with ones that call Start-EKSBootstrap.ps1 with -EKSClusterName %s -APIServerEndpoint %s -Base64ClusterCA CA -ServiceCIDR %s -DNSClusterIP %s",
			c.Name, c.Endpoint, c.ServiceCIDR, c.DNSAddress())
		if response == nil {
			continue
		} else if object.Type == nodeGroups {
			fix += fmt.Sprintf("\nWith a stock image EKS makes that call. Then put in the launch template's user data: [Environment]::SetEnvironmentVariable('SERVICE_IPV4_CIDR', '%s', 'Machine')", c.ServiceCIDR)
		}
		if problem := userDataProblem(f, response, these, object.Type == nodeGroups); problem != "" {
			report(in, object, these, fmt.Sprintf("The user data of %s %s.", namesOf(these), problem), fix)
		}
	}
}

func userDataProblem(f *inventory.Facts, response *inventory.Bootstrap, these []inventory.Instance, managed bool) string {
	c, subnets := f.Cluster, subnetsOf(f, these)
	differs := func(passed, right string) bool {
		return passed != "" && passed != inventory.Computed && !strings.EqualFold(passed, right)
	}
	blind := len(f.SubnetsWithoutAccess("eks", subnets)) > 0 && (response.Endpoint == "" || !response.CA)
	misguessed := pick.First(subnets, func(s inventory.Subnet) bool { return guessedServiceCIDR(s) != c.ServiceCIDR })
	switch unjoined := anyUnjoined(these); {
	case unjoined && !response.Calls && !managed:
		return "does not call Start-EKSBootstrap.ps1"
	case unjoined && response.Calls && !response.PowerShell:
		return "is not inside <powershell> tags, so it does not run"
	case unjoined && differs(response.Cluster, c.Name):
		return "names the cluster " + response.Cluster
	case unjoined && differs(strings.TrimSuffix(response.Endpoint, "/"), c.Endpoint):
		return "names another endpoint, " + response.Endpoint
	case unjoined && response.Calls && blind:
		return "does not pass both the endpoint and the CA, and from a subnet with no route out the script cannot ask EKS for them"
	case differs(response.ServiceCIDR, c.ServiceCIDR):
		return fmt.Sprintf("passes the Service range %s, and the cluster's is %s", response.ServiceCIDR, c.ServiceCIDR)
	case differs(response.DNS, c.DNSAddress()):
		return fmt.Sprintf("passes the DNS address %s, and the cluster's is %s", response.DNS, c.DNSAddress())
	case response.ServiceCIDR == "" && misguessed != nil && (response.Calls || managed):
		return fmt.Sprintf("passes no Service range, so the script guesses %s, and the cluster's is %s", guessedServiceCIDR(*misguessed), c.ServiceCIDR)
	}
	return ""
}

func untaggedInstances(in *check.Input) {
	f := requireFacts(in, inventory.PartInstances, inventory.PartUserData)
	if f == nil {
		return
	}
	for _, these := range windowsInstancesBy(f, byLauncher) {
		these = slices.DeleteFunc(these, func(i inventory.Instance) bool { return i.Tagged || i.Node != "" })
		if len(these) > 0 {
			fix := fmt.Sprintf("%s --resources %s --tags %s", f.Cluster.Command("ec2 create-tags"), words.Arguments(pick.Distinct(these, func(i inventory.Instance) string { return i.ID })), words.Shell("Key="+f.Cluster.KubernetesTag()+",Value=owned"))
			if these[0].Group != "" {
				fix += "\nGive the group that tag too, to pass on at launch."
			}
			report(in, launcherOf(f, these[0]), these, fmt.Sprintf("Without the tag %s, %s cannot join.", f.Cluster.KubernetesTag(), namesOf(these)), fix)
		}
	}
}

func blockingSecurityGroups(in *check.Input) {
	f := requireFacts(in, inventory.PartInstances, inventory.PartNetwork)
	if f == nil {
		return
	}
	var dnsNodes []string
	if dns := in.ClusterDNS(); dns != nil {
		for _, pod := range in.Pods {
			if pod.Owner == cluster.Deployments.Named(dns.Namespace, dns.Name) {
				dnsNodes = append(dnsNodes, pod.Node)
			}
		}
	}
	linux := f.LinuxPeers(func(i inventory.Instance) bool { return len(dnsNodes) == 0 || slices.Contains(dnsNodes, i.Node) })
	response := map[string]bool{}
	for _, these := range windowsInstancesBy(f, func(i inventory.Instance) string { return strings.Join(i.SecurityGroups, " ") }) {
		own := inventory.Peer{Description: "the kubelet, so `kubectl logs` and `exec` fail", SecurityGroups: these[0].SecurityGroups, Required: []inventory.Traffic{inventory.KubeletAPI}, ToAllow: inventory.KubeletAPI}
		closed := func(to inventory.Peer, from inventory.Origin, source, message string) *check.Finding {
			target := f.RuleTarget(to)
			if f.Allows(to.SecurityGroups, from, to.Required...) || f.UsesPrefixLists(to.SecurityGroups) || response[target+source] {
				return &check.Finding{}
			}
			response[target+source] = true
			ports := "all"
			if to.ToAllow != inventory.AllTraffic {
				ports = fmt.Sprint(to.ToAllow.Protocol, " --port ", to.ToAllow.Port)
			}
			return report(in, securityGroups.Named("", target), these, message+to.Description+".",
				fmt.Sprintf("%s --group-id %s --source-group %s --protocol %s", f.Cluster.Command("ec2 authorize-security-group-ingress"), words.Shell(target), words.Shell(source), ports))
		}
		peers := slices.Concat(linux, f.EndpointPeers([]string{"ec2", "ecr.api", "ecr.dkr"}))
		if f.Cluster.Private {
			// Otherwise nodes go by the public endpoint.
			peers = append(peers, f.ControlPlane())
		}
		for _, to := range peers {
			closed(to, inventory.Origin{SecurityGroups: own.SecurityGroups, CIDRs: inventory.CIDRsOf(subnetsOf(f, these))}, f.RuleTarget(own), "It keeps "+namesOf(these)+" from ")
		}
		closed(own, inventory.Origin{SecurityGroups: f.ControlPlane().SecurityGroups, CIDRs: inventory.CIDRsOf(f.SubnetsByID(f.Cluster.Subnets))}, f.Cluster.SecurityGroup, "On "+namesOf(these)+" it keeps the control plane from ").Symptoms = nil
	}
}

func missingEndpoints(in *check.Input) {
	f := requireFacts(in, inventory.PartInstances, inventory.PartNetwork)
	if f == nil {
		return
	}
	nodes := f.InstancesWhere(func(i inventory.Instance) bool { return i.Windows && i.Running || in.Assumes() && i.Node != "" })
	var names, cutOff []string
	for _, service := range inventory.NodeServices {
		if these := f.SubnetsWithoutAccess(service, subnetsOf(f, nodes)); len(these) > 0 {
			names, cutOff = append(names, f.Cluster.ServiceName(service)), append(cutOff, inventory.SubnetIDs(these)...)
		}
	}
	if len(names) == 0 {
		return
	}
	stuck := slices.DeleteFunc(nodes, func(i inventory.Instance) bool {
		return i.Node != "" || len(f.SubnetsWithoutAccess("ec2", f.SubnetsByID([]string{i.Subnet}))) == 0
	})
	finding := report(in, vpcs.Named("", f.Cluster.VPC), stuck, fmt.Sprintf("There is no route out of %s, and no endpoint for %s.", words.List(inventory.SubnetIDs(f.SubnetsByID(cutOff))), strings.Join(names, ", ")),
		"Create them, with private DNS and a security group that admits the nodes; the one for S3 is a gateway. With eks.endpoints: create, `dormer apply` does.")
	if len(stuck) == 0 {
		downgrade(finding)
	}
}

func hasPrivateImage(g inventory.Group, f *inventory.Facts) bool {
	_, visible := f.Images[g.Image]
	return g.Image != "" && !visible || slices.ContainsFunc(g.Issues, func(i inventory.HealthIssue) bool { return fragment.PrivateAMI.In(i.Message) })
}

func privateImages(in *check.Input) {
	f := requireFacts(in, inventory.PartInstances, inventory.PartGroups, inventory.PartImages)
	if f == nil {
		return
	}
	for _, g := range f.Groups {
		g.Image = imageOf(f, g)
		if g.Linux || !hasPrivateImage(g, f) {
			continue
		}
		fix := newImageFix(f, g, "`dormer apply` replaces the group, once eks.ami is left out or names a current AMI.")
		message := fmt.Sprintf("Its image %s is private or deleted, so it can launch no instance.", cmp.Or(g.Image, "of choice"))
		in.Report(groupRef(g), nil, message, fix).Now = len(f.InstancesOf(g)) < g.Sizes.Desired
	}
}

func fullSubnets(in *check.Input) {
	const prefix = 16
	f := requireFacts(in, inventory.PartInstances, inventory.PartNetwork)
	if f == nil {
		return
	}
	for _, these := range windowsInstancesBy(f, func(i inventory.Instance) string { return i.Subnet }) {
		for _, s := range subnetsOf(f, these) {
			if s.Free >= prefix {
				continue
			}
			finding := report(in, vpcSubnets.Named("", s.ID), these, fmt.Sprintf("It has %d free addresses, and each pod on %s needs one.", s.Free, namesOf(these)),
				"Move the Windows nodes to a larger subnet. A new range on the VPC makes room for one.")
			if s.Free > 0 {
				downgrade(finding)
			}
		}
	}
}

// stopsJoining picks the findings in AWS that explain why an instance is no node.
func stopsJoining(other *check.Finding) bool {
	return other.Now && other.Object.Type.APIVersion == "" && other.Rule != "eks-node-group-unhealthy" && slices.Contains(other.Symptoms, check.NotReady)
}

func unhealthyGroups(in *check.Input) {
	f := requireFacts(in, inventory.PartGroups)
	if f == nil {
		return
	}
	for _, g := range f.Groups {
		if len(g.Issues) == 0 {
			continue
		}
		problem, fix := g.Issues[0], "Mend what EKS names. A group that failed as it was created must be deleted and made again."
		if g.Own && problem.Code != "NodeCreationFailure" {
			fix = words.Sentence(problem.Fix()) + " Then run `dormer apply`."
		}
		in.Report(groupRef(g), nil, "It is "+g.Status+".", fix).WithEvidence(problem.String()).Unless = func(other *check.Finding) bool {
			return other.Rule == "eks-ami-private" && other.Object == groupRef(g) || problem.Code == "NodeCreationFailure" && stopsJoining(other)
		}
	}
}

// imageOf is the AMI that a group launches. EKS picks a stock group's, and its newest instance shows which.
func imageOf(f *inventory.Facts, g inventory.Group) string {
	these := f.InstancesOf(g)
	if g.Image != "" || !g.Managed || len(these) == 0 {
		return g.Image
	}
	return slices.MaxFunc(these, func(a, b inventory.Instance) int { return a.Launched.Compare(b.Launched) }).Image
}

// newImageFix says how a group gets a current image. forOwn is the way for one of dormer's.
func newImageFix(f *inventory.Facts, g inventory.Group, forOwn string) string {
	switch {
	case g.Own:
		return forOwn
	case g.Managed:
		return updateCommand(f.Cluster, g.Name) + "\nIf its launch template names the AMI, make a version with a current one first."
	}
	return "Put a current AMI in a new version of its launch template, and move the group to that."
}

// updateCommand has EKS replace the nodes of a managed group.
func updateCommand(c inventory.Cluster, group string) string {
	return c.EKSCommand("update-nodegroup-version") + " --nodegroup-name " + words.Shell(group)
}

func expiringImages(in *check.Input) {
	const day, old = 24 * time.Hour, 90
	f := requireFacts(in, inventory.PartInstances, inventory.PartGroups, inventory.PartImages)
	if f == nil {
		return
	} else if in.Time.IsZero() {
		in.SkipMissing("when it was read")
		return
	}
	for _, g := range f.Groups {
		id := imageOf(f, g)
		found := f.Images[id]
		if days := int(in.Time.Sub(found.Published) / day); !found.Published.IsZero() && days >= old {
			in.Report(groupRef(g), nil, fmt.Sprintf("Its image %s is %d days old. Amazon makes it private around %s.", id, days, found.PrivateFrom()),
				newImageFix(f, g, "Set the pool's eks.ami to "+config.LatestAMI+" or to a current AMI, and run `dormer apply`."))
		}
	}
}

func staleCAs(in *check.Input) {
	const effect = " lacks a certificate authority that the cluster has now."
	f := requireFacts(in, inventory.PartInstances, inventory.PartUserData, inventory.PartGroups)
	if f == nil {
		return
	}
	for _, g := range f.Groups {
		if !g.StaleCA {
			continue
		}
		fix := "Pass the cluster's present certificateAuthority.data as -Base64ClusterCA in a new version of its launch template, and replace its instances."
		if g.Own {
			fix = "`dormer apply` replaces the group."
		}
		in.Report(groupRef(g), nil, "The user data of its launch template"+effect, fix)
	}
	for _, these := range windowsInstancesBy(f, byLauncher) {
		object := launcherOf(f, these[0])
		stale := slices.DeleteFunc(these, func(i inventory.Instance) bool { return i.Bootstrap == nil || !i.Bootstrap.StaleCA })
		if len(stale) == 0 || slices.ContainsFunc(f.Groups, func(g inventory.Group) bool { return g.StaleCA && groupRef(g) == object }) {
			continue
		}
		fix := "Replace the instances with ones that get the cluster's present certificateAuthority.data as -Base64ClusterCA."
		if object.Type == nodeGroups {
			fix = updateCommand(f.Cluster, object.Name)
		}
		downgrade(report(in, object, stale, "The user data of "+namesOf(stale)+effect, fix))
	}
}
