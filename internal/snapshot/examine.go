package snapshot

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/manifest"
)

// Input is what to examine: files, a cluster, or files on top of a cluster.
type Input struct {
	Paths []string
	Stdin io.Reader
	// Client is nil for files alone.
	Client *cluster.Client
	// Namespace is where to look for a kind that may not be listed across the cluster.
	Namespace string
	// Cloud, if set, is asked last. It gives an object of the kind AWSAccounts or nil, and the actions that were denied.
	Cloud func(context.Context, *Snapshot) (object json.RawMessage, denied []string)
	// Machines, if set, is given the nodes, and asks the Windows machines themselves.
	Machines func(context.Context, *Snapshot) ([]Host, error)
	// Management, if set, has the kinds of Cluster API in place of Client.
	Management *Management
	// Bundle, if set, is written once all is read.
	Bundle *Bundle
}

// Examine reads all that rules need. A read that is forbidden is no error: see Denied.
func Examine(ctx context.Context, in Input) (*Snapshot, manifest.Summary, error) {
	b := newBuilder()
	b.partial, b.bundle = true, newBundleWriter(in.Bundle)
	var misread []manifest.Problem
	summary, err := manifest.Read(in.Paths, in.Stdin, func(item manifest.Item) func() {
		if item.APIVersion == bundleAPI && item.Kind == bundleKind {
			return func() { misread = append(misread, b.readBundleHeader(item)...) }
		}
		kind := kindOf(item.APIVersion, item.Kind)
		if !kind.known || ctx.Err() != nil {
			return func() {}
		}
		e, err := decode(kind, item.JSON)
		return func() {
			if err != nil {
				misread = append(misread, manifest.Problem{Source: item.Source, Message: misfit(item.Kind, err), Harmless: e != nil})
			}
			if e != nil {
				b.addFromFile(e, item)
			}
		}
	})
	summary.Problems = append(summary.Problems, misread...)
	err = cmp.Or(err, context.Cause(ctx))
	if err == nil && in.Client != nil {
		err = (&examiner{builder: b, Input: in}).run(ctx)
	}
	if err != nil {
		return nil, summary, err
	}
	s := b.finish()
	return s, summary, b.bundle.close(s)
}

func misfit(kind string, err error) string {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Sprintf("in this %s, %s is a %s, which Kubernetes would refuse; the rest was checked", kind, wrong.Field, wrong.Value)
	}
	return fmt.Sprintf("this %s cannot be read: %v", kind, err)
}

// examiner reads a cluster into a builder.
type examiner struct {
	*builder
	Input
	mutex sync.Mutex
	// versions holds the version in which the cluster serves each group.
	versions map[string]string
	// skips, if set, picks objects to leave out.
	skips func(json.RawMessage) bool
}

// These are read only if a workload needs them, since a large cluster has many.
var (
	forCredentialSpecs = []cluster.Kind{cluster.Roles, cluster.RoleBindings, cluster.ClusterRoles, cluster.ClusterRoleBindings, cluster.CredentialSpecs}
	forClaims          = []cluster.Kind{cluster.PersistentVolumeClaims, cluster.PersistentVolumes, cluster.StorageClasses, cluster.CSINodes}
)

func (x *examiner) run(ctx context.Context) error {
	x.partial, x.Time = false, time.Now().Truncate(time.Second)
	if err := x.readVersion(ctx, x.Client); err != nil {
		return err
	}
	if err := x.readGroups(ctx); err != nil {
		return err
	}
	later := slices.Concat(forCredentialSpecs, forClaims, []cluster.Kind{cluster.ConfigMaps, cluster.AWSAccounts, WindowsHosts})
	if x.Management != nil {
		later = append(later, onManagement...)
	}
	// Calico's kinds wait for the DaemonSets, one of which says in which group they are.
	if err := x.listAll(ctx, func(kind cluster.Kind) bool { return !slices.Contains(later, kind) && !isCalicos(kind) }); err != nil {
		return err
	}
	needed, configMaps := x.needs()
	if err := x.listAll(ctx, func(kind cluster.Kind) bool { return slices.Contains(needed, kind) || isCalicos(kind) }); err != nil {
		return err
	}
	for _, ref := range configMaps {
		object, err := x.Client.Get(ctx, ref)
		if apierrors.IsForbidden(err) {
			x.denied[ref], err = true, nil
		} else if object != nil {
			err = x.take(kindOf(ref.Type.APIVersion, ref.Type.Kind), object.JSON)
		}
		if err != nil {
			return err
		}
	}
	if err := errors.Join(x.readManagement(ctx), x.readCloud(ctx)); err != nil {
		return err
	}
	return x.readHosts(ctx)
}

func (x *examiner) readCloud(ctx context.Context) error {
	if x.Cloud == nil || x.Holds(cluster.AWSAccounts) {
		return nil
	}
	// A snapshot of its own, since looking a node up would index the pods before they are complete.
	object, denied := x.Cloud(ctx, &Snapshot{Server: x.Server, GitVersion: x.GitVersion, Nodes: x.Nodes})
	for _, action := range denied {
		x.denied[cluster.AWSAccounts.Named("", action)] = true
	}
	if object == nil || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return x.take(kindOf(cluster.AWSAccounts.APIVersion, cluster.AWSAccounts.Kind), object)
}

