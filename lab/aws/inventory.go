package aws

import (
	"fmt"
	"slices"
	"strings"
)

// Inventory lists what exists, sorted, as lines of "kind name" and some detail.
// If moto cannot be read, the error is one of the lines.
func (c *Cloud) Inventory() []string {
	var lines []string
	add := func(words ...any) { lines = append(lines, strings.TrimSpace(fmt.Sprintln(words...))) }
	if err := c.locked(func() error {
		snapshot, s := c.snapshot.Load(), c.asAWS()
		for _, r := range snapshot.roles {
			add("role", r.name)
			for _, policy := range r.policies {
				add("role-policy", r.name, policy)
			}
			for policy := range r.inline {
				add("inline-policy", r.name, policy)
			}
		}
		for name, role := range snapshot.profiles {
			add("instance-profile", name, role)
		}
		for _, e := range s.do(ec2, "DescribeSecurityGroups").All("securityGroupInfo/item") {
			add("security-group", e.Get("groupName"), e.Get("groupId"))
		}
		for _, r := range snapshot.rules {
			add("security-group-rule", r.group, r.id)
		}
		for _, i := range snapshot.instances {
			add("instance", i.id)
		}
		for _, e := range snapshot.endpoints {
			add("vpc-endpoint", e.service, e.id)
		}
		for _, l := range c.templates {
			add("launch-template", l.name)
		}
		for name := range c.groups {
			add("auto-scaling-group", name)
		}
		for name := range c.nodegroups {
			add("nodegroup", name)
		}
		for _, entry := range c.entries {
			add("access-entry", entry.Principal, entry.Type)
		}
		for _, a := range c.addons {
			add("addon", a.Name, a.Values)
		}
		if c.cluster != nil {
			add("cluster", c.ClusterName)
		}
		for name := range c.balancers {
			add("load-balancer", name)
		}
		for _, e := range s.do(ec2, "DescribeNetworkInterfaces").All("networkInterfaceSet/item") {
			if e.Get("status") == "available" {
				add("network-interface", e.Get("networkInterfaceId"), e.Get("description"))
			}
		}
		for id := range snapshot.vpcs {
			add("vpc", id)
		}
		for id, subnet := range snapshot.subnets {
			add("subnet", id, subnet.zone)
		}
		for id, vpc := range snapshot.gateways {
			add("internet-gateway", id, vpc)
		}
		for id := range snapshot.addresses {
			add("elastic-ip", id)
		}
		for id := range snapshot.natSubnets {
			add("nat-gateway", id)
		}
		for _, t := range snapshot.tables {
			add("route-table", t.id)
			if t.defaultTarget != "" {
				add("route", t.id, t.defaultTarget)
			}
			for subnet := range t.associations {
				add("route-table-association", t.id, subnet)
			}
		}
		return s.err
	}); err != nil {
		add("error", err)
	}
	slices.Sort(lines)
	return lines
}
