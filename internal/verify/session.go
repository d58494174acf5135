package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	podsecurity "k8s.io/pod-security-admission/api"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/wait"
	"dormer.dev/dormer/internal/words"
)

const (
	ownerLabel = "dormer.dev/probe-of"
	runLabel   = "dormer.dev/probe-run"
	probeLabel = "dormer.dev/probe"
)

// IsProbe reports whether an object belongs to a run of probes.
func IsProbe(object *cluster.Object) bool { return object.Meta.Labels[ownerLabel] != "" }

// session is one run of probes, from creating its namespace to cleaning up.
type session struct {
	*Prober
	// skipped is verify.skip.
	skipped []string

	wait      wait.Waiter
	id        string
	namespace string
	created   int
	// setups maps the name of each Windows node to its probe.
	setups map[string]Setup
	// clients are the pods of the latest round.
	clients []*probe
}

// inSession runs work in a namespace, or in a new one if that is empty, and
// cleans up whatever happens.
func (p *Prober) inSession(ctx context.Context, waiter wait.Waiter, namespace string, work func(*session) error) (err error) {
	s := &session{Prober: p, wait: waiter, id: rand.String(5), namespace: namespace}
	if err := p.sweep(ctx, namespace, ownerLabel+"="+p.owner(), p.isLeftover); err != nil {
		return err
	}
	defer func() {
		ctx, cancel := cluster.CleanupContext(ctx)
		defer cancel()
		if failed := s.cleanUp(ctx, namespace == ""); failed != nil {
			err = errors.Join(err, fmt.Errorf("the probes in namespace %s, labelled %s, were not cleaned up: %w", s.namespace, s.selector(), failed))
		}
	}()
	if namespace == "" {
		s.namespace = "dormer-verify-" + s.id
		meta := metav1.ObjectMeta{Name: s.namespace, Labels: s.labels()}
		meta.Labels[podsecurity.EnforceLevelLabel] = string(podsecurity.LevelRestricted)
		send := creation(p.Client.CoreV1().Namespaces().Create, &corev1.Namespace{ObjectMeta: meta})
		if err := s.create(ctx, "a namespace for the probes (to use an existing one, pass --namespace)", send); err != nil {
			return err
		}
	}
	return work(s)
}

func (p *Prober) owner() string {
	if p.HoldsLock {
		return "apply"
	}
	return "verify"
}

// isLeftover reports whether a probe can be deleted. Another `dormer verify` may still be using a recent one.
func (p *Prober) isLeftover(object *cluster.Object) bool {
	return p.HoldsLock || time.Since(object.Meta.CreationTimestamp.Time) > lifetime
}

func anyAge(*cluster.Object) bool { return true }

func (s *session) selector() string { return runLabel + "=" + s.id }

func (s *session) labels() map[string]string {
	labels := cluster.OwnLabels()
	labels[ownerLabel] = s.owner()
	labels[runLabel] = s.id
	return labels
}

func (s *session) meta(role string) metav1.ObjectMeta {
	s.created++
	meta := metav1.ObjectMeta{Name: fmt.Sprintf("dormer-%s-%s-%d", s.id, role, s.created), Labels: s.labels()}
	meta.Labels[probeLabel] = meta.Name
	return meta
}

// creation returns a function that sends the request to create an object, for session.create.
func creation[T any](create func(context.Context, T, metav1.CreateOptions) (T, error), object T) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := create(ctx, object, metav1.CreateOptions{})
		return err
	}
}

// create retries only briefly, because the rollback of an outage may be waiting for these probes.
func (s *session) create(ctx context.Context, what string, send func(context.Context) error) error {
	waiter := s.wait
	waiter.Timeout = min(waiter.Timeout, failureGracePeriod)
	err := waiter.Until(ctx, func(ctx context.Context) (wait.State, error) {
		err := send(ctx)
		switch {
		case apierrors.IsForbidden(err) && strings.Contains(err.Error(), `serviceaccount "default" not found`):
			return wait.For("the namespace's service account"), nil
		case cluster.LacksQuota(err), apierrors.IsConflict(err):
			// Quota usage is updated a moment after the last round's pods end, and that update can conflict with a new pod.
			return wait.For(fmt.Sprintf("room in the quota of namespace %s (%v)", s.namespace, err)), nil
		case apierrors.IsAlreadyExists(err):
			return wait.Done, nil
		default:
			return wait.Done, err
		}
	})
	if err != nil {
		return fmt.Errorf("creating %s: %w", what, err)
	}
	return nil
}

// cleanUp deletes the pods directly, because deleting their namespace takes longer.
func (s *session) cleanUp(ctx context.Context, ownNamespace bool) error {
	err := s.sweep(ctx, s.namespace, s.selector(), anyAge)
	if ownNamespace {
		err = errors.Join(err, s.sweep(ctx, "", s.selector(), anyAge))
	}
	return err
}

// sweep deletes the probes' pods and Services in a namespace or, if none is
// named, the probes' own namespaces.
func (p *Prober) sweep(ctx context.Context, namespace, selector string, shouldDelete func(*cluster.Object) bool) error {
	kinds := []cluster.Kind{cluster.Pods, cluster.Services}
	if namespace == "" {
		kinds = []cluster.Kind{cluster.Namespaces}
	}
	objects, err := p.list(ctx, namespace, selector, kinds...)
	return errors.Join(err, p.delete(ctx, lists.Where(objects, shouldDelete)))
}

func (p *Prober) list(ctx context.Context, namespace, selector string, kinds ...cluster.Kind) ([]*cluster.Object, error) {
	var all []*cluster.Object
	for _, kind := range kinds {
		objects, err := p.Client.List(ctx, kind.Named(namespace, ""), selector)
		if err != nil {
			return all, fmt.Errorf("listing the probes' %s: %w", kind.Resource, err)
		}
		all = append(all, objects...)
	}
	return all, nil
}

func (p *Prober) delete(ctx context.Context, objects []*cluster.Object) error {
	for _, object := range objects {
		if object.Meta.DeletionTimestamp != nil {
			continue
		}
		if err := p.Client.Delete(ctx, object.Ref, object.Meta.UID); err != nil {
			return err
		}
	}
	return nil
}

// Sweep deletes what killed runs left anywhere, and waits until the pods are gone.
func (p *Prober) Sweep(ctx context.Context, waiter wait.Waiter) error {
	return waiter.Until(ctx, func(ctx context.Context) (wait.State, error) {
		objects, err := p.list(ctx, "", ownerLabel, cluster.Pods, cluster.Services, cluster.Namespaces)
		if err != nil {
			return wait.Done, err
		}
		return awaitPods(objects), p.delete(ctx, objects)
	})
}

// SweepAccess is what Sweep needs.
func SweepAccess() []cluster.Access {
	return slices.Concat(
		cluster.Pods.Named("", "").Access("list", "delete"),
		cluster.Services.Named("", "").Access("list", "delete"),
		cluster.Namespaces.Named("", "").Access("list", "delete"))
}

func awaitPods(objects []*cluster.Object) wait.State {
	pods := lists.Where(objects, func(o *cluster.Object) bool { return o.Ref.Type == cluster.Pods })
	if len(pods) > 0 {
		return wait.For(words.Count(len(pods), "probe pod") + " to terminate")
	}
	return wait.Done
}
