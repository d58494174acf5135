package aws

import (
	"cmp"
	"errors"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"dormer.dev/dormer/lab/awsquery"
)

var regionalPrefix = regexp.MustCompile(`^com\.amazonaws\.[^.]+\.`)

func (c *Cloud) servicePrefix() string { return "com.amazonaws." + c.Region + "." }

// validDescription matches the descriptions that EC2 accepts for a security group or a rule. An apostrophe is not allowed.
var validDescription = regexp.MustCompile(`^[a-zA-Z0-9. _\-:/()#,@\[\]+=&;{}!$*]{0,255}$`)

func (c *Cloud) serveEC2(r *request) (*element, error) {
	if err := cmp.Or(c.checkEC2(r), c.checkNetwork(r)); err != nil {
		return nil, err
	}
	switch r.action {
	case "DescribeImages":
		return c.describeImages(r.form)
	case "CreateNatGateway":
		return c.createNAT(r.form)
	case "DescribeNatGateways":
		return c.describeNATs(r.form)
	case "DeleteNatGateway":
		return c.deleteNAT(r.form.Get("NatGatewayId"))
	case "DeleteSubnet":
		return c.deleteSubnet(r.form)
	case "DescribeNetworkInterfaces":
		return c.describeInterfaces(r.form)
	case "RunInstances":
		return c.runInstances(r)
	case "AuthorizeSecurityGroupIngress":
		if r.form.Has("IpPermissions.1.IpProtocol") {
			return c.authorize(r.form)
		}
	}
	answer, err := c.moto.call(ec2, r.form)
	if err != nil {
		return nil, err
	}
	switch r.action {
	case "CreateLaunchTemplate":
		l := readLaunch(under(r.form, "LaunchTemplateData."))
		l.name = r.form.Get("LaunchTemplateName")
		c.templates[answer.Get("launchTemplate/launchTemplateId")] = l
	case "DeleteLaunchTemplate":
		delete(c.templates, answer.Get("launchTemplate/launchTemplateId"))
	case "DescribeLaunchTemplateVersions":
		// moto mixes the template's own tags into its data.
		for _, tags := range answer.All("launchTemplateVersionSet/item/launchTemplateData/tagSpecificationSet") {
			tags.Children = slices.DeleteFunc(tags.Children, func(e *element) bool { return e.Get("resourceType") == "launch-template" })
		}
	case "DescribeSecurityGroupRules":
		for _, e := range answer.All("securityGroupRuleSet/item") {
			if text := c.descriptions[e.Get("securityGroupRuleId")]; text != "" {
				e.At("description").Text = text
			}
		}
	case "DescribeInstances":
		for _, e := range answer.All("reservationSet/item/instancesSet/item") {
			image := c.image(e.Get("imageId"))
			// moto gives every instance the root device of Windows.
			image.withPlatform(e).At("rootDeviceName").Text, _ = image.root()
		}
	}
	return answer, nil
}

// authorize sends one permission at a time, because moto returns only the rules of the last one.
// It also stores the description of a rule that refers to a security group, which moto drops.
func (c *Cloud) authorize(form url.Values) (*element, error) {
	if err := cmp.Or(c.refresh(), c.snapshot.Load().checkNewRules(form)); err != nil {
		return nil, err
	}
	s := &batch{call: c.moto.call}
	answer := record("AuthorizeSecurityGroupIngressResponse", "return", true)
	rules := answer.At("securityGroupRuleSet")
	for _, permission := range structures(form, "IpPermissions") {
		one := without(form, "IpPermissions.")
		for name, value := range permission {
			one["IpPermissions.1."+name] = value
		}
		for _, e := range s.send(ec2, one).All("securityGroupRuleSet/item") {
			for _, group := range structures(permission, "Groups") {
				if group.Get("GroupId") == e.Get("referencedGroupInfo/groupId") {
					c.descriptions[e.Get("securityGroupRuleId")] = group.Get("Description")
				}
			}
			rules.Children = append(rules.Children, e)
		}
	}
	return answer, s.err
}

// checkNewRules rejects duplicate rules. moto treats two rules that differ only in their description as different.
func (a *account) checkNewRules(form url.Values) error {
	for _, permission := range structures(form, "IpPermissions") {
		for _, source := range append(structures(permission, "Groups"), structures(permission, "IpRanges")...) {
			if slices.ContainsFunc(a.rules, func(r rule) bool {
				samePorts := r.protocol == "-1" || strconv.Itoa(r.from) == permission.Get("FromPort") && strconv.Itoa(r.to) == permission.Get("ToPort")
				return !r.egress && r.group == form.Get("GroupId") && r.protocol == permission.Get("IpProtocol") && samePorts &&
					cmp.Or(r.otherGroup, r.otherCIDR.String()) == source.Get("GroupId")+source.Get("CidrIp")
			}) {
				return refuse("InvalidPermission.Duplicate", "The specified rule already exists")
			}
		}
	}
	return nil
}

