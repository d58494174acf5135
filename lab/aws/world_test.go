//go:build full

package aws_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/smithy-go"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/aws"
	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/tools"
)

const (
	privateAddress = "vpc.amazonaws.com/PrivateIPv4Address"
	serverCore     = "mcr.microsoft.com/windows/servercore:ltsc2022"
	bootstrap      = `& "$env:ProgramFiles\Amazon\EKS\Start-EKSBootstrap.ps1"`
)

// world is a lab and AWS clients that use dormer's key. The clients never retry.
type world struct {
	*lab.Lab
	t       *testing.T
	ctx     context.Context
	cluster *string
	config  sdk.Config
	ec2     *ec2.Client
	eks     *eks.Client
	iam     *iam.Client
	ssm     *ssm.Client
	scaling *autoscaling.Client
}

func start(t *testing.T, release string, options aws.Options) *world {
	t.Helper()
	if testing.Short() {
		t.Skip("needs the lab")
	}
	t.Parallel()
	l, err := lab.Start(t.Context(), lab.Options{Release: release, EKS: &options})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := l.Close(); err != nil {
			t.Error(err)
		}
	})
	env := map[string]string{}
	for _, variable := range l.AWS.Env() {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	config := l.AWS.Config()
	config.Credentials = credentials.NewStaticCredentialsProvider(env["AWS_ACCESS_KEY_ID"], env["AWS_SECRET_ACCESS_KEY"], "")
	config.RetryMaxAttempts = 1
	return &world{
		Lab: l, t: t, ctx: t.Context(), cluster: &l.AWS.ClusterName, config: config,
		ec2: ec2.NewFromConfig(config), eks: eks.NewFromConfig(config),
		iam: iam.NewFromConfig(config), ssm: ssm.NewFromConfig(config), scaling: autoscaling.NewFromConfig(config),
	}
}

// part runs a subtest that later ones build on.
func (w *world) part(name string, test func(*world)) {
	w.t.Helper()
	if !w.t.Run(name, func(t *testing.T) {
		part := *w
		part.t = t
		test(&part)
	}) {
		w.t.FailNow()
	}
}

// result wraps a call's value and error, so that a test can check them in one expression.
type result[T any] struct {
	value T
	err   error
}

func try[T any](value T, err error) result[T] { return result[T]{value, err} }

func (r result[T]) ok(w *world) T {
	w.t.Helper()
	w.must(r.err)
	return r.value
}

func (r result[T]) fails(w *world, code string) {
	w.t.Helper()
	if refusal, ok := errors.AsType[smithy.APIError](r.err); !ok || refusal.ErrorCode() != code {
		w.t.Fatalf("want %s, got %v", code, r.err)
	}
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) equal(got, want any) {
	w.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		w.t.Fatalf("-want +got:\n%s", diff)
	}
}

// waitLimit is generous, because only a failing test reaches it.
const waitLimit = 5 * time.Minute

// await waits until the printed result of look contains want.
func (w *world) await(want string, look func() any) {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(w.ctx, waitLimit)
	defer cancel()
	for got := fmt.Sprint(look()); !strings.Contains(got, want); got = fmt.Sprint(look()) {
		if tools.Sleep(ctx, 150*time.Millisecond) != nil {
			w.t.Fatalf("want %q in %q; join errors: %v", want, got, w.AWS.JoinErrors())
		}
	}
}

func (w *world) awaitJoinError(id, want string) {
	w.t.Helper()
	w.await(want, func() any { return w.AWS.JoinErrors()[id] })
}

func (w *world) kubectl(input, line string) string {
	w.t.Helper()
	return try(w.Kubectl(w.ctx, input, strings.Fields(line)...)).ok(w)
}

func (w *world) windowsNodes() []corev1.Node {
	w.t.Helper()
	return try(w.Client.CoreV1().Nodes().List(w.ctx, metav1.ListOptions{LabelSelector: "kubernetes.io/os=windows"})).ok(w).Items
}

func (w *world) awaitNodes(count int) []corev1.Node {
	w.t.Helper()
	w.await(fmt.Sprint([]int{count}), func() any { return []int{len(w.windowsNodes())} })
	return w.windowsNodes()
}

func (w *world) awaitAddresses(count string) {
	w.t.Helper()
	w.await("["+count+"]", func() any { return []any{w.windowsNodes()[0].Status.Allocatable.Name(privateAddress, "")} })
}

