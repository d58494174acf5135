package lifecycle

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/wait"
)

var ingresses = cluster.Kind{APIVersion: "networking.k8s.io/v1", Kind: "Ingress", Resource: "ingresses"}

// loadBalancerObjects are the Kubernetes objects for which a controller created a load balancer, which would outlive the cluster.
type loadBalancerObjects struct {
	// id is the UID of the namespace kube-system, which identifies the cluster that was read.
	id string
	// refs lists the Services and Ingresses that have a load balancer.
	refs []cluster.Ref
	// names has, for each of those, text that contains the name of its load balancer.
	names []string
	// deleteAll deletes the objects. It brings its own client, because the run that deletes a cluster has none.
	deleteAll plan.ActionFunc
	// unread says why the lists are empty.
	unread error
}

func readLoadBalancerObjects(ctx context.Context, client *cluster.Client, unreachable error) loadBalancerObjects {
	c := loadBalancerObjects{unread: unreachable}
	if unreachable == nil {
		c.unread = c.read(ctx, client)
		c.deleteAll = func(ctx context.Context, run *plan.Run) error { return deleteAndWait(ctx, run, client, c.refs) }
	}
	return c
}

func (c *loadBalancerObjects) read(ctx context.Context, client *cluster.Client) error {
	namespace, err := client.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if err != nil {
		return err
	}
	c.id = string(namespace.UID)
	services, err := client.CoreV1().Services("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	ingressObjects, err := client.List(ctx, ingresses.Named("", ""), "")
	if err != nil {
		return err
	}
	for _, service := range services.Items {
		if service.Spec.Type == corev1.ServiceTypeLoadBalancer {
			c.refs = append(c.refs, cluster.Services.Named(service.Namespace, service.Name))
			// The in-tree controller names the load balancer after the UID. With other controllers, the host name contains the name.
			c.names = append(c.names, "a"+strings.ReplaceAll(string(service.UID), "-", ""), string(cluster.JSON(service.Status.LoadBalancer)))
		}
	}
	for _, ingress := range ingressObjects {
		// A controller that creates a load balancer for an Ingress adds a finalizer to it.
		if len(ingress.Meta.Finalizers) > 0 {
			var typed struct{ Status json.RawMessage }
			_ = json.Unmarshal(ingress.JSON, &typed)
			c.refs = append(c.refs, ingress.Ref)
			c.names = append(c.names, string(typed.Status))
		}
	}
	return nil
}

func (c loadBalancerObjects) has(loadBalancer string) bool {
	return slices.ContainsFunc(c.names, func(text string) bool {
		return strings.Contains(strings.ToLower(text), strings.ToLower(loadBalancer))
	})
}

// plan deletes the load balancers while their controllers still run.
func (c loadBalancerObjects) plan(p *plan.Plan) {
	if c.unread != nil {
		p.Note("The cluster does not answer here, so dormer cannot see its load balancers, which outlive it.")
	}
	if len(c.refs) == 0 {
		return
	}
	step := &plan.Step{
		ID: "delete/load-balancers", Description: "Delete the objects that have a load balancer",
		Reason: "A load balancer would outlive the cluster, and keep its VPC from being deleted.",
		Impact: plan.Impact{Effect: plan.Deletes}, Action: c.deleteAll,
	}
	for _, ref := range c.refs {
		step.AddDeletion(ref.String())
	}
	p.Then(step)
}

func deleteAndWait(ctx context.Context, run *plan.Run, client *cluster.Client, objects []cluster.Ref) error {
	left := slices.Clone(objects)
	return run.Wait.Until(ctx, func(ctx context.Context) (state wait.State, err error) {
		left = slices.DeleteFunc(left, func(ref cluster.Ref) bool {
			live, failed := client.Get(ctx, ref)
			if live != nil && live.Meta.DeletionTimestamp == nil {
				failed = client.Delete(ctx, ref, live.Meta.UID)
			}
			if failed != nil {
				err = failed
			}
			return live == nil && failed == nil
		})
		if len(left) > 0 {
			state = wait.For("the load balancer of " + left[0].String() + " to be deleted")
		}
		return state, err
	})
}
