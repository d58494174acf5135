package pool

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/fragment"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/resource"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/wait"
	"dormer.dev/dormer/internal/words"
)

func listNodes(ctx context.Context, client *cluster.Client, selector string) ([]corev1.Node, error) {
	if client == nil {
		// A run that creates or deletes the cluster has no client.
		return nil, nil
	}
	list, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// watcher waits for a group's nodes.
type watcher struct {
	inv   *inventory.Inventory
	api   *awsapi.Client
	group resource.LiveGroup
	linux bool
	// hasAlternative is set if the group has another zone or instance type to try.
	hasAlternative bool
	// earlierFailure is the ID of the last launch that failed before this run. Its cause may have been fixed.
	earlierFailure string
	mostReady      int
}

func watcherOf(r rollout, api *awsapi.Client) *watcher {
	return &watcher{
		inv: r.inv, api: api, group: resource.ExistingGroup(r.inv.Cluster, r.group), linux: r.IsLinux(),
		hasAlternative: len(inventory.ZonesOf(r.subnets)) > 1 || len(r.EKS.InstanceTypes) > 1,
	}
}

// recovers reports whether Auto Scaling gets past these problems by itself, in another zone or with another type.
func (w *watcher) recovers(problems ...inventory.HealthIssue) bool {
	return w.hasAlternative && len(problems) > 0 && !slices.ContainsFunc(problems, func(i inventory.HealthIssue) bool {
		return !fragment.NoCapacity.In(i.Message) || fragment.VCPUQuota.In(i.Message)
	})
}

// start makes a change, which may be nil, and waits until the group has count nodes that can run pods.
func (w *watcher) start(ctx context.Context, run *plan.Run, count int, change func() error) error {
	failed, err := w.group.FailedLaunch(ctx, w.api)
	w.earlierFailure = aws.ToString(failed.ActivityId)
	if err == nil && change != nil {
		err = change()
	}
	if err != nil {
		return err
	}
	return resource.SlowWaiter(run).Until(ctx, func(ctx context.Context) (wait.State, error) { return w.poll(ctx, run, count) })
}

func (w *watcher) poll(ctx context.Context, run *plan.Run, count int) (wait.State, error) {
	live, err := w.group.Describe(ctx, w.api)
	if err != nil || live == nil {
		return wait.For("AWS to list " + w.group.String()), err
	}
	if live.IsUnusable() || live.Status == "DEGRADED" && !w.recovers(live.Issues...) {
		problem := inventory.HealthIssue{Code: "Unknown", Message: "AWS gives no reason"}
		if len(live.Issues) > 0 {
			problem = live.Issues[0]
		}
		return wait.Done, fmt.Errorf("%s is %s (%s). To continue, %s; then run `dormer apply` again", live, live.Status, problem, problem.Fix())
	}
	if run.Client == nil {
		// A new cluster may not be reachable from here. EKS reports a node group as ACTIVE once its nodes have joined.
		if live.Status == "ACTIVE" {
			return wait.Done, nil
		}
		return wait.For(fmt.Sprintf("%s, which is %s", live, live.Status)), nil
	}
	if w.group.Managed && w.inv.EditsAWSAuth() && !w.linux {
		// EKS rewrites the role's mapping when it creates a node group, and may leave out the RBAC group for Windows.
		if err := resource.MapRole(ctx, run.Client, w.inv.Cluster.RoleARN(live.Role)); err != nil {
			return wait.Done, err
		}
	}
	nodes, err := listNodes(ctx, run.Client, config.GroupLabel+"="+w.group.Name)
	if err != nil {
		return wait.Done, err
	}
	unready := slices.DeleteFunc(slices.Clone(nodes), func(node corev1.Node) bool {
		return snapshot.NotReady(&node) == "" && (w.linux || inventory.HasPodAddresses(&node))
	})
	// An autoscaler may have lowered the count meanwhile.
	ready := len(nodes) - len(unready)
	count = min(count, live.Sizes.Desired)
	state := wait.State{For: fmt.Sprintf("%s (%d of %s ready)", live, ready, words.Count(count, "node")), PausesTimeout: ready > w.mostReady}
	w.mostReady = max(w.mostReady, ready)
	switch {
	case ready >= count && !strings.HasSuffix(live.Status, "ING"):
		return wait.Done, nil
	case len(unready) > 0:
		state.For += fmt.Sprintf("; %s: %s", unready[0].Name, cmp.Or(snapshot.NotReady(&unready[0]), "it has no IP addresses for pods"))
	}
	for _, problem := range live.Issues {
		state.For += "; " + problem.String()
	}
	failed, err := w.group.FailedLaunch(ctx, w.api)
	if failed.ActivityId == nil {
		return state, err
	}
	problem := inventory.HealthIssue{Code: "launch failed", Message: aws.ToString(failed.StatusMessage)}
	// A new instance profile takes a moment to become visible to EC2, and Auto Scaling tries again.
	awaitsProfile := strings.Contains(strings.ToLower(problem.Message), "instance profile")
	if *failed.ActivityId != w.earlierFailure && !w.recovers(problem) && !awaitsProfile {
		return wait.Done, fmt.Errorf("%s cannot launch an instance (%s). To continue, %s; then run `dormer apply` again",
			live, words.OneLine(problem.Message), problem.Fix())
	}
	state.For += "; " + words.OneLine(aws.ToString(failed.StatusMessage))
	return state, nil
}
