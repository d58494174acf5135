package journey

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"

	"dormer.dev/dormer/lab/aws"
	"dormer.dev/dormer/lab/controlplane"
)

// fromApplyToRemove is the main job, with more to try while the nodes stand.
func (w *world) fromApplyToRemove(meanwhile func()) {
	w.t.Helper()
	before, objects := w.AWS.Inventory(), w.kubectl("", "-n kube-system get configmap amazon-vpc-cni -o jsonpath={.data}")
	w.dormer(0, "apply --yes").says("checks pass")
	w.changesNothing(func() { w.dormer(0, "apply --yes").says("Nothing to do") })
	w.wantAllowed(w.callsOf(func() { w.dormer(0, "check --fail-on warning").omits("only in AWS") }), documented("Check"))
	meanwhile()
	w.dormer(0, removeAll)
	equal(w, "the account", w.AWS.Inventory(), before)
	equal(w, "the VPC CNI's settings", w.kubectl("", "-n kube-system get configmap amazon-vpc-cni -o jsonpath={.data}"), objects)
	equal(w, "dormer's objects", w.kubectl("", "get runtimeclasses,configmaps,nodes -A -l app.kubernetes.io/managed-by=dormer -o name"), "")
	equal(w, "Windows nodes", len(w.windowsNodes()), 0)
	w.changesNothing(func() { w.dormer(0, removeAll).says("Nothing to do") })
}

func TestEKSByAccessEntry(t *testing.T) {
	w := startEKS(t, aws.Options{AuthMode: aws.API})
	w.addAgent("agent")
	w.must(os.Remove(filepath.Join(w.home, "dormer.yaml")))
	w.changesNothing(func() {
		w.dormer(2, "init --managed-elsewhere vpc").failsWith(`"vpc" is not allowed`)
		w.dormer(2, "init --host win-1").failsWith("use --size")
		w.dormer(0, "init --instance-type t3.medium").says("EKS lab in eu-west-1")
		t.Log(w.read("dormer.yaml"))
		w.as(controlplane.Reader).dormer(0, "plan").says("5 pods on each t3.medium", "may restart aws-node")
		equal(w, "steps", w.steps(""), []string{
			"pin/kube-system/agent restarts", "runtimeclass/windows-2022 adds", "eks/cluster-role adds", "eks/addon restarts", "security-group/win adds",
			"role/win adds", "access/win adds", "group/win adds", "verify/first adds", "scale/win adds", "verify adds",
		})
	})
	w.fromApplyToRemove(func() {
		writes := writing(w.AWS.Calls())
		equal(w, "the entry comes before the group", slices.Index(writes, "eks:CreateAccessEntry") < slices.Index(writes, "eks:CreateNodegroup"), true)
		equal(w, "the add-on's values", w.stock("addon"), []string{"vpc-cni " + strings.TrimSuffix(aws.UserValues, "}") + `,"enableWindowsIpam":"true"}`})
		for _, conflicts := range []string{"NONE", "OVERWRITE"} {
			w.must(w.AWS.UpdateAddon(conflicts))
			equal(w, "Windows addresses after an update with "+conflicts, w.kubectl("", windowsIPAM), "true")
		}
		equal(w, "DaemonSets", w.kubectl("", "get daemonsets -A -o jsonpath={.items[*].metadata.name}"), "agent aws-node kube-proxy")
		w.dormer(0, "status").says("2/2", "0/5")
	})
}

func TestEKSByBothWithNoAddonAndTheOldController(t *testing.T) {
	w := startEKS(t, aws.Options{AuthMode: aws.APIAndConfigMap, NoAddon: true, LegacyController: true})
	w.pool("size: 1, group: self-managed, instanceTypes: [m5.large, m5.xlarge], spot: true", "prefixDelegation: true")
	w.dormer(0, "plan").says("110 pods on each m5.large", "- Deployment kube-system/vpc-resource-controller")
	roles := w.kubectl("", mapRoles)
	w.fromApplyToRemove(func() {
		equal(w, "aws-auth", w.kubectl("", mapRoles), roles)
		equal(w, "webhooks", w.kubectl("", "get mutatingwebhookconfigurations -o jsonpath={.items[*].metadata.name}"), "vpc-resource-mutating-webhook")
		equal(w, "Deployments", w.kubectl("", "get deployments -A -o jsonpath={.items[*].metadata.name}"), "coredns")
		w.dormer(0, "status").says("0/110")
		w.dormer(0, "remove --all --dry-run").says("restore/eks/configmap/").omits("data.enable-windows-ipam of ConfigMap")
	})
}

