package aws

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/util/retry"
)

const (
	customType = "CUSTOM"
	// joinTimeout replaces the 15 minutes that EKS gives an instance to join.
	joinTimeout = 15 * time.Second
)

// nodegroup is both CreateNodegroup's request and DescribeNodegroup's answer.
type nodegroup struct {
	Name          string            `json:"nodegroupName"`
	Role          string            `json:"nodeRole"`
	Subnets       []string          `json:"subnets"`
	Size          *sizes            `json:"scalingConfig"`
	AMIType       string            `json:"amiType"`
	Version       string            `json:"version"`
	Release       string            `json:"releaseVersion"`
	Capacity      string            `json:"capacityType"`
	InstanceTypes []string          `json:"instanceTypes,omitempty"`
	DiskSize      int               `json:"diskSize,omitempty"`
	RemoteAccess  object            `json:"remoteAccess,omitempty"`
	UpdateConfig  *updateConfig     `json:"updateConfig,omitempty"`
	Labels        map[string]string `json:"labels"`
	Taints        []taint           `json:"taints,omitempty"`
	Tags          map[string]string `json:"tags"`
	Template      *struct {
		ID      string `json:"id"`
		Name    string `json:"name"`
		Version string `json:"version"`
	} `json:"launchTemplate,omitempty"`

	Cluster   string    `json:"clusterName"`
	ARN       string    `json:"nodegroupArn"`
	Status    Status    `json:"status"`
	Health    health    `json:"health"`
	Resources object    `json:"resources"`
	Created   timestamp `json:"createdAt"`
	Modified  timestamp `json:"modifiedAt"`

	// resourceName is the name of the instance profile and the launch template that EKS created.
	resourceName, image string
	scaling             *scalingGroup
	// initial is what EKS's user data registers a node with, even after an update.
	initial labelsAndTaints
	update  *update
	// injectedStatus is the status that Faults.Degrade asked for.
	injectedStatus Status
}

// labelsAndTaints is what a node group puts on its Nodes.
type labelsAndTaints struct {
	labels map[string]string
	taints []corev1.Taint
}

type taint struct {
	Key    string `json:"key"`
	Value  string `json:"value,omitempty"`
	Effect string `json:"effect"`
}

var effects = map[string]corev1.TaintEffect{
	"NO_SCHEDULE": corev1.TaintEffectNoSchedule, "NO_EXECUTE": corev1.TaintEffectNoExecute,
	"PREFER_NO_SCHEDULE": corev1.TaintEffectPreferNoSchedule,
}

func (g *nodegroup) nodeLabels() map[string]string {
	labels := map[string]string{
		"eks.amazonaws.com/nodegroup": g.Name, "eks.amazonaws.com/nodegroup-image": g.image, "eks.amazonaws.com/capacityType": g.Capacity,
	}
	if g.Template != nil {
		labels["eks.amazonaws.com/sourceLaunchTemplateId"] = g.Template.ID
		labels["eks.amazonaws.com/sourceLaunchTemplateVersion"] = g.Template.Version
	}
	maps.Copy(labels, g.Labels)
	return labels
}

func (g *nodegroup) nodeTaints() []corev1.Taint {
	var taints []corev1.Taint
	for _, t := range g.Taints {
		taints = append(taints, corev1.Taint{Key: t.Key, Value: t.Value, Effect: effects[t.Effect]})
	}
	return taints
}

func checkConfig(size sizes, labels map[string]string, taints []taint) error {
	if !size.valid() || size.Max < 1 {
		return invalid("Minimum capacity %d, desired size %d and max size %d must be in that order, and max size at least 1",
			size.Min, size.Desired, size.Max)
	}
	malformed := func(key, value string) bool {
		return len(validation.IsQualifiedName(key))+len(validation.IsValidLabelValue(value)) > 0
	}
	for key, value := range labels {
		prefix, _, found := strings.Cut(key, "/")
		if malformed(key, value) || found && slices.Contains([]string{"kubernetes.io", "k8s.io", "eks.amazonaws.com"}, prefix) {
			return invalid("Label %s is malformed, or starts with one of the reserved prefixes [kubernetes.io/, k8s.io/, eks.amazonaws.com/]", key)
		}
	}
	for _, t := range taints {
		if malformed(t.Key, t.Value) || effects[t.Effect] == "" {
			return invalid("Taint %s is malformed, or its effect is not one of [NO_SCHEDULE, NO_EXECUTE, PREFER_NO_SCHEDULE]", t.Key)
		}
	}
	return nil
}

func (c *Cloud) withNodegroup(serve func(*request, *nodegroup) (any, error)) func(*request) (any, error) {
	return func(r *request) (any, error) {
		if g := c.nodegroups[r.PathValue("name")]; g != nil {
			return serve(r, g)
		}
		return nil, refuse("ResourceNotFoundException", "No node group found for name: %s.", r.PathValue("name"))
	}
}

func describeNodegroup(_ *request, g *nodegroup) (any, error) { return object{"nodegroup": g}, nil }

