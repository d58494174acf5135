package eks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/fragment"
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
	Name: "eks-security-groups", Severity: check.Error, Symptoms: []check.Symptom{check.NotReady, check.DNS}, When: isEKS, Find: closedFirewalls,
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
	Name: "eks-certificate-authority-stale", Severity: check.Warning, Symptoms: []check.Symptom{check.NotReady}, When: isEKS, Find: staleAuthorities,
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

func (g group) ref() cluster.Ref {
	if g.Managed {
		return nodeGroups.Named("", g.Name)
	}
	return scalingGroups.Named("", g.Name)
}

// launcher is what to change for an instance: its group, if it has one.
func (f *facts) launcher(i instance) cluster.Ref {
	if i.Group == "" {
		return ec2Instances.Named("", i.ID)
	}
	return cmp.Or(first(f.Groups, func(g group) bool { return g.Scaling == i.Group }), &group{Name: i.Group}).ref()
}

func byLauncher(i instance) string { return cmp.Or(i.Group, i.ID) }

func (f *facts) subnetsOf(instances []instance) []subnet {
	return f.subnets(distinct(instances, func(i instance) string { return i.Subnet }))
}

func anyUnjoined(instances []instance) bool {
	return slices.ContainsFunc(instances, func(i instance) bool { return i.Node == "" })
}

// guessedRange is the Service range that the bootstrap script assumes for a node in the subnet.
func guessedRange(s subnet) string {
	if strings.HasPrefix(s.CIDR, "10.") {
		return "172.20.0.0/16"
	}
	return "10.100.0.0/16"
}

func wrongUserData(in *check.Input) {
	f := account(in, ofInstances, ofUserData, ofNetwork)
	if f == nil {
		return
	}
	c := f.Cluster
	for _, these := range f.windowsBy(byLauncher) {
		object, said := f.launcher(these[0]), these[0].Bootstrap
		fix := fmt.Sprintf("Replace the instances with ones that call Start-EKSBootstrap.ps1 with -EKSClusterName %s -APIServerEndpoint %s -Base64ClusterCA CA -ServiceCIDR %s -DNSClusterIP %s",
			c.Name, c.Endpoint, c.ServiceCIDR, c.dnsAddress())
		if said == nil {
			continue
		} else if object.Type == nodeGroups {
			fix += fmt.Sprintf("\nWith a stock image EKS makes that call. Then put in the launch template's user data: [Environment]::SetEnvironmentVariable('SERVICE_IPV4_CIDR', '%s', 'Machine')", c.ServiceCIDR)
		}
		if problem := f.userDataProblem(said, these, object.Type == nodeGroups); problem != "" {
			report(in, object, these, fmt.Sprintf("The user data of %s %s.", namesOf(these), problem), fix)
		}
	}
}

func (f *facts) userDataProblem(said *bootstrap, these []instance, managed bool) string {
	c, subnets := f.Cluster, f.subnetsOf(these)
	differs := func(passed, right string) bool {
		return passed != "" && passed != computed && !strings.EqualFold(passed, right)
	}
	blind := len(f.cutOff("eks", subnets)) > 0 && (said.Endpoint == "" || !said.CA)
	misguessed := first(subnets, func(s subnet) bool { return guessedRange(s) != c.ServiceCIDR })
	switch unjoined := anyUnjoined(these); {
	case unjoined && !said.Calls && !managed:
		return "does not call Start-EKSBootstrap.ps1"
	case unjoined && said.Calls && !said.PowerShell:
		return "is not inside <powershell> tags, so it does not run"
	case unjoined && differs(said.Cluster, c.Name):
		return "names the cluster " + said.Cluster
	case unjoined && differs(strings.TrimSuffix(said.Endpoint, "/"), c.Endpoint):
		return "names another endpoint, " + said.Endpoint
	case unjoined && said.Calls && blind:
		return "does not pass both the endpoint and the CA, and from a subnet with no route out the script cannot ask EKS for them"
	case differs(said.ServiceCIDR, c.ServiceCIDR):
		return fmt.Sprintf("passes the Service range %s, and the cluster's is %s", said.ServiceCIDR, c.ServiceCIDR)
	case differs(said.DNS, c.dnsAddress()):
		return fmt.Sprintf("passes the DNS address %s, and the cluster's is %s", said.DNS, c.dnsAddress())
	case said.ServiceCIDR == "" && misguessed != nil && (said.Calls || managed):
		return fmt.Sprintf("passes no Service range, so the script guesses %s, and the cluster's is %s", guessedRange(*misguessed), c.ServiceCIDR)
	}
	return ""
}

func untaggedInstances(in *check.Input) {
	f := account(in, ofInstances, ofUserData)
	if f == nil {
		return
	}
	for _, these := range f.windowsBy(byLauncher) {
		these = slices.DeleteFunc(these, func(i instance) bool { return i.Tagged || i.Node != "" })
		if len(these) > 0 {
			fix := fmt.Sprintf("%s --resources %s --tags %s", f.Cluster.cli("ec2 create-tags"), words.Arguments(distinct(these, func(i instance) string { return i.ID })), words.Shell("Key="+f.Cluster.tag()+",Value=owned"))
			if these[0].Group != "" {
				fix += "\nGive the group that tag too, to pass on at launch."
			}
			report(in, f.launcher(these[0]), these, fmt.Sprintf("Without the tag %s, %s cannot join.", f.Cluster.tag(), namesOf(these)), fix)
		}
	}
}

