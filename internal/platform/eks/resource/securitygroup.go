package resource

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/terraform"
	"dormer.dev/dormer/internal/wait"
)

// IngressRule is a rule to add. An empty SecurityGroup or Source stands for the security group that is being set up.
type IngressRule struct {
	inventory.IngressRule
	SecurityGroup, Description string
}

// SecurityGroup is one of dormer's security groups, with the rules to add to it and to other security groups.
type SecurityGroup struct {
	Name, VPC, Description string
	Tags                   inventory.Tags
	Rules                  []IngressRule
}

// Create creates the security group without rules, and returns its ID.
func (g SecurityGroup) Create(ctx context.Context, run Run) (id string, err error) {
	out, err := retryUntilVisible(ctx, run, run.AWS.EC2.CreateSecurityGroup, &ec2.CreateSecurityGroupInput{
		GroupName: &g.Name, Description: &g.Description, VpcId: &g.VPC,
		TagSpecifications: tagSpecifications(g.Tags.Named(g.Name), ec2types.ResourceTypeSecurityGroup),
	})
	if err != nil {
		return "", err
	}
	return aws.ToString(out.GroupId), nil
}

// Authorize adds the rules. id is that of this security group.
func (g SecurityGroup) Authorize(ctx context.Context, run Run, id string) error {
	for _, r := range g.Rules {
		permission := ec2types.IpPermission{IpProtocol: &r.Protocol}
		source := cmp.Or(r.Source, id)
		if r.Protocol != inventory.AnyProtocol {
			permission.FromPort = new(int32(r.FromPort))
			permission.ToPort = new(int32(r.ToPort))
		}
		if inventory.IsCIDR(source) {
			permission.IpRanges = []ec2types.IpRange{{CidrIp: &source, Description: &r.Description}}
		} else {
			permission.UserIdGroupPairs = []ec2types.UserIdGroupPair{{GroupId: &source, Description: &r.Description}}
		}
		err := ensureCreated(ctx, run, run.AWS.EC2.AuthorizeSecurityGroupIngress, &ec2.AuthorizeSecurityGroupIngressInput{
			GroupId: new(cmp.Or(r.SecurityGroup, id)), IpPermissions: []ec2types.IpPermission{permission},
			TagSpecifications: tagSpecifications(g.Tags, ec2types.ResourceTypeSecurityGroupRule),
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// HCL returns the security group and its rules. Instances must depend on the rules.
func (g SecurityGroup) HCL(f *terraform.File, name string) (sg *terraform.Block, rules []*terraform.Block) {
	sg = f.Resource("aws_security_group", name).Text("name", g.Name).Text("description", g.Description).Text("vpc_id", g.VPC).
		Map("tags", g.Tags.Named(g.Name))
	id := sg.Ref("id")
	rules = append(rules, f.Resource("aws_vpc_security_group_egress_rule", name).
		Comment("A new security group has this rule, and the provider removes it.").
		Text("security_group_id", id).Text("ip_protocol", inventory.AnyProtocol).Text("cidr_ipv4", inventory.Anywhere))
	for _, r := range g.Rules {
		rules = append(rules, r.hcl(f, name, id))
	}
	return sg, rules
}

// hcl names the rule after its other end, so that its Terraform address does not depend on the other rules.
func (r IngressRule) hcl(f *terraform.File, name, own string) *terraform.Block {
	direction, other := "from", r.Source
	if r.SecurityGroup != "" {
		direction = "to"
		other = r.SecurityGroup
	}
	if terraform.IsReference(other) {
		other = "cluster"
	}
	b := f.Resource("aws_vpc_security_group_ingress_rule", name, r.Ports(), direction, other).Text("description", r.Description).
		Text("security_group_id", cmp.Or(r.SecurityGroup, own))
	if source := cmp.Or(r.Source, own); inventory.IsCIDR(source) {
		b.Text("cidr_ipv4", source)
	} else {
		b.Text("referenced_security_group_id", source)
	}
	b.Text("ip_protocol", r.Protocol)
	if r.Protocol != inventory.AnyProtocol {
		b.Number("from_port", r.FromPort).Number("to_port", r.ToPort)
	}
	return b
}

// FindSecurityGroup waits until EC2 lists a pool's security group, which an earlier step may have created, and returns its ID.
func FindSecurityGroup(ctx context.Context, run Run, c inventory.Cluster, pool string) (id string, err error) {
	err = run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		all, err := inventory.DescribeSecurityGroups(ctx, run.AWS, c, inventory.Filter("tag:"+inventory.ClusterTag, c.ARN))
		if own := (&inventory.Network{SecurityGroups: all}).OwnSecurityGroup(pool); own != nil {
			id = own.ID
			return wait.Done, nil
		}
		return wait.For("EC2 to list the security group that has dormer's tags"), err
	})
	return id, err
}

// RevokeRules deletes security group rules.
func RevokeRules(ctx context.Context, run Run, rules []inventory.OwnRule) error {
	for _, r := range rules {
		input := &ec2.RevokeSecurityGroupIngressInput{GroupId: &r.SecurityGroup, SecurityGroupRuleIds: []string{r.ID}}
		if err := ensureDeleted(ctx, run, r.SecurityGroup, run.AWS.EC2.RevokeSecurityGroupIngress, input); err != nil {
			return err
		}
	}
	return nil
}

// DeleteSecurityGroup deletes a security group as soon as nothing uses it.
func DeleteSecurityGroup(ctx context.Context, run Run, id string) error {
	return ensureDeleted(ctx, run, id, run.AWS.EC2.DeleteSecurityGroup, &ec2.DeleteSecurityGroupInput{GroupId: &id})
}

// DeleteLeakedInterfaces deletes the leaked network interfaces that use a security group, or all of them in the VPC if sg is empty.
func DeleteLeakedInterfaces(ctx context.Context, run Run, c inventory.Cluster, sg string) error {
	all, err := inventory.DescribeInterfaces(ctx, run.AWS, c)
	for _, eni := range all {
		if err == nil && eni.IsLeaked() && (sg == "" || slices.Contains(eni.SecurityGroups, sg)) {
			err = ensureDeleted(ctx, run, eni.ID, run.AWS.EC2.DeleteNetworkInterface, &ec2.DeleteNetworkInterfaceInput{NetworkInterfaceId: &eni.ID})
		}
	}
	return err
}
