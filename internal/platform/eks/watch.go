package eks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scalingtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/fragment"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/wait"
	"dormer.dev/dormer/internal/words"
)

var remedies = map[string]string{
	"NodeCreationFailure":           "`dormer check` looks for why the instances did not join",
	"AccessDenied":                  "see that aws-auth and EKS's own roles are whole, with `dormer check`",
	"InsufficientFreeAddresses":     "name subnets with room under eks.subnets",
	"InstanceLimitExceeded":         "have the account's vCPU quota raised, or lower the size",
	"Ec2SubnetInvalidConfiguration": "name private subnets under eks.subnets",
}

func (i issue) remedy() string {
	switch {
	case fragment.PrivateAMI.In(i.Message):
		return "the AMI has gone private, so name another under eks.ami, or leave that out"
	case fragment.KMS.In(i.Message):
		return "let the role AWSServiceRoleForAutoScaling use the volume's key"
	case fragment.VCPUQuota.In(i.Message):
		return remedies["InstanceLimitExceeded"]
	case fragment.NoCapacity.In(i.Message):
		return "list more or other types under eks.instanceTypes"
	}
	return cmp.Or(remedies[i.Code], "mend that in AWS")
}

func (i issue) String() string { return i.Code + ": " + words.OneLine(i.Message) }

func (k *Cluster) reread(ctx context.Context, g group) (*group, error) {
	if g.Managed {
		return describeManaged(ctx, k.api, k.Cluster, g.Name)
	}
	return describeSelfManaged(ctx, k.api, k.Cluster, g.Name)
}

