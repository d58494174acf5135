//go:build full

package journey

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/eks"

	"dormer.dev/dormer/lab/aws"
)

func TestEKSWithBothAuthModesNoAddonAndTheLegacyController(t *testing.T) {
	w := startEKS(t, aws.Options{AuthMode: aws.APIAndConfigMap, NoAddon: true, LegacyController: true})
	w.pool("size: 1, group: self-managed, instanceTypes: [m5.large, m5.xlarge], spot: true", "prefixDelegation: true")
	w.dormer(0, "plan").says("110 pods on each m5.large", "- Deployment kube-system/vpc-resource-controller")
	roles := w.kubectl("", mapRoles)
	w.fromApplyToRemove(func() {
		equal(w, "aws-auth", w.kubectl("", mapRoles), roles)
		equal(w, "webhooks", w.kubectl("", "get mutatingwebhookconfigurations -o jsonpath={.items[*].metadata.name}"),
			"vpc-resource-mutating-webhook")
		equal(w, "Deployments", w.kubectl("", "get deployments -A -o jsonpath={.items[*].metadata.name}"), "coredns")
		w.dormer(0, "status").says("0/110")
		w.dormer(0, "remove --all --dry-run").says("restore/eks/configmap/").omits("data.enable-windows-ipam of ConfigMap")
	})
}

func TestEKSManagedElsewhere(t *testing.T) {
	w := startEKS(t, aws.Options{AuthMode: aws.ConfigMap})
	w.pool("size: 1, group: self-managed", "managedElsewhere: [addon, clusterRole, awsAuth, securityGroups]")
	w.refuses(`resource "aws_eks_addon"`, `enableWindowsIpam = "true"`,
		`resource "aws_iam_role_policy_attachment"`, `"eks:kube-proxy-windows"]`,
		`resource "aws_vpc_security_group_ingress_rule"`, w.AWS.VPC.LinuxGroup)

	// What the printed Terraform would do.
	_, arn, _ := strings.Cut(w.dormer(2, "plan").stderr.String(), "rolearn  = ")
	arn, _, _ = strings.Cut(arn, "\n")
	roles := w.kubectl("", mapRoles) + "- {rolearn: " + arn +
		", username: 'system:node:{{EC2PrivateDNSName}}', groups: [system:bootstrappers, system:nodes, eks:kube-proxy-windows]}\n"
	w.kubectl(fmt.Sprintf("data: {mapRoles: %q}", roles), "-n kube-system patch configmap aws-auth --patch-file /dev/stdin")
	w.attach("lab-cluster", "AmazonEKSVPCResourceController")
	w.admit(w.AWS.VPC.LinuxGroup, w.AWS.VPC.ClusterGroup)
	try(w.eks().UpdateAddon(t.Context(), &eks.UpdateAddonInput{
		ClusterName: &w.AWS.ClusterName, AddonName: new("vpc-cni"), ConfigurationValues: new(`enableWindowsIpam: "true"`),
	})).ok(w)
	w.awaitOutput(windowsIPAM, "true")

	equal(w, "steps", w.steps(""),
		[]string{"runtimeclass/windows-2022 adds", "security-group/win adds", "role/win adds", "group/win adds", "verify adds"})
	w.fromApplyToRemove(func() {})
	equal(w, "aws-auth", w.kubectl("", mapRoles), roles)
}

func TestEKSNeedsCredentialsAndTheRightCluster(t *testing.T) {
	w := startEKS(t, aws.Options{})

	// A kubeconfig that does not say which cluster it is for.
	kubeconfig := string(try(os.ReadFile(w.kubeconfig)).ok(w))
	w.write("plain", strings.ReplaceAll(kubeconfig, w.AWS.ARN, "mine"))
	unnamed := *w
	unnamed.kubeconfig = filepath.Join(w.home, "plain")
	unnamed.dormer(0, "plan").says("group/win")

	otherServer := newTripwire(w)
	otherServer.hides = "/kube-root-ca.crt"
	otherServer.refuses("is not the cluster at")

	w.env = slices.DeleteFunc(w.env, func(variable string) bool { return strings.Contains(variable, "_KEY") })
	w.refuses("there are no AWS credentials")
	w.dormer(0, "check --fail-on never --full").says("here are no AWS credentials", "eks-security-groups")
}

func TestEKSPrivate(t *testing.T) {
	w := startEKS(t, aws.Options{Private: true})
	w.kubeconfig = filepath.Join(w.home, "none")
	jump := w.AWS.JumpHost()
	reach := func(pool, way string) {
		w.configure("eks: {size: 1, "+pool+"}", "eks: {cluster: lab, "+way+"}\nssh: {configFile: "+jump.ConfigFile+"}")
	}
	reach("", "")
	w.refuses("The endpoint of lab is private", "--jump-host", w.AWS.VPC.ClusterGroup)
	reach("", "jumpHost: nobody@"+jump.Address)
	w.refuses("jump host")
	reach("", "proxy: '"+w.AWS.Proxy()+"'")
	w.refuses("com.amazonaws.eu-west-1.ec2, com.amazonaws.eu-west-1.ecr.dkr, com.amazonaws.eu-west-1.sts", "eks.endpoints to create")
	w.dormer(0, "check --fail-on never").says("eks-missing-endpoints")

	before := w.AWS.Inventory()
	reach("ssm: true", "endpoints: create, jumpHost: "+jump.Name)
	w.dormer(0, "apply --yes").says("not tried", "was not verified", "servercore:ltsc2022")
	equal(w, "endpoints", len(w.inventoryOf("vpc-endpoint")), 8)
	w.changesNothing(func() { w.dormer(0, "apply --yes") })
	w.dormer(0, "check --fail-on warning")
	w.dormer(0, "verify --linux-image "+aws.ECR+"/agnhost:2.56").says("checks pass").omits("not tried")
	w.kubectl(string(try(os.ReadFile("../../examples/servercore.yaml")).ok(w)), "apply -f -")
	w.awaitRollout("servercore")

	w.must(w.AWS.EnterVPC())
	reach("ssm: true", "")
	w.changesNothing(func() { w.dormer(2, removeAll).failsWith("Deployment default/servercore", "--force") })
	w.dormer(0, removeAll+" --force")
	equal(w, "the account", w.AWS.Inventory(), before)
}