func TestEKSByAWSAuth(t *testing.T) {
	w := startEKS(t, aws.Options{AuthMode: aws.ConfigMap})
	// A group with its own AMI is the hard one: EKS maps its role as Linux.
	w.pool("size: 1, ami: "+w.AWS.CustomAMI(2022), "")
	setRoles := func(text string) {
		w.kubectl(fmt.Sprintf("data: {mapRoles: %q}", text), "-n kube-system patch configmap aws-auth --patch-file /dev/stdin")
	}
	original := w.kubectl("", mapRoles)
	setRoles(original + "  rolearn: run-together\n")
	w.refuses("not a valid list of roles", "does not touch a map")

	original = "# Keep this.\n" + original
	setRoles(original)
	w.part("another writer comes first", func(w *world) {
		const theirs = "- {rolearn: 'arn:aws:iam::123456789012:role/ops', username: ops}\n"
		wire := newTripwire(w)
		wire.before = func(method, path string) {
			if method == "PATCH" && strings.HasSuffix(path, "/aws-auth") && !strings.HasSuffix(original, theirs) {
				original += theirs
				setRoles(original)
			}
		}
		wire.dormer(0, "apply --yes --until access/win")
		added, kept := strings.CutPrefix(w.kubectl("", mapRoles), original)
		equal(w, "their text stays, with one item after it", []bool{kept, strings.HasSuffix(original, theirs), strings.Count(added, "rolearn") == 1}, []bool{true, true, true})
		equal(w, "dormer manages a field", strings.Contains(w.kubectl("", "-n kube-system get configmap aws-auth --show-managed-fields -o yaml"), "manager: dormer"), false)
		w.dormer(0, removeAll)
		equal(w, "aws-auth", w.kubectl("", mapRoles), original)
	})
	w.fromApplyToRemove(func() {
		equal(w, "items for Windows", strings.Count(w.kubectl("", mapRoles), "eks:kube-proxy-windows"), 1)
	})
	roles := w.kubectl("", mapRoles)
	equal(w, "whose items are left", []bool{strings.Contains(roles, "role/ops"), strings.Contains(roles, "lab-linux-nodes"), strings.Contains(roles, "dormer")}, []bool{true, true, false})
}

func TestEKSManagedElsewhere(t *testing.T) {
	w := startEKS(t, aws.Options{AuthMode: aws.ConfigMap})
	w.pool("size: 1, group: self-managed", "managedElsewhere: [addon, clusterRole, awsAuth, securityGroups]")
	w.refuses(`resource "aws_eks_addon"`, `enableWindowsIpam = "true"`, `resource "aws_iam_role_policy_attachment"`, `"eks:kube-proxy-windows"]`,
		`resource "aws_vpc_security_group_ingress_rule"`, w.AWS.VPC.LinuxGroup)

	// What the printed Terraform would do.
	_, arn, _ := strings.Cut(w.dormer(2, "plan").stderr.String(), "rolearn  = ")
	arn, _, _ = strings.Cut(arn, "\n")
	roles := w.kubectl("", mapRoles) + "- {rolearn: " + arn + ", username: 'system:node:{{EC2PrivateDNSName}}', groups: [system:bootstrappers, system:nodes, eks:kube-proxy-windows]}\n"
	w.kubectl(fmt.Sprintf("data: {mapRoles: %q}", roles), "-n kube-system patch configmap aws-auth --patch-file /dev/stdin")
	w.attach("lab-cluster", "AmazonEKSVPCResourceController")
	w.admit(w.AWS.VPC.LinuxGroup, w.AWS.VPC.ClusterGroup)
	try(w.eks().UpdateAddon(t.Context(), &eks.UpdateAddonInput{ClusterName: &w.AWS.ClusterName, AddonName: new("vpc-cni"), ConfigurationValues: new(`enableWindowsIpam: "true"`)})).ok(w)
	w.awaitOutput(windowsIPAM, "true")

	equal(w, "steps", w.steps(""), []string{"runtimeclass/windows-2022 adds", "security-group/win adds", "role/win adds", "group/win adds", "verify adds"})
	w.fromApplyToRemove(func() {})
	equal(w, "aws-auth", w.kubectl("", mapRoles), roles)
}

