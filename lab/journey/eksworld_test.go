package journey

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/aws"
)

type statement struct {
	Sid       string
	Action    []string
	Condition struct {
		StringEquals struct {
			CreateAction []string `json:"ec2:CreateAction"`
		}
	}
}

// policyStatements reads the statements of the policies in docs/iam.
var policyStatements = sync.OnceValue(func() (all []statement) {
	for _, name := range []string{"read", "apply", "create"} {
		var policy struct{ Statement []statement }
		text, err := os.ReadFile("../../docs/iam/" + name + ".json")
		if err != nil || json.Unmarshal(text, &policy) != nil {
			panic("docs/iam/" + name + ".json cannot be read")
		}
		all = append(all, policy.Statement...)
	}
	return all
})

// documented lists the actions of the policies in docs/iam, or only those of some statements.
func documented(statements ...string) (actions []string) {
	for _, s := range policyStatements() {
		if len(statements) == 0 || slices.Contains(statements, s.Sid) {
			actions = append(actions, s.Action...)
		}
	}
	return actions
}

// mayTag reports whether docs/iam lets a call of EC2 tag what it creates.
func mayTag(action string) bool {
	return slices.ContainsFunc(policyStatements(), func(s statement) bool {
		return slices.Contains(s.Condition.StringEquals.CreateAction, strings.TrimPrefix(action, "ec2:"))
	})
}

// usedActions has every action that any journey needed.
var usedActions sync.Map

func (w *world) wantAllowed(calls []aws.Call, allowed []string) {
	w.t.Helper()
	for _, call := range calls {
		if slices.Contains(call.Implies, "ec2:CreateTags") && !mayTag(call.Action) {
			w.t.Errorf("%s sets tags, and no ec2:CreateAction in docs/iam lists it", call.Action)
		}
		for _, action := range append([]string{call.Action}, call.Implies...) {
			usedActions.Store(action, true)
			if !slices.Contains(allowed, action) {
				w.t.Errorf("%s needs %s, which docs/iam does not allow here", call.Action, action)
			}
		}
	}
}

// startEKS gives a test an EKS cluster. At the end, it checks that the documented policies allow every call.
func startEKS(t *testing.T, options aws.Options) *world {
	t.Helper()
	w := start(t, lab.Options{EKS: &options})
	w.env = w.AWS.Env()
	w.pool("size: 1", "")
	t.Cleanup(func() { w.wantAllowed(w.AWS.Calls(), documented()) })
	return w
}

// pool writes dormer.yaml, given the eks blocks of its one pool and of the file.
func (w *world) pool(own, cluster string) {
	w.t.Helper()
	w.configure("eks: {"+own+"}", "eks: {"+cluster+"}")
}

// got wraps a call's value and error, so that a test can check them in one expression.
type got[T any] struct {
	value T
	err   error
}

func try[T any](value T, err error) got[T] { return got[T]{value, err} }

func (g got[T]) ok(w *world) T {
	w.t.Helper()
	w.must(g.err)
	return g.value
}

func (w *world) ec2() *ec2.Client { return ec2.NewFromConfig(w.AWS.Config()) }

func (w *world) scaling() *autoscaling.Client { return autoscaling.NewFromConfig(w.AWS.Config()) }

// callsOf lists the calls that work makes.
func (w *world) callsOf(work func()) []aws.Call {
	before := len(w.AWS.Calls())
	work()
	return w.AWS.Calls()[before:]
}

func writing(calls []aws.Call) (actions []string) {
	for _, call := range calls {
		if call.Writes {
			actions = append(actions, call.Action)
		}
	}
	return actions
}

// changesNothing runs work, and fails if it wrote to the cluster or to AWS.
func (w *world) changesNothing(work func()) {
	w.t.Helper()
	equal(w, "writes in AWS", writing(w.callsOf(func() { w.writesNothing(work) })), nil)
}

// refuses checks that apply stops before its first write, and why.
func (w *world) refuses(phrases ...string) {
	w.t.Helper()
	w.changesNothing(func() { w.dormer(2, "apply --yes").failsWith(phrases...) })
}

// inventoryOf lists the names of the account's resources of one kind.
func (w *world) inventoryOf(kind string) (names []string) {
	for _, line := range w.AWS.Inventory() {
		if rest, found := strings.CutPrefix(line, kind+" "); found {
			names = append(names, rest)
		}
	}
	return names
}

func (w *world) windowsNodes() []corev1.Node {
	w.t.Helper()
	return try(w.Client.CoreV1().Nodes().List(w.t.Context(), metav1.ListOptions{LabelSelector: "kubernetes.io/os=windows"})).ok(w).Items
}

func (w *world) instanceOf(node corev1.Node) ec2types.Instance {
	w.t.Helper()
	id := node.Spec.ProviderID[strings.LastIndex(node.Spec.ProviderID, "/")+1:]
	return try(w.ec2().DescribeInstances(w.t.Context(), &ec2.DescribeInstancesInput{InstanceIds: []string{id}})).
		ok(w).Reservations[0].Instances[0]
}

const (
	mapRoles     = "-n kube-system get configmap aws-auth -o jsonpath={.data.mapRoles}"
	windowsIPAM  = "-n kube-system get configmap amazon-vpc-cni -o jsonpath={.data.enable-windows-ipam}"
	applyQuickly = "apply --yes --no-verify"
)

func (w *world) eks() *eks.Client { return eks.NewFromConfig(w.AWS.Config()) }

func (w *world) iam() *iam.Client { return iam.NewFromConfig(w.AWS.Config()) }

func (w *world) attach(role string, policies ...string) {
	w.t.Helper()
	for _, policy := range policies {
		try(w.iam().AttachRolePolicy(w.t.Context(),
			&iam.AttachRolePolicyInput{RoleName: &role, PolicyArn: new("arn:aws:iam::aws:policy/" + policy)})).ok(w)
	}
}

// addRole makes a role with a path and no policy, and returns its ARN.
func (w *world) addRole(name string) string {
	w.t.Helper()
	const trust = `{"Version":"2012-10-17","Statement":[{"Effect":"Allow",` +
		`"Action":"sts:AssumeRole","Principal":{"Service":"ec2.amazonaws.com"}}]}`
	return *try(w.iam().CreateRole(w.t.Context(),
		&iam.CreateRoleInput{RoleName: &name, Path: new("/nodes/"), AssumeRolePolicyDocument: new(trust)})).ok(w).Role.Arn
}

var nodePolicies = []string{"AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly"}

func (w *world) admit(group, from string) {
	w.t.Helper()
	try(w.ec2().AuthorizeSecurityGroupIngress(w.t.Context(), &ec2.AuthorizeSecurityGroupIngressInput{
		GroupId: &group, IpPermissions: []ec2types.IpPermission{
			{IpProtocol: new("-1"), UserIdGroupPairs: []ec2types.UserIdGroupPair{{GroupId: &from}}},
		},
	})).ok(w)
}