func (c *Cloud) updateNodegroup(r *request, g *nodegroup) (any, error) {
	var in struct {
		ScalingConfig sizes
		UpdateConfig  *updateConfig
		Labels        struct {
			AddOrUpdateLabels map[string]string
			RemoveLabels      []string
		}
		Taints struct{ AddOrUpdateTaints, RemoveTaints []taint }
	}
	in.ScalingConfig = *g.Size
	if err := json.Unmarshal(r.body, &in); err != nil {
		return nil, err
	}
	if g.Status != active && g.Status != Degraded {
		return nil, refuse("ResourceInUseException", "Nodegroup cannot be updated as it is currently not in Active State")
	}
	limit := cmp.Or(in.UpdateConfig, g.UpdateConfig)
	if err := cmp.Or(checkConfig(in.ScalingConfig, in.Labels.AddOrUpdateLabels, in.Taints.AddOrUpdateTaints),
		limit.check(in.ScalingConfig)); err != nil {
		return nil, err
	}
	g.UpdateConfig = limit
	maps.DeleteFunc(g.Labels, func(key, _ string) bool { return slices.Contains(in.Labels.RemoveLabels, key) })
	maps.Copy(g.Labels, in.Labels.AddOrUpdateLabels)
	for _, gone := range slices.Concat(in.Taints.RemoveTaints, in.Taints.AddOrUpdateTaints) {
		g.Taints = slices.DeleteFunc(g.Taints, func(t taint) bool { return t.Key == gone.Key && t.Effect == gone.Effect })
	}
	g.Taints = append(g.Taints, in.Taints.AddOrUpdateTaints...)
	*g.Size = in.ScalingConfig
	g.Status = updating
	g.Modified = now()
	g.update = c.newUpdate("ConfigUpdate", g.Name)
	return object{"update": g.update}, nil
}

func (c *Cloud) deleteNodegroup(r *request, g *nodegroup) (any, error) {
	s := c.asAWS()
	g.Status = deleting
	if c.groups[g.scaling.name] != nil {
		s.do(autoscaling, "DeleteAutoScalingGroup", "AutoScalingGroupName", g.scaling.name, "ForceDelete", "true")
	}
	answer, err := describeNodegroup(r, g)
	return answer, errors.Join(s.err, err)
}

func (c *Cloud) reconcileNodegroups() (err error) {
	for _, g := range sorted(c.nodegroups) {
		if g.Status == deleting {
			err = errors.Join(err, c.finishDeleting(g))
			continue
		}
		joined, issues := 0, []issue{}
		for _, id := range g.scaling.instances {
			switch m := c.machines[id]; {
			case m == nil:
			case m.registered && m.linux != nil && !m.linux.HasNetwork():
				if time.Since(m.booted) > joinTimeout {
					issues = append(issues, issue{"NodeCreationFailure", "Unhealthy nodes in the kubernetes cluster", []string{id}})
				}
			case m.registered:
				joined++
				err = errors.Join(err, c.syncLabelsAndTaints(g, m))
			case m.joinError != nil && time.Since(m.booted) > joinTimeout:
				issues = append(issues, issue{"NodeCreationFailure", "Instances failed to join the kubernetes cluster", []string{id}})
			}
		}
		if g.scaling.failure != "" {
			issues = append(issues, issue{"AsgInstanceLaunchFailures", g.scaling.failure, []string{g.scaling.name}})
		}
		if g.update.due() {
			g.Status, g.update.Status = active, "Successful"
		}
		switch {
		case time.Since(g.Created.Time) < transitionTime || g.Status == updating || g.Status == CreateFailed:
		case len(issues) > 0 && g.Status == creating && g.injectedStatus != Degraded:
			g.Status, g.Health.Issues = CreateFailed, issues
		case len(issues) > 0:
			g.Status, g.Health.Issues = Degraded, issues
		case g.Status != creating || joined >= g.Size.Desired:
			g.Status, g.Health.Issues = active, issues
		}
	}
	return err
}

// syncLabelsAndTaints updates a Node after it has registered, which is too late for a taint to keep pods off.
func (c *Cloud) syncLabelsAndTaints(g *nodegroup, m *machine) error {
	labels, taints := g.nodeLabels(), g.nodeTaints()
	if m.labels == nil {
		m.labelsAndTaints = g.initial
	}
	if maps.Equal(labels, m.labels) && slices.Equal(taints, m.taints) {
		return nil
	}
	nodes := c.site.Client.CoreV1().Nodes()
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		node, err := nodes.Get(c.life, m.kubelet.Node.Name, metav1.GetOptions{})
		if err != nil {
			return ignoreNotFound(err)
		}
		for key := range m.labels {
			delete(node.Labels, key)
		}
		maps.Copy(node.Labels, labels)
		for _, gone := range slices.Concat(m.taints, taints) {
			node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&gone) })
		}
		node.Spec.Taints = append(node.Spec.Taints, taints...)
		_, err = nodes.Update(c.life, node, metav1.UpdateOptions{})
		if err == nil {
			m.labelsAndTaints = labelsAndTaints{labels, taints}
		}
		return err
	})
}

// finishDeleting removes the role from aws-auth when its last managed node group is deleted, whoever added it.
// An access entry is kept.
func (c *Cloud) finishDeleting(g *nodegroup) error {
	if c.groups[g.scaling.name] != nil {
		return nil
	}
	delete(c.nodegroups, g.Name)
	s := c.asAWS()
	s.do(ec2, "DeleteLaunchTemplate", "LaunchTemplateName", g.resourceName)
	s.do(iam, "RemoveRoleFromInstanceProfile", "InstanceProfileName", g.resourceName, "RoleName", lastPart(g.Role))
	s.do(iam, "DeleteInstanceProfile", "InstanceProfileName", g.resourceName)
	if c.options.AuthMode == API || slices.ContainsFunc(sorted(c.nodegroups), func(other *nodegroup) bool { return other.Role == g.Role }) {
		return s.err
	}
	return errors.Join(s.err, c.replaceMapping(lastPart(g.Role)))
}