func listNodes(ctx context.Context, client *cluster.Client, selector string) ([]corev1.Node, error) {
	if client == nil {
		// The cluster is being made or deleted.
		return nil, nil
	}
	list, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// slowly is for what AWS takes its time over: a Windows instance starts in 5 to 15 minutes.
func slowly(run *plan.Run) wait.Waiter {
	waiter := run.Wait
	waiter.Timeout *= 2
	return waiter
}

// watcher waits for a group's nodes.
type watcher struct {
	*Cluster
	group group
	linux bool
	// hasChoice is set where the group has another zone or instance type to try.
	hasChoice bool
	// stale is the last launch that failed before this run, whose cause may have been mended.
	stale string
	best  int
}

func (k *Cluster) watcherOf(c course) *watcher {
	return &watcher{Cluster: k, group: c.group, linux: c.isLinux(), hasChoice: len(zonesOf(c.subnets)) > 1 || len(c.EKS.InstanceTypes) > 1}
}

// recovers reports whether Auto Scaling gets past these problems by itself, in another zone or with another type.
func (w *watcher) recovers(problems ...issue) bool {
	return w.hasChoice && len(problems) > 0 && !slices.ContainsFunc(problems, func(i issue) bool {
		return !fragment.NoCapacity.In(i.Message) || fragment.VCPUQuota.In(i.Message)
	})
}

// start makes a change, which may be nil, and waits until the group has that many nodes that can run pods.
func (w *watcher) start(ctx context.Context, run *plan.Run, count int, change func() error) error {
	failed, err := w.failedLaunch(ctx)
	w.stale = aws.ToString(failed.ActivityId)
	if err == nil && change != nil {
		err = change()
	}
	if err != nil {
		return err
	}
	return slowly(run).Until(ctx, func(ctx context.Context) (wait.State, error) { return w.look(ctx, run, count) })
}

// failedLaunch is an Auto Scaling group's latest activity, if that failed. EKS watches a managed group's.
func (w *watcher) failedLaunch(ctx context.Context) (scalingtypes.Activity, error) {
	if w.group.Managed {
		return scalingtypes.Activity{}, nil
	}
	out, err := w.api.Scaling.DescribeScalingActivities(ctx, &autoscaling.DescribeScalingActivitiesInput{AutoScalingGroupName: &w.group.Name, MaxRecords: new(int32(1))})
	if err == nil && len(out.Activities) > 0 && out.Activities[0].StatusCode == scalingtypes.ScalingActivityStatusCodeFailed {
		return out.Activities[0], nil
	} else if awsapi.IsMissing(err) {
		err = nil
	}
	return scalingtypes.Activity{}, err
}

func (w *watcher) look(ctx context.Context, run *plan.Run, count int) (wait.State, error) {
	live, err := w.reread(ctx, w.group)
	if err != nil || live == nil {
		return wait.For("AWS to list " + w.group.String()), err
	}
	if live.isLost() || live.Status == "DEGRADED" && !w.recovers(live.Issues...) {
		problem := *cmp.Or(first(live.Issues, func(issue) bool { return true }), &issue{"Unknown", "AWS gives no reason"})
		return wait.Done, fmt.Errorf("%s is %s (%s). To go on, %s; then run `dormer apply` again", live, live.Status, problem, problem.remedy())
	}
	if run.Client == nil {
		// A new cluster may not answer from here. EKS calls a group active once its nodes have joined.
		if live.Status == "ACTIVE" {
			return wait.Done, nil
		}
		return wait.For(fmt.Sprintf("%s, which is %s", live, live.Status)), nil
	}
	if w.group.Managed && w.writesRoles() && !w.linux {
		// EKS writes the role's item anew as it makes a group, and may leave out the Windows group.
		if err := mapRole(ctx, run.Client, w.Cluster.Cluster.roleARN(live.Role)); err != nil {
			return wait.Done, err
		}
	}
	nodes, err := listNodes(ctx, run.Client, config.GroupLabel+"="+w.group.Name)
	if err != nil {
		return wait.Done, err
	}
	unready := slices.DeleteFunc(slices.Clone(nodes), func(node corev1.Node) bool { return snapshot.NotReady(&node) == "" && (w.linux || offers(&node)) })
	// An autoscaler may have lowered the count meanwhile.
	ready, count := len(nodes)-len(unready), min(count, live.Sizes.Wanted)
	state := wait.State{For: fmt.Sprintf("%s (%d of %s ready)", live, ready, words.Count(count, "node")), PausesTimeout: ready > w.best}
	w.best = max(w.best, ready)
	switch {
	case ready >= count && !strings.HasSuffix(live.Status, "ING"):
		return wait.Done, nil
	case len(unready) > 0:
		state.For += fmt.Sprintf("; %s: %s", unready[0].Name, cmp.Or(snapshot.NotReady(&unready[0]), "it offers no pod addresses"))
	}
	for _, problem := range live.Issues {
		state.For += "; " + problem.String()
	}
	failed, err := w.failedLaunch(ctx)
	if problem := (issue{"launch failed", aws.ToString(failed.StatusMessage)}); failed.ActivityId == nil {
		return state, err
	} else if *failed.ActivityId != w.stale && !w.recovers(problem) && !strings.Contains(strings.ToLower(problem.Message), "instance profile") {
		return wait.Done, fmt.Errorf("%s launches no instance (%s). To go on, %s; then run `dormer apply` again", live, words.OneLine(problem.Message), problem.remedy())
	}
	state.For += "; " + words.OneLine(aws.ToString(failed.StatusMessage))
	return state, nil
}

// provable picks, when the probes run, the nodes that stay and have addresses left for them.
func (k *Cluster) provable(courses []course) func(context.Context, *plan.Run) ([]string, error) {
	const probes = 2
	return func(ctx context.Context, run *plan.Run) ([]string, error) {
		nodes, err := listNodes(ctx, run.Client, config.PoolLabel)
		var names, passed []string
		for _, node := range nodes {
			stays := slices.ContainsFunc(courses, func(c course) bool {
				return node.Labels[config.PoolLabel] == c.Name && (c.kept || node.Labels[config.GroupLabel] == c.group.Name)
			})
			used := slices.DeleteFunc(k.seen.PodsOn(node.Name), func(pod snapshot.Pod) bool { return pod.Own })
			if stays && (snapshot.NotReady(&node) != "" || node.Spec.Unschedulable || len(used) > 0 && int(snapshot.PodCapacity(&node))-len(used) < probes) {
				passed = append(passed, node.Name)
			} else if stays {
				names = append(names, node.Name)
			}
		}
		if len(passed) > 0 {
			run.Note("Not tried, being full, cordoned or not Ready: " + words.List(passed) + ".")
		}
		return names, err
	}
}
