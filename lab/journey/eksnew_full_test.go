//go:build full

package journey

import (
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"dormer.dev/dormer/lab/aws"
)

func TestEKSNewAndPrivate(t *testing.T) {
	w := startEmptyAccount(t)
	before, jump := w.AWS.Inventory(), w.AWS.JumpHost()
	w.AWS.SetFaults(aws.Faults{OneItemPages: true, IAMDelay: 2})
	w.configure("eks: {size: 1}", "eks: {cluster: shop, new: {private: true, apiFrom: ["+w.AWS.BastionRange+"]}}\nssh: {configFile: "+jump.ConfigFile+"}")
	w.dormer(0, "plan --out new.plan").says("no way out", "VPC endpoint com.amazonaws.eu-west-1.ecr.dkr").omits("NAT")
	w.dormer(2, "apply --yes --plan new.plan").failsWith("all of the cluster but its Windows side is ready", "--jump-host")
	equal(w, "ways out", slices.Concat(w.stock("internet-gateway"), w.stock("nat-gateway")), nil)
	equal(w, "endpoints", len(w.stock("vpc-endpoint")), 5)

	through := " --jump-host " + jump.Name
	w.dormer(0, "apply --yes"+through).says("servercore:ltsc2022").omits("cluster/")
	w.dormer(0, "verify --linux-image "+aws.ECR+"/agnhost:2.56"+through).says("checks pass").omits("not tried")
	w.dormer(0, "remove --all --dry-run"+through).says("its Linux pools need them").omits("delete/endpoints")

	w.kubectl("", "create service loadbalancer web --tcp=80")
	w.awaitOutput("get service web -o jsonpath={.status.loadBalancer.ingress[0].ip}", "127.0.3.2")
	w.changesNothing(func() {
		w.dormer(2, deleteShop).failsWith("holds the load balancer", "Run this where the cluster answers")
	})
	w.dormer(0, deleteShop+through)
	equal(w, "the account", w.AWS.Inventory(), before)
}

func TestEKSNewInTheUsersSubnets(t *testing.T) {
	w, ctx := startEmptyAccount(t), t.Context()
	// The default VPC's subnets are public.
	subnets := try(w.ec2().DescribeSubnets(ctx, &ec2.DescribeSubnetsInput{})).ok(w).Subnets[:2]
	vpc := subnets[0].VpcId
	gateway := try(w.ec2().CreateInternetGateway(ctx, &ec2.CreateInternetGatewayInput{})).ok(w).InternetGateway.InternetGatewayId
	try(w.ec2().AttachInternetGateway(ctx, &ec2.AttachInternetGatewayInput{VpcId: vpc, InternetGatewayId: gateway})).ok(w)
	table := try(w.ec2().DescribeRouteTables(ctx, &ec2.DescribeRouteTablesInput{Filters: []ec2types.Filter{{Name: new("vpc-id"), Values: []string{*vpc}}}})).ok(w).RouteTables[0]
	try(w.ec2().CreateRoute(ctx, &ec2.CreateRouteInput{RouteTableId: table.RouteTableId, DestinationCidrBlock: new("0.0.0.0/0"), GatewayId: gateway})).ok(w)
	bastion := *try(w.ec2().CreateSecurityGroup(ctx, &ec2.CreateSecurityGroupInput{GroupName: new("bastion"), Description: new("theirs"), VpcId: vpc})).ok(w).GroupId
	before := w.AWS.Inventory()

	own := "cluster: shop, linuxPools: [{name: system, size: 1}], new: {subnets: [" + *subnets[0].SubnetId + ", " + *subnets[1].SubnetId + "], apiFrom: ["
	w.pool("size: 1", own+"sg-01234567]}")
	w.refuses("has no security group sg-01234567")
	w.pool("size: 1, group: self-managed", own+bastion+"]}")
	w.dormer(0, "plan").omits("cluster/vpc", "two Linux nodes")
	w.accept()
	w.dormer(0, deleteShop)
	equal(w, "the account", w.AWS.Inventory(), before)
}
