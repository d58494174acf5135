package eks

import (
	"cmp"
	"context"
	"net/netip"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/terraform"
)

// securityGroup is one of dormer's, with its rules in itself and in others.
type securityGroup struct {
	name, vpc, description string
	tags                   tags
	rules                  []rule
}

func isRange(source string) bool {
	_, err := netip.ParsePrefix(source)
	return err == nil
}

func (g securityGroup) create(ctx context.Context, run *plan.Run, api *awsapi.Client) (id string, err error) {
	out, err := obtain(ctx, run, api.EC2.CreateSecurityGroup, &ec2.CreateSecurityGroupInput{
		GroupName: &g.name, Description: &g.description, VpcId: &g.vpc, TagSpecifications: g.tags.named(g.name).on(ec2types.ResourceTypeSecurityGroup),
	})
	if err != nil {
		return "", err
	}
	return aws.ToString(out.GroupId), nil
}

func (g securityGroup) authorize(ctx context.Context, run *plan.Run, api *awsapi.Client, id string) error {
	for _, r := range g.rules {
		permission, source := ec2types.IpPermission{IpProtocol: &r.Protocol}, cmp.Or(r.Source, id)
		if r.Protocol != anyProtocol {
			permission.FromPort, permission.ToPort = new(int32(r.From)), new(int32(r.To))
		}
		if isRange(source) {
			permission.IpRanges = []ec2types.IpRange{{CidrIp: &source, Description: &r.why}}
		} else {
			permission.UserIdGroupPairs = []ec2types.UserIdGroupPair{{GroupId: &source, Description: &r.why}}
		}
		err := create(ctx, run, api.EC2.AuthorizeSecurityGroupIngress, &ec2.AuthorizeSecurityGroupIngressInput{
			GroupId: new(cmp.Or(r.firewall, id)), IpPermissions: []ec2types.IpPermission{permission}, TagSpecifications: g.tags.on(ec2types.ResourceTypeSecurityGroupRule),
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// hcl returns the group, and its rules, for which instances must wait.
func (g securityGroup) hcl(f *terraform.File, name string) (wall *terraform.Block, rules []*terraform.Block) {
	wall = f.Resource("aws_security_group", name).Text("name", g.name).Text("description", g.description).Text("vpc_id", g.vpc).Map("tags", g.tags.named(g.name))
	id := wall.Ref("id")
	rules = append(rules, f.Resource("aws_vpc_security_group_egress_rule", name).Comment("A new security group has this rule, and the provider takes it out.").
		Text("security_group_id", id).Text("ip_protocol", anyProtocol).Text("cidr_ipv4", everywhere))
	for _, r := range g.rules {
		rules = append(rules, r.hcl(f, name, id))
	}
	return wall, rules
}

// hcl names the rule after its other end, so that it keeps its address as others come and go.
func (r rule) hcl(f *terraform.File, name, own string) *terraform.Block {
	way, other := "from", r.Source
	if r.firewall != "" {
		way, other = "to", r.firewall
	}
	if terraform.IsReference(other) {
		other = "cluster"
	}
	b := f.Resource("aws_vpc_security_group_ingress_rule", name, r.ports(), way, other).Text("description", r.why).Text("security_group_id", cmp.Or(r.firewall, own))
	if source := cmp.Or(r.Source, own); isRange(source) {
		b.Text("cidr_ipv4", source)
	} else {
		b.Text("referenced_security_group_id", source)
	}
	b.Text("ip_protocol", r.Protocol)
	if r.Protocol != anyProtocol {
		b.Number("from_port", r.From).Number("to_port", r.To)
	}
	return b
}