func (w *world) attach(role, policy string) {
	w.t.Helper()
	try(w.iam.AttachRolePolicy(w.ctx, &iam.AttachRolePolicyInput{RoleName: &role, PolicyArn: new("arn:aws:iam::aws:policy/" + policy)})).ok(w)
}

// role makes a node role, and returns its ARN.
func (w *world) role(name string) *string {
	w.t.Helper()
	role := try(w.iam.CreateRole(w.ctx, &iam.CreateRoleInput{RoleName: &name, Path: new("/nodes/"), AssumeRolePolicyDocument: new(
		`{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"sts:AssumeRole","Principal":{"Service":"ec2.amazonaws.com"}}]}`)})).
		ok(w)
	w.attach(name, "AmazonEKSWorkerNodePolicy")
	w.attach(name, "AmazonEC2ContainerRegistryPullOnly")
	return role.Role.Arn
}

func (w *world) profile(role string) {
	w.t.Helper()
	try(w.iam.CreateInstanceProfile(w.ctx, &iam.CreateInstanceProfileInput{InstanceProfileName: &role})).ok(w)
	try(w.iam.AddRoleToInstanceProfile(w.ctx, &iam.AddRoleToInstanceProfileInput{InstanceProfileName: &role, RoleName: &role})).ok(w)
}

func (w *world) entry(role *string, kind string) result[*eks.CreateAccessEntryOutput] {
	return try(w.eks.CreateAccessEntry(w.ctx,
		&eks.CreateAccessEntryInput{ClusterName: w.cluster, PrincipalArn: role, Type: &kind, Tags: map[string]string{"owner": "test"}}))
}

func (w *world) parameter(name string) result[*ssm.GetParameterOutput] {
	return try(w.ssm.GetParameter(w.ctx, &ssm.GetParameterInput{Name: new("/aws/service/ami-windows-latest/Windows_Server-" + name)}))
}

func (w *world) stockAMI() *string {
	w.t.Helper()
	return w.parameter("2022-English-Core-EKS_Optimized-" + w.Release + "/image_id").ok(w).Parameter.Value
}

func userData(script string) *string {
	return new(base64.StdEncoding.EncodeToString([]byte("<powershell>\n" + script + "\n</powershell>")))
}

// join returns the call of the bootstrap script, without the Service CIDR.
func (w *world) join() string {
	return fmt.Sprintf("%s -EKSClusterName %s -APIServerEndpoint %s -Base64ClusterCA '%s'",
		bootstrap, *w.cluster, w.AWS.Endpoint, base64.StdEncoding.EncodeToString(w.CACert))
}

const serviceCIDRFlag = " -ServiceCIDR " + controlplane.ServiceCIDR

func tagged(kind ec2types.ResourceType, key, value string) []ec2types.TagSpecification {
	return []ec2types.TagSpecification{{ResourceType: kind, Tags: []ec2types.Tag{{Key: &key, Value: &value}}}}
}

var ours = []ec2types.Filter{{Name: new("tag:owner"), Values: []string{"test"}}}

func (w *world) template(name string, data ec2types.RequestLaunchTemplateData) *string {
	w.t.Helper()
	return try(w.ec2.CreateLaunchTemplate(w.ctx, &ec2.CreateLaunchTemplateInput{
		LaunchTemplateName: &name, LaunchTemplateData: &data, TagSpecifications: tagged("launch-template", "owner", "test"),
	})).ok(w).LaunchTemplate.LaunchTemplateId
}

func (w *world) securityGroup(name string) *string {
	w.t.Helper()
	return try(w.ec2.CreateSecurityGroup(w.ctx, &ec2.CreateSecurityGroupInput{
		GroupName: &name, Description: &name, VpcId: &w.AWS.VPC.ID, TagSpecifications: tagged("security-group", "owner", "test"),
	})).ok(w).GroupId
}

// admit opens a group to all traffic from another, and returns the rule's id.
func (w *world) admit(group, from string) string {
	w.t.Helper()
	return *try(w.ec2.AuthorizeSecurityGroupIngress(w.ctx, &ec2.AuthorizeSecurityGroupIngressInput{
		GroupId: &group, TagSpecifications: tagged("security-group-rule", "owner", "test"),
		IpPermissions: []ec2types.IpPermission{
			{IpProtocol: new("-1"), UserIdGroupPairs: []ec2types.UserIdGroupPair{{GroupId: &from, Description: new("nodes")}}},
		},
	})).ok(w).SecurityGroupRules[0].SecurityGroupRuleId
}

