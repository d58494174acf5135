//go:build full

package journey

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"dormer.dev/dormer/lab/aws"
)

func TestEKSFromCreationToDeletion(t *testing.T) {
	w := startEmptyAccount(t)
	before := w.AWS.Inventory()
	w.part("an image that does not exist is found before anything is made", func(w *world) {
		w.configure("prePull: [registry.k8s.io/missing:1]", "eks: {cluster: shop, new: {}}")
		w.refuses("registry.k8s.io/missing:1", "does not exist")
	})

	w.pool("size: 1", "cluster: shop, tags: {team: a}, new: {zones: [eu-west-1a, eu-west-1b]}")
	w.part("it is killed at each writing call", func(w *world) {
		w.changesNothing(func() {
			w.dormer(0, "plan --out new.plan").says("gets two Linux nodes", "9 pods on each m5.large", "NAT gateway")
			equal(w, "steps", w.steps(""), []string{
				"cluster/vpc adds", "cluster/routes adds", "cluster/role adds", "cluster/control-plane adds", "cluster/addons adds",
				"cluster/kubeconfig adds", "cluster/linux adds", "cluster/dns adds", "cluster/windows adds",
			})
		})
		killed := w.killEach("apply --yes --until cluster/dns", "")
		w.t.Log(len(killed), killed)
		equal(w, "killed at the last write too", killed[len(killed)-1], "eks:TagResource")
		equal(w, "VPCs", len(w.inventoryOf("vpc")),
			len(slices.DeleteFunc(slices.Clone(before), func(line string) bool { return !strings.HasPrefix(line, "vpc ") }))+1)
		w.changesNothing(func() { w.dormer(2, "apply --yes --plan new.plan") })
	})
	w.part("the cluster works", func(w *world) {
		w.dormer(0, "apply --yes").says("checks pass").omits("eks/addon", "eks/cluster-role")
		equal(w, "Linux nodes", w.kubectl("", linuxNodePools), "linux linux")
		w.changesNothing(func() { w.dormer(0, "apply --yes").says("Nothing to do") })
		w.dormer(0, "check --fail-on warning")
		for _, part := range []string{
			"current-context: arn:aws:eks:eu-west-1:123456789012:cluster/shop", "get-token", "name: other", w.AWS.Endpoint,
		} {
			equal(w, "the kubeconfig holds "+part, strings.Contains(w.read("kubeconfig"), part), true)
		}
	})
	w.part("Linux pools come and go, and CoreDNS always has a node", func(w *world) {
		w.changesNothing(func() { w.dormer(2, "remove --pool linux --yes").failsWith("No Linux node would be left") })
		w.pool("size: 1",
			"cluster: shop, tags: {team: a}, new: {}, linuxPools: [{name: arm, size: 1, instanceTypes: [m6g.large], publicSubnets: true}]")
		w.dormer(0, applyQuickly).says("Pool linux is not in the file")
		w.dormer(0, "remove --pool linux --yes")
		w.dormer(0, "remove --all --dry-run").says("Pool arm stays", "delete/role/win").omits("delete/role/arm")
		equal(w, "Linux nodes", w.kubectl("", linuxNodePools), "arm")
	})
	w.part("it is deleted with its load balancer, and dormer lists what remains", func(w *world) {
		w.kubectl("", "create service loadbalancer web --tcp=80")
		w.kubectl("{apiVersion: v1, kind: PersistentVolume, metadata: {name: data}, spec: {capacity: {storage: "+
			"1Gi}, accessModes: [ReadWriteOnce], csi: {driver: ebs.csi.aws.com, volumeHandle: vol-0123}}}", "create -f -")
		w.awaitOutput("get service web -o jsonpath={.status.loadBalancer.ingress[0].ip}", "127.0.3.2")
		w.changesNothing(func() {
			w.dormer(2, "remove --delete-cluster shp --yes").failsWith("the configuration is for shop")
			w.dormer(2, deleteShop+" --context other").failsWith("in place of --context")
			w.AWS.SetFaults(aws.Faults{FargateProfile: true})
			w.dormer(2, deleteShop).failsWith("did not create the Fargate profile")
			w.AWS.SetFaults(aws.Faults{})
			w.dormer(0, "remove --delete-cluster shop --dry-run").says("Service default/web", "vol-0123")
		})
		theirs := try(w.ec2().CreateSecurityGroup(w.t.Context(),
			&ec2.CreateSecurityGroupInput{GroupName: new("database"), Description: new("theirs"), VpcId: &w.AWS.VPC.ID})).ok(w).GroupId
		w.AWS.SetFaults(aws.Faults{LeakInterface: true})
		w.must(os.Remove(filepath.Join(w.home, "dormer.yaml")))
		w.changesNothing(func() { w.dormer(2, deleteShop+" --region eu-west-1").failsWith(*theirs + " (database)") })
		try(w.ec2().DeleteSecurityGroup(w.t.Context(), &ec2.DeleteSecurityGroupInput{GroupId: theirs})).ok(w)
		killed := w.killEach(deleteShop+" --region eu-west-1", "")
		w.t.Log(len(killed), killed)
		equal(w, "the account", w.AWS.Inventory(), before)
		equal(w, "the kubeconfig names the cluster", strings.Contains(w.read("kubeconfig"), "shop"), false)
	})
}

