package pool

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	ekssdk "github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/client-go/kubernetes/fake"

	"dormer.dev/dormer/internal/addon"
	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/mirror"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/resource"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/verify"
	"dormer.dev/dormer/internal/wait"
)

// agent is an add-on that has the same status on every node.
type agent struct {
	addon.Provider
	state wait.State
	err   error
}

func (a agent) Status(context.Context, *cluster.Client, string) (wait.State, error) {
	return a.state, a.err
}

func (agent) Artifacts(artifact.Site) artifact.Set { return artifact.Set{Notes: []string{"agent"}} }

// plannedGroups plans the groups of a configuration in a cluster that has none.
func plannedGroups(c *config.Config, addons addon.List) *plan.Plan {
	inv, p := testCluster(), plan.New()
	inv.InstanceTypes = map[string]*inventory.InstanceType{config.DefaultInstanceType: {X86: true}}
	pools := List(inv, c)
	for i := range pools {
		pools[i].subnets = []inventory.Subnet{{Free: 100}}
	}
	in := steps.Input{Config: c, Snapshot: inv.Snapshot, Prober: &verify.Prober{}, NoVerify: true}
	NewPlanner(inv, resource.NewBinder(nil), addons).Groups.planGroups(in, p, pools, nil)
	return p
}

func TestAMissingPrePullImageBlocksEachStepThatLaunchesInstances(t *testing.T) {
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v2/" {
			http.Error(w, `{"errors": [{"code": "MANIFEST_UNKNOWN"}]}`, http.StatusNotFound)
		}
	}))
	defer registry.Close()
	image := registry.Listener.Addr().String() + "/missing:1"
	c := config.Empty()
	c.Pools = []config.Pool{{Name: "win", Windows: 2022, PrePull: []string{image}, EKS: config.EKSPool{Size: new(2)}}}
	c.EKS.New = &config.NewEKS{}
	p := plannedGroups(c, addon.List{agent{}})

	var withArtifacts []string
	for _, step := range p.Steps {
		if len(step.Artifacts.Images)+len(step.Artifacts.Notes) == 0 {
			continue
		}
		withArtifacts = append(withArtifacts, step.ID)
		if len(step.Artifacts.Notes) != 1 {
			t.Errorf("%s lacks the add-on's artifacts: %+v", step.ID, step.Artifacts)
		}
		checked := plan.New()
		if err := mirror.NewClient(nil).Confirm(t.Context(), step.Artifacts, c.Mirror, checked); err != nil {
			t.Fatal(err)
		}
		if len(checked.Blockers) != 1 || !strings.Contains(checked.Blockers[0].Problem, image) {
			t.Errorf("%s gives the blockers %v and the notes %q", step.ID, checked.Blockers, checked.Notes)
		}
	}
	// The step that launches the Linux nodes has none.
	if got := strings.Join(withArtifacts, " "); got != "group/win scale/win" {
		t.Errorf("the steps with artifacts are %q", got)
	}
}

func TestAWindowsNodeIsReadyOnlyWithItsAddOns(t *testing.T) {
	api := &awsapi.Client{EKS: &awsapi.EKS{
		DescribeNodegroup: answering[ekssdk.Options](func(*ekssdk.DescribeNodegroupInput) *ekssdk.DescribeNodegroupOutput {
			sizes := resource.ScalingConfig(inventory.Sizes{Min: 1, Desired: 1, Max: 1})
			return &ekssdk.DescribeNodegroupOutput{Nodegroup: &ekstypes.Nodegroup{Status: ekstypes.NodegroupStatusActive, ScalingConfig: sizes}}
		}),
	}}
	node := &corev1.Node{Status: corev1.NodeStatus{
		Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		Allocatable: corev1.ResourceList{"vpc.amazonaws.com/PrivateIPv4Address": apiresource.MustParse("9")},
	}}
	node.Name = "node-1"
	node.Labels = map[string]string{config.GroupLabel: "group"}
	run := &plan.Run{Client: &cluster.Client{Interface: fake.NewSimpleClientset(node)}}
	starting := agent{state: wait.For("the agent to start")}
	for name, test := range map[string]struct {
		agent agent
		linux bool
		want  string
	}{
		"ready":      {},
		"starting":   {agent: starting, want: "(0 of 1 node ready); node-1: waiting for the agent to start"},
		"unreadable": {agent: agent{err: errors.New("forbidden")}},
		"on Linux":   {agent: starting, linux: true},
	} {
		r := rollout{
			Pool:  poolWith(testCluster(), config.EKSPool{}),
			group: inventory.Group{Name: "group", Managed: true}, addons: addon.List{test.agent},
		}
		if test.linux {
			r.Windows = 0
		}
		state, err := (&watcher{rollout: r}).poll(t.Context(), resource.Run{Run: run, AWS: api}, 1)
		if !errors.Is(err, test.agent.err) || (state == wait.Done) != (test.want == "") || !strings.HasSuffix(state.For, test.want) {
			t.Errorf("%s: got %+v and %v", name, state, err)
		}
	}
}
