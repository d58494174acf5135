package pool

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/fragment"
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
	rollout
	// earlierFailure is the ID of the last launch that failed before this run. Its cause may have been fixed.
	earlierFailure string
	mostReady      int
}

// recovers reports whether Auto Scaling gets past these problems by itself, in another zone or with another type.
func (w *watcher) recovers(problems ...inventory.HealthIssue) bool {
	hasAlternative := len(inventory.ZonesOf(w.subnets)) > 1 || len(w.EKS.InstanceTypes) > 1
	return hasAlternative && len(problems) > 0 && !slices.ContainsFunc(problems, func(i inventory.HealthIssue) bool {
		return !fragment.NoCapacity.In(i.Message) || fragment.VCPUQuota.In(i.Message)
	})
}

// start makes a change, which may be nil, and waits until the group has count nodes that can run pods.
func (w *watcher) start(ctx context.Context, run resource.Run, count int, change func() error) error {
	failed, err := w.liveGroup().FailedLaunch(ctx, run)
	w.earlierFailure = aws.ToString(failed.ActivityId)
	if err == nil && change != nil {
		err = change()
	}
	if err != nil {
		return err
	}
	return resource.SlowWaiter(run).Until(ctx, func(ctx context.Context) (wait.State, error) { return w.poll(ctx, run, count) })
}

func (w *watcher) poll(ctx context.Context, run resource.Run, count int) (wait.State, error) {
	live, err := w.liveGroup().Describe(ctx, run)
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
	if w.group.Managed && w.inv.EditsAWSAuth() && !w.IsLinux() {
		// EKS rewrites the role's mapping when it creates a node group, and may leave out the RBAC group for Windows.
		if err := resource.MapRole(ctx, run.Client, w.inv.Cluster.RoleARN(live.Role)); err != nil {
			return wait.Done, err
		}
	}
	nodes, err := listNodes(ctx, run.Client, config.GroupLabel+"="+w.group.Name)
	if err != nil {
		return wait.Done, err
	}
	var unready []string
	for _, node := range nodes {
		why, err := w.whyNotReady(ctx, run.Client, &node)
		if err != nil {
			return wait.Done, err
		}
		if why != "" {
			unready = append(unready, node.Name+": "+why)
		}
	}
	ready := len(nodes) - len(unready)
	// An autoscaler may have lowered the count meanwhile.
	count = min(count, live.Sizes.Desired)
	state := wait.State{For: fmt.Sprintf("%s (%d of %s ready)", live, ready, words.Count(count, "node")), PausesTimeout: ready > w.mostReady}
	w.mostReady = max(w.mostReady, ready)
	switch {
	case ready >= count && !strings.HasSuffix(live.Status, "ING"):
		return wait.Done, nil
	case len(unready) > 0:
		state.For += "; " + unready[0]
	}
	for _, problem := range live.Issues {
		state.For += "; " + problem.String()
	}
	failed, err := w.liveGroup().FailedLaunch(ctx, run)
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
	state.For += "; " + words.OneLine(problem.Message)
	return state, nil
}

// whyNotReady says why a node cannot run pods yet, or returns "" if it can.
func (r rollout) whyNotReady(ctx context.Context, client *cluster.Client, node *corev1.Node) (string, error) {
	if why := snapshot.NotReady(node); why != "" || r.IsLinux() {
		return why, nil
	}
	if !inventory.HasPodAddresses(node) {
		return "it has no IP addresses for pods", nil
	}
	state, err := r.addons.Status(ctx, client, node.Name)
	return words.If(state != wait.Done, "waiting for "+state.For), err
}