// launch starts an instance by hand, with the profile "win".
func (w *world) launch(data *string, tag string, groups ...string) string {
	w.t.Helper()
	return *try(w.ec2.RunInstances(w.ctx, &ec2.RunInstancesInput{
		MinCount: new(int32(1)), MaxCount: new(int32(1)), ImageId: w.stockAMI(),
		InstanceType: "t3.medium", UserData: data, SubnetId: &w.AWS.VPC.PrivateSubnets[0],
		SecurityGroupIds: groups, IamInstanceProfile: &ec2types.IamInstanceProfileSpecification{Name: new("win")},
		TagSpecifications: tagged("instance", "kubernetes.io/cluster/"+*w.cluster, tag),
	})).ok(w).Instances[0].InstanceId
}

func (w *world) terminate(id string) {
	w.t.Helper()
	try(w.ec2.TerminateInstances(w.ctx, &ec2.TerminateInstancesInput{InstanceIds: []string{id}})).ok(w)
}

func (w *world) nodegroup(name string, role *string, change func(*eks.CreateNodegroupInput)) result[*eks.CreateNodegroupOutput] {
	in := &eks.CreateNodegroupInput{
		ClusterName: w.cluster, NodegroupName: &name, NodeRole: role, Subnets: w.AWS.VPC.PrivateSubnets, AmiType: "WINDOWS_CORE_2022_x86_64",
		ScalingConfig: &ekstypes.NodegroupScalingConfig{MinSize: new(int32(0)), MaxSize: new(int32(3)), DesiredSize: new(int32(1))},
	}
	if change != nil {
		change(in)
	}
	return try(w.eks.CreateNodegroup(w.ctx, in))
}

func (w *world) describeNodegroup(name string) result[*eks.DescribeNodegroupOutput] {
	return try(w.eks.DescribeNodegroup(w.ctx, &eks.DescribeNodegroupInput{ClusterName: w.cluster, NodegroupName: &name}))
}

func (w *world) awaitStatus(name string, status aws.Status) *ekstypes.Nodegroup {
	w.t.Helper()
	w.await(string(status), func() any { return w.describeNodegroup(name).ok(w).Nodegroup.Status })
	return w.describeNodegroup(name).ok(w).Nodegroup
}

func (w *world) deleteNodegroup(name string) {
	w.t.Helper()
	try(w.eks.DeleteNodegroup(w.ctx, &eks.DeleteNodegroupInput{ClusterName: w.cluster, NodegroupName: &name})).ok(w)
	w.await("ResourceNotFoundException", func() any { return w.describeNodegroup(name).err })
}

// pod starts a Windows pod. placement is the part of its spec that decides where it runs.
func (w *world) pod(name, image, args, placement string) {
	w.t.Helper()
	w.kubectl(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s},
	 spec: {restartPolicy: Never, tolerations: [{operator: Exists}], %s,
		containers: [{name: main, image: "%s", args: [%s]}]}}`, name, placement, image, args), "create -f -")
}

const onWindows = "nodeSelector: {kubernetes.io/os: windows}"

func (w *world) awaitPod(name, want string) {
	w.t.Helper()
	w.await(want, func() any {
		return try(w.Client.CoreV1().Pods("default").Get(w.ctx, name, metav1.GetOptions{})).ok(w).Status
	})
}

func (w *world) awaitEvent(want string) {
	w.t.Helper()
	w.await(want, func() any {
		return try(w.Client.CoreV1().Events("default").List(w.ctx, metav1.ListOptions{})).ok(w).Items
	})
}

// lookUp runs a Windows pod that uses DNS and a Service, and waits until the pod has the given phase.
func (w *world) lookUp(name string, want corev1.PodPhase) {
	w.t.Helper()
	w.pod(name, "registry.k8s.io/e2e-test-images/agnhost:2.56", `connect, "kube-dns.kube-system.svc.cluster.local:53"`, onWindows)
	w.awaitPod(name, string(want))
}

func (w *world) enableWindowsIPAM() {
	w.t.Helper()
	w.attach("lab-cluster", "AmazonEKSVPCResourceController")
	w.kubectl("", `-n kube-system patch configmap amazon-vpc-cni -p {"data":{"enable-windows-ipam":"true"}}`)
}

// added returns the lines of the inventory that an earlier one does not have.
func (w *world) added(before []string) string {
	return strings.Join(slices.DeleteFunc(w.AWS.Inventory(), func(line string) bool { return slices.Contains(before, line) }), "\n")
}
