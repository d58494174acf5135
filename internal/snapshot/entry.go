package snapshot

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"dormer.dev/dormer/internal/cluster"
)

// entry is one object, decoded and redacted, on its way into a snapshot.
type entry struct {
	kind cluster.Kind
	meta *metav1.ObjectMeta
	// put adds it. It is nil for an object that no rule needs.
	put func(*builder)
	// body is all but the type and the metadata, for a bundle.
	body func() json.RawMessage
}

// decode is safe on several goroutines. With a *json.UnmarshalTypeError it
// still returns the entry, less the field that did not fit.
func decode(kind examined, data []byte) (*entry, error) {
	switch kind.Kind {
	case cluster.Pods:
		return decodeAs(data, podEntry)
	case cluster.Events:
		return decodeAs(data, eventEntry)
	case cluster.Nodes:
		return decodeAs(data, nodeEntry)
	case cluster.Namespaces:
		return decodeAs(data, func(namespace *corev1.Namespace) *entry {
			return typed(kind.Kind, &namespace.ObjectMeta, namespace, func(b *builder) { b.Namespaces = append(b.Namespaces, *namespace) })
		})
	case cluster.RuntimeClasses:
		return decodeAs(data, func(class *nodev1.RuntimeClass) *entry {
			return typed(kind.Kind, &class.ObjectMeta, class, func(b *builder) { b.RuntimeClasses = append(b.RuntimeClasses, *class) })
		})
	case cluster.DaemonSets:
		return decodeAs(data, func(set *appsv1.DaemonSet) *entry {
			redactTemplate(&set.Spec.Template)
			return typed(kind.Kind, &set.ObjectMeta, set, func(b *builder) { b.DaemonSets = append(b.DaemonSets, *set) })
		})
	case cluster.Deployments:
		return decodeAs(data, deploymentEntry)
	case cluster.StatefulSets:
		return decodeAs(data, func(set *appsv1.StatefulSet) *entry {
			redactTemplate(&set.Spec.Template)
			for i := range set.Spec.VolumeClaimTemplates {
				redactMeta(&set.Spec.VolumeClaimTemplates[i].ObjectMeta)
			}
			return typed(kind.Kind, &set.ObjectMeta, set, func(b *builder) { b.StatefulSets = append(b.StatefulSets, *set) })
		})
	case cluster.ConfigMaps:
		return decodeAs(data, configMapEntry)
	case WindowsHosts:
		host, err := ParseHost(data)
		if err != nil {
			return nil, err
		}
		return hostEntry(host), nil
	}
	object, err := cluster.ParseObject(kind.Kind, data)
	if err != nil {
		return nil, err
	}
	redactMeta(&object.Meta)
	if kind.podPath != nil {
		return workloadEntry(kind, object)
	}
	object.JSON = keep(data, strings.Fields(kind.keep))
	if kind.Kind == cluster.KubeadmConfigTemplates {
		object.JSON = redactBootstrap(object.JSON)
	}
	return &entry{kind.Kind, &object.Meta, func(b *builder) { b.objects[kind.Kind] = append(b.objects[kind.Kind], object) }, func() json.RawMessage { return object.JSON }}, nil
}

func isMisfit(err error) bool {
	_, misfit := errors.AsType[*json.UnmarshalTypeError](err)
	return misfit
}

// unmarshal minds the case of keys as the API server does, for which nodeselector is no selector.
func unmarshal[T any](data []byte, into *T) error {
	err := kjson.Unmarshal(data, into)
	if errors.Is(err, resource.ErrFormatWrong) || errors.Is(err, resource.ErrSuffix) || errors.Is(err, resource.ErrNumeric) {
		return errors.New("one of its quantities is not written like 500m, 512Mi or 2Gi (there is no MB or GB)")
	}
	return err
}

func decodeAs[T any](data []byte, enter func(*T) *entry) (*entry, error) {
	object := new(T)
	err := unmarshal(data, object)
	if err != nil && !isMisfit(err) {
		return nil, err
	}
	return enter(object), err
}

func typed[T any](kind cluster.Kind, meta *metav1.ObjectMeta, object *T, put func(*builder)) *entry {
	redactMeta(meta)
	return &entry{kind, meta, put, func() json.RawMessage { return cluster.JSON(object) }}
}

func podEntry(pod *corev1.Pod) *entry {
	redactPod(pod)
	return typed(cluster.Pods, &pod.ObjectMeta, pod, func(b *builder) { b.addPod(pod) })
}

func nodeEntry(node *corev1.Node) *entry {
	redactNode(node)
	return typed(cluster.Nodes, &node.ObjectMeta, node, func(b *builder) { b.Nodes = append(b.Nodes, *node) })
}

