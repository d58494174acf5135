package resource

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/wait"
	"dormer.dev/dormer/internal/words"
)

// Removal is one call in the deletion of a cluster's network.
type Removal struct {
	// Object names what is deleted. It is empty for work that only prepares a deletion.
	Object string
	Do     Action
}

// NetworkRemovals lists the deletions of a cluster's network, each resource before those that it depends on.
func NetworkRemovals(c inventory.Cluster, f *inventory.CreatedResources) (all []Removal) {
	add := func(object string, do Action) { all = append(all, Removal{object, do}) }
	for _, nat := range f.NATs {
		id := aws.ToString(nat.NatGatewayId)
		add("NAT gateway "+id, func(ctx context.Context, run Run) error {
			if nat.State != ec2types.NatGatewayStateDeleting {
				if err := ensureDeleted(ctx, run, id, run.AWS.EC2.DeleteNatGateway, &ec2.DeleteNatGatewayInput{NatGatewayId: &id}); err != nil {
					return err
				}
			}
			return awaitNAT(ctx, run, id, ec2types.NatGatewayStateDeleted)
		})
	}
	for _, address := range f.Addresses {
		add("Elastic IP address "+aws.ToString(address.PublicIp), func(ctx context.Context, run Run) error {
			return releaseAddress(ctx, run, aws.ToString(address.AllocationId))
		})
	}
	if len(f.VPCs) > 0 {
		add("", func(ctx context.Context, run Run) error { return emptyVPC(ctx, run, c) })
	}
	for _, sg := range f.SecurityGroups {
		object := "Security group " + aws.ToString(sg.GroupId)
		add(object, func(ctx context.Context, run Run) error {
			return ensureDeleted(ctx, run, object, run.AWS.EC2.DeleteSecurityGroup, &ec2.DeleteSecurityGroupInput{GroupId: sg.GroupId})
		})
	}
	for _, gateway := range f.Gateways {
		id := gateway.InternetGatewayId
		object := "Internet gateway " + aws.ToString(id)
		add(object, func(ctx context.Context, run Run) error {
			for _, attachment := range gateway.Attachments {
				input := &ec2.DetachInternetGatewayInput{InternetGatewayId: id, VpcId: attachment.VpcId}
				if err := ensureDeleted(ctx, run, "the internet gateway", run.AWS.EC2.DetachInternetGateway, input); err != nil {
					return err
				}
			}
			return ensureDeleted(ctx, run, object, run.AWS.EC2.DeleteInternetGateway, &ec2.DeleteInternetGatewayInput{InternetGatewayId: id})
		})
	}
	for _, s := range f.Subnets {
		object := "Subnet " + aws.ToString(s.SubnetId)
		add(object, func(ctx context.Context, run Run) error {
			return ensureDeleted(ctx, run, object, run.AWS.EC2.DeleteSubnet, &ec2.DeleteSubnetInput{SubnetId: s.SubnetId})
		})
	}
	for _, table := range f.RouteTables {
		object := "Route table " + aws.ToString(table.RouteTableId)
		add(object, func(ctx context.Context, run Run) error {
			return ensureDeleted(ctx, run, object, run.AWS.EC2.DeleteRouteTable, &ec2.DeleteRouteTableInput{RouteTableId: table.RouteTableId})
		})
	}
	for _, vpc := range f.VPCs {
		object := "VPC " + aws.ToString(vpc.VpcId)
		add(object, func(ctx context.Context, run Run) error {
			return ensureDeleted(ctx, run, object, run.AWS.EC2.DeleteVpc, &ec2.DeleteVpcInput{VpcId: vpc.VpcId})
		})
	}
	return all
}

// releaseAddress retries on most NotFound errors, because EC2 can return one for the network
// interface of a NAT gateway that was just deleted.
func releaseAddress(ctx context.Context, run Run, id string) error {
	const released = "InvalidAllocationID.NotFound"
	retriable := func(err error) bool {
		return awsapi.IsBusy(err) || awsapi.IsMissing(err) && !awsapi.HasCode(err, released)
	}
	input := &ec2.ReleaseAddressInput{AllocationId: &id}
	_, err := retry(ctx, run.Wait, "the address "+id+" to be free", retriable, run.AWS.EC2.ReleaseAddress, input)
	if awsapi.HasCode(err, released) {
		return nil
	}
	return err
}

// emptyVPC deletes what Kubernetes and GuardDuty have left in the VPC, and waits until no network interface or instance is left.
func emptyVPC(ctx context.Context, run Run, c inventory.Cluster) error {
	err := run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		if err := DeleteLeakedInterfaces(ctx, run, c, ""); err != nil {
			return wait.Done, err
		}
		if err := deleteGuardDutyEndpoints(ctx, run, c); err != nil {
			return wait.Done, err
		}
		dependencies, err := inventory.DescribeDependencies(ctx, run.AWS, c)
		if len(dependencies) > 0 {
			return wait.For(c.VPC + " to be empty; it contains " + words.List(lists.Distinct(dependencies, inventory.VPCDependency.String))), err
		}
		return wait.Done, err
	})
	if err != nil {
		return err
	}
	securityGroups, err := inventory.DescribeSecurityGroups(ctx, run.AWS, c)
	for _, sg := range securityGroups {
		if err == nil && (c.IsCreatedByKubernetes(sg) || c.IsCreatedByGuardDuty(sg)) {
			err = DeleteSecurityGroup(ctx, run, sg.ID)
		}
	}
	return err
}