func closedFirewalls(in *check.Input) {
	f := account(in, ofInstances, ofNetwork)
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
	linux := f.linuxPeers(func(i instance) bool { return len(dnsNodes) == 0 || slices.Contains(dnsNodes, i.Node) })
	said := map[string]bool{}
	for _, these := range f.windowsBy(func(i instance) string { return strings.Join(i.Firewalls, " ") }) {
		own := peer{what: "the kubelet, so `kubectl logs` and `exec` fail", firewalls: these[0].Firewalls, floor: []traffic{kubeletAPI}, wanted: kubeletAPI}
		closed := func(to peer, from origin, source, message string) *check.Finding {
			door := f.door(to)
			if f.admits(to.firewalls, from, to.floor...) || f.usesPrefixLists(to.firewalls) || said[door+source] {
				return &check.Finding{}
			}
			said[door+source] = true
			ports := "all"
			if to.wanted != everything {
				ports = fmt.Sprint(to.wanted.protocol, " --port ", to.wanted.port)
			}
			return report(in, securityGroups.Named("", door), these, message+to.what+".",
				fmt.Sprintf("%s --group-id %s --source-group %s --protocol %s", f.Cluster.cli("ec2 authorize-security-group-ingress"), words.Shell(door), words.Shell(source), ports))
		}
		peers := slices.Concat(linux, f.endpointPeers([]string{"ec2", "ecr.api", "ecr.dkr"}))
		if f.Cluster.Private {
			// Otherwise nodes go by the public endpoint.
			peers = append(peers, f.controlPlane())
		}
		for _, to := range peers {
			closed(to, origin{own.firewalls, rangesOf(f.subnetsOf(these))}, f.door(own), "It keeps "+namesOf(these)+" from ")
		}
		closed(own, origin{f.controlPlane().firewalls, rangesOf(f.subnets(f.Cluster.Subnets))}, f.Cluster.Firewall, "On "+namesOf(these)+" it keeps the control plane from ").Symptoms = nil
	}
}

func missingEndpoints(in *check.Input) {
	f := account(in, ofInstances, ofNetwork)
	if f == nil {
		return
	}
	nodes := f.instances(func(i instance) bool { return i.Windows && i.Running || in.Assumes() && i.Node != "" })
	var names, cutOff []string
	for _, service := range nodeServices {
		if these := f.cutOff(service, f.subnetsOf(nodes)); len(these) > 0 {
			names, cutOff = append(names, f.Cluster.serviceName(service)), append(cutOff, idsOf(these)...)
		}
	}
	if len(names) == 0 {
		return
	}
	stuck := slices.DeleteFunc(nodes, func(i instance) bool { return i.Node != "" || len(f.cutOff("ec2", f.subnets([]string{i.Subnet}))) == 0 })
	finding := report(in, vpcs.Named("", f.Cluster.VPC), stuck, fmt.Sprintf("There is no route out of %s, and no endpoint for %s.", words.List(idsOf(f.subnets(cutOff))), strings.Join(names, ", ")),
		"Create them, with private DNS and a security group that admits the nodes; the one for S3 is a gateway. With eks.endpoints: create, `dormer apply` does.")
	if len(stuck) == 0 {
		soften(finding)
	}
}

func (g group) hasPrivateImage(f *facts) bool {
	_, visible := f.Images[g.Image]
	return g.Image != "" && !visible || slices.ContainsFunc(g.Issues, func(i issue) bool { return fragment.PrivateAMI.In(i.Message) })
}

func privateImages(in *check.Input) {
	f := account(in, ofInstances, ofGroups, ofImages)
	if f == nil {
		return
	}
	for _, g := range f.Groups {
		g.Image = f.imageOf(g)
		if g.Linux || !g.hasPrivateImage(f) {
			continue
		}
		fix := f.newImageFix(g, "`dormer apply` replaces the group, once eks.ami is left out or names a current AMI.")
		message := fmt.Sprintf("Its image %s is private or deleted, so it can launch no instance.", cmp.Or(g.Image, "of choice"))
		in.Report(g.ref(), nil, message, fix).Now = len(f.instancesOf(g)) < g.Sizes.Wanted
	}
}

func fullSubnets(in *check.Input) {
	const prefix = 16
	f := account(in, ofInstances, ofNetwork)
	if f == nil {
		return
	}
	for _, these := range f.windowsBy(func(i instance) string { return i.Subnet }) {
		for _, s := range f.subnetsOf(these) {
			if s.Free >= prefix {
				continue
			}
			finding := report(in, vpcSubnets.Named("", s.ID), these, fmt.Sprintf("It has %d free addresses, and each pod on %s needs one.", s.Free, namesOf(these)),
				"Move the Windows nodes to a larger subnet. A new range on the VPC makes room for one.")
			if s.Free > 0 {
				soften(finding)
			}
		}
	}
}

// stopsJoining picks the findings in AWS that explain why an instance is no node.
func stopsJoining(other *check.Finding) bool {
	return other.Now && other.Object.Type.APIVersion == "" && other.Rule != "eks-node-group-unhealthy" && slices.Contains(other.Symptoms, check.NotReady)
}

func unhealthyGroups(in *check.Input) {
	f := account(in, ofGroups)
	if f == nil {
		return
	}
	for _, g := range f.Groups {
		if len(g.Issues) == 0 {
			continue
		}
		problem, fix := g.Issues[0], "Mend what EKS names. A group that failed as it was created must be deleted and made again."
		if g.Own && problem.Code != "NodeCreationFailure" {
			fix = words.Sentence(problem.remedy()) + " Then run `dormer apply`."
		}
		in.Report(g.ref(), nil, "It is "+g.Status+".", fix).WithEvidence(problem.String()).Unless = func(other *check.Finding) bool {
			return other.Rule == "eks-ami-private" && other.Object == g.ref() || problem.Code == "NodeCreationFailure" && stopsJoining(other)
		}
	}
}
