package aws

import (
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// account is a snapshot of moto's state. A refresh replaces it and never changes it.
type account struct {
	// instances leaves out the terminated ones.
	instances map[string]instance
	rules     []rule
	endpoints []endpoint
	roles     map[string]role
	// profiles maps each instance profile to its role, or to "".
	profiles map[string]string
	network
}

type instance struct {
	peer
	id, state, image, instanceType, profile, subnet, zone, dnsName string
	tags                                                           map[string]string
}

type rule struct {
	id, group, protocol string
	egress              bool
	from, to            int
	// The rule's source or destination is either a security group or a CIDR.
	otherGroup string
	otherCIDR  netip.Prefix
}

type endpoint struct {
	id, service, vpc                string
	gateway, privateDNS             bool
	groups, routeTables, interfaces []string
}

type role struct {
	name, id, arn        string
	trustsEC2, trustsEKS bool
	// policies are the attached ones, by name; inline holds documents, by name.
	policies []string
	inline   map[string]string
}

// refresh reads again the services that have been written to. moto is too slow to be polled.
func (c *Cloud) refresh() error {
	now, s := *c.snapshot.Load(), &batch{call: c.moto.call}
	if c.moto.changed[ec2] {
		now.instances = readInstances(s)
		now.rules = readRules(s)
		now.endpoints = readEndpoints(s)
	}
	if c.moto.changed[networking] {
		now.network = readNetwork(s)
	}
	if c.moto.changed[iam] {
		now.roles, now.profiles = readRoles(s), map[string]string{}
		for _, e := range s.do(iam, "ListInstanceProfiles").All("ListInstanceProfilesResult/InstanceProfiles/member") {
			now.profiles[e.Get("InstanceProfileName")] = e.Get("Roles/member/RoleName")
		}
	}
	if s.err == nil {
		clear(c.moto.changed)
		c.snapshot.Store(&now)
	}
	return s.err
}

func readInstances(s *batch) map[string]instance {
	instances := map[string]instance{}
	for _, e := range s.do(ec2, "DescribeInstances", "MaxResults", "1000").All("reservationSet/item/instancesSet/item") {
		i := instance{
			id: e.Get("instanceId"), state: e.Get("instanceState/name"), image: e.Get("imageId"), instanceType: e.Get("instanceType"),
			profile: lastPart(e.Get("iamInstanceProfile/arn")), subnet: e.Get("subnetId"), zone: e.Get("placement/availabilityZone"),
			dnsName: e.Get("privateDnsName"), tags: map[string]string{},
		}
		i.groups = e.Texts("groupSet/item/groupId")
		i.address, _ = netip.ParseAddr(e.Get("privateIpAddress"))
		for _, tag := range e.All("tagSet/item") {
			i.tags[tag.Get("key")] = tag.Get("value")
		}
		if i.state != "terminated" {
			instances[i.id] = i
		}
	}
	return instances
}

func readRules(s *batch) []rule {
	var rules []rule
	for _, e := range s.do(ec2, "DescribeSecurityGroupRules").All("securityGroupRuleSet/item") {
		r := rule{
			id: e.Get("securityGroupRuleId"), group: e.Get("groupId"), protocol: e.Get("ipProtocol"),
			egress: e.Get("isEgress") == "true", otherGroup: e.Get("referencedGroupInfo/groupId"),
		}
		r.from, _ = strconv.Atoi(e.Get("fromPort"))
		r.to, _ = strconv.Atoi(e.Get("toPort"))
		r.otherCIDR, _ = netip.ParsePrefix(e.Get("cidrIpv4"))
		rules = append(rules, r)
	}
	return rules
}

func readEndpoints(s *batch) []endpoint {
	var endpoints []endpoint
	for _, e := range s.do(ec2, "DescribeVpcEndpoints").All("vpcEndpointSet/item") {
		if e.Get("state") != "deleted" {
			endpoints = append(endpoints, endpoint{
				id: e.Get("vpcEndpointId"), service: regionalPrefix.ReplaceAllString(e.Get("serviceName"), ""), vpc: e.Get("vpcId"),
				gateway: e.Get("vpcEndpointType") != "Interface", privateDNS: e.Get("privateDnsEnabled") == "true",
				groups: e.Texts("groupSet/item/groupId"), routeTables: e.Texts("routeTableIdSet/item"),
				interfaces: e.Texts("networkInterfaceIdSet/item"),
			})
		}
	}
	return endpoints
}

func readRoles(s *batch) map[string]role {
	roles := map[string]role{}
	for _, e := range s.do(iam, "ListRoles", "MaxItems", "1000").All("ListRolesResult/Roles/member") {
		r := role{name: e.Get("RoleName"), id: e.Get("RoleId"), arn: e.Get("Arn"), inline: map[string]string{}}
		r.trustsEC2 = strings.Contains(e.Get("AssumeRolePolicyDocument"), "ec2.amazonaws.com")
		r.trustsEKS = strings.Contains(e.Get("AssumeRolePolicyDocument"), "eks.amazonaws.com")
		r.policies = s.do(iam, "ListAttachedRolePolicies", "RoleName", r.name).
			Texts("ListAttachedRolePoliciesResult/AttachedPolicies/member/PolicyName")
		for _, name := range s.do(iam, "ListRolePolicies", "RoleName", r.name).Texts("ListRolePoliciesResult/PolicyNames/member") {
			r.inline[name], _ = url.PathUnescape(s.do(iam, "GetRolePolicy", "RoleName", r.name, "PolicyName", name).
				Get("GetRolePolicyResult/PolicyDocument"))
		}
		roles[r.name] = r
	}
	return roles
}

// allows reports whether the role has one of the given managed policies, or an inline policy that names the action.
func (r role) allows(action string, managed ...string) bool {
	return slices.ContainsFunc(managed, func(name string) bool { return slices.Contains(r.policies, name) }) ||
		slices.ContainsFunc(sorted(r.inline), func(document string) bool { return strings.Contains(document, `"`+action+`"`) })
}

func (a *account) roleOf(i instance) role { return a.roles[a.profiles[i.profile]] }
