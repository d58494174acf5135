package aws

import (
	"cmp"
	"context"
	"embed"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"

	"dormer.dev/dormer/lab/controlplane"
)

const (
	linuxNodes  = 2
	clusterRole = "lab-cluster"
	linuxRole   = "lab-linux-nodes"
)

//go:embed files
var files embed.FS

func (c *Cloud) systemImages() map[string]string {
	registry := c.registryOf(eksAccount)
	return map[string]string{
		"CNI":   registry + "/amazon-k8s-cni:" + addonVersions[cniAddon],
		"Proxy": registry + "/eks/kube-proxy:minimal-eksbuild.2", "DNS": registry + "/eks/coredns:" + addonVersions[dnsAddon],
		"Controller": registry + "/eks/vpc-resource-controller:v0.2.7", "Webhook": registry + "/eks/vpc-admission-webhook:v0.2.7",
	}
}

func roleARN(name string) string { return "arn:aws:iam::" + accountID + ":role/" + name }

func (s *batch) role(name, principal string, policies ...string) {
	s.do(iam, "CreateRole", "RoleName", name, "AssumeRolePolicyDocument",
		`{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"sts:AssumeRole","Principal":{"Service":"`+
			principal+`.amazonaws.com"}}]}`)
	for _, policy := range policies {
		s.do(iam, "AttachRolePolicy", "RoleName", name, "PolicyArn", "arn:aws:iam::aws:policy/"+policy)
	}
}

func (s *batch) nodeRole(name string) {
	s.role(name, "ec2", "AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryReadOnly", "AmazonEKS_CNI_Policy")
}

func (s *batch) profile(name, role string) {
	s.do(iam, "CreateInstanceProfile", "InstanceProfileName", name)
	s.do(iam, "AddRoleToInstanceProfile", "InstanceProfileName", name, "RoleName", role)
}

func (s *batch) tagged(action, kind string, tags map[string]string, pairs ...string) *element {
	form := params(action, pairs...)
	setTags(form, "TagSpecification.1", kind, tags)
	return s.send(ec2, form)
}

// allow adds an ingress rule whose source is a security group or a CIDR.
func (s *batch) allow(group, protocol, from, to, source string) {
	const permission = "IpPermissions.1."
	field := "Groups.1.GroupId"
	if strings.Contains(source, "/") {
		field = "IpRanges.1.CidrIp"
	}
	s.do(ec2, "AuthorizeSecurityGroupIngress", "GroupId", group,
		permission+"IpProtocol", protocol, permission+"FromPort", from, permission+"ToPort", to, permission+field, source)
}

