package aws

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"dormer.dev/dormer/lab/controlplane"
)

var (
	windowsType   = regexp.MustCompile(`^WINDOWS_(CORE|FULL)_(2019|2022|2025)_x86_64$`)
	nodegroupName = regexp.MustCompile(`^[0-9A-Za-z][A-Za-z0-9\-_]{0,62}$`)
)

func (c *Cloud) createNodegroup(r *request) (any, error) {
	g := &nodegroup{Capacity: "ON_DEMAND", Size: &sizes{1, 2, 2}, Labels: map[string]string{}, Tags: map[string]string{}}
	if err := cmp.Or(json.Unmarshal(r.body, g), c.refresh()); err != nil {
		return nil, err
	}
	if c.nodegroups[g.Name] != nil {
		return nil, refuse("ResourceInUseException", "NodeGroup already exists with name %s and cluster name %s", g.Name, c.ClusterName)
	}
	g.UpdateConfig = cmp.Or(g.UpdateConfig, &updateConfig{MaxUnavailable: 1})
	if err := c.checkNodegroup(g); err != nil {
		return nil, err
	}
	role, found := c.findRole(r, g.Role)
	if !found || !role.trustsEC2 {
		return nil, invalid("Following required service principals [ec2.amazonaws.com] were not found in the trust relationships of nodeRole %s",
			g.Role)
	}
	l, err := c.nodegroupLaunch(g)
	if err == nil {
		err = c.checkLaunch(r, l)
	}
	if err != nil {
		return nil, invalid("%s", asAPIError(err).message)
	}
	kind := ec2Windows
	if !windowsType.MatchString(g.AMIType) {
		kind = ec2Linux
	}
	if err := cmp.Or(c.mapNodeRole(role, kind), c.provision(g, l)); err != nil {
		return nil, err
	}
	g.injectedStatus = r.faults.Degrade
	if g.injectedStatus != "" {
		c.faults.Degrade = ""
		g.scaling.injectedFailure = "Could not launch On-Demand Instances. " +
			"VcpuLimitExceeded - You have requested more vCPU capacity than your current vCPU limit allows"
	}
	c.nodegroups[g.Name] = g
	return describeNodegroup(r, g)
}

func (c *Cloud) checkNodegroup(g *nodegroup) error {
	switch {
	case !nodegroupName.MatchString(g.Name):
		return invalid("The nodegroup name parameter contains invalid characters or is longer than 63")
	case g.Capacity != "ON_DEMAND" && g.Capacity != "SPOT":
		return invalid("The capacity type %s is not valid", g.Capacity)
	case g.Template != nil && g.DiskSize != 0:
		return invalid("Disk size must be specified within the launch template.")
	case g.Template != nil && g.RemoteAccess != nil:
		return invalid("Remote access configuration cannot be specified with a launch template.")
	case len(g.Subnets) == 0:
		return invalid("Subnets are required")
	}
	for _, id := range g.Subnets {
		if c.snapshot.Load().subnets[id].vpc != c.VPC.ID {
			return invalid("Subnets specified must belong to the VPC: %s", c.VPC.ID)
		}
	}
	return cmp.Or(c.checkOfferings(g.InstanceTypes, g.Subnets), checkConfig(*g.Size, g.Labels, g.Taints), g.UpdateConfig.check(*g.Size))
}

