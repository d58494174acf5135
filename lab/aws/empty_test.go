//go:build full

package aws_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"k8s.io/client-go/rest"

	"dormer.dev/dormer/lab/aws"
	"dormer.dev/dormer/lab/tools"
)

func TestEmpty(t *testing.T) {
	w := start(t, tools.Newest, aws.Options{Empty: true, Region: "us-west-2"})
	w.cluster = new("fresh")
	before, ctx := w.AWS.Inventory(), w.ctx
	const violation = "DependencyViolation"

	vpc := try(w.ec2.CreateVpc(ctx, &ec2.CreateVpcInput{CidrBlock: new("192.168.0.0/16"), TagSpecifications: tagged("vpc", "owner", "test")})).
		ok(w).Vpc.VpcId
	var subnets []string
	for i, zone := range []string{"a", "b", "a"} {
		subnets = append(subnets, *try(w.ec2.CreateSubnet(ctx, &ec2.CreateSubnetInput{
			VpcId: vpc, AvailabilityZone: new("us-west-2" + zone),
			CidrBlock: new(fmt.Sprintf("192.168.%d.0/19", 32*i)), TagSpecifications: tagged("subnet", "owner", "test"),
		})).ok(w).Subnet.SubnetId)
	}
	private, public := subnets[:2], &subnets[2]
	gateway := try(w.ec2.CreateInternetGateway(ctx,
		&ec2.CreateInternetGatewayInput{TagSpecifications: tagged("internet-gateway", "owner", "test")})).ok(w).InternetGateway.InternetGatewayId
	address := try(w.ec2.AllocateAddress(ctx,
		&ec2.AllocateAddressInput{Domain: "vpc", TagSpecifications: tagged("elastic-ip", "owner", "test")})).ok(w).AllocationId
	table := func(subnets ...string) *string {
		id := try(w.ec2.CreateRouteTable(ctx, &ec2.CreateRouteTableInput{VpcId: vpc, TagSpecifications: tagged("route-table", "owner", "test")})).
			ok(w).RouteTable.RouteTableId
		for _, subnet := range subnets {
			try(w.ec2.AssociateRouteTable(ctx, &ec2.AssociateRouteTableInput{RouteTableId: id, SubnetId: &subnet})).ok(w)
		}
		return id
	}
	privateTable, publicTable := table(private...), table(*public)
	nats := func() []ec2types.NatGateway {
		return try(w.ec2.DescribeNatGateways(ctx, &ec2.DescribeNatGatewaysInput{Filter: ours})).ok(w).NatGateways
	}
	var nat *string

	w.part("a NAT gateway needs an internet gateway", func(w *world) {
		out := &ec2.CreateRouteInput{RouteTableId: publicTable, DestinationCidrBlock: new("0.0.0.0/0"), GatewayId: gateway}
		try(w.ec2.CreateRoute(ctx, out)).fails(w, "InvalidParameterValue")
		early := try(w.ec2.CreateNatGateway(ctx, &ec2.CreateNatGatewayInput{SubnetId: public, AllocationId: address})).ok(w).NatGateway
		w.equal(string(early.State), "pending")
		w.await("failed", func() any {
			return try(w.ec2.DescribeNatGateways(ctx, &ec2.DescribeNatGatewaysInput{NatGatewayIds: []string{*early.NatGatewayId}})).
				ok(w).NatGateways[0].State
		})
		try(w.ec2.AttachInternetGateway(ctx, &ec2.AttachInternetGatewayInput{VpcId: vpc, InternetGatewayId: gateway})).ok(w)
		try(w.ec2.CreateRoute(ctx, out)).ok(w)
		nat = try(w.ec2.CreateNatGateway(ctx, &ec2.CreateNatGatewayInput{
			SubnetId: public, AllocationId: address, TagSpecifications: tagged("natgateway", "owner", "test"),
		})).ok(w).NatGateway.NatGatewayId
		w.equal([]int{
			len(try(w.ec2.DescribeVpcs(ctx, &ec2.DescribeVpcsInput{Filters: ours})).ok(w).Vpcs),
			len(try(w.ec2.DescribeSubnets(ctx, &ec2.DescribeSubnetsInput{Filters: ours})).ok(w).Subnets),
			len(try(w.ec2.DescribeRouteTables(ctx, &ec2.DescribeRouteTablesInput{Filters: ours})).ok(w).RouteTables),
			len(try(w.ec2.DescribeInternetGateways(ctx, &ec2.DescribeInternetGatewaysInput{Filters: ours})).ok(w).InternetGateways),
			len(try(w.ec2.DescribeAddresses(ctx, &ec2.DescribeAddressesInput{Filters: ours})).ok(w).Addresses), len(nats()),
		}, []int{1, 3, 2, 1, 1, 1})
	})

	describe := func() result[*eks.DescribeClusterOutput] {
		return try(w.eks.DescribeCluster(ctx, &eks.DescribeClusterInput{Name: w.cluster}))
	}
	w.part("CreateCluster rejects invalid requests", func(w *world) {
		role := try(w.iam.CreateRole(ctx, &iam.CreateRoleInput{RoleName: new("cluster"), AssumeRolePolicyDocument: new(
			`{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"sts:AssumeRole","Principal":{"Service":"eks.amazonaws.com"}}]}`)})).
			ok(w).Role.Arn
		create := func(change func(*eks.CreateClusterInput)) result[*eks.CreateClusterOutput] {
			in := &eks.CreateClusterInput{
				Name: w.cluster, RoleArn: role, BootstrapSelfManagedAddons: new(false),
				AccessConfig:       &ekstypes.CreateAccessConfigRequest{AuthenticationMode: "API"},
				ResourcesVpcConfig: &ekstypes.VpcConfigRequest{SubnetIds: private, EndpointPrivateAccess: new(true), EndpointPublicAccess: new(false)},
			}
			change(in)
			return try(w.eks.CreateCluster(ctx, in))
		}
		refused := func(want string, change func(*eks.CreateClusterInput)) {
			w.t.Helper()
			if err := create(change).err; !strings.Contains(fmt.Sprint(err), want) {
				w.t.Fatalf("want %q, got %v", want, err)
			}
		}
		asItIs := func(*eks.CreateClusterInput) {}
		describe().fails(w, "ResourceNotFoundException")
		refused("AmazonEKSClusterPolicy", asItIs)
		w.attach("cluster", "AmazonEKSClusterPolicy")
		refused("enableDnsHostnames", asItIs)
		try(w.ec2.ModifyVpcAttribute(ctx,
			&ec2.ModifyVpcAttributeInput{VpcId: vpc, EnableDnsHostnames: &ec2types.AttributeBooleanValue{Value: new(true)}})).ok(w)
		refused("trusted entity", func(in *eks.CreateClusterInput) { in.RoleArn = w.role("linux") })
		refused("two different AZs", func(in *eks.CreateClusterInput) { in.ResourcesVpcConfig.SubnetIds = []string{private[0], *public} })
		refused("both be false", func(in *eks.CreateClusterInput) { in.ResourcesVpcConfig.EndpointPrivateAccess = nil })
		refused("unsupported Kubernetes version", func(in *eks.CreateClusterInput) { in.Version = new("1.20") })
		made := create(asItIs).ok(w).Cluster
		w.equal([]any{string(made.Status), made.Endpoint == nil, made.CertificateAuthority.Data == nil}, []any{"CREATING", true, true})
		refused("already exists", asItIs)
		w.await("ACTIVE", func() any { return describe().ok(w).Cluster.Status })
	})
	w.part("the bastion needs a rule", func(w *world) {
		config := rest.Config{BearerToken: w.token(*w.cluster), Proxy: http.ProxyURL(try(url.Parse(w.AWS.Proxy())).ok(w))}
		w.await("Bad Gateway", func() any { return w.reach(config) })
		try(w.ec2.AuthorizeSecurityGroupIngress(ctx,
			&ec2.AuthorizeSecurityGroupIngressInput{GroupId: &w.AWS.VPC.ClusterGroup, IpPermissions: []ec2types.IpPermission{
				{
					IpProtocol: new("tcp"), FromPort: new(int32(443)), ToPort: new(int32(443)), IpRanges: []ec2types.IpRange{{CidrIp: &w.AWS.BastionCIDR}},
				},
			}})).ok(w)
		w.await("<nil>", func() any { return w.reach(config) })
	})
	w.part("a Linux node needs a route, the add-ons and the CNI's policy", func(w *world) {
		addon := func(name string) {
			try(w.eks.CreateAddon(ctx, &eks.CreateAddonInput{ClusterName: w.cluster, AddonName: &name})).ok(w)
		}
		dns := func() any {
			return try(w.eks.DescribeAddon(ctx, &eks.DescribeAddonInput{ClusterName: w.cluster, AddonName: new("coredns")})).ok(w).Addon.Status
		}
		group := func(kind ekstypes.AMITypes, size string) result[*eks.CreateNodegroupOutput] {
			return w.nodegroup("linux", new("arn:aws:iam::123456789012:role/nodes/linux"), func(in *eks.CreateNodegroupInput) {
				in.AmiType = kind
				in.InstanceTypes = []string{size}
				in.Subnets = private
				in.Labels = map[string]string{"team": "a"}
			})
		}
		refusals := func() any { return w.AWS.JoinErrors() }
		addon("coredns")
		w.await("DEGRADED", dns)
		group("AL2_x86_64", "m5.large").fails(w, "InvalidParameterException")
		group("AL2023_ARM_64_STANDARD", "m5.large").fails(w, "InvalidParameterException")
		group("AL2023_ARM_64_STANDARD", "m6g.large").ok(w)
		w.await("no route out", refusals)
		try(w.ec2.CreateRoute(ctx, &ec2.CreateRouteInput{RouteTableId: privateTable, DestinationCidrBlock: new("0.0.0.0/0"), NatGatewayId: nat})).
			ok(w)
		w.await("lacks aws-node", refusals)
		addon("vpc-cni")
		addon("kube-proxy")
		w.await("AmazonEKS_CNI_Policy", refusals)
		w.attach("linux", "AmazonEKS_CNI_Policy")
		w.await("ACTIVE", dns)
		w.equal(strings.Count(w.kubectl("", "get nodes -o name -l team=a,kubernetes.io/arch=arm64"), "node/"), 1)
		try(w.eks.DeleteCluster(ctx, &eks.DeleteClusterInput{Name: w.cluster})).fails(w, "ResourceInUseException")
		w.AWS.SetFaults(aws.Faults{LeakInterface: true})
		w.deleteNodegroup("linux")
	})
	interfaces := func() any {
		var descriptions []string
		for _, i := range try(w.ec2.DescribeNetworkInterfaces(ctx,
			&ec2.DescribeNetworkInterfacesInput{Filters: []ec2types.Filter{{Name: new("vpc-id"), Values: []string{*vpc}}}})).
			ok(w).NetworkInterfaces {
			descriptions = append(descriptions, *i.Description)
		}
		return descriptions
	}
	w.part("a leaked interface can be deleted", func(w *world) {
		w.await("aws-K8S-i-", interfaces)
		_, line, _ := strings.Cut(w.added(before), "network-interface ")
		try(w.ec2.DeleteNetworkInterface(ctx, &ec2.DeleteNetworkInterfaceInput{NetworkInterfaceId: &strings.Fields(line)[0]})).ok(w)
	})
	w.part("a load balancer is deleted with its Service", func(w *world) {
		w.kubectl("", "create service loadbalancer web --tcp=80")
		w.await("ELB a", interfaces)
		w.await("k8s-elb-", func() any { return w.added(before) })
		w.kubectl("", "delete service web")
		w.equal(strings.Contains(fmt.Sprint(interfaces(), w.added(before)), "ELB a"), false)
	})
	w.part("nothing can be deleted while it is in use", func(w *world) {
		detach := &ec2.DetachInternetGatewayInput{VpcId: vpc, InternetGatewayId: gateway}
		try(w.ec2.DeleteSubnet(ctx, &ec2.DeleteSubnetInput{SubnetId: &private[0]})).fails(w, violation)
		try(w.ec2.DeleteSecurityGroup(ctx, &ec2.DeleteSecurityGroupInput{GroupId: &w.AWS.VPC.ClusterGroup})).fails(w, violation)
		w.equal(string(try(w.eks.DeleteCluster(ctx, &eks.DeleteClusterInput{Name: w.cluster})).ok(w).Cluster.Status), "DELETING")
		w.await("ResourceNotFoundException", func() any { return describe().err })

		try(w.ec2.DeleteSubnet(ctx, &ec2.DeleteSubnetInput{SubnetId: public})).fails(w, violation)
		try(w.ec2.DetachInternetGateway(ctx, detach)).fails(w, violation)
		try(w.ec2.ReleaseAddress(ctx, &ec2.ReleaseAddressInput{AllocationId: address})).fails(w, "InvalidIPAddress.InUse")
		try(w.ec2.DeleteNatGateway(ctx, &ec2.DeleteNatGatewayInput{NatGatewayId: nat})).ok(w)
		w.await("deleted", func() any { return nats()[0].State })
		try(w.ec2.ReleaseAddress(ctx, &ec2.ReleaseAddressInput{AllocationId: address})).fails(w, "InvalidNetworkInterfaceID.NotFound")
		try(w.ec2.ReleaseAddress(ctx, &ec2.ReleaseAddressInput{AllocationId: address})).ok(w)

		try(w.ec2.DeleteRouteTable(ctx, &ec2.DeleteRouteTableInput{RouteTableId: publicTable})).fails(w, violation)
		for _, id := range subnets {
			try(w.ec2.DeleteSubnet(ctx, &ec2.DeleteSubnetInput{SubnetId: &id})).ok(w)
		}
		for _, id := range []*string{privateTable, publicTable} {
			try(w.ec2.DeleteRouteTable(ctx, &ec2.DeleteRouteTableInput{RouteTableId: id})).ok(w)
		}
		try(w.ec2.DeleteVpc(ctx, &ec2.DeleteVpcInput{VpcId: vpc})).fails(w, violation)
		try(w.ec2.DetachInternetGateway(ctx, detach)).ok(w)
		try(w.ec2.DeleteInternetGateway(ctx, &ec2.DeleteInternetGatewayInput{InternetGatewayId: gateway})).ok(w)
		try(w.ec2.DeleteVpc(ctx, &ec2.DeleteVpcInput{VpcId: vpc})).ok(w)
		for line := range strings.Lines(w.added(before)) {
			if !strings.HasPrefix(line, "role") {
				w.t.Error("left behind:", line)
			}
		}
	})
}