// buildAccount creates the resources that the Terraform module for EKS would create.
func (c *Cloud) buildAccount() error {
	s, v := c.asAWS(), &c.VPC
	// moto loads a service at its first call. Loading it now keeps dormer's first call fast.
	s.do(autoscaling, "DescribeAutoScalingGroups")
	if c.options.Empty {
		s.do(iam, "ListRoles")
		return cmp.Or(s.err, c.refresh())
	}
	s.role(clusterRole, "eks", "AmazonEKSClusterPolicy")
	s.nodeRole(linuxRole)
	s.profile(linuxRole, linuxRole)
	routeTable := c.buildSubnets(s)

	group := func(name string, tags map[string]string) string {
		tags["Name"] = name
		return s.tagged("CreateSecurityGroup", "security-group", tags, "GroupName", name, "GroupDescription", name, "VpcId", v.ID).Get("groupId")
	}
	v.ClusterGroup = c.makeClusterGroup(s, "eks-cluster-sg-lab")
	v.ControlPlaneGroup = group("lab-cluster", map[string]string{})
	v.LinuxGroup = group("lab-node", map[string]string{c.clusterTag(): "owned"})
	s.allow(v.ControlPlaneGroup, "tcp", "443", "443", v.LinuxGroup)
	s.allow(v.LinuxGroup, "tcp", "10250", "10250", v.ControlPlaneGroup)
	s.allow(v.LinuxGroup, "tcp", "53", "53", v.LinuxGroup)
	s.allow(v.LinuxGroup, "udp", "53", "53", v.LinuxGroup)
	s.allow(v.LinuxGroup, "tcp", "1025", "65535", v.LinuxGroup)
	if c.options.Private {
		endpoints := group("lab-endpoints", map[string]string{})
		s.allow(endpoints, "tcp", "443", "443", vpcCIDR.String())
		s.do(ec2, "CreateVpcEndpoint", "VpcId", v.ID, "ServiceName", c.servicePrefix()+"s3", "RouteTableId.1", routeTable)
		s.do(ec2, "CreateVpcEndpoint", "VpcId", v.ID, "ServiceName", c.servicePrefix()+"ecr.api",
			"VpcEndpointType", "Interface", "PrivateDnsEnabled", "true",
			"SecurityGroupId.1", endpoints, "SubnetId.1", v.PrivateSubnets[0], "SubnetId.2", v.PrivateSubnets[1])
	}
	for i := range linuxNodes {
		s.tagged("RunInstances", "instance", map[string]string{c.clusterTag(): "owned", "Name": "lab-linux"},
			"ImageId", linuxImage, "InstanceType", "m5.xlarge",
			"SubnetId", v.PrivateSubnets[i], "SecurityGroupId.1", v.LinuxGroup, "IamInstanceProfile.Name", linuxRole)
	}
	return s.err
}

// buildSubnets returns the private subnets' route table.
func (c *Cloud) buildSubnets(s *batch) string {
	v := &c.VPC
	v.ID = s.do(ec2, "CreateVpc", "CidrBlock", vpcCIDR.String()).Get("vpc/vpcId")
	s.do(ec2, "ModifyVpcAttribute", "VpcId", v.ID, "EnableDnsHostnames.Value", "true")
	newTable := func() string {
		return s.do(ec2, "CreateRouteTable", "VpcId", v.ID).Get("routeTable/routeTableId")
	}
	subnets := 0
	newSubnet := func(zone, table, role string) string {
		id := s.tagged("CreateSubnet", "subnet", map[string]string{"kubernetes.io/role/" + role: "1"},
			"VpcId", v.ID, "AvailabilityZone", c.Region+zone, "CidrBlock", fmt.Sprintf("10.0.%d.0/20", 16*subnets)).Get("subnet/subnetId")
		s.do(ec2, "AssociateRouteTable", "RouteTableId", table, "SubnetId", id)
		subnets++
		return id
	}
	private := newTable()
	v.PrivateSubnets = []string{newSubnet("a", private, "internal-elb"), newSubnet("b", private, "internal-elb")}
	if c.options.Private {
		return private
	}
	public := newTable()
	gateway := s.do(ec2, "CreateInternetGateway").Get("internetGateway/internetGatewayId")
	v.PublicSubnet = newSubnet("a", public, "elb")
	s.do(ec2, "ModifySubnetAttribute", "SubnetId", v.PublicSubnet, "MapPublicIpOnLaunch.Value", "true")
	s.do(ec2, "AttachInternetGateway", "InternetGatewayId", gateway, "VpcId", v.ID)
	s.do(ec2, "CreateRoute", "RouteTableId", public, "DestinationCidrBlock", "0.0.0.0/0", "GatewayId", gateway)
	address := s.do(ec2, "AllocateAddress", "Domain", "vpc").Get("allocationId")
	nat := s.do(ec2, "CreateNatGateway", "SubnetId", v.PublicSubnet, "AllocationId", address).Get("natGateway/natGatewayId")
	if s.err == nil {
		c.nats[nat].state = natAvailable
	}
	s.do(ec2, "CreateRoute", "RouteTableId", private, "DestinationCidrBlock", "0.0.0.0/0", "NatGatewayId", nat)
	return private
}