// nodegroupLaunch returns EKS's own copy of the launch template. It also fills in the node group's defaults.
func (c *Cloud) nodegroupLaunch(g *nodegroup) (l launch, err error) {
	l = readLaunch(url.Values{"MetadataOptions.HttpPutResponseHopLimit": {"2"}})
	if t := g.Template; t != nil {
		if t.ID != "" && t.Name != "" {
			return l, invalid("Either provide launch template ID or launch template name in the request.")
		}
		t.ID, l, err = c.template(t.ID, t.Name, t.Version)
		if err != nil {
			return l, err
		}
		t.Name, t.Version = l.name, "1"
	}
	custom := l.rest.Has("ImageId")
	if !custom {
		g.AMIType = cmp.Or(g.AMIType, "AL2023_x86_64_STANDARD")
	}
	switch {
	case l.profile != "" || l.subnet != "" || l.rest.Has("InstanceInitiatedShutdownBehavior") ||
		l.rest.Has("InstanceMarketOptions.MarketType"):
		return l, invalid("Launch template %s should not specify an instance profile, a subnet, a shutdown behavior or market options.", l.name)
	case l.rest.Has("InstanceType") && len(g.InstanceTypes) > 0:
		return l, invalid("Cannot specify instance types in launch template and API request")
	case custom && (g.AMIType != "" && g.AMIType != customType || g.Version != "" || g.Release != ""):
		return l, invalid("You cannot specify an AMI type other than CUSTOM, " +
			"a version or a release version when specifying an image id in your launch template.")
	case !l.rest.Has("InstanceType") && len(g.InstanceTypes) == 0:
		g.InstanceTypes = []string{"t3.medium"}
	}
	for _, name := range g.InstanceTypes {
		if kind, err := c.instanceType(name); err != nil || !custom && kind.x86 == strings.Contains(g.AMIType, "_ARM_") {
			return l, invalid("[%s] is not a valid instance type for requested amiType %s", name, g.AMIType)
		}
	}
	if len(g.InstanceTypes) > 0 {
		l.rest.Set("InstanceType", g.InstanceTypes[0])
	}
	if len(l.groups) == 0 {
		l.groups = []string{c.VPC.ClusterGroup}
	}
	g.Version = cmp.Or(g.Version, c.site.Release)
	if custom {
		g.image = l.rest.Get("ImageId")
		g.AMIType, g.Release = customType, g.image
		return l, nil
	}
	switch {
	case g.Version != c.site.Release:
		return l, invalid("Nodegroup Kubernetes version should be equal to Cluster kubernetes version %s", c.site.Release)
	case strings.HasPrefix(g.AMIType, "AL2_") && g.Version >= "1.33":
		return l, invalid("AMI Type %s is only supported for kubernetes versions 1.32 or earlier", g.AMIType)
	case linuxTypes[g.AMIType] != "":
		return l, c.useLinuxImage(g, l)
	}
	return l, c.useStockImage(g, l)
}

func (c *Cloud) useLinuxImage(g *nodegroup, l launch) error {
	if l.rest.Get("UserData") != "" {
		return invalid("The lab runs no user data on Linux")
	}
	releases := c.linuxReleases(g.Version)
	g.Release = cmp.Or(g.Release, releases[len(releases)-1])
	if !slices.Contains(releases, g.Release) {
		return invalid("Requested release version %s is not valid for kubernetes version %s.", g.Release, g.Version)
	}
	g.image = c.newest(func(i *image) bool { return i.name == linuxTypes[g.AMIType] }).id
	g.initial = labelsAndTaints{g.nodeLabels(), g.nodeTaints()}
	l.rest.Set("ImageId", g.image)
	return nil
}