func TestEKSNewAndPrivate(t *testing.T) {
	w := startEmptyAccount(t)
	before, jump := w.AWS.Inventory(), w.AWS.JumpHost()
	w.AWS.SetFaults(aws.Faults{OneItemPages: true, IAMDelay: 2})
	w.configure("eks: {size: 1}",
		"eks: {cluster: shop, new: {private: true, apiFrom: ["+w.AWS.BastionCIDR+"]}}\nssh: {configFile: "+jump.ConfigFile+"}")
	w.dormer(0, "plan --out new.plan").says("without internet access", "VPC endpoint com.amazonaws.eu-west-1.ecr.dkr").omits("NAT")
	w.dormer(2, "apply --yes --plan new.plan").failsWith("the cluster is ready except for its Windows nodes", "--jump-host")
	equal(w, "ways out", slices.Concat(w.inventoryOf("internet-gateway"), w.inventoryOf("nat-gateway")), nil)
	equal(w, "endpoints", len(w.inventoryOf("vpc-endpoint")), 5)

	through := " --jump-host " + jump.Name
	w.dormer(0, "apply --yes"+through).says("servercore:ltsc2022").omits("cluster/")
	w.dormer(0, "verify --linux-image "+aws.ECR+"/agnhost:2.56"+through).says("checks pass").omits("not tried")
	w.dormer(0, "remove --all --dry-run"+through).says("its Linux pools need them").omits("delete/endpoints")

	w.kubectl("", "create service loadbalancer web --tcp=80")
	w.awaitOutput("get service web -o jsonpath={.status.loadBalancer.ingress[0].ip}", "127.0.3.2")
	w.changesNothing(func() {
		w.dormer(2, deleteShop).failsWith("contains the load balancer", "Run this where the cluster answers")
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
	table := try(w.ec2().DescribeRouteTables(ctx,
		&ec2.DescribeRouteTablesInput{Filters: []ec2types.Filter{{Name: new("vpc-id"), Values: []string{*vpc}}}})).ok(w).RouteTables[0]
	try(w.ec2().CreateRoute(ctx,
		&ec2.CreateRouteInput{RouteTableId: table.RouteTableId, DestinationCidrBlock: new("0.0.0.0/0"), GatewayId: gateway})).ok(w)
	bastion := *try(w.ec2().CreateSecurityGroup(ctx,
		&ec2.CreateSecurityGroupInput{GroupName: new("bastion"), Description: new("theirs"), VpcId: vpc})).ok(w).GroupId
	before := w.AWS.Inventory()

	own := "cluster: shop, linuxPools: [{name: system, size: 1}], new: {subnets: [" +
		*subnets[0].SubnetId + ", " + *subnets[1].SubnetId + "], apiFrom: ["
	w.pool("size: 1", own+"sg-01234567]}")
	w.refuses("has no security group sg-01234567")
	w.pool("size: 1, group: self-managed", own+bastion+"]}")
	w.dormer(0, "plan").omits("cluster/vpc", "two Linux nodes")
	w.accept()
	w.AWS.AddBalancer("of-a-gateway", map[string]string{"elbv2.k8s.aws/cluster": "shop"})
	w.AWS.AddBalancer("another", map[string]string{"elbv2.k8s.aws/cluster": "other"})
	w.AWS.SetFaults(aws.Faults{OneItemPages: true})
	w.changesNothing(func() { w.dormer(2, deleteShop).failsWith("the load balancer of-a-gateway, for which") })
	w.AWS.SetFaults(aws.Faults{})
	w.AWS.DeleteBalancer("of-a-gateway")
	w.dormer(0, deleteShop)
	equal(w, "the account", w.AWS.Inventory(), before)
}
