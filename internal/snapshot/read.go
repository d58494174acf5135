package snapshot

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	apiversion "k8s.io/apimachinery/pkg/version"

	"dormer.dev/dormer/internal/cluster"
)

// OwnKinds lists the kinds that dormer creates to last, in the order of their creation.
var OwnKinds = []cluster.Kind{
	cluster.Namespaces, cluster.ServiceAccounts, cluster.ClusterRoles, cluster.ClusterRoleBindings,
	cluster.RuntimeClasses, cluster.ConfigMaps, cluster.DaemonSets, cluster.AdmissionPolicies, cluster.AdmissionPolicyBindings,
}

// DisruptionBudgets is the kind of Snapshot.Budgets.
var DisruptionBudgets = cluster.Kind{APIVersion: "policy/v1", Kind: "PodDisruptionBudget", Resource: "poddisruptionbudgets"}

// WebhookKinds lists the kinds that put webhooks in the way of new objects.
var WebhookKinds = []cluster.Kind{cluster.MutatingWebhooks, cluster.ValidatingWebhooks}

// Read lists what planning needs, whole. A kind that the user may not list is no error here:
// see Require.
func Read(ctx context.Context, client *cluster.Client) (*Snapshot, error) {
	x := &examiner{builder: newBuilder(), Input: Input{Client: client}}
	s, mutex := x.Snapshot, &x.mutex
	s.Time = time.Now()
	if err := s.readVersion(ctx, client); err != nil {
		return nil, err
	}
	if err := x.readGroups(ctx); err != nil {
		return nil, err
	}
	// The context of the group ends with its Wait.
	outer := ctx
	group, ctx := errgroup.WithContext(ctx)
	read := func(kind cluster.Kind, list func() error) {
		group.Go(func() error {
			err := list()
			if apierrors.IsForbidden(err) {
				mutex.Lock()
				defer mutex.Unlock()
				s.denied[cluster.Ref{Type: kind}] = true
			} else if err != nil {
				return fmt.Errorf("listing %s: %w", kind.Resource, err)
			}
			return nil
		})
	}
	core, apps := client.CoreV1(), client.AppsV1()
	read(cluster.Namespaces, func() error {
		return pages(ctx, core.Namespaces().List, func(l *corev1.NamespaceList) { s.Namespaces = append(s.Namespaces, l.Items...) })
	})
	read(cluster.Nodes, func() error {
		return pages(ctx, core.Nodes().List, func(l *corev1.NodeList) {
			for _, node := range l.Items {
				node.Status.Images = nil
				// On Windows nodes they show who set a label.
				if OS(&node) != corev1.Windows {
					node.ManagedFields = nil
				}
				s.Nodes = append(s.Nodes, node)
			}
		})
	})
	read(cluster.Pods, func() error {
		return pages(ctx, core.Pods("").List, func(l *corev1.PodList) {
			for i := range l.Items {
				pod := &l.Items[i]
				s.demands[[2]string{pod.Namespace, pod.Name}] = NewDemands(pod)
				x.addPod(pod)
			}
		})
	})
	read(DisruptionBudgets, func() error {
		list := client.PolicyV1().PodDisruptionBudgets("").List
		return pages(ctx, list, func(l *policyv1.PodDisruptionBudgetList) { s.Budgets = append(s.Budgets, l.Items...) })
	})
	read(cluster.PersistentVolumes, func() error { return pages(ctx, core.PersistentVolumes().List, s.addVolumes) })
	readWhole := []cluster.Kind{cluster.Pods, cluster.DaemonSets, cluster.Deployments, cluster.StatefulSets}
	group.Go(func() error {
		return x.listAll(ctx, func(kind cluster.Kind) bool {
			return slices.Contains(WorkloadKinds(), kind) && !slices.Contains(readWhole, kind)
		})
	})
	read(cluster.DaemonSets, func() error {
		return pages(ctx, apps.DaemonSets("").List, func(l *appsv1.DaemonSetList) { s.DaemonSets = append(s.DaemonSets, l.Items...) })
	})
	read(cluster.Deployments, func() error {
		return pages(ctx, apps.Deployments("").List, func(l *appsv1.DeploymentList) { s.Deployments = append(s.Deployments, l.Items...) })
	})
	read(cluster.StatefulSets, func() error {
		return pages(ctx, apps.StatefulSets("").List, func(l *appsv1.StatefulSetList) { s.StatefulSets = append(s.StatefulSets, l.Items...) })
	})
	read(cluster.RuntimeClasses, func() error {
		return pages(ctx, client.NodeV1().RuntimeClasses().List, func(l *nodev1.RuntimeClassList) { s.RuntimeClasses = append(s.RuntimeClasses, l.Items...) })
	})
	for _, kind := range WebhookKinds {
		read(kind, func() error {
			objects, err := client.List(ctx, kind.Named("", ""), "")
			mutex.Lock()
			defer mutex.Unlock()
			s.objects[kind] = objects
			return err
		})
	}
	own := make([][]*cluster.Object, len(OwnKinds))
	for i, kind := range OwnKinds {
		read(kind, func() (err error) {
			own[i], err = client.List(ctx, kind.Named("", ""), cluster.OwnSelector)
			if apierrors.IsNotFound(err) {
				// An older cluster does not serve the kind.
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	s.Own = slices.Concat(own...)
	s.dropEphemeralVolumes()
	if err := s.readHelmExports(outer, client); err != nil {
		return nil, err
	}
	return x.finish(), nil
}

func (s *Snapshot) addVolumes(list *corev1.PersistentVolumeList) {
	for _, volume := range list.Items {
		if claim := volume.Spec.ClaimRef; claim != nil && volume.Status.Phase != corev1.VolumeReleased {
			kept := corev1.PersistentVolumeSpec{NodeAffinity: volume.Spec.NodeAffinity}
			kept.HostPath = volume.Spec.HostPath
			ref := cluster.PersistentVolumeClaims.Named(claim.Namespace, claim.Name)
			s.Volumes[ref] = &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: volume.Name}, Spec: kept}
		}
	}
}

func (s *Snapshot) dropEphemeralVolumes() {
	for pod, demands := range s.demands {
		for _, claim := range demands.ephemeral {
			delete(s.Volumes, cluster.PersistentVolumeClaims.Named(pod[0], claim))
		}
	}
}

func (s *Snapshot) readVersion(ctx context.Context, client *cluster.Client) error {
	s.Server = client.Config.Host
	result := client.Discovery().RESTClient().Get().AbsPath("/version").Do(ctx)
	if err := result.Error(); apierrors.IsUnauthorized(err) {
		return fmt.Errorf("the cluster at %s does not accept your credentials: %w", s.Server, err)
	} else if err != nil {
		return fmt.Errorf("cannot reach the cluster at %s: %w", s.Server, err)
	}
	data, _ := result.Raw()
	var info apiversion.Info
	err := json.Unmarshal(data, &info)
	if err == nil {
		s.GitVersion = info.GitVersion
		s.Version, err = version.ParseGeneric(info.GitVersion)
	}
	if err != nil {
		return fmt.Errorf("%s does not answer as a Kubernetes API server does: %w", s.Server, err)
	}
	return nil
}

// pages hands over each page in order, while the next is on its way.
func pages[L metav1.ListInterface](ctx context.Context, list func(context.Context, metav1.ListOptions) (L, error), take func(L)) error {
	options := metav1.ListOptions{Limit: cluster.PageSize}
	var taking sync.WaitGroup
	defer taking.Wait()
	for {
		page, err := list(ctx, options)
		if err != nil {
			return err
		}
		options.Continue = page.GetContinue()
		taking.Wait()
		taking.Go(func() { take(page) })
		if options.Continue == "" {
			return nil
		}
	}
}

// ReadConfigMaps adds ConfigMaps to the snapshot. They are read by name because
// a cluster's ConfigMaps can be large, and few of them concern dormer.
func (s *Snapshot) ReadConfigMaps(ctx context.Context, client *cluster.Client, refs ...cluster.Ref) error {
	for _, ref := range refs {
		configMap, err := client.CoreV1().ConfigMaps(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
		switch {
		case err == nil:
			s.configMaps[ref] = configMap
		case apierrors.IsForbidden(err):
			s.denied[ref] = true
		case !apierrors.IsNotFound(err):
			return fmt.Errorf("reading %s: %w", ref, err)
		}
	}
	return nil
}