// checkEC2 rejects the requests that EC2 rejects and moto accepts.
func (c *Cloud) checkEC2(r *request) error {
	switch r.action {
	case "CreateLaunchTemplate":
		return checkUserData(r.form.Get("LaunchTemplateData.UserData"))
	case "DeleteLaunchTemplate":
		_, _, err := c.template(r.form.Get("LaunchTemplateId"), r.form.Get("LaunchTemplateName"), "")
		return err
	case "CreateLaunchTemplateVersion":
		return errors.New("the lab's launch templates have one version")
	case "CreateSecurityGroup", "AuthorizeSecurityGroupIngress":
		for name := range r.form {
			if strings.HasSuffix(name, "Description") && !validDescription.MatchString(r.form.Get(name)) {
				return refuse("InvalidParameterValue", "Invalid description. "+
					"Valid descriptions are strings less than 256 characters from the following set:  a-zA-Z0-9. _-:/()#,@[]+=&;{}!$*")
			}
		}
	case "DeleteSecurityGroup":
		return cmp.Or(c.refresh(), c.snapshot.Load().checkUnused(r.form.Get("GroupId")), c.checkNoInterface("group-id", r.form.Get("GroupId")))
	case "DeleteNetworkInterface":
		if id := r.form.Get("NetworkInterfaceId"); c.ownsInterface(id) {
			return refuse("InvalidNetworkInterface.InUse", "Interface: [%s] in use.", id)
		}
	case "CreateVpcEndpoint":
		return cmp.Or(c.refresh(), c.checkEndpoint(r))
	}
	return nil
}

func (a *account) checkUnused(group string) error {
	if slices.ContainsFunc(sorted(a.instances), func(i instance) bool { return slices.Contains(i.groups, group) }) ||
		slices.ContainsFunc(a.endpoints, func(e endpoint) bool { return slices.Contains(e.groups, group) }) ||
		slices.ContainsFunc(a.rules, func(r rule) bool { return r.otherGroup == group && r.group != group }) {
		return refuse("DependencyViolation", "resource %s has a dependent object", group)
	}
	return nil
}

func (c *Cloud) checkEndpoint(r *request) error {
	name, inRegion := strings.CutPrefix(r.form.Get("ServiceName"), c.servicePrefix())
	r.form.Set("VpcEndpointType", cmp.Or(r.form.Get("VpcEndpointType"), "Gateway"))
	gateway := r.form.Get("VpcEndpointType") == "Gateway"
	switch {
	case !inRegion:
		return refuse("InvalidServiceName", "The Vpc Endpoint Service '%s' does not exist", name)
	case gateway && name != "s3" && name != "dynamodb":
		return refuse("InvalidParameter", "Endpoint type (Gateway) does not match available service types ([Interface]).")
	}
	vpc := r.form.Get("VpcId")
	if !gateway && r.form.Get("PrivateDnsEnabled") != "false" {
		if resolves, err := c.hasDNS(vpc); err != nil || !resolves {
			return cmp.Or[error](err, refuse("InvalidParameter",
				"Enabling private DNS requires both enableDnsSupport and enableDnsHostnames VPC attributes set to true for %s", vpc))
		}
	}
	zones := map[string]bool{}
	for _, id := range awsquery.Values(r.form, "SubnetId") {
		zone := c.snapshot.Load().subnets[id].zone
		if c.snapshot.Load().subnets[id].vpc != vpc {
			return refuse("InvalidSubnetId.NotFound", "The subnet %s does not exist in %s", id, vpc)
		}
		if zones[zone] {
			return refuse("DuplicateSubnetsInSameZone", "Found another VPC endpoint subnet in the availability zone of %s.", id)
		}
		zones[zone] = true
	}
	for _, e := range c.snapshot.Load().endpoints {
		switch {
		case e.vpc != vpc || e.service != name || e.gateway != gateway:
		case gateway && slices.ContainsFunc(awsquery.Values(r.form, "RouteTableId"), func(id string) bool {
			return slices.Contains(e.routeTables, id)
		}):
			return refuse("RouteAlreadyExists", "A route table already has a route to the service's prefix list")
		case !gateway && e.privateDNS && r.form.Get("PrivateDnsEnabled") != "false":
			return refuse("InvalidParameter",
				"private-dns-enabled cannot be set because there is already a conflicting DNS domain for %s in the VPC", name)
		}
	}
	return nil
}

func (c *Cloud) runInstances(r *request) (*element, error) {
	named := under(r.form, "LaunchTemplate.")
	if len(named) == 0 {
		return c.launchInstances(r, readLaunch(r.form))
	}
	_, template, err := c.template(named.Get("LaunchTemplateId"), named.Get("LaunchTemplateName"), named.Get("Version"))
	if err != nil {
		return nil, err
	}
	own := readLaunch(r.form)
	maps.Copy(template.rest, own.rest)
	maps.Copy(template.instanceTags, own.instanceTags)
	template.profile = cmp.Or(own.profile, template.profile)
	template.subnet = cmp.Or(own.subnet, template.subnet)
	if own.groups != nil {
		template.groups = own.groups
	}
	return c.launchInstances(r, template)
}