// manifests renders the embedded YAML files with the given names, which have no extension.
func (c *Cloud) manifests(names ...string) (string, error) {
	manifests, err := template.ParseFS(files, "files/*.yaml")
	if err != nil {
		return "", err
	}
	fields := map[string]string{
		"DNSAddress": controlplane.DNSAddress, "Webhooks": c.webhooks.URL, "Endpoint": c.Endpoint, "Account": accountID,
		"WebhookCA": base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.webhooks.Certificate().Raw})),
	}
	maps.Copy(fields, c.systemImages())
	var text strings.Builder
	for _, name := range names {
		err = errors.Join(err, manifests.ExecuteTemplate(&text, name+".yaml", fields))
	}
	return text.String(), err
}

func (c *Cloud) install(ctx context.Context, names ...string) error {
	text, err := c.manifests(names...)
	if err == nil {
		_, err = c.site.Kubectl(ctx, text, "apply", "--server-side", "--force-conflicts", "--field-manager="+eksManager, "-f", "-")
	}
	for _, name := range names {
		c.installed[name] = err == nil
	}
	return err
}

// installPrebuiltCluster activates the prebuilt cluster and installs what EKS and the cluster's owner would have added.
func (c *Cloud) installPrebuiltCluster(ctx context.Context) error {
	v := &c.VPC
	k := newCluster()
	k.Role = roleARN(clusterRole)
	k.Access.Mode = c.options.AuthMode
	k.Created = timestamp{c.created}
	k.VPC.ID = v.ID
	k.VPC.Groups = []string{v.ControlPlaneGroup}
	k.VPC.Private = true
	k.VPC.Public = !c.options.Private
	k.VPC.Subnets = slices.Clone(v.PrivateSubnets)
	if v.PublicSubnet != "" {
		k.VPC.Subnets = append(k.VPC.Subnets, v.PublicSubnet)
	}
	slices.Sort(k.VPC.Subnets)
	if c.options.IPv6 {
		k.Network = clusterNetwork{Family: "ipv6", IPv6Services: "fd00:1ab::/108"}
	}
	c.setCluster(k)
	c.activateCluster()

	names := []string{"cluster", cniAddon, proxyAddon, dnsAddon}
	if c.options.AuthMode != API {
		names = append(names, "aws-auth")
	}
	if c.options.LegacyController {
		names = append(names, "legacy")
	}
	err := errors.Join(c.install(ctx, names...), c.installCNI(), c.mapNodeRole(c.snapshot.Load().roles[linuxRole], ec2Linux))
	if err != nil || !c.options.OwnNodeGroup {
		return err
	}
	return c.addOwnNodeGroup()
}

// addOwnNodeGroup adds a correctly configured Windows node group that dormer did not create.
func (c *Cloud) addOwnNodeGroup() error {
	const name = "theirs"
	s, v := c.asAWS(), &c.VPC
	s.nodeRole(name)
	s.do(ec2, "CreateLaunchTemplate", "LaunchTemplateName", name,
		"LaunchTemplateData.SecurityGroupId.1", v.LinuxGroup, "LaunchTemplateData.UserData",
		encodeUserData(fmt.Sprintf("[Environment]::SetEnvironmentVariable('SERVICE_IPV4_CIDR', '%s', 'Machine')\n"+
			"$env:SERVICE_IPV4_CIDR = '%[1]s'", controlplane.ServiceCIDR)))
	if s.err != nil {
		return s.err
	}
	_, err := c.createNodegroup(&request{body: fmt.Appendf(nil, `{"nodegroupName": %q, "nodeRole": %q, "subnets": [%q],
		"launchTemplate": {"name": %[1]q},
		"amiType": "WINDOWS_CORE_2022_x86_64", "instanceTypes": ["m5.large"], "scalingConfig": {"minSize": 1, "maxSize": 2, "desiredSize": 1},
		"taints": [{"key": "os", "value": "windows", "effect": "NO_SCHEDULE"}]}`, name, roleARN(name), v.PrivateSubnets[0])})
	return err
}
