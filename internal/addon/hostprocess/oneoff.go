package hostprocess

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	podsecurity "k8s.io/pod-security-admission/api"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/wait"
)

const (
	oneOffLabel = "dormer.dev/errand"
	// oneOffLifetime limits how long pods outlive a dormer that was killed. The next run deletes namespaces that are older.
	oneOffLifetime = 30 * time.Minute
)

// OneOffPod is a script that is run once on some nodes, as SYSTEM, from a namespace of its own.
type OneOffPod struct {
	Client    *cluster.Client
	Image     string
	Script    string
	Arguments []string
}

// Run calls work with a function that runs the script on a node and returns its output. It always deletes the namespace afterwards.
func (o OneOffPod) Run(ctx context.Context, waiter wait.Waiter, work func(runOn func(node string) (string, error))) (err error) {
	if err := o.deleteLeftovers(ctx); err != nil {
		return err
	}
	meta := metav1.ObjectMeta{Name: "dormer-hosts-" + rand.String(5), Labels: cluster.OwnLabels()}
	meta.Labels[oneOffLabel], meta.Labels[podsecurity.EnforceLevelLabel] = "true", string(podsecurity.LevelPrivileged)
	core, namespace := o.Client.CoreV1(), meta.Name
	err = cluster.Created(core.Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: meta}, metav1.CreateOptions{}))
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("creating a namespace for the pods: %w", err)
	}
	defer func() {
		ctx, cancel := cluster.CleanupContext(ctx)
		defer cancel()
		if failed := o.delete(ctx, namespace); failed != nil {
			err = errors.Join(err, fmt.Errorf("delete the namespace %s yourself, since dormer could not: %w", namespace, failed))
		}
	}()
	if err == nil {
		script := &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Name: "script", Labels: cluster.OwnLabels()}, Data: map[string]string{"script.ps1": o.Script},
		}
		err = cluster.Created(core.ConfigMaps(namespace).Create(ctx, script, metav1.CreateOptions{}))
	}
	if err != nil {
		return fmt.Errorf("preparing the namespace %s: %w", namespace, err)
	}
	work(func(node string) (string, error) { return o.runOn(ctx, waiter, namespace, node) })
	return context.Cause(ctx)
}

func (o OneOffPod) deleteLeftovers(ctx context.Context) error {
	left, err := o.Client.CoreV1().Namespaces().List(ctx, metav1.ListOptions{LabelSelector: cluster.OwnSelector + "," + oneOffLabel})
	if err != nil {
		return fmt.Errorf("looking for what an earlier run left: %w", err)
	}
	for _, namespace := range left.Items {
		if namespace.DeletionTimestamp == nil && time.Since(namespace.CreationTimestamp.Time) > oneOffLifetime {
			err = errors.Join(err, o.delete(ctx, namespace.Name))
		}
	}
	return err
}

// delete gives the pods no grace period, since a pod on a node that is down would block the namespace's deletion forever.
func (o OneOffPod) delete(ctx context.Context, namespace string) error {
	core := o.Client.CoreV1()
	pods := core.Pods(namespace).DeleteCollection(ctx, *metav1.NewDeleteOptions(0), metav1.ListOptions{})
	if err := core.Namespaces().Delete(ctx, namespace, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
		return errors.Join(pods, err)
	}
	return nil
}

// pod sets nodeName, so that it also runs on a node that is cordoned or has no pod network.
func (o OneOffPod) pod(node string) *corev1.Pod {
	spec := scriptPod("script", corev1.Container{Name: "script", Image: o.Image, Command: append(powerShell("script.ps1"), o.Arguments...)})
	spec.NodeName = node
	spec.RestartPolicy = corev1.RestartPolicyNever
	spec.ActiveDeadlineSeconds = new(int64(oneOffLifetime.Seconds()))
	spec.AutomountServiceAccountToken = new(false)
	spec.EnableServiceLinks = new(false)
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "one-off-" + rand.String(8), Labels: cluster.OwnLabels()}, Spec: spec}
}

func (o OneOffPod) runOn(ctx context.Context, waiter wait.Waiter, namespace, node string) (string, error) {
	pods, desired := o.Client.CoreV1().Pods(namespace), o.pod(node)
	err := waiter.Until(ctx, func(ctx context.Context) (wait.State, error) {
		pod, err := pods.Get(ctx, desired.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			pod, err = desired, cluster.Created(pods.Create(ctx, desired, metav1.CreateOptions{}))
		}
		if apierrors.IsForbidden(err) && strings.Contains(err.Error(), `serviceaccount "default" not found`) {
			return wait.For("the namespace's service account"), nil
		} else if err != nil {
			return wait.Done, err
		}
		switch summary := snapshot.Summarize(pod); {
		case summary.Finished:
			return wait.Done, nil
		case summary.Trouble != "":
			return wait.For(fmt.Sprintf("the pod on %s (%s)", node, summary.Trouble)), nil
		}
		return wait.For("the pod on " + node), nil
	})
	if err != nil {
		return "", err
	}
	output, err := pods.GetLogs(desired.Name, &corev1.PodLogOptions{}).DoRaw(ctx)
	if err != nil {
		return "", fmt.Errorf("cannot read the pod's log; check that the control plane reaches the node on TCP 10250: %w", err)
	}
	return string(output), nil
}
