package resource

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/terraform"
	"dormer.dev/dormer/internal/wait"
)

// VPCEndpoint is a VPC endpoint to create.
type VPCEndpoint struct {
	VPC, Service                         string
	Kind                                 ec2types.VpcEndpointType
	Subnets, SecurityGroups, RouteTables []string
	Tags                                 inventory.Tags
}

// IsInterface reports whether this is an interface endpoint, which needs a security group.
func (e VPCEndpoint) IsInterface() bool { return e.Kind == ec2types.VpcEndpointTypeInterface }

// Create starts the creation of the endpoint.
func (e VPCEndpoint) Create(ctx context.Context, run Run) error {
	input := &ec2.CreateVpcEndpointInput{
		VpcId: &e.VPC, ServiceName: &e.Service, VpcEndpointType: e.Kind,
		SubnetIds: e.Subnets, SecurityGroupIds: e.SecurityGroups, RouteTableIds: e.RouteTables,
		ClientToken: new(rand.Text()), TagSpecifications: tagSpecifications(e.Tags, ec2types.ResourceTypeVpcEndpoint),
	}
	if e.IsInterface() {
		input.PrivateDnsEnabled = new(true)
	}
	return ensureCreated(ctx, run, run.AWS.EC2.CreateVpcEndpoint, input)
}

// HCL writes the endpoint as Terraform.
func (e VPCEndpoint) HCL(f *terraform.File, name string) *terraform.Block {
	b := f.Resource("aws_vpc_endpoint", name).Text("vpc_id", e.VPC).Text("service_name", e.Service).Text("vpc_endpoint_type", string(e.Kind))
	if e.IsInterface() {
		b.Bool("private_dns_enabled", true)
	}
	return b.Texts("subnet_ids", e.Subnets).Texts("security_group_ids", e.SecurityGroups).Texts("route_table_ids", e.RouteTables).
		Map("tags", e.Tags)
}

// AwaitEndpoints waits until none of dormer's endpoints is in one of the states.
func AwaitEndpoints(ctx context.Context, run Run, c inventory.Cluster, states ...string) error {
	return run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		all, err := inventory.ListEndpoints(ctx, run.AWS, c)
		busy, found := lists.Lookup(all, func(e ec2types.VpcEndpoint) bool {
			return c.OwnershipOf(inventory.EC2Tags(e.Tags)).Own && inventory.IsState(e, states...)
		})
		if found {
			return wait.For(fmt.Sprintf("the endpoint for %s, which is %s", aws.ToString(busy.ServiceName), busy.State)), nil
		}
		return wait.Done, err
	})
}

// DeleteEndpoint starts the deletion of a VPC endpoint.
func DeleteEndpoint(ctx context.Context, run Run, id string) error {
	out, err := run.AWS.EC2.DeleteVpcEndpoints(ctx, &ec2.DeleteVpcEndpointsInput{VpcEndpointIds: []string{id}})
	if err != nil {
		return err
	}
	for _, item := range out.Unsuccessful {
		if item.Error != nil && !strings.Contains(aws.ToString(item.Error.Code), "NotFound") {
			return fmt.Errorf("AWS refused to delete %s: %s", id, aws.ToString(item.Error.Message))
		}
	}
	return nil
}

// DryRunDeleteEndpoints returns an error unless the caller may delete the VPC endpoints.
func DryRunDeleteEndpoints(ctx context.Context, run Run, ids []string) error {
	_, err := run.AWS.EC2.DeleteVpcEndpoints(ctx, &ec2.DeleteVpcEndpointsInput{VpcEndpointIds: ids, DryRun: new(true)})
	// EC2 answers a dry run with an error even if it would allow the call.
	if awsapi.HasCode(err, "DryRunOperation") || awsapi.IsMissing(err) {
		return nil
	}
	return awsapi.Explain(err)
}

// deleteGuardDutyEndpoints lists the endpoints again, because GuardDuty can add one at any time.
func deleteGuardDutyEndpoints(ctx context.Context, run Run, c inventory.Cluster) error {
	all, err := inventory.ListEndpoints(ctx, run.AWS, c)
	for _, e := range all {
		if err == nil && inventory.EC2Tags(e.Tags)[inventory.GuardDutyTag] == "true" && !inventory.IsState(e, "deleting", "deleted") {
			err = DeleteEndpoint(ctx, run, aws.ToString(e.VpcEndpointId))
		}
	}
	return err
}
