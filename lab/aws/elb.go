package aws

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"dormer.dev/dormer/lab/awsquery"
)

// AddBalancer puts a Network Load Balancer in the cluster's VPC, as a controller does for a Gateway. It has no security group.
func (c *Cloud) AddBalancer(name string, tags map[string]string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.otherBalancers[name] = tags
}

// DeleteBalancer deletes a load balancer that AddBalancer created.
func (c *Cloud) DeleteBalancer(name string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	delete(c.otherBalancers, name)
}

// serveELB serves the ELBv2 API, which does not list the Classic Load Balancers of Services.
func (c *Cloud) serveELB(r *request) (*element, error) {
	const suffix = "/0123456789abcdef"
	prefix := "arn:aws:elasticloadbalancing:" + c.Region + ":" + accountID + ":loadbalancer/net/"
	var list *element
	switch r.action {
	case "DescribeLoadBalancers":
		list = tree("LoadBalancers")
		for _, name := range slices.Sorted(maps.Keys(c.otherBalancers)) {
			list.Children = append(list.Children,
				record("member", "LoadBalancerArn", prefix+name+suffix, "LoadBalancerName", name, "VpcId", c.VPC.ID))
		}
	case "DescribeTags":
		arns := awsquery.Values(r.form, "ResourceArns.member")
		if len(arns) == 0 || len(arns) > 20 {
			return nil, refuse("ValidationError", "From 1 to 20 resource ARNs must be specified")
		}
		list = tree("TagDescriptions")
		for _, arn := range arns {
			tags, found := c.otherBalancers[strings.TrimSuffix(strings.TrimPrefix(arn, prefix), suffix)]
			if !found {
				return nil, refuse("LoadBalancerNotFound", "Load balancers '[%s]' not found", arn)
			}
			item := record("member", "ResourceArn", arn)
			set := item.At("Tags")
			for key, value := range tags {
				set.Children = append(set.Children, record("member", "Key", key, "Value", value))
			}
			list.Children = append(list.Children, item)
		}
	default:
		return nil, errors.New("the lab has no elasticloadbalancing:" + r.action)
	}
	return tree(r.action+"Response", tree(r.action+"Result", list)), nil
}