func (x *examiner) readGroups(ctx context.Context) error {
	data, err := x.Client.Discovery().RESTClient().Get().AbsPath("/apis").SetHeader("Accept", "application/json").DoRaw(ctx)
	var groups metav1.APIGroupList
	if err := cmp.Or(err, json.Unmarshal(data, &groups)); err != nil {
		return fmt.Errorf("asking which kinds the cluster has: %w", err)
	}
	x.versions = map[string]string{"": "v1"}
	for _, group := range groups.Groups {
		x.versions[group.Name] = group.PreferredVersion.GroupVersion
	}
	x.servesOnlyCalicoV3 = x.versions[calicoV3Group] != "" && x.versions[cluster.CalicoIPPools.Group()] == ""
	return nil
}

// needs lists the kinds and the ConfigMaps that what was read so far calls for.
func (x *examiner) needs() (kinds []cluster.Kind, configMaps []cluster.Ref) {
	workloads := x.Workloads()
	for _, sample := range x.samples {
		workloads = append(workloads, sample)
	}
	wanted := map[cluster.Ref]bool{}
	var gmsa, claims bool
	for _, w := range workloads {
		gmsa, claims = gmsa || len(CredentialSpecsOf(w.Pod)) > 0, claims || len(w.Claims) > 0
		for _, volume := range w.Pod.Volumes {
			claims = claims || volume.PersistentVolumeClaim != nil || volume.CSI != nil || volume.Ephemeral != nil
			if volume.ConfigMap != nil && w.Ref.Type == cluster.DaemonSets && w.Runs("flannel") {
				wanted[cluster.ConfigMaps.Named(w.Ref.Namespace, volume.ConfigMap.Name)] = true
			}
		}
	}
	if gmsa {
		kinds = forCredentialSpecs
	}
	if claims {
		kinds = slices.Concat(kinds, forClaims)
	}
	wanted[KubeletConfig] = true
	if x.IsEKS() {
		wanted[AWSAuth], wanted[VPCCNI] = true, true
	}
	if x.Holds(cluster.CalicoInstallations) {
		wanted[CalicoEndpoint] = true
	}
	return kinds, sortedRefs(wanted)
}

func (x *examiner) listAll(ctx context.Context, wanted func(cluster.Kind) bool) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(6)
	for _, kind := range examinedKinds {
		if wanted(kind.Kind) {
			group.Go(func() error { return x.listOrNote(ctx, kind) })
		}
	}
	return group.Wait()
}

func (x *examiner) listOrNote(ctx context.Context, kind examined) error {
	note := func(set map[cluster.Ref]bool, namespace string) {
		x.mutex.Lock()
		defer x.mutex.Unlock()
		set[kind.Named(namespace, "")] = true
	}
	err := x.list(ctx, kind, "")
	if apierrors.IsForbidden(err) {
		note(x.denied, "")
		if kind.global || x.Namespace == "" {
			return nil
		}
		err = x.list(ctx, kind, x.Namespace)
		if err == nil {
			note(x.listed, x.Namespace)
		}
	}
	if apierrors.IsNotFound(err) {
		x.mutex.Lock()
		defer x.mutex.Unlock()
		x.unserved[kind.Kind] = true
	} else if err != nil && !apierrors.IsForbidden(err) {
		return fmt.Errorf("listing %s: %w", kind.Resource, err)
	}
	return nil
}

var selections = map[cluster.Kind][]metav1.ListOptions{
	cluster.Events:      {{FieldSelector: "type=Warning"}, {FieldSelector: "reason=Pulling"}, {FieldSelector: "reason=Pulled"}},
	cluster.ReplicaSets: {{LabelSelector: "!pod-template-hash,!rollouts-pod-template-hash"}},
}

func (x *examiner) list(ctx context.Context, kind examined, namespace string) error {
	// These are most of a cluster, and protobuf costs both sides a fraction of what JSON does.
	switch kind.Kind {
	case cluster.Pods:
		return pages(ctx, x.Client.CoreV1().Pods(namespace).List, func(l *corev1.PodList) { enterAll(x, l.Items, podEntry) })
	case cluster.Nodes:
		return pages(ctx, x.Client.CoreV1().Nodes().List, func(l *corev1.NodeList) { enterAll(x, l.Items, nodeEntry) })
	case cluster.Deployments:
		return pages(ctx, x.Client.AppsV1().Deployments(namespace).List, func(l *appsv1.DeploymentList) { enterAll(x, l.Items, deploymentEntry) })
	}
	scope := kind.Named(namespace, "")
	if isCalicos(kind.Kind) && x.CalicoUsesV3() {
		scope.Type = InCalicoV3(scope.Type)
	}
	if x.versions[scope.Type.Group()] == "" {
		return apierrors.NewNotFound(corev1.Resource(kind.Resource), "")
	}
	options := selections[kind.Kind]
	if options == nil {
		options = make([]metav1.ListOptions, 1)
	}
	for _, selection := range options {
		take := func(item json.RawMessage) error { return x.take(kind, item) }
		err := x.Client.Pages(ctx, scope, selection, take)
		if preferred := x.versions[scope.Type.Group()]; apierrors.IsNotFound(err) && preferred != scope.Type.APIVersion {
			scope.Type.APIVersion = preferred
			err = x.Client.Pages(ctx, scope, selection, take)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (x *examiner) take(kind examined, data json.RawMessage) error {
	if x.skips != nil && x.skips(data) {
		return nil
	}
	e, err := decode(kind, data)
	if e == nil {
		return fmt.Errorf("reading a %s: %w", kind.Kind.Kind, err)
	}
	x.enter(e)
	return nil
}

func enterAll[T any](x *examiner, items []T, entryOf func(*T) *entry) {
	for i := range items {
		x.enter(entryOf(&items[i]))
	}
}

func (x *examiner) enter(e *entry) {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	if !x.inFiles[e.ref()] {
		x.add(e)
	}
}