// useStockImage picks the AMI, and appends EKS's bootstrap call to the user data.
// AWS does not document whether the real call passes the Service CIDR, so this one does not.
func (c *Cloud) useStockImage(g *nodegroup, l launch) error {
	parts := windowsType.FindStringSubmatch(g.AMIType)
	if parts == nil {
		return invalid("The AMI type %q is not valid, or not one of Windows or Amazon Linux 2023, which are all that the lab has", g.AMIType)
	}
	year, _ := strconv.Atoi(parts[2])
	wanted := family(year, parts[1][:1]+strings.ToLower(parts[1][1:]), g.Version)
	found := c.newest(func(i *image) bool { return i.family == wanted && (g.Release == "" || i.release() == g.Release) })
	switch {
	case found == nil && g.Release != "":
		return invalid("Requested release version %s is not valid for kubernetes version %s.", g.Release, g.Version)
	case found == nil:
		return invalid("AMI Type %s is not supported for kubernetes version %s", g.AMIType, g.Version)
	}
	g.image, g.Release = found.id, found.release()
	own, err := scriptOf(cmp.Or(l.rest.Get("UserData"), encodeUserData("")))
	if err != nil {
		return invalid("User data was not in the PowerShell format: %v", err)
	}
	g.initial = labelsAndTaints{g.nodeLabels(), g.nodeTaints()}
	var labels, taints []string
	for key, value := range g.initial.labels {
		labels = append(labels, key+"="+value)
	}
	for _, t := range g.initial.taints {
		taints = append(taints, t.ToString())
	}
	args := "--node-labels=" + strings.Join(labels, ",")
	if len(taints) > 0 {
		args += " --register-with-taints=" + strings.Join(taints, ",")
	}
	l.rest.Set("ImageId", found.id)
	const call = "\n" + `& "$env:ProgramFiles\Amazon\EKS\Start-EKSBootstrap.ps1" -EKSClusterName '%s' -APIServerEndpoint '%s' ` +
		`-Base64ClusterCA '%s' -DNSClusterIP '%s' -KubeletExtraArgs '%s'`
	ca := base64.StdEncoding.EncodeToString(c.cluster.Authority.Data)
	l.rest.Set("UserData", encodeUserData(own+fmt.Sprintf(call, c.ClusterName, c.Endpoint, ca, controlplane.DNSAddress, args)))
	return nil
}

// provision makes the instance profile, launch template and Auto Scaling group that EKS keeps for a node group.
func (c *Cloud) provision(g *nodegroup, l launch) error {
	id, s := c.newID(), c.asAWS()
	g.Cluster = c.ClusterName
	g.ARN = c.eksARN("nodegroup", g.Name+"/"+id)
	g.Status = creating
	g.Created = now()
	g.Modified = now()
	g.resourceName = "eks-" + id
	s.profile(g.resourceName, lastPart(g.Role))

	l.profile = g.resourceName
	maps.DeleteFunc(l.instanceTags, func(key, _ string) bool { return strings.HasPrefix(key, "aws:") })
	template := params("CreateLaunchTemplate", "LaunchTemplateName", g.resourceName)
	for name, value := range l.form() {
		template["LaunchTemplateData."+name] = value
	}
	setTags(template, "TagSpecification.1", "launch-template",
		map[string]string{"eks:cluster-name": c.ClusterName, "eks:nodegroup-name": g.Name})
	s.send(ec2, template)

	const mixed = "MixedInstancesPolicy."
	name := "eks-" + g.Name + "-" + id
	group := params("CreateAutoScalingGroup", "AutoScalingGroupName", name, "VPCZoneIdentifier", strings.Join(g.Subnets, ","),
		"MinSize", strconv.Itoa(g.Size.Min), "MaxSize", strconv.Itoa(g.Size.Max), "DesiredCapacity", strconv.Itoa(g.Size.Desired),
		mixed+"LaunchTemplate.LaunchTemplateSpecification.LaunchTemplateName", g.resourceName,
		mixed+"LaunchTemplate.LaunchTemplateSpecification.Version", "1",
		mixed+"InstancesDistribution.OnDemandPercentageAboveBaseCapacity", map[string]string{"ON_DEMAND": "100", "SPOT": "0"}[g.Capacity])
	for i, tag := range [][2]string{
		{c.clusterTag(), "owned"}, {"eks:cluster-name", c.ClusterName}, {"eks:nodegroup-name", g.Name},
		{"k8s.io/cluster-autoscaler/enabled", "true"}, {"k8s.io/cluster-autoscaler/" + c.ClusterName, "owned"},
	} {
		member := fmt.Sprintf("Tags.member.%d.", i+1)
		maps.Copy(group, url.Values{member + "Key": {tag[0]}, member + "Value": {tag[1]}, member + "PropagateAtLaunch": {"true"}})
	}
	s.send(autoscaling, group)
	if s.err == nil {
		// The two groups share their sizes, so that an autoscaler's changes show in the node group.
		g.scaling = c.groups[name]
		g.Size = &g.scaling.size
		g.Resources = object{"autoScalingGroups": []object{{"name": name}}}
	}
	return s.err
}