func TestEKSRefusals(t *testing.T) {
	w := startEKS(t, aws.Options{})
	bare, linux, standard := w.addRole("bare"), "arn:aws:iam::123456789012:role/lab-linux-nodes", w.addRole("standard")
	w.attach("standard", nodePolicies...)
	try(w.eks().CreateAccessEntry(t.Context(), &eks.CreateAccessEntryInput{ClusterName: &w.AWS.ClusterName, PrincipalArn: &standard, Type: new("EC2_LINUX")})).ok(w)
	gone := w.AWS.CustomAMI(2022)
	w.AWS.MakePrivate(gone)
	for pool, why := range map[string]string{
		"instanceTypes: [m6g.large]":                                 "Windows does not run on m6g.large",
		"instanceTypes: [m5.larg]":                                   "has no instance type m5.larg",
		"subnets: [subnet-0123456789abcdef0]":                        "has no subnet subnet-0123456789abcdef0",
		"securityGroups: [sg-0123456789abcdef0]":                     "has no security group",
		"keyPair: nobody":                                            `no key pair "nobody"`,
		"ami: " + gone:                                               "private after four months",
		"ami: " + w.AWS.CustomAMI(2019) + ", volumeSize: 30":         "Pool win: ami-",
		"role: '" + bare + "'":                                       "lacks AmazonEKSWorkerNodePolicy",
		"role: '" + bare + "-not'":                                   "has no role",
		"role: '" + linux + "'":                                      "a role is mapped for one system only",
		"role: '" + standard + "'":                                   "access entry of type EC2_LINUX",
		"size: 9000":                                                 "too few for 9000 more nodes",
		"preBootstrapCommands: [" + strings.Repeat("x", 17000) + "]": "EC2 takes 16384",
	} {
		w.pool(pool, "")
		w.refuses(why)
	}
	w.write("dormer.yaml", "{apiVersion: dormer.dev/v1alpha1, kind: WindowsNodes, pools: [{name: a, windows: 2025, labels: {bare: ''}}, {name: b, windows: 2022, hosts: [win-1]}]}")
	w.refuses("from Kubernetes 1.35 on", "no label bare=", "no node joins over SSH")
	w.pool("", "cluster: other")
	w.refuses(`no EKS cluster "other" in eu-west-1`)

	w.pool("", "")
	w.kubectl("", "delete mutatingwebhookconfiguration vpc-resource-mutating-webhook")
	try(w.ec2().ModifyVpcAttribute(t.Context(), &ec2.ModifyVpcAttributeInput{VpcId: &w.AWS.VPC.ID, EnableDnsHostnames: &ec2types.AttributeBooleanValue{Value: new(false)}})).ok(w)
	w.refuses("vpc-resource-mutating-webhook does not exist", "--enable-dns-hostnames")

	w.env = slices.DeleteFunc(w.env, func(variable string) bool { return strings.Contains(variable, "_KEY") })
	w.refuses("there are no AWS credentials")
	w.dormer(0, "check --fail-on never --full").says("here are no AWS credentials", "eks-security-groups")
}

func TestEKSRefusesIPv6AndAnotherCluster(t *testing.T) {
	w := startEKS(t, aws.Options{IPv6: true})
	w.refuses("is an IPv6 cluster")

	// A kubeconfig that does not say which cluster it is for.
	kubeconfig := string(try(os.ReadFile(w.kubeconfig)).ok(w))
	w.write("plain", strings.ReplaceAll(kubeconfig, w.AWS.ARN, "mine"))
	w.kubeconfig = filepath.Join(w.home, "plain")
	w.refuses("is an IPv6 cluster")

	stranger := newTripwire(w)
	stranger.hides = "/kube-root-ca.crt"
	stranger.refuses("is not the cluster at")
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
	w.dormer(0, "apply --yes").says("not tried", "is not proved", "servercore:ltsc2022")
	equal(w, "endpoints", len(w.stock("vpc-endpoint")), 8)
	w.changesNothing(func() { w.dormer(0, "apply --yes") })
	w.dormer(0, "check --fail-on warning")
	w.dormer(0, "verify --linux-image "+aws.ECR+"/agnhost:2.56").says("checks pass").omits("not tried")
	w.kubectl(string(try(os.ReadFile("../../examples/servercore.yaml")).ok(w)), "apply -f -")
	w.awaitRollout("servercore")

	w.must(w.AWS.EnterVPC())
	reach("ssm: true", "")
	w.dormer(0, removeAll)
	equal(w, "the account", w.AWS.Inventory(), before)
}
