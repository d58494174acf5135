package aws

import (
	"net/url"
	"slices"
)

// createInterfaces creates one network interface in each subnet, and returns their IDs.
func (s *batch) createInterfaces(subnets, groups []string, description string) []string {
	var ids []string
	for _, subnet := range subnets {
		form := params("CreateNetworkInterface", "SubnetId", subnet, "Description", description)
		setValues(form, "SecurityGroupId", groups)
		ids = append(ids, s.send(ec2, form).Get("networkInterface/networkInterfaceId"))
	}
	return ids
}

func (s *batch) deleteInterfaces(interfaces []string) {
	for _, id := range interfaces {
		s.do(ec2, "DeleteNetworkInterface", "NetworkInterfaceId", id)
	}
}

// describeInterfaces omits the interfaces of terminated instances, and marks those that an AWS service manages.
func (c *Cloud) describeInterfaces(form url.Values) (*element, error) {
	if err := c.refresh(); err != nil {
		return nil, err
	}
	answer, err := c.moto.call(ec2, form)
	snapshot, set := c.snapshot.Load(), answer.At("networkInterfaceSet")
	set.Children = slices.DeleteFunc(set.Children, func(e *element) bool {
		owner := e.Get("attachment/instanceId")
		return owner != "" && snapshot.instances[owner].id == ""
	})
	for _, e := range set.Children {
		id := e.Get("networkInterfaceId")
		for name, nat := range c.nats {
			if nat.networkInterface == id {
				e.At("description").Text = "Interface for NAT Gateway " + name
				e.At("interfaceType").Text = "nat_gateway"
			}
		}
		for _, endpoint := range snapshot.endpoints {
			if slices.Contains(endpoint.interfaces, id) {
				e.At("description").Text = "VPC Endpoint Interface " + endpoint.id
				e.At("interfaceType").Text = "vpc_endpoint"
			}
		}
		if kind := e.Get("interfaceType"); kind == "nat_gateway" || kind == "vpc_endpoint" || c.ownsInterface(id) {
			e.At("status").Text, e.At("requesterManaged").Text = "in-use", "true"
		}
	}
	return answer, err
}

// ownsInterface reports whether EKS or a load balancer uses the interface.
func (c *Cloud) ownsInterface(id string) bool {
	return c.cluster != nil && slices.Contains(c.cluster.interfaces, id) ||
		slices.ContainsFunc(sorted(c.balancers), func(b *balancer) bool { return slices.Contains(b.interfaces, id) })
}

// checkNoInterface refuses to delete a subnet or a security group that an interface uses.
func (c *Cloud) checkNoInterface(filter, id string) error {
	answer, err := c.describeInterfaces(params("DescribeNetworkInterfaces", "Filter.1.Name", filter, "Filter.1.Value.1", id))
	if err == nil && len(answer.All("networkInterfaceSet/item")) > 0 {
		return dependencyViolation(id)
	}
	return err
}