func deploymentEntry(deployment *appsv1.Deployment) *entry {
	redactTemplate(&deployment.Spec.Template)
	status := &deployment.Status
	status.Conditions = slices.DeleteFunc(status.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Type != appsv1.DeploymentReplicaFailure })
	for i := range status.Conditions {
		status.Conditions[i].Message = redactMessage(status.Conditions[i].Message)
	}
	return typed(cluster.Deployments, &deployment.ObjectMeta, deployment, func(b *builder) { b.Deployments = append(b.Deployments, *deployment) })
}

func configMapEntry(configMap *corev1.ConfigMap) *entry {
	e := &entry{kind: cluster.ConfigMaps, meta: &configMap.ObjectMeta, body: func() json.RawMessage { return cluster.JSON(configMap) }}
	if redactConfigMap(configMap) {
		e.put = func(b *builder) {
			b.configMaps[cluster.ConfigMaps.Named(configMap.Namespace, configMap.Name)] = configMap
		}
	}
	return e
}

// Other events can quote an application, and tell rules nothing.
var keptReasons = []string{
	"Pulling", "Pulled", "Failed", "FailedCreatePodSandBox", "NetworkNotReady", "FailedMount", "FailedAttachVolume", "FailedCreate",
	"InsufficientCidrBlocks", "Unsupported", "ResourceAllocationFailed",
}

func eventEntry(event *corev1.Event) *entry {
	about, when := event.InvolvedObject, cmp.Or(event.LastTimestamp.Time, event.EventTime.Time, event.CreationTimestamp.Time)
	kept := &corev1.Event{
		ObjectMeta: event.ObjectMeta, InvolvedObject: about, Type: event.Type, Reason: event.Reason, Message: redactMessage(event.Message), LastTimestamp: metav1.NewTime(when),
	}
	// A kubelet follows the event that says why a pull failed with these, which say nothing.
	if !slices.Contains(keptReasons, event.Reason) || event.Message == "Error: ErrImagePull" || event.Message == "Error: ImagePullBackOff" {
		return &entry{kind: cluster.Events, meta: &kept.ObjectMeta}
	}
	return typed(cluster.Events, &kept.ObjectMeta, kept, func(b *builder) {
		ref := kindOf(cmp.Or(about.APIVersion, "v1"), about.Kind).Named(about.Namespace, about.Name)
		// Times are whole seconds. Within one, the later in the list wins: an event's name ends in its time.
		if known := b.events[ref]; known == nil || when.Unix() > known.Time.Unix() || when.Unix() == known.Time.Unix() && kept.Name > known.name {
			b.events[ref] = &namedEvent{Event{ref, about.UID, kept.Reason, kept.Message, kept.Type == corev1.EventTypeWarning, when}, kept.Name}
		}
	})
}

func workloadEntry(kind examined, object *cluster.Object) (*entry, error) {
	e := &entry{kind: kind.Kind, meta: &object.Meta}
	var progress struct {
		Status struct {
			Conditions []struct{ Type, Status string }
		}
	}
	_ = json.Unmarshal(object.JSON, &progress)
	ended := kind.Kind == cluster.Jobs && slices.ContainsFunc(progress.Status.Conditions, func(c struct{ Type, Status string }) bool {
		return c.Status == string(metav1.ConditionTrue) && (c.Type == "Complete" || c.Type == "Failed")
	})
	spec, _ := object.Lookup(kind.podPath)
	// A Deployment's ReplicaSets are its history.
	if spec == nil || ended || kind.Kind == cluster.ReplicaSets && metav1.GetControllerOfNoCopy(&object.Meta) != nil {
		return e, nil
	}
	var template corev1.PodTemplateSpec
	err := unmarshal(spec, &template.Spec)
	parent := kind.podPath[:len(kind.podPath)-1]
	if len(parent) == 0 {
		// The operator's own fields stand among the pod's.
		err, template.Spec.Resources = nil, nil
	} else if meta, _ := object.Lookup(slices.Concat(parent, []string{"metadata"})); meta != nil {
		_ = unmarshal(meta, &template.ObjectMeta)
	}
	if err != nil && !isMisfit(err) {
		return nil, err
	}
	redactTemplate(&template)
	retries := NoRetryLimit
	if kind.Kind == cluster.Jobs {
		retries = retriesOf(object.JSON)
	}
	object.JSON = nil
	e.put = func(b *builder) {
		b.Others = append(b.Others, templated(kind.Kind, &object.Meta, &template))
		if retries != NoRetryLimit {
			b.JobRetries[object.Meta.UID] = retries
		}
	}
	e.body = func() json.RawMessage { return cluster.Nest(parent, cluster.JSON(template)) }
	return e, err
}
